//! Lets requests gather while a network thread is busy, so that it wakes once for many.
//!
//! Waking costs more than reading a small message. A thread that gets thousands a second which want no answer
//! therefore naps between two looks at its sockets. At lower rates it answers each at once.

use std::cell::Cell;
use std::time::{Duration, Instant};

/// From one look to the next. It is the most that this delays anything.
const NAP: Duration = Duration::from_millis(1);
/// The rate is measured over this long.
const WINDOW: Duration = Duration::from_millis(100);
const BUSY_PER_SECOND: f64 = 4000.0;

thread_local! {
    static REQUESTS: Cell<u32> = const { Cell::new(0) };
    static PACE: Cell<Option<Pace>> = const { Cell::new(None) };
}

#[derive(Clone, Copy)]
struct Pace {
    window_began: Instant,
    is_busy: bool,
    looked_at: Instant,
}

/// For each request without an id that this thread takes.
pub fn note_request() {
    REQUESTS.set(REQUESTS.get().wrapping_add(1));
}

/// For a network thread that has nothing left to do.
pub fn nap() {
    let now = Instant::now();
    let mut pace = PACE.get().unwrap_or_else(|| Pace::new(now));
    let nap = pace.next_nap(now, || REQUESTS.take());
    PACE.set(Some(pace));
    std::thread::sleep(nap);
}

impl Pace {
    fn new(now: Instant) -> Self {
        Self { window_began: now, is_busy: false, looked_at: now }
    }

    fn next_nap(&mut self, now: Instant, take_requests: impl FnOnce() -> u32) -> Duration {
        let window = now - self.window_began;
        if window >= WINDOW {
            self.is_busy = f64::from(take_requests()) >= BUSY_PER_SECOND * window.as_secs_f64();
            self.window_began = now;
        }
        self.looked_at = if self.is_busy { now.max(self.looked_at + NAP) } else { now };
        self.looked_at - now
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_naps_only_while_it_is_busy_and_only_for_what_its_work_has_left() {
        let start = Instant::now();
        let mut pace = Pace::new(start);
        let mut nap_at =
            |micros, requests| pace.next_nap(start + Duration::from_micros(micros), || requests).as_micros();
        assert_eq!([nap_at(100_000, 399), nap_at(100_010, 0)], [0, 0]);
        assert_eq!([nap_at(200_000, 400), nap_at(200_300, 0), nap_at(201_200, 0)], [0, 700, 800]);
        assert_eq!([nap_at(205_000, 0), nap_at(205_100, 0)], [0, 900]);
        assert_eq!([nap_at(900_000, 2000), nap_at(900_010, 0)], [0, 0]);
    }
}
