//! One run of script code: what it can reach, what it has asked for so far, and how it ended.

use std::mem::take;
use std::time::Duration;

use super::Stop;
use super::errands::Errands;
use super::space::Rewind;
use crate::budget::{Budget, LAST_RITES};
use crate::extension::{Extension, LOAD_TIME_FACTOR, TOP_LEVEL, Vm};
use crate::fault::Fault;
use crate::id::UserId;
use crate::protocol::Event;
use crate::refusal::Refusal;
use crate::room::{Log, Pending, Report, World};
use crate::store::{Commit, Store};
use crate::value::{Export, Text, Value};

const MAX_STAGED: usize = 100_000;
const MAX_STAGED_BYTES: usize = 16 << 20;

pub(crate) struct Reach<'a> {
    pub world: &'a mut World,
    pub extension: &'a Extension,
    /// `None` at the top level and in `describe()`, which run in no transaction.
    pub store: Option<&'a mut dyn Store>,
    pub budget: &'a mut dyn Budget,
    pub log: &'a mut Log,
}

pub(crate) enum Recipients {
    AllBut(Vec<UserId>),
    Only(Vec<UserId>),
}

/// Something that happens only if the handler returns well.
pub(crate) enum Staged {
    Send { recipients: Recipients, event: Event, is_unreliable: bool },
    Report(Report),
    Kick(UserId, Option<Text>),
    Close,
}

/// What a handler has done that its end must settle.
#[derive(Default)]
pub(crate) struct Effects {
    pub staged: Vec<Staged>,
    pub used_store: bool,
    pub wrote_store: bool,
    pub wants_save: bool,
    /// The calls that have a handler for their answer, by id.
    pub awaited: Vec<(u64, Pending)>,
    pub unawaited: usize,
}

impl Effects {
    /// Of a later handler in the same transaction.
    pub fn absorb(&mut self, Self { staged, used_store, wrote_store, wants_save, awaited, unawaited }: Self) {
        self.unawaited += unawaited;
        self.staged.extend(staged);
        self.awaited.extend(awaited);
        self.used_store |= used_store;
        self.wrote_store |= wrote_store;
        self.wants_save |= wants_save;
    }
}

#[derive(Debug)]
pub(crate) enum Failure {
    /// By `fail` or by the store. The client is told this.
    Refused(Refusal),
    /// An error or an overrun. The log is told this.
    Broke(Fault),
    /// Not run, because it overran too often.
    Throttled,
}

/// What the budget measured of a run.
#[derive(Clone, Copy, Default)]
pub(crate) struct Ran {
    pub time: Duration,
    pub overran: bool,
}

pub(super) enum End {
    Refused(Refusal),
    OutOfTime,
    OutOfMemory,
}

pub(crate) struct Handler<'a> {
    pub reach: Reach<'a>,
    pub effects: Effects,
    staged_bytes: usize,
    pub ran: Ran,
    pub(super) insists: bool,
    pub(super) rewind: Option<Rewind>,
    pub(super) errands: Errands,
    /// The first error of an entry or exit action, which the script that set the behaviour does not see.
    pub action_fault: Option<Fault>,
    /// The time that a machine's step stands for.
    pub dt: Option<Duration>,
    pub(super) ended: Option<End>,
}

impl<'a> Handler<'a> {
    pub fn new(reach: Reach<'a>) -> Self {
        Self {
            reach,
            effects: Effects::default(),
            staged_bytes: 0,
            ran: Ran::default(),
            insists: false,
            rewind: None,
            errands: Errands::default(),
            action_fault: None,
            dt: None,
            ended: None,
        }
    }

    pub fn start_vm(&mut self) -> Result<Box<dyn Vm>, Fault> {
        let (code, memory_bytes) =
            (&self.reach.extension.code, self.reach.world.limits.script_memory_bytes());
        self.at_load(|handler| code.start(handler, memory_bytes))
    }

    pub fn describe(&mut self, vm: &mut dyn Vm) -> Result<Value, Fault> {
        self.at_load(|handler| vm.call(handler, "describe", &[], Some(Export::strict())))
    }

    fn at_load<T>(&mut self, run: impl FnOnce(&mut Self) -> Result<T, Fault>) -> Result<T, Fault> {
        let limit = self.reach.world.limits.handler_ms.as_millis() * LOAD_TIME_FACTOR;
        self.reach.budget.start(self.reach.extension.version, TOP_LEVEL, None, limit);
        let outcome = run(self);
        self.ran = Ran { time: self.reach.budget.finish(self.overran()), overran: self.overran() };
        outcome.map_err(|fault| match self.ended.take() {
            Some(End::Refused(refusal)) => {
                Fault { cause: format!("failed while loading: {}", refusal.message), ..fault }
            }
            Some(End::OutOfTime) => Fault { cause: format!("loading ran for more than {limit:?}"), ..fault },
            Some(End::OutOfMemory) => Fault { cause: self.memory_cause("loading"), ..fault },
            None => fault,
        })
    }

    pub fn run(
        &mut self,
        vm: &mut dyn Vm,
        name: &str,
        args: &[Value],
        export: Option<Export>,
    ) -> Result<Value, Failure> {
        self.metered(name, vm, |handler, vm| vm.call(handler, name, args, export))
    }

    /// Runs script code on the budget of one handler.
    pub fn metered<T>(
        &mut self,
        name: &str,
        vm: &mut dyn Vm,
        run: impl FnOnce(&mut Self, &mut dyn Vm) -> Result<T, Fault>,
    ) -> Result<T, Failure> {
        let limit = self.reach.world.limits.handler_ms.as_millis();
        if !self.reach.budget.start(self.reach.extension.version, name, self.reach.log.user, limit) {
            return Err(Failure::Throttled);
        }
        self.insists = LAST_RITES.contains(&name);
        let outcome = run(self, vm);
        self.ran = Ran { time: self.reach.budget.finish(self.overran()), overran: self.overran() };
        self.verdict(name, vm, outcome)
    }

    /// Calls one of several functions that share a meter which is running. Also gives whether it overran.
    pub fn call_within(
        &mut self,
        vm: &mut dyn Vm,
        name: &str,
        args: &[Value],
        export: Option<Export>,
    ) -> (Result<Value, Failure>, bool) {
        let outcome = vm.call(self, name, args, export);
        let overran = self.overran();
        (self.verdict(name, vm, outcome), overran)
    }

    fn verdict<T>(&mut self, name: &str, vm: &dyn Vm, outcome: Result<T, Fault>) -> Result<T, Failure> {
        // A panic in the VM skips `end_callback`, and the rest of the errands.
        (self.rewind, self.errands) = Default::default();
        let limit_ms = self.reach.world.limits.handler_ms.0;
        let cause = match self.ended.take() {
            None => return outcome.map_err(Failure::Broke),
            Some(End::Refused(refusal)) => return Err(Failure::Refused(refusal)),
            Some(End::OutOfTime) if self.dt.is_some() => {
                format!(
                    "`{name}` ran out of time (the steps of a tick share handler_ms, which is {limit_ms})"
                )
            }
            Some(End::OutOfTime) => format!("`{name}` ran out of time (handler_ms is {limit_ms})"),
            Some(End::OutOfMemory) => self.memory_cause(&format!("`{name}`")),
        };
        Err(Failure::Broke(Fault { cause, ..outcome.err().unwrap_or_else(|| vm.locate(name)) }))
    }

    /// Drops the writes and messages so far. Gives the newest commit that was read.
    pub fn discard(&mut self) -> Commit {
        self.staged_bytes = 0;
        let used_store = take(&mut self.effects).used_store;
        self.reach.store.as_mut().filter(|_| used_store).map(|store| store.discard()).unwrap_or_default()
    }

    fn overran(&self) -> bool {
        matches!(self.ended, Some(End::OutOfTime | End::OutOfMemory))
    }

    fn memory_cause(&self, what: &str) -> String {
        format!(
            "{what} ran out of memory (script_memory_mb is {})",
            self.reach.world.limits.script_memory_mb.0
        )
    }

    pub(super) fn refuse(&mut self, refusal: Refusal) -> Stop {
        self.ended.get_or_insert(End::Refused(refusal));
        Stop::Ended
    }

    pub(super) fn stage(&mut self, bytes: usize, staged: Staged) -> Result<Value, Stop> {
        if self.effects.staged.len() == MAX_STAGED || self.staged_bytes + bytes > MAX_STAGED_BYTES {
            let limit = format!("{MAX_STAGED} messages and {} MiB", MAX_STAGED_BYTES >> 20);
            return Err(format!("one handler may send {limit} at most").into());
        }
        self.staged_bytes += bytes;
        self.effects.staged.push(staged);
        Ok(Value::Null)
    }

    pub(super) fn go_on(&self) -> Result<(), Stop> {
        self.ended.as_ref().map_or(Ok(()), |_| Err(Stop::Ended))
    }
}
