//! The server's figures, now and over time. A thread samples them each second and stores them each
//! minute; requests read what it has left, and touch neither a zone nor the disk.

mod exposition;
mod figures;
mod history;
mod ledger;
mod sampler;
mod series;

use std::path::Path;
use std::sync::{Arc, Weak};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Context;
use innkeep_store::Database;
use parking_lot::Mutex;
use serde::Serialize;
use tracing::warn;
use utoipa::ToSchema;

pub use series::{Excerpt, Range};

use crate::wall_clock;
use crate::zone::Zones;
use exposition::Exposition;
use figures::{Figures, Tallies};
use history::History;
use ledger::Ledger;
use sampler::{PERIOD, Sampler, Usage};

const SAVE_PERIOD: Duration = Duration::from_secs(60);

/// Clones share one thread, which ends after the last of them.
#[derive(Clone)]
pub struct Metrics(Arc<Shared>);

struct Shared {
    database: Database,
    started: Instant,
    started_at: u64,
    /// Held throughout a save too, so that an older record cannot overtake a newer one.
    sampler: Mutex<Sampler>,
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    latest: Tallies,
    usage: Usage,
    ledger: Ledger,
    history: History,
}

#[derive(Serialize, ToSchema)]
#[schema(as = PresentFigures)]
pub struct Present {
    pub uptime_seconds: u64,
    /// Of the last second.
    pub figures: Figures,
}

impl Metrics {
    pub fn start(zones: Zones, database: Database, data: &Path) -> anyhow::Result<Self> {
        let history = History::load(&database).unwrap_or_else(|error| {
            warn!("the charts start afresh, since their history cannot be read: {error}");
            History::default()
        });
        let shared = Arc::new(Shared {
            database,
            started: Instant::now(),
            started_at: wall_clock(),
            sampler: Mutex::new(Sampler::new(zones, data)),
            known: Mutex::new(Known { history, ..Known::default() }),
        });
        shared.sample();
        let weak = Arc::downgrade(&shared);
        let thread = thread::Builder::new().name("metrics".into()).spawn(move || keep_sampling(&weak));
        thread.context("cannot start the thread that samples the figures")?;
        Ok(Self(shared))
    }

    /// Stores what is not yet stored, before a clean stop. It waits for the disk.
    pub fn save(&self) {
        self.0.save();
    }

    pub fn present(&self) -> Present {
        let known = self.0.known.lock();
        Present { uptime_seconds: self.0.started.elapsed().as_secs(), figures: known.latest.figures() }
    }

    /// Whether the history has anyone logged in.
    pub fn has_had_players(&self) -> bool {
        self.0.known.lock().history.has_players()
    }

    pub fn history(&self, range: Range, since: Option<u64>) -> Excerpt {
        self.0.known.lock().history.excerpt(range, wall_clock(), since)
    }

    /// `problems` is how many there are of each severity.
    pub fn prometheus_text(&self, problems: &[(&str, usize)]) -> anyhow::Result<String> {
        let minute = self.history(Range::Hour, Some(wall_clock().saturating_sub(60))).points;
        let ticks = minute.iter().filter_map(|point| point.figures.tick_seconds);
        let longest_tick_seconds = ticks.map(|tick| f64::from(tick.peak)).fold(0.0, f64::max);
        let (ledger, usage) = {
            let known = self.0.known.lock();
            (known.ledger.clone(), known.usage)
        };
        let started_at = self.0.started_at;
        Ok(Exposition { ledger, usage, started_at, longest_tick_seconds, problems }.to_text()?)
    }
}

impl Shared {
    fn sample(&self) {
        let sample = self.sampler.lock().sample();
        let mut known = self.known.lock();
        known.history.add(wall_clock(), &sample.tallies);
        known.ledger.enter(&sample.zones);
        (known.latest, known.usage) = (sample.tallies, sample.usage);
    }

    /// A store that has failed is reported as such, and once is enough.
    fn save(&self) {
        let _one_at_a_time = self.sampler.lock();
        let unsaved = self.known.lock().history.take_unsaved();
        if let Err(error) = unsaved.store(&self.database)
            && !self.database.durable().borrow().failed
        {
            warn!("the last minute of the charts was not stored: {error}");
        }
    }
}

fn keep_sampling(shared: &Weak<Shared>) {
    let mut saved_at = Instant::now();
    loop {
        thread::sleep(PERIOD);
        let Some(shared) = shared.upgrade() else { return };
        shared.sample();
        if saved_at.elapsed() >= SAVE_PERIOD {
            saved_at = Instant::now();
            shared.save();
        }
    }
}

/// Seconds since 1970.
fn wall_clock() -> u64 {
    wall_clock::utc().as_secs()
}
