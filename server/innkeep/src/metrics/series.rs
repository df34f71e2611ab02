//! The figures of the last hour, day or week: a ring of slots, one for each step of the clock.
//!
//! A point leaves only when another takes its slot. So the size is fixed, in memory and on disk, and
//! a clock that is wrong for a while costs the points that it overwrites and no others.

use std::collections::BTreeSet;

use innkeep_core::value::Value;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::figures::{Figure, Figures, Tallies, Tally};

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[schema(as = FigureRange)]
pub enum Range {
    #[default]
    Hour,
    Day,
    Week,
}

struct Shape {
    name: &'static str,
    step_seconds: u64,
    slots: usize,
    /// Enough that a minute's news is one record.
    slots_per_record: usize,
}

impl Range {
    pub const ALL: [Self; 3] = [Self::Hour, Self::Day, Self::Week];

    fn shape(self) -> Shape {
        match self {
            Self::Hour => Shape { name: "hour", step_seconds: 10, slots: 360, slots_per_record: 6 },
            Self::Day => Shape { name: "day", step_seconds: 300, slots: 288, slots_per_record: 1 },
            Self::Week => Shape { name: "week", step_seconds: 1800, slots: 336, slots_per_record: 1 },
        }
    }
}

/// Times are seconds since 1970, in UTC.
#[derive(Debug, Serialize, ToSchema)]
#[schema(as = FigureHistory)]
pub struct Excerpt {
    pub step_seconds: u64,
    /// The range's oldest step.
    pub start: u64,
    /// The step that is under way, and so the `since` for the next request.
    pub end: u64,
    /// `points` replaces whatever was given before for this step and those after it.
    pub since: u64,
    /// Oldest first. A step for which the server was down has none.
    pub points: Vec<Point>,
}

#[derive(Debug, PartialEq, Serialize, ToSchema)]
#[schema(as = FigurePoint)]
pub struct Point {
    /// When its step began.
    pub time: u64,
    pub figures: Figures,
}

#[derive(Clone)]
struct Slot {
    time: u64,
    tallies: Tallies,
}

pub struct Series {
    shape: Shape,
    slots: Vec<Option<Slot>>,
    unsaved_records: BTreeSet<usize>,
}

impl Series {
    pub fn new(range: Range) -> Self {
        let shape = range.shape();
        Self { slots: vec![None; shape.slots], shape, unsaved_records: BTreeSet::new() }
    }

    pub fn add(&mut self, now: u64, tallies: &Tallies) {
        let (time, index) = (self.step_of(now), self.index_of(now));
        match &mut self.slots[index] {
            Some(slot) if slot.time == time => slot.tallies.add(tallies),
            slot => *slot = Some(Slot { time, tallies: tallies.clone() }),
        }
        self.unsaved_records.insert(index / self.shape.slots_per_record);
    }

    /// A `since` in the future shows that the clock was set back, and gets the whole range.
    pub fn excerpt(&self, now: u64, since: Option<u64>) -> Excerpt {
        let (step_seconds, end) = (self.shape.step_seconds, self.step_of(now));
        let start = end.saturating_sub(step_seconds * (self.shape.slots as u64 - 1));
        let since = since.filter(|&since| since <= now).map_or(start, |since| self.step_of(since).max(start));
        let points = (since..=end).step_by(step_seconds as usize).filter_map(|time| {
            let slot = self.slots[self.index_of(time)].as_ref().filter(|slot| slot.time == time)?;
            Some(Point { time, figures: slot.tallies.figures() })
        });
        Excerpt { step_seconds, start, end, since, points: points.collect() }
    }

    pub fn peak(&self, figure: Figure) -> f64 {
        self.slots.iter().flatten().map(|slot| slot.tallies.0[figure as usize].peak).fold(0.0, f64::max)
    }

    /// What the keys of its records begin with.
    pub fn prefix(&self) -> String {
        format!("metrics/v1/{}/", self.shape.name)
    }

    /// The records that have changed since the last call.
    pub fn take_unsaved(&mut self) -> Vec<(String, Value)> {
        let unsaved = std::mem::take(&mut self.unsaved_records);
        let record = |number: usize| {
            let slots = &self.slots[number * self.shape.slots_per_record..][..self.shape.slots_per_record];
            let slots = slots.iter().flatten().map(Slot::to_value);
            (format!("{}{number:03}", self.prefix()), Value::List(slots.collect()))
        };
        unsaved.into_iter().map(record).collect()
    }

    /// What cannot be read stays a gap.
    pub fn restore(&mut self, record: &Value) {
        let Value::List(slots) = record else { return };
        for slot in slots.iter().filter_map(Slot::from_value) {
            let index = self.index_of(slot.time);
            self.slots[index] = Some(slot);
        }
    }

    fn step_of(&self, time: u64) -> u64 {
        time - time % self.shape.step_seconds
    }

    fn index_of(&self, time: u64) -> usize {
        (time / self.shape.step_seconds % self.shape.slots as u64) as usize
    }
}

/// Stored as one list: the time, then the sum, weight and peak of each figure.
impl Slot {
    fn to_value(&self) -> Value {
        let tallies = self.tallies.0.iter().flat_map(|tally| [tally.sum, tally.weight, tally.peak]);
        Value::List([self.time as f64].into_iter().chain(tallies).map(Value::number).collect())
    }

    fn from_value(value: &Value) -> Option<Self> {
        let Value::List(items) = value else { return None };
        let numbers: Vec<f64> = items.iter().map(Value::as_f64).collect::<Option<_>>()?;
        let (&time, numbers) = numbers.split_first()?;
        let mut tallies = Tallies::default();
        for (tally, &[sum, weight, peak]) in tallies.0.iter_mut().zip(numbers.as_chunks().0) {
            *tally = Tally { sum, weight, peak };
        }
        Some(Self { time: time as u64, tallies })
    }
}
