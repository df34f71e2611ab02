//! The admin address and the log: who gets in, what the API says, and what ends up in the files.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use ureq::http::{Request, Response};
use walkdir::WalkDir;

use crate::harness::{ADMIN_TOKEN, Game, Server, http};

const PASSWORD: &str = "a long enough password";
const ECHO: &str = "function cmd_say(room, user, args) print(args.text) end\n\
                    function cmd_trip() error('tripped') end\n";
const GAME: [(&str, &str); 2] =
    [("zones/arcade.toml", "[room_types.hall]\nextension = 'echo'\n"), ("extensions/echo.lua", ECHO)];

/// A request to the admin address with only the given headers. A null `body` is none.
fn send(server: &Server, route: &str, headers: &[(&str, &str)], body: Value) -> Response<String> {
    let (method, path) = route.split_once(' ').unwrap();
    let request = Request::builder().method(method).uri(format!("http://{}{path}", server.admin_address));
    let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
    let request = match body {
        Value::Null => request.body(String::new()),
        body => request.header("content-type", "application/json").body(body.to_string()),
    };
    http(request.unwrap())
}

/// A request as the dashboard's own page makes it.
fn from_page(server: &Server, route: &str, cookie: &str, body: Value) -> Response<String> {
    send(server, route, &[("origin", &format!("http://{}", server.admin_address)), ("cookie", cookie)], body)
}

fn body(response: &Response<String>) -> Value {
    serde_json::from_str(response.body()).unwrap()
}

/// Such as `200`, or `401 not_logged_in`.
fn outcome(response: &Response<String>) -> String {
    match response.status().as_u16() {
        status @ 200..300 => status.to_string(),
        status => format!("{status} {}", body(response)["code"].as_str().unwrap()),
    }
}

fn read(server: &Server, path: &str) -> Value {
    let response = server.admin("GET", path, Value::Null);
    assert_eq!(outcome(&response), "200");
    body(&response)
}

fn setup_token(server: &Server) -> String {
    let line = server.wait_for_log("/setup#");
    line.split_once('#').unwrap().1.split(' ').next().unwrap().to_owned()
}

fn set_up(server: &Server, token: &str, password: &str) -> Response<String> {
    from_page(server, "POST /api/setup", "", json!({ "token": token, "name": "Ada", "password": password }))
}

fn log_in(server: &Server, name: &str, password: &str) -> Response<String> {
    from_page(server, "POST /api/login", "", json!({ "name": name, "password": password }))
}

fn cookie_of(response: &Response<String>) -> String {
    assert_eq!(outcome(response), "200");
    response.headers()["set-cookie"].to_str().unwrap().split(';').next().unwrap().to_owned()
}

fn first_login(server: &Server) -> String {
    cookie_of(&set_up(server, &setup_token(server), PASSWORD))
}

fn session(server: &Server, cookie: &str) -> String {
    outcome(&from_page(server, "GET /api/session", cookie, Value::Null))
}

/// The records of each log file, oldest first. Every line must be JSON.
fn log_files(server: &Server) -> Vec<Vec<Value>> {
    let records = |path| -> Vec<Value> {
        fs::read_to_string(path).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    };
    let folder = fs::read_dir(server.game.path("data/logs")).unwrap();
    let mut files: Vec<Vec<Value>> = folder.map(|entry| records(entry.unwrap().path())).collect();
    files.sort_by_key(|records| records[0]["seq"].as_u64());
    files
}

#[test]
fn the_committed_openapi_document_is_fresh() {
    let served = send(&Server::start(&[]), "GET /api/openapi.json", &[], Value::Null).into_body();
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/openapi.json");
    if std::env::var("INNKEEP_BLESS").is_ok_and(|bless| bless == "1") {
        fs::write(&path, &served).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == served, "run this test with INNKEEP_BLESS=1 to rewrite it");
}

#[test]
fn every_route_refuses_a_stranger_and_answers_the_token() {
    let server = Server::start(&GAME);
    first_login(&server);
    let mut open = Vec::new();
    for (path, operations) in read(&server, "/api/openapi.json")["paths"].as_object().unwrap() {
        for (method, operation) in operations.as_object().unwrap() {
            let route = format!("{} {}", method.to_uppercase(), path.replace("{zone}", "arcade"));
            if operation["security"] == json!([{}]) {
                open.push(route);
                continue;
            }
            let with = |headers: &[(&str, &str)]| outcome(&send(&server, &route, headers, Value::Null));
            assert_eq!(with(&[]), "401 not_logged_in", "{route}");
            assert_eq!(with(&[("authorization", "Bearer guess")]), "401 wrong_token", "{route}");
            let made_up = from_page(&server, &route, "innkeep_session_1=guess", Value::Null);
            assert_eq!(outcome(&made_up), "401 not_logged_in", "{route}");
            assert!(
                with(&[("authorization", &format!("Bearer {ADMIN_TOKEN}"))]).starts_with("20"),
                "{route}"
            );
        }
    }
    assert_eq!(open, ["POST /api/login", "POST /api/setup"]);
    assert_eq!(server.get("/api/zones").status(), 404);
}

#[test]
fn an_empty_admin_token_lets_nobody_in() {
    let game = Game::new(&[]);
    let mut command = game.serve_command(&[]);
    command.env("INNKEEP_ADMIN_TOKEN", "");
    let server = Server::run(&game, command);
    server.wait_for_log("INNKEEP_ADMIN_TOKEN is empty");
    for empty in ["Bearer", "Bearer "] {
        let response = send(&server, "GET /api/zones", &[("authorization", empty)], Value::Null);
        assert_eq!(outcome(&response), "401 wrong_token");
    }
}

#[cfg(unix)]
#[test]
fn the_setup_link_works_once_and_no_secret_reaches_the_disk() {
    let mut server = Server::start(&[("innkeep.toml", "log_level = 'debug'")]);
    let stale = setup_token(&server);
    server.restart();
    let token = setup_token(&server);
    assert_eq!(session(&server, ""), "401 setup_required");
    assert_eq!(outcome(&log_in(&server, "admin", "")), "401 setup_required");
    for wrong in [&*stale, ""] {
        assert_eq!(outcome(&set_up(&server, wrong, PASSWORD)), "401 bad_setup_link");
    }
    assert_eq!(body(&set_up(&server, &token, "short"))["field"], "password");
    let cookie = cookie_of(&set_up(&server, &token, PASSWORD));
    assert_eq!(outcome(&set_up(&server, &token, "another password")), "401 bad_setup_link");

    server.stop("TERM");
    assert!(log_files(&server).concat().iter().any(|record| record.to_string().contains("Ada was created")));
    for entry in WalkDir::new(server.game.path("data")).into_iter().map(Result::unwrap) {
        let content = fs::read(entry.path()).unwrap_or_default();
        for secret in [&token, PASSWORD, ADMIN_TOKEN, cookie.split_once('=').unwrap().1] {
            assert!(!String::from_utf8_lossy(&content).contains(secret), "{secret} is in {entry:?}");
        }
    }

    server.restart();
    assert_eq!(outcome(&set_up(&server, &token, "another password")), "401 bad_setup_link");
    server.stop("TERM");
    assert!(!server.lines().concat().contains("/setup#"));
}

#[test]
fn a_crash_keeps_sessions_and_revives_no_revoked_one() {
    let mut server = Server::start(&[]);
    let kept = first_login(&server);
    let revoked = cookie_of(&log_in(&server, "ADA", PASSWORD));
    assert_eq!(outcome(&from_page(&server, "POST /api/logout", &revoked, Value::Null)), "204");
    assert_eq!(session(&server, &revoked), "401 not_logged_in");

    server.restart();
    assert_eq!(body(&from_page(&server, "GET /api/session", &kept, Value::Null))["name"], "Ada");
    assert_eq!(session(&server, &revoked), "401 not_logged_in");
    assert_eq!(outcome(&log_in(&server, "ada", PASSWORD)), "200");
}

#[test]
fn the_cookie_counts_only_from_the_dashboards_own_page() {
    let server = Server::start(&[("innkeep.toml", "admin_hosts = ['admin.example']")]);
    let cookie = first_login(&server);
    let (own, game_page) = (&*server.admin_address, &*format!("http://{}", server.address));
    let credentials = json!({ "name": "Ada", "password": PASSWORD });
    for (host, origin, expected) in [
        (own, game_page, "403 foreign_origin"),
        (own, "null", "403 foreign_origin"),
        ("other.example", "http://other.example", "403 unknown_host"),
        ("admin.example", "https://admin.example", "200"),
    ] {
        let headers = [("cookie", &*cookie), ("host", host), ("origin", origin)];
        for (route, body) in [
            ("GET /api/zones", Value::Null),
            ("POST /api/reload", Value::Null),
            ("POST /api/login", credentials.clone()),
        ] {
            assert_eq!(outcome(&send(&server, route, &headers, body)), expected, "{route} from {origin}");
        }
    }
    let no_origin = send(&server, "POST /api/reload", &[("cookie", &cookie)], Value::Null);
    assert_eq!(outcome(&no_origin), "403 foreign_origin");

    let proxied = [("host", "admin.example"), ("origin", "https://admin.example")];
    let login = send(&server, "POST /api/login", &proxied, credentials);
    let attributes: Vec<&str> = login.headers()["set-cookie"].to_str().unwrap().split("; ").collect();
    assert!(
        ["HttpOnly", "SameSite=Strict", "Secure"].iter().all(|a| attributes.contains(a)),
        "{attributes:?}"
    );
}

#[test]
fn wrong_passwords_are_throttled_and_open_sessions_go_on() {
    let server = Server::start(&[]);
    let cookie = first_login(&server);
    assert_eq!(log_in(&server, "nobody", "wrong").body(), log_in(&server, "Ada", "wrong").body());
    let mut attempts = (0..100).map(|_| log_in(&server, "Ada", "wrong"));
    let refusal = attempts.find(|response| outcome(response) != "401 wrong_password").unwrap();
    assert_eq!(outcome(&refusal), "429 rate_limited");
    assert!(refusal.headers().contains_key("retry-after"));
    assert_eq!(session(&server, &cookie), "200");
}

#[test]
fn bad_requests_are_refused_in_one_form() {
    let server = Server::start(&GAME);
    for (method, path, body, expected) in [
        ("GET", "/api/zones/nowhere/rooms", Value::Null, "404 not_found"),
        ("POST", "/api/zones/..%2Fzones%2Farcade/reload", Value::Null, "404 not_found"),
        ("GET", "/api/zones/%FF/users", Value::Null, "400 bad_request"),
        ("GET", "/api/zones/arcade/users?limit=1001", Value::Null, "400 bad_request"),
        ("GET", "/api/zones/arcade/users?offset=-1", Value::Null, "400 bad_request"),
        ("GET", "/api/logs?level=loud", Value::Null, "400 bad_request"),
        ("GET", "/api/nothing", Value::Null, "404 not_found"),
        ("GET", "/api/reload", Value::Null, "405 bad_request"),
        ("POST", "/api/login", json!({ "name": 7 }), "400 bad_request"),
        ("POST", "/api/login", json!({ "name": "a", "password": "p".repeat(17_000) }), "413 too_large"),
    ] {
        assert_eq!(outcome(&server.admin(method, path, body)), expected, "{method} {path}");
    }
}

#[test]
fn every_view_is_the_dashboard_under_a_strict_policy() {
    let server = Server::start(&[]);
    for route in ["GET /", "GET /setup", "GET /zones/arcade"] {
        let page = send(&server, route, &[], Value::Null);
        assert!(page.body().contains("<title>Innkeep</title>"), "{route}");
        let policy = page.headers()["content-security-policy"].to_str().unwrap();
        assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"), "{policy}");
    }
}

#[tokio::test]
async fn rooms_and_users_come_in_pages() {
    let server = Server::start(&GAME);
    let (mut clients, mut rooms) = (Vec::new(), Vec::new());
    for name in ["Ada", "Bo", "Cy"] {
        let mut client = server.login("arcade", name).await;
        rooms.push(client.join(json!({ "type": "hall", "create": true })).await);
        clients.push(client);
    }
    let users = clients.iter().map(|client| client.user_id.clone()).collect();
    let zone = &read(&server, "/api/zones")[0];
    assert_eq!(json!([zone["name"], zone["users"], zone["rooms"]]), json!(["arcade", 3, 3]));

    for (list, expected) in [("users", users), ("rooms", rooms)] {
        let page = |offset| read(&server, &format!("/api/zones/arcade/{list}?limit=2&offset={offset}"));
        let pages = [0, 2, usize::MAX].map(page);
        assert!(pages.iter().all(|page| page["total"] == 3));
        let items = pages.iter().flat_map(|page| page["items"].as_array().unwrap());
        assert_eq!(items.map(|item| item["id"].as_str().unwrap()).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn a_reload_answers_with_the_folders_problems() {
    let server = Server::start(&GAME);
    let reload = || body(&server.admin("POST", "/api/reload", Value::Null));
    server.game.write("zones/broken.toml", "\nmax_user = 3\n");
    let problems = reload();
    assert_eq!(json!([problems[0]["file"], problems[0]["line"]]), json!(["zones/broken.toml", 2]));
    assert_eq!(read(&server, "/api/problems"), problems);

    server.game.write("zones/broken.toml", "");
    assert_eq!(reload(), json!([]));
    assert_eq!(read(&server, "/api/zones")[1]["name"], "broken");
}

#[tokio::test]
async fn a_script_error_is_one_record_that_a_cursor_reads_once() {
    let server = Server::start_with(&GAME, &["--log-format", "json"]);
    let mut ada = server.login("arcade", "Ada").await;
    let room = ada.join(json!({ "type": "hall" })).await;
    let errors_after =
        |tail: &Value| read(&server, &format!("/api/logs?level=error&after={}", tail["cursor"]));
    let start = read(&server, "/api/logs");
    ada.call(&room, "trip", json!({})).await.unwrap_err();

    let record: Value = serde_json::from_str(&server.wait_for_log("tripped")).unwrap();
    let fields = ["level", "zone", "extension", "file", "line", "message"].map(|field| &record[field]);
    assert_eq!(json!(fields), json!(["error", "arcade", "echo", "extensions/echo.lua", 2, "tripped"]));
    assert_eq!([&record["room"], &record["user"]], [&json!(room), &json!(ada.user_id)]);
    let tail = errors_after(&start);
    assert_eq!(tail["records"], json!([record]));
    assert_eq!(errors_after(&tail)["records"], json!([]));
}

#[cfg(unix)]
#[tokio::test]
async fn a_players_text_cannot_forge_a_log_line() {
    let mut server = Server::start(&GAME);
    let mut ada = server.login("arcade", "Ada").await;
    let room = ada.join(json!({ "type": "hall" })).await;
    ada.call(&room, "say", json!({ "text": "hello\r\n\u{1b}[2K\u{2028}ERROR forged" })).await.unwrap();
    let escaped = r"hello\r\n\u{1b}[2K\u{2028}ERROR forged";
    assert!(server.wait_for_log("forged").ends_with(escaped));
    assert_eq!(read(&server, "/api/logs?text=forged")["records"][0]["message"], escaped);

    drop(ada);
    server.stop("TERM");
    assert_eq!(log_files(&server).concat().iter().filter(|record| record["message"] == escaped).count(), 1);
}

#[cfg(unix)]
#[tokio::test]
async fn log_files_rotate_between_lines_and_the_oldest_go() {
    let mut server = Server::start(&[
        GAME[0],
        ("extensions/echo.lua", "function cmd_shout() for _ = 1, 50 do print(string.rep('x', 2000)) end end"),
        ("innkeep.toml", "log_file_mb = 1\nlog_files = 2\n"),
    ]);
    // A room each, since one room may log only so much. In all, over four files' worth.
    let mut rooms = Vec::new();
    for n in 0..45 {
        let mut client = server.login("arcade", &format!("Crier {n}")).await;
        let room = client.join(json!({ "type": "hall", "create": true })).await;
        client.call(&room, "shout", json!({})).await.unwrap();
        rooms.push(room);
    }
    server.stop("TERM");

    let files = log_files(&server);
    assert_eq!(files.len(), 3);
    for entry in fs::read_dir(server.game.path("data/logs")).unwrap() {
        assert!(entry.unwrap().metadata().unwrap().len() < (1 << 20) + 4096);
    }
    let numbers: Vec<u64> = files.concat().iter().map(|record| record["seq"].as_u64().unwrap()).collect();
    assert!(numbers.windows(2).all(|pair| pair[1] == pair[0] + 1));
    let mentions = |room: &String| files.iter().flatten().any(|record| record["room"] == *room);
    assert!(!mentions(&rooms[0]) && mentions(&rooms[44]));
}
