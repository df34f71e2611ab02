//! The history as a section of a snapshot.

use super::history::{Frame, Move};
use super::{Point, Space};
use crate::id::EntityId;
use crate::snapshot::Unreadable;
use crate::snapshot::codec::{Reader, Stored};

impl Space {
    /// For a snapshot that follows a flush. Empty unless the script has ever rewound.
    pub fn pack_history(&self) -> Vec<u8> {
        let mut out = Vec::new();
        if !self.is_rewound {
            return out;
        }
        self.history.step.to_bits().write(&mut out);
        for (time, frame) in &self.history.frames {
            (time.to_bits(), frame.moves.len()).write(&mut out);
            let mut moves = frame.moves.clone();
            moves.sort_unstable_by_key(|&(id, _)| id);
            for (id, Move { from, to, is_jump }) in moves {
                (id, is_jump).write(&mut out);
                (from.map(to_bits), to.map(to_bits)).write(&mut out);
            }
        }
        out
    }

    pub fn unpack_history(&mut self, section: &[u8]) -> Result<(), Unreadable> {
        let mut from = Reader::new(section);
        (self.is_rewound, self.history.step) = (true, f64::from_bits(from.take()?));
        while !from.is_empty() {
            let ((time, count), mut frame): ((u64, usize), _) = (from.take()?, Frame::default());
            for _ in 0..count {
                let (id, is_jump): (EntityId, bool) = from.take()?;
                let (start, end): (Option<Bits>, Option<Bits>) = from.take()?;
                frame.note(id, Move { from: start.map(from_bits), to: end.map(from_bits), is_jump });
            }
            self.history.frames.push_back((f64::from_bits(time), frame));
        }
        Ok(())
    }
}

type Bits = (u64, u64, u64);

fn to_bits(point: Point) -> Bits {
    point.map(f64::to_bits).into()
}

fn from_bits(bits: Bits) -> Point {
    <[u64; 3]>::from(bits).map(f64::from_bits)
}
