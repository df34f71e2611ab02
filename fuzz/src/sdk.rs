//! Seeds for `innkeep_client::fuzz`, whose session is in the room `r.1`, with the entity `e.1` and the stream `v`.

use innkeep_core::value::codec::to_msgpack;

use crate::{side, value_of};

/// The byte that picks a piece's decoder.
const FRAME: u8 = 0;
const DATAGRAM: u8 = 1;
const SIDE_FRAME: u8 = 2;
const STREAM: u8 = 4;

const MESSAGES: [&str; 10] = [
    r#"[0, 3, null]"#,
    r#"[1, "r.1", 50, {"vars": {"n": [1, null]}, "users": {"u.2": {"name": "Bob"}}, "entities": {"e.1": {"x": 1.5}}}, 1]"#,
    r#"[1, "r.1", 60, {"streams": {"v": {"u.2": {}}}, "entities": {"e.1": null, "e.2": {"kind": "shot", "vx": 1}}}]"#,
    r#"[2, "r.1", "wave", {"$bytes": "AQI="}, "u.2"]"#,
    r#"{"re": 3, "error": {"code": "denied", "message": "No"}}"#,
    r#"{"ev": "chat", "room": "r.1", "from": {"id": "u.2", "name": "Bob"}, "text": "Hi"}"#,
    r#"{"ev": "rules", "room": "r.1", "rules": {"tick": 0.05, "datagrams": true, "kinds": {"shot": {"velocity": {"x": "vx"}}}}}"#,
    r#"{"ev": "joined", "room": "r.2", "name": "b", "time": 1.5, "view": {"vars": {}, "users": {}, "entities": {}}}"#,
    r#"{"ev": "left", "room": "r.1", "reason": "kicked", "message": "Out"}"#,
    r#"{"ev": "bye", "code": "shutting_down", "message": "Back soon"}"#,
];
const SIDE_FRAMES: [&str; 5] = [
    r#"[4, 1, "v", 1000, true, {"$bytes": "AQI="}, 2]"#,
    r#"[0, "innkeep.v2"]"#,
    "[1, 7]",
    "[5, 7]",
    "[6, 1]",
];
/// Compact patches that move `e.1`. The second builds on the first.
const MOVES: [&[u8]; 2] = [
    b"\x96\x03\x01\x64\xc0\xc0\xc4\x08\x01\x03\x14\x26\x01\xa4\x13\x0a",
    b"\x96\x03\xc0\x32\x29\xc0\xc4\x07\x01\x03\x14\x24\x01\x0c\x01",
];
const OFFERS: &str = r#"{"ws": {}, "http": {}, "tcp": {"port": 8082, "tls": false},
    "webtransport": {"host": "[::1]", "port": 8082, "certificate_hashes": ["HASH"]}}"#;

pub fn seeds() -> Vec<Vec<u8>> {
    let messages = MESSAGES.map(|message| to_msgpack(&value_of(message)));
    let mut pieces = vec![
        (DATAGRAM, [&[9], MOVES[0]].concat()),
        (DATAGRAM, [&[0xc0], &*messages[3]].concat()),
        (STREAM, [&(MOVES[0].len() as u32).to_be_bytes(), MOVES[0]].concat()),
        (FRAME, MOVES.concat()),
    ];
    pieces.extend(SIDE_FRAMES.map(|frame| (SIDE_FRAME, side::frame(frame))));
    pieces.extend(messages.map(|message| (FRAME, message)));

    let in_a_row =
        pieces.iter().flat_map(|(decoder, piece)| [&[*decoder, piece.len() as u8], &**piece].concat());
    let mut seeds = vec![[1].into_iter().chain(in_a_row).collect()];
    let offers = OFFERS.replace("HASH", &"9f".repeat(32)).into_bytes();
    seeds.extend(
        pieces.into_iter().map(|(_, piece)| piece).chain([offers]).map(|piece| [vec![0], piece].concat()),
    );
    seeds
}
