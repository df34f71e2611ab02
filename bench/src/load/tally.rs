//! What one group of clients sent and received in the measured time.

use std::collections::BTreeSet;
use std::ops::Range;
use std::time::Duration;

use hdrhistogram::Histogram;

/// A tick is late if its patch comes this many periods after the one before.
const LATE_AFTER_PERIODS: f64 = 1.5;
/// The different errors that are kept.
const MOST_ERRORS: usize = 3;

/// Durations, kept to three significant digits of their microseconds.
pub struct Delays(Histogram<u64>);

impl Default for Delays {
    fn default() -> Self {
        Self(Histogram::new_with_max(3_600_000_000, 3).expect("these bounds are valid"))
    }
}

impl Delays {
    pub fn record(&mut self, delay: Duration) {
        self.0.saturating_record(delay.as_micros() as u64);
    }

    pub fn milliseconds_at(&self, quantile: f64) -> Option<f64> {
        (!self.0.is_empty()).then(|| self.0.value_at_quantile(quantile) as f64 / 1000.0)
    }
}

#[derive(Default)]
pub struct Tally {
    pub window: Range<Duration>,
    /// The deliveries or acknowledgements that are due for what was sent in the window.
    pub owed: u64,
    /// Those of them that have come, even if after the window.
    pub settled: u64,
    /// The patches, deliveries or acknowledgements that came in the window.
    pub arrived: u64,
    /// The latency of messages and writes, or the jitter of patches.
    pub delays: Delays,
    pub late_patches: u64,
    /// The patches that witnesses decoded, and the players' steps that they found there.
    pub witnessed_patches: u64,
    pub witnessed_steps: u64,
    pub errors: BTreeSet<String>,
}

impl Tally {
    pub fn sent(&mut self, now: Duration, answers: u64) {
        if self.window.contains(&now) {
            self.owed += answers;
        }
    }

    pub fn answered(&mut self, sent: Duration, now: Duration) {
        self.arrived += u64::from(self.window.contains(&now));
        if self.window.contains(&sent) {
            self.settled += 1;
            self.delays.record(now - sent);
        }
    }

    pub fn patched(&mut self, previous: Option<Duration>, now: Duration, tick: Duration) {
        if !self.window.contains(&now) {
            return;
        }
        self.arrived += 1;
        if let Some(gap) = previous.map(|previous| now - previous) {
            self.delays.record(gap.abs_diff(tick));
            self.late_patches += u64::from(gap > tick.mul_f64(LATE_AFTER_PERIODS));
        }
    }

    pub fn note_error(&mut self, error: String) {
        if self.errors.len() < MOST_ERRORS {
            self.errors.insert(error);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const fn ms(count: u64) -> Duration {
        Duration::from_millis(count)
    }

    #[test]
    fn a_message_counts_by_when_it_was_sent_and_the_rate_by_when_it_came() {
        let mut tally = Tally { window: ms(100)..ms(200), ..Tally::default() };
        for (sent, came) in [(99, 101), (150, 151), (199, 201), (198, 200), (200, 202)] {
            tally.sent(ms(sent), 1);
            tally.answered(ms(sent), ms(came));
        }
        assert_eq!((tally.owed, tally.settled, tally.arrived), (3, 3, 2));
        assert_eq!(tally.delays.milliseconds_at(1.0), Some(2.0));
    }

    #[test]
    fn jitter_counts_either_way_but_only_a_long_gap_is_late() {
        let mut tally = Tally { window: ms(0)..ms(1000), ..Tally::default() };
        for (previous, now) in [(0, 49), (49, 100), (100, 176)] {
            tally.patched(Some(ms(previous)), ms(now), ms(50));
        }
        assert_eq!((tally.arrived, tally.late_patches), (3, 1));
        assert_eq!(tally.delays.milliseconds_at(0.0), Some(1.0));
    }
}
