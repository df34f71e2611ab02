//! The server's recordings: what rooms write to, and what the admin API reads.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicUsize;
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::Duration;

use anyhow::Context;
use innkeep_core::config::Name;
use innkeep_core::extension::Extension;
use innkeep_core::id::RoomId;
use innkeep_core::replay::{Archive, Ending, Files, Label, Reel};
use innkeep_script::Source;
use parking_lot::Mutex;

use super::files_of;
use super::shelf::{Shelf, Shelved};
use super::spool::{Feed, Spool};
use super::writer::{self, Job, Writer};
use crate::folder::Scan;
use crate::settings::LiveSettings;

const FOLDER: &str = "recordings";
const SYNC_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Recorder(Arc<Shared>);

struct Shared {
    folder: PathBuf,
    jobs: Sender<Job>,
    backlog: Arc<AtomicUsize>,
    shelf: Arc<Mutex<Shelf>>,
    /// For as long as any room may run that version.
    sources: Mutex<Vec<(Weak<Extension>, Arc<Source>)>>,
}

#[derive(Debug, thiserror::Error)]
pub enum RecordingError {
    #[error("There is no such recording.")]
    NotFound,
    #[error("The room is still being recorded. Turn `record` off, or wait until the room closes.")]
    Running,
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Recorder {
    pub fn start(settings: LiveSettings) -> anyhow::Result<Self> {
        let data = settings.current().data.clone();
        Self::with_limit(&data, move || u64::from(settings.current().recordings_mb.0) << 20)
    }

    #[cfg(test)]
    pub fn in_folder(data: &Path) -> anyhow::Result<Self> {
        Self::with_limit(data, || u64::MAX)
    }

    pub(super) fn with_limit(
        data: &Path,
        max_bytes: impl Fn() -> u64 + Send + 'static,
    ) -> anyhow::Result<Self> {
        let (folder, shelf, (jobs, queue)) = (data.join(FOLDER), Arc::<Mutex<_>>::default(), mpsc::channel());
        let writer = Writer::new(folder.clone(), shelf.clone(), Box::new(max_bytes));
        let thread = thread::Builder::new().name("recorder".into());
        thread.spawn(move || writer.run(queue)).context("cannot start the recorder's thread")?;
        Ok(Self(Arc::new(Shared { folder, jobs, shelf, backlog: Arc::default(), sources: Mutex::default() })))
    }

    /// Keeps the files of the versions that have loaded. Call it before any room is given one of them.
    pub fn note(&self, scan: &Scan) {
        let mut sources = self.0.sources.lock();
        sources.retain(|(extension, _)| extension.strong_count() > 0);
        for (name, extension) in &scan.extensions {
            let found = scan.found.get(name).and_then(Option::as_ref);
            let found = found.filter(|found| found.outline.version == extension.version);
            let is_new = !sources.iter().any(|(known, _)| known.as_ptr() == Arc::as_ptr(extension));
            sources.extend(
                found.filter(|_| is_new).map(|found| (Arc::downgrade(extension), found.source.clone())),
            );
        }
    }

    /// As [`Self::note`], for a version that has come from another node.
    pub fn keep(&self, extension: &Arc<Extension>, source: Arc<Source>) {
        self.0.sources.lock().push((Arc::downgrade(extension), source));
    }

    pub fn archive(&self, zone: &Name) -> Arc<dyn Archive> {
        Arc::new(ZoneArchive { shared: self.0.clone(), zone: zone.clone() })
    }

    /// Waits, though not for long, until all that has been recorded is in its file.
    pub fn sync(&self) {
        let (done, wait) = mpsc::channel();
        self.0.jobs.send(Job::Sync(done)).ok();
        wait.recv_timeout(SYNC_PATIENCE).ok();
    }

    /// A page of the recordings that are wanted, newest first, and how many are wanted in all. Blocks.
    pub fn list(
        &self,
        is_wanted: impl Fn(&Label) -> bool,
        offset: usize,
        limit: usize,
    ) -> (Vec<(String, Shelved)>, usize) {
        self.sync();
        let shelf = self.0.shelf.lock();
        let wanted =
            || shelf.files().iter().rev().filter(|(_, file)| file.label.as_ref().is_some_and(&is_wanted));
        let page = wanted().skip(offset).take(limit).map(|(name, file)| (name.clone(), file.clone()));
        (page.collect(), wanted().count())
    }

    /// How much of its file a copy of a recording takes, and the end that it is given if it is still being written.
    /// Blocks.
    pub fn extent(&self, name: &str) -> Result<(u64, Vec<u8>), RecordingError> {
        let Shelved { bytes, chain, .. } = self.find(name)?;
        Ok((bytes, chain.map(|mut chain| chain.block(&Ending::Copied.entry())).unwrap_or_default()))
    }

    /// Blocks.
    pub fn read(&self, name: &str, Range { start, end }: Range<u64>) -> Result<Vec<u8>, RecordingError> {
        // Only a name on the shelf ever becomes a path.
        self.0.shelf.lock().files().get(name).ok_or(RecordingError::NotFound)?;
        let mut file = File::open(self.0.folder.join(name)).map_err(|error| match error.kind() {
            ErrorKind::NotFound => RecordingError::NotFound,
            _ => error.into(),
        })?;
        let mut piece = vec![0; (end - start) as usize];
        file.seek(SeekFrom::Start(start)).and_then(|_| file.read_exact(&mut piece))?;
        Ok(piece)
    }

    /// Blocks.
    pub fn delete(&self, name: &str) -> Result<(), RecordingError> {
        if self.find(name)?.chain.is_some() {
            return Err(RecordingError::Running);
        }
        writer::delete(&self.0.folder.join(name))?;
        self.0.shelf.lock().remove(name);
        Ok(())
    }

    /// Only a name on the shelf ever becomes a path.
    fn find(&self, name: &str) -> Result<Shelved, RecordingError> {
        self.sync();
        self.0.shelf.lock().files().get(name).cloned().ok_or(RecordingError::NotFound)
    }
}

struct ZoneArchive {
    shared: Arc<Shared>,
    zone: Name,
}

impl Archive for ZoneArchive {
    fn begin(&self, room: RoomId, name: &str, extension: Option<&Name>, utc: Duration) -> Box<dyn Reel> {
        let label = Label {
            zone: self.zone.as_str().into(),
            room: room.0,
            name: name.into(),
            extension: extension.map(|name| name.as_str().into()),
            started_ms: utc.as_millis() as u64,
            server: env!("CARGO_PKG_VERSION").into(),
        };
        let (spool, jobs) = (Spool::new(label, self.shared.backlog.clone()), self.shared.jobs.clone());
        jobs.send(Job::Begin(spool.clone())).ok();
        Box::new(Feed { spool, jobs })
    }

    fn files(&self, extension: &Extension) -> Option<Files> {
        let is_it = |(known, _): &&(Weak<_>, _)| std::ptr::eq(known.as_ptr(), extension);
        let source = self.shared.sources.lock().iter().find(is_it)?.1.clone();
        Some(files_of(&source))
    }
}
