//! Running a handler as a transaction, and acting on what it asked for.

use std::sync::Arc;

use super::{Level, Report, Room, Script, Stage, Trouble, TroubleKind};
use crate::api::{Failure, Handler, Reach, Staged};
use crate::extension::{Extension, Vm};
use crate::fault::Fault;
use crate::id::{Handle, UserId};
use crate::protocol::{LeaveReason, Outgoing};
use crate::refusal::Refusal;
use crate::store::StoreError;
use crate::value::{Export, Text, Value};

pub(super) enum Deferred {
    Kick(UserId, Option<Text>),
    Close,
}

/// A handler that returned well, and whose writes are committed.
#[derive(Default)]
pub(super) struct Returned {
    pub value: Value,
    pub used_store: bool,
}

impl Room {
    pub(super) fn defines(&self, function: &str) -> bool {
        self.extension().is_some_and(|extension| extension.defines(function))
    }

    pub(super) fn start_vm(&mut self, extension: &Extension) -> Result<Box<dyn Vm>, Fault> {
        let reach = Reach {
            world: &mut self.world,
            extension,
            store: None,
            budget: &mut *self.budget,
            log: &mut self.log,
        };
        Handler::new(reach).start_vm()
    }

    pub(super) fn first_handler(&self) -> &'static str {
        if self.world.is_zone { "on_start" } else { "on_create" }
    }

    /// Gives the room its script, and runs `on_create` or `on_start`.
    pub(super) fn create(&mut self, extension: Arc<Extension>, options: Value, data: Value) {
        let created = match self.start_vm(&extension) {
            Ok(vm) => {
                self.script = Some(Script { extension, vm });
                self.restart_ticks();
                self.run(self.first_handler(), &[self.this(), options, data], None)
            }
            Err(fault) => {
                self.health.report(Trouble::of_fault(TroubleKind::ScriptError, None, &fault));
                self.health.recent.errors += 1;
                Err(self.refusal_for("the top level", Failure::Broke(fault)))
            }
        };
        self.is_half_made = created.is_err();
        let Err(refusal) = created else { return };
        if self.world.room_type.is_some() {
            self.script = None;
            self.stage = Stage::Stillborn(refusal);
        } else if self.script.is_none() {
            self.close();
        }
    }

    /// Runs a handler if the script has it. Its result is read only with an `export`.
    pub(super) fn run(
        &mut self,
        function: &str,
        args: &[Value],
        export: Option<Export>,
    ) -> Result<Returned, Refusal> {
        self.try_run(function, args, export).map_err(|failure| self.refusal_for(function, failure))
    }

    /// Runs a handler that nobody waits for, so that only the log can hear of a `fail`.
    pub(super) fn notify(&mut self, function: &str, args: &[Value]) {
        match self.try_run(function, args, None) {
            Ok(_) => {}
            Err(Failure::Refused(Refusal { code, message })) => {
                self.log.trouble(Level::Warn, format!("`{function}` failed with {}: {message}", code.0));
            }
            Err(failure) => drop(self.refusal_for(function, failure)),
        }
    }

    pub(super) fn try_run(
        &mut self,
        function: &str,
        args: &[Value],
        export: Option<Export>,
    ) -> Result<Returned, Failure> {
        let Some(Script { extension, vm }) =
            self.script.as_mut().filter(|script| script.extension.defines(function))
        else {
            return Ok(Returned::default());
        };
        self.log.user = args
            .iter()
            .find_map(|arg| if let Value::Handle(Handle::User(user)) = *arg { Some(user) } else { None });
        let store = Some(&mut *self.store as &mut dyn crate::store::Store);
        let reach =
            Reach { world: &mut self.world, extension, store, budget: &mut *self.budget, log: &mut self.log };
        let mut handler = Handler::new(reach);
        let outcome = handler.run(&mut **vm, function, args, export);
        let Handler { staged, used_store, ran, .. } = handler;
        self.health.note_call(function, ran, outcome.as_ref().err());
        self.conclude(outcome, staged, used_store).map(|value| Returned { value, used_store })
    }

    /// Ends a handler's transaction and, if all went well, does what the handler asked for.
    pub(super) fn conclude<T>(
        &mut self,
        outcome: Result<T, Failure>,
        staged: Vec<Staged>,
        used_store: bool,
    ) -> Result<T, Failure> {
        self.unsent.script_ran = true;
        if used_store {
            let commit = if outcome.is_ok() { self.store.commit() } else { Ok(self.store.discard()) };
            self.unsent.waits_for =
                self.unsent.waits_for.max(commit.map_err(|error| self.commit_failed(&error))?);
        }
        let value = outcome?;
        staged.into_iter().for_each(|staged| self.carry_out(staged, used_store));
        Ok(value)
    }

    fn commit_failed(&mut self, error: &StoreError) -> Failure {
        self.log.trouble(Level::Error, error.to_string());
        Failure::Refused(Refusal::store_failed())
    }

    /// Logs what the operator should know, and gives what the client may.
    pub(super) fn refusal_for(&mut self, function: &str, failure: Failure) -> Refusal {
        match failure {
            Failure::Refused(refusal) => return refusal,
            Failure::Broke(fault) => self.log.fault(&fault),
            Failure::Throttled => {
                self.log.trouble(
                    Level::Warn,
                    format!("`{function}` keeps overrunning, so most calls of it are skipped"),
                );
            }
        }
        Refusal::script_error()
    }

    fn carry_out(&mut self, staged: Staged, used_store: bool) {
        match staged {
            Staged::Send(recipients, event) => {
                self.send(&recipients, &Outgoing::from_handler(event, used_store))
            }
            Staged::Report(report) => self.unsent.reports.push(report),
            Staged::Kick(user, reason) if self.world.is_zone => {
                self.unsent.reports.push(Report::Kick(user, reason))
            }
            Staged::Kick(user, reason) => self.deferred.push_back(Deferred::Kick(user, reason)),
            Staged::Close => self.deferred.push_back(Deferred::Close),
        }
    }

    /// Ends the handling of one input, tick or timer.
    pub(super) fn settle(&mut self) {
        while let Some(deferred) = self.deferred.pop_front() {
            match deferred {
                Deferred::Kick(user, reason) => self.leave(user, LeaveReason::Kicked, reason),
                Deferred::Close => self.close(),
            }
        }
        for slot in self.world.stale_slots.split_off(0) {
            // A field may have been given a new table since it lost its old one.
            let is_stale = slot.is_read_only() || self.world.slot(&slot).is_none();
            if let Some(script) = self.script.as_mut().filter(|_| is_stale) {
                script.vm.forget(&slot);
            }
        }
        self.log.user = None;
        self.schedule_flush();
    }
}
