//! The server's log. Each `tracing` event becomes one [`Record`], which goes to the terminal, to
//! rotated files and to the ring that the dashboard reads. Logging never waits for a disk or a pipe.

mod layer;
mod output;
mod record;
mod ring;

use anyhow::Context;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;

use crate::settings::{LogLevel, Settings};
pub use output::Guard;
pub use record::Level;
pub use ring::{Filter, Logs, Tail};

/// Call once, and only with the data folder locked: two servers must not rotate the same files.
pub fn start(settings: &Settings) -> anyhow::Result<(Logs, Guard)> {
    let (outputs, guard) = output::open(settings)?;
    let logs = Logs::default();
    let level = match settings.log_level {
        LogLevel::Error => LevelFilter::ERROR,
        LogLevel::Warn => LevelFilter::WARN,
        LogLevel::Info => LevelFilter::INFO,
        LogLevel::Debug => LevelFilter::DEBUG,
    };
    // A target matches by prefix, so this names every crate of ours. Libraries report errors only.
    let targets = Targets::new().with_target("innkeep", level).with_default(LevelFilter::ERROR);
    let recorder = layer::Recorder::new(logs.clone(), outputs);
    tracing::subscriber::set_global_default(tracing_subscriber::registry().with(targets).with(recorder))
        .context("the log was started twice")?;
    Ok((logs, guard))
}
