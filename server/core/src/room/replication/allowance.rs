//! A member's byte budget.

use std::time::Duration;

/// How much of it can be saved up.
const SAVED_SECONDS: f64 = 0.25;
/// What cannot wait takes this share at most from what can, so that it starves nothing.
const URGENT_SHARE: f64 = 0.75;
/// What cannot wait is held against the budget for this long at most.
const OWED_SECONDS: f64 = 1.0;

#[derive(Clone, Copy, Default)]
pub(super) struct Allowance {
    /// May be more than was there: a piece of any size is sent in its turn, and paid for afterwards.
    pub spent: f64,
    /// For what could not wait.
    pub owed: f64,
    pub counted_at: Duration,
}

impl Allowance {
    pub fn earn(&mut self, now: Duration, rate: f64) {
        let earned = now.saturating_sub(self.counted_at).as_secs_f64() * rate;
        let repaid = self.owed.min(earned * URGENT_SHARE);
        self.owed = (self.owed - repaid).min(rate * OWED_SECONDS);
        self.spent = (self.spent - (earned - repaid)).max(0.0);
        self.counted_at = now;
    }

    pub fn has_any(&self, rate: f64) -> bool {
        self.spent < rate * SAVED_SECONDS
    }
}
