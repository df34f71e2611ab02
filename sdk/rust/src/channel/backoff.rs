//! When to try the server again: ever more rarely, and at random.

use std::time::{Duration, Instant};

const FIRST_DELAY: Duration = Duration::from_millis(100);
const LONGEST_DELAY: Duration = Duration::from_secs(5);

/// The attempts of one outage.
pub struct Backoff {
    began: Instant,
    patience: Duration,
    attempts: u32,
}

impl Backoff {
    pub fn new(patience: Duration, now: Instant) -> Self {
        Self { began: now, patience, attempts: 0 }
    }

    /// When to make the next attempt, unless the time is up.
    pub fn next_attempt(&mut self, now: Instant) -> Option<Instant> {
        let left = self.patience.checked_sub(now - self.began).filter(|left| !left.is_zero())?;
        let longest = FIRST_DELAY.saturating_mul(2_u32.saturating_pow(self.attempts)).min(LONGEST_DELAY);
        self.attempts += 1;
        // Random, so that the players of a restarted server do not all come back in the same instant.
        Some(now + longest.mul_f64(fastrand::f64()).min(left))
    }
}
