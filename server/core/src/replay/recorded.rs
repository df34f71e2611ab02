//! A live room, which is recorded while its setup says so.

use std::ops::Deref;
use std::sync::Arc;

use super::entry::{Action, After, Birth, Blob, StoredSetup};
use super::rig::Rig;
use super::tape::Tape;
use super::{Archive, Ending};
use crate::budget::Budget;
use crate::room::{
    Comeback, Flush, Input, Level, LogLine, Now, Opening, RestoreError, Room, Setup, Symptom, Tally,
};
use crate::snapshot::{self, Header, Parts};
use crate::store::Store;

/// Driven as a [`Room`] is.
pub struct Recorded {
    room: Room,
    archive: Arc<dyn Archive>,
    /// There once `record` has been on.
    rig: Option<Box<Rig>>,
}

impl Recorded {
    pub fn open(
        opening: Opening,
        store: Box<dyn Store>,
        budget: Box<dyn Budget>,
        seed: [u8; 32],
        now: Now,
        archive: Arc<dyn Archive>,
    ) -> Self {
        if !opening.setup.config.record {
            return Self { room: Room::open(opening, store, budget, seed, now), archive, rig: None };
        }
        let Opening { id, name, room_type, is_zone, setup, options, data, epoch, founding } = opening.clone();
        let rig = Rig::new(id, name.clone(), setup, Tape::default());
        rig.tape.listen();
        let room = Room::open(opening, rig.tape.store(store), rig.tape.budget(budget), seed, now);
        let birth = Box::new(Birth { id, name, room_type, is_zone, options, data, epoch, founding });
        Self::born(room, archive, rig, now, |setup| Action::Open { birth, setup, seed })
    }

    pub fn restore(
        parts: &Parts,
        comeback: Comeback,
        store: Box<dyn Store>,
        budget: Box<dyn Budget>,
        seed: [u8; 32],
        now: Now,
        archive: Arc<dyn Archive>,
    ) -> Result<Self, RestoreError> {
        if !comeback.setup.config.record {
            return Ok(Self {
                room: Room::restore(parts, comeback, store, budget, seed, now)?,
                archive,
                rig: None,
            });
        }
        let Header { id, name, .. } = Header::read(parts).map_err(RestoreError::Unreadable)?;
        let mut keyless = parts.clone();
        snapshot::forget_keys(&mut keyless).map_err(RestoreError::Unreadable)?;
        let keyless = Blob(snapshot::to_blob(&keyless));
        let (after, epoch) = match comeback {
            Comeback { crashed: true, epoch, .. } => (After::Crash, epoch),
            Comeback { is_moved: true, epoch, .. } => (After::Move, epoch),
            Comeback { epoch, .. } => (After::Rest, epoch),
        };
        let rig = Rig::new(id, name, comeback.setup.clone(), Tape::default());
        rig.tape.listen();
        let room = Room::restore(parts, comeback, rig.tape.store(store), rig.tape.budget(budget), seed, now)?;
        Ok(Self::born(room, archive, rig, now, |setup| Action::Restore {
            parts: keyless,
            setup,
            seed,
            after,
            epoch,
        }))
    }

    fn born(
        mut room: Room,
        archive: Arc<dyn Archive>,
        mut rig: Box<Rig>,
        now: Now,
        action: impl FnOnce(StoredSetup) -> Action,
    ) -> Self {
        rig.begin_file(&*archive, now);
        rig.begin_step_with(&rig.setup.clone(), &*archive, now, action);
        rig.conclude(&mut room, &*archive, now, Ending::Closed);
        Self { room, archive, rig: Some(rig) }
    }

    pub fn handle(&mut self, now: Now, input: Input) {
        let Some(rig) = self.rig.as_mut().filter(|rig| rig.recording.is_some()) else {
            return self.room.handle(now, input);
        };
        let ending = match input {
            Input::Sleep => Ending::Asleep,
            Input::Stop => Ending::ServerStopped,
            _ => Ending::Closed,
        };
        let action = Action::Input(input);
        rig.begin_step(now, &action);
        let Action::Input(input) = action else { unreachable!() };
        rig.tape.listen();
        self.room.handle(now, input);
        rig.conclude(&mut self.room, &*self.archive, now, ending);
    }

    pub fn advance(&mut self, now: Now) -> bool {
        let Some(rig) = self.rig.as_mut().filter(|rig| rig.recording.is_some()) else {
            return self.room.advance(now);
        };
        if self.room.next_wake().is_none_or(|time| time > now.room) {
            return false;
        }
        rig.begin_step(now, &Action::Advance);
        rig.tape.listen();
        let ticked = self.room.advance(now);
        rig.conclude(&mut self.room, &*self.archive, now, Ending::Closed);
        ticked
    }

    /// Turning `record` on gives the room a fresh VM, as a reload does.
    pub fn update(&mut self, now: Now, setup: Setup) {
        let (room, archive) = (&mut self.room, &*self.archive);
        if self.rig.is_none() && !setup.config.record {
            return room.update(now, setup);
        }
        let was_on = self.rig.as_ref().is_some_and(|rig| rig.setup.config.record);
        let rig = self.rig.get_or_insert_with(|| {
            let Header { id, name, .. } = room.header();
            Rig::new(id, name, setup.clone(), Tape::put_into(room))
        });
        rig.setup = setup.clone();
        if !setup.config.record {
            rig.end(Ending::TurnedOff);
        }
        if rig.recording.is_some() {
            rig.begin_step_with(&setup, archive, now, Action::Update);
            rig.tape.listen();
            room.update(now, setup);
            return rig.conclude(room, archive, now, Ending::Closed);
        }
        room.update(now, setup);
        if rig.setup.config.record && !was_on && !room.is_closed() {
            rig.begin_file(archive, now);
            rig.go_on_from_snapshot(room, archive, now);
        }
    }

    pub fn abandon(&mut self) {
        if let Some(rig) = &mut self.rig {
            rig.tape.finish();
            rig.end(Ending::Broken);
        }
        self.room.abandon();
    }

    /// Whether `record` is on, or ever was.
    pub fn has_recorded(&self) -> bool {
        self.rig.is_some()
    }

    pub fn poll_flush(&mut self) -> Option<Flush> {
        self.rig.as_mut().and_then(|rig| rig.flushes.pop_front()).or_else(|| self.room.poll_flush())
    }

    pub fn poll_log(&mut self) -> Option<LogLine> {
        self.room.poll_log().or_else(|| {
            let message = format!("the room's recording has ended: {}", self.rig.as_mut()?.complaint.take()?);
            Some(LogLine { level: Level::Warn, message, user: None, place: None })
        })
    }

    pub fn poll_symptom(&mut self) -> Option<Symptom> {
        self.room.poll_symptom()
    }

    pub fn take_tally(&mut self) -> Tally {
        self.room.take_tally()
    }
}

impl Deref for Recorded {
    type Target = Room;

    fn deref(&self) -> &Room {
        &self.room
    }
}
