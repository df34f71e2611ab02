//! Valkey goes away, and comes back.

use serde_json::json;

use super::relay::Relay;
use super::talker::{FILES, Talker};
use super::{Cluster, SHORT_LEASE, host_of, until, wait_for};
use crate::harness::{Dialect, Game, Server, agent};

#[tokio::test]
async fn matches_run_on_while_leases_last_then_stand_still_and_then_go_on() {
    let mut cluster = Cluster::start(2, &FILES, &SHORT_LEASE);
    let mut talker = Talker::join(&cluster.nodes[1].address, "ann", Dialect::Json).await;
    let mut banker = Talker::join(&cluster.nodes[0].address, "bo", Dialect::Json).await;
    assert_eq!(host_of(&cluster.nodes[0], &talker.room), "0");
    let room = talker.room.clone();
    assert_eq!(banker.client.call(&room, "bank", json!({})).await, Ok(json!(1)));

    cluster.valkey.kill();
    talker.take_turn().await;
    assert_eq!(banker.client.call(&room, "bank", json!({})).await.unwrap_err()["code"], "store_failed");
    wait_for(&cluster.nodes[1], "/api/cluster", |cluster| cluster["outage"].is_string());
    cluster.nodes.iter().for_each(|node| _ = node.wait_for_log("Valkey does not answer"));

    let wait_for_health = |cluster: &Cluster, status| {
        until("/healthz", || {
            cluster.nodes.iter().all(|node| node.get("/healthz").status() == status).then_some(())
        });
    };
    wait_for_health(&cluster, 503);
    let refusal = banker.client.call(&room, "turn", json!({})).await.unwrap_err();
    assert!(refusal["code"] == "store_failed" && refusal["message"].as_str().unwrap().contains("lost touch"));

    cluster.valkey.restart();
    wait_for_health(&cluster, 200);
    talker.take_turn().await;
    assert_eq!(banker.client.call(&room, "bank", json!({})).await, Ok(json!(2)));
}

#[tokio::test]
async fn a_node_that_alone_is_cut_off_sends_its_players_to_the_others_and_joins_again() {
    let cluster = Cluster::start(1, &FILES, &SHORT_LEASE);
    let (relay, game) =
        (Relay::to(cluster.valkey.url.trim_start_matches("redis+unix://")), Game::new(&FILES));
    let url = format!("redis://{}", relay.address);
    let cut_off =
        Server::run_one(&game, game.serve_command(&[&["--cluster", &url], &SHORT_LEASE[..]].concat()));
    let mut talker = Talker::join(&cut_off.address, "ann", Dialect::Json).await;
    assert_eq!(host_of(&cluster.nodes[0], &talker.room), "0");

    relay.block();
    assert_eq!(talker.client.bye().await, "shutting_down");
    assert_eq!(talker.client.resume_fresh(&cut_off.address).await.unwrap_err()["code"], "shutting_down");
    talker.client.resume_fresh(&cluster.nodes[0].address).await.unwrap();
    assert_eq!(talker.client.call(&talker.room, "bank", json!({})).await, Ok(json!(1)));

    relay.cut();
    cut_off.wait_for_nth_log(2, "joining the cluster");
    talker.client.resume(&cut_off.address).await.unwrap();
    assert_eq!(talker.client.call(&talker.room, "bank", json!({})).await, Ok(json!(2)));
}

#[tokio::test]
async fn nodes_start_afresh_on_a_valkey_that_has_lost_everything() {
    let cluster = Cluster::start(2, &FILES, &[]);
    cluster.valkey.command(&["FLUSHALL"]);
    cluster.nodes.iter().for_each(|node| _ = node.wait_for_log("joins again"));
    cluster.nodes.iter().for_each(|node| _ = node.wait_for_nth_log(2, "joining the cluster"));
    Talker::join(&cluster.nodes[1].address, "ann", Dialect::Json).await.take_turn().await;
}

#[test]
fn a_node_that_cannot_reach_valkey_at_its_start_says_so_without_the_password() {
    let mut cluster = Cluster::start(0, &FILES, &[]);
    cluster.valkey.kill();
    let absent = format!("{}?pass=hunter2", cluster.valkey.url);
    for (url, cause) in [(&*absent, "cannot use Valkey at"), (":hunter2@127.0.0.1", "expected a URL")] {
        let output = Game::new(&FILES).serve_command(&["--cluster", url]).output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(!output.status.success() && said.contains(cause) && !said.contains("hunter2"), "{said}");
    }
}

#[tokio::test]
async fn a_drain_that_meets_an_outage_is_not_healthy_waits_for_it_and_ends_no_match() {
    let mut cluster = Cluster::start(2, &FILES, &["--lease-seconds", "60"]);
    let mut talker = Talker::join(&cluster.nodes[1].address, "ann", Dialect::Json).await;
    assert_eq!(host_of(&cluster.nodes[0], &talker.room), "0");
    let (checker, health) = (agent(), format!("http://{}/healthz", cluster.nodes[0].address));
    let check = || checker.get(&health).call().unwrap().body_mut().read_to_string().unwrap();
    assert_eq!(check(), "ok\n");

    cluster.valkey.kill();
    cluster.nodes[0].signal("TERM");
    cluster.nodes[0].wait_for_log("Valkey does not answer, and");
    until("its connection to show the drain", || (check() == "the server is stopping\n").then_some(()));
    cluster.valkey.restart();
    assert!(cluster.nodes[0].stop("TERM").success());
    talker.take_turn().await;
}
