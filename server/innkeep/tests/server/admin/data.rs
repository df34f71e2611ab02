//! What scripts have stored: browsing it, and changing it while they run.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::*;
use crate::client::Client;

const KEEPER: &str = "\
    function cmd_get(room, user, args) return store.get(args.collection, args.key) end\n\
    function cmd_add() return store.increment('counts', 'all') end\n\
    function cmd_fill(room, user, args)\n\
      for n = args.from, args.from + 99 do store.set('players', string.format('p%04d', n), { rank = n, name = 'Zoë ' .. n }) end\n\
    end\n";

async fn keeper() -> (Server, Client, String) {
    let server = Server::start(&[GAME[0], ("extensions/echo.lua", KEEPER)]);
    let mut ada = server.login("arcade", "Ada").await;
    let room = ada.join(json!({ "type": "hall" })).await;
    (server, ada, room)
}

fn entry(collection: &str, key: &str) -> String {
    let [collection, key] = [collection, key].map(|text| utf8_percent_encode(text, NON_ALPHANUMERIC));
    format!("/api/data/arcade/entry?collection={collection}&key={key}")
}

fn put(server: &Server, entry: &str, text: &str, revision: &Value) -> Response<String> {
    ask(server, &format!("PUT {entry}"), json!({ "text": text, "revision": revision }))
}

fn delete(server: &Server, entry: &str, revision: &Value) -> String {
    outcome(&ask(server, &format!("DELETE {entry}&revision={}", revision.as_str().unwrap()), Value::Null))
}

#[tokio::test]
async fn any_value_under_any_name_survives_a_kill_and_outlives_its_zone() {
    let (mut server, mut ada, room) = keeper().await;
    let text =
        r#"{"__proto__":{"a":[],"b":{}},"big":9007199254740992,"bytes":{"$bytes":"/wA="},"whole":1.0}"#;
    let names = ["", "..", "a/b?c=d&e#f", "é +%\n"];
    for name in names {
        assert_eq!(outcome(&put(&server, &entry(name, name), text, &Value::Null)), "200");
    }
    let seen = ada.call(&room, "get", json!({ "collection": names[2], "key": names[2] })).await.unwrap();
    assert_eq!(seen["bytes"], json!({ "$bytes": "/wA=" }));

    server.kill();
    server.game.remove("zones/arcade.toml");
    server.game.write("zones/shut.toml", "enabled = false");
    server.restart();
    let zones = json!([
        { "name": "arcade", "status": "gone", "has_data": true },
        { "name": "shut", "status": "disabled", "has_data": false },
    ]);
    assert_eq!(read(&server, "/api/data"), zones);
    assert_eq!(read(&server, "/api/data/arcade/collections"), json!({ "items": names, "next": null }));
    for name in names {
        let stored = read(&server, &entry(name, name));
        assert_eq!(stored["text"].as_str().unwrap().replace([' ', '\n'], ""), text);
        let saved = put(&server, &entry(name, name), stored["text"].as_str().unwrap(), &stored["revision"]);
        assert_eq!(body(&saved)["revision"], stored["revision"]);
    }
}

#[tokio::test]
async fn a_stale_or_faulty_edit_changes_nothing() {
    let (server, mut ada, room) = keeper().await;
    let count = entry("counts", "all");
    ada.call(&room, "add", json!({})).await.unwrap();
    let stale = read(&server, &count)["revision"].clone();
    ada.call(&room, "add", json!({})).await.unwrap();
    let fresh = read(&server, &count)["revision"].clone();

    assert_eq!(outcome(&put(&server, &count, "7", &stale)), "409 conflict");
    assert_eq!(outcome(&put(&server, &count, "7", &Value::Null)), "409 conflict");
    assert_eq!(delete(&server, &count, &stale), "409 conflict");
    assert_eq!(body(&put(&server, &count, "[\n1,\noops]", &fresh))["faults"][0]["line"], 3);
    assert_eq!(body(&put(&server, &entry("counts", &"k".repeat(513)), "7", &Value::Null))["field"], "key");
    assert_eq!(outcome(&put(&server, &count.replace("arcade", "arcad"), "7", &Value::Null)), "404 not_found");
    assert_eq!(read(&server, &count)["text"], "2");

    assert_eq!(delete(&server, &count, &fresh), "204");
    assert_eq!(outcome(&put(&server, &count, "7", &fresh)), "409 conflict");
    assert_eq!(outcome(&ask(&server, &format!("GET {count}"), Value::Null)), "404 not_found");
}

#[tokio::test(flavor = "multi_thread")]
async fn edits_and_handlers_on_one_key_lose_no_update() {
    let (server, mut ada, room) = keeper().await;
    let count = entry("counts", "all");
    ada.call(&room, "add", json!({})).await.unwrap();
    let playing = tokio::spawn(async move {
        for _ in 0..50 {
            ada.call(&room, "add", json!({})).await.unwrap();
        }
    });
    let mut edits = 0;
    while edits < 20 {
        let stored = read(&server, &count);
        let more = stored["text"].as_str().unwrap().parse::<u32>().unwrap() + 1000;
        edits +=
            u32::from(put(&server, &count, &more.to_string(), &stored["revision"]).status().is_success());
    }
    playing.await.unwrap();
    assert_eq!(read(&server, &count)["text"], "20051");
}

#[tokio::test]
async fn a_collection_is_paged_searched_and_deleted() {
    let (server, mut ada, room) = keeper().await;
    ada.call(&room, "add", json!({})).await.unwrap();
    for from in (0..700).step_by(100) {
        ada.call(&room, "fill", json!({ "from": from })).await.unwrap();
    }
    let keys = |query: &str| {
        let (mut keys, mut after) = (Vec::new(), String::new());
        loop {
            let page = read(&server, &format!("/api/data/arcade/entries?collection=players&{query}{after}"));
            keys.extend(page["items"].as_array().unwrap().iter().map(|item| item["key"].clone()));
            let Some(next) = page["next"].as_str() else { return keys };
            after = format!("&after={next}");
        }
    };
    assert_eq!(keys("limit=300"), (0..700).map(|n| format!("p{n:04}")).collect::<Vec<_>>());
    assert_eq!(keys("prefix=p069").len(), 10);
    assert_eq!(keys("text=ZO%C3%8B+699"), ["p0699"]);
    assert_eq!(keys("text=P0007"), ["p0007"]);
    assert_eq!(keys("text=44&prefix=p01&limit=1"), ["p0144"]);
    let first = read(&server, "/api/data/arcade/entries?collection=players&limit=1");
    assert_eq!(first["items"][0]["preview"], r#"{"name":"Zoë 0","rank":0}"#);
    assert_eq!(
        read(&server, "/api/data/arcade/collections?limit=1"),
        json!({ "items": ["counts"], "next": "counts" })
    );

    let delete = || ask(&server, "DELETE /api/data/arcade/collection?collection=players", Value::Null);
    assert_eq!(body(&delete()), json!({ "deleted": 700, "held": 0 }));
    assert_eq!(outcome(&delete()), "404 not_found");
    assert_eq!(read(&server, "/api/data/arcade/collections")["items"], json!(["counts"]));
}

#[test]
fn a_viewer_learns_no_key_or_value_even_from_the_log() {
    let server = Server::start(&GAME);
    let (operator, viewer) = (as_role(&server, "operator"), as_role(&server, "viewer"));
    let (token, long) = (entry("tokens", "hush-key"), format!("\"hush-{}\"", "é".repeat(100_000)));
    assert_eq!(
        outcome(&from_page(&server, &format!("PUT {token}"), &operator, json!({ "text": long }))),
        "200"
    );
    let entries = "/api/data/arcade/entries?collection=tokens";
    assert_eq!(read(&server, entries)["items"][0]["preview"], format!("\"hush-{}…", "é".repeat(77)));

    let as_viewer = |path: &str| from_page(&server, &format!("GET {path}"), &viewer, Value::Null);
    for path in ["/api/data", "/api/data/arcade/collections", entries, &token] {
        assert_eq!(outcome(&as_viewer(path)), "403 denied");
    }
    assert!(!as_viewer("/api/logs").body().contains("hush"));
    let audited = r#"created the entry "hush-key" in the collection "tokens" of arcade"#;
    assert_eq!(read(&server, "/api/audit")["entries"][0]["what"], audited);
}
