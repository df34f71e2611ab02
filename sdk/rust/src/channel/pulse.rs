//! A link's health: how long it has been silent, and its round trip.

use std::time::{Duration, Instant};

const BEAT: Duration = Duration::from_secs(1);
const BEATS_BETWEEN_CHECKS: u64 = 2;

pub enum Verdict {
    Fine,
    /// Acknowledge, if there is anything to.
    Check,
    /// Send something that the server answers.
    Quiet,
    Dead,
}

/// Silence is counted in beats, not read off the clock. A program that was paused or busy has one long beat,
/// so a probe always has time to be answered.
pub struct Pulse {
    pub next_beat: Instant,
    beats: u64,
    silent_beats: u64,
}

impl Pulse {
    pub fn new(now: Instant) -> Self {
        Self { next_beat: now + BEAT, beats: 0, silent_beats: 0 }
    }

    pub fn note_life(&mut self) {
        self.silent_beats = 0;
    }

    pub fn beat(&mut self, timeout: Duration, now: Instant) -> Verdict {
        *self = Self { next_beat: now + BEAT, beats: self.beats + 1, silent_beats: self.silent_beats + 1 };
        if self.silent_beats as f64 > timeout.div_duration_f64(BEAT) {
            Verdict::Dead
        } else if self.silent_beats.is_multiple_of(BEATS_BETWEEN_CHECKS) {
            Verdict::Quiet
        } else if self.silent_beats == 1 && self.beats.is_multiple_of(BEATS_BETWEEN_CHECKS) {
            Verdict::Check
        } else {
            Verdict::Fine
        }
    }
}

/// The median of the last three pings, which one stall does not move.
#[derive(Default)]
pub struct RoundTrip {
    samples: [Duration; 3],
    is_guess: bool,
}

impl RoundTrip {
    /// `guess` stands until the first ping.
    pub fn new(guess: Duration) -> Self {
        Self { samples: [guess; 3], is_guess: true }
    }

    pub fn note(&mut self, sample: Duration) {
        let [_, older, old] = if self.is_guess { [sample; 3] } else { self.samples };
        *self = Self { samples: [older, old, sample], is_guess: false };
    }

    pub fn get(&self) -> Duration {
        let mut sorted = self.samples;
        sorted.sort();
        sorted[1]
    }
}
