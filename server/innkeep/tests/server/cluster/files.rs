//! Every node has the same zone files and scripts.

use std::fs;

use serde_json::{Value, json};

use super::{Cluster, get, host_of, until, wait_for};
use crate::harness::{Game, Server};

const SCRIPT: &str = "extensions/quiz.lua";
const FILES: [(&str, &str); 2] =
    [("zones/school.toml", "room_types.quiz.extension = 'quiz'"), (SCRIPT, FIRST)];
const FIRST: &str = "function cmd_ask() return 1 end";

fn wait_for_file(node: &Server, path: &str, text: Option<&str>) {
    until(path, || (fs::read_to_string(node.game.path(path)).ok().as_deref() == text).then_some(()));
}

#[tokio::test]
async fn a_script_that_is_saved_through_any_node_runs_on_all_and_outlives_the_lead() {
    let mut cluster = Cluster::start(2, &FILES, &[]);
    let mut ann = cluster.nodes[1].login("school", "ann").await;
    let rooms = [ann.join(json!({ "type": "quiz" })).await, ann.join(json!({ "type": "quiz" })).await];
    assert_eq!(rooms.each_ref().map(|room| host_of(&cluster.nodes[1], room)), ["0", "1"]);

    let text = "function cmd_ask() return 2 end";
    let revision =
        get(&cluster.nodes[1], &format!("/api/extensions/quiz/file?path={SCRIPT}"))["revision"].take();
    let change =
        json!({ "changes": [{ "op": "write", "path": SCRIPT, "text": text, "revision": revision }] });
    let saved = cluster.nodes[1].admin("PATCH", "/api/extensions/quiz", change);
    assert_eq!(saved.status(), 200, "{}", saved.body());
    for room in &rooms {
        while ann.call(room, "ask", json!({})).await != Ok(json!(2)) {}
    }
    // The other node has hardly had time to hear of the file.
    assert!(cluster.nodes[0].stop("TERM").success());
    let room = ann.join(json!({ "type": "quiz" })).await;
    for room in rooms.iter().chain([&room]) {
        assert_eq!(ann.call(room, "ask", json!({})).await, Ok(json!(2)));
    }
    assert_eq!(fs::read_to_string(cluster.nodes[1].game.path(SCRIPT)).unwrap(), text);
}

#[tokio::test]
async fn an_edit_on_any_node_or_a_new_folder_wins_and_an_old_or_empty_folder_makes_way() {
    let mut cluster = Cluster::start(2, &FILES, &[]);
    let edited = "function cmd_ask() return 'edited' end";
    cluster.nodes[1].game.write(SCRIPT, edited);
    cluster.nodes[1].game.write("zones/extra.toml", "");
    wait_for_file(&cluster.nodes[0], SCRIPT, Some(edited));
    wait_for_file(&cluster.nodes[0], "zones/extra.toml", Some(""));
    for files in [&FILES[..], &[]] {
        wait_for_file(cluster.add_with(&Game::new(files), &[]), SCRIPT, Some(edited));
    }
    let mut guest = cluster.nodes[3].login("extra", "guest").await;

    let deployed = "function cmd_ask() return 'deployed' end";
    cluster.add_with(&Game::new(&[FILES[0], (SCRIPT, deployed)]), &[]);
    for node in &cluster.nodes {
        wait_for_file(node, SCRIPT, Some(deployed));
        wait_for_file(node, "zones/extra.toml", None);
    }
    assert_eq!(guest.bye().await, "zone_closed");
    let mut ann = cluster.nodes[2].login("school", "ann").await;
    let room = ann.join(json!({ "type": "quiz" })).await;
    while ann.call(&room, "ask", json!({})).await != Ok(Value::from("deployed")) {}
}

#[test]
fn an_extension_that_a_node_cannot_read_holds_back_only_its_own_files_and_is_reported() {
    let cluster = Cluster::start(2, &FILES, &[]);
    let [lead, other] = &cluster.nodes[..] else { unreachable!() };
    let wait_for_staleness =
        |is_stale: bool| wait_for(lead, "/api/cluster", |it| it["nodes"][1]["stale_files"] == is_stale);
    other.game.write("extensions/quiz.rhai", "");
    other.wait_for_log("keep one of them");

    lead.game.write("zones/extra.toml", "");
    wait_for_file(other, "zones/extra.toml", Some(""));
    assert_eq!(fs::read_to_string(lead.game.path(SCRIPT)).unwrap(), FIRST);
    let edited = "function cmd_ask() return 'edited' end";
    lead.game.write(SCRIPT, edited);
    wait_for_staleness(true);

    fs::remove_file(other.game.path("extensions/quiz.rhai")).unwrap();
    wait_for_file(other, SCRIPT, Some(edited));
    wait_for_staleness(false);
}
