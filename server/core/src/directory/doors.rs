//! Finding rooms by their join code and by their owner.

use std::collections::{BTreeSet, HashMap};

use rand::RngExt;

use super::Directory;
use crate::community::names::folded;
use crate::id::{RoomId, UserId};
use crate::room::Door;
use crate::value::Text;

/// Without 0, 1, I, L and O, which are taken for each other, and without vowels, so that no code is a word.
const ALPHABET: &[u8] = b"23456789BCDFGHJKMNPQRSTVWXYZ";
const CODE_LENGTH: usize = 6;

#[derive(Default)]
pub(super) struct Doors {
    by_code: HashMap<Text, RoomId>,
    by_owner: BTreeSet<(UserId, RoomId)>,
}

impl Doors {
    pub fn remove(&mut self, room: RoomId, door: &Door) {
        door.code.iter().for_each(|code| _ = self.by_code.remove(code));
        door.owner.iter().for_each(|&owner| _ = self.by_owner.remove(&(owner, room)));
    }

    /// As a player types it.
    pub fn with_code(&self, typed: &str) -> Option<RoomId> {
        let folded = folded(typed);
        let code: Text =
            folded.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_uppercase()).collect();
        self.by_code.get(&code).copied()
    }

    pub fn owned_by(&self, user: UserId) -> Vec<RoomId> {
        self.by_owner.range((user, RoomId(0))..=(user, RoomId(u64::MAX))).map(|&(_, room)| room).collect()
    }
}

impl Directory {
    pub(super) fn new_code(&mut self) -> Text {
        loop {
            let letter = |_| char::from(ALPHABET[self.rng.random_range(0..ALPHABET.len())]);
            let code = (0..CODE_LENGTH).map(letter).collect();
            if !self.doors.by_code.contains_key(&code) {
                return code;
            }
        }
    }

    pub(super) fn set_door(&mut self, room: RoomId, door: Door) {
        let Some(listing) = self.rooms.get_mut(&room) else { return };
        self.doors.remove(room, &listing.door);
        self.doors.by_code.extend(door.code.clone().map(|code| (code, room)));
        self.doors.by_owner.extend(door.owner.map(|owner| (owner, room)));
        listing.door = door;
        self.note_vacancy(room);
        self.close_if_idle(room);
    }
}
