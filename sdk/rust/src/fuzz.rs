//! The way in for a fuzzer: any bytes, to every decoder and to the state behind it.

use std::time::{Duration, Instant};

use bytes::BytesMut;
use serde_json::json;
use tokio_util::codec::Decoder;

use crate::channel::{FIRST_REQUEST_ID, Options, Way};
use crate::media::roster::Part;
use crate::session::{Effect, Session};
use crate::transport::{Offers, prefixes};
use crate::{Transport, Value};

/// If the first byte is even, each decoder gets the rest. If not, the rest is a run of pieces for one session: a byte
/// that picks the decoder, a byte of length, and the piece. It must never panic.
pub fn fuzz(bytes: &[u8]) {
    let Some((mode, mut rest)) = bytes.split_first() else { return };
    let now = Instant::now();
    if mode.is_multiple_of(2) {
        Offers::read(rest).ok();
        return (0..5).for_each(|decoder| feed(&mut seated(now), decoder, rest, now));
    }
    let mut session = seated(now);
    while let [decoder, length, more @ ..] = rest {
        let piece;
        (piece, rest) = more.split_at(more.len().min((*length).into()));
        feed(&mut session, decoder % 5, piece, now);
    }
}

fn feed(session: &mut Session, decoder: u8, bytes: &[u8], now: Instant) {
    session.handle(|channel| match decoder {
        0 => channel.handle_frame(bytes, now),
        1 => channel.handle_datagram(bytes),
        2 => _ = channel.handle_side_frame(bytes, Way::Media, now),
        3 => channel.handle_frame(&[&[0xc1], bytes].concat(), now),
        _ => {
            let (mut codec, mut stream) = (prefixes(), BytesMut::from(bytes));
            while let Ok(Some(frame)) = codec.decode(&mut stream) {
                channel.handle_frame(&frame, now);
            }
        }
    });
}

/// In the room `r.1`, which has the entity `e.1`, and with a subscription to `v` under way.
fn seated(now: Instant) -> Session {
    let patience = Duration::from_secs(8);
    let options = Options { login: Value::Null, token: None, timeout: patience, reconnect_for: patience };
    let (mut session, ..) = Session::new(options, now);
    let reply = |session: &mut Session, message| {
        let frame = Value::from_serde(message).expect("it is plain JSON").to_frame();
        session.handle(|channel| channel.handle_frame(&frame, now));
    };
    session.handle(|channel| channel.handle_open(Transport::WebTransport, 1100, now));
    let limits = json!({ "messages_per_second": 120, "message_bytes": 65536 });
    let login = json!({ "user": { "id": "u.1", "name": "Ann" }, "resume": "key", "limits": limits });
    reply(&mut session, json!([0, 1, login]));
    session.request(Ok(Value::Null), Effect::Join, now);
    let view = json!({ "vars": {}, "users": {}, "entities": { "e.1": { "x": 0, "y": 0 } } });
    reply(
        &mut session,
        json!([0, FIRST_REQUEST_ID, { "room": "r.1", "name": "a", "time": 0, "view": view }]),
    );
    let ticket = session.seats()["r.1"].ticket();
    session.ask_for_media(&ticket, Part::Subscriber, "v", Ok(Value::Null), now);
    session
}

#[test]
fn no_bytes_cause_a_panic() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let byte = |rng: &mut fastrand::Rng| if rng.bool() { rng.u8(..8) } else { rng.u8(0x80..0xc8) };
        fuzz(&Vec::from_iter((0..rng.usize(..40)).map(|_| byte(&mut rng))));
    }
}
