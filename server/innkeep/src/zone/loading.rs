//! Reading what a zone left on disk, and setting aside what cannot be read.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use innkeep_core::config::Name;
use innkeep_core::directory::Handover;
use innkeep_core::id::{RoomId, UserId};
use innkeep_core::snapshot::{Header, Unreadable};
use innkeep_core::store::StoreError;
use tracing::error;

use super::clock::Clock;
use super::{Facilities, RoomKey, Zones};

/// The handover is kept as one more login, and written last: so it comes and goes with the others.
pub(super) const HANDOVER: UserId = UserId(0);

pub(super) struct Saved {
    pub headers: Vec<Header>,
    pub handover: Option<Handover>,
    /// Each login's counts and unacknowledged messages.
    pub streams: HashMap<UserId, Vec<u8>>,
    /// On the zone's clock.
    pub time: Duration,
}

/// A snapshot that this run of the server could not read.
#[derive(Clone)]
pub struct SetAside {
    pub zone: Name,
    pub room: RoomKey,
    pub cause: String,
}

impl Facilities {
    /// Takes the logins off the disk, so that a crash from now on is seen as one. Rooms that are `running`
    /// are left out.
    pub(super) fn load(&self, zone: &Name, running: &BTreeSet<RoomId>) -> Result<Saved, StoreError> {
        let mut headers = Vec::new();
        for room in self.database.saved_rooms(zone)?.into_iter().filter(|room| !running.contains(room)) {
            match self.read_header(zone, room)? {
                Ok(header) => headers.push(header),
                Err(unreadable) => self.set_aside(zone, room, &unreadable)?,
            }
        }
        let time = Clock::saved_time(&self.database, zone, &headers)?;
        let mut streams: HashMap<_, _> = self.database.saved_logins(zone)?.into_iter().collect();
        if !streams.is_empty() {
            self.database.delete_logins(zone)?;
            self.database.flush()?;
        }
        let handover = streams.remove(&HANDOVER).and_then(|bytes| {
            Handover::from_bytes(&bytes)
                .inspect_err(|cause| error!(%zone, "the last stop counts as a crash: {cause}"))
                .ok()
        });
        if handover.is_none() {
            streams.clear();
        }
        Ok(Saved { headers, handover, streams, time })
    }

    pub(super) fn read_header(
        &self,
        zone: &Name,
        room: RoomId,
    ) -> Result<Result<Header, Unreadable>, StoreError> {
        let header = Header::read(&self.database.header_parts(zone, room)?);
        Ok(header.and_then(|header| match header.id == room {
            true => Ok(header),
            false => Err(Unreadable::Damaged(format!("it is of the room {}", header.id))),
        }))
    }

    pub(super) fn set_aside(&self, zone: &Name, room: RoomId, cause: &Unreadable) -> Result<(), StoreError> {
        self.database.set_room_aside(zone, room)?;
        let room = RoomKey::new(zone, room);
        error!(%zone, %room, "the room's snapshot cannot be read, and has been set aside: {cause}");
        self.set_aside.lock().push(SetAside { zone: zone.clone(), room, cause: cause.to_string() });
        Ok(())
    }
}

impl Zones {
    pub fn set_aside(&self) -> Vec<SetAside> {
        self.0.facilities.set_aside.lock().clone()
    }
}
