//! Running a handler, and what follows each input: kicks, closing and the plan for a flush.

use std::sync::Arc;

use super::{Level, Room, Script, Stage, Trouble, TroubleKind};
use crate::api::{Effects, Failure, Handler, Reach};
use crate::extension::{Extension, Vm};
use crate::fault::Fault;
use crate::id::UserId;
use crate::protocol::LeaveReason;
use crate::refusal::Refusal;
use crate::value::{Export, Text, Value};

#[derive(Clone)]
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
        let mut handler = Handler::new(reach);
        handler.start_vm()
    }

    /// Entities follow the rules of whichever script runs.
    pub(super) fn set_script(&mut self, script: Option<Script>) {
        let rules = script.as_ref().map(|script| script.extension.declarations.entities.clone());
        self.world.rules = rules.unwrap_or_default();
        self.world.replication.note_new_rules();
        self.script = script;
    }

    pub(super) fn first_handler(&self) -> &'static str {
        if self.world.is_zone { "on_start" } else { "on_create" }
    }

    /// Gives the room its script, and runs `on_create` or `on_start`.
    pub(super) fn create(&mut self, extension: Arc<Extension>, options: Value, data: Value) {
        let created = match self.start_vm(&extension) {
            Ok(vm) => {
                self.set_script(Some(Script { extension, vm }));
                self.restart_ticks();
                self.is_half_made = false;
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
            self.set_script(None);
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
        self.notify_then(function, args, |_| {});
    }

    /// `finish` does what the input does after its handler, so that a commit holds both or neither.
    pub(super) fn notify_then(&mut self, function: &str, args: &[Value], finish: impl FnOnce(&mut Self)) {
        let (outcome, effects) = self.begin(function, args, None);
        finish(self);
        match self.conclude(outcome, effects) {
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
        let (outcome, effects) = self.begin(function, args, export);
        self.conclude(outcome, effects)
    }

    /// Runs a handler if the script has it, and leaves its transaction open for [`Self::conclude`].
    pub(super) fn begin(
        &mut self,
        function: &str,
        args: &[Value],
        export: Option<Export>,
    ) -> (Result<Returned, Failure>, Effects) {
        let Some(Script { extension, vm }) =
            self.script.as_mut().filter(|script| script.extension.defines(function))
        else {
            return (Ok(Returned::default()), Effects::default());
        };
        self.log.user = args.iter().find_map(Value::as_user);
        let store = Some(&mut *self.store as &mut dyn crate::store::Store);
        let reach =
            Reach { world: &mut self.world, extension, store, budget: &mut *self.budget, log: &mut self.log };
        let mut handler = Handler::new(reach);
        let outcome = handler.run(&mut **vm, function, args, export);
        let Handler { effects, ran, action_fault, .. } = handler;
        self.note_run();
        if let Some(fault) = action_fault {
            self.health.report(Trouble::of_fault(TroubleKind::ScriptError, Some(function), &fault));
            self.health.recent.errors += 1;
        }
        self.health.note_call(function, ran, outcome.as_ref().err());
        let used_store = self.rests_on_store(&effects);
        (outcome.map(|value| Returned { value, used_store }), effects)
    }

    pub(super) fn note_run(&mut self) {
        self.unsent.script_ran = true;
        self.plan_save();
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

    /// Ends the handling of one input, tick or timer.
    pub(super) fn settle(&mut self) {
        while let Some(deferred) = self.deferred.pop_front() {
            match deferred {
                Deferred::Kick(user, reason) => self.leave(user, LeaveReason::Kicked, reason),
                Deferred::Close => self.close(),
            }
        }
        self.forget_stale_slots();
        self.log.user = None;
        self.schedule_flush();
    }

    pub(super) fn forget_stale_slots(&mut self) {
        for slot in self.world.stale_slots.split_off(0) {
            // A field may have been given a new table since it lost its old one.
            let is_stale = slot.is_read_only() || self.world.slot(&slot).is_none();
            if let Some(script) = self.script.as_mut().filter(|_| is_stale) {
                script.vm.forget(&slot);
            }
        }
    }
}
