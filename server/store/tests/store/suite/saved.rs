//! Saved rooms and logins, and the whole store read at one moment and written back.

use std::collections::BTreeMap;

use innkeep_core::id::{RoomId, UserId};
use innkeep_core::snapshot::{Parts, Save};
use innkeep_core::value::Value;
use innkeep_core::value::codec::from_msgpack;
use innkeep_store::{Database, Item, MAX_TRANSACTION_BYTES, Place};
use proptest::collection::vec;
use proptest::prelude::*;

use super::{Site, fresh};

fn parts(parts: &[(&str, &str)]) -> Parts {
    parts.iter().map(|(name, text)| (name.to_string(), text.as_bytes().to_vec())).collect()
}

fn changes(parts: Parts) -> Save {
    Save { replaces_all: false, parts: parts.into_iter().map(|(name, bytes)| (name, Some(bytes))).collect() }
}

fn save(database: &Database, zone: &str, room: u64, save: Save) {
    let mut store = database.store(zone);
    store.stage_room(RoomId(room), save).unwrap();
    store.commit().unwrap();
}

fn set(database: &Database, entries: impl IntoIterator<Item = (String, Value)>) {
    let mut store = database.store("arcade");
    entries.into_iter().for_each(|(key, value)| store.set("things", &key, &value).unwrap());
    store.commit().unwrap();
}

fn items(database: &Database) -> Vec<Item> {
    database.cut().unwrap().map(Result::unwrap).collect()
}

#[test]
fn a_rooms_parts_are_committed_or_dropped_with_the_handlers_writes_and_count_against_no_limit() {
    let (_site, database) = fresh();
    let mut store = database.store("arcade");
    store.stage_room(RoomId(1), changes(parts(&[("dropped", "x")]))).unwrap();
    store.discard();

    let large = Value::Text("x".repeat(MAX_TRANSACTION_BYTES - 100).into());
    let saved = parts(&[("h", &"y".repeat(1000))]);
    store.set("things", "large", &large).unwrap();
    store.stage_room(RoomId(1), changes(saved.clone())).unwrap();
    assert_eq!(database.saved_rooms("arcade"), Ok(vec![]));
    assert_eq!(store.commit().unwrap().0, 1);
    assert_eq!(database.room_parts("arcade", RoomId(1)), Ok(saved));
    assert!(database.peek("arcade", "things", "large") == Ok(large));
}

#[test]
fn rooms_are_listed_replaced_deleted_and_set_aside_each_by_itself() {
    let (_site, database) = fresh();
    let whole = parts(&[("e1", "entity"), ("h", "head"), ("hm1", "member"), ("s", "state")]);
    for (zone, room) in [("a", 0), ("a", 1), ("a", 16), ("a", 255), ("a", u64::MAX), ("ab", 1)] {
        save(&database, zone, room, changes(whole.clone()));
    }
    assert_eq!(database.header_parts("a", RoomId(1)), Ok(parts(&[("h", "head"), ("hm1", "member")])));

    save(&database, "a", 1, Save { replaces_all: true, ..changes(parts(&[("h", "new")])) });
    assert_eq!(database.room_parts("a", RoomId(1)), Ok(parts(&[("h", "new")])));
    database.delete_room("a", RoomId(16)).unwrap();
    let first = database.set_room_aside("a", RoomId(0)).unwrap();
    save(&database, "a", 0, changes(parts(&[("h", "again")])));
    let second = database.set_room_aside("a", RoomId(0)).unwrap();

    assert_eq!(database.saved_rooms("a"), Ok([1, 255, u64::MAX].map(RoomId).into()));
    assert_eq!(database.zones_with_rooms(), Ok(vec!["ab".into(), "a".into()]));
    assert_eq!(database.room_parts("ab", RoomId(1)).as_ref(), Ok(&whole));
    assert_eq!(database.parts_aside(&first), Ok(whole));
    assert_eq!(database.rooms_aside(), Ok(vec![first, second]));
    assert_eq!(database.stored_zones(), Ok(vec![]));
}

#[test]
fn a_login_of_any_length_comes_back_as_it_was_last_saved() {
    let (_site, database) = fresh();
    let long: Vec<u8> = (0..1_200_000_u32).map(|n| (n % 251) as u8).collect();
    for (user, bytes) in [(7, &long[..]), (0, &[]), (300, &long), (7, b"short")] {
        database.save_login("a", UserId(user), bytes).unwrap();
    }
    database.save_login("ab", UserId(1), b"other").unwrap();
    let expected = vec![(UserId(0), vec![]), (UserId(7), b"short".into()), (UserId(300), long)];
    assert!(database.saved_logins("a") == Ok(expected));
    database.delete_logins("a").unwrap();
    assert_eq!(["a", "ab"].map(|zone| database.saved_logins(zone).unwrap().len()), [0, 1]);
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(8))]

    #[test]
    fn a_cut_holds_its_moment_whatever_is_written_ahead_of_it_or_behind(
        rounds in vec((0..400_usize, vec((0..2000, any::<Option<i32>>()), 1..200)), 1..8),
    ) {
        let (_site, database) = fresh();
        let then: BTreeMap<_, _> = (0..2000).step_by(2).map(|n| (format!("{n:04}"), Value::Int(n))).collect();
        set(&database, then.clone());
        let (mut cut, mut seen) = (database.cut().unwrap(), Vec::new());
        for (stride, writes) in rounds {
            let value = |number: Option<i32>| number.map_or(Value::Null, |number| Value::Int(number.into()));
            set(&database, writes.into_iter().map(|(n, number)| (format!("{n:04}"), value(number))));
            database.flush().unwrap();
            seen.extend(cut.by_ref().take(stride));
        }
        let seen = seen.into_iter().chain(cut).map(|item| match item.unwrap() {
            Item { place: Place::Entry { key, .. }, bytes } => (key.into(), from_msgpack(&bytes).unwrap()),
            other => panic!("{other:?}"),
        });
        prop_assert_eq!(seen.collect::<Vec<_>>(), then.into_iter().collect::<Vec<_>>());
    }
}

#[test]
fn a_database_that_is_being_filled_is_refused_until_it_holds_all_but_the_logins() {
    let (_site, source) = fresh();
    set(&source, [("".into(), Value::Int(1)), ("é".into(), Value::Int(2))]);
    source.put_record("a/record", &Value::Bool(true)).unwrap();
    save(&source, "arcade", 5, changes(parts(&[("h", "unreadable")])));
    source.set_room_aside("arcade", RoomId(5)).unwrap();
    save(&source, "arcade", 5, changes(parts(&[("h", "head"), ("s", "")])));
    source.save_login("arcade", UserId(1), b"counts").unwrap();

    let site = Site::new();
    let mut interrupted = site.fill().unwrap();
    interrupted.loading.put(Item { place: Place::Record { key: "stray".into() }, bytes: vec![1] }).unwrap();
    interrupted.loading.flush().unwrap();
    assert!(site.fill().is_err_and(|error| error.to_string().contains(" stop ")));
    drop(interrupted);
    assert!(site.open().is_err_and(|error| error.to_string().contains("has not finished")));

    let mut filling = site.fill().unwrap();
    items(&source).into_iter().for_each(|item| filling.loading.put(item).unwrap());
    filling.finish().unwrap();
    assert!(site.fill().is_err_and(|error| error.to_string().contains("empty")));
    let filled = site.open().unwrap();
    assert_eq!((items(&filled), items(&filled).len()), (items(&source), 7));
    assert_eq!(filled.saved_logins("arcade"), Ok(vec![]));
    assert!(filled.next_id().unwrap() > source.next_id().unwrap());
}
