//! `innkeep load`: a crowd of bots that plays against a running server, and a report of how it fared.

mod bot;
mod crowd;
mod plan;
mod report;
mod tally;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, ensure};
use innkeep_client::Transport;

pub use self::plan::Arguments;
use self::plan::Plan;
use self::report::Report;

/// As `innkeep replay` has it: 1 is a run with errors, and this is no run at all.
const CANNOT_RUN: u8 = 2;
/// For the runtime, the standard streams and looking up names.
const SPARE_FILES: u64 = 64;

/// The report alone goes to stdout, so that it can be piped.
pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let as_json = arguments.json;
    let report = match measure(arguments.into()) {
        Ok(report) => report,
        Err(error) => {
            eprintln!("error: {error:#}");
            return Ok(CANNOT_RUN.into());
        }
    };
    let text = if as_json { serde_json::to_string_pretty(&report)? } else { report.to_string() };
    // Whoever reads it may have read enough.
    writeln!(io::stdout(), "{}", text.trim_end()).ok();
    Ok(if report.errors == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn measure(plan: Plan) -> anyhow::Result<Report> {
    // Long polling sends on one connection and receives on another.
    let files_each = if plan.transport == Transport::Http { 2 } else { 1 };
    let needed = u64::from(plan.clients) * files_each + SPARE_FILES;
    let limit = rlimit::increase_nofile_limit(needed).context("cannot raise the limit of open files")?;
    ensure!(
        limit >= needed,
        "{} bots need {needed} open files, and this process may have {limit}. Raise the hard limit, as with \
         `ulimit -Hn`, or use fewer --clients",
        plan.clients
    );
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(plan.threads).enable_all().build()?;
    let report = runtime.block_on(crowd::run(plan));
    // A name that is still being looked up is not waited for.
    runtime.shutdown_background();
    report
}
