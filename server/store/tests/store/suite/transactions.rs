//! The store as rooms and the server use it.

use std::sync::Barrier;
use std::thread;

use innkeep_core::store::{Commit, Page, Store, StoreError};
use innkeep_core::value::Value;
use innkeep_store::{MAX_KEY_BYTES, MAX_PAGE_ENTRIES, MAX_TRANSACTION_KEYS};

use super::fresh;

const EVERYTHING: Page = Page { prefix: "", after: None, limit: MAX_PAGE_ENTRIES };

fn keys(store: &mut dyn Store, collection: &str, page: Page) -> Vec<String> {
    store.list(collection, page).unwrap().into_iter().map(|(key, _)| key.into()).collect()
}

fn is_too_large<T>(outcome: Result<T, StoreError>) -> bool {
    matches!(outcome, Err(StoreError::TooLarge(_)))
}

#[test]
fn rooms_that_read_change_and_write_one_key_lose_no_update() {
    let (_site, database) = fresh();
    thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                let mut store = database.store("arcade");
                for _ in 0..250 {
                    let count = store.get("counts", "all").unwrap().as_i64().unwrap_or(0);
                    store.set("counts", "all", &Value::Int(count + 1)).unwrap();
                    store.commit().unwrap();
                }
            });
        }
    });
    assert_eq!(database.store("arcade").get("counts", "all"), Ok(Value::Int(2000)));
}

#[test]
fn in_a_circle_of_waits_exactly_one_is_refused() {
    for size in [2, 5] {
        let (_site, database) = fresh();
        let all_hold_one = Barrier::new(size);
        let take_two = |first: usize| {
            let mut store = database.store("arcade");
            store.get("forks", &first.to_string()).unwrap();
            all_hold_one.wait();
            store.get("forks", &((first + 1) % size).to_string()).err()
        };
        let refusals: Vec<_> = thread::scope(|scope| {
            let threads: Vec<_> = (0..size).map(|first| scope.spawn(move || take_two(first))).collect();
            threads.into_iter().filter_map(|thread| thread.join().unwrap()).collect()
        });
        assert_eq!(refusals, [StoreError::Busy]);
    }
}

#[test]
fn a_wait_gives_up_and_a_dropped_store_lets_go_without_writing() {
    let (_site, database) = fresh();
    let (mut holder, mut waiter) = (database.store("arcade"), database.store("arcade"));
    holder.set("bank", "ann", &Value::Int(5)).unwrap();
    assert_eq!(waiter.get("bank", "ann"), Err(StoreError::Busy));
    assert!(keys(&mut *waiter, "bank", EVERYTHING).is_empty());
    drop(holder);
    assert_eq!(waiter.get("bank", "ann"), Ok(Value::Null));
}

#[test]
fn discarded_writes_stay_out_of_the_next_transaction() {
    let (_site, database) = fresh();
    let mut store = database.store("arcade");
    store.set("bank", "ann", &Value::Int(5)).unwrap();
    assert_eq!(store.get("bank", "ann"), Ok(Value::Int(5)));
    assert_eq!(store.discard(), Commit(0));
    store.set("bank", "bob", &Value::Int(1)).unwrap();
    assert_eq!(store.commit(), Ok(Commit(1)));
    assert_eq!(store.commit(), Ok(Commit(0)), "an untouched transaction rests on nothing");
    assert_eq!(keys(&mut *store, "bank", EVERYTHING), ["bob"]);
    assert_eq!(store.commit(), Ok(Commit(1)), "a list rests on the newest commit");
}

#[test]
fn zones_collections_and_records_are_apart_however_they_are_named() {
    let (_site, database) = fresh();
    let places = [("a", "bc", "d"), ("ab", "c", "d"), ("a", "b", "cd"), ("b", "bc", "d"), ("a", "", "bcd")];
    let mut stores = places.map(|(zone, ..)| database.store(zone));
    for (n, (store, (_, collection, key))) in (0..).zip(stores.iter_mut().zip(places)) {
        store.set(collection, key, &Value::Int(n)).unwrap();
    }
    for store in &mut stores {
        store.commit().unwrap();
    }
    for (n, (store, (_, collection, key))) in (0..).zip(stores.iter_mut().zip(places)) {
        assert_eq!(store.list(collection, EVERYTHING), Ok(vec![(key.into(), Value::Int(n))]));
    }
    database.next_id().unwrap();
    assert_eq!(database.records(""), Ok(vec![]));
}

#[test]
fn a_list_pages_through_stored_keys_and_own_writes() {
    let (_site, database) = fresh();
    let mut store = database.store("arcade");
    for key in ["a1", "b", "b1", "b2", "b4", "bé", "c1"] {
        store.set("items", key, &true.into()).unwrap();
    }
    store.commit().unwrap();
    database.flush().unwrap();
    store.set("items", "b2", &Value::Null).unwrap();
    store.set("items", "b3", &true.into()).unwrap();

    let cases: [(&str, Option<&str>, usize, &[&str]); 7] = [
        ("b", None, 10, &["b", "b1", "b3", "b4", "bé"]),
        ("b", Some("a"), 3, &["b", "b1", "b3"]),
        ("b", Some("b"), 1, &["b1"]),
        ("b", Some("b3"), 10, &["b4", "bé"]),
        ("b", Some("c"), 10, &[]),
        ("", Some("bé"), 10, &["c1"]),
        ("", None, 0, &[]),
    ];
    for (prefix, after, limit, expected) in cases {
        let page = Page { prefix, after, limit };
        assert_eq!(keys(&mut *store, "items", page), expected, "{page:?}");
    }
}

#[test]
fn a_transaction_and_a_page_have_limits() {
    let (_site, database) = fresh();
    let mut store = database.store("arcade");
    assert!(is_too_large(store.get("items", &"k".repeat(MAX_KEY_BYTES + 1))));
    assert!(is_too_large(store.list("items", Page { limit: MAX_PAGE_ENTRIES + 1, ..EVERYTHING })));
    for n in 0..MAX_TRANSACTION_KEYS {
        store.get("items", &n.to_string()).unwrap();
    }
    assert!(is_too_large(store.get("items", "one more")));
    store.discard();

    let three_megabytes = Value::Bytes(vec![7; 3 << 20]);
    for key in ["a", "b", "c", "d", "e", "a"] {
        store.set("maps", key, &three_megabytes).unwrap();
    }
    assert!(is_too_large(store.set("maps", "f", &three_megabytes)));
    store.commit().unwrap();
    store.set("maps", "f", &three_megabytes).unwrap();
    assert!(is_too_large(store.list("maps", EVERYTHING)));
}

#[tokio::test]
async fn a_commit_is_announced_when_it_is_on_disk() {
    let (_site, database) = fresh();
    let mut store = database.store("arcade");
    store.set("bank", "ann", &Value::Int(5)).unwrap();
    let commit = store.commit().unwrap();
    assert!(!database.durable().wait_for(|durable| durable.up_to >= commit).await.unwrap().failed);
}

#[test]
fn values_records_and_ids_outlast_reopening() {
    let (site, database) = fresh();
    let kinds = [Value::List(vec![]), Value::empty_map(), Value::Float(2.0), Value::Int(2), Value::Null];
    let value = Value::map([("kinds", kinds.into_iter().collect()), ("bytes", Value::Bytes(vec![0, 255]))]);
    for key in ["admin/a", "admin/b", "other"] {
        database.put_record(key, &value).unwrap();
    }
    database.put_record("admin/a", &Value::Null).unwrap();
    assert!((1..=2500).all(|id| database.next_id() == Ok(id)));
    let mut store = database.store("arcade");
    store.set("items", "all", &value).unwrap();
    store.commit().unwrap();
    drop((store, database));

    let database = site.open().unwrap();
    assert_eq!(database.store("arcade").get("items", "all"), Ok(value.clone()));
    assert_eq!(database.record("admin/a"), Ok(Value::Null));
    assert_eq!(database.records("admin/"), Ok(vec![("admin/b".into(), value)]));
    assert!(database.next_id().unwrap() > 2500);
}

#[test]
fn in_a_circle_of_waits_the_one_who_insists_is_never_refused() {
    let (_site, database) = fresh();
    for _ in 0..50 {
        let both_hold_one = Barrier::new(2);
        let take_two = |keys: [&str; 2], insists: bool| {
            let mut store = database.store("arcade");
            if insists {
                store.insist();
            }
            store.get("forks", keys[0]).unwrap();
            both_hold_one.wait();
            store.get("forks", keys[1]).err()
        };
        let refusals = thread::scope(|scope| {
            let meek = scope.spawn(|| take_two(["a", "b"], false));
            [take_two(["b", "a"], true), meek.join().unwrap()]
        });
        assert_eq!(refusals, [None, Some(StoreError::Busy)]);
    }
}
