//! What a room counts of its handlers, and what it says is wrong with it. None of it steers the room.

use std::collections::VecDeque;
use std::mem::take;
use std::time::Duration;

use crate::api::{Failure, Ran};
use crate::fault::Fault;
use crate::value::Text;

const MAX_CAUSE_BYTES: usize = 1000;

/// Calls of one handler, or of all.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tally {
    pub calls: u64,
    pub time: Duration,
    pub longest: Duration,
    /// Neither a `fail` nor an overrun is one.
    pub errors: u64,
    /// Calls that ran out of time or memory.
    pub overruns: u64,
    /// Calls that were not made, because the handler keeps overrunning.
    pub skipped: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TroubleKind {
    /// The room goes on with old code. This one lasts until it is said to have ended.
    ReloadFailed,
    Overrun,
    Skipped,
    FallingBehind,
    ScriptError,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Trouble {
    pub kind: TroubleKind,
    pub handler: Option<Text>,
    /// The file and line.
    pub place: Option<(String, usize)>,
    pub cause: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Symptom {
    Trouble(Trouble),
    /// The room is no longer meant to run the version that it could not take up.
    ReloadWithdrawn,
    /// The room has new code, which the troubles so far say nothing about.
    FreshStart,
}

#[derive(Default)]
pub(super) struct Health {
    /// Since the room took up the code that it runs. A script has few handlers.
    pub handlers: Vec<(Text, Tally)>,
    /// Since the driver last took it.
    pub recent: Tally,
    pub symptoms: VecDeque<Symptom>,
    reload_failed: bool,
}

impl Trouble {
    pub(super) fn new(kind: TroubleKind, handler: Option<&str>, mut cause: String) -> Self {
        if cause.len() > MAX_CAUSE_BYTES {
            cause = format!("{}…", &cause[..cause.floor_char_boundary(MAX_CAUSE_BYTES)]);
        }
        Self { kind, handler: handler.map(Into::into), place: None, cause }
    }

    pub(super) fn of_fault(kind: TroubleKind, handler: Option<&str>, fault: &Fault) -> Self {
        let place = Some((fault.file.clone(), fault.line));
        Self { place, ..Self::new(kind, handler, fault.cause.clone()) }
    }

    pub(super) fn of_failure(kind: TroubleKind, handler: &str, failure: &Failure) -> Self {
        let cause = match failure {
            Failure::Broke(fault) => return Self::of_fault(kind, Some(handler), fault),
            Failure::Refused(refusal) => {
                format!("`{handler}` failed with {}: {}", refusal.code.0, refusal.message)
            }
            Failure::Throttled => format!("`{handler}` keeps overrunning, so most calls of it are skipped"),
        };
        Self::new(kind, Some(handler), cause)
    }
}

impl Tally {
    fn add(&mut self, time: Duration, trouble: Option<TroubleKind>) {
        let count = |kind| u64::from(trouble == Some(kind));
        self.calls += 1 - count(TroubleKind::Skipped);
        self.time += time;
        self.longest = self.longest.max(time);
        self.errors += count(TroubleKind::ScriptError);
        self.overruns += count(TroubleKind::Overrun);
        self.skipped += count(TroubleKind::Skipped);
    }
}

impl Health {
    pub fn note_call(&mut self, handler: &str, ran: Ran, failure: Option<&Failure>) {
        let kind = match failure {
            None | Some(Failure::Refused(_)) => None,
            Some(Failure::Throttled) => Some(TroubleKind::Skipped),
            Some(Failure::Broke(_)) if ran.overran => Some(TroubleKind::Overrun),
            Some(Failure::Broke(_)) => Some(TroubleKind::ScriptError),
        };
        let index = self.handlers.iter().position(|(name, _)| name == handler).unwrap_or_else(|| {
            self.handlers.reserve_exact(1);
            self.handlers.push((handler.into(), Tally::default()));
            self.handlers.len() - 1
        });
        self.handlers[index].1.add(ran.time, kind);
        self.recent.add(ran.time, kind);
        if let Some((kind, failure)) = kind.zip(failure) {
            self.report(Trouble::of_failure(kind, handler, failure));
        }
    }

    pub fn report(&mut self, trouble: Trouble) {
        self.reload_failed |= trouble.kind == TroubleKind::ReloadFailed;
        self.symptoms.push_back(Symptom::Trouble(trouble));
    }

    pub fn withdraw_reload(&mut self) {
        if take(&mut self.reload_failed) {
            self.symptoms.push_back(Symptom::ReloadWithdrawn);
        }
    }

    pub fn start_afresh(&mut self) {
        self.handlers.clear();
        self.reload_failed = false;
        self.symptoms.push_back(Symptom::FreshStart);
    }
}
