//! A client's requests, in each dialect.

use innkeep_core::protocol::{Incoming, Op};
use innkeep_core::value::codec::{Envelope, to_msgpack};

use crate::value_of;

const REQUESTS: &str = include_str!("../seeds/requests.jsonl");

pub fn json(bytes: &[u8]) {
    let Ok(text) = str::from_utf8(bytes) else { return };
    Incoming::from_json(text);
    Incoming::id_in_json(text);
    if let Ok(envelope) = Envelope::from_json(text) {
        check_both_dialects_carry(envelope);
    }
}

pub fn msgpack(bytes: &[u8]) {
    read_frame(bytes, Incoming::from_msgpack);
    Incoming::id_in_msgpack(bytes);
    if let Ok(envelope) = Envelope::from_msgpack(&mut &*bytes) {
        check_both_dialects_carry(envelope);
    }
}

pub fn compact(bytes: &[u8]) {
    read_frame(bytes, Incoming::from_compact);
}

fn read_frame(mut frame: &[u8], read: fn(&mut &[u8]) -> Incoming) {
    while !frame.is_empty() {
        let before = frame.len();
        read(&mut frame);
        assert!(frame.len() < before, "a frame would be read for ever");
    }
}

/// What one player sends is passed on to others, whatever their dialect.
fn check_both_dialects_carry(Envelope { value, flaw, .. }: Envelope) {
    if flaw.is_some() {
        return;
    }
    let by_json = Envelope::from_json(&serde_json::to_string(&value).unwrap()).unwrap();
    let by_msgpack = Envelope::from_msgpack(&mut to_msgpack(&value).as_slice()).unwrap();
    for again in [by_json, by_msgpack] {
        assert_eq!((&again.value, again.flaw), (&value, None));
    }
}

fn requests() -> impl Iterator<Item = String> {
    let bare =
        Op::ALL.iter().map(|op| format!(r#"{{"op":"{}","id":1,"room":"r.2","user":"u.3"}}"#, op.name()));
    REQUESTS.lines().map(str::to_owned).chain(bare)
}

pub fn json_seeds() -> Vec<Vec<u8>> {
    requests().map(String::into_bytes).collect()
}

pub fn binary_seeds() -> Vec<Vec<u8>> {
    let mut seeds: Vec<_> = requests().map(|request| to_msgpack(&value_of(&request))).collect();
    seeds.push(seeds[..4].concat());
    seeds
}
