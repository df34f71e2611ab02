//! A token bucket that runs on room time, so that it replays exactly.

use std::time::Duration;

use crate::snapshot::codec::stored_struct;

#[derive(Clone, Copy, Debug, Default)]
pub struct Bucket {
    /// Tokens taken and not yet earned back, as of `at`.
    owed: f64,
    at: Duration,
}

stored_struct!(Bucket { owed, at });

impl Bucket {
    pub fn take(&mut self, now: Duration, per_second: f64, burst: f64) -> bool {
        let earned = now.saturating_sub(self.at).as_secs_f64() * per_second;
        self.owed = (self.owed - earned).max(0.0);
        self.at = now;
        let allowed = self.owed + 1.0 <= burst;
        if allowed {
            self.owed += 1.0;
        }
        allowed
    }

    /// For what turns out not to count.
    pub fn give_back(&mut self) {
        self.owed = (self.owed - 1.0).max(0.0);
    }
}
