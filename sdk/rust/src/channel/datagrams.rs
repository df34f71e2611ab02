//! The datagrams that one link is to send. An input goes in each of its room's until it is acked.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use bytes::Bytes;

use crate::Text;

/// The server reads no more from one datagram.
const MAX_INPUTS: usize = 32;
/// After this an input is worth nothing.
const INPUT_TIME: Duration = Duration::from_secs(1);
/// Without a newer input to carry them, the last ones go again by themselves.
const REPEAT_TIME: Duration = Duration::from_millis(50);
/// Past this many, the oldest are dropped.
const MAX_WAITING: usize = 256;

#[derive(Default)]
pub struct Datagrams {
    /// 0 on a link that has none.
    max_bytes: usize,
    rooms: BTreeMap<Text, Unacked>,
    /// For each room, the newest unacked input that was too large for a datagram, and when it was made.
    oversized: BTreeMap<Text, (u64, Instant)>,
    waiting: VecDeque<Bytes>,
}

/// Never empty, and never more than one datagram holds.
struct Unacked {
    inputs: VecDeque<Input>,
    repeat_at: Instant,
}

struct Input {
    seq: u64,
    frame: Bytes,
    made_at: Instant,
}

impl Datagrams {
    pub fn new(max_bytes: usize) -> Self {
        Self { max_bytes, ..Self::default() }
    }

    pub fn fits(&self, frame: &[u8]) -> bool {
        frame.len() <= self.max_bytes
    }

    pub fn send(&mut self, datagram: Bytes) {
        if self.waiting.len() == MAX_WAITING {
            self.waiting.pop_front();
        }
        self.waiting.push_back(datagram);
    }

    /// Whether the input is too large, or would overtake one that was, which the room would then ignore.
    pub fn leaves_to_stream(&mut self, room: &Text, seq: u64, frame: &[u8], now: Instant) -> bool {
        self.oversized.retain(|_, (_, made_at)| now - *made_at < INPUT_TIME);
        if !self.fits(frame) {
            self.oversized.insert(room.clone(), (seq, now));
        }
        self.oversized.contains_key(room)
    }

    pub fn send_input(&mut self, room: &Text, seq: u64, frame: Bytes, now: Instant) {
        let mut inputs = self.rooms.remove(room).map(|unacked| unacked.inputs).unwrap_or_default();
        inputs.push_back(Input { seq, frame, made_at: now });
        while inputs.len() > MAX_INPUTS
            || inputs.iter().map(|input| input.frame.len()).sum::<usize>() > self.max_bytes
        {
            inputs.pop_front();
        }
        self.send_inputs(room.clone(), inputs, now);
    }

    /// The room's inputs up to this one need not go again.
    pub fn settle(&mut self, room: &str, ack: u64) {
        self.oversized.retain(|of, (seq, _)| of != room || *seq > ack);
        if let Some(unacked) = self.rooms.get_mut(room) {
            unacked.inputs.retain(|input| input.seq > ack);
            if unacked.inputs.is_empty() {
                self.rooms.remove(room);
            }
        }
    }

    /// When to call `repeat`.
    pub fn next_repeat(&self) -> Option<Instant> {
        self.rooms.values().map(|unacked| unacked.repeat_at).min()
    }

    pub fn repeat(&mut self, now: Instant) {
        let due = Vec::from_iter(self.rooms.extract_if(.., |_, unacked| unacked.repeat_at <= now));
        for (room, unacked) in due {
            self.send_inputs(room, unacked.inputs, now);
        }
    }

    pub fn poll_transmit(&mut self) -> Option<Bytes> {
        self.waiting.pop_front()
    }

    fn send_inputs(&mut self, room: Text, mut inputs: VecDeque<Input>, now: Instant) {
        inputs.retain(|input| now - input.made_at < INPUT_TIME);
        if !inputs.is_empty() {
            self.send(inputs.iter().flat_map(|input| input.frame.iter().copied()).collect());
            self.rooms.insert(room, Unacked { inputs, repeat_at: now + REPEAT_TIME });
        }
    }
}

#[cfg(test)]
mod tests {
    use std::iter::from_fn;

    use super::*;

    fn send(datagrams: &mut Datagrams, seqs: impl Iterator<Item = u8>, now: Instant) -> Vec<Bytes> {
        seqs.for_each(|seq| datagrams.send_input(&"r.1".into(), seq.into(), vec![seq].into(), now));
        from_fn(|| datagrams.poll_transmit()).collect()
    }

    #[test]
    fn an_input_goes_again_until_it_is_acked_or_a_second_old() {
        let (mut datagrams, now) = (Datagrams::new(100), Instant::now());
        assert_eq!(send(&mut datagrams, 1..=3, now), [&[1][..], &[1, 2], &[1, 2, 3]]);
        datagrams.settle("r.1", 2);
        while let Some(due) = datagrams.next_repeat() {
            datagrams.repeat(due);
        }
        assert_eq!(send(&mut datagrams, 0..0, now), [&[3][..]; 19]);
    }

    #[test]
    fn inputs_follow_a_large_one_on_the_stream_until_that_is_acked() {
        let (mut datagrams, now) = (Datagrams::new(4), Instant::now());
        let (room, other) = (Text::from("r.1"), Text::from("r.2"));
        assert!(datagrams.leaves_to_stream(&room, 1, &[0; 5], now));
        assert!(datagrams.leaves_to_stream(&room, 2, &[0], now));
        assert!(!datagrams.leaves_to_stream(&other, 1, &[0], now));
        datagrams.settle("r.1", 1);
        assert!(!datagrams.leaves_to_stream(&room, 3, &[0], now));
    }

    #[test]
    fn a_datagram_holds_the_newest_inputs_that_fit() {
        for (max_bytes, oldest) in [(100, 9), (4, 37)] {
            let sent = send(&mut Datagrams::new(max_bytes), 1..=40, Instant::now());
            assert_eq!((sent.len(), &sent[39][..]), (40, &Vec::from_iter(oldest..=40)[..]));
        }
    }
}
