//! The admin address, a file per feature, and the ways in which they all ask it things.

mod admins;
mod backups;
mod behaviours;
mod config;
mod data;
mod extensions;
mod login;
mod logs;
mod monitor;
mod overview;
mod players;
mod playground;
mod recordings;
mod routes;
mod settings;

use std::fs;

use serde_json::{Value, json};
use ureq::http::{Request, Response};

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

/// As the admin token, which is an owner. `route` is such as `POST /api/reload`.
fn ask(server: &Server, route: &str, body: Value) -> Response<String> {
    let (method, path) = route.split_once(' ').unwrap();
    server.admin(method, path, body)
}

/// Makes an account named after its role, and gives its cookie for `from_page`.
fn as_role(server: &Server, role: &str) -> String {
    for role in ["owner", role] {
        ask(server, "POST /api/admins", json!({ "name": role, "password": PASSWORD, "role": role }));
    }
    cookie_of(&log_in(server, role, PASSWORD))
}
