//! What a socket cannot show in good time: races on two threads, old heartbeats, and damaged saved bytes.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use innkeep_core::config::Name;
use innkeep_core::protocol::Dialect;
use innkeep_store::Database;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::runtime::Handle;

use super::receipts::PROOF_AGE;
use super::stream::Stream;
use super::wire::Wire;
use crate::folder::Scan;
use crate::replay::Recorder;
use crate::zone::Zones;

fn start() -> (Zones, TempDir) {
    let dir = tempfile::tempdir().unwrap();
    let database = Database::open(dir.path(), 1 << 20).unwrap();
    let zones =
        Zones::new(database, Recorder::in_folder(dir.path()).unwrap(), Handle::current(), Handle::current());
    let config = "[limits]\nmessages_per_second = 100000\n[rooms.hall]";
    let inn = (Name::new("inn").unwrap(), Arc::new(toml::from_str(config).unwrap()));
    zones.apply(&Scan { zones: [inn].into(), ..Scan::default() });
    (zones, dir)
}

async fn next(wire: &mut Wire) -> Value {
    loop {
        wire.carry_up(usize::MAX);
        wire.carry_down();
        match wire.read() {
            Some(message) => return message,
            None => tokio::task::yield_now().await,
        }
    }
}

async fn ask(wire: &mut Wire, mut request: Value) -> Value {
    request["id"] = 1.into();
    wire.up.push_back(request);
    next(wire).await
}

async fn log_in(zones: &Zones, dialect: Dialect) -> (Wire, Value) {
    let mut wire = Wire::new(zones, dialect);
    let welcome = ask(&mut wire, json!({ "op": "login", "zone": "inn" })).await;
    (wire, welcome["ok"]["resume"].clone())
}

#[tokio::test]
async fn a_takeover_in_the_middle_of_a_frame_takes_no_request_twice_or_out_of_turn() {
    const ROUNDS: u64 = 40;
    const BATCH: u64 = 200;
    let (zones, _dir) = start();
    let (mut listener, _) = log_in(&zones, Dialect::Binary).await;
    let (mut wire, token) = log_in(&zones, Dialect::Binary).await;
    ask(&mut listener, json!({ "op": "join", "room": "hall" })).await;
    let room = ask(&mut wire, json!({ "op": "join", "room": "hall" })).await["ok"]["room"].clone();
    // The join was request 1, so each relay carries its own number in the count.
    let relay = |number: u64| json!({ "op": "relay", "room": room, "name": "n", "data": number });

    let mut taken = 1;
    for _ in 0..ROUNDS {
        wire.up.extend((taken + 1..=taken + BATCH).map(relay));
        wire.carry_up(usize::MAX);
        let (peer, mut new) = (wire.session.peer.clone(), Wire::new(&zones, Dialect::Binary));
        let before = peer.traffic().messages_in;
        let old = std::thread::spawn(move || wire.poll());
        while peer.traffic().messages_in == before {
            std::thread::yield_now();
        }
        let resumed = ask(&mut new, json!({ "op": "resume", "token": token, "received": 1 })).await;
        taken = resumed["ok"]["received"].as_u64().unwrap() + 1;
        new.up.push_back(relay(taken));
        new.carry_up(1);
        new.poll();
        old.join().unwrap();
        wire = new;
    }
    assert_eq!(next(&mut listener).await["ev"], "patch");
    for number in 2..=taken {
        assert_eq!(next(&mut listener).await["data"], number);
    }
}

#[tokio::test(start_paused = true)]
async fn an_answered_heartbeat_frees_what_came_before_it_but_only_once_it_is_old() {
    let (zones, _dir) = start();
    for (age, first_possible) in [(PROOF_AGE - Duration::from_secs(1), 0), (PROOF_AGE, 2)] {
        let (mut wire, token) = log_in(&zones, Dialect::Json).await;
        for _ in 0..2 {
            ask(&mut wire, json!({ "op": "ping" })).await;
        }
        // The answer to this one is still in the outbox when the heartbeat goes out.
        wire.session.receive_text(r#"{"op":"ping","id":2}"#);
        wire.session.probe();
        wire.carry_down();
        wire.session.probe_answered();
        tokio::time::advance(age).await;
        wire.session.probe();
        wire.session.probe_answered();

        let mut new = Wire::new(&zones, Dialect::Json);
        for received in 0..=first_possible {
            let answer = ask(&mut new, json!({ "op": "resume", "token": token, "received": received })).await;
            assert_eq!(answer.get("ok").is_some(), received == first_possible, "{answer} after {age:?}");
        }
    }
}

#[test]
fn a_saved_stream_comes_back_whole_or_not_at_all() {
    let mut stream = Stream::new(7, Dialect::Json);
    for message in ["1", "22", "333"] {
        stream.keep(Bytes::from(message), 1024);
    }
    stream.taken = 5;
    stream.acknowledge(1).unwrap();
    let bytes = Stream::to_bytes(Some(&stream));
    let format_1 =
        b"\x01\0\0\0\0\x07\0\0\0\0\0\0\0\x05\0\0\0\0\0\0\0\x01\0\0\0\0\0\0\0\x03\0\0\0\x0222\0\0\0\x03333";
    assert_eq!(bytes, format_1);
    assert_eq!(Stream::to_bytes(Stream::from_bytes(&bytes).unwrap().as_ref()), bytes);

    assert!((0..bytes.len()).all(|end| !matches!(Stream::from_bytes(&bytes[..end]), Ok(Some(_)))));
    let survives = |index: usize| {
        let mut damaged = bytes.clone();
        damaged[index] = 0xff;
        Stream::from_bytes(&damaged).is_ok()
    };
    // Any id and nearly any count of requests is a possible one.
    let expected = Vec::from_iter((2..6).chain(7..14));
    assert_eq!(Vec::from_iter((0..bytes.len()).filter(|&index| survives(index))), expected);
}
