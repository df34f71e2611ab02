//! Keeps an empty persistent room awake for a little longer, while it is likely to be needed again.

use std::time::Duration;

use tokio::time::Instant;

/// Without it, a stream of posts would cost a new VM each.
const AFTER_USE: Duration = Duration::from_secs(1);
/// Longer than the dashboard waits between two looks.
const AFTER_VISIT: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(super) struct Dozing {
    /// The room has said that it is idle, and the directory has not been told.
    pub is_idle: bool,
    used_at: Option<Instant>,
    visited_at: Option<Instant>,
}

impl Dozing {
    pub fn used(&mut self) {
        self.used_at = Some(Instant::now());
    }

    /// An operator has woken the room, or changed it.
    pub fn visited(&mut self) {
        self.visited_at = Some(Instant::now());
    }

    /// A look only prolongs a visit, so that watching a room does not keep it from falling asleep.
    pub fn looked_at(&mut self) {
        if self.visited_at.is_some_and(|time| time.elapsed() < AFTER_VISIT) {
            self.visited();
        }
    }

    /// When to tell the directory.
    pub fn ends_at(&self) -> Option<Instant> {
        let after_use = self.used_at.filter(|_| self.is_idle)? + AFTER_USE;
        Some(self.visited_at.map_or(after_use, |time| after_use.max(time + AFTER_VISIT)))
    }
}
