//! Snapshots that cannot be read, and a disk that takes no more.

use std::process::Command;

use innkeep_store::Database;

use super::*;
use crate::harness::Game;

#[tokio::test]
async fn a_damaged_snapshot_is_set_aside_and_the_rest_go_on() {
    let mut server = start(IN_LUA);
    let (mut ann, vault) = seat(&server, "Ann", "vault").await;
    let (plot, whole) =
        (ann.join(json!({ "type": "plot" })).await, ann.join(json!({ "type": "match" })).await);
    assert!(server.stop("TERM").success());

    // The start reads one, and the room's own task the other.
    let data = server.game.path("data");
    let open = || Database::open(&data, 1 << 20).unwrap();
    let database = open();
    for (room, part) in [(&vault, "h"), (&plot, "heap")] {
        database.put_room_parts("inn", room.parse().unwrap(), [(part, Some(&b"\x01scribbles"[..]))]).unwrap();
    }
    drop(database);
    server.restart();

    assert_eq!(problems(&server), ["snapshot_set_aside"; 2]);
    server.wait_for_nth_log(2, "has been set aside");
    ann.resume(&server.address).await.unwrap();
    assert_eq!(call(&mut ann, &whole, "count").await, 1);
    assert_eq!(Vec::from_iter(ann.views.keys()), [&whole]);
    let afresh = ann.join(json!({ "room": "vault" })).await;
    assert!(afresh != vault && life(&mut ann, &afresh).await == "create");

    restart_cleanly(&mut server);
    assert_eq!(read(&server, "/api/problems")[0]["severity"], "notice");
    server.kill();
    let database = open();
    let kept = database.rooms_aside().unwrap().into_iter().map(|aside| database.parts_aside(&aside).unwrap());
    assert_eq!(kept.filter(|parts| parts.values().any(|part| part.ends_with(b"scribbles"))).count(), 2);
}

/// `innkeep serve`, for which writing past a few MiB of any file fails as on a full disk.
fn cramped(game: &Game) -> Command {
    let (serve, mut shell) = (game.serve_command(&[]), Command::new("sh"));
    shell.args(["-c", "trap '' XFSZ; ulimit -f 4096; exec \"$@\"", "sh"]);
    shell.arg(serve.get_program()).args(serve.get_args()).current_dir(game.path(""));
    for (name, value) in serve.get_envs() {
        match value {
            Some(value) => shell.env(name, value),
            None => shell.env_remove(name),
        };
    }
    shell
}

#[tokio::test]
async fn a_full_disk_acknowledges_nothing_and_leaves_room_and_store_in_step() {
    let script = format!(
        "{LUA}
        function cmd_write(room)
          room.state.count += 1
          store.set('pages', tostring(room.state.count), buffer.create(50000))
        end
        function cmd_audit(room) return {{ room.state.count, #store.list('pages', {{ limit = 1000 }}) }} end"
    );
    let game = Game::new(&[("zones/inn.toml", ZONE), (IN_LUA.0, &script)]);
    let mut server = Server::run(&game, cramped(&game));
    let (mut ann, vault) = seat(&server, "Ann", "vault").await;
    let mut acknowledged = 0;
    let error = loop {
        match ann.call(&vault, "write", json!({})).await {
            Ok(_) => acknowledged += 1,
            Err(error) => break error,
        }
        assert!(acknowledged < 300, "the disk never filled");
    };
    assert_eq!(error["code"], "store_failed");
    assert_eq!(server.get("/healthz").status(), 503);
    for cmd in ["write", "save"] {
        assert_eq!(ann.call(&vault, cmd, json!({})).await.unwrap_err()["code"], "store_failed");
    }
    assert_eq!(problems(&server)[0], "store_failed");
    assert!(!server.stop("TERM").success());
    server.wait_for_log("the stop was not saved");

    let server = Server::run(&game, game.serve_command(&[]));
    assert_eq!(ann.resume(&server.address).await.unwrap_err()["code"], "resume_expired");
    ann.resume_fresh(&server.address).await.unwrap();
    let audit = call(&mut ann, &vault, "audit").await;
    assert!(audit[0] == audit[1] && audit[0].as_i64() >= Some(acknowledged), "{audit}, {acknowledged}");
}
