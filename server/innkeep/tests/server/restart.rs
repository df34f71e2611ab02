//! Rooms and logins through stops, crashes and sleep, and when the disk or a script lets them down.

#![cfg(unix)]

mod clean;
mod crash;
mod damage;
mod sleep;

use std::time::Instant;

use serde_json::{Value, json};

use crate::harness::{Client, PATIENCE, Server};

/// Each handler of a room's life adds its name to `vars.life`.
const LUA: &str = r#"
local function note(room, text) room.vars.life = (room.vars.life or "") .. text .. " " end
function on_create(room) room.state.count = 0; note(room, "create") end
function on_reload(room) note(room, "reload") end
function on_restore(room, crashed) note(room, if crashed then "crashed" else "restore") end
function on_drop(room, user) note(room, "drop") end
function on_resume(room, user) note(room, "resume") end
function on_leave(room, user, reason) note(room, reason); print(`{user.name} is out: {reason}`) end
function on_close(room) print(`closed after {room.vars.life}`) end
function on_post(room, name) note(room, name); print(`got {name}`) end
function ring(room) print(`rang at {math.floor(room:now())}`) end
function cmd_alarm(room, user, args) room:after(args.seconds, "ring") end
function cmd_post(room, user, args) room:post(args.to, "letter", 0) end
function cmd_save(room) room:save() end
function cmd_now(room) return room:now() end
function cmd_count(room)
  room.state.count += 1
  room:broadcast("count", room.state.count)
  return room.state.count
end
"#;

const RHAI: &str = r#"
fn note(room, text) { room.vars.life = `${room.vars.life ?? ""}${text} `; }
fn on_create(room) { room.state.count = 0; note(room, "create"); }
fn on_reload(room) { note(room, "reload"); }
fn on_restore(room, crashed) { note(room, if crashed { "crashed" } else { "restore" }); }
fn on_drop(room, user) { note(room, "drop"); }
fn on_resume(room, user) { note(room, "resume"); }
fn on_leave(room, user, reason) { note(room, reason); print(`${user.name} is out: ${reason}`); }
fn on_close(room) { print(`closed after ${room.vars.life}`); }
fn on_post(room, name) { note(room, name); print(`got ${name}`); }
fn ring(room) { print(`rang at ${room.now().to_int()}`); }
fn cmd_alarm(room, user, args) { room.after(args.seconds, "ring"); }
fn cmd_post(room, user, args) { room.post(args.to, "letter", 0); }
fn cmd_save(room) { room.save(); }
fn cmd_now(room) { room.now() }
fn cmd_count(room) {
  room.state.count += 1;
  room.broadcast("count", room.state.count);
  room.state.count
}
"#;

const IN_LUA: (&str, &str) = ("extensions/table.lua", LUA);
const BOTH: [(&str, &str); 2] = [IN_LUA, ("extensions/table.rhai", RHAI)];

const ZONE: &str = "resume_seconds = 600\nlimits.messages_per_second = 100000\nlimits.handler_ms = 5000\n\
                    [rooms.vault]\nextension = 'table'\npersistent = true\n\
                    [room_types.plot]\nextension = 'table'\npersistent = true\n\
                    [room_types.match]\nextension = 'table'\n";

fn start(script: (&str, &str)) -> Server {
    Server::start(&[("zones/inn.toml", ZONE), script])
}

fn restart_cleanly(server: &mut Server) {
    assert!(server.stop("TERM").success());
    server.restart();
}

/// `place` is `vault`, a room's id or a type.
async fn seat(server: &Server, name: &str, place: &str) -> (Client, String) {
    let mut client = server.login("inn", name).await;
    let is_room = place == "vault" || place.contains('.');
    let room = client.join(if is_room { json!({ "room": place }) } else { json!({ "type": place }) }).await;
    (client, room)
}

async fn call(client: &mut Client, room: &str, cmd: &str) -> Value {
    client.call(room, cmd, json!({})).await.unwrap()
}

/// As of a call made now.
async fn life(client: &mut Client, room: &str) -> String {
    call(client, room, "now").await;
    client.views[room]["vars"]["life"].as_str().unwrap().trim().to_owned()
}

fn read(server: &Server, path: &str) -> Value {
    serde_json::from_str(server.admin("GET", path, Value::Null).body()).unwrap()
}

/// Asks until the answer is as wanted.
fn read_until(server: &Server, path: &str, is_wanted: impl Fn(&Value) -> bool) -> Value {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match read(server, path) {
            answer if is_wanted(&answer) => return answer,
            answer => assert!(Instant::now() < deadline, "{path} stayed at {answer}"),
        }
    }
}

fn problems(server: &Server) -> Vec<String> {
    let problems = read(server, "/api/problems");
    problems.as_array().unwrap().iter().map(|problem| problem["kind"].as_str().unwrap().into()).collect()
}

fn has_logged(server: &Server, text: &str) -> bool {
    server.lines().iter().any(|line| line.contains(text))
}
