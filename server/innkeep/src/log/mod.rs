//! The server's log. Each `tracing` event becomes one [`Record`], which goes to the terminal, to
//! rotated files and to a ring in memory. Logging never waits for a disk or a pipe. A `search` reads
//! the ring and the files as one.

mod archive;
mod filter;
mod layer;
mod lines;
mod output;
mod record;
mod ring;
mod search;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;
use jiff::Timestamp;
use parking_lot::Mutex;
use tracing::level_filters::LevelFilter;
use tracing::{debug, error, info, warn};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::{Registry, reload};

use crate::settings::{LogLevel, Settings};
use archive::Archive;
pub use filter::Filter;
pub use output::{Guard, text_line};
pub use record::Level;
use record::Record;
use ring::Ring;
pub use search::{Search, Stretch};

#[derive(Clone)]
pub struct Logs(Arc<Shared>);

struct Shared {
    ring: Mutex<Ring>,
    folder: PathBuf,
    kept: reload::Handle<Targets, Registry>,
}

/// Call once, and only with the data folder locked: two servers must not rotate the same files.
pub fn start(settings: &Settings) -> anyhow::Result<(Logs, Guard)> {
    let folder = settings.data.join("logs");
    let (outputs, guard) = output::open(&folder, settings)?;
    let (targets, kept) = reload::Layer::new(targets(settings.log_level));
    let ring = Mutex::new(Ring::after(last_seq(&folder)));
    let logs = Logs(Arc::new(Shared { ring, folder, kept }));
    let recorder = layer::Recorder::new(logs.clone(), outputs);
    tracing::subscriber::set_global_default(tracing_subscriber::registry().with(targets).with(recorder))
        .context("the log was started twice")?;
    Ok((logs, guard))
}

/// Puts another node's records in this one's log.
pub fn repeat(node: &str, records: &[Record]) {
    for Record { level, message, zone, room, user, extension, file, line, .. } in records {
        match level {
            Level::Debug => debug!(node, zone, room, user, extension, file, line, "{message}"),
            Level::Info => info!(node, zone, room, user, extension, file, line, "{message}"),
            Level::Warn => warn!(node, zone, room, user, extension, file, line, "{message}"),
            Level::Error => error!(node, zone, room, user, extension, file, line, "{message}"),
        }
    }
}

impl Logs {
    pub fn newest_seq(&self) -> u64 {
        self.0.ring.lock().newest()
    }

    /// From now on, keeps what is at least as severe as `level`.
    pub fn set_level(&self, level: LogLevel) {
        self.0.kept.reload(targets(level)).expect("the global subscriber is never dropped");
    }
}

/// The clock keeps a reader's cursor good even if the last run's final lines never reached the files.
/// The files keep the order if the clock has been set back.
fn last_seq(folder: &Path) -> u64 {
    let on_disk = Archive::open(folder).and_then(|files| files.newest_seq()).ok().flatten();
    Timestamp::now().as_microsecond().try_into().unwrap_or(0).max(on_disk.unwrap_or(0))
}

fn targets(level: LogLevel) -> Targets {
    let level = match level {
        LogLevel::Error => LevelFilter::ERROR,
        LogLevel::Warn => LevelFilter::WARN,
        LogLevel::Info => LevelFilter::INFO,
        LogLevel::Debug => LevelFilter::DEBUG,
    };
    // A target matches by prefix, so this names every crate of ours. Libraries report errors only.
    Targets::new().with_target("innkeep", level).with_default(LevelFilter::ERROR)
}
