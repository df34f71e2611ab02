//! What `innkeep test` prints, as it goes and at the end.

use std::io::{Write, stdout};
use std::process::ExitCode;

use innkeep_core::fault::Fault;
use innkeep_core::refusal::quoted;
use innkeep_script::testing::{Failure, PREFIX};

use super::journal::Journal;
use crate::check::count;
use crate::folder::{EXTENSIONS, ZONES};

const SHOWN_LOG_LINES: usize = 30;

pub struct Failed {
    pub failure: Failure,
    pub log: Journal,
}

#[derive(Default)]
pub struct Report {
    pub filtered_out: usize,
    passed: usize,
    failed: usize,
    faults: usize,
    /// The heading that was printed last.
    file: String,
}

impl Report {
    pub fn fault(&mut self, fault: &Fault) {
        self.faults += 1;
        say(0, &fault.to_string());
    }

    pub fn outcome(&mut self, file: &str, test: &str, outcome: Result<(), Box<Failed>>) {
        if self.file != file {
            file.clone_into(&mut self.file);
            say(0, file);
        }
        let Err(failed) = outcome else {
            self.passed += 1;
            return say(2, &format!("ok      {test}"));
        };
        self.failed += 1;
        let Failed { failure: Failure { fault, test_line }, log } = *failed;
        say(2, &format!("FAILED  {test}"));
        say(4, &fault.to_string());
        if let Some(line) = test_line.filter(|&line| (file, line) != (&fault.file, fault.line)) {
            say(4, &format!("called from {file}:{line}"));
        }
        let earlier = log.lines.len().saturating_sub(SHOWN_LOG_LINES);
        if !log.lines.is_empty() {
            say(4, if earlier == 0 { "the log:" } else { "the end of the log:" });
        }
        log.lines.iter().skip(earlier).for_each(|line| say(6, &line.to_string()));
    }

    /// A filter that matches nothing is a failure, since it is most likely a slip.
    pub fn finish(self, filter: Option<&str>, seed: u64) -> ExitCode {
        let Self { filtered_out, passed, failed, faults, .. } = self;
        let is_unmatched = passed + failed == 0 && filter.is_some();
        let mut summary = match (passed + failed, filter) {
            (0, Some(filter)) => {
                format!("No test matches {}, of {}.", quoted(filter), count(filtered_out, "test"))
            }
            (0, None) if faults > 0 => "No test was run.".to_owned(),
            (0, None) => format!(
                "There are no tests. A test is a global function named {PREFIX}NAME, in a Lua or Rhai file under \
                 {EXTENSIONS}/NAME/tests/ or {ZONES}/NAME/tests/."
            ),
            _ if filtered_out == 0 => format!("\n{passed} passed, {failed} failed, with seed {seed}."),
            _ => {
                format!("\n{passed} passed, {failed} failed, {filtered_out} filtered out, with seed {seed}.")
            }
        };
        if faults > 0 {
            summary += &format!(" Found {} in the game's files, shown above.", count(faults, "fault"));
        }
        say(0, &summary);
        if failed + faults > 0 || is_unmatched { ExitCode::FAILURE } else { ExitCode::SUCCESS }
    }
}

/// A reader that has gone, as `head` does, changes nothing.
fn say(indent: usize, text: &str) {
    for line in text.split('\n') {
        writeln!(stdout(), "{:indent$}{line}", "").ok();
    }
}
