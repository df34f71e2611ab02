//! What the bots count.

use std::collections::BTreeMap;
use std::time::Duration;

use hdrhistogram::Histogram;
use parking_lot::{Mutex, MutexGuard};
use serde::Serialize;

/// A script may invent codes without end. Those past this many are counted together.
const MAX_CAUSES: usize = 100;

/// What a bot was doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Login,
    Join,
    Send,
    /// Nothing in particular: it lost its seat or its connection.
    Play,
}

#[derive(Clone, Serialize)]
pub struct Cause {
    pub during: Stage,
    pub code: String,
    /// Of the first one.
    pub message: String,
    pub count: u64,
}

/// Durations, each kept to three digits.
#[derive(Clone)]
pub struct Timings(Histogram<u64>);

#[derive(Clone, Copy, Serialize)]
pub struct Percentiles {
    pub p50: f64,
    pub p90: f64,
    pub p99: f64,
    pub max: f64,
}

#[derive(Clone, Default)]
pub struct Tally {
    pub sent: u64,
    /// Sends that were given up, for being too late.
    pub skipped: u64,
    pub messages: u64,
    pub patches: u64,
    /// To commands.
    pub replies: u64,
    pub sent_bytes: u64,
    pub received_bytes: u64,
    /// From one bot's relay to another bot.
    pub deliveries: Timings,
    /// From a send to its reply or ack.
    pub answers: Timings,
    /// From when a send was due to when it was made.
    pub lateness: Timings,
    causes: BTreeMap<(Stage, String), Cause>,
}

/// Several tallies, so that threads seldom wait for each other.
pub struct Tallies(Vec<Mutex<Tally>>);

impl Default for Timings {
    fn default() -> Self {
        Self(Histogram::new(3).expect("it takes up to five digits"))
    }
}

impl Timings {
    pub fn note(&mut self, time: Duration) {
        self.0.record(time.as_micros() as u64).expect("it grows as needed");
    }

    /// In milliseconds.
    pub fn percentiles(&self) -> Option<Percentiles> {
        let [p50, p90, p99, max] =
            [0.5, 0.9, 0.99, 1.0].map(|share| self.0.value_at_quantile(share) as f64 / 1e3);
        (!self.0.is_empty()).then_some(Percentiles { p50, p90, p99, max })
    }

    fn add(&mut self, other: &Self) {
        self.0.add(&other.0).expect("it grows as needed");
    }
}

impl Tally {
    pub fn fail(&mut self, during: Stage, code: &str, message: &str, count: u64) {
        let is_kept = self.causes.len() < MAX_CAUSES || self.causes.contains_key(&(during, code.into()));
        let code = if is_kept { code } else { "other" };
        if count > 0 {
            let first = || Cause { during, code: code.into(), message: message.into(), count: 0 };
            self.causes.entry((during, code.into())).or_insert_with(first).count += count;
        }
    }

    pub fn causes(&self) -> impl Iterator<Item = &Cause> {
        self.causes.values()
    }

    pub fn errors(&self) -> u64 {
        self.causes().map(|cause| cause.count).sum()
    }

    pub fn received(&self) -> u64 {
        self.messages + self.patches + self.replies
    }

    /// A relay that reaches no other bot is timed by its reply.
    pub fn latency(&self) -> &Timings {
        if self.has_deliveries() { &self.deliveries } else { &self.answers }
    }

    pub fn has_deliveries(&self) -> bool {
        !self.deliveries.0.is_empty()
    }

    pub fn add(&mut self, other: &Self) {
        self.sent += other.sent;
        self.skipped += other.skipped;
        self.messages += other.messages;
        self.patches += other.patches;
        self.replies += other.replies;
        self.sent_bytes += other.sent_bytes;
        self.received_bytes += other.received_bytes;
        self.deliveries.add(&other.deliveries);
        self.answers.add(&other.answers);
        self.lateness.add(&other.lateness);
        other.causes().for_each(|cause| self.fail(cause.during, &cause.code, &cause.message, cause.count));
    }
}

impl Tallies {
    pub fn new(threads: usize) -> Self {
        Self((0..2 * threads).map(|_| Mutex::default()).collect())
    }

    pub fn of(&self, bot: u32) -> MutexGuard<'_, Tally> {
        self.0[bot as usize % self.0.len()].lock()
    }

    /// All that has been counted since this was last called.
    pub fn take(&self) -> Tally {
        let mut sum = Tally::default();
        for tally in &self.0 {
            let part = std::mem::take(&mut *tally.lock());
            sum.add(&part);
        }
        sum
    }
}
