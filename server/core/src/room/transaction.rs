//! The end of a handler: its commit, with the room in it if that is persistent, and all that waited for it.

use super::script::Deferred;
use super::{Level, Report, Room};
use crate::api::{Effects, Failure, Staged};
use crate::protocol::Outgoing;
use crate::refusal::Refusal;
use crate::snapshot::Occasion;
use crate::store::{Commit, StoreError};

impl Room {
    pub(super) fn rests_on_store(&self, effects: &Effects) -> bool {
        effects.used_store || (effects.wants_save && self.is_persistent())
    }

    /// Ends a handler's transaction and, if all went well, does what the handler asked for.
    pub(super) fn conclude<T>(
        &mut self,
        outcome: Result<T, Failure>,
        effects: Effects,
    ) -> Result<T, Failure> {
        let rests_on_store = self.rests_on_store(&effects);
        if outcome.is_err() {
            let read = if effects.used_store { self.store.discard() } else { Commit::default() };
            self.unsent.waits_for = self.unsent.waits_for.max(read);
            return outcome;
        }
        // These are saved with the room, so that a crash cannot part them from the handler's writes.
        let deferred_before = self.deferred.len();
        self.deferred.extend(effects.staged.iter().filter_map(|staged| match staged {
            Staged::Kick(user, reason) if !self.world.is_zone => Some(Deferred::Kick(*user, reason.clone())),
            Staged::Close => Some(Deferred::Close),
            _ => None,
        }));
        let calls = || effects.awaited.iter().cloned();
        self.world.calls.pending.extend(calls());
        if rests_on_store && let Err(error) = self.commit(&effects) {
            calls().for_each(|(id, _)| drop(self.world.calls.pending.remove(&id)));
            self.deferred.truncate(deferred_before);
            return Err(self.commit_failed(&error));
        }
        effects.staged.into_iter().for_each(|staged| self.carry_out(staged, rests_on_store));
        outcome
    }

    fn commit(&mut self, effects: &Effects) -> Result<(), StoreError> {
        let commit = if (effects.wrote_store || effects.wants_save) && self.concerns_disk() {
            let outcome = self.commit_with_room(Occasion::Running, effects.wants_save);
            self.saving.is_spoiled |= outcome.is_err() && effects.wrote_store;
            outcome
        } else {
            self.store.commit()
        };
        self.unsent.waits_for = self.unsent.waits_for.max(commit?);
        Ok(())
    }

    fn commit_failed(&mut self, error: &StoreError) -> Failure {
        self.log.trouble(Level::Error, error.to_string());
        Failure::Refused(Refusal::store_failed())
    }

    fn carry_out(&mut self, staged: Staged, used_store: bool) {
        match staged {
            Staged::Send { recipients, event, is_unreliable } => {
                self.send(&recipients, &Outgoing::message(event, used_store, is_unreliable))
            }
            Staged::Report(report) => self.unsent.reports.push(report),
            Staged::Kick(user, reason) if self.world.is_zone => {
                self.unsent.reports.push(Report::Kick(user, reason))
            }
            Staged::Kick(..) | Staged::Close => {}
        }
    }
}
