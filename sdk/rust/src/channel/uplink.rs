//! The media that one link is to send. Marks behind it show whether the link keeps up, and if not, it takes no more.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use bytes::Bytes;

use crate::wire::side;

const MARK_TIME: Duration = Duration::from_millis(100);
/// A mark is overdue when it has taken this much longer than the round trip.
const GRACE_TIME: Duration = Duration::from_millis(400);
/// Once this much waits to be written, no more is taken.
const MAX_BYTES: usize = 256 << 10;

#[derive(Default)]
pub struct Uplink {
    waiting: VecDeque<Bytes>,
    bytes: usize,
    /// The marks that are not answered yet, with when they were made.
    marks: VecDeque<(u64, Instant)>,
    last_mark: Option<(u64, Instant)>,
}

impl Uplink {
    /// Returns whether it was taken.
    pub fn send(&mut self, frame: Bytes, round_trip: Duration, now: Instant) -> bool {
        let is_behind = self.marks.front().is_some_and(|&(_, at)| now - at > round_trip + GRACE_TIME);
        if is_behind || self.bytes >= MAX_BYTES {
            return false;
        }
        self.push(frame);
        if self.last_mark.is_none_or(|(_, at)| now - at >= MARK_TIME) {
            let mark = (self.last_mark.map_or(1, |(number, _)| number + 1), now);
            self.push(side::mark(mark.0));
            self.marks.push_back(mark);
            self.last_mark = Some(mark);
        }
        true
    }

    pub fn note_answer(&mut self, answered: u64) {
        self.marks.retain(|&(number, _)| number > answered);
    }

    pub fn poll_transmit(&mut self) -> Option<Bytes> {
        self.waiting.pop_front().inspect(|frame| self.bytes -= frame.len())
    }

    fn push(&mut self, frame: Bytes) {
        self.bytes += frame.len();
        self.waiting.push_back(frame);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_are_dropped_while_a_mark_is_overdue() {
        let (mut uplink, start) = (Uplink::default(), Instant::now());
        let send = |uplink: &mut Uplink, ms| {
            uplink.send(Bytes::new(), Duration::from_millis(50), start + Duration::from_millis(ms))
        };
        assert_eq!([0, 20, 450, 451].map(|ms| send(&mut uplink, ms)), [true, true, true, false]);
        let marks = Vec::from_iter(uplink.waiting.iter().filter(|frame| !frame.is_empty()).cloned());
        assert_eq!(marks, [1, 2].map(side::mark));
        uplink.note_answer(1);
        assert!(send(&mut uplink, 452));
    }

    #[test]
    fn only_so_much_waits() {
        let (mut uplink, now) = (Uplink::default(), Instant::now());
        let frame = Bytes::from(vec![0; 64 << 10]);
        assert_eq!((0..9).filter(|_| uplink.send(frame.clone(), Duration::ZERO, now)).count(), 4);
        uplink.poll_transmit();
        uplink.poll_transmit();
        assert!(uplink.send(frame, Duration::ZERO, now));
    }
}
