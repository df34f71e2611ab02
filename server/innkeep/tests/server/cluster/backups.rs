//! A game goes from sled to Valkey and back.

use serde_json::json;

use super::Cluster;
use crate::harness::{Dialect, Game, Server};

const FILES: [(&str, &str); 2] = [
    ("zones/farm.toml", "rooms.field = { extension = 'field', persistent = true }"),
    (
        "extensions/field.lua",
        "function cmd_sow(room, user)
           room.vars.sown = (room.vars.sown or 0) + 1
           return { room.vars.sown, store.increment('seeds', user.id, 1) }
         end",
    ),
];

/// Gives the account's id.
async fn sow(server: &Server, op: &str, expected: u64) -> String {
    let mut client = server.connect(Dialect::Json).await;
    let login =
        client.ok(json!({ "op": op, "zone": "farm", "name": "ann", "password": "a long password" })).await;
    let room = client.join(json!({ "room": "field" })).await;
    assert_eq!(client.call(&room, "sow", json!({})).await, Ok(json!([expected, expected])));
    login["user"]["id"].as_str().unwrap().to_owned()
}

fn run(game: &Game, args: &[&str]) -> Result<String, String> {
    let output = game.command(args).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

#[tokio::test]
async fn accounts_rooms_and_the_store_move_to_a_cluster_and_back() {
    let game = Game::new(&FILES);
    let alone = Server::run_one(&game, game.serve_command(&[]));
    let ann = sow(&alone, "register", 1).await;
    run(&game, &["backup", "alone.backup"]).unwrap();

    let mut cluster = Cluster::start(0, &FILES, &[]);
    let url = cluster.valkey.url.clone();
    let restore = ["restore", "alone.backup", "--cluster", &url];
    assert!(run(&game, &restore).unwrap().contains("saved rooms: 1"));
    assert!(run(&game, &restore).unwrap_err().contains("holds a game already"));
    cluster.add();
    assert_eq!(sow(cluster.add(), "login", 2).await, ann);
    assert!(run(&game, &restore).unwrap_err().contains("a cluster is running"));

    run(&game, &["backup", "cluster.backup", "--cluster", &url]).unwrap();
    run(&game, &["restore", "cluster.backup", "--data", "back"]).unwrap();
    let back = Server::run_one(&game, game.serve_command(&["--data", "back"]));
    assert_eq!(sow(&back, "login", 3).await, ann);
}
