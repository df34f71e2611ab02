//! What Innkeep aims for, and whether the figures meet it.

use serde::Serialize;

use self::Basis::{One, Peer, Tenth};
use self::Limit::{AtLeast, AtMost};
use crate::contender::Contender::{self, Colyseus, Floor};
use crate::figures::Figure::{self, *};
use crate::figures::Figures;

/// The medians of one contender in one workload.
#[derive(Debug, Serialize)]
pub struct Row {
    pub workload: &'static str,
    pub contender: Contender,
    pub median: Figures,
    pub runs: Vec<Figures>,
}

/// What a figure is divided by before it is held against its limit.
#[derive(Clone, Copy)]
enum Basis {
    One,
    Peer(&'static str, Contender),
    /// The same contender's figure in a tenth of the workload.
    Tenth,
}

#[derive(Clone, Copy)]
enum Limit {
    AtMost(f64),
    AtLeast(f64),
}

/// A workload, the target in words, and the figure that decides it.
struct Target(&'static str, &'static str, Figure, Basis, Limit);

/// A cost for each unit of work that stays the same measures as 1, give or take the noise.
const LINEAR: Limit = AtMost(1.1);
const CPU_SCALES: &str = "CPU for each unit of work, at most 1.1 of a tenth's";
const MEMORY_SCALES: &str = "memory for each client or room, at most 1.1 of a tenth's";

#[rustfmt::skip]
const TARGETS: &[Target] = &[
    Target("arena", "CPU at most 0.4 of Colyseus", CpuPercent, Peer("arena", Colyseus), AtMost(0.4)),
    Target("arena", "CPU at most 1.3 of the floor", CpuPercent, Peer("arena", Floor), AtMost(1.3)),
    Target("arena", "p99 jitter under 5 ms", P99Ms, One, AtMost(5.0)),
    Target("arena", "bytes to a client at most those of Colyseus", BytesDown, Peer("arena", Colyseus), AtMost(1.0)),
    Target("arena-precise", "bytes at most 0.5 of Colyseus", BytesDown, Peer("arena", Colyseus), AtMost(0.5)),
    Target("world", "CPU at most 0.25 of Colyseus", CpuPercent, Peer("world", Colyseus), AtMost(0.25)),
    Target("relay", "CPU at most 1.15 of the floor", CpuPercent, Peer("relay", Floor), AtMost(1.15)),
    Target("relay", "p99 at most that of Colyseus", P99Ms, Peer("relay", Colyseus), AtMost(1.0)),
    Target("relay-batched", "100% delivered", DonePercent, One, AtLeast(100.0)),
    Target("relay-batched", "under 60% of a core", CpuPercent, One, AtMost(60.0)),
    Target("relay-batched", "p99 under 25 ms", P99Ms, One, AtMost(25.0)),
    Target("idle", "at most 8 KiB a connection", KibEach, One, AtMost(8.0)),
    Target("idle-json", "at most 8 KiB a connection", KibEach, One, AtMost(8.0)),
    Target("rooms", "at most 220 KiB a room", KibEach, One, AtMost(220.0)),
    Target("rooms", "no CPU: under 0.2% of a core for the whole server", CpuPercent, One, AtMost(0.2)),
    // The ends of the measured time cut through commits, so the rate wavers about the one that is offered.
    Target("store", "20,000 acknowledged writes a second, to within 1%", PerSecond, One, AtLeast(19_800.0)),
    Target("store-peak", "at least 20,000 acknowledged writes a second", PerSecond, One, AtLeast(20_000.0)),
    Target("neighbours", "the small rooms' p99 jitter under 5 ms", P99Ms, One, AtMost(5.0)),
    Target("arena", CPU_SCALES, CpuMicrosEach, Tenth, LINEAR),
    Target("arena", MEMORY_SCALES, KibEach, Tenth, LINEAR),
    Target("world", CPU_SCALES, CpuMicrosEach, Tenth, LINEAR),
    Target("world", MEMORY_SCALES, KibEach, Tenth, LINEAR),
    Target("relay-batched", CPU_SCALES, CpuMicrosEach, Tenth, LINEAR),
    Target("relay-batched", MEMORY_SCALES, KibEach, Tenth, LINEAR),
    Target("idle", CPU_SCALES, CpuMicrosEach, Tenth, LINEAR),
    Target("idle", MEMORY_SCALES, KibEach, Tenth, LINEAR),
    Target("rooms", CPU_SCALES, CpuMicrosEach, Tenth, LINEAR),
    Target("rooms", MEMORY_SCALES, KibEach, Tenth, LINEAR),
    Target("store", CPU_SCALES, CpuMicrosEach, Tenth, LINEAR),
    Target("store", MEMORY_SCALES, KibEach, Tenth, LINEAR),
];

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Met,
    Missed,
    /// Innkeep did not do all the work, so its figure proves nothing.
    Void,
}

#[derive(Debug, Serialize)]
pub struct Outcome {
    pub contender: Contender,
    pub value: f64,
    pub verdict: Verdict,
    pub generator_was_the_limit: bool,
    pub was_disturbed: bool,
}

#[derive(Debug, Serialize)]
pub struct Judgement {
    pub workload: &'static str,
    pub target: &'static str,
    pub outcomes: Vec<Outcome>,
}

/// Judges each target for which there are figures.
pub fn judge(rows: &[Row]) -> Vec<Judgement> {
    let judge = |target @ &Target(workload, text, ..): &Target| {
        let ours = rows.iter().filter(|row| row.workload == workload && row.contender.zone().is_some());
        let outcomes = ours.filter_map(|row| outcome(target, row, rows)).collect();
        Judgement { workload, target: text, outcomes }
    };
    TARGETS.iter().map(judge).filter(|judgement| !judgement.outcomes.is_empty()).collect()
}

fn outcome(&Target(workload, _, figure, basis, limit): &Target, ours: &Row, rows: &[Row]) -> Option<Outcome> {
    let find = |name: &str, who| rows.iter().find(|row| row.workload == name && row.contender == who);
    let other = match basis {
        One => None,
        Peer(workload, peer) => Some(find(workload, peer)?),
        Tenth => Some(find(&format!("{workload}-tenth"), ours.contender)?),
    };
    let value = ours.median.get(figure)? / other.map_or(Some(1.0), |other| other.median.get(figure))?;
    let is_within = match limit {
        AtMost(most) => value <= most,
        AtLeast(least) => value >= least,
    };
    let mut sides = [ours].into_iter().chain(other);
    // A peer that leaves work undone only makes the target harder.
    let is_sound = |row: &Row| row.contender != ours.contender || row.median.faults.is_empty();
    let verdict = match (is_within, sides.clone().all(is_sound)) {
        (false, _) => Verdict::Missed,
        (true, false) => Verdict::Void,
        (true, true) => Verdict::Met,
    };
    let generator_was_the_limit = sides.clone().any(|row| row.median.generator_was_the_limit());
    let was_disturbed = sides.any(|row| row.median.was_disturbed());
    Some(Outcome { contender: ours.contender, value, verdict, generator_was_the_limit, was_disturbed })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::contender::Contender::{Lua, Rhai};

    fn world(contender: Contender, cpu: f64) -> Row {
        Row { workload: "world", contender, median: Figures::from([(CpuPercent, cpu)]), runs: Vec::new() }
    }

    fn verdicts(rows: &[Row]) -> Vec<(f64, Verdict)> {
        judge(rows).iter().flat_map(|each| &each.outcomes).map(|each| (each.value, each.verdict)).collect()
    }

    #[test]
    fn each_language_is_held_against_the_peer() {
        let rows = [world(Lua, 10.0), world(Rhai, 20.0), world(Colyseus, 40.0)];
        assert_eq!(verdicts(&rows), [(0.25, Verdict::Met), (0.5, Verdict::Missed)]);
        assert_eq!(verdicts(&rows[..2]), []);
    }

    #[test]
    fn a_target_is_not_met_by_leaving_work_undone() {
        let mut rows = [world(Lua, 4.0), world(Colyseus, 40.0)];
        rows[1].median.faults.insert("ticks were lost".to_owned());
        assert_eq!(verdicts(&rows), [(0.1, Verdict::Met)]);
        rows[0].median.faults.insert("too few players moved".to_owned());
        assert_eq!(verdicts(&rows), [(0.1, Verdict::Void)]);
    }

    #[test]
    fn every_target_names_workloads_that_are_run() {
        let workloads = crate::workload::all();
        let find = |name: &str| workloads.iter().find(|workload| workload.name == name);
        for &Target(name, _, _, basis, _) in TARGETS {
            assert!(find(name).is_some(), "{name}");
            match basis {
                One => {}
                Peer(name, peer) => assert!(find(name).unwrap().contenders.contains(&peer), "{name}"),
                Tenth => assert!(find(&format!("{name}-tenth")).is_some(), "{name}"),
            }
        }
    }
}
