//! The moves of the last few flushes, from which a position at any time between them follows.
//!
//! Only what moved is written down: an entity with no move since some time was then where it is now.

use std::collections::VecDeque;
use std::mem::replace;
use std::sync::OnceLock;

use super::grid::Grid;
use super::{Point, distance};
use crate::id::EntityId;
use crate::room::entities::ByEntity;

/// Past this many, the oldest flushes are forgotten early. It bounds a room's history to about 60 MB.
const MAX_MOVES: usize = 250_000;
/// Moves that are up to this many steps apart make one unbroken path, since ticks run a little late.
const UNBROKEN_STEPS: f64 = 1.5;

/// What one flush told of one entity. `None` is no position, as before it was made.
#[derive(Clone, Copy)]
pub(super) struct Move {
    pub from: Option<Point>,
    pub to: Option<Point>,
    pub is_jump: bool,
}

/// The moves of one flush.
#[derive(Clone, Default)]
pub(super) struct Frame {
    /// One for each entity, in an order that must reach no output.
    pub moves: Vec<(EntityId, Move)>,
    /// Where each is in `moves`. A flush takes it for the next frame, and it is made again if it is needed.
    indices: OnceLock<ByEntity<usize>>,
    /// Made by the first search, so a room that never rewinds has none.
    starts: OnceLock<Box<Starts>>,
}

/// Where the moves of a frame began.
#[derive(Clone, Default)]
struct Starts {
    grid: Grid,
    /// No move that glides is longer.
    longest: f64,
}

impl Starts {
    fn note(&mut self, id: EntityId, whole: Move, is_new: bool) {
        if let Some(from) = whole.from.filter(|_| is_new) {
            self.grid.insert(id, from);
        }
        if let Move { from: Some(from), to: Some(to), is_jump: false } = whole {
            self.longest = self.longest.max(distance(from, to));
        }
    }
}

impl Frame {
    pub fn note(&mut self, id: EntityId, next: Move) {
        let count = self.moves.len();
        // The axes of a move are written one after the other.
        let index = match self.moves.last() {
            Some(&(last, _)) if last == id => count - 1,
            _ => {
                self.indices();
                self.indices.get_mut().map_or(count, |indices| *indices.entry(id).or_insert(count))
            }
        };
        match self.moves.get_mut(index) {
            Some((_, whole)) => (whole.to, whole.is_jump) = (next.to, whole.is_jump || next.is_jump),
            None => self.moves.push((id, next)),
        }
        if let Some(starts) = self.starts.get_mut() {
            starts.note(id, self.moves[index].1, index == count);
        }
    }

    /// An empty frame that expects as many moves as this one has.
    fn successor(&mut self) -> Self {
        let (count, mut indices) = (self.moves.len(), self.indices.take().unwrap_or_default());
        self.moves.shrink_to(count + count / 2);
        indices.clear();
        indices.shrink_to(2 * count);
        Self { moves: Vec::with_capacity(count), indices: indices.into(), starts: OnceLock::new() }
    }

    fn get(&self, id: EntityId) -> Option<&Move> {
        self.indices().get(&id).map(|&index| &self.moves[index].1)
    }

    fn indices(&self) -> &ByEntity<usize> {
        self.indices
            .get_or_init(|| self.moves.iter().enumerate().map(|(index, &(id, _))| (id, index)).collect())
    }

    fn starts(&self) -> &Starts {
        self.starts.get_or_init(|| {
            let mut starts = Box::<Starts>::default();
            self.moves.iter().for_each(|&(id, whole)| starts.note(id, whole, true));
            starts
        })
    }
}

/// A time to look back to. All are in seconds of room time, as patches give it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Moment {
    pub then: f64,
    /// What has moved since the last flush counts as sent at this time.
    pub now: f64,
}

#[derive(Clone, Default)]
pub(super) struct History {
    /// Oldest first, each with the time of its patch.
    pub frames: VecDeque<(f64, Frame)>,
    /// Since the last flush.
    pub unsent: Frame,
    /// How long a move from rest takes.
    pub step: f64,
}

impl History {
    /// Keeps what it takes to look back `span` seconds from `time` or later.
    pub fn flushed(&mut self, time: f64, step: f64, span: f64) {
        self.step = step;
        let next = self.unsent.successor();
        let frame = replace(&mut self.unsent, next);
        match self.frames.back_mut() {
            _ if frame.moves.is_empty() => {}
            Some((at, last)) if *at >= time => {
                frame.moves.into_iter().for_each(|(id, next)| last.note(id, next))
            }
            _ => self.frames.push_back((time, frame)),
        }
        let horizon = if span > 0.0 { time - span - step * UNBROKEN_STEPS } else { f64::INFINITY };
        let mut moves: usize = self.frames.iter().map(|(_, frame)| frame.moves.len()).sum();
        while let Some((at, oldest)) = self.frames.front()
            && (*at < horizon || moves > MAX_MOVES)
        {
            moves -= oldest.moves.len();
            self.frames.pop_front();
        }
    }

    /// The frames up to the moment, newest first, and those after it, oldest first.
    fn around(
        &self,
        Moment { then, now }: Moment,
    ) -> (impl Iterator<Item = (f64, &Frame)>, impl Iterator<Item = (f64, &Frame)>) {
        let split = self.frames.partition_point(|(at, _)| *at <= then);
        let before = self.frames.range(..split).rev().map(|(at, frame)| (*at, frame));
        let after = self.frames.range(split..).map(|(at, frame)| (*at, frame));
        (before, after.chain((now > then).then_some((now, &self.unsent))))
    }

    /// `present` is where it is now.
    pub fn position(&self, id: EntityId, present: Point, moment: Moment) -> Option<Point> {
        let (before, mut after) = self.around(moment);
        let Some((end, next)) = after.find_map(|(at, frame)| Some((at, frame.get(id)?))) else {
            return Some(present);
        };
        let Move { from: Some(from), to: Some(to), is_jump: false } = *next else { return next.from };
        let mut recent = before.take_while(|(at, _)| end - at <= self.step * UNBROKEN_STEPS);
        let start = recent.find(|(_, frame)| frame.get(id).is_some()).map_or(end - self.step, |(at, _)| at);
        if moment.then <= start {
            return Some(from);
        }
        let share = (moment.then - start) / (end - start);
        Some(std::array::from_fn(|axis| from[axis] + (to[axis] - from[axis]) * share))
    }

    /// Visits all that have moved since and were within the radius then, and some more, some of them twice.
    pub fn candidates(&self, centre: Point, radius: f64, moment: Moment, mut visit: impl FnMut(EntityId)) {
        for (at, frame) in self.around(moment).1 {
            let Starts { grid, longest } = frame.starts();
            let is_under_way = at - moment.then <= self.step * UNBROKEN_STEPS;
            // The margin is for rounding.
            let reach = if is_under_way { (radius + longest) * (1.0 + 1e-9) + 1e-6 } else { radius };
            grid.within(centre, reach, |id, _| visit(id));
        }
    }
}
