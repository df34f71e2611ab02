//! Of three nodes one is killed, one is paused past its lease and one is drained, while players go on writing.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use futures_util::future::join_all;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::{RwLock, watch};

use super::talker::{self, Talker};
use super::{Cluster, SHORT_LEASE, get, host_of, wait_for};
use crate::harness::{Client, Dialect, PATIENCE};

const TABLES: [&str; 3] = ["a", "b", "c"];
const PLAYERS: usize = 6;

const ZONE: &str = r#"
extension = "house"
resume_seconds = 600
limits.messages_per_second = 100000
limits.handler_ms = 5000
rooms.a = { extension = "table", persistent = true }
rooms.b = { extension = "table", persistent = true }
rooms.c = { extension = "table", persistent = true }
"#;

/// Each time that a room comes to run it takes the next number, which it then prints ten times a second.
const TABLE: &str = r#"
function on_create(room)
  room.vars.count = 0
  room:every(0.1, "beat")
  on_restore(room)
end
function on_restore(room)
  room.state.run = nil
  room:after(0, "take_number")
end
function take_number(room) room.state.run = store.increment("runs", room.name, 1) end
function beat(room)
  if room.state.run then print(`beat {room.name} {room.state.run}`) end
end
function cmd_add(room)
  local stored = store.increment("counts", room.name, 1)
  store.increment("counts", "all", 1)
  room.vars.count += 1
  if stored ~= room.vars.count then fail("split", "The room and the store differ") end
  return stored
end
"#;

const HOUSE: &str = r#"
function cmd_add(zone)
  local stored = store.increment("counts", "zone", 1)
  store.increment("counts", "all", 1)
  zone.state.count = (zone.state.count or 0) + 1
  if stored ~= zone.state.count then fail("split", "The zone and the store differ") end
  return stored
end
function cmd_counts() return store.list("counts") end
"#;

/// By table, or "zone", the counts that players were told.
type Told = Arc<Mutex<BTreeMap<&'static str, BTreeSet<u64>>>>;

struct Player {
    number: usize,
    /// Nobody connects to a node once it is off this list.
    balancer: Arc<RwLock<Vec<String>>>,
    /// Changes when a node has been paused, whose connections would never end.
    pauses: watch::Receiver<()>,
    told: Told,
    successes: watch::Sender<u64>,
}

impl Player {
    async fn play(mut self) {
        let mut token = String::new();
        while !self.successes.is_closed() {
            let (addresses, mut pauses) = (self.balancer.read().await, self.pauses.clone());
            pauses.mark_unchanged();
            let mut client = Client::connect(&addresses[self.number % addresses.len()], Dialect::Json).await;
            drop(addresses);
            tokio::select! {
                _ = self.play_on(&mut client, &mut token) => {}
                _ = pauses.changed() => {}
            }
        }
    }

    /// Ends with the connection, or the login.
    async fn play_on(&mut self, client: &mut Client, token: &mut String) -> Option<()> {
        let table = TABLES[self.number % TABLES.len()];
        let resumed = client.try_request(json!({ "op": "resume", "token": token })).await?;
        if resumed.is_err() {
            client.try_request(json!({ "op": "login", "zone": "casino" })).await?.ok()?;
        }
        token.clone_from(&client.token);
        while !self.successes.is_closed() {
            let room = client.views.keys().next().cloned();
            let Some(room) = room else {
                client.try_request(json!({ "op": "join", "room": table })).await?.ok();
                continue;
            };
            let mut is_well = true;
            for (name, room) in [(table, json!(room)), ("zone", Value::Null)] {
                match client.try_request(json!({ "op": "call", "room": room, "cmd": "add" })).await? {
                    Ok(count) => {
                        let is_new =
                            self.told.lock().entry(name).or_default().insert(count.as_u64().unwrap());
                        assert!(is_new, "two players were told {count} by {name}");
                    }
                    Err(error) => {
                        let known = [
                            "outcome_unknown",
                            "store_busy",
                            "store_failed",
                            "denied",
                            "not_logged_in",
                            "shutting_down",
                        ];
                        assert!(known.contains(&error["code"].as_str().unwrap()), "{error}");
                        is_well = false;
                    }
                }
            }
            client.passed.clear();
            self.successes.send_modify(|count| *count += u64::from(is_well));
        }
        None
    }
}

async fn all_go_on(successes: &mut [watch::Receiver<u64>]) {
    for counted in successes {
        let wanted = *counted.borrow() + 3;
        tokio::time::timeout(PATIENCE, counted.wait_for(|&count| count >= wanted)).await.unwrap().unwrap();
    }
}

/// The nodes share this machine's clock. A handler that had begun when its node was paused may still print.
fn assert_no_room_ran_twice(cluster: &Cluster) {
    let mut beats =
        Vec::from_iter(cluster.nodes.iter().flat_map(|node| node.lines()).filter(|it| it.contains(" beat ")));
    beats.sort();
    let (mut newest, mut late) = (BTreeMap::<&str, u64>::new(), BTreeSet::new());
    for line in &beats {
        let [run, table] = line.rsplit(' ').take(2).collect::<Vec<_>>()[..] else { unreachable!() };
        let (run, newest) = (run.parse::<u64>().unwrap(), newest.entry(table).or_default());
        assert!(
            run >= *newest || late.insert((table, run)),
            "run {run} of {table} went on beside run {newest}: {line}"
        );
        *newest = run.max(*newest);
    }
    assert!(TABLES.iter().all(|table| newest[table] > 1), "not every room has moved: {newest:?}");
}

async fn survive(killed: usize, paused: usize, drained: usize) {
    let files = [
        ("zones/casino.toml", "extension = 'house'"),
        ("extensions/table.lua", TABLE),
        ("extensions/house.lua", HOUSE),
    ];
    let mut cluster = Cluster::start(3, &files, &SHORT_LEASE);
    // Rooms that open now are spread over all three nodes.
    cluster.nodes[0].game.write("zones/casino.toml", ZONE);
    let rooms = wait_for(&cluster.nodes[0], "/api/rooms", |rooms| rooms["total"] == 3);
    assert_eq!([0, 1, 2].map(|n| &rooms["items"][n]["node"]), ["0", "1", "2"]);
    let addresses = Vec::from_iter(cluster.nodes.iter().map(|node| node.address.clone()));
    let (balancer, (pause, pauses), told) =
        (Arc::new(RwLock::new(addresses.clone())), watch::channel(()), Told::default());
    let (mut successes, mut games) = (Vec::new(), Vec::new());
    for number in 0..PLAYERS {
        let (sender, receiver) = watch::channel(0);
        let player = Player {
            number,
            balancer: balancer.clone(),
            pauses: pauses.clone(),
            told: told.clone(),
            successes: sender,
        };
        games.push(tokio::spawn(player.play()));
        successes.push(receiver);
    }
    let unlist = async |node: usize| balancer.write().await.retain(|address| *address != addresses[node]);
    all_go_on(&mut successes).await;

    unlist(killed).await;
    cluster.nodes[killed].kill();
    all_go_on(&mut successes).await;

    unlist(paused).await;
    cluster.nodes[paused].signal("STOP");
    pause.send_replace(());
    super::until("its lease to be ended", || {
        (cluster.valkey.command(&["HLEN", "innkeep:lease-ends"]) == redis::Value::Int(1)).then_some(())
    });
    all_go_on(&mut successes).await;
    cluster.nodes[paused].signal("CONT");
    cluster.nodes[paused].wait_for_log("joins again");
    let is_back = |it: &Value| it["name"] == *paused.to_string() && it["state"] == "serving";
    wait_for(&cluster.nodes[drained], "/api/cluster", |it| {
        it["nodes"].as_array().unwrap().iter().any(is_back)
    });

    *balancer.write().await = vec![addresses[paused].clone()];
    assert!(cluster.nodes[drained].stop("TERM").success());
    all_go_on(&mut successes).await;
    drop(successes);
    join_all(games).await.into_iter().for_each(Result::unwrap);

    let mut auditor = cluster.nodes[paused].login("casino", "auditor").await;
    let counts = auditor.ok(json!({ "op": "call", "cmd": "counts" })).await;
    let count = |it: &Value| (it["key"].as_str().unwrap().to_owned(), it["value"].as_u64().unwrap());
    let mut stored = BTreeMap::from_iter(counts.as_array().unwrap().iter().map(count));
    assert_eq!(stored.remove("all"), Some(stored.values().sum()));
    for (name, told) in &*told.lock() {
        assert!(
            told.last() <= stored.get(*name),
            "{name} had got to {:?}, and the store has {stored:?}",
            told.last()
        );
    }
    let has_beaten = |table| {
        cluster.nodes[paused]
            .lines()
            .iter()
            .rev()
            .take_while(|it| !it.contains("joins again"))
            .any(|it| it.contains(&format!(" beat {table} ")))
    };
    super::until("each room's beat", || TABLES.into_iter().all(has_beaten).then_some(()));
    assert_no_room_ran_twice(&cluster);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn no_write_is_lost_and_no_room_runs_twice_when_the_lead_is_killed() {
    survive(0, 1, 2).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn no_write_is_lost_and_no_room_runs_twice_when_the_lead_is_paused() {
    survive(1, 0, 2).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn no_write_is_lost_and_no_room_runs_twice_when_the_lead_is_drained() {
    survive(1, 2, 0).await;
}

#[tokio::test]
async fn a_dead_lead_takes_its_own_matches_with_it_and_no_others() {
    let mut cluster = Cluster::start(2, &talker::FILES, &SHORT_LEASE);
    let join =
        async |node: usize, name| Talker::join(&cluster.nodes[node].address, name, Dialect::Compact).await;
    let (mut doomed, _, mut spared, mut cut_off) =
        (join(1, "ann").await, join(1, "bo").await, join(1, "cy").await, join(0, "di").await);
    assert_eq!([&doomed, &spared].map(|talker| host_of(&cluster.nodes[1], &talker.room)), ["0", "1"]);
    let mut waiting = cluster.nodes[1].login("arena", "waiting").await;
    waiting.ok(json!({ "op": "queue", "queue": "ranked" })).await;
    cluster.nodes[0].kill();

    spared.take_turn().await;
    assert_eq!(
        doomed.client.call(&doomed.room, "turn", json!({})).await.unwrap_err()["code"],
        "outcome_unknown"
    );
    assert_eq!(doomed.client.event("left").await["reason"], "closed");
    let listed = doomed.client.ok(json!({ "op": "rooms" })).await;
    assert_eq!(
        Vec::from_iter(listed.as_array().unwrap().iter().map(|room| &room["id"])),
        [&json!(spared.room)]
    );
    spared.take_turn().await;

    let survivor = &cluster.nodes[1];
    assert_eq!(cut_off.client.resume(&survivor.address).await.unwrap_err()["code"], "resume_expired");
    assert_eq!(cut_off.client.resume_fresh(&survivor.address).await.unwrap()["rooms"], json!([spared.room]));
    assert_eq!(cut_off.client.call(&spared.room, "turn", json!({})).await, Ok(json!(1)));
    assert_eq!(get(survivor, "/api/cluster")["nodes"][0]["lead"], true);

    // Whoever had a ticket must learn that it is gone.
    assert_eq!(waiting.bye().await, "shutting_down");
    assert_eq!(waiting.resume(&survivor.address).await.unwrap_err()["code"], "resume_expired");
    waiting.resume_fresh(&survivor.address).await.unwrap();
    waiting.ok(json!({ "op": "queue", "queue": "ranked" })).await;
}
