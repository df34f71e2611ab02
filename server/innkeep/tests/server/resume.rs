//! A login across connections, through the real binary and in both dialects.

use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::Message;

use crate::client::{RESUME_ID, to_msgpack};
use crate::harness::{Client, Dialect, Server};

const HALL: &str = r#"
function on_drop(room, user) user.vars.link = "dropped" end
function on_resume(room, user) user.vars.link = "resumed" end
function on_leave(room, user, reason) room.vars[user.name] = reason end
function cmd_count(room, user)
    user.vars.count = (user.vars.count or 0) + 1
    return user.vars.count
end
"#;

/// `top` goes at the top of the zone's file.
fn start(top: &str) -> Server {
    let zone = format!(
        "extension = 'inn'\n{top}\n[rooms.hall]\nextension = 'hall'\nclient_vars = true\n\
         [rooms.booth]\nextension = 'hall'\nresume_seconds = 1\n[rooms.slow]\nextension = 'hall'\nflush_ms = 300\n"
    );
    let inn = "function cmd_kick(zone, user, args) zone:user(args.id):kick('out') end";
    let files = [("zones/inn.toml", &*zone), ("extensions/hall.lua", HALL), ("extensions/inn.lua", inn)];
    Server::start_with(&files, &["--timeout-seconds", "600"])
}

const PATIENT: &str = "resume_seconds = 600";

async fn seat(server: &Server, dialect: Dialect, name: &str) -> (Client, String) {
    let mut client = server.connect(dialect).await;
    client.login("inn", &format!("{name} {dialect:?}")).await;
    let room = client.join(json!({ "room": "hall" })).await;
    (client, room)
}

async fn wait_for_link(watcher: &mut Client, room: &str, user: &str, state: &str) {
    watcher.wait_for_view(room, |view| view["users"][user]["vars"]["link"] == state).await;
}

fn relay(room: &str, data: impl Into<Value>) -> Value {
    json!({ "op": "relay", "room": room, "name": "n", "data": data.into() })
}

fn code(outcome: Result<Value, Value>) -> Value {
    outcome.expect_err("the resume succeeded")["code"].clone()
}

#[tokio::test]
async fn what_was_missed_follows_the_reply_once_and_in_order_across_many_drops() {
    let server = start(PATIENT);
    for dialect in Dialect::BOTH {
        let (mut ann, room) = seat(&server, dialect, "Ann").await;
        let (mut bob, _) = seat(&server, dialect, "Bob").await;
        for round in 0..4 {
            // The first is written to the old socket and never read, and the second waits on the server.
            bob.ok(relay(&room, 2 * round)).await;
            let mut old = ann.redial(&server.address).await;
            if round % 2 == 0 {
                old.close().await;
            }
            drop(old);
            wait_for_link(&mut bob, &room, &ann.user_id, "dropped").await;
            bob.ok(relay(&room, 2 * round + 1)).await;

            assert_eq!(ann.resume(&server.address).await, Ok(json!({ "received": 1 + round })));
            assert_eq!(ann.call(&room, "count", json!({})).await, Ok(json!(1 + round)));
            wait_for_link(&mut bob, &room, &ann.user_id, "resumed").await;
        }
        let relayed = ann.passed.iter().filter(|event| event["ev"] == "message");
        assert_eq!(
            relayed.map(|event| event["data"].as_i64().unwrap()).collect::<Vec<_>>(),
            Vec::from_iter(0..8)
        );
        assert_eq!(ann.views[&room]["users"][&ann.user_id]["vars"], json!({ "link": "resumed", "count": 4 }));
    }
}

#[tokio::test]
async fn bad_requests_and_pings_count_but_no_resume_does() {
    let server = start(PATIENT);
    for dialect in Dialect::BOTH {
        let mut client = server.connect(dialect).await;
        assert_eq!(client.ok(json!({ "op": "ping", "received": 9 })).await.get("received"), None);
        client.ok(json!({ "op": "login", "zone": "inn" })).await;
        let again = json!({ "token": client.token, "received": 0 });
        assert_eq!(code(client.resume_with(again).await), "bad_request");
        assert_eq!(code(client.resume_with(json!({ "token": 7 })).await), "bad_request");

        let ping = to_msgpack(&json!({ "op": "ping" }));
        // A malformed value takes the rest of its frame with it.
        client.send_frame(Message::binary([&ping[..], &ping, &[0xc1], &ping].concat())).await;
        client.send_frame(Message::text("{")).await;
        client.send_frame(Message::Ping("".into())).await;
        client.send(json!({ "op": "ping", "padding": "x".repeat(70_000) })).await;
        client.send(json!({ "op": "ping" })).await;
        client.refused(json!({ "op": "login", "zone": "inn" })).await;
        assert_eq!(client.refused(json!({ "op": "ping", "received": 5 })).await, "bad_request");
        let taken = if dialect == Dialect::Binary { 9 } else { 7 };
        assert_eq!(client.ok(json!({ "op": "ping", "received": 5 })).await["received"], taken);
        assert_eq!(client.received, 6);

        client.passed.clear();
        assert_eq!(client.resume(&server.address).await, Ok(json!({ "received": taken })));
        assert_eq!(client.ok(json!({ "op": "ping", "received": 2 })).await["received"], taken + 1);
        assert!(client.passed.is_empty(), "{:?}", client.passed);
    }
}

#[tokio::test]
async fn a_resume_takes_over_from_a_live_socket_and_requests_behind_it_wait() {
    let server = start(PATIENT);
    for dialect in Dialect::BOTH {
        let (mut ann, room) = seat(&server, dialect, "Ann").await;
        let mut old = ann.redial(&server.address).await;
        let count = json!({ "op": "call", "id": 100, "room": room, "cmd": "count" });
        ann.send(json!({ "op": "resume", "id": RESUME_ID, "token": ann.token, "received": ann.received }))
            .await;
        ann.send(count.clone()).await;
        assert_eq!(ann.find(|_| true).await.unwrap()["ok"], json!({ "received": 1 }));
        assert_eq!(ann.find(|answer| answer["re"] == 100).await.unwrap()["ok"], 1);

        old.send(count).await;
        assert_eq!(old.bye().await, "replaced");
        assert_eq!(ann.call(&room, "count", json!({})).await, Ok(json!(2)));
        assert_eq!(
            ann.views[&room]["users"][&ann.user_id]["vars"],
            json!({ "count": 2 }),
            "it never dropped"
        );
    }
}

#[tokio::test]
async fn a_refused_resume_leaves_the_login_as_it_was() {
    let server = start(PATIENT);
    for (dialect, other_dialect) in [(Dialect::Json, Dialect::Binary), (Dialect::Binary, Dialect::Json)] {
        let (mut ann, room) = seat(&server, dialect, "Ann").await;
        let (mut bob, _) = seat(&server, dialect, "Bob").await;
        ann.ok(json!({ "op": "ping", "received": 1 })).await;
        let (token, received) = (ann.token.clone(), ann.received);
        let altered = format!("{}{}", &token[1..], &token[..1]);
        let mut stranger = server.connect(dialect).await;
        for (fields, expected) in [
            (json!({ "token": "", "received": 0 }), "resume_expired"),
            (json!({ "token": altered, "received": received }), "resume_expired"),
            (json!({ "token": altered }), "resume_expired"),
            (json!({ "token": ann.user_id }), "resume_expired"),
            (json!({ "token": "x".repeat(60_000) }), "resume_expired"),
            (json!({ "token": token, "received": 0 }), "resume_expired"),
            (json!({ "token": token, "received": 1000 }), "resume_expired"),
            (json!({ "token": token, "received": received, "stream": 5 }), "resume_expired"),
            (json!({ "token": token, "received": -1 }), "bad_request"),
            (json!({ "token": token, "received": 1.5 }), "bad_request"),
            (json!({ "received": received }), "bad_request"),
        ] {
            assert_eq!(code(stranger.resume_with(fields.clone()).await), expected, "{fields}");
        }
        assert_eq!(stranger.refused(relay(&room, 1)).await, "not_logged_in");
        let good = json!({ "token": token, "received": received });
        assert_eq!(code(server.connect(other_dialect).await.resume_with(good.clone()).await), "bad_request");
        bob.ok(json!({ "op": "ping" })).await;
        assert_eq!(code(bob.resume_with(good).await), "bad_request", "Bob cannot become Ann");
        assert!(!bob.views[&room].to_string().contains(&token) && !server.lines().concat().contains(&token));

        assert_eq!(ann.call(&room, "count", json!({})).await, Ok(json!(1)));
        assert_eq!(ann.resume(&server.address).await, Ok(json!({ "received": 3 })));
        for client in [&mut ann, &mut bob] {
            client.ok(json!({ "op": "logout" })).await;
        }
    }
}

#[tokio::test]
async fn a_token_ends_with_its_login_by_logout_kick_time_or_the_zone_closing() {
    let server = start("resume_seconds = 1");
    let (mut watcher, room) = seat(&server, Dialect::Json, "Watcher").await;
    let (mut late, _) = seat(&server, Dialect::Binary, "Late").await;
    late.close().await;
    watcher.wait_for_view(&room, |view| view["vars"]["Late Binary"] == "timeout").await;
    assert_eq!(code(late.resume(&server.address).await), "resume_expired");

    let server = start(PATIENT);
    let (mut watcher, room) = seat(&server, Dialect::Json, "Watcher").await;
    let (mut leaver, _) = seat(&server, Dialect::Json, "Leaver").await;
    let first_token = leaver.token.clone();
    leaver.ok(json!({ "op": "logout" })).await;
    leaver.login("inn", "Leaver").await;
    leaver.redial(&server.address).await;
    assert_eq!(code(leaver.resume_with(json!({ "token": first_token })).await), "resume_expired");
    assert_eq!(leaver.resume(&server.address).await, Ok(json!({ "received": 0 })));

    let (mut kicked, _) = seat(&server, Dialect::Binary, "Kicked").await;
    kicked.close().await;
    watcher.ok(json!({ "op": "call", "cmd": "kick", "args": { "id": kicked.user_id } })).await;
    watcher.wait_for_view(&room, |view| view["vars"]["Kicked Binary"] == "kicked").await;
    assert_eq!(code(kicked.resume_fresh(&server.address).await), "resume_expired");

    leaver.close().await;
    server.game.remove("zones/inn.toml");
    assert_eq!(watcher.bye().await, "zone_closed");
    assert_eq!(code(leaver.resume(&server.address).await), "resume_expired");
}

#[tokio::test]
async fn a_seat_that_ran_out_is_reported_to_the_login_that_comes_back() {
    let server = start(PATIENT);
    let (mut ann, hall) = seat(&server, Dialect::Binary, "Ann").await;
    let mut watcher = server.login("inn", "Watcher").await;
    let booth = ann.join(json!({ "room": "booth" })).await;
    watcher.join(json!({ "room": "booth" })).await;
    ann.close().await;
    watcher.wait_for_view(&booth, |view| view["vars"]["Ann Binary"] == "timeout").await;

    ann.resume(&server.address).await.unwrap();
    assert_eq!(ann.event("left").await, json!({ "ev": "left", "room": booth, "reason": "timeout" }));
    assert_eq!(ann.call(&hall, "count", json!({})).await, Ok(json!(1)));
}

#[tokio::test]
async fn a_client_that_lost_its_token_is_not_kept_out_by_its_own_ghost() {
    let server = start(PATIENT);
    let (mut watcher, room) = seat(&server, Dialect::Json, "Watcher").await;
    let (mut ann, _) = seat(&server, Dialect::Json, "Ann").await;
    ann.close().await;
    let again = server.login("inn", "Ann Json").await;
    assert_ne!(again.user_id, ann.user_id);
    watcher.wait_for_view(&room, |view| view["vars"]["Ann Json"] == "replaced").await;
    assert_eq!(code(ann.resume(&server.address).await), "resume_expired");
}

#[tokio::test]
async fn a_fresh_resume_brings_whole_views_and_no_answer_to_an_earlier_request() {
    let server = start(PATIENT);
    for (dialect, other_dialect) in [(Dialect::Json, Dialect::Binary), (Dialect::Binary, Dialect::Json)] {
        let (mut ann, hall) = seat(&server, dialect, "Ann").await;
        let slow = ann.join(json!({ "room": "slow" })).await;
        let count = json!({ "op": "call", "id": 100, "room": slow, "cmd": "count" });
        ann.send(count.clone()).await;
        ann.ok(json!({ "op": "ping" })).await;

        let mut page = server.connect(other_dialect).await;
        let reply = page.resume_with(json!({ "token": ann.token })).await.unwrap();
        let expected = json!({
            "received": 0, "stream": reply["stream"], "resume": ann.token, "rooms": [hall, slow],
            "user": { "id": ann.user_id, "name": format!("Ann {dialect:?}") }, "role": "guest", "account": false,
            "limits": { "messages_per_second": 120, "message_bytes": 65536 },
        });
        assert_eq!(reply, expected);
        page.send(count).await;
        assert_eq!(page.find(|answer| answer["re"] == 100).await.unwrap()["ok"], 2);
        assert_eq!(page.views[&slow]["users"][&ann.user_id]["vars"]["count"], 2);
        page.wait_for_view(&hall, |_| true).await;
        assert_eq!(ann.bye().await, "replaced");

        page.redial(&server.address).await;
        let mut from = json!({ "token": page.token, "received": page.received, "stream": 0 });
        assert_eq!(code(page.resume_with(from.clone()).await), "resume_expired");
        from["stream"] = reply["stream"].clone();
        assert_eq!(page.resume_with(from).await, Ok(json!({ "received": 1 })));
    }
}

#[tokio::test]
async fn past_the_buffer_a_resume_is_refused_unless_it_is_fresh_and_acknowledging_makes_room() {
    let server = start(&format!("{PATIENT}\n[limits]\nresume_bytes = 4096"));
    for dialect in Dialect::BOTH {
        let (mut ann, room) = seat(&server, dialect, "Ann").await;
        let (mut bob, _) = seat(&server, dialect, "Bob").await;
        for _ in 0..10 {
            bob.ok(relay(&room, "x".repeat(1000))).await;
            ann.resume(&server.address).await.unwrap();
            ann.event("message").await;
        }
        for _ in 0..4 {
            bob.ok(relay(&room, "x".repeat(1000))).await;
        }
        assert_eq!(code(ann.resume(&server.address).await), "resume_expired");
        bob.ok(json!({ "op": "set", "room": room, "vars": { "hat": "red" } })).await;

        assert_eq!(ann.resume_fresh(&server.address).await.unwrap()["rooms"], json!([room]));
        let first = ann.find(|_| true).await.unwrap();
        assert!(first["ev"] == "joined" && first["view"]["users"][&bob.user_id]["vars"]["hat"] == "red");
    }
}

#[tokio::test]
async fn a_client_that_was_too_slow_resumes_with_nothing_lost_if_the_buffer_holds_it_all() {
    let server =
        start(&format!("{PATIENT}\n[limits]\nmessages_per_second = 100000\nresume_bytes = 67108864"));
    let (mut slow, room) = seat(&server, Dialect::Binary, "Slow").await;
    let (mut talker, _) = seat(&server, Dialect::Binary, "Talker").await;
    let (payload, mut sent) = (|n: usize| format!("{n:06}").repeat(10_000), 0);
    while talker.views[&room]["users"][&slow.user_id]["vars"]["link"] != "dropped" {
        assert!(sent < 1000, "it was never too slow");
        talker.ok(relay(&room, payload(sent))).await;
        sent += 1;
    }
    assert_eq!(slow.bye().await, "too_slow");
    slow.resume(&server.address).await.unwrap();
    for n in 0..sent {
        assert!(slow.event("message").await["data"] == payload(n), "message {n}");
    }
    slow.ok(json!({ "op": "ping" })).await;
}

#[tokio::test]
async fn a_resume_does_not_refill_the_rate() {
    let server = start(&format!("{PATIENT}\n[limits]\nmessages_per_second = 1"));
    let mut client = server.login("inn", "Hasty").await;
    let (began, mut passed) = (std::time::Instant::now(), 0);
    for _ in 0..20 {
        passed += u64::from(client.request(json!({ "op": "ping" })).await.is_ok());
        client.resume(&server.address).await.unwrap();
    }
    assert!(passed <= 3 + began.elapsed().as_secs(), "{passed} passed");
}

#[tokio::test]
async fn a_drop_during_login_or_logout_leaves_nobody_behind() {
    let server = start(PATIENT);
    let (mut watcher, room) = seat(&server, Dialect::Json, "Watcher").await;
    let (mut leaver, _) = seat(&server, Dialect::Json, "Leaver").await;
    leaver.send(json!({ "op": "logout", "id": 100 })).await;
    leaver.close().await;
    watcher.wait_for_view(&room, |view| view["vars"]["Leaver Json"] == "left").await;
    assert_eq!(code(leaver.resume(&server.address).await), "resume_expired");

    leaver.send(json!({ "op": "login", "id": 101, "zone": "inn", "name": "Hasty" })).await;
    leaver.close().await;
    server.login("inn", "Hasty").await;
}

#[tokio::test]
async fn a_frame_that_costs_the_connection_is_counted_so_that_it_is_not_sent_again() {
    use tokio_tungstenite::tungstenite::protocol::frame::Frame;
    use tokio_tungstenite::tungstenite::protocol::frame::coding::{Data, OpCode};

    let server = start(PATIENT);
    let (mut ann, room) = seat(&server, Dialect::Json, "Ann").await;
    ann.send_frame(Message::Frame(Frame::message(vec![0xff], OpCode::Data(Data::Text), true))).await;
    assert_eq!(ann.bye().await, "bad_request");
    assert_eq!(ann.resume(&server.address).await.unwrap()["received"], 2);
    assert_eq!(ann.call(&room, "count", json!({})).await.unwrap(), 1);
}

#[cfg(unix)]
#[tokio::test]
async fn a_zone_file_that_is_broken_at_a_restart_makes_clients_wait_and_not_give_up() {
    let mut server = start(PATIENT);
    let (mut ann, room) = seat(&server, Dialect::Json, "Ann").await;
    let good = std::fs::read_to_string(server.game.path("zones/inn.toml")).unwrap();
    server.stop("TERM");
    server.game.write("zones/inn.toml", format!("max_user = 1\n{good}"));
    server.restart();
    assert_eq!(ann.resume(&server.address).await.unwrap_err()["code"], "shutting_down");

    server.game.write("zones/inn.toml", good);
    server.wait_for_log("loaded zone inn");
    ann.resume(&server.address).await.unwrap();
    assert_eq!(ann.call(&room, "count", json!({})).await.unwrap(), 1);
}

#[tokio::test]
async fn a_crash_revives_no_token_that_a_logout_or_a_kick_has_ended() {
    let mut server = start("[rooms.vault]\npersistent = true");
    let mut players = Vec::new();
    for name in ["Ann", "Bo", "Cy"] {
        let mut client = server.login("inn", name).await;
        client.join(json!({ "room": "vault" })).await;
        players.push(client);
    }
    // So that the disk has all three.
    let dee = &mut server.login("inn", "Dee").await;
    let room = dee.join(json!({ "room": "vault" })).await;
    dee.ok(json!({ "op": "leave", "room": room })).await;
    dee.ok(json!({ "op": "logout" })).await;

    let [ann, bo, cy] = &mut players[..] else { unreachable!() };
    cy.ok(json!({ "op": "call", "cmd": "kick", "args": { "id": bo.user_id } })).await;
    assert_eq!(bo.bye().await, "kicked");
    ann.ok(json!({ "op": "logout" })).await;
    server.restart();
    for ended in [ann, bo] {
        assert_eq!(ended.resume_fresh(&server.address).await.unwrap_err()["code"], "resume_expired");
    }
    assert_eq!(cy.resume_fresh(&server.address).await.unwrap()["rooms"], json!([room]));
}
