//! The suite in Valkey, and what only happens between nodes.

#[path = "suite/browse.rs"]
mod browse;
#[path = "suite/saved.rs"]
mod saved;
#[path = "suite/transactions.rs"]
mod transactions;

use std::sync::Barrier;
use std::thread;
use std::time::Duration;

use innkeep_core::id::RoomId;
use innkeep_core::snapshot::{Parts, Save};
use innkeep_core::store::StoreError;
use innkeep_core::value::Value;
use innkeep_store::{Database, Filling, OpenError, Roster, without_password};

use crate::valkey_server::ValkeyServer;

const LEASE: Duration = Duration::from_secs(60);

struct Site(ValkeyServer);

impl Site {
    fn new() -> Self {
        Self(ValkeyServer::start())
    }

    fn open(&self) -> Result<Database, OpenError> {
        Database::connect(&self.0.url, LEASE)
    }

    fn fill(&self) -> Result<Filling, OpenError> {
        Filling::begin_in_valkey(&self.0.url, LEASE)
    }
}

fn fresh() -> (Site, Database) {
    let site = Site::new();
    let database = site.open().unwrap();
    (site, database)
}

async fn wait_for(node: &Database, is_wanted: impl Fn(&Roster) -> bool) {
    node.lease().unwrap().roster().wait_for(is_wanted).await.unwrap();
}

#[test]
fn nodes_lose_no_update_and_give_no_id_twice() {
    let site = Site::new();
    let nodes = [(); 3].map(|()| site.open().unwrap());
    let work = |node: &Database| {
        let mut store = node.store("arcade");
        for _ in 0..200 {
            let count = store.get("counts", "all").unwrap().as_i64().unwrap_or(0);
            store.set("counts", "all", &Value::Int(count + 1)).unwrap();
            store.commit().unwrap();
        }
        Vec::from_iter((0..2500).map(|_| node.next_id().unwrap()))
    };
    let mut ids: Vec<u64> = thread::scope(|scope| {
        let threads = nodes.each_ref().map(|node| scope.spawn(move || work(node)));
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    assert_eq!(nodes[0].store("arcade").get("counts", "all"), Ok(Value::Int(600)));
    ids.sort_unstable();
    ids.dedup();
    assert_eq!(ids.len(), 7500);
}

#[test]
fn a_circle_of_waits_between_nodes_costs_one_handler() {
    let (site, both_hold_one) = (Site::new(), Barrier::new(2));
    let take_two = |[first, second]: [&str; 2]| {
        let mut store = site.open().unwrap().store("arcade");
        store.get("forks", first).unwrap();
        both_hold_one.wait();
        store.get("forks", second).err()
    };
    let mut refusals = thread::scope(|scope| {
        let other = scope.spawn(|| take_two(["a", "b"]));
        vec![take_two(["b", "a"]), other.join().unwrap()]
    });
    refusals.retain(Option::is_some);
    assert_eq!(refusals, [Some(StoreError::Busy)]);
}

#[test]
fn a_node_whose_lease_is_ended_loses_its_rooms_and_keys_and_writes_nothing() {
    let (site, cut_off) = fresh();
    let other = site.open().unwrap();
    let _room = cut_off.own_room("arcade", RoomId(7)).unwrap();
    let mut handler = cut_off.store("arcade");
    handler.set("bank", "ann", &Value::Int(5)).unwrap();
    assert!(matches!(other.own_room("arcade", RoomId(7)), Err(StoreError::Busy)));

    site.0.command(&["HDEL", "innkeep:lease-ends", &cut_off.lease().unwrap().number().to_string()]);
    other.own_room("arcade", RoomId(7)).unwrap();
    let mut successor = other.store("arcade");
    successor.set("bank", "ann", &Value::Int(6)).unwrap();
    successor.commit().and_then(|_| other.flush()).unwrap();

    assert!(handler.commit().and_then(|_| cut_off.flush()).is_err());
    assert!(cut_off.durable().borrow().failed && !cut_off.lease().unwrap().is_valid());
    assert_eq!(other.peek("arcade", "bank", "ann"), Ok(Value::Int(6)));
}

#[tokio::test]
async fn a_commit_waits_out_an_outage_in_which_all_else_fails_at_once() {
    let (mut site, database) = fresh();
    let mut handler = database.store("arcade");
    handler.set("bank", "ann", &Value::Int(5)).unwrap();
    site.0.kill();
    wait_for(&database, |roster| roster.outage.is_some()).await;
    let commit = handler.commit().unwrap();
    assert!(
        handler.get("bank", "bob").is_err_and(|error| error.to_string().contains("Valkey does not answer"))
    );
    handler.discard();
    assert!(database.flush().is_err() && database.durable().borrow().up_to < commit);

    site.0.restart();
    wait_for(&database, |roster| roster.outage.is_none()).await;
    assert_eq!(site.open().unwrap().store("arcade").get("bank", "ann"), Ok(Value::Int(5)));
}

#[test]
fn settings_that_can_lose_a_write_are_named() {
    let (site, database) = fresh();
    site.0.command(&["CONFIG", "SET", "appendfsync", "always"]);
    assert_eq!(database.risky_settings(), [""; 0]);
    site.0.command(&["CONFIG", "SET", "maxmemory-policy", "allkeys-lru"]);
    assert_eq!(database.risky_settings(), ["`maxmemory-policy` is `allkeys-lru` and not `noeviction`"]);
}

#[test]
fn a_newer_format_is_refused_and_no_error_shows_a_password() {
    let site = Site::new();
    site.0.command(&["SET", "innkeep:format", "99"]);
    assert!(site.open().is_err_and(|error| error.to_string().contains("a newer Innkeep")));
    site.0.command(&["DEL", "innkeep:format"]);
    site.0.command(&["CONFIG", "SET", "requirepass", "right"]);
    assert!(Database::connect(&format!("{}?pass=right", site.0.url), LEASE).is_ok());
    let refusal =
        Database::connect(&format!("{}?pass=hunter2", site.0.url), LEASE).err().unwrap().to_string();
    assert!(refusal.contains("WRONGPASS") && !refusal.contains("hunter2"), "{refusal}");
    assert_eq!(without_password("rediss://ann:p@ss@host:1/2"), "rediss://host:1/2");
}

#[tokio::test]
async fn a_room_that_is_saved_whole_during_an_outage_replaces_all_that_was_stored_or_waiting() {
    let (mut site, database) = fresh();
    let save = |room, part: &str, replaces_all| {
        let mut store = database.store("inn");
        store
            .stage_room(RoomId(room), Save { replaces_all, parts: [(part.into(), Some(vec![1]))].into() })?;
        store.commit()
    };
    save(1, "stored", true).and(save(2, "other", true)).and(database.flush()).unwrap();
    site.0.kill();
    wait_for(&database, |roster| roster.outage.is_some()).await;
    save(1, "waiting", false).and(save(1, "whole", true)).unwrap();
    site.0.restart();
    wait_for(&database, |roster| roster.outage.is_none()).await;
    for (room, part) in [(1, "whole"), (2, "other")] {
        assert_eq!(database.room_parts("inn", RoomId(room)), Ok(Parts::from([(part.into(), vec![1])])));
    }
}

#[test]
fn a_node_whose_writes_valkey_has_lost_cannot_write_on_top_of_them() {
    let (mut site, database) = fresh();
    database.put_record("kept", &Value::Int(1)).unwrap();
    for words in [&["SAVE"][..], &["CONFIG", "SET", "appendonly", "no"]] {
        site.0.command(words);
    }
    database.put_record("lost", &Value::Int(2)).unwrap();
    site.0.restart();
    while database.record("lost") != Ok(Value::Null) {}
    assert!(database.put_record("on top", &Value::Int(3)).is_err());
    assert!(database.lease().unwrap().is_over());
    assert_eq!(site.open().unwrap().records(""), Ok(vec![("kept".into(), Value::Int(1))]));
}
