//! A room coming back from a snapshot: from disk, or in place for a recording.

use std::mem::{replace, take};
use std::sync::Arc;
use std::time::Duration;

use rand::SeedableRng;
use rand::rngs::ChaCha12Rng;

use super::member::Feed;
use super::unpack::{Unpacked, unpack};
use super::{Level, Now, Report, Room, Script, Setup, Stage, Trouble, TroubleKind, World};
use crate::budget::Budget;
use crate::config::Name;
use crate::extension::{Extension, Heap};
use crate::id::UserId;
use crate::snapshot::{Occasion, Parts, Unreadable, from_blob};
use crate::store::Store;
use crate::value::Value;

/// What a stored room comes back to.
#[derive(Clone, Debug)]
pub struct Comeback {
    pub setup: Setup,
    /// For a stop that did not finish. A room that was saved while running has crashed in any case.
    pub crashed: bool,
    /// It was stopped only to go on here, so its members are still connected, and its calls will be answered.
    pub is_moved: bool,
    /// As [`super::Opening::epoch`].
    pub epoch: Duration,
}

/// After any of these, the store is as it was.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RestoreError {
    #[error(transparent)]
    Unreadable(#[from] Unreadable),
    #[error("it needs the extension `{0}`, which is missing, does not load or is not the room's any more")]
    NoScript(Name),
    #[error("its script will not take it: {0}")]
    Refused(String),
}

impl Room {
    /// Runs `on_reload` if the script's version is another, `on_restore`, and `on_drop` for the members
    /// who were connected. `seed` is used unless the room was stopped cleanly.
    pub fn restore(
        parts: &Parts,
        Comeback { setup, crashed, is_moved, epoch }: Comeback,
        store: Box<dyn Store>,
        budget: Box<dyn Budget>,
        seed: [u8; 32],
        now: Now,
    ) -> Result<Self, RestoreError> {
        let mut saved = unpack(parts, &setup)?;
        let is_same_script = check_script(&saved, &setup)?;
        let crashed = crashed || saved.occasion == Occasion::Running;
        if crashed || saved.occasion != Occasion::Stopped {
            saved.world.rng = ChaCha12Rng::from_seed(seed);
            saved.world.members.values_mut().for_each(|member| member.feed = Feed::Lost);
            saved.world.replication = Default::default();
        }
        let slept = now.room.saturating_sub(saved.world.now.room);
        saved.world.now = Now { room: saved.world.now.room + slept, ..now };
        saved.pulse.tick_at = saved.pulse.tick_at.map(|time| time + slept);
        (saved.pulse.idle_at, saved.pulse.save_at, saved.epoch) = (None, None, epoch);

        let (version, ledger) = (saved.script.as_ref().map(|(_, version)| *version), take(&mut saved.ledger));
        let mut room = Self::new(World::blank(setup.limits, now.utc), &setup, store, budget);
        let heap = room.take_over(saved);
        (room.saving.ledger, room.saving.has_parts) = (ledger, true);
        room.note_expired_logins();
        match setup.extension {
            Some(extension) if is_same_script => {
                room.revive(&extension, &heap)?;
                if Some(extension.version) != version {
                    room.migrate().map_err(|failure| {
                        let trouble = Trouble::of_failure(TroubleKind::ReloadFailed, "on_reload", &failure);
                        let place = trouble.place.map(|(file, line)| format!("{file}:{line}: "));
                        RestoreError::Refused(place.unwrap_or_default() + &trouble.cause)
                    })?;
                }
                room.notify("on_restore", &[room.this(), crashed.into()]);
            }
            other => {
                room.world.timers = Default::default();
                if let Some(extension) = other {
                    room.create(extension, Value::empty_map(), Value::Null);
                }
            }
        }
        let is_moved = is_moved && !crashed;
        if !is_moved {
            room.interrupt_calls(crashed);
        }
        if crashed && room.world.is_zone {
            room.review(room.world.present().collect());
        }
        room.carry_on(is_moved);
        Ok(room)
    }

    fn carry_on(&mut self, is_moved: bool) {
        self.restart_ticks();
        self.settle();
        for user in self.world.present().filter(|_| !is_moved).collect::<Vec<UserId>>() {
            self.lose_link(user);
            self.settle();
        }
        self.note_if_empty();
        // From here on a crash must not find a room that seems to have stopped cleanly.
        if !self.is_closed() {
            self.save_now(Occasion::Running);
        }
        self.settle();
    }

    /// The directory is new, and has to be told again.
    fn note_expired_logins(&mut self) {
        let expired =
            self.world.members.iter().filter(|(_, member)| !member.connected && member.dropped_at.is_none());
        self.unsent.reports.extend(expired.map(|(&user, _)| Report::Expired(user)));
    }

    /// The room just as [`Self::restart`] left the one that gave the blob. No handler runs.
    pub fn from_blob(
        blob: &[u8],
        setup: Setup,
        store: Box<dyn Store>,
        budget: Box<dyn Budget>,
        now: Now,
    ) -> Result<Self, RestoreError> {
        let mut saved = unpack(&from_blob(blob)?, &setup)?;
        saved.world.now = now;
        let has_script = saved.script.is_some();
        let mut room = Self::new(World::blank(setup.limits, now.utc), &setup, store, budget);
        let heap = room.take_over(saved);
        if let Some(extension) = setup.extension.filter(|_| has_script) {
            room.revive(&extension, &heap)?;
        }
        room.saving.has_parts = room.is_persistent();
        room.schedule_flush();
        Ok(room)
    }

    /// Gives a [`Self::snapshot`], and goes on from it in a fresh VM. No handler runs. After an error
    /// the room goes on in the VM that it had.
    pub fn restart(&mut self, now: Now) -> Result<Vec<u8>, RestoreError> {
        if !matches!(self.stage, Stage::Open) {
            return Err(RestoreError::Refused("the room is not open".into()));
        }
        self.set_time(now);
        let blob = self.snapshot();
        let (config, zone, limits) = (self.config.clone(), self.world.zone.clone(), self.world.limits);
        let mut saved = unpack(&from_blob(&blob)?, &Setup { config, zone, limits, ..Setup::default() })?;
        for (member, old) in saved.world.members.values_mut().zip(self.world.members.values()) {
            member.key = old.key;
        }
        let old_world = replace(&mut self.world, saved.world);
        if let Some(extension) = self.extension().cloned()
            && let Err(error) = self.revive(&extension, &saved.heap)
        {
            self.world = old_world;
            return Err(error);
        }
        self.follow_user_list();
        self.saving.is_tracking = false;
        self.clock.sweep_at = None;
        self.plan_sweep();
        self.schedule_flush();
        Ok(blob)
    }

    /// For after [`Self::restart`], which loses what a reload does, such as metatables.
    pub fn run_on_reload(&mut self, now: Now) {
        self.set_time(now);
        if !self.is_half_made {
            self.notify("on_reload", &[self.this()]);
        }
        self.settle();
    }

    /// Takes all that lives outside the VM, and gives the rest.
    fn take_over(&mut self, Unpacked { world, heap, epoch, progress, pulse, .. }: Unpacked) -> Heap {
        (self.world, self.epoch) = (world, epoch);
        (self.is_half_made, self.deferred) = (progress.is_half_made, progress.deferred.into());
        (self.clock.tick_at, self.clock.idle_at, self.saving.due_at) =
            (pulse.tick_at, pulse.idle_at, pulse.save_at);
        self.clock.flushed_at = self.world.now.room;
        self.unsent.reported_locked = self.world.is_locked;
        self.set_time(self.world.now);
        self.follow_user_list();
        self.plan_sweep();
        heap
    }

    fn revive(&mut self, extension: &Arc<Extension>, heap: &Heap) -> Result<(), RestoreError> {
        let mut vm = self.start_vm(extension).map_err(|fault| RestoreError::Refused(fault.to_string()))?;
        for sentence in vm.restore(heap).map_err(RestoreError::Refused)?.sentences() {
            self.log.trouble(Level::Warn, format!("left behind as the room came back: {sentence}"));
        }
        self.set_script(Some(Script { extension: extension.clone(), vm }));
        let remarks = self.rebind_machines();
        self.log_remarks(remarks);
        self.unsent.script_ran = true;
        Ok(())
    }
}

/// Gives whether the room has the script that it had. Only the zone's may have been swapped.
fn check_script(saved: &Unpacked, setup: &Setup) -> Result<bool, RestoreError> {
    let (had, wanted) = (saved.script.as_ref().map(|(name, _)| name), setup.config.extension.as_ref());
    let missing = match (had, wanted) {
        (Some(_), Some(wanted)) if setup.extension.is_none() => Some(wanted),
        _ if had != wanted && !saved.world.is_zone => had.or(wanted),
        _ => None,
    };
    missing.map_or(Ok(had == wanted), |name| Err(RestoreError::NoScript(name.clone())))
}
