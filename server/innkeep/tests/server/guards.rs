//! Clients that misbehave, go quiet or stop reading, and scripts that never return. Each costs only itself.

use futures_util::future::join_all;
use serde_json::{Value, json};
use tokio::io::AsyncReadExt;
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::Message;

use crate::client::to_msgpack;
use crate::harness::{Client, Dialect, PATIENCE, Server};

async fn seat(server: &Server, dialect: Dialect, name: &str) -> (Client, String) {
    let mut client = server.connect(dialect).await;
    client.login("inn", name).await;
    let room = client.join(json!({ "room": "hall" })).await;
    (client, room)
}

fn nested(depth: usize) -> String {
    format!(r#"{{"op":"ping","id":77,"received":{}{}}}"#, "[".repeat(depth), "]".repeat(depth))
}

#[tokio::test]
async fn a_bad_frame_is_explained_and_the_connection_goes_on() {
    let server = Server::start(&[("zones/inn.toml", "[rooms.hall]")]);
    let (mut bystander, room) = seat(&server, Dialect::Json, "Bystander").await;
    let relay = |data: &str| {
        Message::text(format!(r#"{{"op":"relay","id":77,"room":"{room}","name":"n","data":{data}}}"#))
    };
    let large = json!({ "op": "relay", "id": 77, "room": room, "name": "n", "data": "x".repeat(70_000) });
    let ping = to_msgpack(&json!({ "op": "ping", "id": 77 }));
    let with_float = |bits: f64| [&[0x83][..], &ping[1..], b"\xa8received\xcb", &bits.to_be_bytes()].concat();

    // The last of each is whether the answer can carry the request's id.
    let json_cases = vec![
        (Message::text(r#"{"op":"pi"#), "bad_request", false),
        (Message::text("[]"), "bad_request", false),
        (Message::text(r#"{"op":"ping","id":"one"}"#), "bad_request", false),
        (Message::binary(ping.clone()), "bad_request", false),
        (Message::text(nested(66)), "too_large", true),
        (Message::text(nested(30_000)), "too_large", true),
        (Message::text(large.to_string()), "too_large", true),
        (relay("123456789012345678901234567890"), "bad_request", true),
        (relay("1e999"), "bad_request", true),
        (relay(r#"{"$bytes":"not base64"}"#), "bad_request", true),
    ];
    let binary_cases = vec![
        (Message::binary(ping[..ping.len() - 2].to_vec()), "bad_request", false),
        (Message::binary(Vec::new()), "bad_request", false),
        (Message::text("{}"), "bad_request", false),
        (Message::binary(vec![0xdd, 0xff, 0xff, 0xff, 0xff]), "bad_request", false),
        (Message::binary(vec![0xdb, 0xff, 0xff, 0xff, 0xff]), "bad_request", false),
        (Message::binary(vec![0x91; 60_000]), "too_large", false),
        (Message::binary(to_msgpack(&large)), "too_large", true),
        (Message::binary(with_float(f64::NAN)), "bad_request", true),
    ];
    for (dialect, cases) in [(Dialect::Json, json_cases), (Dialect::Binary, binary_cases)] {
        let (mut client, _) = seat(&server, dialect, &format!("{dialect:?}")).await;
        for (index, (frame, code, has_id)) in cases.into_iter().enumerate() {
            client.send_frame(frame).await;
            let answer =
                client.find(|message| message["ev"] == "error" || message["re"] == 77).await.unwrap();
            let error = if has_id { &answer["error"] } else { &answer };
            assert_eq!(error["code"], code, "case {index} in {dialect:?}: {answer}");
        }
        client.ok(json!({ "op": "relay", "room": room, "name": "fine", "data": [1e300, "1234567890123456789012"] })).await;
        assert_eq!(bystander.event("message").await["name"], "fine");
    }
}

#[tokio::test]
async fn a_frame_too_large_to_read_costs_its_connection() {
    let server = Server::start(&[("zones/inn.toml", "resume_seconds = 0\n[rooms.hall]")]);
    let (mut bystander, room) = seat(&server, Dialect::Json, "Bystander").await;
    let (mut client, _) = seat(&server, Dialect::Json, "Loud").await;
    bystander.wait_for_view(&room, |view| view["users"].get(&client.user_id).is_some()).await;
    client.send_frame(Message::text("x".repeat(8 << 20))).await;
    assert_eq!(client.bye().await, "too_large");
    bystander.wait_for_view(&room, |view| view["users"].get(&client.user_id).is_none()).await;
}

#[tokio::test]
async fn a_burst_passes_more_is_refused_and_a_flood_is_closed() {
    let server = Server::start(&[("zones/inn.toml", "[limits]\nmessages_per_second = 5\n[rooms.hall]")]);
    let (mut client, mut calm) = (server.connect(Dialect::Binary).await, server.login("inn", "Calm").await);
    client.login("inn", "Hasty").await;
    let pings = |count: i64| (1..=count).flat_map(|id| to_msgpack(&json!({ "op": "ping", "id": 1000 + id })));
    client.send_frame(Message::binary(pings(2000).collect::<Vec<_>>())).await;

    assert_eq!(client.bye().await, "rate_limited");
    let answers: Vec<_> = client.passed.iter().filter(|message| message.get("re").is_some()).collect();
    assert!(answers[..9].iter().all(|answer| answer.get("ok").is_some()));
    assert!(answers.iter().filter(|answer| answer["error"]["code"] == "rate_limited").count() >= 100);
    calm.ok(json!({ "op": "ping" })).await;
}

#[tokio::test]
async fn a_connection_that_never_logs_in_or_never_speaks_http_is_closed() {
    let server = Server::start_with(&[("zones/inn.toml", "")], &["--login-seconds", "1"]);
    let mut mute = TcpStream::connect(&server.address).await.unwrap();
    assert_eq!(server.connect(Dialect::Json).await.bye().await, "not_logged_in");
    let closed = tokio::time::timeout(PATIENCE, mute.read_to_end(&mut Vec::new())).await.is_ok();
    assert!(closed);
}

#[tokio::test]
async fn a_silent_link_loses_its_seat_and_name_while_one_that_answers_pings_stays() {
    let script = "function on_drop(room) room.vars.dropped = true end
                  function on_leave(room, user, reason) room.vars.reason = reason end";
    let zone = "resume_seconds = 1\n[rooms.hall]\nextension = \"hall\"";
    let files = [("zones/inn.toml", zone), ("extensions/hall.lua", script)];
    let server = Server::start_with(&files, &["--heartbeat-seconds", "1", "--timeout-seconds", "4"]);
    let (mut quiet, room) = seat(&server, Dialect::Json, "Quiet").await;
    let (mut silent, _) = seat(&server, Dialect::Binary, "Silent").await;

    quiet.wait_for_view(&room, |view| view["vars"]["dropped"] == true).await;
    assert_eq!(silent.bye().await, "timeout");
    quiet.wait_for_view(&room, |view| view["vars"]["reason"] == "timeout").await;
    quiet.ok(json!({ "op": "ping" })).await;
    server.login("inn", "Silent").await;
}

#[tokio::test]
async fn a_connection_past_the_limit_is_told_that_the_server_is_full() {
    let server = Server::start_with(&[("zones/inn.toml", "")], &["--max-connections", "1"]);
    let _first = server.login("inn", "First").await;
    assert_eq!(server.connect(Dialect::Json).await.bye().await, "server_full");
}

/// 60 MB of it is more than the outbox and the system's buffers hold together.
const ROUNDS: usize = 1000;

fn payload(round: usize) -> Value {
    format!("{round:06}").repeat(10_000).into()
}

async fn stall_server() -> Server {
    let zone = "resume_seconds = 0\n[limits]\nmessages_per_second = 100000\n[rooms.hall]";
    Server::start_with(&[("zones/inn.toml", zone)], &["--timeout-seconds", "600"])
}

#[tokio::test]
async fn a_client_that_stops_reading_messages_survives_a_short_stall_and_not_a_long_one() {
    let server = stall_server().await;
    let (mut stalled, room) = seat(&server, Dialect::Binary, "Stalled").await;
    let (mut talker, _) = seat(&server, Dialect::Binary, "Talker").await;
    let relay = |round| json!({ "op": "relay", "room": room, "name": "n", "data": payload(round) });

    for round in 0..100 {
        talker.ok(relay(round)).await;
    }
    for round in 0..100 {
        assert!(stalled.event("message").await["data"] == payload(round), "message {round}");
    }

    for round in 0..ROUNDS {
        talker.ok(relay(round)).await;
    }
    talker.wait_for_view(&room, |view| view["users"].get(&stalled.user_id).is_none()).await;
    assert_eq!(stalled.bye().await, "too_slow");
}

#[tokio::test]
async fn a_client_that_stops_reading_state_gets_fewer_patches_and_the_same_view() {
    let server = stall_server().await;
    let (mut stalled, room) = seat(&server, Dialect::Binary, "Stalled").await;
    let (mut talker, _) = seat(&server, Dialect::Binary, "Talker").await;
    for round in 0..ROUNDS {
        // A map that is deleted and made again is what two merged patches would get wrong.
        let bag = if round % 2 == 0 { Value::Null } else { json!({ format!("item {round}"): 1 }) };
        talker
            .ok(json!({ "op": "set", "room": room, "room_vars": { "big": payload(round), "bag": bag } }))
            .await;
        talker.passed.clear();
    }
    let view = stalled.wait_for_view(&room, |view| view["vars"]["big"] == payload(ROUNDS - 1)).await;
    assert_eq!(view["vars"]["bag"], json!({ "item 999": 1 }));
    assert!(stalled.passed.len() < ROUNDS / 2, "{} patches", stalled.passed.len());
}

#[tokio::test]
async fn rooms_that_loop_at_every_tick_are_throttled_and_the_others_play_on() {
    let zone = "auto_types = true\n[limits]\nmessages_per_second = 100000";
    let counter = "function on_tick(room) room.vars.ticks = (room.vars.ticks or 0) + 1 end";
    for (file, endless) in [
        (
            "extensions/endless.lua",
            "function on_tick() while true do pcall(function() while true do end end) end end",
        ),
        ("extensions/endless.rhai", "fn on_tick() { loop { try { loop {} } catch {} } }"),
    ] {
        let server =
            Server::start(&[("zones/inn.toml", zone), (file, endless), ("extensions/counter.lua", counter)]);
        let mut loopers = join_all(["A", "B", "C"].map(|name| server.login("inn", name))).await;
        for looper in &mut loopers {
            for _ in 0..20 {
                looper.send(json!({ "op": "join", "type": "endless", "create": true })).await;
            }
        }
        assert!(server.wait_for_log("ran out of time").contains(&format!("{file}:1:")));
        server.wait_for_log("keeps overrunning");

        let mut player = server.login("inn", "Player").await;
        let room = player.join(json!({ "type": "counter" })).await;
        player.wait_for_view(&room, |view| view["vars"]["ticks"].as_i64() > Some(20)).await;
    }
}
