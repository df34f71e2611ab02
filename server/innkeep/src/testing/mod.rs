//! `innkeep test`: runs a game's own tests against its zone files and scripts, in memory.

mod allowance;
pub mod calls;
mod compare;
mod game;
mod journal;
mod login;
mod outside;
mod player;
mod proof;
mod report;
mod request;
mod scratch;
mod state;
mod suites;
mod trial;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use innkeep_core::fault::Fault;
use innkeep_script::testing::{Failure, Test};

use crate::check;
use crate::folder::{EXTENSIONS, GameFolder, Scan, Subject};
use compare::Lists;
use report::{Failed, Report};
use suites::Compiled;
use trial::{Raised, Setting, Trial};

#[derive(clap::Args)]
pub struct Arguments {
    /// Run only the tests whose file or name holds this text
    filter: Option<String>,
    /// The game folder
    #[arg(long, env = "INNKEEP_DIR", default_value = ".")]
    dir: PathBuf,
    /// What the rooms' random numbers start from
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// The processor time that one test may take
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: u64,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    check::expect_game_folder(&arguments.dir).map_err(anyhow::Error::msg)?;
    let scan = GameFolder::new(&arguments.dir).scan();
    Ok(suites::on_script_stack(|| run_all(&arguments, &scan))?)
}

/// What is wrong with the test files, found without running them.
pub fn faults(dir: &Path, scan: &Scan) -> Vec<Fault> {
    let found = suites::on_script_stack(|| {
        let (all, mut faults) = suites::compile(dir, scan);
        faults.extend(all.iter().flat_map(|compiled| suites::assets(scan, &compiled.tests).1));
        faults
    });
    found
        .unwrap_or_else(|error| vec![Fault::new(EXTENSIONS, 1, format!("cannot compile the tests: {error}"))])
}

fn run_all(arguments: &Arguments, scan: &Scan) -> ExitCode {
    let (all, faults) = suites::compile(&arguments.dir, scan);
    let mut report = Report::default();
    scan.faults.iter().chain(&faults).for_each(|fault| report.fault(fault));
    for compiled in &all {
        let (subject, (assets, faults)) = (&compiled.tests.subject, suites::assets(scan, &compiled.tests));
        faults.iter().for_each(|fault| report.fault(fault));
        let setting = Setting {
            scan,
            zone: suites::zone(scan, subject),
            extension: if let Subject::Extension(name) = subject { Some(name) } else { None },
            assets,
            seed: arguments.seed,
            timeout: Duration::from_secs(arguments.timeout),
        };
        for path in &compiled.paths {
            run_file(compiled, path, &setting, arguments.filter.as_deref().unwrap_or_default(), &mut report);
        }
    }
    report.finish(arguments.filter.as_deref(), arguments.seed)
}

fn run_file(compiled: &Compiled, path: &str, setting: &Setting, filter: &str, report: &mut Report) {
    let file = format!("{}{path}", compiled.tests.folder);
    let tests = match try_out(compiled, path, None, setting) {
        Ok(tests) => tests,
        Err(failed) => return report.outcome(&file, "its top level", Err(failed)),
    };
    for test in &tests {
        if file.contains(&filter.replace('\\', "/")) || test.0.contains(filter) {
            report.outcome(&file, &test.0, try_out(compiled, path, Some(test), setting).map(drop));
        } else {
            report.filtered_out += 1;
        }
    }
}

/// Runs a file's top level and one of its tests, if any, in a game of their own.
fn try_out(
    compiled: &Compiled,
    path: &str,
    test: Option<&Test>,
    setting: &Setting,
) -> Result<Vec<Test>, Box<Failed>> {
    let mut trial = Trial::new(setting, if path.ends_with(".rhai") { Lists::Rhai } else { Lists::Lua });
    let at_start = |cause: String| Failure {
        fault: Fault::new(&format!("{}{path}", compiled.tests.folder), test.map_or(1, |test| test.1), cause),
        test_line: None,
    };
    let run = || compiled.suite.run(path, test.map(|test| test.0.as_str()), &mut trial);
    let mut failure = match catch_unwind(AssertUnwindSafe(run)) {
        Ok(Ok(tests)) if trial.unexpected.is_empty() && trial.stopped.is_none() => return Ok(tests),
        Ok(Ok(_)) => at_start(Raised::Broke(trial.unexpected.clone()).words()),
        Ok(Err(failure)) => failure,
        Err(_) => at_start("running this test made Innkeep panic, as is printed above".into()),
    };
    failure.fault.cause = trial.stopped.take().unwrap_or(failure.fault.cause);
    Err(Box::new(Failed { failure, log: std::mem::take(trial.journal()) }))
}
