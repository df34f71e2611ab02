//! The part of a VM that its callbacks reach while a script runs, and how a run is cut short.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use innkeep_core::api::{Host, Stop};
use rhai::{Dynamic, EvalAltResult, NativeCallContext, Position};
use scoped_tls_hkt::scoped_thread_local;

use super::Program;
use super::memory::Account;
use super::sites::Sites;
use super::slots::{Purpose, Slots};
use crate::{STACK_BYTES, host};

pub(super) type Outcome<T = Dynamic> = Result<T, Box<EvalAltResult>>;

/// Rhai forgets where a script was terminated. So one that is over budget goes on for this many
/// operations, in the hope of reading a variable: an error raised there keeps its line.
const LOCATING_OPERATIONS: u8 = 32;
/// The rest is for copying and dropping deep values, which Rhai does without asking.
const CALL_STACK_BYTES: usize = STACK_BYTES / 4;
const STOPPED: &str = "the handler was stopped";
pub(super) const TOO_DEEP: &str = "stack overflow: functions call each other too deeply";

scoped_thread_local!(static RUNNING: Running);

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Going,
    Locating { operations_left: u8 },
    Over,
}

pub(super) struct Running {
    pub program: Arc<Program>,
    /// Those of the snippet that is running.
    pub snippet_sites: Option<Box<Sites>>,
    pub slots: RefCell<Slots>,
    pub account: RefCell<Account>,
    /// The file and position of the call that ended the handler, if a call did.
    pub ended_at: Cell<Option<(Option<String>, Position)>>,
    phase: Cell<Phase>,
    stack_start: Cell<usize>,
}

pub(super) fn with<R>(f: impl FnOnce(&Running) -> R) -> R {
    RUNNING.with(f)
}

impl Running {
    pub fn new(program: Arc<Program>, memory_bytes: usize) -> Self {
        Self {
            program,
            snippet_sites: None,
            slots: RefCell::default(),
            account: RefCell::new(Account::new(memory_bytes)),
            ended_at: Cell::new(None),
            phase: Cell::new(Phase::Going),
            stack_start: Cell::new(0),
        }
    }

    /// Lets callbacks reach this and `host` while `run` runs.
    pub fn enter<R>(&self, host: &mut dyn Host, run: impl FnOnce() -> R) -> R {
        self.phase.set(Phase::Going);
        self.ended_at.set(None);
        self.stack_start.set(stack_position());
        host::lend(host, || RUNNING.set(self, run))
    }

    /// What the expression that calls a getter will do with its result.
    pub fn purpose(&self, at: &NativeCallContext) -> Purpose {
        let purpose = |sites: &Sites| sites.purpose(at.call_source(), at.call_position());
        let in_snippet = self.snippet_sites.as_deref().map(purpose).filter(|&found| found != Purpose::Plain);
        in_snippet.unwrap_or_else(|| purpose(&self.program.sites))
    }

    /// Called before each of a script's operations. `Some` terminates it, with that as the cause.
    pub fn before_operation(&self) -> Option<Dynamic> {
        let phase = match self.phase.get() {
            Phase::Going if self.is_within_budgets() => {
                let is_too_deep = self.stack_start.get().abs_diff(stack_position()) > CALL_STACK_BYTES;
                return is_too_deep.then(|| TOO_DEEP.into());
            }
            _ if self.account.borrow().is_far_exceeded() => Phase::Over,
            Phase::Going => Phase::Locating { operations_left: LOCATING_OPERATIONS },
            Phase::Locating { operations_left: 0 } | Phase::Over => Phase::Over,
            Phase::Locating { operations_left } => Phase::Locating { operations_left: operations_left - 1 },
        };
        self.phase.set(phase);
        (phase == Phase::Over).then(|| STOPPED.into())
    }

    fn is_within_budgets(&self) -> bool {
        host::with(|host| {
            if self.account.borrow().spare().is_none() {
                host.out_of_memory();
                return false;
            }
            !host.must_stop()
        })
    }

    /// A script may catch this error, but its very next operation terminates it.
    pub fn before_variable(&self) -> Outcome<()> {
        if self.phase.get() == Phase::Going {
            return Ok(());
        }
        self.phase.set(Phase::Over);
        Err(STOPPED.into())
    }

    /// Calls into the room, unless the handler is over.
    pub fn ask<T>(
        &self,
        at: &NativeCallContext,
        f: impl FnOnce(&mut dyn Host) -> Result<T, Stop>,
    ) -> Outcome<T> {
        let answer = if self.phase.get() == Phase::Going { host::with(f) } else { Err(Stop::Ended) };
        answer.map_err(|stop| match stop {
            Stop::Error(message) => message.into(),
            Stop::Ended => {
                self.phase.set(Phase::Over);
                self.ended_at.set(Some((at.call_source().map(str::to_owned), at.call_position())));
                EvalAltResult::ErrorTerminated(STOPPED.into(), at.call_position()).into()
            }
        })
    }

    /// Ends the handler unless it may allocate what `cost` says, which is told how much is spare.
    pub fn afford(&self, at: &NativeCallContext, cost: impl FnOnce(usize) -> usize) -> Outcome<()> {
        let spare = self.account.borrow().spare().unwrap_or(0);
        if cost(spare) <= spare {
            return Ok(());
        }
        self.ask(at, |host| {
            host.out_of_memory();
            Err(Stop::Ended)
        })
    }
}

fn stack_position() -> usize {
    let marker = 0_u8;
    (&raw const marker).addr()
}
