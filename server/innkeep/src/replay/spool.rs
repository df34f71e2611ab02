//! What rooms have recorded and the writer has not yet taken. A room never waits for more than a copy.

use std::mem::take;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::Sender;

use innkeep_core::id::RoomId;
use innkeep_core::replay::{Label, MAX_BLOCK_BYTES, Reel, Stopped};
use parking_lot::Mutex;
use tracing::warn;

use super::writer::Job;

/// Of all rooms together. Past it, the disk is too slow.
pub(super) const MAX_BACKLOG_BYTES: usize = 64 << 20;
/// With this much waiting for one file, the writer does not wait for its next round.
const HURRY_BYTES: usize = 128 << 10;

pub(super) struct Spool {
    pub label: Label,
    /// The bytes in all spools.
    backlog: Arc<AtomicUsize>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    waiting: Vec<u8>,
    file_bytes: u64,
    stopped: Option<Stopped>,
    is_over: bool,
}

impl Spool {
    pub fn new(label: Label, backlog: Arc<AtomicUsize>) -> Arc<Self> {
        Arc::new(Self { label, backlog, state: Mutex::default() })
    }

    /// Gives what is waiting, and whether that is the last.
    pub fn take(&self) -> (Vec<u8>, bool) {
        let mut state = self.state.lock();
        self.backlog.fetch_sub(state.waiting.len(), Ordering::Relaxed);
        (take(&mut state.waiting), state.is_over)
    }

    pub fn note_size(&self, file_bytes: u64) {
        self.state.lock().file_bytes = file_bytes;
    }

    /// Drops what is waiting, and takes no more.
    pub fn stop(&self, why: Stopped) {
        self.state.lock().stopped.get_or_insert(why);
        self.take();
    }

    pub fn log_end(&self, cause: impl std::fmt::Display) {
        let (zone, room) = (self.label.zone.as_str(), RoomId(self.label.room));
        warn!(zone, room = %room, "the room's recording has ended: {cause}");
    }
}

/// A room's end of a spool.
pub(super) struct Feed {
    pub spool: Arc<Spool>,
    pub jobs: Sender<Job>,
}

impl Reel for Feed {
    fn write(&mut self, entries: &[u8]) -> Result<u64, Stopped> {
        let mut state = self.spool.state.lock();
        if let Some(stopped) = state.stopped {
            return Err(stopped);
        }
        let (before, after) = (state.waiting.len(), state.waiting.len() + entries.len());
        if self.spool.backlog.load(Ordering::Relaxed) > MAX_BACKLOG_BYTES || after > MAX_BLOCK_BYTES {
            state.stopped = Some(Stopped::Failed);
            self.spool.log_end("the disk does not keep up");
            return Err(Stopped::Failed);
        }
        state.waiting.extend_from_slice(entries);
        self.spool.backlog.fetch_add(entries.len(), Ordering::Relaxed);
        if before < HURRY_BYTES && after >= HURRY_BYTES {
            self.jobs.send(Job::Hurry).ok();
        }
        Ok(state.file_bytes)
    }
}

impl Drop for Feed {
    fn drop(&mut self) {
        self.spool.state.lock().is_over = true;
    }
}
