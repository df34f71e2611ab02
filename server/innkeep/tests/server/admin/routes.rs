//! What holds for every route and page.

use std::collections::HashSet;
use std::path::Path;

use super::*;

#[test]
fn the_committed_openapi_document_is_fresh() {
    let served = send(&Server::start(&[]), "GET /api/openapi.json", &[], Value::Null).into_body();
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/openapi.json");
    if std::env::var("INNKEEP_BLESS").is_ok_and(|bless| bless == "1") {
        fs::write(&path, &served).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == served, "run this test with INNKEEP_BLESS=1 to rewrite it");
}

/// Each operation of the OpenAPI document, under a route such as `GET /api/rooms/nothing`.
fn operations(server: &Server) -> Vec<(String, Value)> {
    let document = read(server, "/api/openapi.json");
    let of_path = |(path, item): (&String, &Value)| {
        let parts: Vec<&str> =
            path.split('/').map(|part| if part.starts_with('{') { "nothing" } else { part }).collect();
        let routes = item.as_object().unwrap().iter();
        routes
            .map(|(method, it)| (format!("{} {}", method.to_uppercase(), parts.join("/")), it.clone()))
            .collect::<Vec<_>>()
    };
    document["paths"].as_object().unwrap().iter().flat_map(of_path).collect()
}

fn is_let_in(response: &Response<String>) -> bool {
    !matches!(response.status().as_u16(), 401 | 403 | 405 | 500..)
        && !response.body().contains("no such route")
}

#[test]
fn every_route_refuses_a_stranger_and_lets_the_token_in() {
    let server = Server::start(&GAME);
    let cookie = first_login(&server);
    let game_page = format!("http://{}", server.address);
    let (open, guarded): (Vec<_>, Vec<_>) =
        operations(&server).into_iter().partition(|(_, it)| it["security"] == json!([{}]));
    assert_eq!(
        open.iter().map(|(route, _)| route).collect::<Vec<_>>(),
        ["POST /api/login", "POST /api/setup"]
    );
    assert!(guarded.iter().any(|(route, _)| route == "GET /metrics"));

    for (route, _) in &guarded {
        let with = |headers: &[(&str, &str)]| outcome(&send(&server, route, headers, Value::Null));
        assert_eq!(with(&[]), "401 not_logged_in", "{route}");
        assert_eq!(with(&[("authorization", "Bearer guess")]), "401 wrong_token", "{route}");
        assert_eq!(with(&[("cookie", "innkeep_session_1=guess")]), "401 not_logged_in", "{route}");
        assert_eq!(with(&[("cookie", &cookie), ("origin", &game_page)]), "403 foreign_origin", "{route}");
        assert!(is_let_in(&ask(&server, route, Value::Null)), "{route}");
    }
    assert_eq!(server.get("/api/zones").status(), 404);
}

#[test]
fn every_write_refuses_a_viewer_and_every_route_the_roles_below_its_own() {
    const ROLES: [&str; 3] = ["viewer", "operator", "owner"];
    const OF_ONES_OWN_LOGIN: [&str; 4] =
        ["POST /api/setup", "POST /api/login", "POST /api/logout", "POST /api/session/password"];
    let server = Server::start(&GAME);
    let cookies = ROLES.map(|role| as_role(&server, role));
    for (route, operation) in
        operations(&server).iter().filter(|(route, _)| !OF_ONES_OWN_LOGIN.contains(&&**route))
    {
        let least = ROLES.iter().position(|role| operation["x-role"] == *role).unwrap();
        assert!(least > 0 || route.starts_with("GET "), "{route} is open to viewers");
        assert!(least == 2 || operation["x-runs-code"].is_null(), "{route} lets others than owners run code");
        for (rank, cookie) in cookies.iter().enumerate() {
            let response = from_page(&server, route, cookie, Value::Null);
            match rank < least {
                true => assert_eq!(outcome(&response), "403 denied", "{route} as {}", ROLES[rank]),
                false => assert!(is_let_in(&response), "{route} as {}", ROLES[rank]),
            }
        }
    }
}

#[test]
fn one_setting_turns_off_every_route_that_takes_code() {
    let server = Server::start_with(&GAME, &["--script-editing", "false"]);
    let operations = operations(&server);
    for (route, operation) in &operations {
        let is_off = outcome(&ask(&server, route, Value::Null)) == "403 editing_off";
        let changes_scripts = route.contains(" /api/extensions") && !route.starts_with("GET ");
        assert_eq!(is_off, changes_scripts || route.ends_with("/snippets"), "{route}");
        assert_eq!(is_off, operation["x-runs-code"] == true, "{route}");
    }
}

#[test]
fn the_document_names_each_operation_once_and_has_every_schema_that_it_refers_to() {
    let server = Server::start(&[]);
    let operations = operations(&server);
    let names: HashSet<&str> = operations.iter().map(|(_, it)| it["operationId"].as_str().unwrap()).collect();
    assert_eq!(names.len(), operations.len());
    assert!(operations.iter().all(|(_, it)| it["summary"].is_string()));
    let document = read(&server, "/api/openapi.json");
    for rest in document.to_string().split("\"$ref\":\"#").skip(1) {
        let pointer = rest.split('"').next().unwrap();
        assert!(document.pointer(pointer).is_some(), "{pointer}");
    }
}

#[test]
fn bad_requests_are_refused_in_one_form() {
    let server = Server::start(&GAME);
    for (method, path, body, expected) in [
        ("GET", "/api/rooms/nowhere", Value::Null, "404 not_found"),
        ("POST", "/api/zones/..%2Fzones%2Farcade/reload", Value::Null, "404 not_found"),
        ("GET", "/api/users/%FF", Value::Null, "400 bad_request"),
        ("GET", "/api/users?limit=1001", Value::Null, "400 bad_request"),
        ("GET", "/api/users?offset=-1", Value::Null, "400 bad_request"),
        ("GET", "/api/logs?level=loud", Value::Null, "400 bad_request"),
        ("GET", "/api/nothing", Value::Null, "404 not_found"),
        ("GET", "/api/reload", Value::Null, "405 bad_request"),
        ("POST", "/api/login", json!({ "name": 7 }), "400 bad_request"),
        ("POST", "/api/login", json!({ "name": "a", "password": "p".repeat(17_000) }), "413 too_large"),
    ] {
        assert_eq!(outcome(&server.admin(method, path, body)), expected, "{method} {path}");
    }
    assert_eq!(body(&ask(&server, "POST /api/login", json!({ "name": 7 })))["field"], "name");
    assert_eq!(body(&ask(&server, "GET /api/audit?before=then", Value::Null))["field"], "before");
}

#[test]
fn every_view_is_the_dashboard_under_a_strict_policy() {
    let server = Server::start(&[]);
    let mut nonces = HashSet::new();
    for route in ["GET /", "GET /setup", "GET /zones/arcade"] {
        let page = send(&server, route, &[], Value::Null);
        assert!(page.body().contains("<title>Innkeep</title>"), "{route}");
        let policy = page.headers()["content-security-policy"].to_str().unwrap();
        assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"), "{policy}");
        let nonce = policy.split("'nonce-").nth(1).unwrap().trim_end_matches('\'');
        assert!(page.body().contains(nonce) && nonces.insert(nonce.to_owned()));
    }
}

#[tokio::test]
async fn no_route_shows_a_viewer_a_password_or_what_an_error_quotes() {
    let server = Server::start(&[
        (
            "zones/arcade.toml",
            "[rooms.hall]\nextension = 'echo'\nsettings = { key = 'CANARY' }\n\
            [rooms.vault]\npassword = 'CANARY'\n[room_types.cell]\npassword = 'CANARY'\n",
        ),
        (
            "zones/leaky.toml",
            "rooms.a = { password = ['CANARY'], pasword = 'CANARY' }\nweb.key_env = 'CANARY'\n\
            hosts.shop.url = 'https://me:CANARY@shop.example'",
        ),
        ("zones/torn.toml", "[rooms.vault]\npassword = 'CANARY"),
        ("zones/broken.toml", "max_users = 'CANARY'"),
        ("extensions/broken.lua", "local key = 1 'CANARY'"),
        (
            "extensions/echo.lua",
            "function cmd_trip(room) room.state.key = 'CANARY' return room.state.none[room.state.key] end",
        ),
    ]);
    server.game.write("innkeep.toml", "log_level = 'CANARY'");
    server.wait_for_log("innkeep.toml:1");
    let mut ada = server.login("arcade", "Ada").await;
    let room = ada.join(json!({ "room": "hall" })).await;
    ada.call(&room, "trip", json!({})).await.unwrap_err();

    let vault = ada.join(json!({ "room": "vault", "password": "CANARY" })).await;

    let (viewer, operator) = (as_role(&server, "viewer"), as_role(&server, "operator"));
    let mut shown_to_operators = 0;
    for (route, _) in operations(&server).iter().filter(|(route, _)| route.starts_with("GET ")) {
        for name in ["arcade", "broken", "leaky", "torn", "echo", "jsonl", &room, &vault, &ada.user_id] {
            let route = route.replace("nothing", name);
            let quotes = |cookie| from_page(&server, &route, cookie, Value::Null).body().contains("CANARY");
            assert!(!quotes(&viewer), "{route}");
            shown_to_operators += usize::from(quotes(&operator));
        }
    }
    assert!(shown_to_operators > 0);
    let found = |cookie| {
        body(&from_page(&server, "GET /api/logs?text=canary", cookie, Value::Null))["records"].take()
    };
    assert!(found(&viewer) == json!([]) && found(&operator) != json!([]));
}
