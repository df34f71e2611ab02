//! The frames of one subscription that the game has not read. A full inbox drops its oldest.

use std::collections::{BTreeSet, VecDeque};
use std::task::{Context, Poll, Waker};

use crate::{MediaFrame, Text};

const MAX_BYTES: usize = 1 << 20;
const MIN_FRAME_BYTES: usize = 256;
/// So that an inbox that is never read does not remember every publisher there has been.
const MAX_BROKEN: usize = 4096;

#[derive(Default)]
pub struct Inbox {
    frames: VecDeque<MediaFrame>,
    bytes: usize,
    /// The publishers of whom a frame was dropped, and no key frame has been read since.
    broken: BTreeSet<Text>,
    reader: Option<Waker>,
    is_closed: bool,
}

impl Inbox {
    pub fn closed() -> Self {
        Self { is_closed: true, ..Self::default() }
    }

    pub fn push(&mut self, frame: MediaFrame) {
        while self.bytes + cost(&frame) > MAX_BYTES
            && let Some(oldest) = self.pop()
        {
            if self.broken.len() == MAX_BROKEN {
                self.broken.pop_first();
            }
            self.broken.insert(oldest.from);
        }
        self.bytes += cost(&frame);
        self.frames.push_back(frame);
        self.reader.take().into_iter().for_each(Waker::wake);
    }

    pub fn close(&mut self) {
        self.is_closed = true;
        self.reader.take().into_iter().for_each(Waker::wake);
    }

    /// Gives an open one with what was in this.
    pub fn close_and_move(&mut self) -> Self {
        self.reader.take().into_iter().for_each(Waker::wake);
        std::mem::replace(self, Self::closed())
    }

    /// Passes over those that cannot be decoded.
    pub fn take(&mut self) -> Option<MediaFrame> {
        loop {
            let frame = self.pop()?;
            if frame.key {
                self.broken.remove(&frame.from);
            }
            if !self.broken.contains(&frame.from) {
                return Some(frame);
            }
        }
    }

    pub fn poll_take(&mut self, cx: &Context) -> Poll<Option<MediaFrame>> {
        match self.take() {
            None if !self.is_closed => {
                self.reader = Some(cx.waker().clone());
                Poll::Pending
            }
            frame => Poll::Ready(frame),
        }
    }

    fn pop(&mut self) -> Option<MediaFrame> {
        self.frames.pop_front().inspect(|frame| self.bytes -= cost(frame))
    }
}

fn cost(frame: &MediaFrame) -> usize {
    frame.data.len().max(MIN_FRAME_BYTES)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_inbox_drops_its_oldest_frame_and_those_that_build_on_it() {
        let mut inbox = Inbox::default();
        let frames = [("u.1", true), ("u.2", true), ("u.1", false), ("u.2", false), ("u.1", true)];
        for (time, (from, key)) in (0..).zip(frames) {
            let (room, stream, data) = ("r.1".into(), "camera".into(), vec![0; MAX_BYTES / 4]);
            inbox.push(MediaFrame { room, stream, from: from.into(), time, key, data });
        }
        assert_eq!(Vec::from_iter(std::iter::from_fn(|| inbox.take()).map(|frame| frame.time)), [1, 3, 4]);
    }
}
