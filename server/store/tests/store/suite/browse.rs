//! The store as the admin API uses it.

use std::thread;

use innkeep_core::value::{Text, Value};
use innkeep_store::Database;

use super::fresh;

fn fill(database: &Database, zone: &str, collection: &str, count: u32) {
    let mut store = database.store(zone);
    (0..count).for_each(|n| store.set(collection, &format!("{n:05}"), &n.into()).unwrap());
    store.commit().unwrap();
}

fn keys(database: &Database, collection: &str, prefix: &str, after: Option<&str>) -> Vec<Text> {
    database.walk("arcade", collection, prefix, after).map(|entry| entry.unwrap().0).collect()
}

#[test]
fn records_page_both_ways_from_any_key() {
    let (_site, database) = fresh();
    let names: Vec<String> = (0..3000).map(|n| format!("log/{n:04}")).collect();
    let others = ["log", "loh/0", "a"].into_iter();
    let all = names.iter().map(String::as_str).chain(others);
    database.put_records(&all.map(|key| (key, &Value::Bool(true))).collect::<Vec<_>>()).unwrap();
    let page = |from: Option<&str>, newest_first, limit| -> Vec<String> {
        let page = database.records_page("log/", from, newest_first, limit).unwrap();
        page.into_iter().map(|(key, _)| key.into()).collect()
    };
    assert!(page(None, true, usize::MAX).iter().eq(names.iter().rev()));
    for (from, newest_first, expected) in [
        ("log/0007", true, &["log/0006", "log/0005"][..]),
        ("log/0007", false, &["log/0008", "log/0009"]),
        ("log/0000x", true, &["log/0000"]),
        ("z", true, &["log/2999", "log/2998"]),
        ("z", false, &[]),
        ("a", true, &[]),
    ] {
        assert_eq!(page(Some(from), newest_first, 2), expected, "{from} {newest_first}");
    }
}

#[test]
fn zones_and_collections_are_listed_whatever_their_names() {
    let (_site, database) = fresh();
    database.put_record("own", &true.into()).unwrap();
    for collection in ["", "a", "a/b", "b", "é"] {
        fill(&database, "arcade", collection, 3);
    }
    fill(&database, "arcade2", "", 1);
    assert_eq!(database.stored_zones().unwrap(), ["arcade2", "arcade"]);
    let list = |prefix, after, limit| database.collections("arcade", prefix, after, limit).unwrap();
    assert_eq!(list("", None, 9), ["a/b", "a", "b", "é", ""]);
    assert_eq!(list("", Some("a/b"), 2), ["a", "b"]);
    assert_eq!(list("a", None, 9), ["a/b", "a"]);
    assert!(list("", Some(""), 9).is_empty() && list("a", Some("b"), 9).is_empty());
}

#[test]
fn a_walk_gives_each_entry_once_and_waits_for_no_handler() {
    let (_site, database) = fresh();
    fill(&database, "arcade", "scores", 1000);
    fill(&database, "arcade", "scores2", 1);
    let mut handler = database.store("arcade");
    handler.set("scores", "00001", &Value::Null).unwrap();
    assert_eq!(keys(&database, "scores", "", None), (0..1000).map(|n| format!("{n:05}")).collect::<Vec<_>>());
    assert_eq!(keys(&database, "scores", "0012", Some("00127")), ["00128", "00129"]);
    assert_eq!(database.peek("arcade", "scores", "00001"), Ok(Value::Int(1)));
}

#[test]
fn clearing_takes_one_collection_and_leaves_what_a_handler_holds() {
    let (_site, database) = fresh();
    fill(&database, "arcade", "scores", 1200);
    fill(&database, "arcade", "scores2", 1);
    let (mut stuck, mut other) = (database.store("arcade"), database.store("arcade"));
    stuck.get("scores", "00007").unwrap();
    let mut clearing = database.clearing("arcade", "scores").unwrap();
    other.set("scores", "later", &true.into()).unwrap();
    other.commit().unwrap();
    thread::scope(|scope| {
        scope.spawn(|| {
            while !clearing.is_done() {
                clearing.step().unwrap();
            }
        });
        while !other.get("scores", "00006").unwrap().is_null() {
            other.discard();
        }
        other.discard();
    });
    assert_eq!((clearing.deleted, clearing.held), (1199, 1));
    assert_eq!(keys(&database, "scores", "", None), ["00007", "later"]);
    assert_eq!(keys(&database, "scores2", "", None), ["00000"]);
}
