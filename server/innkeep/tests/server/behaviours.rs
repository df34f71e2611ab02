//! Behaviours in the real binary, through edits and restarts.

#![cfg(unix)]

use serde_json::{Value, json};

use crate::harness::{ADMIN_TOKEN, Client, PATIENCE, Server};

const ZONE: &str =
    "limits.handler_ms = 5000\n[rooms.keep]\nextension = 'keep'\npersistent = true\nrecord = true\n";
const LUA: &str = r#"
function on_create(room) room:add_entity("guard", { entries = 0 }, { behaviour = "guard" }) end
function count(room, guard) guard.entries += 1 end
function cmd_shout(room) room:fire(room:entity("e.1"), "noise") end
function cmd_save(room) room:save() end
"#;
const RHAI: &str = r#"
fn on_create(room) { room.add_entity("guard", #{ entries: 0 }, #{ behaviour: "guard" }); }
fn count(room, guard) { guard.entries += 1; }
fn cmd_shout(room) { room.fire(room.entity("e.1"), "noise"); }
fn cmd_save(room) { room.save(); }
"#;
const FILE: &str = "extensions/keep/behaviours/guard.toml";
const GUARD: &str = "field = 'state'
[states.watch]
initial = true
on_enter = 'count'
[states.search]
on_enter = 'count'
[[transitions]]
from = 'watch'
to = 'search'
events = 'noise'
";
const GIVING_UP: &str = "[states.rest]\non_enter = 'count'\n\
                         [[transitions]]\nfrom = 'search'\nto = 'rest'\nafter_ms = 1\nchance = 50\n";

/// Gives how many states the guard has entered.
async fn wait_for_state(client: &mut Client, room: &str, state: &str) -> Value {
    let view = client.wait_for_view(room, |view| view["entities"]["e.1"]["state"] == state).await;
    view["entities"]["e.1"]["entries"].clone()
}

#[tokio::test]
async fn a_guard_follows_an_edit_outlives_a_stop_and_a_crash_and_replays() {
    for script in [("extensions/keep.lua", LUA), ("extensions/keep/main.rhai", RHAI)] {
        let mut server = Server::start(&[("zones/inn.toml", ZONE), script, (FILE, GUARD)]);
        let mut ann = server.login("inn", "Ann").await;
        let room = ann.join(json!({ "room": "keep" })).await;
        ann.call(&room, "shout", json!({})).await.unwrap();
        assert_eq!(wait_for_state(&mut ann, &room, "search").await, 2);

        assert!(server.stop("TERM").success());
        server.restart();
        ann.resume(&server.address).await.unwrap();
        server.game.write(FILE, format!("{GUARD}{GIVING_UP}"));
        assert_eq!(wait_for_state(&mut ann, &room, "rest").await, 3);

        ann.call(&room, "save", json!({})).await.unwrap();
        let listed = server.admin("GET", "/api/recordings", Value::Null).into_body();
        let listed: Value = serde_json::from_str(&listed).unwrap();
        let file = listed["items"][0]["file"].as_str().unwrap();
        server.game.write("keep.rec", download(&server, file));
        let replay = server.game.command(&["replay", "keep.rec", "--state"]).output().unwrap();
        assert!(replay.status.success(), "{}", String::from_utf8_lossy(&replay.stderr));
        let state: Value = serde_json::from_slice(&replay.stdout).unwrap();
        assert_eq!(state["behaviours"]["e.1"]["states"][0]["name"], "rest");

        server.restart();
        let mut bob = server.login("inn", "Bob").await;
        bob.join(json!({ "room": "keep" })).await;
        assert_eq!(wait_for_state(&mut bob, &room, "rest").await, 3);
        server.game.write(FILE, GUARD);
        server.wait_for_log("the behaviour `guard` starts over");
        assert_eq!(wait_for_state(&mut bob, &room, "watch").await, 4);
    }
}

fn download(server: &Server, file: &str) -> Vec<u8> {
    let agent = ureq::Agent::config_builder().proxy(None).timeout_global(Some(PATIENCE)).build().new_agent();
    let request = agent.get(format!("http://{}/api/recordings/{file}", server.admin_address));
    let mut response = request.header("authorization", format!("Bearer {ADMIN_TOKEN}")).call().unwrap();
    response.body_mut().read_to_vec().unwrap()
}
