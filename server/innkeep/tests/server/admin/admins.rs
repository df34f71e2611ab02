//! Admin accounts, resetting a password from the command line, and the audit log.

use std::io::Write;
use std::process::Stdio;

use super::*;

fn audit(server: &Server, query: &str) -> Vec<String> {
    let entries = read(server, &format!("/api/audit?{query}"))["entries"].take();
    let line =
        |entry: &Value| format!("{} {}", entry["who"].as_str().unwrap(), entry["what"].as_str().unwrap());
    entries.as_array().unwrap().iter().map(line).collect()
}

/// What it printed, as an error if it failed.
fn reset_password(game: &Game, args: &[&str], typed: &str) -> Result<String, String> {
    let mut command = game.command(&[&["admin", "reset-password"], args].concat());
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // It may have refused already, without reading.
    child.stdin.take().unwrap().write_all(typed.as_bytes()).ok();
    let output = child.wait_with_output().unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    if output.status.success() { Ok(printed) } else { Err(printed) }
}

#[test]
fn a_new_role_counts_at_once_and_a_deleted_account_is_logged_out_for_good() {
    let server = Server::start(&[]);
    let cookie = as_role(&server, "operator");
    let reload = || outcome(&from_page(&server, "POST /api/reload", &cookie, Value::Null));
    assert_eq!(reload(), "200");
    ask(&server, "PATCH /api/admins/OPERATOR", json!({ "role": "viewer" }));
    assert_eq!(reload(), "403 denied");

    assert_eq!(outcome(&ask(&server, "DELETE /api/admins/operator", Value::Null)), "204");
    assert_eq!(reload(), "401 not_logged_in");
    as_role(&server, "operator");
    assert_eq!(reload(), "401 not_logged_in");
}

#[test]
fn there_is_always_an_owner_and_a_refusal_names_its_field() {
    let server = Server::start(&[]);
    let new = |name, password, role| json!({ "name": name, "password": password, "role": role });
    for (route, request, expected, field) in [
        ("POST /api/admins", new("Ada", PASSWORD, "viewer"), "400 bad_request", Some("role")),
        ("POST /api/admins", new("Ada", PASSWORD, "owner"), "200", None),
        ("POST /api/admins", new("ADA", PASSWORD, "viewer"), "409 conflict", Some("name")),
        ("POST /api/admins", new("..", PASSWORD, "viewer"), "400 bad_request", Some("name")),
        ("POST /api/admins", new("Bo", "short", "viewer"), "400 bad_request", Some("password")),
        ("POST /api/admins", new("Bo", PASSWORD, "king"), "400 bad_request", Some("role")),
        ("PATCH /api/admins/Ada", json!({ "role": "operator" }), "409 conflict", Some("role")),
        ("DELETE /api/admins/Ada", Value::Null, "409 conflict", None),
        ("POST /api/admins", new("Bo", PASSWORD, "owner"), "200", None),
        ("DELETE /api/admins/Ada", Value::Null, "204", None),
    ] {
        let response = ask(&server, route, request.clone());
        assert_eq!(outcome(&response), expected, "{route} {request}");
        assert!(field.is_none_or(|field| body(&response)["field"] == field), "{route} {request}");
    }
    let listed = ask(&server, "GET /api/admins", Value::Null);
    assert!(listed.body().contains("Bo") && !listed.body().contains("argon2"));
    assert_eq!(outcome(&set_up(&server, &setup_token(&server), PASSWORD)), "401 bad_setup_link");
}

#[test]
fn changing_ones_password_takes_the_old_one_and_ends_the_other_sessions() {
    let server = Server::start(&[]);
    let (here, elsewhere) = (as_role(&server, "viewer"), as_role(&server, "viewer"));
    let change = |current| {
        let request = json!({ "current_password": current, "password": "another password" });
        from_page(&server, "POST /api/session/password", &here, request)
    };
    assert_eq!(body(&change("a guess"))["field"], "current_password");
    assert_eq!(session(&server, &elsewhere), "200");
    assert_eq!(outcome(&change(PASSWORD)), "204");
    assert_eq!([session(&server, &here), session(&server, &elsewhere)], ["200", "401 not_logged_in"]);
    assert_eq!(outcome(&log_in(&server, "viewer", PASSWORD)), "401 wrong_password");
    assert_eq!(outcome(&log_in(&server, "viewer", "another password")), "200");
}

#[test]
fn the_command_resets_a_password_with_the_server_running_or_stopped() {
    let mut server = Server::start(&[]);
    assert!(reset_password(&server.game, &[], "").unwrap_err().contains("no admin account yet"));
    let cookie = first_login(&server);
    assert!(reset_password(&server.game, &[], "short\n").unwrap_err().contains("8 to 256"));
    assert!(reset_password(&server.game, &["Bo"], "").unwrap_err().contains("the accounts are Ada"));
    assert_eq!(session(&server, &cookie), "200");

    reset_password(&server.game, &[], "set while running\r\n").unwrap();
    assert_eq!(session(&server, &cookie), "401 not_logged_in");
    let cookie = cookie_of(&log_in(&server, "Ada", "set while running"));

    as_role(&server, "viewer");
    server.kill();
    assert!(reset_password(&server.game, &[], "").unwrap_err().contains("name one of the accounts"));
    reset_password(&server.game, &["ada"], "set while stopped").unwrap();
    server.restart();
    assert_eq!(session(&server, &cookie), "401 not_logged_in");
    assert_eq!(outcome(&log_in(&server, "Ada", "set while stopped")), "200");
    assert_eq!(audit(&server, "q=COMMAND"), ["the command line set a new password for Ada"; 2]);

    let empty = Game::new(&[]);
    assert!(reset_password(&empty, &[], "").unwrap_err().contains("no data folder"));
    assert!(!empty.path("data").exists());
}

#[test]
fn the_audit_log_has_each_change_and_no_refusal_and_outlives_a_crash() {
    let mut server = Server::start(&[]);
    let cookie = first_login(&server);
    let bo = json!({ "name": "Bo", "password": PASSWORD, "role": "viewer" });
    for _ in 0..2 {
        from_page(&server, "POST /api/admins", &cookie, bo.clone());
    }
    read(&server, "/api/zones");
    ask(&server, "DELETE /api/admins/Bo", Value::Null);
    server.restart();

    let all = [
        "the admin token deleted the admin account Bo",
        "Ada added the viewer Bo",
        "Ada made the first admin account",
    ];
    assert_eq!(audit(&server, ""), all);
    assert_eq!(audit(&server, "q=bo"), all[..2]);
    let first = read(&server, "/api/audit?limit=2");
    assert_eq!(
        [&first["entries"][1]["action"], &first["entries"][1]["address"]],
        ["create_admin", "127.0.0.1"]
    );
    assert_eq!(audit(&server, &format!("limit=2&before={}", first["next"])), all[2..]);
    assert_eq!(read(&server, "/api/audit?limit=3")["next"], Value::Null);
}
