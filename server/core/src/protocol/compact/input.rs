//! The short form of an `input`: `[0, room number, seq, input, seen in milliseconds?]`.

use std::mem::take;

use crate::id::RoomId;
use crate::protocol::{Incoming, Request, RoomRequest};
use crate::value::Value;
use crate::value::codec::Envelope;

const COMPACT_INPUT: i64 = 0;

impl Incoming {
    /// As [`Self::from_msgpack`], for `innkeep.v2`.
    pub fn from_compact(bytes: &mut &[u8]) -> Self {
        Self::from_msgpack_as(bytes, |mut envelope| match usual_input(&mut envelope) {
            Some(request) => Self { id: None, request: Ok(request), is_resume: false },
            None => Self::from_envelope(Envelope { value: spell_out(envelope.value), ..envelope }),
        })
    }
}

/// Takes an input that is just as an SDK writes one, and leaves any other message as it is.
fn usual_input(envelope: &mut Envelope) -> Option<Request> {
    let (Value::List(items), None) = (&mut envelope.value, envelope.flaw) else { return None };
    let [
        Value::Int(COMPACT_INPUT),
        Value::Int(room @ 1..),
        Value::Int(seq @ 0..),
        input @ Value::Map(_),
        rest @ ..,
    ] = &mut items[..]
    else {
        return None;
    };
    let seen = match rest {
        [] => None,
        [ms] => seconds(ms.as_f64()?).as_f64(),
        _ => return None,
    };
    input.drop_nulls();
    let request = RoomRequest::Input { input: take(input), seq: Some(*seq as u64), seen };
    Some(Request::ToRoom { room: Some(RoomId(*room as u64)), request })
}

fn seconds(ms: f64) -> Value {
    Value::number(ms / 1000.0)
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
    let seen = seen.as_f64().map_or(seen, seconds);
    Value::map([("op", "input".into()), ("room", room), ("seq", seq), ("input", input), ("seen", seen)])
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::value::codec::to_msgpack;

    #[test]
    fn a_short_input_reads_as_it_would_spelt_out() {
        let items = [json!(null), json!(-1), json!(0), json!(7), json!(2.5), json!(u64::MAX), json!("r.7")];
        let items = [&items[..], &[json!({ "dx": 1, "dy": null })]].concat();
        let picked = |n: usize, place: u32| items[n / items.len().pow(place) % items.len()].clone();
        for (n, length) in (0..items.len().pow(4)).flat_map(|n| [(n, 3), (n, 4), (n, 5)]) {
            let message: Vec<_> =
                [json!(0)].into_iter().chain((0..length).map(|place| picked(n, place))).collect();
            let bytes = to_msgpack(&message);
            let spelt_out = Incoming::from_msgpack_as(&mut &bytes[..], |envelope| {
                Incoming::from_envelope(Envelope { value: spell_out(envelope.value), ..envelope })
            });
            assert_eq!(Incoming::from_compact(&mut &bytes[..]).request, spelt_out.request, "{message:?}");
        }
    }
}
