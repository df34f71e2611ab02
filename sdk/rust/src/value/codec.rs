//! Values to and from MessagePack, and from a game's own types.

use std::fmt;
use std::io::Cursor;
use std::iter::from_fn;

use bytes::Bytes;
use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{MAX_INTEGER, Map, Value};
use crate::{Error, Result};

/// Bounds the stack. It is well above the server's own limit, which a view and its message add to.
const MAX_DEPTH: usize = 128;

impl Value {
    /// The value that `source` is sent as. A struct is a map, `()` and `None` are null, and an enum is as in
    /// `serde_json`. A `Vec<u8>` is a list: for bytes, use [`Value::Bytes`] or `serde_bytes`.
    pub fn from_serde(source: impl Serialize) -> Result<Self> {
        let refuse =
            |cause: &dyn fmt::Display| Error::new("bad_request", format!("this cannot be sent: {cause}"));
        let packed = rmp_serde::to_vec_named(&source).map_err(|cause| refuse(&cause))?;
        read_values(&packed).next().unwrap_or(Ok(Self::Null)).map_err(|cause| refuse(&cause))
    }

    pub(crate) fn to_frame(&self) -> Bytes {
        rmp_serde::to_vec(self).expect("every value has a MessagePack form").into()
    }
}

/// The values that lie end to end in a frame. Stop at the first error.
pub(crate) fn read_values(
    frame: &[u8],
) -> impl Iterator<Item = std::result::Result<Value, rmp_serde::decode::Error>> {
    let mut reader = rmp_serde::Deserializer::new(Cursor::new(frame));
    reader.set_max_depth(MAX_DEPTH);
    from_fn(move || (reader.position() < frame.len() as u64).then(|| Value::deserialize(&mut reader)))
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(flag) => serializer.serialize_bool(*flag),
            Self::Int(whole) => serializer.serialize_i64(*whole),
            Self::Float(number)
                if !serializer.is_human_readable() && f64::from(*number as f32) == *number =>
            {
                serializer.serialize_f32(*number as f32)
            }
            Self::Float(number) => serializer.serialize_f64(*number),
            Self::Text(text) => serializer.serialize_str(text),
            Self::Bytes(bytes) => serializer.serialize_bytes(bytes),
            Self::List(items) => serializer.collect_seq(items),
            Self::Map(map) => serializer.collect_map(map),
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        deserializer.deserialize_any(Reader)
    }
}

struct Reader;

type Read<E> = std::result::Result<Value, E>;

impl<'de> Visitor<'de> for Reader {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("null, a boolean, a number, text, bytes, a list or a map with text keys")
    }

    fn visit_unit<E>(self) -> Read<E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Read<E> {
        Ok(flag.into())
    }

    fn visit_i64<E: de::Error>(self, whole: i64) -> Read<E> {
        if whole.unsigned_abs() > MAX_INTEGER {
            return Err(E::custom(
                "an integer is beyond ±2^53, where it would not be exact; write it as text",
            ));
        }
        Ok(Value::Int(whole))
    }

    fn visit_u64<E: de::Error>(self, whole: u64) -> Read<E> {
        self.visit_i64(whole.try_into().unwrap_or(i64::MAX))
    }

    /// Floats of 32 bits come here too.
    fn visit_f64<E: de::Error>(self, number: f64) -> Read<E> {
        if number.is_finite() { Ok(number.into()) } else { Err(E::custom("a number is NaN or infinite")) }
    }

    fn visit_str<E>(self, text: &str) -> Read<E> {
        Ok(text.into())
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Read<E> {
        Ok(Value::Bytes(bytes.to_vec()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Read<A::Error> {
        // The stated length is not to be trusted with memory.
        let mut items = Vec::with_capacity(access.size_hint().unwrap_or(0).min(64));
        while let Some(item) = access.next_element()? {
            items.push(item);
        }
        Ok(Value::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Read<A::Error> {
        let mut map = Map::new();
        while let Some((key, value)) = access.next_entry()? {
            map.insert(key, value);
        }
        Ok(Value::Map(map))
    }
}
