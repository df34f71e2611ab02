//! The media frames that wait for one connection: which go next, and which are dropped.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use bytes::Bytes;
use innkeep_core::protocol::Side;
use tokio::time::Instant;

use super::window::Window;
use super::{Frame, MIN_FRAME_BYTES};

const MAX_WAITING_BYTES: usize = 512 << 10;
/// Past so many, all are forgotten, and those that are still there go on from their next key frame.
const MAX_PUBLICATIONS: usize = 4096;

pub struct Downlink {
    /// The highest priority first, and then the oldest.
    waiting: VecDeque<Arc<Frame>>,
    waiting_bytes: usize,
    /// By publication, the number of the frame that follows the last one sent.
    next: HashMap<u64, u64>,
    window: Window,
}

fn weight(frame: &Frame) -> usize {
    frame.bytes.len().max(MIN_FRAME_BYTES)
}

impl Downlink {
    pub fn new(now: Instant) -> Self {
        Self { waiting: VecDeque::new(), waiting_bytes: 0, next: HashMap::new(), window: Window::new(now) }
    }

    /// Gives whether [`Self::take`] now has something that it did not have.
    pub fn offer(&mut self, frame: &Arc<Frame>, now: Instant) -> bool {
        let was_empty = self.waiting.is_empty();
        let place = self.waiting.partition_point(|other| other.priority >= frame.priority);
        self.waiting.insert(place, frame.clone());
        self.waiting_bytes += weight(frame);
        if self.waiting_bytes > MAX_WAITING_BYTES {
            self.waiting.retain(|frame| frame.late_at > now);
            self.waiting_bytes = self.waiting.iter().map(|frame| weight(frame)).sum();
            // Well under the limit, or every later frame would cost such a search.
            while self.waiting_bytes > MAX_WAITING_BYTES * 3 / 4 && self.waiting.len() > 1 {
                self.waiting_bytes -= self.waiting.pop_back().map_or(0, |frame| weight(&frame));
            }
        }
        was_empty && self.window.is_open()
    }

    /// What may be sent now, and a mark behind it if one is due.
    pub fn take(&mut self, now: Instant) -> Vec<Bytes> {
        let mut frames = Vec::new();
        while let Some(frame) = self.waiting.pop_front_if(|_| self.window.is_open()) {
            self.waiting_bytes -= weight(&frame);
            if frame.late_at > now
                && (frame.is_key || self.next.get(&frame.publication) == Some(&frame.number))
            {
                if self.next.len() >= MAX_PUBLICATIONS {
                    self.next.clear();
                }
                self.next.insert(frame.publication, frame.number + 1);
                self.window.send(frame.bytes.len());
                frames.push(frame.bytes.clone());
            }
        }
        frames.extend(self.window.mark(now).map(Side::mark));
        frames
    }

    /// Gives whether that mark was awaited.
    pub fn acknowledge(&mut self, mark: u64, now: Instant) -> bool {
        self.window.acknowledge(mark, now)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    const MS: Duration = Duration::from_millis(1);

    /// Its first two bytes are its publication and its number.
    fn frame(publication: u8, number: u8, is_key: bool, bytes: usize, now: Instant) -> Arc<Frame> {
        let bytes = [vec![publication, number], vec![0; bytes]].concat().into();
        let (priority, late_at) = (publication.into(), now + 200 * MS);
        Frame { bytes, publication: publication.into(), number: number.into(), is_key, priority, late_at }
            .into()
    }

    fn take(link: &mut Downlink, now: Instant) -> Vec<[u8; 2]> {
        let mut taken = Vec::new();
        for frame in link.take(now) {
            match Side::read(&frame) {
                Some(Side::Mark(mark)) => assert!(link.acknowledge(mark, now)),
                _ => taken.push([frame[0], frame[1]]),
            }
        }
        taken
    }

    #[test]
    fn after_a_missed_frame_a_stream_goes_on_from_its_next_key() {
        let now = Instant::now();
        let mut link = Downlink::new(now);
        for (number, is_key) in
            [(0, false), (1, true), (2, false), (4, false), (5, false), (6, true), (7, false)]
        {
            link.offer(&frame(0, number, is_key, 10, now), now);
        }
        assert_eq!(take(&mut link, now), [[0, 1], [0, 2], [0, 6], [0, 7]]);
    }

    #[test]
    fn the_urgent_go_first_and_the_late_never() {
        let now = Instant::now();
        let mut link = Downlink::new(now);
        for number in 0..2 {
            link.offer(&frame(0, number, true, 20_000, now), now);
            link.offer(&frame(1, number, true, 100, now), now);
        }
        assert_eq!(take(&mut link, now), [[1, 0], [1, 1], [0, 0]]);
        link.offer(&frame(0, 2, true, 100, now + 100 * MS), now + 100 * MS);
        assert_eq!(take(&mut link, now + 200 * MS), [[0, 2]]);
    }

    #[test]
    fn a_client_that_answers_no_mark_costs_little() {
        let now = Instant::now();
        let (mut link, mut sent) = (Downlink::new(now), 0);
        for _ in 0..2000 {
            link.offer(&frame(0, 0, true, 2000, now), now);
            sent += link.take(now).iter().map(Bytes::len).sum::<usize>();
            assert!(link.waiting_bytes <= MAX_WAITING_BYTES);
        }
        assert!((16_000..20_000).contains(&sent), "{sent}");
    }
}
