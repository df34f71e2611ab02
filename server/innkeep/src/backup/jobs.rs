//! The running server's backups and restores: one at a time, each on a thread of its own.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow};
use innkeep_core::refusal::Code;
use innkeep_store::Database;
use jiff::Timestamp;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::runtime::Handle;
use tracing::{error, info, warn};
use utoipa::ToSchema;

use super::contents;
use super::progress::{Meter, Progress, Stage};
use super::replacing::{Replaced, replace};
use super::schedule::Schedule;
use super::shelf::{Origin, Shelf};
use crate::admin::Admin;
use crate::settings::LiveSettings;
use crate::zone::Zones;

const SCHEDULE_POLL_TIME: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = BackupJobKind)]
pub enum Kind {
    Backup,
    Restore,
}

/// A backup or a restore, under way or over.
#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
#[schema(as = BackupJob)]
pub struct Job {
    /// From 1 at each start of the server.
    pub number: u64,
    pub kind: Kind,
    /// The backup that is written, or restored.
    pub name: String,
    pub is_running: bool,
    pub progress: Progress,
    /// Why it failed, and what has become of the data.
    #[schema(required)]
    pub error: Option<String>,
}

/// Another job is running.
#[derive(Debug)]
pub struct Busy(pub Kind);

#[derive(Clone)]
pub struct Backups(Arc<Shared>);

struct Shared {
    database: Database,
    settings: LiveSettings,
    shelf: Shelf,
    schedule: Mutex<Schedule>,
    state: Mutex<State>,
    meter: Meter,
}

#[derive(Default)]
struct State {
    newest: Option<Job>,
    /// Of the newest job that has ended.
    failure: Option<String>,
    /// A restore could be neither finished nor undone, so the data is not worth a backup.
    is_mixed: bool,
}

impl Backups {
    /// Runs inside the network runtime.
    pub fn start(server: &Admin) -> anyhow::Result<Self> {
        let backups = Self::new(server.database.clone(), server.settings.clone())?;
        let scheduled = backups.clone();
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(SCHEDULE_POLL_TIME).await;
                let scheduled = scheduled.clone();
                tokio::task::spawn_blocking(move || scheduled.keep_schedule(Timestamp::now())).await.ok();
            }
        });
        Ok(backups)
    }

    pub(super) fn new(database: Database, settings: LiveSettings) -> anyhow::Result<Self> {
        let (shelf, schedule) =
            (Shelf::of(&settings.current().data), Schedule::open(database.clone())?.into());
        shelf.sweep();
        let (state, meter) = Default::default();
        Ok(Self(Arc::new(Shared { database, settings, shelf, schedule, state, meter })))
    }

    pub fn shelf(&self) -> &Shelf {
        &self.0.shelf
    }

    /// The one that is running, or else the last.
    pub fn job(&self) -> Option<Job> {
        let state = self.0.state.lock();
        state.newest.clone().map(|job| Job { progress: self.0.meter.read(), ..job })
    }

    /// Why the last job failed, until another succeeds.
    pub fn failure(&self) -> Option<String> {
        self.0.state.lock().failure.clone()
    }

    pub fn next_scheduled(&self, now: Timestamp) -> Option<Timestamp> {
        self.0.schedule.lock().next(self.0.settings.current().backup_hours.0, now)
    }

    /// Runs inside the network runtime, as does [`Self::begin_restore`].
    pub fn begin_backup(&self) -> Result<Job, Busy> {
        let now = Timestamp::now();
        let job = self.begin(Kind::Backup, self.0.shelf.new_name(Origin::Manual, now))?;
        self.spawn(&job, move |backups, name| backups.write(name, now));
        Ok(job)
    }

    pub fn begin_restore(&self, name: &str, zones: Zones) -> Result<Job, Busy> {
        let job = self.begin(Kind::Restore, name.to_owned())?;
        self.spawn(&job, move |backups, name| backups.restore(name, &zones));
        Ok(job)
    }

    /// Runs `work` while no restore is running, and keeps one from beginning meanwhile.
    pub fn unless_restoring<T>(&self, work: impl FnOnce() -> T) -> Result<T, Busy> {
        let state = self.0.state.lock();
        let is_restoring =
            state.newest.as_ref().is_some_and(|job| job.is_running && job.kind == Kind::Restore);
        if is_restoring || state.is_mixed { Err(Busy(Kind::Restore)) } else { Ok(work()) }
    }

    /// Takes a backup if one is due, and blocks meanwhile. Old ones go only once the new one is whole.
    pub(super) fn keep_schedule(&self, now: Timestamp) {
        if self.next_scheduled(now) != Some(now) {
            return;
        }
        let Ok(job) = self.begin(Kind::Backup, self.0.shelf.new_name(Origin::Scheduled, now)) else { return };
        let outcome = self.write(&job.name, now).and_then(|()| {
            self.0.schedule.lock().succeeded(now)?;
            let kept = self.0.settings.current().backups_kept.as_usize();
            self.0.shelf.prune(kept, &job.name).context("it was written, but an old one cannot be deleted")
        });
        if outcome.is_err() {
            self.0.schedule.lock().failed(now);
        }
        self.end(job, outcome);
    }

    fn begin(&self, kind: Kind, name: String) -> Result<Job, Busy> {
        let mut state = self.0.state.lock();
        if let Some(running) = state.newest.as_ref().filter(|job| job.is_running) {
            return Err(Busy(running.kind));
        }
        self.0.meter.enter(Stage::Preparing);
        let number = state.newest.as_ref().map_or(1, |job| job.number + 1);
        let job = Job { number, kind, name, is_running: true, progress: Progress::default(), error: None };
        Ok(state.newest.insert(job).clone())
    }

    fn spawn(&self, job: &Job, work: impl FnOnce(&Self, &str) -> anyhow::Result<()> + Send + 'static) {
        let (backups, job) = (self.clone(), job.clone());
        tokio::task::spawn_blocking(move || {
            let outcome = work(&backups, &job.name);
            backups.end(job, outcome);
        });
    }

    fn end(&self, job: Job, outcome: anyhow::Result<()>) {
        let error = outcome.err().map(|cause| match job.kind {
            Kind::Backup => format!("The backup {} failed: {cause:#}", job.name),
            Kind::Restore => format!("Restoring {} failed: {cause:#}", job.name),
        });
        error.iter().for_each(|error| error!("{error}"));
        let mut state = self.0.state.lock();
        state.failure = error.clone();
        state.newest = Some(Job { is_running: false, error, ..job });
    }

    fn write(&self, name: &str, now: Timestamp) -> anyhow::Result<()> {
        let Shared { database, shelf, meter, state, .. } = &*self.0;
        anyhow::ensure!(!state.lock().is_mixed, "a restore is unfinished; restart the server");
        let mut draft = shelf.draft().context("cannot write to `backups` in the data folder")?;
        let tally = contents::write(database, &mut draft, now, meter)?;
        shelf.keep(draft, name)?;
        info!("wrote the backup {name} ({tally})");
        Ok(())
    }

    fn restore(&self, name: &str, zones: &Zones) -> anyhow::Result<()> {
        let (Shared { database, shelf, meter, state, .. }, runtime) = (&*self.0, Handle::current());
        anyhow::ensure!(!state.lock().is_mixed, "a restore is unfinished; restart the server");
        let path = shelf.find(name).context("the file is gone")?;
        contents::check(&path, meter).map_err(|fault| anyhow!("the file {fault}; nothing was changed"))?;

        warn!("restoring {name}: every room and login ends");
        meter.enter(Stage::StoppingZones);
        runtime.block_on(
            zones.suspend(&Code::ZONE_CLOSED.because("the server is being restored from a backup")),
        );
        let now = Timestamp::now();
        let before = shelf.new_name(Origin::BeforeRestore, now);
        let replaced = match self.write(&before, now).context("cannot back up what is there") {
            Ok(()) => replace(database, shelf, [name, &before], meter).map_err(|cause| {
                state.lock().is_mixed = true;
                anyhow!("{cause:#}; the zones stay stopped, and the next start of the server tries again")
            })?,
            Err(cause) => Replaced::Undone(cause),
        };
        meter.enter(Stage::StartingZones);
        runtime.block_on(zones.restart());
        match replaced {
            Replaced::AsWanted => info!("restored {name}; what it replaced is in {before}"),
            Replaced::Undone(cause) => anyhow::bail!("{cause:#}; the stored data is as it was"),
        }
        Ok(())
    }
}
