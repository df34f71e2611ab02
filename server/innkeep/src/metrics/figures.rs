//! What is measured, in a form that adds up: a second and half an hour are the same type.

use serde::Serialize;
use utoipa::ToSchema;

/// The order is that of stored history: add at the end, and never reorder.
#[derive(Clone, Copy)]
pub enum Figure {
    Players,
    Rooms,
    MessagesIn,
    MessagesOut,
    BytesIn,
    BytesOut,
    CpuSeconds,
    MemoryBytes,
    TickSeconds,
    ScriptErrors,
    StoreBytes,
}

const FIGURES: usize = Figure::StoreBytes as usize + 1;

/// The mean is `sum / weight`. The weight is seconds, except for ticks, which count one each.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tally {
    pub sum: f64,
    pub weight: f64,
    pub peak: f64,
}

impl Tally {
    /// Something that stood at `value` for this long.
    pub fn level(value: f64, seconds: f64) -> Self {
        Self { sum: value * seconds, weight: seconds, peak: value }
    }

    /// Something that happened `count` times in this long.
    pub fn rate(count: f64, seconds: f64) -> Self {
        Self { sum: count, weight: seconds, peak: count / seconds }
    }

    fn reading(self) -> Option<Reading> {
        (self.weight > 0.0).then(|| Reading { mean: (self.sum / self.weight) as f32, peak: self.peak as f32 })
    }
}

/// Every figure over one stretch of time.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tallies(pub [Tally; FIGURES]);

impl Tallies {
    pub fn with(mut self, figure: Figure, tally: Tally) -> Self {
        self.0[figure as usize] = tally;
        self
    }

    pub fn add(&mut self, other: &Self) {
        for (ours, theirs) in self.0.iter_mut().zip(&other.0) {
            ours.sum += theirs.sum;
            ours.weight += theirs.weight;
            ours.peak = ours.peak.max(theirs.peak);
        }
    }

    pub fn figures(&self) -> Figures {
        let measured = |figure: Figure| self.0[figure as usize].reading();
        let always = |figure| measured(figure).unwrap_or_default();
        Figures {
            seconds: self.0[Figure::Players as usize].weight as f32,
            players: always(Figure::Players),
            rooms: always(Figure::Rooms),
            messages_in_per_second: always(Figure::MessagesIn),
            messages_out_per_second: always(Figure::MessagesOut),
            bytes_in_per_second: always(Figure::BytesIn),
            bytes_out_per_second: always(Figure::BytesOut),
            cpu_cores: measured(Figure::CpuSeconds),
            memory_bytes: measured(Figure::MemoryBytes),
            tick_seconds: measured(Figure::TickSeconds),
            script_errors_per_second: always(Figure::ScriptErrors),
            store_bytes: always(Figure::StoreBytes),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, ToSchema)]
#[schema(as = FigureReading)]
pub struct Reading {
    pub mean: f32,
    /// The highest of any one second; for ticks, the longest one.
    pub peak: f32,
}

/// The whole server over one stretch of time.
#[derive(Debug, PartialEq, Serialize, ToSchema)]
pub struct Figures {
    /// How much of that stretch the server was running for.
    pub seconds: f32,
    pub players: Reading,
    pub rooms: Reading,
    /// From players.
    pub messages_in_per_second: Reading,
    /// To players.
    pub messages_out_per_second: Reading,
    pub bytes_in_per_second: Reading,
    pub bytes_out_per_second: Reading,
    /// 1 is one core kept busy. Null if the system does not say.
    pub cpu_cores: Option<Reading>,
    /// The resident set. Null if the system does not say.
    pub memory_bytes: Option<Reading>,
    /// How long a tick took. Null if no room ticked.
    pub tick_seconds: Option<Reading>,
    pub script_errors_per_second: Reading,
    /// The store's files on disk.
    pub store_bytes: Reading,
}
