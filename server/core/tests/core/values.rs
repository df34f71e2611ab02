//! Values in both encodings, and the patches between them.

use innkeep_core::value::codec::{Envelope, from_msgpack, to_msgpack};
use innkeep_core::value::{Export, MAX_DEPTH, MAX_INTEGER, Map, Value, diff};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value as Json, json};

fn value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        any::<bool>().prop_map(Value::Bool),
        (-MAX_INTEGER..=MAX_INTEGER).prop_map(Value::Int),
        prop_oneof![Just(2.0), Just(0.5), prop::num::f64::NORMAL].prop_map(Value::Float),
        ".{0,3}".prop_map(|text| text.as_str().into()),
        prop::collection::vec(any::<u8>(), 0..3).prop_map(Value::Bytes),
    ];
    leaf.prop_recursive(3, 16, 3, |inner| {
        prop_oneof![
            prop::collection::vec(prop::option::of(inner.clone()), 0..3).prop_map(Value::from_iter),
            prop::collection::btree_map("[abc]".prop_map(Into::into), inner, 0..3).prop_map(Value::Map),
        ]
    })
}

/// RFC 7386 on JSON, knowing nothing of bytes.
fn merge_json(target: &mut Json, patch: Json) {
    let Json::Object(changes) = patch else { return *target = patch };
    if !target.is_object() {
        *target = json!({});
    }
    for (key, change) in changes {
        match change {
            Json::Null => drop(target.as_object_mut().unwrap().remove(&key)),
            change => merge_json(&mut target[key], change),
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(53), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_value_comes_back_from_either_encoding_with_its_kinds(value in value()) {
        prop_assert_eq!(&from_msgpack(&to_msgpack(&value))?, &value);
        prop_assert_eq!(&serde_json::from_str::<Value>(&serde_json::to_string(&value)?)?, &value);
    }

    #[test]
    fn a_plain_json_merge_of_the_patch_gives_the_new_value(old in value(), new in value()) {
        let mut seen = json!(old);
        diff(&old, &new).into_iter().for_each(|patch| merge_json(&mut seen, json!(patch)));
        prop_assert_eq!(seen, json!(new));
    }

    #[test]
    fn any_bytes_are_read_or_refused_without_a_panic(bytes in prop::collection::vec(any::<u8>(), 1..40)) {
        let mut rest = &bytes[..];
        innkeep_core::protocol::Incoming::from_msgpack(&mut rest);
        prop_assert!(rest.len() < bytes.len(), "reading must move on");
    }
}

#[test]
fn a_clients_numbers_are_exact_or_refused() {
    let cases = [
        ("3.0", Some(Value::Int(3))),
        ("-9007199254740992", Some(Value::Int(-MAX_INTEGER))),
        ("1e30", Some(Value::Float(1e30))),
        ("0.12345678901234567890123", Some(Value::Float(0.123_456_789_012_345_68))),
        ("9007199254740993", None),
        ("18446744073709551615", None),
        ("-1000000000000000000000000000000", None),
    ];
    for (text, expected) in cases {
        let Envelope { value, flaw, .. } = Envelope::from_json(text).unwrap();
        assert_eq!(flaw.is_none().then_some(value), expected, "{text}");
    }
}

#[test]
fn the_depth_limit_is_the_same_for_clients_and_scripts() {
    fn nest(export: &mut Export, depth: usize) -> Result<Value, innkeep_core::value::Unsendable> {
        export.container(|export| {
            let mut map = Map::new();
            if depth > 1 {
                export.entry(&mut map, "a", &Value::Null, |export, _| nest(export, depth - 1))?;
            }
            Ok(Value::Map(map))
        })
    }
    for (depth, fits) in [(MAX_DEPTH, true), (MAX_DEPTH + 1, false)] {
        let message = format!(r#"{{"data":{}{}}}"#, "[".repeat(depth), "]".repeat(depth));
        assert_eq!(Envelope::from_json(&message).unwrap().flaw.is_none(), fits);
        assert_eq!(nest(&mut Export::strict(), depth).is_ok(), fits);
    }
}
