//! The thread that moves recordings from their spools to their files, and keeps the folder within its size.

use std::collections::BTreeMap;
use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant, SystemTime};

use innkeep_core::id::RoomId;
use innkeep_core::replay::{Chain, Label, Stopped};
use jiff::Timestamp;
use parking_lot::Mutex;
use tracing::warn;

use super::shelf::{ENDING, Shelf, Shelved};
use super::spool::Spool;

/// A crash loses about this much of a recording.
const ROUND_TIME: Duration = Duration::from_secs(1);

pub(super) enum Job {
    Begin(Arc<Spool>),
    Hurry,
    /// Answered once all that was recorded before it is written.
    Sync(Sender<()>),
}

pub(super) struct Writer {
    folder: PathBuf,
    shelf: Arc<Mutex<Shelf>>,
    max_bytes: Box<dyn Fn() -> u64 + Send>,
    /// By file name.
    running: BTreeMap<String, Running>,
    last_named_ms: u64,
}

struct Running {
    spool: Arc<Spool>,
    /// `None` until the file is made.
    chain: Option<Chain>,
    bytes: u64,
}

impl Writer {
    pub fn new(folder: PathBuf, shelf: Arc<Mutex<Shelf>>, max_bytes: Box<dyn Fn() -> u64 + Send>) -> Self {
        Self { folder, shelf, max_bytes, running: BTreeMap::new(), last_named_ms: 0 }
    }

    pub fn run(mut self, jobs: Receiver<Job>) {
        match Shelf::read(&self.folder) {
            Ok(shelf) => *self.shelf.lock() = shelf,
            Err(error) => warn!("cannot read {}: {error}", self.folder.display()),
        }
        let mut next_round = Instant::now();
        loop {
            let first = match jobs.recv_timeout(next_round.saturating_duration_since(Instant::now())) {
                Err(RecvTimeoutError::Disconnected) => return self.round(),
                first => first.ok(),
            };
            let (mut is_due, mut waiting) = (Instant::now() >= next_round, Vec::new());
            for job in first.into_iter().chain(jobs.try_iter()) {
                match job {
                    Job::Begin(spool) => self.begin(spool),
                    Job::Hurry => is_due = true,
                    Job::Sync(done) => waiting.push(done),
                }
            }
            if is_due || !waiting.is_empty() {
                self.round();
                next_round = Instant::now() + ROUND_TIME;
            }
            for done in waiting {
                done.send(()).ok();
            }
        }
    }

    fn begin(&mut self, spool: Arc<Spool>) {
        let name = self.name_for(&spool.label);
        self.running.insert(name, Running { spool, chain: None, bytes: 0 });
    }

    /// No two are alike, and they sort in the order in which they began.
    fn name_for(&mut self, label: &Label) -> String {
        self.last_named_ms = label.started_ms.max(self.last_named_ms + 1);
        let time = Timestamp::from_millisecond(self.last_named_ms as i64).unwrap_or_default();
        format!("{}-{}{ENDING}", time.strftime("%Y%m%d-%H%M%S%.3f"), RoomId(label.room))
    }

    fn round(&mut self) {
        self.running.retain(|name, running| {
            let (entries, mut is_over) = running.spool.take();
            if !entries.is_empty() {
                match running.write(&self.folder, name, &entries) {
                    Ok(file) => self.shelf.lock().put(name.clone(), file),
                    Err(error) => {
                        running.spool.log_end(format_args!("cannot write recordings/{name}: {error}"));
                        running.spool.stop(Stopped::Failed);
                        is_over = true;
                    }
                }
            }
            if is_over {
                self.shelf.lock().note_finished(name);
            }
            !is_over
        });
        let oldest = self.shelf.lock().trim((self.max_bytes)());
        for name in oldest {
            self.running.remove(&name).into_iter().for_each(|running| running.spool.stop(Stopped::Deleted));
            if let Err(error) = delete(&self.folder.join(&name)) {
                warn!("cannot delete recordings/{name}: {error}");
            }
        }
    }
}

impl Running {
    /// Opens the file each time, so that a thousand recordings hold no file handles.
    fn write(&mut self, folder: &Path, name: &str, entries: &[u8]) -> io::Result<Shelved> {
        let (mut file, (mut chain, mut bytes)) = match self.chain {
            Some(chain) => (File::options().append(true).open(folder.join(name))?, (chain, Vec::new())),
            None => (create(folder, name)?, Chain::begin(&self.spool.label)),
        };
        bytes.extend(chain.block(entries));
        if let Err(error) = file.write_all(&bytes) {
            if self.chain.is_none() {
                delete(&folder.join(name)).ok();
            }
            return Err(error);
        }
        (self.chain, self.bytes) = (Some(chain), self.bytes + bytes.len() as u64);
        self.spool.note_size(self.bytes);
        let label = Some(self.spool.label.clone());
        Ok(Shelved { label, bytes: self.bytes, written_at: SystemTime::now(), chain: self.chain })
    }
}

/// For its owner alone, since it holds all of a room's secrets.
fn create(folder: &Path, name: &str) -> io::Result<File> {
    let (mut builder, mut options) = (DirBuilder::new(), File::options());
    #[cfg(unix)]
    {
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    }
    builder.recursive(true).create(folder)?;
    options.write(true).create_new(true).open(folder.join(name))
}

pub(super) fn delete(path: &Path) -> io::Result<()> {
    fs::remove_file(path)
        .or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
