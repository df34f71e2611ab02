//! New settings and new code for a running room.

use std::sync::Arc;

use super::{Door, Level, Now, Room, Script, Setup, Stage, Trouble, TroubleKind};
use crate::api::Failure;
use crate::extension::{Extension, LeftBehind, Slot};
use crate::value::Value;

impl Room {
    pub fn update(&mut self, now: Now, setup: Setup) {
        if !matches!(self.stage, Stage::Open) {
            return;
        }
        self.set_time(now);
        if self.config.user_list != setup.config.user_list {
            self.flush();
        }
        self.resume_time = setup.resume_time();
        self.world.limits = setup.limits;
        self.world.settings.clone_from(&setup.config.settings.0);
        self.world.config = setup.config.clone();
        let idles_anew = self.config.idle_seconds != setup.config.idle_seconds;
        self.config = setup.config;
        (self.world.zone, self.world.front.is_unreviewed) = (setup.zone, true);
        self.unsent.script_ran |=
            !self.config.public_vars.is_empty() || *self.world.front.door() != Door::default();
        if idles_anew {
            Vec::from_iter(self.world.present()).into_iter().for_each(|user| self.note_active(user));
        }
        self.world.media.doubt();
        self.follow_user_list();
        self.world.replication.note_new_rules();
        if self.extension().is_some_and(|running| Some(&running.name) != self.config.extension.as_ref()) {
            // Only the zone's script is ever swapped for another: nothing of the old one carries over.
            self.set_script(None);
            self.world.timers = Default::default();
            self.saving.is_tracking = false;
            self.health.start_afresh();
        }
        if let Some(script) = &mut self.script {
            script.vm.forget(&Slot::Settings);
            script.vm.set_memory_limit(setup.limits.script_memory_bytes());
        }
        match (self.extension(), setup.extension) {
            (None, Some(extension)) => self.create(extension, Value::empty_map(), Value::Null),
            (Some(running), Some(extension)) if running.version != extension.version => {
                self.reload(extension)
            }
            _ => self.health.withdraw_reload(),
        }
        self.follow_persistence();
        self.plan_save();
        self.clock.idle_at = self.clock.idle_at.filter(|_| self.can_be_idle());
        self.note_if_empty();
        self.restart_ticks();
        self.settle();
    }

    fn reload(&mut self, extension: Arc<Extension>) {
        // Whatever the old code wrote is taken in first, since only its VM knows what that was.
        self.read_touched_slots();
        let Some(old) = self.script.take() else { return };
        self.log.forget_troubles();
        let (wanted, symptoms) = (extension.version, self.health.symptoms.len());
        match self.hand_over(&old, extension) {
            Ok(left_behind) => {
                self.health.start_afresh();
                left_behind.into_iter().for_each(|left_behind| self.warn_of(left_behind));
            }
            Err(failure) => {
                // One trouble says it all, where the handler's own would make a second.
                self.health.symptoms.truncate(symptoms);
                self.health.report(Trouble::of_failure(TroubleKind::ReloadFailed, "on_reload", &failure));
                let cause = self.refusal_for("on_reload", failure);
                let (running, code) = (old.extension.version, cause.code.0);
                let message = format!(
                    "the reload to version {wanted} failed ({code}); the room goes on with {running}"
                );
                self.log.trouble(Level::Error, message);
                self.set_script(Some(old));
            }
        }
        self.unsent.script_ran = true;
    }

    /// The old VM is only read, so on failure it can go on as if nothing had happened.
    fn hand_over(&mut self, old: &Script, extension: Arc<Extension>) -> Result<[LeftBehind; 2], Failure> {
        let mut vm = self.start_vm(&extension).map_err(Failure::Broke)?;
        let (heap, unsaved) = old.vm.save();
        let unrestored = vm.restore(&heap).map_err(|cause| {
            let cause = format!("the room's data could not be carried over: {cause}");
            Failure::Broke(crate::fault::Fault { cause, ..vm.locate("on_reload") })
        })?;
        self.set_script(Some(Script { extension, vm }));
        self.migrate().map(|()| [unsaved, unrestored])
    }

    /// Tells new code that it has old data.
    pub(super) fn migrate(&mut self) -> Result<(), Failure> {
        // There is nothing to migrate in a room that was never made: the fix gets to make it.
        let (handler, args) = match self.is_half_made {
            true => (self.first_handler(), vec![self.this(), Value::empty_map()]),
            false => ("on_reload", vec![self.this()]),
        };
        let backup = self.defines(handler).then(|| self.world.backup());
        let remarks = self.rebind_machines();
        let was_half_made = std::mem::take(&mut self.is_half_made);
        if let (Err(failure), Some(backup)) = (self.try_run(handler, &args, None), backup) {
            self.world.roll_back(backup);
            self.is_half_made = was_half_made;
            return Err(failure);
        }
        self.resume_machines(remarks);
        Ok(())
    }

    fn warn_of(&mut self, left_behind: LeftBehind) {
        for sentence in left_behind.sentences() {
            self.log.trouble(Level::Warn, format!("left behind by the reload: {sentence}"));
        }
    }
}
