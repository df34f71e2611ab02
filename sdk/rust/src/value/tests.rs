use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::*;

fn value(source: impl Serialize) -> Value {
    Value::from_serde(source).unwrap()
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Move {
    Pass,
    Play(u8),
    Walk { x: f32, y: f64 },
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Turn {
    moves: Vec<Move>,
    by: Option<String>,
    at: (i64, bool),
    extra: Value,
}

#[test]
fn a_games_own_types_come_back_as_they_went() {
    let moves = vec![Move::Pass, Move::Play(7), Move::Walk { x: 0.1, y: 2.0 }];
    let turn = Turn { moves, by: None, at: (-(1 << 53), true), extra: Value::Bytes(vec![0, 255]) };
    let sent = value(&turn);
    assert_eq!(sent["moves"][0], "Pass");
    assert_eq!(sent["moves"][2]["Walk"]["y"], 2);
    assert!(sent["moves"][9]["nothing"].is_null());
    assert_eq!(sent.parse(), Ok(turn));

    assert_eq!(sent["extra"].parse(), Ok(vec![0_u8, 255]));
    assert_eq!(value(json!({})).parse(), Ok(Vec::<Move>::new()));
    assert_eq!(sent.parse::<Move>().unwrap_err().code(), "wrong_type");
    assert_eq!(value(json!({ "a": [1, 2.5, "x", null] })).to_string(), r#"{"a": [1, 2.5, "x", null]}"#);
}

#[test]
fn floats_of_either_width_are_read() {
    let frame = [&[0xca][..], &0.1_f32.to_be_bytes(), &[0xcb], &0.1_f64.to_be_bytes()].concat();
    let read: Vec<_> = read_values(&frame).map(Result::unwrap).collect();
    assert_eq!(read, [Value::Float(0.1_f32.into()), Value::Float(0.1)]);
    assert_eq!([read[0].to_frame(), read[1].to_frame()].concat(), frame);
}

#[test]
fn what_the_wire_cannot_carry_is_refused() {
    let deep = (0..200).fold(Value::Null, |inner, _| Value::List(vec![inner]));
    for (outcome, words) in [
        (Value::from_serde([f32::NAN]), "NaN"),
        (Value::from_serde((1_u64 << 53) + 1), "2^53"),
        (Value::from_serde(u64::MAX), "2^53"),
        (Value::from_serde(BTreeMap::from([(1, 2)])), "expected a string"),
        (Value::from_serde(deep), "depth"),
    ] {
        let error = outcome.unwrap_err();
        assert!(error.code() == "bad_request" && error.message().contains(words), "{error}");
    }
}

#[test]
fn a_difference_merged_into_the_old_value_gives_the_new() {
    let shapes =
        [json!(1), json!([1, null]), json!({}), json!({ "a": 1, "b": { "c": 2 } }), json!({ "b": {} })];
    let shapes = shapes.map(value).into_iter().chain([Value::Null, Value::Bytes(vec![1])]);
    let values: Vec<_> = shapes.map(|shape| Value::map([("key", shape)])).collect();
    for (old, new) in values.iter().flat_map(|old| values.iter().map(move |new| (old, new))) {
        let (mut merged, patch) = (old.clone(), old.diff(new));
        assert_eq!(patch.is_none(), old == new);
        patch.iter().for_each(|patch| merged.merge(patch));
        assert_eq!(&merged, new);
    }
}
