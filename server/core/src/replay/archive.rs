//! Where a room's recordings go, as the room sees it. Nothing here may wait for a disk.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::config::Name;
use crate::extension::Extension;
use crate::id::RoomId;

/// One zone's recordings.
pub trait Archive: Send + Sync {
    /// Starts a file.
    fn begin(&self, room: RoomId, name: &str, extension: Option<&Name>, utc: Duration) -> Box<dyn Reel>;

    /// What a version was loaded from.
    fn files(&self, extension: &Extension) -> Option<Files>;
}

/// One file, which is over once this is dropped.
pub trait Reel: Send {
    /// Takes whole entries. Gives the size of the file, which may be a little behind.
    fn write(&mut self, entries: &[u8]) -> Result<u64, Stopped>;
}

/// Why a file takes no more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stopped {
    /// To make room for others.
    Deleted,
    /// The archive has logged the cause.
    Failed,
}

/// The scripts and data files of one version of an extension.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Files {
    pub name: Name,
    pub folder: String,
    pub main: String,
    /// By path under `folder`.
    pub files: BTreeMap<String, Vec<u8>>,
}
