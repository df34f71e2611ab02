//! How far a backup or a restore has come, for whoever watches it.

use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = BackupStage)]
pub enum Stage {
    #[default]
    Preparing,
    Writing,
    Copying,
    Checking,
    StoppingZones,
    Loading,
    StartingZones,
}

/// The counts are of the current stage.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize, ToSchema)]
#[schema(as = BackupProgress)]
pub struct Progress {
    pub stage: Stage,
    /// Entries, records and parts of rooms.
    pub items: u64,
    /// Of the file.
    pub bytes: u64,
    /// Null where it is not known, as while a backup is written.
    #[schema(required)]
    pub total_bytes: Option<u64>,
}

/// Clones share one progress.
#[derive(Clone, Default)]
pub struct Meter(Arc<Mutex<Progress>>);

impl Meter {
    pub fn read(&self) -> Progress {
        *self.0.lock()
    }

    pub fn set(&self, progress: Progress) {
        *self.0.lock() = progress;
    }

    pub fn enter(&self, stage: Stage) {
        self.set(Progress { stage, ..Progress::default() });
    }

    pub fn expect_bytes(&self, total: u64) {
        self.0.lock().total_bytes = Some(total);
    }

    pub fn add_bytes(&self, count: usize) {
        self.0.lock().bytes += count as u64;
    }

    pub fn add_item(&self) {
        self.0.lock().items += 1;
    }
}
