//! Zone files through the API: what is written to disk, and what players then see.

use super::*;
use crate::harness::Dialect;

const ARCADE: &str = "\u{feff}# Ours\r\nmax_users = 50 # for now\r\n\r\n[rooms.lobby]\r\nsettings = { speed = 5.0, key = 'hunter2' }\r\n";
const URL: &str = "/api/zone-files/arcade";

/// Unwatched, so that only the API can have applied a change.
fn start(more: &[(&str, &str)]) -> Server {
    let files =
        [("innkeep.toml", "watch = 'off'"), ("zones/arcade.toml", ARCADE), ("extensions/echo.lua", ECHO)];
    Server::start(&[&files, more].concat())
}

fn on_disk(server: &Server, zone: &str) -> String {
    fs::read_to_string(server.game.path(&format!("zones/{zone}.toml"))).unwrap()
}

fn set(path: &str, value: Value) -> Value {
    json!({ "op": "set", "path": path.split('.').collect::<Vec<_>>(), "value": value })
}

fn save(server: &Server, mut change: Value) -> Response<String> {
    change["revision"] = read(server, URL)["revision"].take();
    ask(server, &format!("PUT {URL}"), change)
}

/// Such as `400 invalid_file max_users`.
fn refusal(response: &Response<String>) -> String {
    format!("{} {}", outcome(response), body(response)["field"].as_str().unwrap_or("-"))
}

async fn try_login(server: &Server, zone: &str) -> Result<Value, Value> {
    server.connect(Dialect::Json).await.request(json!({ "op": "login", "zone": zone })).await
}

#[tokio::test]
async fn a_save_is_previewed_keeps_the_layout_and_is_live_when_answered() {
    let server = start(&[]);
    let mut ada = server.login("arcade", "Ada").await;
    ada.join(json!({ "room": "lobby" })).await;
    let edits = json!([
        set("max_users", json!(60)),
        set("rooms.lobby.enabled", json!(false)),
        set("rooms.lobby.settings", json!({ "speed": 5, "key": "new" })),
        set("rooms.snug.extension", json!("echo")),
    ]);
    let preview = body(&ask(&server, &format!("POST {URL}/preview"), json!({ "edits": edits })));
    assert_eq!(preview["impact"][0]["severity"], "danger");
    assert!(
        preview["impact"][0]["text"].as_str().unwrap().contains("`lobby` closes, which puts out 1 player ")
    );
    assert_eq!(on_disk(&server, "arcade"), ARCADE);

    let saved = body(&save(&server, json!({ "edits": edits })));
    let expected = "# Ours\nmax_users = 60 # for now\n\n[rooms.lobby]\nsettings = { speed = 5.0, key = \"new\" }\n\
                    enabled = false\n\n[rooms.snug]\nextension = \"echo\"\n";
    assert_eq!([&preview["toml"], &saved["toml"]], [expected; 2]);
    assert_eq!(on_disk(&server, "arcade"), format!("\u{feff}{}", expected.replace('\n', "\r\n")));
    assert_eq!(ada.event("left").await["reason"], "closed");
    assert_eq!(ada.refused(json!({ "op": "join", "room": "lobby" })).await, "not_found");
    ada.join(json!({ "room": "snug" })).await;
    assert_eq!(read(&server, URL)["usage"]["rooms"]["snug"], json!({ "rooms": 1, "users": 1 }));

    assert_eq!(body(&save(&server, json!({ "toml": "enabled = false\n" })))["state"], "disabled");
    assert_eq!(on_disk(&server, "arcade"), "\u{feff}enabled = false\r\n");
    assert_eq!(ada.bye().await, "zone_closed");
}

#[test]
fn an_invalid_or_stale_save_changes_nothing() {
    let server = start(&[]);
    let cases = [
        (
            json!({ "edits": [set("rooms.lobby.max_users", json!(0))] }),
            "400 invalid_file rooms.lobby.max_users",
        ),
        (
            json!({ "edits": [set("room_types.a.extension", json!("ecco"))] }),
            "400 invalid_file room_types.a.extension",
        ),
        (json!({ "edits": [set("max_users.x", json!(1))] }), "400 invalid_file max_users.x"),
        (json!({ "toml": "[limits]\nhandler = 5" }), "400 invalid_file limits.handler"),
        (json!({ "toml": "max_users =" }), "400 invalid_file -"),
        (json!({ "toml": "#".repeat((1 << 20) + 1) }), "400 invalid_file -"),
        (json!({ "toml": "", "edits": [] }), "400 bad_request edits"),
    ];
    for (change, expected) in cases {
        assert_eq!(refusal(&save(&server, change)), expected);
        assert_eq!(on_disk(&server, "arcade"), ARCADE);
    }

    let revision = read(&server, URL)["revision"].take();
    server.game.write("zones/arcade.toml", "# theirs");
    let stale = json!({ "revision": revision, "toml": "" });
    let delete = format!("DELETE {URL}?revision={}", revision.as_str().unwrap());
    for (route, body) in
        [(format!("PUT {URL}"), stale.clone()), (format!("POST {URL}/preview"), stale), (delete, Value::Null)]
    {
        assert_eq!(outcome(&ask(&server, &route, body)), "409 conflict", "{route}");
    }
    assert_eq!(on_disk(&server, "arcade"), "# theirs");
}

#[tokio::test]
async fn zones_are_made_copied_listed_and_deleted() {
    let server =
        start(&[("zones/cafe\u{301}.toml", ""), ("zones/bad.toml", "guests = 5"), ("zones/Old.TOML", "")]);
    let create = |new| ask(&server, "POST /api/zone-files", new);
    for name in ["arcade", "ARCADE", "Caf\u{e9}", "old"] {
        assert_eq!(refusal(&create(json!({ "name": name }))), "409 conflict name", "{name}");
    }
    for name in ["", "../up", "a.b"] {
        assert_eq!(refusal(&create(json!({ "name": name }))), "400 bad_request name", "{name}");
    }
    assert_eq!(refusal(&create(json!({ "name": "a", "toml": "guests = 5" }))), "400 invalid_file guests");
    assert_eq!(refusal(&create(json!({ "name": "a", "copy_of": "../innkeep" }))), "404 not_found copy_of");

    let twin = body(&create(json!({ "name": "twin", "copy_of": "arcade" })));
    assert_eq!(on_disk(&server, "twin"), ARCADE);
    let mut ada = server.login("twin", "Ada").await;
    let list = read(&server, "/api/zone-files");
    let row = |zone: &Value| json!([zone["name"], zone["state"], zone["users"], zone["faults"][0]["line"]]);
    assert_eq!(
        list["items"].as_array().unwrap().iter().map(row).collect::<Value>(),
        json!([
            ["arcade", "running", 0, null],
            ["bad", "broken", 0, 1],
            ["caf\u{e9}", "running", 0, null],
            ["twin", "running", 1, null]
        ])
    );
    assert_eq!(list["strays"][0]["file"], "zones/Old.TOML");

    // The file is changed under the name that it has, and gets no double in the other form.
    assert_eq!(
        outcome(&ask(&server, "PUT /api/zone-files/caf%C3%A9/maintenance", json!({ "message": "" }))),
        "200"
    );
    assert_eq!(on_disk(&server, "cafe\u{301}"), "maintenance = \"\"\n");

    let preview = body(&ask(&server, "POST /api/zone-files/twin/preview", json!({ "delete": true })));
    assert_eq!(preview["impact"][0]["text"], "The zone stops, which disconnects 1 player and closes 1 room.");
    let delete = format!("DELETE /api/zone-files/twin?revision={}", twin["revision"].as_str().unwrap());
    assert_eq!(outcome(&ask(&server, &delete, Value::Null)), "204");
    assert_eq!(try_login(&server, "twin").await.unwrap_err()["code"], "not_found");
    assert_eq!(ada.bye().await, "zone_closed");
}

#[tokio::test]
async fn maintenance_and_attaching_take_one_request() {
    let server = start(&[("extensions/other.lua", "")]);
    let mut ada = server.login("arcade", "Ada").await;
    let begin =
        |message: &str| ask(&server, &format!("PUT {URL}/maintenance"), json!({ "message": message }));
    assert_eq!(refusal(&begin(&"x".repeat(501))), "400 bad_request message");
    assert_eq!(body(&begin("Back at \"noon\""))["state"], "maintenance");
    let refused = try_login(&server, "arcade").await.unwrap_err();
    assert_eq!(refused, json!({ "code": "maintenance", "message": "Back at \"noon\"" }));
    ask(&server, &format!("DELETE {URL}/maintenance"), Value::Null);
    assert!(try_login(&server, "arcade").await.is_ok());
    assert_eq!(on_disk(&server, "arcade"), ARCADE);

    let attach = |attachment| ask(&server, &format!("POST {URL}/attach"), attachment);
    assert_eq!(refusal(&attach(json!({ "extension": "none", "as": "room" }))), "400 bad_request extension");
    for _ in 0..2 {
        assert_eq!(outcome(&attach(json!({ "extension": "echo", "as": "room_type" }))), "200");
    }
    let room = ada.join(json!({ "type": "echo" })).await;
    assert!(ada.call(&room, "say", json!({ "text": "hello" })).await.is_ok());

    let taken = attach(json!({ "extension": "other", "as": "room_type", "name": "echo" }));
    assert_eq!(refusal(&taken), "409 conflict name");
    assert!(taken.body().contains("with 1 player, will play on"), "{taken:?}");
    let replaced = attach(json!({ "extension": "other", "as": "room", "name": "lobby", "replace": true }));
    assert_eq!(body(&replaced)["values"]["rooms"]["lobby"]["extension"], "other");
    assert_eq!(body(&attach(json!({ "extension": "other", "as": "zone_script" })))["extension"], "other");
}

#[tokio::test]
async fn a_disabled_type_hides_the_automatic_one() {
    let server = start(&[("zones/auto.toml", "auto_types = true\n[room_types.echo]\nenabled = false")]);
    let mut ada = server.login("auto", "Ada").await;
    assert_eq!(ada.refused(json!({ "op": "join", "type": "echo" })).await, "not_found");
}

#[test]
fn a_viewer_sees_no_text_no_settings_and_no_value_in_a_fault() {
    let slips = "guests = 'hunter2'\npasword = 'hunter2'\nsettings = 'hunter2'\nreload = 'hunter2'\n[rooms.a]\nmax_users = 4";
    let server = start(&[("zones/slips.toml", slips), ("zones/torn.toml", "key = hunter2")]);
    let cookie = as_role(&server, "viewer");
    let seen = ["/arcade", "/slips", "/torn", ""].map(|zone| {
        let response = from_page(&server, &format!("GET /api/zone-files{zone}"), &cookie, Value::Null);
        assert!(outcome(&response) == "200" && !response.body().contains("hunter2"), "{response:?}");
        body(&response)
    });
    assert_eq!(seen[0]["values"], json!({ "max_users": 50, "rooms": { "lobby": {} } }));
    assert_eq!(seen[1]["values"], json!({ "rooms": { "a": { "max_users": 4 } } }));
    assert_eq!(seen[1]["faults"][0]["field"], "guests");
    assert_eq!(read(&server, URL)["values"]["rooms"]["lobby"]["settings"]["key"], "hunter2");
}
