//! The file against every kind of damage, a restore against a kill, and the schedule on a virtual clock.

use std::fs;
use std::path::PathBuf;

use innkeep_core::config::Ranged;
use innkeep_core::id::{RoomId, UserId};
use innkeep_core::value::Value;
use innkeep_store::{Database, Item};
use jiff::{SignedDuration, Timestamp};
use sha2::{Digest, Sha256};
use tempfile::{TempDir, tempdir};

use super::file::{Reader, Unusable};
use super::jobs::Backups;
use super::progress::Meter;
use super::replacing::{finish_restore, note};
use super::shelf::Shelf;
use super::{check, contents};
use crate::settings::{Flags, LiveSettings, Settings};

const START: Timestamp = Timestamp::constant(1_800_000_000, 0);

struct Folder {
    database: Database,
    dir: TempDir,
}

impl Folder {
    fn new() -> Self {
        let dir = tempdir().unwrap();
        Self { database: Database::open(dir.path(), 1 << 20).unwrap(), dir }
    }

    /// Stores something of every kind, all of which tells of `age`.
    fn fill(&self, age: u8) {
        let (database, value) = (&self.database, Value::Int(age.into()));
        let mut store = database.store("arcade");
        store.set("scores", "ann", &value).unwrap();
        store.set("scores", &format!("only {age}"), &value).unwrap();
        store.commit().unwrap();
        database.put_room_parts("arcade", RoomId(age.into()), [("h", Some(&[age][..]))]).unwrap();
        database.put_record(&format!("zones/clock/{age}"), &value).unwrap();
        database.put_record("admin/account/1/ada", &value).unwrap();
    }

    fn back_up(&self, name: &str) -> PathBuf {
        let mut draft = self.shelf().draft().unwrap();
        contents::write(&self.database, &mut draft, START, &Meter::default()).unwrap();
        self.shelf().keep(draft, name).unwrap();
        self.shelf().find(name).unwrap()
    }

    fn shelf(&self) -> Shelf {
        Shelf::of(self.dir.path())
    }

    fn items(&self) -> Vec<Item> {
        self.database.cut().unwrap().map(Result::unwrap).collect()
    }

    fn server(&self, hours: u32, kept: u32) -> Backups {
        let data = self.dir.path().to_owned();
        let settings =
            Settings { data, backup_hours: Ranged(hours), backups_kept: Ranged(kept), ..<_>::default() };
        let settings = LiveSettings::new(Flags::only_dir(self.dir.path()), settings, |_| {});
        Backups::new(self.database.clone(), settings).unwrap()
    }
}

#[test]
fn a_file_gives_back_every_item_but_logins_and_dashboard_sessions() {
    let folder = Folder::new();
    folder.fill(1);
    folder.database.set_room_aside("arcade", RoomId(1)).unwrap();
    folder.fill(2);
    let expected = folder.items();
    folder.database.save_login("arcade", UserId(1), b"counts").unwrap();
    folder.database.put_record("admin/session/1/abc", &Value::Int(1)).unwrap();

    let (path, meter, mut items) = (folder.back_up("a.backup"), Meter::default(), Vec::new());
    let reader = Reader::open(&path, &meter).unwrap();
    assert_eq!(reader.head.created(), START);
    let keep = |item| {
        items.push(item);
        Ok::<_, Unusable>(())
    };
    reader.each(keep).unwrap();
    assert_eq!(items, expected);
    assert_eq!(Some(meter.read().bytes), meter.read().total_bytes);
}

#[test]
fn every_flipped_bit_every_cut_and_every_addition_is_noticed() {
    let folder = Folder::new();
    folder.fill(1);
    let path = folder.back_up("a.backup");
    let whole = fs::read(&path).unwrap();
    let verdict = |bytes: &[u8]| {
        fs::write(&path, bytes).unwrap();
        check(&path, &Meter::default()).map(drop)
    };
    assert!(verdict(&whole).is_ok());
    for at in 0..whole.len() {
        assert!(verdict(&whole[..at]).is_err(), "cut at {at}");
        assert!(verdict(&[&whole[..=at], &[0], &whole[at + 1..]].concat()).is_err(), "added after {at}");
        for bit in 0..8 {
            let mut flipped = whole.clone();
            flipped[at] ^= 1 << bit;
            assert!(verdict(&flipped).is_err(), "bit {bit} at {at}");
        }
    }
    assert!(matches!(verdict(&whole.repeat(2)), Err(Unusable::Damaged(_))));
    assert!(matches!(verdict(b"PK\x03\x04"), Err(Unusable::Foreign)));
    assert!(matches!(verdict(b"innkeep backup\n\0\0\0\x02"), Err(Unusable::Newer(2))));
}

#[test]
fn a_file_with_a_true_checksum_is_still_held_to_the_format() {
    let (dir, head) = (tempdir().unwrap(), br#"{"created_ms":0,"innkeep":"0"}"#);
    let verdict = |items: &[u8]| {
        let mut file = [&b"innkeep backup\n\0\0\0\x01\0\0\0"[..], &[head.len() as u8], head].concat();
        std::io::copy(&mut flate2::read::GzEncoder::new(items, <_>::default()), &mut file).unwrap();
        file.extend(Sha256::digest(&file));
        fs::write(dir.path().join("file"), file).unwrap();
        check(&dir.path().join("file"), &Meter::default())
            .map_or_else(|fault| fault.to_string(), |_| "whole".into())
    };
    for (items, expected) in [
        (&b"\x02\0\0\0\x01k\0\0\0\x01\x07\0"[..], "whole"),
        (b"\x02\0\0\0\x01k\0\0\0\x01\x07", "it ends too soon"),
        (b"\x02\0\0\0\x01\xFF\0\0\0\x01\x07\0", "a name is not text"),
        (b"\x02\xFF\xFF\xFF\xFF", "a length is impossible"),
        (b"\x63", "an item is of no known kind"),
        (b"\0\0", "something follows its end"),
    ] {
        assert!(verdict(items).ends_with(expected), "{items:?}: {}", verdict(items));
    }
}

#[test]
fn a_restore_that_was_cut_short_is_finished_or_else_undone_or_else_keeps_the_server_from_starting() {
    let folder = Folder::new();
    let (database, data) = (&folder.database, folder.dir.path());
    folder.fill(1);
    let wanted = folder.back_up("wanted.backup");
    let last_id = database.next_id().unwrap();
    database.put_record("admin/account/1/ada", &Value::Int(2)).unwrap();
    let restored = folder.items();
    folder.fill(2);
    let (fallback, undone) = (folder.back_up("fallback.backup"), folder.items());
    let interrupt = || {
        note(database, ["wanted.backup", "fallback.backup"]).unwrap();
        database.clear_games().unwrap();
        database.put_room_parts("arcade", RoomId(99), [("half", Some(&[0][..]))]).unwrap();
    };

    interrupt();
    finish_restore(database, data).unwrap();
    assert_eq!(folder.items(), restored);

    interrupt();
    fs::write(wanted, "damaged meanwhile").unwrap();
    finish_restore(database, data).unwrap();
    assert_eq!(folder.items(), undone);
    assert!(database.next_id().unwrap() > last_id);

    interrupt();
    fs::remove_file(fallback).unwrap();
    for _ in 0..2 {
        assert!(finish_restore(database, data).unwrap_err().to_string().contains("fallback.backup is gone"));
    }
}

fn at(minutes: i64) -> Timestamp {
    START + SignedDuration::from_mins(minutes)
}

/// The minutes at which a backup was tried.
fn run(backups: &Backups, minutes: std::ops::Range<i64>) -> Vec<i64> {
    let number = || backups.job().map(|job| job.number);
    let is_tried = |minute: &i64| {
        let before = number();
        backups.keep_schedule(at(*minute));
        number() != before
    };
    minutes.filter(is_tried).collect()
}

#[test]
fn the_schedule_holds_across_restarts_and_deletes_only_its_own_oldest() {
    let folder = Folder::new();
    let others = ["2020-01-01-000000-000-manual.backup", "0-kept-2020-01-01-000000-000-scheduled.backup"];
    others.iter().for_each(|name| drop(folder.back_up(name)));
    assert_eq!(run(&folder.server(0, 2), 0..500), [0; 0]);
    assert_eq!(run(&folder.server(2, 2), 0..150), [0, 120]);
    assert_eq!(run(&folder.server(2, 2), 160..250), [240]);
    assert_eq!(run(&folder.server(1, 2), 1000..1100), [1000, 1060]);
    let newest = ["2027-01-16-014000-000-scheduled.backup", "2027-01-16-004000-000-scheduled.backup"];
    assert_eq!(folder.shelf().names().unwrap(), [newest, others].concat());

    assert_eq!(run(&folder.server(1, 1), 0..30), [0], "after the clock was set back");
    assert_eq!(folder.shelf().names().unwrap()[0], "2027-01-15-080000-000-scheduled.backup");
}

#[test]
fn a_scheduled_backup_that_fails_is_shown_and_tried_again() {
    let folder = Folder::new();
    let (backups, obstacle) = (folder.server(24, 2), folder.dir.path().join("backups"));
    fs::write(&obstacle, "no folder").unwrap();
    assert_eq!(run(&backups, 0..25), [0, 10, 20]);
    assert!(backups.failure().unwrap().contains("cannot write to `backups`"));
    fs::remove_file(obstacle).unwrap();
    assert_eq!(run(&backups, 25..100), [30]);
    assert_eq!((backups.failure(), backups.next_scheduled(at(100))), (None, Some(at(30 + 24 * 60))));
}
