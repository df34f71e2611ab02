//! When a room is saved: with a handler's store writes, soon after any change, for sleep and for a stop.
//!
//! What is on disk is always the room as it was between two handlers, beside exactly the store writes
//! of the handlers up to there.

use std::time::Duration;

use super::{Level, Report, Room, Stage};
use crate::snapshot::{Ledger, Occasion, Save};
use crate::store::{Commit, StoreError};

/// A persistent room is saved this long after a change at the latest, which leaves the disk a second.
pub(super) const SAVE_DELAY: Duration = Duration::from_secs(4);

#[derive(Default)]
pub(super) struct Saving {
    /// Blank if nothing is stored, or after a commit that failed.
    pub ledger: Ledger,
    /// Whether `unsaved` has all that differs from the ledger.
    pub is_tracking: bool,
    pub has_parts: bool,
    pub due_at: Option<Duration>,
    /// The room holds the work of a handler whose store writes were lost, and so is never saved again.
    pub is_spoiled: bool,
}

impl Room {
    pub fn is_persistent(&self) -> bool {
        match self.stage {
            _ if self.world.is_zone => self.script.is_some(),
            Stage::Open | Stage::Closing => self.config.persistent,
            Stage::Stillborn(_) | Stage::Closed => false,
        }
    }

    /// Whether a commit has to say anything of the room.
    pub(super) fn concerns_disk(&self) -> bool {
        self.saving.has_parts || self.is_persistent()
    }

    /// Something may have changed. Whether it has is found out when the save is due.
    pub(super) fn plan_save(&mut self) {
        if self.saving.due_at.is_none() && !self.saving.is_spoiled && self.concerns_disk() {
            self.saving.due_at = Some(self.world.now.room + SAVE_DELAY);
        }
    }

    /// Ends the store's transaction, in which a handler may have written, with the room in it.
    /// Unless `is_wanted`, a room that is as it was last saved is left out.
    pub(super) fn commit_with_room(
        &mut self,
        occasion: Occasion,
        is_wanted: bool,
    ) -> Result<Commit, StoreError> {
        if self.saving.is_spoiled {
            self.store.discard();
            return Err(StoreError::Failed("an earlier commit of this room was lost".into()));
        }
        let is_kept = self.is_persistent() || occasion == Occasion::Stopped;
        let save = match is_kept {
            true => self.changed_parts(occasion, is_wanted),
            false => self.saving.has_parts.then(Save::deletion),
        };
        self.saving.due_at = None;
        let staged = save.map_or(Ok(()), |save| self.store.stage_room(self.world.id, save));
        let outcome = staged.and_then(|()| self.store.commit());
        if outcome.is_err() || !is_kept {
            (self.saving.ledger, self.saving.is_tracking) = (Ledger::default(), false);
        }
        if outcome.is_ok() {
            self.saving.has_parts = is_kept;
        } else {
            self.store.discard();
            self.plan_save();
        }
        outcome
    }

    /// Nothing that the room says next goes out before this is on disk. Gives whether it was committed.
    pub(super) fn save_now(&mut self, occasion: Occasion) -> bool {
        let commit = self.commit_alone(occasion, true);
        self.unsent.waits_for = self.unsent.waits_for.max(commit.unwrap_or_default());
        commit.is_some()
    }

    /// Nobody was promised this one, so no flush waits for it.
    pub(super) fn save_if_changed(&mut self) {
        self.saving.due_at = None;
        self.commit_alone(Occasion::Running, false);
    }

    fn commit_alone(&mut self, occasion: Occasion, is_wanted: bool) -> Option<Commit> {
        let outcome = self.commit_with_room(occasion, is_wanted);
        let complain =
            |error| self.log.trouble(Level::Error, format!("the room could not be saved: {error}"));
        outcome.map_err(complain).ok()
    }

    /// Saves a room that has become persistent, and deletes one that has ceased to be.
    pub(super) fn follow_persistence(&mut self) {
        if !self.is_closed() && self.is_persistent() != self.saving.has_parts {
            self.save_now(Occasion::Running);
        }
    }

    pub(super) fn sleep(&mut self) {
        let may_sleep = self.is_persistent() && !self.world.is_zone && self.can_be_idle();
        self.flush();
        if may_sleep && self.save_now(Occasion::Asleep) {
            return self.end_with(Report::Asleep(self.header_for(Occasion::Asleep).into()));
        }
        self.clock.idle_at = self.can_be_idle().then_some(self.world.now.room + SAVE_DELAY);
        self.unsent.reports.push(Report::StaysAwake);
    }

    /// The flush comes first, so that what is saved of each view is what was last sent of it.
    pub(super) fn stop(&mut self) {
        if matches!(self.stage, Stage::Stillborn(_)) {
            return self.close();
        }
        self.flush();
        let saved = self.save_now(Occasion::Stopped);
        self.end_with(Report::Stopped { saved });
    }

    /// `report` is the last that the room says.
    pub(super) fn end_with(&mut self, report: Report) {
        self.script = None;
        self.unsent.reports.push(report);
        self.flush();
        self.stage = Stage::Closed;
    }
}
