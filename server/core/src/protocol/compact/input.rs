//! The short form of an `input`: `[0, room number, seq, input, seen in milliseconds?]`.

use crate::id::RoomId;
use crate::protocol::Incoming;
use crate::value::Value;

const COMPACT_INPUT: i64 = 0;

impl Incoming {
    /// As [`Self::from_msgpack`], for `innkeep.v2`.
    pub fn from_compact(bytes: &mut &[u8]) -> Self {
        Self::from_msgpack_as(bytes, spell_out)
    }
}

/// Leaves every check of a field to the request's reader, so that both forms are refused in the same words.
fn spell_out(message: Value) -> Value {
    let items = match message {
        Value::List(items) if matches!(items.len(), 4 | 5) && items[0] == Value::Int(COMPACT_INPUT) => items,
        other => return other,
    };
    let mut items = items.into_iter().skip(1);
    let [room, seq, input, seen] = std::array::from_fn(|_| items.next().unwrap_or_default());
    let room = match room {
        Value::Int(number @ 0..) => RoomId(number as u64).into(),
        other => other,
    };
    let seen = seen.as_f64().map_or(seen, |ms| Value::number(ms / 1000.0));
    Value::map([("op", "input".into()), ("room", room), ("seq", seq), ("input", input), ("seen", seen)])
}
