//! The server's settings, changed while it runs.

use super::*;
use crate::client::Dialect;

fn change(server: &Server, values: Value) -> Value {
    let set = |(key, value)| json!({ "op": "set", "path": [key], "value": value });
    let edits: Vec<Value> = values.as_object().unwrap().iter().map(set).collect();
    json!({ "revision": read(server, "/api/settings")["revision"], "edits": edits })
}

fn file(server: &Server) -> String {
    fs::read_to_string(server.game.path("innkeep.toml")).unwrap()
}

#[tokio::test]
async fn a_save_keeps_the_comments_and_applies_what_needs_no_restart() {
    let mut server =
        Server::start(&[("innkeep.toml", "# Ours\nmax_connections = 9 # for now\n"), GAME[0], GAME[1]]);
    let values =
        json!({ "max_connections": 1, "log_level": "debug", "store_cache_mb": 8, "listen": "127.0.0.1:1" });
    let saved = body(&ask(&server, "PUT /api/settings", change(&server, values)));
    assert!(file(&server).starts_with("# Ours\nmax_connections = 1 # for now\n"));
    assert_eq!(saved["pending"], json!(["store_cache_mb"]));
    assert_eq!(saved["overridden"], json!(["listen", "max_cpu_percent"]));
    assert_eq!([&saved["values"]["store_cache_mb"], &saved["in_force"]["store_cache_mb"]], [8, 64]);

    let _ada = server.login("arcade", "Ada").await;
    server.wait_for_log("logged in from");
    assert_eq!(server.connect(Dialect::Json).await.bye().await, "server_full");

    server.restart();
    let settings = read(&server, "/api/settings");
    assert_eq!([&settings["pending"], &settings["in_force"]["store_cache_mb"]], [&json!([]), &json!(8)]);
}

#[test]
fn an_edit_by_hand_applies_and_makes_an_older_save_a_conflict() {
    let server = Server::start(&[]);
    let stale = change(&server, json!({ "login_seconds": 3 }));
    server.game.write("innkeep.toml", "script_editing = false # mine\n");
    server.wait_for_log("loaded innkeep.toml");
    assert_eq!(read(&server, "/api/session")["script_editing"], false);
    assert_eq!(outcome(&ask(&server, "PUT /api/settings", stale)), "409 conflict");

    server.game.write("innkeep.toml", "\nscript_editng = true\n");
    server.wait_for_log("did you mean `script_editing`");
    let settings = body(&from_page(&server, "GET /api/settings", &as_role(&server, "viewer"), Value::Null));
    assert_eq!(
        json!([settings["faults"][0]["line"], settings["in_force"]["script_editing"], settings["toml"]]),
        json!([2, false, null])
    );
}

#[test]
fn a_refused_save_changes_nothing_and_names_its_field() {
    const FILE: &str = "script_editing = false\nadmin_hosts = ['admin.example']\n";
    let server = Server::start(&[("innkeep.toml", FILE)]);
    let token = format!("Bearer {ADMIN_TOKEN}");
    let headers = [("authorization", &*token), ("host", "admin.example")];
    for (field, value) in [
        ("log_files", json!(0)),
        ("heartbeat_seconds", json!(60)),
        ("script_editing", json!(true)),
        ("script_editing", Value::Null),
        ("public", json!("../elsewhere")),
        ("public", json!("new/../../elsewhere")),
        ("data", json!("/elsewhere")),
        ("public", json!("data/sled")),
        ("public", json!("extensions")),
        ("data", json!("innkeep.toml")),
        ("admin_hosts", json!([])),
        ("tls_key", json!("alone.pem")),
    ] {
        let request = change(&server, json!({ field: value }));
        let preview = body(&send(&server, "POST /api/settings/preview", &headers, request.clone()));
        let refusal = body(&send(&server, "PUT /api/settings", &headers, request));
        assert_eq!([&refusal["field"], &preview["faults"][0]["field"]], [field; 2], "{value}");
        assert_eq!(file(&server), FILE);
    }
    assert_eq!(
        outcome(&ask(&server, "PUT /api/settings", change(&server, json!({ "public": "web" })))),
        "200"
    );
}

#[test]
fn a_flag_is_no_cover_for_turning_editing_on_in_the_file() {
    let server =
        Server::start_with(&[("innkeep.toml", "script_editing = false")], &["--script-editing", "false"]);
    let save = |values| ask(&server, "PUT /api/settings", change(&server, values));
    assert_eq!(body(&save(json!({ "script_editing": true })))["field"], "script_editing");
    assert_eq!(outcome(&save(json!({ "log_files": 2 }))), "200");
}

#[test]
fn tls_files_that_would_stop_the_next_start_are_refused() {
    let [ours, other] = [(); 2].map(|()| rcgen::generate_simple_self_signed(["localhost".into()]).unwrap());
    let server = Server::start(&[
        ("ours.pem", &ours.cert.pem()),
        ("ours.key", &ours.signing_key.serialize_pem()),
        ("other.key", &other.signing_key.serialize_pem()),
        ("empty.pem", ""),
    ]);
    for (chain, key, field) in [
        ("missing.pem", "ours.key", json!("tls_certificate")),
        ("empty.pem", "ours.key", json!("tls_certificate")),
        ("ours.pem", "data", json!("tls_key")),
        ("ours.pem", "other.key", json!("tls_key")),
        ("ours.pem", "ours.key", Value::Null),
    ] {
        let request = change(&server, json!({ "tls_certificate": chain, "tls_key": key }));
        assert_eq!(body(&ask(&server, "PUT /api/settings", request))["field"], field, "{chain} and {key}");
    }
    assert_eq!(read(&server, "/api/settings")["pending"], json!(["tls_certificate", "tls_key"]));
}
