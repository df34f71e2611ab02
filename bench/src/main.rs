//! Measures Innkeep beside Colyseus and a bare WebSocket server. `README.md` has the method.

mod capacity;
mod contender;
mod figures;
mod floor;
mod load;
mod machine;
mod markdown;
mod run;
mod server;
mod target;
mod usage;
mod workload;

use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};
use serde::Serialize;

use crate::capacity::Capacity;
use crate::contender::Contender;
use crate::figures::Figures;
use crate::machine::Cores;
use crate::run::Runner;
use crate::server::Programs;
use crate::target::{Judgement, Row};
use crate::workload::{CAPACITY, Group, Workload};

/// Open files that a process needs besides its connections.
const SPARE_FILES: usize = 100;

/// Measures Innkeep beside Colyseus and a bare WebSocket server, each on one core with the load on another.
#[derive(Parser)]
#[command(after_help = listing())]
struct Options {
    /// What to run; all of them unless given
    workloads: Vec<String>,
    /// Whom to run, separated by commas; all of them unless given
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    contenders: Vec<Contender>,
    /// Runs of each contender in each workload, of which the medians are taken
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..=99))]
    runs: u8,
    /// The measured time of a run
    #[arg(long, default_value = "5", value_parser = seconds)]
    seconds: Duration,
    /// The time of play before it
    #[arg(long, value_name = "SECONDS", default_value = "3", value_parser = seconds)]
    warm_up: Duration,
    /// Print one JSON object at the end, with every run's figures, in place of Markdown
    #[arg(long)]
    json: bool,
    /// A shell command, such as a profiler, to start with each measured time. It gets $SERVER_PID
    #[arg(long, value_name = "COMMAND")]
    attach: Option<String>,
    #[command(flatten)]
    programs: Programs,
    /// Be the floor. The runner starts itself with this.
    #[arg(long, hide = true)]
    serve_floor: bool,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.1..=600.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("give a number of seconds from 0.1 to 600")
}

fn listing() -> String {
    let workloads = workload::all().into_iter().map(|workload| (workload.name, workload.about));
    let others =
        [("scaling", "every tenth, with its whole"), (CAPACITY, "the most arena players on one core")];
    let lines: String =
        workloads.chain(others).map(|(name, about)| format!("\n  {name:21}{about}")).collect();
    format!("Workloads:{lines}")
}

#[derive(Default, Serialize)]
struct Report {
    machine: String,
    versions: Vec<String>,
    method: String,
    rows: Vec<Row>,
    capacities: Vec<Capacity>,
    targets: Vec<Judgement>,
    /// The runs that gave no figures.
    failures: Vec<String>,
}

impl Report {
    /// A failure is told at once and at the end, and does not stop the other runs.
    fn unless_failed<T>(&mut self, label: &str, outcome: Result<T>) -> Option<T> {
        let failure = outcome.as_ref().err().map(|error| format!("{label} failed: {error:#}"));
        self.failures.extend(failure.inspect(|failure| eprintln!("{failure}")));
        outcome.ok()
    }
}

fn main() -> ExitCode {
    let options = Options::parse();
    let outcome = if options.serve_floor { floor::serve() } else { bench(options) };
    outcome
        .inspect_err(|error| eprintln!("error: {error:#}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn bench(options: Options) -> Result<()> {
    let Options { workloads: names, mut contenders, runs, seconds, warm_up, json, attach, programs, .. } =
        options;
    ensure!(cfg!(target_os = "linux"), "the benchmark needs Linux, for its /proc");
    if contenders.is_empty() {
        contenders = Contender::value_variants().to_vec();
    }
    let workloads = workload::select(&names, &contenders)?;
    let wants_capacity = names.is_empty() || names.iter().any(|name| name == CAPACITY);
    let mut searched = capacity::CONTENDERS.to_vec();
    searched.retain(|contender| wants_capacity && contenders.contains(contender));
    contenders
        .retain(|each| searched.contains(each) || workloads.iter().any(|w| w.contenders.contains(each)));
    ensure!(!contenders.is_empty(), "none of these contenders takes part in these workloads");

    let crowds = workloads.iter().map(|workload| workload.groups().map(|group| group.clients).sum());
    allow_connections(crowds.chain(searched.first().map(|_| capacity::MOST_PLAYERS)).max().unwrap_or(0))?;
    let cores = Cores::choose()?;
    let mut report = Report {
        machine: machine::describe(cores),
        versions: contenders.iter().map(|&contender| programs.version(contender)).collect::<Result<_>>()?,
        method: format!(
            "Medians of {runs}, each on a fresh server: {warm_up:?} of warm-up, {seconds:?} measured."
        ),
        ..Report::default()
    };
    report.versions.dedup();
    let runner = Runner { programs, cores, warm_up, measured: seconds, attach };
    let show = |section: String| {
        if !json {
            println!("{section}");
        }
    };
    show(format!("# Benchmark\n\n{}\n{}.\n{}\n", report.machine, report.versions.join("; "), report.method));

    let began = Instant::now();
    for workload in &workloads {
        let rows = compare(&runner, workload, runs, &mut report);
        show(markdown::workload(workload, &rows));
        report.rows.extend(rows);
    }
    for &contender in &searched {
        let capacity = Capacity::search(contender, |players| {
            let arena = Workload::new(CAPACITY, "", &[contender], Group::arena(players));
            run_aloud(&runner, &arena, contender, &format!("{CAPACITY}, {contender}, {players} players"))
        });
        let capacity = report.unless_failed(&format!("{CAPACITY}, {contender}"), capacity);
        report.capacities.extend(capacity);
    }
    if !report.capacities.is_empty() {
        show(markdown::capacities(&report.capacities));
    }
    report.targets = target::judge(&report.rows);
    if !report.targets.is_empty() {
        show(markdown::targets(&report.targets));
    }
    if json {
        println!("{}", serde_json::to_string_pretty(&report)?);
    }
    eprintln!("Done in {} s.", began.elapsed().as_secs());
    ensure!(report.failures.is_empty(), "some runs gave no figures:\n{}", report.failures.join("\n"));
    Ok(())
}

/// Raises the limit of open files, for this process and so for the servers.
fn allow_connections(count: usize) -> Result<()> {
    let (allowed, needed) = (rlimit::increase_nofile_limit(u64::MAX)?, (count + SPARE_FILES) as u64);
    ensure!(
        allowed >= needed,
        "this needs {needed} open files, and the hard limit (ulimit -Hn) is {allowed}"
    );
    Ok(())
}

/// The contenders take turns, so that a slow spell of the machine falls on them all.
fn compare(runner: &Runner, workload: &Workload, runs: u8, report: &mut Report) -> Vec<Row> {
    let mut results = vec![Vec::new(); workload.contenders.len()];
    for run in 1..=runs {
        for (&contender, results) in workload.contenders.iter().zip(&mut results) {
            let label = format!("{}, {contender}, run {run}", workload.name);
            results.extend(report.unless_failed(&label, run_aloud(runner, workload, contender, &label)));
        }
    }
    let row = |(&contender, runs): (_, Vec<_>)| Row {
        workload: workload.name,
        contender,
        median: Figures::median(&runs),
        runs,
    };
    workload.contenders.iter().zip(results).filter(|(_, runs)| !runs.is_empty()).map(row).collect()
}

fn run_aloud(runner: &Runner, workload: &Workload, contender: Contender, label: &str) -> Result<Figures> {
    let figures = runner.run(workload, contender)?;
    eprintln!("{label}: {}", markdown::line(workload.group.play, &figures));
    Ok(figures)
}
