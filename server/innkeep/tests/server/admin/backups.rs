//! Backups and restores, by the command and by the API.

mod fixtures;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use tokio::sync::Semaphore;
use walkdir::WalkDir;

use super::*;
use crate::harness::{Client, PATIENCE, Process};

/// A teller calls as fast as the server answers.
const ZONE: &str = "[limits]\nmessages_per_second = 100000\n\
                    [rooms.vault]\nextension = 'bank'\npersistent = true\n[room_types.desk]\nextension = 'bank'\n";
/// The accounts lie at both ends of the store, with enough between them that reading it all takes a while.
const BANK: &str = r#"
local function add(collection, amount)
  store.set(collection, "chips", (store.get(collection, "chips") or 0) + amount)
end
function cmd_pad(room, user, args)
  for n = 1, 500 do store.set("m", args.name .. "." .. n, n) end
end
function cmd_move(room, user)
  add("a", -2)
  add("z", 1)
  room.state.chips = (room.state.chips or 0) + 1
  return room.state.chips
end
function cmd_audit(room)
  return { store.get("a", "chips") or 0, store.get("z", "chips") or 0, room.state.chips or 0 }
end
"#;
const FILES: [(&str, &str); 2] = [("zones/bank.toml", ZONE), ("extensions/bank.lua", BANK)];

/// What the command printed, as an error if it failed.
fn run(game: &Game, args: &[&str]) -> Result<String, String> {
    let mut process = Process::spawn(&mut game.command(args));
    let (status, output) = (process.wait_for_exit(), process.lines().join("\n"));
    if status.success() { Ok(output) } else { Err(output) }
}

#[track_caller]
fn refused(game: &Game, args: &[&str], cause: &str) {
    let output = run(game, args).unwrap_err();
    assert!(output.contains(cause), "{output}");
}

fn files_in(folder: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let paths = WalkDir::new(folder).into_iter().map(|entry| entry.unwrap().into_path());
    paths.map(|path| (path.clone(), fs::read(path).ok())).collect()
}

async fn enter(server: &Server, name: &str) -> (Client, String) {
    let mut client = server.login("bank", name).await;
    let vault = client.join(json!({ "room": "vault" })).await;
    (client, vault)
}

/// Checks that the store and the room agree.
async fn moves_made(server: &Server) -> i64 {
    let (mut auditor, vault) = enter(server, "auditor").await;
    let audit = auditor.call(&vault, "audit", json!({})).await.unwrap();
    auditor.ok(json!({ "op": "logout" })).await;
    let moves = audit[2].as_i64().unwrap();
    assert_eq!(audit, json!([-2 * moves, moves, moves]));
    moves
}

/// Starts a job, and gives it as it has ended.
fn job(server: &Server, route: &str) -> Value {
    assert_eq!(outcome(&ask(server, route, Value::Null)), "202");
    let deadline = Instant::now() + PATIENCE;
    let mut jobs = std::iter::repeat_with(|| read(server, "/api/backups/job")["job"].take());
    jobs.find(|job| job["is_running"] == false || Instant::now() > deadline).unwrap()
}

fn back_up(server: &Server) -> String {
    let job = job(server, "POST /api/backups");
    assert_eq!((&job["is_running"], &job["error"]), (&json!(false), &Value::Null));
    job["name"].as_str().unwrap().to_owned()
}

fn restore(server: &Server, name: &str) -> Value {
    job(server, &format!("POST /api/backups/{name}/restore"))["error"].take()
}

fn listed(server: &Server, key: &str) -> Vec<String> {
    let list = read(server, "/api/backups");
    list["items"].as_array().unwrap().iter().map(|item| item[key].as_str().unwrap().to_owned()).collect()
}

fn upload(server: &Server, bytes: &[u8]) -> Response<String> {
    let config = ureq::Agent::config_builder().proxy(None).http_status_as_error(false);
    let request =
        config.build().new_agent().post(format!("http://{}/api/backups/upload", server.admin_address));
    let response = request.header("authorization", format!("Bearer {ADMIN_TOKEN}")).send(bytes);
    response.unwrap().map(|mut body| body.read_to_string().unwrap())
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_backup_taken_during_transfers_holds_one_moment_and_all_that_was_acknowledged() {
    let server = Server::start(&FILES);
    let (mut teller, vault) = enter(&server, "teller").await;
    for name in ["a", "b", "c", "d", "e", "f"] {
        teller.call(&vault, "pad", json!({ "name": name })).await.unwrap();
    }
    let acknowledged = Arc::new(Semaphore::new(0));
    let transfers = tokio::spawn({
        let acknowledged = acknowledged.clone();
        async move {
            while !acknowledged.is_closed() {
                teller.call(&vault, "move", json!({})).await.unwrap();
                acknowledged.add_permits(1);
            }
        }
    });
    let mut backups = Vec::new();
    for file in ["first", "second", "third"] {
        drop(acknowledged.acquire_many(acknowledged.available_permits() as u32 + 5).await);
        backups.push((file, acknowledged.available_permits() as i64));
        assert!(run(&server.game, &["backup", file]).unwrap().contains("store entries: 3002"));
    }
    acknowledged.close();
    transfers.await.unwrap();
    assert_eq!(listed(&server, "name"), [""; 0], "the command leaves no copy behind");

    for (file, at_least) in backups {
        let game = Game::new(&FILES);
        run(&game, &["restore", server.game.path(file).to_str().unwrap()]).unwrap();
        assert!(moves_made(&Server::run(&game, game.serve_command(&[]))).await >= at_least);
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_stopped_servers_backup_comes_back_as_after_a_crash_with_its_admins_but_not_their_sessions() {
    use std::os::unix::fs::PermissionsExt;

    let mut server = Server::start(&FILES);
    let cookie = first_login(&server);
    let mut ann = server.connect(crate::harness::Dialect::Json).await;
    let token = ann.login("bank", "ann").await["resume"].take();
    let desk = ann.join(json!({ "type": "desk", "create": true })).await;
    let vault = ann.join(json!({ "room": "vault" })).await;
    ann.call(&vault, "move", json!({})).await.unwrap();
    server.stop("TERM");

    let game = server.game.clone();
    run(&game, &["backup", "file"]).unwrap();
    assert_eq!(fs::metadata(game.path("file")).unwrap().permissions().mode() & 0o777, 0o600);
    fs::remove_dir_all(game.path("data")).unwrap();
    run(&game, &["restore", "file"]).unwrap();
    server.restart();

    assert_eq!(session(&server, &cookie), "401 not_logged_in");
    assert_eq!(outcome(&log_in(&server, "Ada", PASSWORD)), "200");
    let mut ann = server.connect(crate::harness::Dialect::Json).await;
    for received in 0..10 {
        assert_eq!(
            ann.refused(json!({ "op": "resume", "token": token, "received": received })).await,
            "resume_expired"
        );
    }
    assert_eq!(ann.ok(json!({ "op": "resume", "token": token })).await["rooms"], json!([vault]));
    assert_eq!(outcome(&ask(&server, &format!("GET /api/rooms/{desk}"), Value::Null)), "404 not_found");
    assert_eq!(moves_made(&server).await, 1);
}

#[test]
fn the_commands_refuse_before_they_write_anything() {
    let mut server = Server::start(&FILES);
    let game = server.game.clone();
    run(&game, &["backup", "whole"]).unwrap();
    refused(&game, &["restore", "whole"], "is in use");
    server.kill();

    let whole = fs::read(game.path("whole")).unwrap();
    let changed =
        |at: usize| [&whole[..at], &[whole[at] + 1 - 2 * (whole[at] >> 7)], &whole[at + 1..]].concat();
    game.write("cut", &whole[..whole.len() - 1]);
    game.write("flipped", changed(whole.len() - 1));
    game.write("newer", changed(18));
    game.write("future/format", "2\n");
    let before = files_in(&game.path(""));
    for (args, cause) in [
        (&["restore", "whole"][..], "is not empty"),
        (&["restore", "whole", "--data", "zones"], "is not empty"),
        (&["restore", "cut", "--data", "new"], "cut is damaged or cut short"),
        (&["restore", "flipped", "--data", "new"], "its checksum is wrong"),
        (&["restore", "flipped", "--check"], "its checksum is wrong"),
        (&["restore", "newer", "--data", "new"], "newer Innkeep (format 2"),
        (&["restore", "zones/bank.toml", "--data", "new"], "is not an Innkeep backup"),
        (&["restore", "missing", "--data", "new"], "missing cannot be read"),
        (&["backup", "cut"], "cut exists"),
        (&["backup", "zones", "--force"], "is a folder"),
        (&["backup", "no/such/folder"], "cannot write no/such/folder"),
        (&["backup", "file", "--data", "zones"], "there is no data folder"),
        (&["backup", "cut", "--force", "--data", "future"], "newer Innkeep (format 2"),
        (&["serve", "--listen", "127.0.0.1:0", "--data", "future"], "newer Innkeep (format 2"),
    ] {
        refused(&game, args, cause);
        assert!(files_in(&game.path("")) == before, "{args:?} wrote something");
    }
    run(&game, &["backup", "cut", "--force"]).unwrap();
    assert!(run(&game, &["restore", "cut", "--check"]).unwrap().contains("is a whole backup"));
}

#[tokio::test]
async fn a_live_restore_replaces_the_games_data_and_keeps_the_admins_and_can_itself_be_undone() {
    let mut server = Server::start(&FILES);
    let (mut ann, vault) = enter(&server, "ann").await;
    ann.call(&vault, "move", json!({})).await.unwrap();
    let name = back_up(&server);
    ann.call(&vault, "move", json!({})).await.unwrap();
    let cookie = first_login(&server);
    let (mut bob, _) = enter(&server, "bob").await;

    assert_eq!(restore(&server, &name), Value::Null);
    assert_eq!([ann.bye().await, bob.bye().await], ["zone_closed"; 2]);
    assert_eq!(moves_made(&server).await, 1);
    assert_eq!(session(&server, &cookie), "200");
    assert!(read(&server, "/api/audit").to_string().contains("made the first admin account"));
    let number = |client: &Client| client.user_id[2..].parse::<u64>().unwrap();
    assert!(number(&server.login("bank", "cyd").await) > number(&bob));

    server.restart();
    assert_eq!(moves_made(&server).await, 1);
    assert_eq!(listed(&server, "origin"), ["before_restore", "manual"]);
    assert_eq!(restore(&server, &listed(&server, "name")[0]), Value::Null);
    assert_eq!(moves_made(&server).await, 2);
}

#[tokio::test]
async fn a_kill_during_a_live_restore_leaves_all_of_one_state_or_all_of_the_other() {
    let mut server = Server::start(&FILES);
    let (mut ann, vault) = enter(&server, "ann").await;
    for name in 0..12 {
        ann.call(&vault, "pad", json!({ "name": name.to_string() })).await.unwrap();
    }
    ann.call(&vault, "move", json!({})).await.unwrap();
    let name = back_up(&server);
    ann.call(&vault, "move", json!({})).await.unwrap();

    assert_eq!(outcome(&ask(&server, &format!("POST /api/backups/{name}/restore"), Value::Null)), "202");
    let mut jobs = std::iter::repeat_with(|| read(&server, "/api/backups/job")["job"].take());
    jobs.find(|job| job["progress"]["stage"] == "loading" || job["is_running"] == false);
    server.restart();
    assert_eq!(moves_made(&server).await, 1);
    assert!(run(&server.game, &["backup", "file"]).unwrap().contains("store entries: 6002"));
}

#[tokio::test]
async fn a_damaged_file_is_neither_taken_in_nor_restored_and_no_player_notices() {
    let server = Server::start(&FILES);
    let (mut ann, vault) = enter(&server, "ann").await;
    let whole = fs::read(server.game.path(&format!("data/backups/{}", back_up(&server)))).unwrap();
    let cut = &whole[..whole.len() - 40];
    for bytes in [cut, &[], &[7; 3 << 20]] {
        assert_eq!(outcome(&upload(&server, bytes)), "400 bad_backup");
    }
    assert_eq!(fs::read_dir(server.game.path("data/backups")).unwrap().count(), 1);

    server.game.write("data/backups/cut.backup", cut);
    server.game.write("data/backups/other.backup", "something else");
    assert_eq!(
        outcome(&ask(&server, "POST /api/backups/other.backup/restore", Value::Null)),
        "400 bad_backup"
    );
    assert!(restore(&server, "cut.backup").as_str().unwrap().ends_with("nothing was changed"));
    assert_eq!(ann.call(&vault, "move", json!({})).await, Ok(json!(1)));
    server.wait_for_log("Restoring cut.backup failed");
    let problems = || read(&server, "/api/problems").to_string();
    assert!(problems().contains("Restoring cut.backup failed"));

    let uploaded = body(&upload(&server, &whole));
    assert_eq!(restore(&server, uploaded["name"].as_str().unwrap()), Value::Null);
    assert_eq!(moves_made(&server).await, 0);
    assert!(!problems().contains("cut.backup"));
}

#[test]
fn operators_only_list_and_start_and_no_name_leads_out_of_the_folder() {
    let server = Server::start(&[("data/secret.backup", "beside the backups")]);
    let (operator, name) = (as_role(&server, "operator"), back_up(&server));
    for (route, expected) in [
        ("GET /api/backups".into(), "200"),
        (format!("GET /api/backups/{name}"), "403 denied"),
        (format!("DELETE /api/backups/{name}"), "403 denied"),
        (format!("POST /api/backups/{name}/restore"), "403 denied"),
        ("POST /api/backups/upload".into(), "403 denied"),
        ("POST /api/backups".into(), "202"),
    ] {
        assert_eq!(outcome(&from_page(&server, &route, &operator, Value::Null)), expected, "{route}");
    }
    for route in ["GET /api/backups/NAME", "DELETE /api/backups/NAME", "POST /api/backups/NAME/restore"] {
        let route = route.replace("NAME", "..%2Fsecret.backup");
        assert_eq!(outcome(&ask(&server, &route, Value::Null)), "404 not_found", "{route}");
    }
}

#[test]
fn an_upload_that_announces_too_much_is_refused_at_once() {
    use std::io::{BufRead, BufReader, Write};

    let server = Server::start(&[]);
    let mut socket = std::net::TcpStream::connect(&server.admin_address).unwrap();
    let headers = format!("authorization: Bearer {ADMIN_TOKEN}\r\ncontent-length: {}", (16_u64 << 30) + 1);
    write!(socket, "POST /api/backups/upload HTTP/1.1\r\nhost: localhost\r\n{headers}\r\n\r\n").unwrap();
    assert!(BufReader::new(socket).lines().next().unwrap().unwrap().contains(" 413 "));
}

#[test]
fn a_schedule_that_is_turned_on_takes_its_first_backup_at_once() {
    let server = Server::start(&[("data/backups/.innkeep-draft-left", "by a kill")]);
    assert_eq!(read(&server, "/api/backups")["schedule"], Value::Null);
    server.game.write("innkeep.toml", "backup_hours = 6\n");
    server.wait_for_log("wrote the backup");
    assert_eq!(listed(&server, "origin"), ["scheduled"]);
    assert_eq!(read(&server, "/api/backups")["schedule"]["hours"], 6);
    assert_eq!(fs::read_dir(server.game.path("data/backups")).unwrap().count(), 1);
}
