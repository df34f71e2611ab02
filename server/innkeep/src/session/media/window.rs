//! How much media may be under way to one client.
//!
//! Whatever the link cannot carry waits in buffers that are not ours, with game traffic behind it. That shows only in
//! how long marks take to come back, so the window grows while they are prompt, and shrinks once they are not.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::Instant;

const MIN_BYTES: u64 = 4 << 10;
const FIRST_BYTES: u64 = 16 << 10;
const MAX_BYTES: u64 = 256 << 10;
/// A mark that is this much slower than the quickest has waited in a queue.
const MAX_DELAY: Duration = Duration::from_millis(30);
const MARK_GAP: Duration = Duration::from_millis(50);
/// The quickest is remembered for one or two of these, since a route can change.
const MEMORY: Duration = Duration::from_secs(30);

/// A mark's number is the count of bytes before it.
pub(super) struct Window {
    bytes: u64,
    sent: u64,
    acknowledged: u64,
    last_mark: (u64, Instant),
    /// Each with whether the window was in full use then.
    awaited: VecDeque<(u64, Instant, bool)>,
    /// In the last span of [`MEMORY`], and in this one.
    quickest: [Duration; 2],
    forget_at: Instant,
    /// Marks up to this one were sent before it last shrank, and say nothing new.
    shrunk_at: Option<u64>,
}

impl Window {
    pub fn new(now: Instant) -> Self {
        Self {
            bytes: FIRST_BYTES,
            sent: 0,
            acknowledged: 0,
            last_mark: (0, now),
            awaited: VecDeque::new(),
            quickest: [Duration::MAX; 2],
            forget_at: now + MEMORY,
            shrunk_at: None,
        }
    }

    pub fn is_open(&self) -> bool {
        self.sent - self.acknowledged < self.bytes
    }

    pub fn send(&mut self, bytes: usize) {
        self.sent += bytes as u64;
    }

    /// The first goes behind the first frames, to learn what a round trip takes before there is a queue.
    pub fn mark(&mut self, now: Instant) -> Option<u64> {
        let (last, then) = self.last_mark;
        let is_due = last == 0 || self.sent - last >= self.bytes / 4 || now - then >= MARK_GAP;
        (is_due && self.sent > last).then(|| {
            self.last_mark = (self.sent, now);
            self.awaited.push_back((self.sent, now, self.sent - self.acknowledged >= self.bytes * 3 / 4));
            self.sent
        })
    }

    /// Gives whether that mark was the next that is awaited.
    pub fn acknowledge(&mut self, mark: u64, now: Instant) -> bool {
        let Some((_, then, was_full)) = self.awaited.pop_front_if(|(next, ..)| *next == mark) else {
            return false;
        };
        if now >= self.forget_at {
            (self.quickest, self.forget_at) = ([self.quickest[1], Duration::MAX], now + MEMORY);
        }
        self.quickest[1] = self.quickest[1].min(now - then);
        let delay = now - then - self.quickest[0].min(self.quickest[1]);
        let freed = mark - std::mem::replace(&mut self.acknowledged, mark);
        if delay <= MAX_DELAY {
            let growth = if self.shrunk_at.is_none() { freed / 2 } else { freed / 8 };
            self.bytes = MAX_BYTES.min(self.bytes + if was_full { growth } else { 0 });
        } else if self.shrunk_at.is_none_or(|sent| mark > sent) {
            let share = (1.0 - delay.div_duration_f64(now - then)).clamp(0.25, 0.75);
            (self.bytes, self.shrunk_at) =
                (MIN_BYTES.max((self.bytes as f64 * share) as u64), Some(self.sent));
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MS: Duration = Duration::from_millis(1);

    /// Offers 1,000 bytes each millisecond for 40 s to a link with a queue of no limit. Gives, for the time after the
    /// first 2 s, the share of them that was sent and the longest that game traffic would have waited, in milliseconds.
    fn run(bytes_per_ms: u32, round_trip_ms: u32) -> (f64, u128) {
        let start = Instant::now();
        let (mut window, mut free_at, mut answers) = (Window::new(start), start, VecDeque::new());
        let (mut sent, mut longest) = (0, Duration::ZERO);
        for ms in 0..40_000 {
            let now = start + ms * MS;
            while let Some((_, mark)) = answers.pop_front_if(|(due, _)| *due <= now) {
                assert!(window.acknowledge(mark, now));
            }
            if ms == 2000 {
                (sent, longest) = (0, Duration::ZERO);
            }
            if window.is_open() {
                window.send(1000);
                (sent, free_at) = (sent + 1, free_at.max(now) + 1000 * MS / bytes_per_ms);
            }
            answers.extend(window.mark(now).map(|mark| (free_at.max(now) + round_trip_ms * MS, mark)));
            longest = longest.max(free_at - now);
        }
        (f64::from(sent) / 38_000.0, longest.as_millis())
    }

    #[test]
    fn a_link_that_can_carry_all_gets_all() {
        for round_trip_ms in [1, 50, 150] {
            let (share, wait) = run(5000, round_trip_ms);
            assert!(share > 0.99 && wait <= 1, "{round_trip_ms}: {share}, {wait}");
        }
    }

    #[test]
    fn a_narrow_link_is_well_used_and_its_queue_stays_short() {
        for (bytes_per_ms, round_trip_ms) in [(100, 20), (300, 50), (500, 150)] {
            let (share, wait) = run(bytes_per_ms, round_trip_ms);
            let used = share * 1000.0 / f64::from(bytes_per_ms);
            assert!(used > 0.8 && wait < 100, "{bytes_per_ms}, {round_trip_ms}: {used}, {wait}");
        }
    }
}
