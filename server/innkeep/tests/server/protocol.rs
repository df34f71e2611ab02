//! Logging in, and what a relay room does with no script, in both dialects.

use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::Message;

use crate::client::to_msgpack;
use crate::harness::{Client, Dialect, Server};

const ZONE: &str = r#"
[rooms.lobby]
group = "public"
[rooms.kitchen]
[rooms.stage]
client_vars = false
[room_types.duel]
max_users = 2
"#;

async fn in_lobby(server: &Server, dialect: Dialect, name: &str) -> (Client, String) {
    let mut client = server.connect(dialect).await;
    client.login("inn", name).await;
    let room = client.join(json!({ "room": "lobby" })).await;
    (client, room)
}

#[tokio::test]
async fn a_relay_room_shares_vars_messages_and_chat_across_dialects() {
    let server = Server::start(&[("zones/inn.toml", ZONE)]);
    let (mut ann, room) = in_lobby(&server, Dialect::Json, "Ann").await;
    let (mut bob, _) = in_lobby(&server, Dialect::Binary, "Bob").await;
    let (ann_id, bob_id) = (ann.user_id.clone(), bob.user_id.clone());

    let vars = json!({ "hat": { "colour": "red" }, "__proto__": 1, "key": { "$bytes": "AAEC" } });
    ann.ok(json!({ "op": "set", "room": room, "vars": vars, "room_vars": { "topic": "ale" } })).await;
    let expected = json!({
        "vars": { "topic": "ale" },
        "entities": {},
        "users": {
            &ann_id: { "name": "Ann", "vars": vars, "profile": {}, "secret": {} },
            &bob_id: { "name": "Bob", "vars": {}, "profile": {} },
        },
    });
    assert_eq!(ann.views[&room], expected, "the view shows a request's effect when its reply arrives");
    bob.wait_for_view(&room, |view| view["users"][&ann_id]["vars"] == vars).await;

    let data = json!([null, 0.1, -9007199254740992_i64, "é", [], {}, { "$bytes": "/w==" }]);
    bob.ok(json!({ "op": "relay", "room": room, "name": "wave", "data": data })).await;
    let relayed = json!({ "ev": "message", "room": room, "name": "wave", "data": data, "from": bob_id });
    assert_eq!(ann.event("message").await, relayed);

    ann.ok(json!({ "op": "chat", "room": room, "text": "hello" })).await;
    let line =
        json!({ "ev": "chat", "room": room, "from": { "id": ann_id, "name": "Ann" }, "text": "hello" });
    assert_eq!([ann.event("chat").await, bob.event("chat").await], [line.clone(), line]);
    assert!(bob.passed.iter().all(|event| event["ev"] != "message"), "a relay does not come back");

    bob.ok(json!({ "op": "chat", "to": ann_id, "text": "psst" })).await;
    let whisper =
        json!({ "ev": "chat", "to": ann_id, "from": { "id": bob_id, "name": "Bob" }, "text": "psst" });
    assert_eq!([ann.event("chat").await, bob.event("chat").await], [whisper.clone(), whisper]);

    bob.ok(json!({ "op": "logout" })).await;
    ann.wait_for_view(&room, |view| view["users"].get(&bob_id).is_none()).await;
}

#[tokio::test]
async fn each_wrong_request_gets_its_own_code() {
    let server = Server::start(&[("zones/inn.toml", ZONE), ("zones/club.toml", "guests = false")]);
    for dialect in Dialect::BOTH {
        let mut stranger = server.connect(dialect).await;
        assert_eq!(stranger.refused(json!({ "op": "rooms" })).await, "not_logged_in");
        assert_eq!(stranger.refused(json!({ "op": "login", "zone": "nowhere" })).await, "not_found");
        assert_eq!(stranger.refused(json!({ "op": "login", "zone": "club" })).await, "denied");
        for name in ["", " ", "a\nb", "\u{202e}nnA", &"x".repeat(65)] {
            let login = json!({ "op": "login", "zone": "inn", "name": name });
            assert_eq!(stranger.refused(login).await, "bad_request", "{name:?}");
        }

        let (mut client, lobby) = in_lobby(&server, dialect, &format!("{dialect:?}")).await;
        let stage = client.join(json!({ "room": "stage" })).await;
        let kitchen = client.join(json!({ "room": "kitchen" })).await;
        client.ok(json!({ "op": "leave", "room": kitchen })).await;
        let cases = [
            (json!({ "op": "dance" }), "bad_request"),
            (json!({ "op": "login", "zone": "inn" }), "bad_request"),
            (json!({ "op": "ping", "colour": 1 }), "bad_request"),
            (json!({ "op": "join" }), "bad_request"),
            (json!({ "op": "join", "room": "cellar" }), "not_found"),
            (json!({ "op": "join", "type": "brawl" }), "not_found"),
            (json!({ "op": "join", "room": "lobby" }), "already_joined"),
            (json!({ "op": "join", "type": "duel", "options": { "cheat": true } }), "bad_arguments"),
            (json!({ "op": "leave", "room": kitchen }), "denied"),
            (json!({ "op": "chat", "room": kitchen, "text": "hi" }), "denied"),
            (json!({ "op": "chat", "room": "r.999999", "text": "hi" }), "denied"),
            (json!({ "op": "chat", "room": "lobby", "text": "hi" }), "denied"),
            (json!({ "op": "chat", "to": "u.999999", "text": "hi" }), "not_found"),
            (json!({ "op": "chat", "room": lobby, "text": "x".repeat(4001) }), "too_large"),
            (json!({ "op": "call", "room": lobby, "cmd": "sing" }), "unknown_command"),
            (json!({ "op": "call", "cmd": "sing" }), "unknown_command"),
            (json!({ "op": "set", "room": stage, "vars": { "a": 1 } }), "denied"),
            (json!({ "op": "relay", "room": stage, "name": "wave" }), "denied"),
            (json!({ "op": "set", "room": lobby, "vars": [1] }), "bad_request"),
            (json!({ "op": "set", "room": lobby, "vars": { "n": 9007199254740993_i64 } }), "bad_request"),
            (json!({ "op": "set", "room": lobby, "vars": { "$bytes": 1 } }), "bad_request"),
        ];
        for (request, code) in cases {
            assert_eq!(client.refused(request.clone()).await, code, "{request} in {dialect:?}");
        }
    }
}

#[tokio::test]
async fn a_request_without_an_id_is_answered_only_when_it_fails() {
    let server = Server::start(&[("zones/inn.toml", ZONE)]);
    let (mut client, room) = in_lobby(&server, Dialect::Json, "Ann").await;
    client.send(json!({ "op": "relay", "room": room, "name": "wave" })).await;
    client.send(json!({ "op": "call", "room": room, "cmd": "sing" })).await;
    client.ok(json!({ "op": "relay", "room": room, "name": "wave" })).await;
    let passed: Vec<_> = client.passed.iter().map(|event| (&event["ev"], &event["code"])).collect();
    assert_eq!(passed, [(&json!("error"), &json!("unknown_command"))]);
}

#[tokio::test]
async fn a_name_is_one_name_in_any_case_or_normal_form_and_is_free_after_logout() {
    let server = Server::start(&[("zones/inn.toml", ZONE)]);
    let mut first = server.login("inn", "Zo\u{eb} Stra\u{df}e").await;
    let mut second = server.connect(Dialect::Binary).await;
    let login = json!({ "op": "login", "zone": "inn", "name": " ZOE\u{308} STRASSE " });
    assert_eq!(second.refused(login.clone()).await, "name_taken");

    first.join(json!({ "room": "lobby" })).await;
    first.ok(json!({ "op": "logout" })).await;
    assert_eq!(first.refused(json!({ "op": "rooms" })).await, "not_logged_in");
    let reply = second.ok(login).await;
    assert_eq!(reply["user"]["name"], "ZO\u{cb} STRASSE");
    assert_eq!(reply["limits"], json!({ "messages_per_second": 120, "message_bytes": 65536 }));

    let nameless = first.ok(json!({ "op": "login", "zone": "inn" })).await;
    assert!(nameless["user"]["name"].as_str().unwrap().starts_with("Guest "));
    assert_ne!(nameless["user"]["id"], first.user_id);
}

#[tokio::test]
async fn requests_sent_behind_a_login_wait_for_it_even_in_one_frame() {
    let server = Server::start(&[("zones/inn.toml", ZONE)]);
    let requests = [
        json!({ "op": "login", "id": 1, "zone": "inn" }),
        json!({ "op": "join", "id": 2, "room": "lobby" }),
        json!({ "op": "join", "id": 3, "type": "duel" }),
    ];
    let mut batching = server.connect(Dialect::Binary).await;
    batching.send_frame(Message::binary(requests.iter().flat_map(to_msgpack).collect::<Vec<_>>())).await;
    let mut hasty = server.connect(Dialect::Json).await;
    for request in requests {
        hasty.send(request).await;
    }
    for client in [&mut batching, &mut hasty] {
        for id in 1..=3 {
            let reply = client.find(|message| message.get("re").is_some()).await.unwrap();
            assert!(reply["re"] == id && reply.get("ok").is_some(), "{reply}");
        }
    }
}

#[tokio::test]
async fn rooms_are_listed_filtered_and_paged() {
    let server = Server::start(&[("zones/inn.toml", ZONE)]);
    let (mut client, lobby) = in_lobby(&server, Dialect::Binary, "Ann").await;
    let duel = client.ok(json!({ "op": "join", "type": "duel" })).await;
    let names =
        |rooms: Value| rooms.as_array().unwrap().iter().map(|room| room["name"].clone()).collect::<Value>();

    assert_eq!(
        names(client.ok(json!({ "op": "rooms" })).await),
        json!(["kitchen", "lobby", "stage", duel["name"]])
    );
    assert_eq!(names(client.ok(json!({ "op": "rooms", "group": "public" })).await), json!(["lobby"]));
    assert_eq!(
        names(client.ok(json!({ "op": "rooms", "after": lobby, "limit": 1 })).await),
        json!(["stage"])
    );
    assert_eq!(
        client.ok(json!({ "op": "rooms", "type": "duel" })).await,
        json!([{ "id": duel["room"], "name": duel["name"], "type": "duel", "users": 1, "max_users": 2 }])
    );
}

#[test]
fn the_game_address_serves_its_health_and_the_sdk_but_no_admin_route() {
    let server = Server::start(&[("zones/inn.toml", "")]);
    assert_eq!(server.get("/healthz").status(), 200);
    let sdk = server.get("/sdk/innkeep.js");
    assert!(sdk.headers()["content-type"].to_str().unwrap().starts_with("text/javascript"));
    assert!(sdk.body().contains("innkeep.v1"));
    assert_eq!(server.get("/api/zones").status(), 404);
}
