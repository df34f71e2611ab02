//! A match of each game that Innkeep comes with replays to what the live room held.

use std::path::Path;

use walkdir::WalkDir;

use super::*;

/// The repository's own zone of that name, and its extensions.
fn example(zone: &str) -> Game {
    let (repository, game) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."), Game::new(&[]));
    let extensions =
        WalkDir::new(repository.join("extensions")).into_iter().map(|entry| entry.unwrap().into_path());
    for path in
        extensions.filter(|path| path.is_file()).chain([repository.join(format!("zones/{zone}.toml"))])
    {
        game.write(path.strip_prefix(&repository).unwrap().to_str().unwrap(), fs::read(&path).unwrap());
    }
    game
}

/// Seats two players in a recorded room of the zone's last room or type.
async fn begin(game: Game, zone: &str, target: Value) -> (Server, [Client; 2], String) {
    let file = format!("zones/{zone}.toml");
    game.write(&file, fs::read_to_string(game.path(&file)).unwrap() + "\nrecord = true\n");
    let server = Server::run(&game, game.serve_command(&[]));
    let mut players = [server.login(zone, "Ada").await, server.login(zone, "Bea").await];
    let room = players[0].join(target.clone()).await;
    assert_eq!(players[1].join(target).await, room);
    (server, players, room)
}

fn assert_shows(state: &Value, player: &Client, room: &str) {
    // A Rhai map keeps a key that is set to `()`, which clients do not see.
    let state = json!(serde_json::from_value::<innkeep_core::value::Value>(state.clone()).unwrap());
    let (view, me) = (&player.views[room], &player.user_id);
    assert_eq!((&state["vars"], &state["entities"]), (&view["vars"], &view["entities"]));
    assert_eq!(state["members"][me]["secret"], view["users"][me]["secret"]);
    for (id, user) in view["users"].as_object().unwrap() {
        assert_eq!(
            (&state["members"][id]["name"], &state["members"][id]["vars"]),
            (&user["name"], &user["vars"])
        );
    }
}

/// Marks a moment by a snippet, which also gives `hidden`, and replays up to that moment.
/// Gives the replay's `room.state` and the live room's `hidden`.
async fn replay_to_now(
    server: &Server,
    players: &mut [Client; 2],
    room: &str,
    hidden: &str,
) -> (Value, Value) {
    let is_lua = read(server, &format!("/api/rooms/{room}"))["language"] == "lua";
    let code = format!("room:broadcast(\"mark\", room:now()); return {hidden};");
    let code = if is_lua { code } else { code.replace(':', ".") };
    let run = body(&ask(server, &format!("POST /api/rooms/{room}/snippets"), json!({ "code": code })));
    assert_eq!(run["error"], Value::Null);
    download(server, room);
    Replay::run(&server.game, &["match.rec", "--dir", "."]).expect(0, &["does the same at every step"]);

    let mut state = Value::Null;
    for player in players {
        let mark = player.find(|event| event["name"] == "mark").await.unwrap();
        let until = (mark["data"].as_f64().unwrap() + 1e-8).to_string();
        state = Replay::run(&server.game, &["match.rec", "--until", &until]).expect(0, &["Verified"]);
        assert_shows(&state, player, room);
    }
    (state["state"].take(), run["value"]["value"].clone())
}

#[tokio::test]
async fn tag_replays() {
    let (server, mut players, room) = begin(example("tag"), "tag", json!({ "type": "tag" })).await;
    // Each runs to where the other started, so one must catch the other on the way.
    for (player, (dx, dy)) in players.iter_mut().zip([(0.55, -0.83), (-0.55, 0.83)]) {
        for _ in 0..50 {
            player.send(json!({ "op": "input", "room": room, "input": { "dx": dx, "dy": dy } })).await;
        }
    }
    players[0].find(|event| event["name"] == "tagged").await.unwrap();
    let (state, tagged_at) = replay_to_now(&server, &mut players, &room, "room.state.tagged_at").await;
    assert!(tagged_at.is_number() && state["tagged_at"] == tagged_at, "{state} {tagged_at}");
}

#[tokio::test]
async fn the_dungeon_replays() {
    let (server, mut players, room) =
        begin(example("dungeon"), "dungeon", json!({ "type": "dungeon" })).await;
    players[0].call(&room, "start", json!({})).await.unwrap();
    players[0].wait_for_view(&room, |view| view["vars"]["phase"] == "playing").await;
    download(&server, &room);
    let state = Replay::run(&server.game, &["match.rec", "--state"]).expect(0, &["Verified"]);
    assert_eq!(state["vars"]["phase"], "playing");
}

#[tokio::test]
async fn eights_replays() {
    let (server, mut players, room) = begin(example("eights"), "eights", json!({ "type": "table" })).await;
    for player in &mut players {
        player.call(&room, "ready", json!({})).await.unwrap();
    }
    let mut seen = players[1].views[&room]["vars"].clone();
    for _ in 0..100 {
        let Some(player) = players.iter_mut().find(|player| seen["round"]["players"][0] == player.user_id)
        else {
            break;
        };
        let view = player.wait_for_view(&room, |view| view["vars"] == seen).await;
        let (cmd, args) = match &view["users"][&player.user_id]["secret"]["playable"][0] {
            Value::Null => ("draw", json!({})),
            card => ("play", json!({ "card": card, "suit": seen["round"]["suit"] })),
        };
        player.call(&room, cmd, args).await.unwrap();
        seen = player.views[&room]["vars"].clone();
    }
    let (state, stock) = replay_to_now(&server, &mut players, &room, "room.state.stock").await;
    assert!(stock.is_array() && state["stock"] == stock, "{state} {stock}");
}

#[tokio::test]
async fn the_template_replays_in_both_languages() {
    for language in ["lua", "rhai"] {
        let game = Game::new(&[]);
        assert!(game.command(&["new", ".", "--lang", language]).output().unwrap().status.success());
        let (server, mut players, room) = begin(game, "stars", json!({ "type": "match" })).await;
        // Each goes by the last view that they saw, so some of these miss.
        for turn in [0, 0, 1, 1, 0, 0] {
            let cell = players[turn].views[&room]["vars"]["star"].clone();
            players[turn].call(&room, "catch", json!({ "cell": cell })).await.ok();
        }
        let (state, timer) = replay_to_now(&server, &mut players, &room, "room.state.timer").await;
        assert!(timer.as_i64() > Some(1) && state["timer"] == timer, "{state} {timer}");
    }
}

#[tokio::test]
async fn chat_replays_as_a_relay_room() {
    let (server, mut players, room) = begin(example("chat"), "chat", json!({ "room": "snug" })).await;
    for (player, topic) in players.iter_mut().zip(["ale", "cider"]) {
        player.ok(json!({ "op": "chat", "room": room, "text": topic })).await;
        player.ok(json!({ "op": "relay", "room": room, "name": "wave" })).await;
        player.ok(json!({ "op": "set", "room": room, "vars": { "typing": true }, "room_vars": { "topic": topic } })).await;
    }
    download(&server, &room);
    let state = Replay::run(&server.game, &["match.rec", "--state"]).expect(0, &["Verified"]);
    assert_eq!(state["vars"], json!({ "topic": "cider" }));
    assert_shows(&state, &players[1], &room);
}
