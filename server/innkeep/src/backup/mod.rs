//! Backups: one file that holds one moment of the store, and the ways to make it and to go back to it.

mod commands;
mod contents;
mod draft;
mod file;
mod jobs;
mod progress;
mod replacing;
mod schedule;
mod shelf;
mod terminal;
#[cfg(test)]
mod tests;

pub use commands::{BackupArguments, RestoreArguments, run_backup, run_restore};
pub use contents::check;
pub use draft::Draft;
pub use jobs::{Backups, Busy, Job, Kind};
pub use progress::Meter;
pub use replacing::finish_restore;
pub use shelf::{Backup, Origin, Shelf};
