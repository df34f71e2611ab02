//! The numbers that a run gives, and their medians.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

/// Past either of these, the generator's own delays are a visible part of what it measures.
const MOST_GENERATOR_PERCENT: f64 = 90.0;
const MOST_GENERATOR_LATE_MS: f64 = 2.0;
/// Interrupts, and the kernel's own threads, take a few percent of a core on the quietest machine.
const MOST_OTHERS_PERCENT: f64 = 10.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Figure {
    /// Of one core.
    CpuPercent,
    /// Deliveries, acknowledged writes, or patches.
    PerSecond,
    /// Of the deliveries, acknowledgements or patches that were due.
    DonePercent,
    /// For a delivery, a write, one player's step in one view, or a second of an idle client or room.
    CpuMicrosEach,
    /// The players who took a step in a patch.
    MovingInView,
    P50Ms,
    P99Ms,
    WorstMs,
    LatePatches,
    /// A second and a client, with WebSocket framing.
    BytesDown,
    BytesUp,
    ResidentMib,
    /// The growth since the server started, for each client or empty room.
    KibEach,
    GeneratorPercent,
    /// The 99th percentile of how late messages were sent.
    GeneratorLateMs,
    /// What other programs took of the two cores, as a share of one.
    OthersPercent,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Figures {
    #[serde(flatten)]
    values: BTreeMap<Figure, f64>,
    /// Why the work cannot be taken as done.
    pub faults: BTreeSet<String>,
}

impl Figures {
    pub fn get(&self, figure: Figure) -> Option<f64> {
        self.values.get(&figure).copied()
    }

    /// Leaves out a figure that has no value, such as a rate of nothing.
    pub fn set(&mut self, figure: Figure, value: impl Into<Option<f64>>) {
        self.values.extend(value.into().filter(|value| value.is_finite()).map(|value| (figure, value)));
    }

    pub fn generator_was_the_limit(&self) -> bool {
        self.get(Figure::GeneratorPercent) > Some(MOST_GENERATOR_PERCENT)
            || self.get(Figure::GeneratorLateMs) > Some(MOST_GENERATOR_LATE_MS)
    }

    pub fn was_disturbed(&self) -> bool {
        self.get(Figure::OthersPercent) > Some(MOST_OTHERS_PERCENT)
    }

    /// The median of each figure, with the faults of every run.
    pub fn median(runs: &[Self]) -> Self {
        let figures: BTreeSet<Figure> = runs.iter().flat_map(|run| run.values.keys().copied()).collect();
        let median = |figure| {
            let mut values: Vec<f64> = runs.iter().filter_map(|run| run.get(figure)).collect();
            values.sort_by(f64::total_cmp);
            (figure, values[(values.len() - 1) / 2].midpoint(values[values.len() / 2]))
        };
        let faults = runs.iter().flat_map(|run| run.faults.iter().cloned()).collect();
        Self { values: figures.into_iter().map(median).collect(), faults }
    }
}

#[cfg(test)]
impl<const N: usize> From<[(Figure, f64); N]> for Figures {
    fn from(values: [(Figure, f64); N]) -> Self {
        Self { values: values.into(), faults: BTreeSet::new() }
    }
}

#[cfg(test)]
mod tests {
    use super::Figure::*;
    use super::*;

    #[test]
    fn each_figure_has_its_own_median_and_no_fault_is_outvoted() {
        let mut runs = [
            Figures::from([(CpuPercent, 30.0), (P99Ms, 1.0)]),
            Figures::from([(CpuPercent, 10.0), (P99Ms, 2.0)]),
            Figures::from([(CpuPercent, 11.0)]),
        ];
        runs[0].faults.insert("lost".to_owned());
        let median = Figures::median(&runs);
        assert_eq!([CpuPercent, P99Ms, BytesUp].map(|f| median.get(f)), [Some(11.0), Some(1.5), None]);
        assert!(median.faults.contains("lost"));
    }

    #[test]
    fn a_generator_that_is_busy_or_late_was_the_limit() {
        let was_limit = |percent, late| {
            Figures::from([(GeneratorPercent, percent), (GeneratorLateMs, late)]).generator_was_the_limit()
        };
        assert_eq!([was_limit(50.0, 0.1), was_limit(95.0, 0.1), was_limit(50.0, 8.0)], [false, true, true]);
    }
}
