//! The admin API of any node shows and steers the whole cluster.

use serde_json::{Value, json};

use super::talker::{FILES, Talker};
use super::{Cluster, get, host_of, wait_for};
use crate::harness::{ADMIN_TOKEN, Dialect, Game, Server};

#[tokio::test]
async fn rooms_users_logs_figures_and_troubles_of_another_node_are_all_there() {
    let cluster = Cluster::start(2, &FILES, &[]);
    let (lead, other) = (&cluster.nodes[0], &cluster.nodes[1]);
    let mut talkers = Vec::new();
    for (node, name) in [(lead, "ann"), (lead, "bo"), (other, "cy")] {
        talkers.push(Talker::join(&node.address, name, Dialect::Json).await);
    }
    let cy = &mut talkers[2];
    let (room, path) = (cy.room.clone(), format!("/api/rooms/{}", cy.room));
    assert_eq!(host_of(other, &room), "1");
    cy.take_turn().await;

    let nodes =
        wait_for(other, "/api/cluster", |it| it["nodes"][0]["users"] == 2 && it["nodes"][1]["users"] == 1);
    let row = |n: usize| ["name", "lead", "rooms"].map(|key| nodes["nodes"][n][key].clone());
    assert_eq!(json!([row(0), row(1)]), json!([["0", true, 1], ["1", false, 1]]));
    assert_eq!(get(other, "/api/rooms?node=1")["items"][0]["id"], room);
    let users = get(lead, "/api/users?node=1");
    assert_eq!(
        json!([users["total"], users["items"][0]["name"], users["items"][0]["messages_in"]]),
        json!([1, "cy", 3])
    );
    let inside = wait_for(lead, &path, |it| it["version"].is_string());
    let member = &inside["members"]["items"][0];
    assert_eq!(
        json!([member["name"], member["connected"], member["vars"]["value"]]),
        json!(["cy", true, { "turns": 1 }])
    );
    assert_eq!(get(lead, &format!("{path}/map"))["entity_count"], 1);
    assert_eq!(lead.admin("GET", &format!("{path}/machines/e.9"), Value::Null).status(), 404);

    let set = lead.admin("PUT", &format!("{path}/vars"), json!({ "path": ["weather"], "value": "rain" }));
    assert_eq!(set.status(), 204, "{}", set.body());
    cy.client.wait_for_view(&room, |view| view["vars"]["weather"] == "rain").await;
    let snippet = json!({ "code": "room.state.ball = nil return 6 * 7" });
    assert!(lead.admin("POST", &format!("{path}/snippets"), snippet).body().contains(r#""value":42"#));
    let records =
        wait_for(lead, "/api/logs?level=error", |it| it["records"][0].is_object())["records"].take();
    assert_eq!(json!([records[0]["node"], records[0]["room"]]), json!(["1", room]));
    wait_for(lead, &path, |it| it["troubles"] == json!(["script_error"]));

    assert!(lead.admin("POST", &format!("{path}/close"), Value::Null).status().is_success());
    assert_eq!(cy.client.event("left").await["reason"], "closed");
}

#[test]
fn the_settings_hide_the_password_of_valkey_and_cannot_lead_to_another() {
    let cluster = Cluster::start(0, &FILES, &[]);
    cluster.valkey.command(&["CONFIG", "SET", "requirepass", "hunter2"]);
    let game = Game::new(&[("innkeep.toml", &format!("cluster = '{}?pass=hunter2'", cluster.valkey.url))]);
    let node = Server::run_one(&game, game.serve_command(&[]));
    let settings = get(&node, "/api/settings");
    assert_eq!(
        [&settings["values"]["cluster"], &settings["in_force"]["cluster"]],
        [&json!(cluster.valkey.url); 2]
    );
    let change = json!({ "revision": settings["revision"], "toml": "cluster = 'redis://127.0.0.1:1'" });
    assert!(node.admin("PUT", "/api/settings", change).body().contains("only be changed in the file"));
    assert!(node.lines().iter().all(|line| !line.contains("hunter2")));
}

#[tokio::test]
async fn a_recording_on_another_node_is_listed_and_replays_from_where_its_room_moved_in() {
    let zone = "room_types.duel = { extension = 'duel', record = true, max_users = 1 }";
    let mut cluster = Cluster::start(2, &[("zones/arena.toml", zone), FILES[1]], &[]);
    let mut first = cluster.nodes[0].login("arena", "first").await;
    first.join(json!({ "type": "duel" })).await;
    let mut talker = Talker::join(&cluster.nodes[0].address, "ann", Dialect::Json).await;
    cluster.add();
    assert!(cluster.nodes[1].stop("TERM").success());
    talker.take_turn().await;
    let node = &cluster.nodes[0];
    let recordings = get(node, "/api/recordings")["items"].take();
    let recording = &recordings[0];
    assert_eq!(
        json!([recording["node"], recording["room"], recordings[1]["node"]]),
        json!(["2", talker.room, "0"])
    );

    let url = format!("http://{}/api/recordings/{}", node.admin_address, recording["file"].as_str().unwrap());
    let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
    let download = agent.get(url).header("authorization", format!("Bearer {ADMIN_TOKEN}")).call();
    node.game.write("copy", download.unwrap().body_mut().read_to_vec().unwrap());
    let replayed = node.game.command(&["replay", "copy"]).output().unwrap();
    assert!(replayed.status.success(), "{replayed:?}");
}
