//! Rooms and logins change nodes, and their players lose nothing.

use std::sync::Arc;

use futures_util::future::join_all;
use serde_json::{Value, json};
use tokio::sync::{RwLock, watch};

use super::talker::{FILES, Talker};
use super::{Cluster, get, host_of};
use crate::harness::{Dialect, PATIENCE};

async fn players(cluster: &Cluster, count: usize) -> Vec<Talker> {
    let mut talkers = Vec::new();
    for n in 0..count {
        let address = &cluster.nodes[n % cluster.nodes.len()].address;
        talkers.push(Talker::join(address, &format!("player {n}"), Dialect::ALL[n / 2 % 3]).await);
    }
    talkers
}

#[tokio::test]
async fn a_login_that_resumes_on_one_node_after_another_misses_and_repeats_nothing() {
    let cluster = Cluster::start(3, &FILES, &[]);
    let talkers = players(&cluster, 6).await;
    let hosts =
        Vec::from_iter(talkers.iter().step_by(2).map(|talker| host_of(&cluster.nodes[0], &talker.room)));
    assert_eq!(hosts, ["0", "1", "2"]);
    let hop = async |(n, mut talker): (usize, Talker)| {
        for hop in 0..20 {
            talker.begin_turn().await;
            talker.resume(&cluster.nodes[(n + hop * hop + hop / 3) % 3].address).await;
            assert!(talker.end_turn().await);
        }
    };
    join_all(talkers.into_iter().enumerate().map(hop)).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_rolling_deploy_of_every_node_ends_no_match_and_keeps_the_queue() {
    let mut cluster = Cluster::start(3, &FILES, &[]);
    let mut waiting = cluster.nodes[0].login("arena", "waiting").await;
    waiting.ok(json!({ "op": "queue", "queue": "ranked" })).await;
    let balancer =
        Arc::new(RwLock::new(Vec::from_iter(cluster.nodes.iter().map(|node| node.address.clone()))));
    let mut turns = Vec::new();
    let mut games = Vec::new();
    for (n, mut talker) in players(&cluster, 6).await.into_iter().enumerate() {
        let (balancer, (count, counted)) = (balancer.clone(), watch::channel(0));
        turns.push(counted);
        games.push(tokio::spawn(async move {
            while count.send(talker.turns).is_ok() {
                talker.begin_turn().await;
                while !talker.end_turn().await {
                    let addresses = balancer.read().await;
                    talker.resume(&addresses[n % addresses.len()]).await;
                }
            }
        }));
    }
    // The lead goes second, so that another node has been drained into it.
    for old in [1, 0, 2] {
        let new = cluster.add().address.clone();
        let mut addresses = balancer.write().await;
        addresses.retain(|address| *address != cluster.nodes[old].address);
        addresses.push(new);
        drop(addresses);
        assert!(cluster.nodes[old].stop("TERM").success());
        for counted in &mut turns {
            let wanted = *counted.borrow() + 5;
            tokio::time::timeout(PATIENCE, counted.wait_for(|&count| count >= wanted))
                .await
                .unwrap()
                .unwrap();
        }
    }
    drop(turns);
    join_all(games).await.into_iter().for_each(Result::unwrap);

    waiting.resume(&cluster.nodes[3].address).await.unwrap();
    let mut late = cluster.nodes[4].login("arena", "late").await;
    late.ok(json!({ "op": "queue", "queue": "ranked" })).await;
    assert_eq!(waiting.event("joined").await["room"], late.event("joined").await["room"]);
}

#[tokio::test]
async fn nodes_that_all_stop_at_once_save_every_match_for_the_next_start() {
    let mut cluster = Cluster::start(3, &FILES, &[]);
    let mut talkers = players(&cluster, 6).await;
    join_all(talkers.iter_mut().map(Talker::take_turn)).await;
    cluster.nodes.iter().for_each(|node| node.signal("TERM"));
    for talker in &mut talkers {
        assert_eq!(talker.client.bye().await, "shutting_down");
    }
    assert!(cluster.nodes.iter_mut().all(|node| node.wait_for_exit().success()));
    cluster.add();
    let node = cluster.add();
    for talker in &mut talkers {
        talker.resume(&node.address).await;
        talker.take_turn().await;
    }
}

#[tokio::test]
async fn the_api_drains_a_node_but_not_the_last() {
    let mut cluster = Cluster::start(2, &FILES, &[]);
    let mut talker = Talker::join(&cluster.nodes[1].address, "ann", Dialect::Json).await;
    assert_eq!(host_of(&cluster.nodes[1], &talker.room), "0");
    let nodes = get(&cluster.nodes[1], "/api/cluster")["nodes"].take();
    let path =
        |n: usize| format!("/api/cluster/nodes/{}/drain", nodes[n][["name", "id"][n]].as_str().unwrap());
    assert_eq!(cluster.nodes[1].admin("POST", &path(0), Value::Null).status(), 202);
    assert!(cluster.nodes[0].wait_for_exit().success());
    talker.take_turn().await;
    assert_eq!(host_of(&cluster.nodes[1], &talker.room), "1");
    assert_eq!([0, 1].map(|n| cluster.nodes[1].admin("POST", &path(n), Value::Null).status()), [404, 409]);
}
