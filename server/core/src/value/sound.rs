//! The quick way to read a client's MessagePack, for a message with nothing wrong in it.
//!
//! It gives up at any flaw, and leaves it to [`super::codec`] to say what that is and where.

use bytes::Buf;
use rmp::Marker;

use super::{BYTES_KEY, MAX_INTEGER, Map, Value};

/// A list's count is believed up to this before its items have been read.
const MAX_RESERVED_ITEMS: usize = 16;

/// Reads one value from the front of `bytes`, in which lists and maps may nest `depth` deep.
pub(super) fn read(bytes: &mut &[u8], depth: usize) -> Option<Value> {
    let marker = Marker::from_u8(bytes.try_get_u8().ok()?);
    match marker {
        Marker::Null => Some(Value::Null),
        Marker::True | Marker::False => Some(Value::Bool(marker == Marker::True)),
        Marker::FixPos(number) => integer(number),
        Marker::FixNeg(number) => integer(number),
        Marker::U8 => integer(bytes.try_get_u8().ok()?),
        Marker::U16 => integer(bytes.try_get_u16().ok()?),
        Marker::U32 => integer(bytes.try_get_u32().ok()?),
        Marker::U64 => integer(bytes.try_get_u64().ok()?),
        Marker::I8 => integer(bytes.try_get_i8().ok()?),
        Marker::I16 => integer(bytes.try_get_i16().ok()?),
        Marker::I32 => integer(bytes.try_get_i32().ok()?),
        Marker::I64 => integer(bytes.try_get_i64().ok()?),
        Marker::F32 => number(bytes.try_get_f32().ok()?.into()),
        Marker::F64 => number(bytes.try_get_f64().ok()?),
        Marker::FixStr(_) | Marker::Str8 | Marker::Str16 | Marker::Str32 => {
            Some(str::from_utf8(contents(marker, bytes)?).ok()?.into())
        }
        Marker::Bin8 | Marker::Bin16 | Marker::Bin32 => Some(Value::Bytes(contents(marker, bytes)?.to_vec())),
        Marker::FixArray(_) | Marker::Array16 | Marker::Array32 => {
            let (count, depth) = (length(marker, bytes)?, depth.checked_sub(1)?);
            let mut items = Vec::with_capacity(count.min(MAX_RESERVED_ITEMS));
            for _ in 0..count {
                items.push(read(bytes, depth)?);
            }
            Some(Value::List(items))
        }
        Marker::FixMap(_) | Marker::Map16 | Marker::Map32 => {
            let (count, depth, mut map) = (length(marker, bytes)?, depth.checked_sub(1)?, Map::new());
            for _ in 0..count {
                match read(bytes, 0)? {
                    Value::Text(key) if key != BYTES_KEY => map.insert(key, read(bytes, depth)?),
                    _ => return None,
                };
            }
            Some(Value::Map(map))
        }
        _ => None,
    }
}

fn integer(number: impl TryInto<i64>) -> Option<Value> {
    number.try_into().ok().filter(|number| number.unsigned_abs() <= MAX_INTEGER as u64).map(Value::Int)
}

fn number(number: f64) -> Option<Value> {
    number.is_finite().then(|| Value::number(number))
}

fn length(marker: Marker, bytes: &mut &[u8]) -> Option<usize> {
    match marker {
        Marker::FixStr(length) | Marker::FixArray(length) | Marker::FixMap(length) => Some(length.into()),
        Marker::Str8 | Marker::Bin8 => Some(bytes.try_get_u8().ok()?.into()),
        Marker::Str16 | Marker::Bin16 | Marker::Array16 | Marker::Map16 => {
            Some(bytes.try_get_u16().ok()?.into())
        }
        _ => bytes.try_get_u32().ok()?.try_into().ok(),
    }
}

fn contents<'a>(marker: Marker, bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = length(marker, bytes)?;
    bytes.split_off(..length)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::value::MAX_DEPTH;
    use crate::value::codec::{Envelope, to_msgpack};

    /// Gives whether the quick way read it.
    fn check(message: &[u8]) -> bool {
        let (mut quick, mut slow) = (message, message);
        let Some(value) = read(&mut quick, MAX_DEPTH + 1) else { return false };
        let envelope = Envelope::from_any_msgpack(&mut slow).unwrap();
        assert_eq!((value, None, quick), (envelope.value, envelope.flaw, slow), "{message:x?}");
        true
    }

    #[test]
    fn whatever_one_byte_of_a_message_is_it_is_read_as_the_slow_way_reads_it() {
        let numbers =
            json!([0, -1, 200, -100, 300, -300, 70_000, -70_000, MAX_INTEGER, -MAX_INTEGER, 0.1, 2.0]);
        let message = to_msgpack(&json!({ "a": numbers, "b": [null, true, "é", { "%bytes": {} }, 1e308] }));
        assert!(check(&message));
        for place in 0..message.len() {
            assert!(!check(&message[..place]));
            for byte in 0..=u8::MAX {
                check(&[&message[..place], &[byte], &message[place + 1..], &[0; 8]].concat());
            }
        }
    }

    #[test]
    fn long_and_deep_values_are_read_up_to_the_limit() {
        for length in [40, 300, 70_000] {
            let map = Value::Map((0..length).map(|key| (key.to_string().into(), true.into())).collect());
            let list = (0..length).map(|_| Value::Float(0.5)).collect();
            for value in [map, list, Value::Bytes(vec![1; length]), "a".repeat(length).as_str().into()] {
                assert!(check(&to_msgpack(&value)));
            }
        }
        let nested = |depth| [vec![0x91; depth], vec![0]].concat();
        assert!(check(&nested(MAX_DEPTH + 1)) && !check(&nested(MAX_DEPTH + 2)));
    }
}
