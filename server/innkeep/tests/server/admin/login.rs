//! Who gets in.

use walkdir::WalkDir;

use super::*;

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
    assert!(log_files(&server).concat().iter().any(|record| record.to_string().contains("setup by Ada")));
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
