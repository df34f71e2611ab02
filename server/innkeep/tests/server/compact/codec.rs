//! Patches as bytes, with no server: what each dialect writes, and what the compact reader refuses.

use std::collections::BTreeMap;
use std::sync::Arc;

use innkeep_core::id::{EntityId, RoomId};
use innkeep_core::protocol::{
    Compactor, Dialect, Event, Expander, Outgoing, Patch, Piece, Precise, SharedPart,
};
use innkeep_core::value::Value;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use crate::client::plain;

const ROOM: RoomId = RoomId(2);

fn items(message: &[u8]) -> Vec<Value> {
    let mut rest = message;
    let Value::List(items) = plain(&rmpv::decode::read_value(&mut rest).unwrap()) else { panic!("no array") };
    assert!(rest.is_empty());
    items
}

/// Every number as the bits of its double, which is all that a client can tell of it.
fn as_read(value: &Value) -> Value {
    match value {
        Value::Map(map) => Value::Map(map.iter().map(|(key, value)| (key.clone(), as_read(value))).collect()),
        Value::List(items) => items.iter().map(as_read).collect(),
        other => other.as_f64().map_or(other.clone(), |number| Value::Bytes(number.to_be_bytes().into())),
    }
}

fn number() -> impl Strategy<Value = Value> {
    let edges = [
        0.0,
        -0.0,
        1e-6,
        1e-7,
        0.1 + 0.2,
        2147483647.999999,
        -2147483647.999999,
        2147483648.0,
        1e9,
        1e300,
        5e-324,
    ];
    prop_oneof![
        6 => (-300_000..300_000).prop_map(|hundredths| Value::number(f64::from(hundredths) / 100.0)),
        1 => (-(1_i64 << 51)..1 << 51).prop_map(|millionths| Value::Float(millionths as f64 / 1e6)),
        1 => (-(1_i64 << 53)..=1 << 53, 0..53).prop_map(|(whole, shift)| Value::Int(whole >> shift)),
        1 => (-1e4_f32..1e4).prop_map(|single| Value::Float(single.into())),
        1 => (-1e4..1e4).prop_map(Value::Float),
        1 => prop::sample::select(edges.to_vec()).prop_map(Value::Float),
    ]
}

fn field() -> impl Strategy<Value = Value> {
    let nested = Value::Map([("gone".into(), Value::Null), ("n".into(), Value::Float(0.5))].into());
    let others =
        vec![Value::Null, true.into(), "é\"".into(), Value::Bytes(vec![0, 1]), nested, Value::List(vec![])];
    prop_oneof![5 => number(), 1 => prop::sample::select(others)]
}

fn piece() -> impl Strategy<Value = Value> {
    let name = prop::sample::select(&["x", "y", "z", "vx", "kind", "owner", "hp", "", "__proto__", "é"][..]);
    prop_oneof![
        1 => Just(Value::Null),
        4 => (number(), number()).prop_map(|(x, y)| Value::map([("x", x), ("y", y)])),
        4 => prop::collection::btree_map(name.prop_map_into(), field(), 0..5).prop_map(Value::Map),
    ]
}

/// As if each of its fields had a declared precision, so that nothing of it is rounded.
fn precise_piece(id: EntityId, patch: Value) -> Arc<Piece> {
    let Value::Map(fields) = patch else { return Piece::removal(id) };
    let mut precise = Precise::default();
    fields.keys().for_each(|name| precise.add(name));
    Piece::of_fields(id, fields.into_iter().rev().collect(), precise)
}

fn patch() -> impl Strategy<Value = (Arc<Patch>, Option<u64>)> {
    let id = prop_oneof![8 => 1_u64..30, 1 => prop::sample::select(&[100, 101, 1000, 1 << 40, 1 << 53][..])];
    let room = prop_oneof![6 => Just(ROOM), 1 => Just(RoomId(70_000))];
    let shared = prop::collection::btree_map(prop::sample::select(&["users", "vars"][..]), field(), 0..3);
    let ack = prop::option::of(prop::sample::select(&[0, 1, 300, 1 << 53][..]));
    let time_ms = prop_oneof![4 => Just(4814_u32), 1 => any::<u32>()];
    let pieces = prop::collection::btree_map(id, piece(), 0..30);
    (room, time_ms, shared, pieces, ack).prop_map(|(room, time_ms, shared, pieces, ack)| {
        let pieces = pieces.into_iter().rev().map(|(id, patch)| precise_piece(EntityId(id), patch)).collect();
        let shared = SharedPart::new(Value::map(shared));
        (Patch::new(room, f64::from(time_ms) / 1000.0, shared, pieces), ack)
    })
}

proptest! {
    #![proptest_config(Config { cases: 48, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Config::default() })]

    #[test]
    fn joined_pieces_are_the_bytes_of_the_whole_patch((patch, ack) in patch()) {
        let (whole, time_ms) = (patch.to_value(), (patch.time * 1000.0).round() as u64);
        let outgoing = Outgoing::new(Event::patch(patch.clone(), ack));
        let packed = match ack {
            Some(ack) => rmp_serde::to_vec_named(&(1, patch.room, time_ms, &whole, ack)),
            None => rmp_serde::to_vec_named(&(1, patch.room, time_ms, &whole)),
        };
        prop_assert_eq!(outgoing.encoded(Dialect::Binary), &packed.unwrap());
        let (time, whole) = (json!(patch.time), serde_json::to_string(&whole).unwrap());
        let ack = ack.map(|ack| format!(r#","ack":{ack}"#)).unwrap_or_default();
        let text = format!(r#"{{"ev":"patch","room":"{}","time":{time},"patch":{whole}{ack}}}"#, patch.room);
        prop_assert_eq!(outgoing.encoded(Dialect::Json), &text);
        prop_assert_eq!(serde_json::to_string(&outgoing.event).unwrap(), text);
    }

    /// Six logins share the patches, but each misses some, has acks of its own and sees the server restart.
    #[test]
    fn compact_patches_are_read_as_they_were_written(steps in prop::collection::vec((patch(), any::<[u8; 6]>()), 1..8)) {
        let mut logins: [(Compactor, Expander); 6] = Default::default();
        for ((patch, ack), fates) in steps.into_iter().filter(|((patch, _), _)| !patch.pieces().is_empty()) {
            for ((compactor, expander), fate) in logins.iter_mut().zip(fates) {
                match fate % 8 {
                    0 | 1 => continue,
                    2 => *compactor = Compactor::default(),
                    _ => {}
                }
                let ack = if fate < 128 { ack } else { Some(fate.into()) };
                let event = expander.expand(items(&compactor.encode(&patch, ack))).unwrap();
                let (room, value, read_ack) = event.as_patch().unwrap();
                prop_assert_eq!((room, as_read(&value), read_ack), (patch.room, as_read(&patch.to_value()), ack));
                prop_assert_eq!(&json!(event)["time"], patch.time);
            }
        }
    }

    #[test]
    fn damaged_tables_are_read_or_refused_and_a_refusal_changes_nothing(
        (patch, ack) in patch().prop_filter("it has tables", |(patch, _)| !patch.pieces().is_empty()),
        damages in prop::collection::vec(any::<(prop::sample::Index, Option<u8>)>(), 8),
    ) {
        let (mut compactor, mut expander) = (Compactor::default(), Expander::default());
        expander.expand(items(&compactor.encode(&patch, ack))).unwrap();
        let good = items(&compactor.encode(&patch, ack));
        for (place, byte) in damages {
            let (mut bad, mut expander) = (good.clone(), expander.clone());
            let Value::Bytes(tables) = &mut bad[5] else { panic!("no tables") };
            let place = place.index(tables.len());
            match byte {
                Some(byte) => tables[place] = byte,
                None => tables.truncate(place),
            }
            if expander.expand(bad).is_err() {
                let (_, value, _) = expander.expand(good.clone()).unwrap().as_patch().unwrap();
                prop_assert_eq!(as_read(&value), as_read(&patch.to_value()));
            }
        }
    }
}

fn patch_of(time: f64, entities: serde_json::Value) -> Arc<Patch> {
    let entities: BTreeMap<String, Value> = serde_json::from_value(entities).unwrap();
    let pieces = entities.into_iter().map(|(id, patch)| Piece::new(id.parse().unwrap(), patch));
    Patch::new(ROOM, time, None, pieces.collect())
}

fn hex(text: &str) -> Vec<u8> {
    let digits = text.replace(' ', "");
    (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap()).collect()
}

#[test]
fn the_manuals_example_is_what_is_written() {
    let mut compactor = Compactor::default();
    let first = patch_of(4.8, json!({ "e.7": { "x": 12.34, "y": 5 }, "e.9": { "hp": 3, "say": "hi" } }));
    let second = patch_of(4.85, json!({ "e.7": { "x": 12.4, "y": 4.99 }, "e.9": null }));
    assert_eq!(
        compactor.encode(&first, None),
        hex("99 03 02 cd12c0 c0 c0 c40e 01 03 14 26 07 a413 0a 01 03 06 0b 09 06 a26870 a3736179 a26869")
    );
    assert_eq!(
        compactor.encode(&second, Some(41)),
        hex("96 03 c0 32 29 c0 c40a 01 03 14 24 07 0c 01 01 00 09")
    );
}

#[test]
fn motion_goes_in_32_bits_unless_it_is_declared_a_decimal_or_too_far_out() {
    let (third, mut x_is_declared) = (1.0 / 3.0, Precise::default());
    x_is_declared.add("x");
    let motion = ["y", "z", "vx", "vy", "vz", "angle"].map(|name| (name, third, true));
    let others = [
        ("x", third, false),
        ("hp", third, false),
        ("kind", third, false),
        ("y", 12.345_678, false),
        ("y", -32_767.0 - third, true),
        ("y", 40_000.0 + third, false),
        ("y", 1e300, false),
    ];
    for (name, number, is_rounded) in motion.into_iter().chain(others) {
        let fields = [(name.into(), Value::Float(number))].into_iter().collect();
        let patch = Patch::new(ROOM, 1.0, None, vec![Piece::of_fields(EntityId(1), fields, x_is_declared)]);
        let event = Expander::default().expand(items(&Compactor::default().encode(&patch, None))).unwrap();
        let expected = if is_rounded { f64::from(number as f32) } else { number };
        assert_eq!(json!(event)["patch"]["entities"]["e.1"][name], expected, "{name} = {number}");
    }
}

#[test]
fn members_with_the_same_patches_share_one_message() {
    let patches = [1.0, 2.0].map(|time| patch_of(time, json!({ "e.1": { "x": time } })));
    let [ann, bob] = [(); 2].map(|()| {
        let mut compactor = Compactor::default();
        patches.each_ref().map(|patch| compactor.encode(patch, None))
    });
    assert_eq!(ann[1].as_ptr(), bob[1].as_ptr());
    for dialect in [Dialect::Json, Dialect::Binary] {
        let [ann, bob] = [(); 2].map(|()| Outgoing::new(Event::patch(patches[0].clone(), None)));
        assert_eq!(ann.encoded(dialect).as_ptr(), bob.encoded(dialect).as_ptr());
    }
}

/// The SDK's tests go through the same file.
#[test]
fn malformed_patches_are_refused_with_their_reason() {
    let cases: Vec<(String, String)> = serde_json::from_str(include_str!("malformed.json")).unwrap();
    assert!(!cases.is_empty());
    for (message, reason) in cases {
        let refusal = Expander::default().expand(items(&hex(&message))).expect_err(&message);
        assert_eq!(refusal.to_string(), format!("a compact patch is malformed: {reason}"), "{message}");
    }
}
