//! Persistent rooms falling asleep when they are empty, and waking for whatever is sent to them.

use std::mem::replace;
use std::time::Duration;

use super::zone_room::ZoneRoom;
use super::{Directory, Listing, Order, Stranding, ZONE_ROOM};
use crate::id::RoomId;
use crate::protocol::LeaveReason;
use crate::refusal::quoted;
use crate::room::{Comeback, Input};
use crate::snapshot::Header;

/// Posts that may wait for a room while it is being saved.
const MAX_KEPT_BYTES: usize = 8 << 20;
/// What the smallest post counts for.
pub(super) const MIN_POST_BYTES: usize = 512;

pub enum Presence {
    Awake,
    /// It has been told to sleep, and has not answered. It may no longer be listening.
    Drowsy(Kept),
    /// It is on disk alone.
    Asleep(Box<Header>),
    /// It is on disk, and could not be brought back.
    Stranded(Box<Stranding>),
}

/// What has come for a drowsy room.
#[derive(Default)]
pub struct Kept {
    inputs: Vec<Input>,
    bytes: usize,
}

impl Listing {
    pub fn is_asleep(&self) -> bool {
        matches!(self.presence, Presence::Asleep(_))
    }
}

/// When the room's next timer is due, on the clock that epochs are read from.
fn alarm(header: &Header) -> Option<(Duration, RoomId)> {
    Some((header.epoch.saturating_add(header.next_timer?), header.id))
}

impl Directory {
    /// Wakes a sleeping room, or tries a stranded one again.
    pub fn wake(&mut self, room: RoomId) {
        if self.is_stopping() || self.shut.is_some() {
            return;
        }
        match self.rooms.get(&room).map(|listing| &listing.presence) {
            Some(Presence::Stranded(_)) => self.retry(room),
            // Any input does it.
            Some(Presence::Asleep(_) | Presence::Drowsy(_)) => self.tell(room, Input::Flush),
            None if room == ZONE_ROOM => self.retry_zone_room(),
            _ => {}
        }
    }

    /// Every input passes here, so that none is lost to a room that is falling asleep.
    pub(super) fn tell(&mut self, room: RoomId, input: Input) {
        let presence = self.rooms.get_mut(&room).map(|listing| &mut listing.presence);
        match presence {
            None if room == ZONE_ROOM && matches!(self.zone_room, ZoneRoom::Stranded(_)) => {
                self.not_delivered(&input, "the zone's script is not running")
            }
            Some(Presence::Stranded(_)) => self.not_delivered(&input, "the room cannot be restored"),
            Some(Presence::Drowsy(kept)) => {
                if let Input::Post { data, .. } = &input {
                    if kept.bytes >= MAX_KEPT_BYTES {
                        return self.not_delivered(&input, "the room has too much waiting");
                    }
                    kept.bytes += data.size().max(MIN_POST_BYTES);
                }
                kept.inputs.push(input);
            }
            Some(Presence::Asleep(_)) if matches!(input, Input::Sleep) => {}
            Some(Presence::Asleep(_)) => {
                if let Presence::Asleep(header) = self.set_presence(room, Presence::Awake) {
                    self.restore_room(&header, false);
                }
                self.tell(room, input);
            }
            Some(awake) if matches!(input, Input::Sleep) => {
                *awake = Presence::Drowsy(Kept::default());
                self.orders.push_back(Order::Tell(room, input));
            }
            _ => self.orders.push_back(Order::Tell(room, input)),
        }
    }

    pub(super) fn not_delivered(&mut self, input: &Input, why: &str) {
        if let Input::Post { name, .. } = input {
            self.orders.push_back(Order::Warn(format!("the post {} was not delivered: {why}", quoted(name))));
        }
    }

    /// Gives the one before.
    pub(super) fn set_presence(&mut self, room: RoomId, presence: Presence) -> Presence {
        let Some(listing) = self.rooms.get_mut(&room) else { return Presence::Awake };
        let before = replace(&mut listing.presence, presence);
        listing.is_idle = false;
        if let Presence::Asleep(header) = &before {
            alarm(header).map(|alarm| self.alarms.remove(&alarm));
        }
        if let Presence::Asleep(header) = &listing.presence {
            self.alarms.extend(alarm(header));
        }
        self.note_vacancy(room);
        before
    }

    pub(super) fn restore_room(&mut self, header: &Header, crashed: bool) {
        let Some(listing) = self.rooms.get(&header.id) else { return };
        let comeback = Comeback {
            setup: self.setup(listing.config.clone()),
            crashed,
            is_moved: false,
            epoch: header.epoch,
        };
        self.orders.push_back(Order::Restore { room: header.id, comeback, header: header.clone().into() });
    }

    pub(super) fn fell_asleep(&mut self, room: RoomId, header: Box<Header>) {
        self.orders.push_back(Order::Forget(room));
        let before = self.set_presence(room, Presence::Asleep(header));
        self.pass_on(room, before);
        self.review(room);
    }

    pub(super) fn stayed_awake(&mut self, room: RoomId) {
        let before = self.set_presence(room, Presence::Awake);
        self.update(room);
        self.pass_on(room, before);
    }

    fn pass_on(&mut self, room: RoomId, before: Presence) {
        before.into_kept().for_each(|input| self.tell(room, input));
    }

    /// Puts everyone out of a persistent room whose entry has gone, and saves it until that returns.
    pub(super) fn withdraw(&mut self, room: RoomId) {
        let Some(listing) = self.rooms.get(&room).filter(|listing| !listing.is_closing) else { return };
        for user in listing.seats.clone() {
            self.tell(room, Input::Leave { user, reason: LeaveReason::Closed });
        }
        self.tell(room, Input::Sleep);
        self.unlist(room);
        self.review(room);
    }
}

impl Presence {
    pub(super) fn into_kept(self) -> impl Iterator<Item = Input> {
        if let Self::Drowsy(kept) = self { kept.inputs } else { Vec::new() }.into_iter()
    }
}
