//! A limit on processor time, so that a busy machine fails no test.

use std::time::{Duration, Instant};

use cpu_time::ProcessTime;

#[derive(Clone)]
pub struct Allowance {
    ends_at: Duration,
    /// Processor time is slow to read, and passes no faster than real time.
    look_at: Instant,
}

/// Tests run one at a time, so all that the process uses is the current one's.
pub fn processor_time() -> Duration {
    ProcessTime::now().as_duration()
}

impl Allowance {
    pub fn new(time: Duration) -> Self {
        Self { ends_at: processor_time() + time, look_at: Instant::now() + time }
    }

    pub fn extend(&mut self, time: Duration) {
        self.ends_at += time;
    }

    pub fn is_spent(&mut self) -> bool {
        let now = Instant::now();
        if now >= self.look_at {
            self.look_at = now + self.ends_at.saturating_sub(processor_time());
        }
        now >= self.look_at
    }
}
