//! Saved rooms and logins, as bytes that the store does not look into.
//!
//! Each change here is one commit, which readers see at once. None waits for the disk: follow many of
//! them with one [`Database::flush`].

use innkeep_core::id::{RoomId, UserId};
use innkeep_core::snapshot::{HEADER_PREFIX, Parts, Save};
use innkeep_core::store::{Commit, StoreError};
use innkeep_core::value::Text;
use itertools::Itertools;

use crate::Database;
use crate::gate::{Gate, Writes};
use crate::key::{Key, number_in};

/// So that a long backlog is many ordinary values.
const PIECE_BYTES: usize = 64 << 10;

/// A snapshot that could not be read, and is kept for somebody to look into.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RoomAside {
    pub zone: Text,
    pub room: RoomId,
    /// Tells apart the times that one room was set aside, in their order.
    pub copy: u64,
}

impl RoomAside {
    pub(crate) fn key(&self) -> Key {
        Key::rooms_aside().name(&self.zone).number(self.room.0).number(self.copy)
    }
}

pub fn room_key(zone: &str, room: RoomId) -> Key {
    Key::rooms().name(zone).number(room.0)
}

impl Database {
    pub fn zones_with_rooms(&self) -> Result<Vec<Text>, StoreError> {
        self.names(&Key::rooms(), "", None, usize::MAX)
    }

    /// The rooms that have any part, in the order of their ids, at one seek each.
    pub fn saved_rooms(&self, zone: &str) -> Result<Vec<RoomId>, StoreError> {
        Ok(self.numbers(&Key::rooms().name(zone))?.map(RoomId).collect())
    }

    /// Only those that the room's header is read from.
    pub fn header_parts(&self, zone: &str, room: RoomId) -> Result<Parts, StoreError> {
        self.leaves(&room_key(zone, room), HEADER_PREFIX)
    }

    /// Empty if the room is not saved. The parts belong together only while the room is not running.
    pub fn room_parts(&self, zone: &str, room: RoomId) -> Result<Parts, StoreError> {
        self.leaves(&room_key(zone, room), "")
    }

    /// Writes these parts and leaves the room's others. `None` deletes one.
    pub fn put_room_parts<'a>(
        &self,
        zone: &str,
        room: RoomId,
        parts: impl IntoIterator<Item = (&'a str, Option<&'a [u8]>)>,
    ) -> Result<Commit, StoreError> {
        let key = room_key(zone, room);
        let writes = parts.into_iter().map(|(part, bytes)| (key.leaf(part), bytes.map(Into::into)));
        self.commit_patiently(writes.collect())
    }

    pub fn delete_room(&self, zone: &str, room: RoomId) -> Result<Commit, StoreError> {
        self.commit_patiently(deletions(&self.0.gate, &room_key(zone, room))?)
    }

    /// Moves the room's parts to where nothing loads or deletes them.
    pub fn set_room_aside(&self, zone: &str, room: RoomId) -> Result<RoomAside, StoreError> {
        let aside = RoomAside { zone: zone.into(), room, copy: self.next_id()? };
        let (from, to) = (room_key(zone, room), aside.key());
        let moves = self.leaves(&from, "")?.into_iter();
        let moves =
            moves.flat_map(|(part, bytes)| [(from.leaf(&part), None), (to.leaf(&part), Some(bytes.into()))]);
        self.commit_patiently(moves.collect())?;
        Ok(aside)
    }

    /// Those of all zones.
    pub fn rooms_aside(&self) -> Result<Vec<RoomAside>, StoreError> {
        let mut found = Vec::new();
        for zone in self.names(&Key::rooms_aside(), "", None, usize::MAX)? {
            let rooms = Key::rooms_aside().name(&zone);
            for room in self.numbers(&rooms)? {
                let copies = self.numbers(&rooms.number(room))?;
                found.extend(copies.map(|copy| RoomAside { zone: zone.clone(), room: RoomId(room), copy }));
            }
        }
        Ok(found)
    }

    pub fn parts_aside(&self, aside: &RoomAside) -> Result<Parts, StoreError> {
        self.leaves(&aside.key(), "")
    }

    /// Replaces what is saved of this login, with bytes of any length.
    pub fn save_login(&self, zone: &str, user: UserId, bytes: &[u8]) -> Result<Commit, StoreError> {
        let key = Key::logins().name(zone).number(user.0);
        let mut writes = deletions(&self.0.gate, &key)?;
        let pieces = bytes.chunks(PIECE_BYTES).pad_using(1, |_| &[]).enumerate();
        writes.extend(pieces.map(|(n, piece)| (key.leaf(&format!("{n:08x}")), Some(piece.into()))));
        self.commit_patiently(writes)
    }

    /// In the order of their ids.
    pub fn saved_logins(&self, zone: &str) -> Result<Vec<(UserId, Vec<u8>)>, StoreError> {
        let all = Key::logins().name(zone);
        let mut logins: Vec<(UserId, Vec<u8>)> = Vec::new();
        for entry in self.0.gate.scan(all.subtree(), &Writes::new(), usize::MAX)? {
            let (key, piece) = entry?;
            let Some(user) = number_in(&key.name_within(&all)).map(UserId) else { continue };
            match logins.last_mut() {
                Some((last, bytes)) if *last == user => bytes.extend_from_slice(&piece),
                _ => logins.push((user, piece.to_vec())),
            }
        }
        Ok(logins)
    }

    /// All of the zone's, in one commit.
    pub fn delete_logins(&self, zone: &str) -> Result<Commit, StoreError> {
        self.commit_patiently(deletions(&self.0.gate, &Key::logins().name(zone))?)
    }

    fn numbers(&self, parent: &Key) -> Result<impl Iterator<Item = u64> + use<>, StoreError> {
        Ok(self.names(parent, "", None, usize::MAX)?.into_iter().filter_map(|name| number_in(&name)))
    }

    fn leaves(&self, parent: &Key, prefix: &str) -> Result<Parts, StoreError> {
        let entries = self.0.gate.scan(parent.leaf(prefix).span(None), &Writes::new(), usize::MAX)?;
        entries.map_ok(|(key, bytes)| (key.within(parent).into(), bytes.to_vec())).collect()
    }
}

/// No key is held, since only the room itself writes its parts while it runs.
pub fn room_writes(gate: &Gate, zone: &str, room: RoomId, save: Save) -> Result<Writes, StoreError> {
    let key = room_key(zone, room);
    let mut writes = match (save.replaces_all, gate.disk.valkey()) {
        (false, _) => Writes::new(),
        (true, None) => deletions(gate, &key)?,
        // Valkey takes a deletion of the room's own key as one of all its parts. So no save has to read, and an
        // outage delays it without losing the room.
        (true, Some(_)) => gate
            .unflushed_keys(key.subtree())
            .into_iter()
            .chain([key.clone()])
            .map(|key| (key, None))
            .collect(),
    };
    writes.extend(save.parts.into_iter().map(|(part, bytes)| (key.leaf(&part), bytes.map(Into::into))));
    Ok(writes)
}

fn deletions(gate: &Gate, parent: &Key) -> Result<Writes, StoreError> {
    gate.scan(parent.subtree(), &Writes::new(), usize::MAX)?.map_ok(|(key, _)| (key, None)).collect()
}
