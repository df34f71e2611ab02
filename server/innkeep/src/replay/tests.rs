//! The folder of recordings: its size, its secrecy, and what becomes of a room whose disk fails it.

use std::fs;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use innkeep_core::config::Name;
use innkeep_core::id::RoomId;
use innkeep_core::replay::{Reel, Stopped};
use parking_lot::Mutex;
use rand::rngs::ChaCha12Rng;
use rand::{Rng, SeedableRng};
use tempfile::TempDir;

use super::spool::MAX_BACKLOG_BYTES;
use super::{Recorder, RecordingError};

fn begin(recorder: &Recorder, room: u64) -> Box<dyn Reel> {
    let utc = Duration::from_secs(1_800_000_000);
    recorder.archive(&Name::new("inn").unwrap()).begin(RoomId(room), "hall", None, utc)
}

/// Bytes that do not compress.
fn noise(kib: usize) -> Vec<u8> {
    let mut bytes = vec![0; kib << 10];
    ChaCha12Rng::seed_from_u64(1).fill_bytes(&mut bytes);
    bytes
}

/// Newest first.
fn rooms(recorder: &Recorder) -> Vec<u64> {
    recorder.list(|_| true, 0, 100).0.into_iter().map(|(_, file)| file.label.unwrap().room).collect()
}

#[test]
fn past_the_limit_the_oldest_files_go_and_those_still_running_go_last() {
    let data = TempDir::new().unwrap();
    let recorder = Recorder::with_limit(data.path(), || 100 << 10).unwrap();
    let mut running = begin(&recorder, 1);
    running.write(&noise(30)).unwrap();
    for room in 2..=5 {
        begin(&recorder, room).write(&noise(30)).unwrap();
        recorder.sync();
    }
    assert_eq!(rooms(&recorder), [5, 4, 1]);
    assert_eq!(fs::read_dir(data.path().join("recordings")).unwrap().count(), 3);

    let file_bytes = running.write(&noise(80)).unwrap();
    assert_eq!(file_bytes >> 10, 30);
    assert_eq!(rooms(&recorder), [0; 0]);
    assert_eq!(running.write(b"more"), Err(Stopped::Deleted));
}

#[test]
fn files_are_for_their_owner_alone_and_are_found_again_at_the_next_start() {
    let data = TempDir::new().unwrap();
    let recorder = Recorder::in_folder(data.path()).unwrap();
    let mut running = begin(&recorder, 7);
    running.write(b"entries").unwrap();
    let name = "20270115-080000.000-r.7.rec";
    assert!(matches!(recorder.delete(name), Err(RecordingError::Running)));
    #[cfg(unix)]
    for (path, mode) in [("recordings".to_owned(), 0o700), (format!("recordings/{name}"), 0o600)] {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(fs::metadata(data.path().join(path)).unwrap().permissions().mode() & 0o777, mode);
    }

    fs::write(data.path().join("recordings/other.rec"), "no recording").unwrap();
    let next = Recorder::in_folder(data.path()).unwrap();
    assert_eq!(rooms(&next), [7]);
    next.delete(name).unwrap();
    assert!(!data.path().join("recordings").join(name).exists());
}

#[test]
fn a_disk_that_fails_ends_that_recording_and_not_the_next() {
    let data = TempDir::new().unwrap();
    let recorder = Recorder::in_folder(data.path()).unwrap();
    fs::write(data.path().join("recordings"), "in the way").unwrap();
    let mut reel = begin(&recorder, 1);
    reel.write(b"entries").unwrap();
    recorder.sync();
    assert_eq!(reel.write(b"more"), Err(Stopped::Failed));

    fs::remove_file(data.path().join("recordings")).unwrap();
    begin(&recorder, 2).write(b"entries").unwrap();
    assert_eq!(rooms(&recorder), [2]);
}

#[test]
fn a_writer_that_is_stuck_ends_the_recording_and_never_holds_up_the_room() {
    let (data, gate, (arrive, arrived)) =
        (TempDir::new().unwrap(), Arc::new(Mutex::new(())), mpsc::channel());
    let shut = gate.lock();
    let recorder = Recorder::with_limit(data.path(), {
        let gate = gate.clone();
        move || {
            arrive.send(()).ok();
            drop(gate.lock());
            u64::MAX
        }
    });
    arrived.recv().unwrap();
    let (mut reel, mib) = (begin(&recorder.unwrap(), 1), vec![0; 1 << 20]);
    let taken = (0..100).take_while(|_| reel.write(&mib).is_ok()).count();
    assert_eq!(taken, (MAX_BACKLOG_BYTES >> 20) + 1);
    assert_eq!(reel.write(b"more"), Err(Stopped::Failed));
    // The writer is left waiting, which spares it packing all of that.
    std::mem::forget(shut);
}
