//! Recordings through the real binary: the API that hands them out, and `innkeep replay`.

mod games;

use super::*;
use crate::harness::{Client, PATIENCE};

const COUNTER: &str = "
    function cmd_add(room, user, args) room.vars.sum = (room.vars.sum or 0) + args.n end
    function cmd_spin() while true do end end
    function cmd_shuffle(room)
        local set, order = {}, {}
        for n = 1, 200 do set[{}] = n end
        for _, n in set do table.insert(order, n) end
        room.state.order = order
    end";

fn zone(record: bool) -> String {
    format!("[rooms.hall]\nextension = 'counter'\nrecord = {record}\n[rooms.yard]\nrecord = {record}\n")
}

async fn counter(record: bool) -> (Server, Client, String) {
    let server = Server::start(&[("zones/inn.toml", &zone(record)), ("extensions/counter.lua", COUNTER)]);
    let mut ada = server.login("inn", "Ada").await;
    let room = ada.join(json!({ "room": "hall" })).await;
    (server, ada, room)
}

fn listed(server: &Server, query: &str) -> Vec<Value> {
    read(server, &format!("/api/recordings?{query}"))["items"].as_array().unwrap().clone()
}

/// Saves a room's newest recording as `match.rec` in the game folder, and gives its name on the server.
fn download(server: &Server, room: &str) -> String {
    let file = listed(server, &format!("room={room}"))[0]["file"].as_str().unwrap().to_owned();
    let agent = ureq::Agent::config_builder().proxy(None).timeout_global(Some(PATIENCE)).build().new_agent();
    let request = agent.get(format!("http://{}/api/recordings/{file}", server.admin_address));
    let mut response = request.header("authorization", format!("Bearer {ADMIN_TOKEN}")).call().unwrap();
    server.game.write("match.rec", response.body_mut().read_to_vec().unwrap());
    file
}

struct Replay {
    code: i32,
    said: String,
    /// Null if none was printed.
    state: Value,
}

impl Replay {
    fn run(game: &Game, args: &[&str]) -> Self {
        let output = game.command(&[&["replay"], args].concat()).output().unwrap();
        let state = if output.stdout.is_empty() {
            Value::Null
        } else {
            serde_json::from_slice(&output.stdout).unwrap()
        };
        Self { code: output.status.code().unwrap(), said: String::from_utf8(output.stderr).unwrap(), state }
    }

    #[track_caller]
    fn expect(self, code: i32, phrases: &[&str]) -> Value {
        assert!(
            self.code == code && phrases.iter().all(|it| self.said.contains(it)),
            "{}: {}",
            self.code,
            self.said
        );
        self.state
    }
}

async fn reload(server: &Server, client: &mut Client, room: &str) {
    assert_eq!(outcome(&ask(server, "POST /api/reload", Value::Null)), "200");
    // The room has taken its mail once it has answered what came after.
    client.call(room, "add", json!({ "n": 0 })).await.unwrap();
}

#[tokio::test]
async fn an_owner_lists_downloads_and_deletes_what_was_recorded_while_record_was_on() {
    let (server, mut ada, room) = counter(false).await;
    ada.call(&room, "add", json!({ "n": 3 })).await.unwrap();
    assert_eq!(listed(&server, ""), [Value::Null; 0]);
    assert!(!server.game.path("data/recordings").exists());

    server.game.write("zones/inn.toml", zone(true));
    reload(&server, &mut ada, &room).await;
    ada.join(json!({ "room": "yard" })).await;
    ada.call(&room, "add", json!({ "n": 4 })).await.unwrap();
    let counts = ["", "zone=inn", "zone=other", "room=YAR", "room=r.99", "limit=1", "offset=1"];
    assert_eq!(counts.map(|query| listed(&server, query).len()), [2, 2, 0, 1, 0, 1, 1]);
    let hall = &listed(&server, &format!("room={room}"))[0];
    assert_eq!(
        json!([hall["room_name"], hall["extension"], hall["running"]]),
        json!(["hall", "counter", true])
    );

    let file = download(&server, &room);
    let state =
        Replay::run(&server.game, &["match.rec", "--state"]).expect(0, &["still running", "Verified"]);
    assert_eq!(state["vars"], json!({ "sum": 7 }));
    Replay::run(&server.game, &["match.rec", "--until", "0"]).expect(2, &["begins later"]);
    let delete = |file: &str| outcome(&ask(&server, &format!("DELETE /api/recordings/{file}"), Value::Null));
    assert_eq!(delete(&file), "409 conflict");

    server.game.write("zones/inn.toml", zone(false));
    reload(&server, &mut ada, &room).await;
    download(&server, &room);
    assert_eq!(Replay::run(&server.game, &["match.rec"]).expect(0, &["was turned off"]), Value::Null);
    assert_eq!([&file, &file, "..%2F..%2Fmatch.rec"].map(delete), ["204", "404 not_found", "404 not_found"]);
    let audit = read(&server, "/api/audit").to_string();
    assert!(
        ["downloaded", "deleted"].iter().all(|did| audit.contains(&format!("{did} the recording {file}")))
    );
}

#[tokio::test]
async fn a_replay_follows_reloads_and_overruns_and_names_where_todays_script_differs() {
    let (server, mut ada, room) = counter(true).await;
    ada.call(&room, "add", json!({ "n": 3 })).await.unwrap();
    ada.call(&room, "spin", json!({})).await.unwrap_err();
    server.game.write("extensions/counter.lua", COUNTER.replace("+ args.n", "+ 10 * args.n"));
    reload(&server, &mut ada, &room).await;
    ada.call(&room, "add", json!({ "n": 4 })).await.unwrap();
    download(&server, &room);
    let replay = |args: &[&str]| Replay::run(&server.game, &[&["match.rec"], args].concat());
    assert_eq!(replay(&["--state"]).expect(0, &["2 versions", "Passed over 1 step"])["vars"]["sum"], 43);

    let difference = [r#"calls "add" with {"n":3}"#, "  vars.sum\n    recorded: 3\n    today:    30\n"];
    replay(&["--dir", "."]).expect(1, &difference);
    for (script, code, phrase) in [
        ("function cmd_add() while true do end end", 1, "runs out of time or memory"),
        (
            "function cmd_add() local all = {} while true do all[{}] = buffer.create(1e7) end end",
            1,
            "or memory",
        ),
        ("function cmd_add(", 2, "extensions/counter.lua:1"),
    ] {
        let today = Game::new(&[("extensions/counter.lua", script)]);
        replay(&["--dir", today.path("").to_str().unwrap()]).expect(code, &[phrase]);
    }
    replay(&["--dir", "zones"]).expect(2, &["has no extension `counter`"]);

    ada.call(&room, "shuffle", json!({})).await.unwrap();
    download(&server, &room);
    replay(&[]).expect(1, &["fails its checksum", "cmd_shuffle", "keyed by tables"]);
}

#[tokio::test]
async fn a_recording_ends_at_a_clean_stop_and_is_cut_off_by_a_crash() {
    let (mut server, mut ada, room) = counter(true).await;
    ada.call(&room, "add", json!({ "n": 3 })).await.unwrap();
    let path = format!("data/recordings/{}", download(&server, &room));
    server.restart();
    assert_eq!(listed(&server, "room=hall").last().unwrap()["running"], false);
    assert_eq!(Replay::run(&server.game, &[&path, "--state"]).expect(0, &["cut off"])["vars"]["sum"], 3);

    let mut damaged = fs::read(server.game.path(&path)).unwrap();
    *damaged.last_mut().unwrap() ^= 1;
    server.game.write("match.rec", damaged);
    Replay::run(&server.game, &["match.rec"]).expect(2, &["is damaged"]);

    #[cfg(unix)]
    {
        let room = server.login("inn", "Bea").await.join(json!({ "room": "hall" })).await;
        let path = format!("data/recordings/{}", download(&server, &room));
        assert!(server.stop("TERM").success());
        Replay::run(&server.game, &[&path]).expect(0, &["where the server stopped"]);
    }
}

#[tokio::test]
async fn a_disk_that_fails_costs_the_recording_and_not_the_room() {
    let (server, mut ada, room) = counter(false).await;
    server.game.write("data/recordings", "in the way");
    server.game.write("zones/inn.toml", zone(true));
    reload(&server, &mut ada, &room).await;
    server.wait_for_nth_log(2, "the room's recording has ended: cannot write recordings/");
    ada.call(&room, "add", json!({ "n": 3 })).await.unwrap();
    assert_eq!(ada.views[&room]["vars"]["sum"], 3);
}
