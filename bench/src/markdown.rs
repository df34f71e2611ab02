//! The results as Markdown tables.

use crate::capacity::{Capacity, Probe};
use crate::contender::Contender;
use crate::figures::Figure::{self, *};
use crate::figures::Figures;
use crate::target::{Judgement, Outcome, Row, Verdict};
use crate::workload::{Play, Workload};

const GENERATOR_LIMIT: &str = "the generator was the limit";

/// The figures that are shown for a kind of play, with their headings.
fn columns(play: Play) -> Vec<(Figure, &'static str)> {
    let particular: &[_] = match play {
        Play::Walk { .. } => &[
            (DonePercent, "Ticks sent, %"),
            (MovingInView, "Moving in view"),
            (P99Ms, "p99 jitter, ms"),
            (WorstMs, "Worst, ms"),
            (LatePatches, "Late"),
            (BytesDown, "B/s to a client"),
            (BytesUp, "B/s from it"),
        ],
        Play::Relay { .. } | Play::Store | Play::StoreFlatOut => &[
            (PerSecond, "A second"),
            (DonePercent, "Arrived, %"),
            (CpuMicrosEach, "CPU each, µs"),
            (P50Ms, "p50, ms"),
            (P99Ms, "p99, ms"),
            (BytesDown, "B/s to a client"),
        ],
        Play::Idle | Play::Visit => &[],
    };
    let cpu = [(CpuPercent, "CPU, %")];
    let each = if play == Play::Visit { "KiB a room" } else { "KiB a client" };
    [&cpu, particular, &[(ResidentMib, "Memory, MiB"), (KibEach, each), (GeneratorPercent, "Generator, %")]]
        .concat()
}

/// One run on one line, to show progress.
pub fn line(play: Play, figures: &Figures) -> String {
    let shown = |(figure, heading)| Some(format!("{heading}: {}", number(figures.get(figure)?)));
    columns(play).into_iter().filter_map(shown).chain(notes(figures)).collect::<Vec<_>>().join(" | ")
}

pub fn workload(workload: &Workload, rows: &[Row]) -> String {
    let columns = columns(workload.group.play);
    let headings = ["Server"].into_iter().chain(columns.iter().map(|column| column.1)).chain(["Notes"]);
    let cells = |row: &Row| {
        let figures = columns.iter().map(|&(figure, _)| cell(&row.median, figure));
        [row.contender.to_string()]
            .into_iter()
            .chain(figures)
            .chain([notes(&row.median).join("; ")])
            .collect()
    };
    format!("## {}: {}\n\n{}", workload.name, workload.about, table(headings, rows.iter().map(cells)))
}

pub fn capacities(capacities: &[Capacity]) -> String {
    let headings = [
        "Server",
        "Players held",
        "CPU, %",
        "p99 jitter, ms",
        "Memory, MiB",
        "Late at",
        "CPU there, %",
        "Notes",
    ];
    let cells = |Capacity { contender, held, failed }: &Capacity| {
        let players = |probe: &Option<Probe>| probe.as_ref().map(|probe| grouped(probe.players as u64));
        let figure = |probe: &Option<Probe>, figure| probe.as_ref().map(|probe| cell(&probe.figures, figure));
        let is_limited = failed.as_ref().is_some_and(|probe| probe.figures.generator_was_the_limit());
        let cells = [
            Some(contender.to_string()),
            players(held),
            figure(held, CpuPercent),
            figure(held, P99Ms),
            figure(held, ResidentMib),
            players(failed),
            figure(failed, CpuPercent),
            is_limited.then(|| format!("{GENERATOR_LIMIT}, so it may hold more")),
        ];
        cells.map(Option::unwrap_or_default).into()
    };
    let table = table(headings, capacities.iter().map(cells));
    format!("## capacity: the most arena players on one core with no late tick\n\n{table}")
}

pub fn targets(judgements: &[Judgement]) -> String {
    let cells = |judgement: &Judgement| {
        let of = |contender| judgement.outcomes.iter().find(|outcome| outcome.contender == contender);
        let outcomes = [Contender::Lua, Contender::Rhai, Contender::Plain].map(|c| of(c).map(outcome));
        let named = [judgement.workload.to_owned(), judgement.target.to_owned()];
        named.into_iter().chain(outcomes.map(Option::unwrap_or_default)).collect()
    };
    let table = table(["Workload", "Target", "Lua", "Rhai", "No script"], judgements.iter().map(cells));
    format!("## Targets\n\n{table}")
}

fn outcome(outcome: &Outcome) -> String {
    let verdict = match outcome.verdict {
        Verdict::Met => "met",
        Verdict::Missed => "**missed**",
        Verdict::Void => "**void**, as work was left undone",
    };
    let doubt = match outcome {
        Outcome { was_disturbed: true, .. } => " (other work was running)".to_owned(),
        Outcome { generator_was_the_limit: true, .. } => format!(" ({GENERATOR_LIMIT})"),
        _ => String::new(),
    };
    format!("{}: {verdict}{doubt}", number(outcome.value))
}

fn notes(figures: &Figures) -> Vec<String> {
    let limit = figures.generator_was_the_limit().then(|| GENERATOR_LIMIT.to_owned());
    let others = figures
        .was_disturbed()
        .then(|| format!("other work took {}% of a core", cell(figures, OthersPercent)));
    figures.faults.iter().cloned().chain(limit).chain(others).collect()
}

fn cell(figures: &Figures, figure: Figure) -> String {
    figures.get(figure).map(number).unwrap_or_default()
}

fn table<'a>(headings: impl IntoIterator<Item = &'a str>, rows: impl Iterator<Item = Vec<String>>) -> String {
    let headings: Vec<_> = headings.into_iter().collect();
    let rows: String = rows.map(|cells| format!("| {} |\n", cells.join(" | "))).collect();
    format!("| {} |\n|{}\n{rows}", headings.join(" | "), "---|".repeat(headings.len()))
}

/// About three significant digits, and all that come before the point.
fn number(value: f64) -> String {
    match value {
        0.0 => "0".to_owned(),
        ..9.995 => format!("{value:.2}"),
        ..99.95 => format!("{value:.1}"),
        _ => grouped(value.round() as u64),
    }
}

fn grouped(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_about_three_digits() {
        let written = [0.0, 0.256, 9.999, 47.52, 99.99, 3864.4, 1_020_005.0].map(number);
        assert_eq!(written, ["0", "0.26", "10.0", "47.5", "100", "3,864", "1,020,005"]);
    }
}
