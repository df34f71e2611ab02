//! A run of compact patches, each of which may build on the one before.

use innkeep_core::protocol::{Dialect, Expander, Outgoing};
use innkeep_core::value::Value;
use innkeep_core::value::codec::Envelope;

/// The two in docs/protocol.md.
const FIRST: &[u8] =
    b"\x99\x03\x02\xcd\x12\xc0\xc0\xc0\xc4\x0e\x01\x03\x14\x26\x07\xa4\x13\x0a\x01\x03\x06\x0b\x09\x06\xa2hp\xa3say\xa2hi";
const SECOND: &[u8] = b"\x96\x03\xc0\x32\x29\xc0\xc4\x0a\x01\x03\x14\x24\x07\x0c\x01\x01\x00\x09";
const WITH_FLOAT_AND_VARS: &[u8] =
    b"\x96\x03\x02\x01\xc0\x81\xa4vars\x81\xa1n\x01\xc4\x08\x01\x02\x1a\x07\x41\x20\x00\x01";

pub fn expand(mut bytes: &[u8]) {
    let mut expander = Expander::default();
    while let Ok(Envelope { value: Value::List(items), flaw: None, .. }) = Envelope::from_msgpack(&mut bytes)
    {
        let before = format!("{expander:?}");
        match expander.expand(items) {
            Ok(event) => {
                let outgoing = Outgoing::new(event);
                outgoing.encoded(Dialect::Json);
                outgoing.encoded(Dialect::Binary);
            }
            Err(_) => assert_eq!(format!("{expander:?}"), before, "one that is refused changes nothing"),
        }
    }
}

pub fn seeds() -> Vec<Vec<u8>> {
    vec![FIRST.into(), [FIRST, SECOND, SECOND].concat(), WITH_FLOAT_AND_VARS.into()]
}
