//! Notices saves in the game folder, and applies the result on a thread of its own.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread;
use std::time::Duration;

use anyhow::Context;
use innkeep_core::fault::Fault;
use notify::{RecommendedWatcher, RecursiveMode, Watcher as _};
use parking_lot::{Mutex, MutexGuard};
use tracing::{error, info, warn};

use super::files::Files;
use super::{EXTENSIONS, GameFolder, Scan, ZONES};
use crate::settings::Watch;

/// A save may take steps, between which a file is empty or missing. So files are taken only once two
/// readings this far apart agree, or after so many readings that the writer may never rest.
const SETTLE_TIME: Duration = Duration::from_millis(50);
const MAX_READINGS: usize = 20;
const POLL_TIME: Duration = Duration::from_millis(200);

/// Clones share one thread, which ends with the last of them.
#[derive(Clone)]
pub struct Watcher(Arc<Link>);

struct Link {
    signals: SyncSender<Signal>,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    latest: Mutex<Arc<Scan>>,
    /// Held from the first reading of a scan until that is applied.
    scanning: Mutex<()>,
}

enum Signal {
    Changed,
    /// Answered once the scan is applied.
    Rescan(SyncSender<()>),
    Stop,
}

impl Watcher {
    /// Applies the first scan before it returns. `apply` runs on the watcher's thread, within reach of
    /// the caller's Tokio runtime if there is one.
    pub fn start(
        dir: &Path,
        mode: Watch,
        apply: impl FnMut(&Scan) + Send + 'static,
    ) -> anyhow::Result<Watcher> {
        let dir =
            dir.canonicalize().with_context(|| format!("cannot open the game folder {}", dir.display()))?;
        // One waiting signal is enough: whichever it is, every file is read after it.
        let (signals, inbox) = sync_channel(1);
        let shared = Arc::<Shared>::default();
        let trigger = match mode {
            Watch::Events => Events::start(&dir, signals.clone()).map_or_else(poll_instead, Trigger::Events),
            Watch::Poll => Trigger::Poll,
            Watch::Off => Trigger::Off,
        };
        let folder = GameFolder::new(&dir);
        let worker = Worker { folder, trigger, files: None, shared: shared.clone(), apply };
        let runtime = tokio::runtime::Handle::try_current().ok();
        let run = move || {
            let _entered = runtime.as_ref().map(|runtime| runtime.enter());
            worker.run(&inbox);
        };
        thread::Builder::new()
            .name("watcher".into())
            .spawn(run)
            .context("cannot start the watcher's thread")?;

        let watcher = Self(Arc::new(Link { signals, shared }));
        watcher.try_rescan().context("the first scan of the game folder failed")?;
        Ok(watcher)
    }

    /// Reads the folder now, in any mode, and blocks until the result is applied.
    pub fn rescan(&self) {
        if self.try_rescan().is_none() {
            error!("the game folder is no longer watched; restart the server");
        }
    }

    /// The latest scan that has been applied. It does not wait for one that is under way.
    pub fn scan(&self) -> Arc<Scan> {
        self.0.shared.latest.lock().clone()
    }

    /// No scan runs while this is held, so several files can change as one. Drop it before a `rescan`.
    pub fn hold(&self) -> MutexGuard<'_, ()> {
        self.0.shared.scanning.lock()
    }

    /// What the latest scan found wrong.
    pub fn faults(&self) -> Vec<Fault> {
        self.scan().faults.clone()
    }

    fn try_rescan(&self) -> Option<()> {
        let (done, applied) = sync_channel(1);
        self.0.signals.send(Signal::Rescan(done)).ok()?;
        applied.recv().ok()
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.signals.send(Signal::Stop).ok();
    }
}

enum Trigger {
    Events(Events),
    Poll,
    Off,
}

fn poll_instead(error: notify::Error) -> Trigger {
    warn!("cannot get file events for the game folder, so it is polled instead: {error}");
    Trigger::Poll
}

/// Watches folders and not files, since editors save by rename.
struct Events {
    watcher: RecommendedWatcher,
    folders: [PathBuf; 2],
}

impl Events {
    fn start(dir: &Path, signals: SyncSender<Signal>) -> notify::Result<Self> {
        let folders = [ZONES, EXTENSIONS].map(|folder| dir.join(folder));
        let (game_folder, ours) = (dir.to_owned(), folders.clone());
        let is_ours = move |path: &PathBuf| path.parent() != Some(&game_folder) || ours.contains(path);
        let mut watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            let is_idle = |event: notify::Event| {
                event.kind.is_access() || !(event.need_rescan() || event.paths.iter().any(&is_ours))
            };
            if !event.is_ok_and(is_idle) {
                signals.try_send(Signal::Changed).ok();
            }
        })?;
        watcher.watch(dir, RecursiveMode::NonRecursive)?;
        Ok(Self { watcher, folders })
    }

    /// Either folder may have been made or replaced. Files are read after this, so no save is missed.
    fn renew(&mut self) -> notify::Result<()> {
        for folder in &self.folders {
            self.watcher.unwatch(folder).ok();
            match self.watcher.watch(folder, RecursiveMode::Recursive) {
                Err(error) if folder.exists() => return Err(error),
                _ => {}
            }
        }
        Ok(())
    }
}

struct Worker<F> {
    folder: GameFolder,
    trigger: Trigger,
    /// What the latest scan was made from.
    files: Option<Files>,
    shared: Arc<Shared>,
    apply: F,
}

impl<F: FnMut(&Scan)> Worker<F> {
    fn run(mut self, inbox: &Receiver<Signal>) {
        loop {
            let signal = match self.trigger {
                Trigger::Poll => inbox.recv_timeout(POLL_TIME).unwrap_or(Signal::Changed),
                _ => inbox.recv().unwrap_or(Signal::Stop),
            };
            match signal {
                Signal::Changed => self.refresh(),
                Signal::Rescan(done) => {
                    self.refresh();
                    done.send(()).ok();
                }
                Signal::Stop => return,
            }
        }
    }

    fn refresh(&mut self) {
        if let Trigger::Events(events) = &mut self.trigger
            && let Err(error) = events.renew()
        {
            self.trigger = poll_instead(error);
        }
        let _scanning = self.shared.scanning.lock();
        let Some(files) = self.read_changed() else { return };
        let scan = Arc::new(self.folder.take_in(&files));
        (self.apply)(&scan);
        let before = std::mem::replace(&mut *self.shared.latest.lock(), scan.clone());
        log_changes(&before, &scan);
        self.files = Some(files);
    }

    /// `None` if all is as it was last applied.
    fn read_changed(&self) -> Option<Files> {
        let mut files = Files::read(&self.folder.dir);
        let Some(applied) = &self.files else { return Some(files) };
        for _ in 0..MAX_READINGS {
            if files == *applied {
                return None;
            }
            thread::sleep(SETTLE_TIME);
            if std::mem::replace(&mut files, Files::read(&self.folder.dir)) == files {
                break;
            }
        }
        Some(files)
    }
}

fn log_changes(old: &Scan, new: &Scan) {
    for (name, extension) in &new.extensions {
        if !old.extensions.get(name).is_some_and(|old| Arc::ptr_eq(old, extension)) {
            info!(version = %extension.version, "loaded extension {name}");
            for warning in extension.warnings() {
                warn!(file = warning.file, line = warning.line, "{}", warning.cause);
            }
        }
    }
    for (name, config) in &new.zones {
        if !old.zones.get(name).is_some_and(|old| Arc::ptr_eq(old, config)) {
            info!("loaded zone {name}");
        }
    }
    for name in old.extensions.keys().filter(|name| !new.extensions.contains_key(*name)) {
        info!("removed extension {name}");
    }
    for name in old.zones.keys().filter(|name| !new.zones.contains_key(*name)) {
        info!("removed zone {name}");
    }
    for fault in new.faults.iter().filter(|fault| !old.faults.contains(fault)) {
        error!(file = fault.file, line = fault.line, "{}", fault.cause);
    }
    if new.faults.is_empty() && !old.faults.is_empty() {
        info!("the game folder has no faults now");
    }
}
