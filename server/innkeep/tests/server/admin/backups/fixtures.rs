//! What format 1 wrote, which every later version must open.

use flate2::read::GzDecoder;

use super::*;
use crate::harness::Dialect;

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1").join(name)
}

fn game_and_facts() -> (Game, Value) {
    let (game, folder) = (Game::new(&[]), fixture("game"));
    for (path, bytes) in files_in(&folder) {
        bytes
            .into_iter()
            .for_each(|bytes| game.write(path.strip_prefix(&folder).unwrap().to_str().unwrap(), bytes));
    }
    (game, serde_json::from_slice(&fs::read(fixture("facts.json")).unwrap()).unwrap())
}

async fn check_room(client: &mut Client, room: &str, thing: &Value) {
    let expected =
        json!({ "state": thing, "vars": thing, "entity": thing, "stored": thing, "had_timer": true });
    assert_eq!(client.call(room, "show", json!({})).await, Ok(expected), "{room}");
}

async fn check_what_both_hold(server: &Server, facts: &Value) {
    assert_eq!(outcome(&log_in(server, "Ada", facts["password"].as_str().unwrap())), "200");
    assert!(read(server, "/api/audit").to_string().contains("added the owner Ada"));
    let mut visitor = server.login("museum", "visitor").await;
    assert!(visitor.user_id[2..].parse::<u64>().unwrap() > facts["highest_id"].as_u64().unwrap());
    assert_eq!(visitor.ok(json!({ "op": "call", "cmd": "ticket" })).await, 3);
    for name in ["lua_hall", "rhai_hall"] {
        let room = visitor.join(json!({ "room": name })).await;
        assert_eq!(room, facts[name]);
        check_room(&mut visitor, &room, &facts["thing"]).await;
    }
    assert_eq!(read(server, "/api/problems"), json!([]));
}

#[tokio::test]
async fn a_data_folder_of_format_1_opens_and_its_login_resumes() {
    let (game, facts) = game_and_facts();
    tar::Archive::new(GzDecoder::new(fs::File::open(fixture("data.tar.gz")).unwrap()))
        .unpack(game.path(""))
        .unwrap();
    let server = Server::run(&game, game.serve_command(&[]));
    check_what_both_hold(&server, &facts).await;

    let (mut ann, tour, thing) =
        (server.connect(Dialect::Json).await, facts["tour"].as_str().unwrap(), &facts["thing"]);
    let resumed = ann.resume_with(json!({ "token": facts["token"], "received": 1 })).await;
    assert_eq!(resumed, Ok(json!({ "received": 2 })));
    ann.views.insert(tour.into(), json!({}));
    assert_eq!(ann.event("message").await["data"], *thing);
    assert_eq!(ann.find(|message| message["re"] == 3).await, Some(json!({ "re": 3, "ok": null })));
    assert_eq!(ann.ok(json!({ "op": "call", "cmd": "ticket" })).await, 2);
    check_room(&mut ann, tour, thing).await;
    assert_eq!(ann.call(tour, "show_mine", json!({})).await, Ok(json!([thing, thing])));
}

#[tokio::test]
async fn a_backup_of_format_1_is_restored() {
    let (game, facts) = game_and_facts();
    run(&game, &["restore", fixture("museum.backup").to_str().unwrap()]).unwrap();
    check_what_both_hold(&Server::run(&game, game.serve_command(&[])), &facts).await;
}
