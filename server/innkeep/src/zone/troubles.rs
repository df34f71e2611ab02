//! What is wrong in a zone's rooms just now. Rooms post it here, so that asking disturbs none of them.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use innkeep_core::config::Name;
use innkeep_core::id::RoomId;
use innkeep_core::room::{Symptom, Trouble, TroubleKind};
use innkeep_core::value::Text;
use parking_lot::Mutex;

use super::{RoomKey, Zones};

/// A trouble that has not come again for this long is over.
const MEMORY: Duration = Duration::from_secs(30);
/// Per zone. Past it those of closed rooms go, and then new ones are not noted.
const MAX_TROUBLES: usize = 5000;

/// One kind of trouble in one room.
#[derive(Clone, Debug)]
pub struct RoomTrouble {
    pub zone: Name,
    pub room: RoomKey,
    /// The zone's name, for the zone's own script.
    pub room_name: Text,
    /// A room's errors are still worth knowing of when it has closed, as one that fails in `on_create` does.
    pub room_is_open: bool,
    pub extension: Option<Name>,
    /// The latest of its kind.
    pub trouble: Arc<Trouble>,
    /// How often it has come without a pause of 30 seconds.
    pub count: u64,
    pub first_at: Instant,
    pub last_at: Instant,
}

impl RoomTrouble {
    fn is_current(&self, now: Instant) -> bool {
        self.trouble.kind == TroubleKind::ReloadFailed || now < self.last_at + MEMORY
    }
}

/// The room that a symptom comes from.
pub(super) struct Patient<'a> {
    pub zone: &'a Name,
    pub room: RoomId,
    pub name: &'a Text,
    pub extension: Option<&'a Name>,
}

#[derive(Default)]
pub(super) struct Troubles(Mutex<Board>);

#[derive(Default)]
struct Board {
    entries: BTreeMap<Key, RoomTrouble>,
    swept_at: Option<Instant>,
}

/// Errors are kept apart by their handler, lest a tick's hide all others.
type Key = (RoomId, TroubleKind, Option<Text>);

fn of_room(room: RoomId) -> std::ops::Range<Key> {
    (room, TroubleKind::ReloadFailed, None)..(RoomId(room.0 + 1), TroubleKind::ReloadFailed, None)
}

impl Troubles {
    pub fn note(&self, patient: Patient, symptom: Symptom, now: Instant) {
        let mut board = self.0.lock();
        match symptom {
            Symptom::Trouble(trouble) => board.add(patient, trouble, now),
            Symptom::ReloadWithdrawn => {
                drop(board.entries.remove(&(patient.room, TroubleKind::ReloadFailed, None)))
            }
            Symptom::FreshStart => {
                board.entries.extract_if(of_room(patient.room), |_, _| true).for_each(drop)
            }
        }
    }

    pub fn room_closed(&self, room: RoomId) {
        let entries = &mut self.0.lock().entries;
        entries.remove(&(room, TroubleKind::ReloadFailed, None));
        entries.remove(&(room, TroubleKind::FallingBehind, None));
        entries.range_mut(of_room(room)).for_each(|(_, entry)| entry.room_is_open = false);
    }

    pub fn current(&self, now: Instant) -> Vec<RoomTrouble> {
        let entries = &mut self.0.lock().entries;
        entries.retain(|_, entry| entry.is_current(now));
        entries.values().cloned().collect()
    }

    pub fn of_room(&self, room: RoomId, now: Instant) -> Vec<RoomTrouble> {
        let entries = &self.0.lock().entries;
        entries
            .range(of_room(room))
            .map(|(_, entry)| entry)
            .filter(|entry| entry.is_current(now))
            .cloned()
            .collect()
    }
}

impl Board {
    fn add(&mut self, patient: Patient, trouble: Trouble, now: Instant) {
        let key = (
            patient.room,
            trouble.kind,
            trouble.handler.clone().filter(|_| trouble.kind == TroubleKind::ScriptError),
        );
        let earlier = self.entries.remove(&key).filter(|entry| entry.is_current(now));
        if self.entries.len() >= MAX_TROUBLES
            && self.swept_at.is_none_or(|time| now >= time + Duration::from_secs(1))
        {
            self.swept_at = Some(now);
            self.entries.retain(|_, entry| entry.room_is_open && entry.is_current(now));
        }
        if self.entries.len() < MAX_TROUBLES {
            let entry = RoomTrouble {
                zone: patient.zone.clone(),
                room: RoomKey::new(patient.zone, patient.room),
                room_name: patient.name.clone(),
                room_is_open: true,
                extension: patient.extension.cloned(),
                trouble: trouble.into(),
                count: earlier.as_ref().map_or(0, |entry| entry.count) + 1,
                first_at: earlier.map_or(now, |entry| entry.first_at),
                last_at: now,
            };
            self.entries.insert(key, entry);
        }
    }
}

impl Zones {
    /// By zone, room and kind. It costs nothing for rooms that are well.
    pub fn troubles(&self) -> Vec<RoomTrouble> {
        self.all().iter().flat_map(|zone| zone.troubles.current(Instant::now())).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_handlers_errors_do_not_hide_anothers() {
        let (troubles, zone, name, now) =
            (Troubles::default(), Name::new("inn").unwrap(), "hall".into(), Instant::now());
        for handler in ["on_tick", "on_input", "on_tick"] {
            let trouble = Trouble {
                kind: TroubleKind::ScriptError,
                handler: Some(handler.into()),
                place: None,
                cause: String::new(),
            };
            troubles.note(
                Patient { zone: &zone, room: RoomId(1), name: &name, extension: None },
                Symptom::Trouble(trouble),
                now,
            );
        }
        assert_eq!(Vec::from_iter(troubles.of_room(RoomId(1), now).iter().map(|it| it.count)), [1, 2]);
    }
}
