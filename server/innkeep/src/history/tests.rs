//! What the history keeps, and what makes way.

use tempfile::TempDir;

use super::*;
use crate::folder::GameFolder;

fn open() -> (TempDir, History) {
    let dir = TempDir::new().unwrap();
    let history = History::new(Database::open(&dir.path().join("data"), 1 << 20).unwrap());
    (dir, history)
}

fn bundle(name: &str, script: impl ToString, data: &[u8]) -> Bundle {
    let files = [("main.lua", script.to_string().into_bytes()), ("data.bin", data.to_vec())];
    let files = files.map(|(path, bytes)| (format!("extensions/{name}/{path}"), bytes));
    Bundle { name: Name::new(name).unwrap(), files: files.into() }
}

fn piece_sizes(history: &History) -> Vec<usize> {
    let pieces = history.0.database.records(CONTENTS).unwrap().into_iter();
    pieces.map(|(_, piece)| if let Value::Bytes(bytes) = piece { bytes.len() } else { usize::MAX }).collect()
}

#[test]
fn old_versions_make_way_but_not_the_last_that_loaded_and_a_shared_file_is_kept_once() {
    let (_dir, history) = open();
    let data: Vec<u8> = (0..300_000u32).map(|n| (n % 251) as u8).collect();
    let good = bundle("tag", "good", &data);
    history.keep(&good, Origin::Folder, None, true).unwrap();
    for n in 0..MAX_VERSIONS + 10 {
        history.keep(&bundle("tag", n, &data), Origin::Edited, Some("Ada"), false).unwrap();
    }

    let numbers: Vec<u64> = history.entries(&good.name).unwrap().iter().map(|entry| entry.number).collect();
    assert_eq!(numbers, [1].into_iter().chain(13..=111).collect::<Vec<_>>());
    assert_eq!(history.bundle(&good.name, &good.version().to_string()).unwrap(), Some(good));
    let sizes = piece_sizes(&history);
    assert_eq!(sizes.len(), 4 + 2 * MAX_VERSIONS, "the data's pieces, and a script and a manifest for each");
    assert!(sizes.iter().all(|&bytes| bytes < 100 << 10));
}

#[test]
fn large_versions_make_way_by_their_bytes_unless_a_room_runs_them() {
    let (_dir, history) = open();
    history.keep(&bundle("tag", "", b""), Origin::Folder, None, true).unwrap();
    let first = history.newest(&Name::new("tag").unwrap()).unwrap().unwrap();
    let mut entries: Vec<_> =
        (1..=7).map(|n| Entry { number: n, version: n.to_string(), ..first.clone() }).collect();
    let large = |n: u8| {
        let mut blob = Blob::of(&[n]);
        blob.bytes = 15 << 20;
        BTreeSet::from([blob])
    };
    let left = prune(&mut entries, (1..=7).map(large).collect(), &["2".into()]);
    assert_eq!(entries.iter().map(|entry| entry.number).collect::<Vec<_>>(), [2, 5, 6, 7]);
    assert_eq!(left, [2, 5, 6, 7].into_iter().flat_map(large).collect());
}

#[test]
fn the_oldest_of_too_many_deleted_extensions_is_forgotten_whole() {
    let (dir, history) = open();
    for n in 0..=MAX_DELETED {
        history.keep(&bundle(&format!("gone{n:03}"), n, b""), Origin::Folder, None, true).unwrap();
    }
    history.record(&Scan::default());
    assert_eq!(history.newest_of_each().unwrap().len(), MAX_DELETED + 1);

    std::fs::create_dir(dir.path().join("extensions")).unwrap();
    std::fs::write(dir.path().join("extensions/tag.lua"), "-- here").unwrap();
    history.record(&GameFolder::new(dir.path()).scan());
    let kept = history.newest_of_each().unwrap();
    assert!(kept.contains_key("tag") && kept.contains_key("gone001") && !kept.contains_key("gone000"));
    assert_eq!(piece_sizes(&history).len(), 2 * (MAX_DELETED + 1));
}
