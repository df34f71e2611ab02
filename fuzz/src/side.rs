//! A client's side frames.

use innkeep_core::id::UserId;
use innkeep_core::protocol::Side;
use innkeep_core::value::codec::to_msgpack;

use crate::value_of;

pub fn read(bytes: &[u8]) {
    if let Some(Side::Media(frame)) = Side::read(bytes) {
        let passed_on = frame.passed_on(UserId(7));
        assert_eq!(Side::read(&passed_on), Some(Side::Media(frame)));
    }
}

pub fn frame(json: &str) -> Vec<u8> {
    [vec![0xc1], to_msgpack(&value_of(json))].concat()
}

pub fn seeds() -> Vec<Vec<u8>> {
    let media = r#"[4, 2, "voice", 1099511627776, true, {"$bytes": "AQID"}]"#;
    [r#"[0, "innkeep.v2", "innkeep.v1"]"#, "[2, 300]", "[3]", media, "[5, 0.1]", "[6, 70000]"]
        .map(frame)
        .into()
}
