//! A clean stop: letting the zone come to rest, and noting what the rooms' snapshots do not hold.

use std::collections::{BTreeMap, BTreeSet};

use super::links::Link;
use super::saved_lobby::SavedLobby;
use super::sleep::MIN_POST_BYTES;
use super::{Directory, Order, Presence, ZONE_ROOM};
use crate::id::{RoomId, UserId};
use crate::refusal::{Code, Refusal};
use crate::room::Input;
use crate::snapshot::Unreadable;
use crate::snapshot::codec::{Reader, Stored, stored_enum, stored_struct};
use crate::value::{Text, Value};

const FORMAT: u8 = 1;
/// Of posts and moves that wait for the next start.
const MAX_HELD_BYTES: usize = 64 << 20;

/// What a zone that stopped cleanly leaves for its next start. Having none means that it crashed.
#[derive(Clone, Debug)]
pub struct Handover {
    logins: Vec<(UserId, Note)>,
    held: Vec<(RoomId, Held)>,
    /// It follows the rest, unless the handover is older than lobbies are.
    lobby: SavedLobby,
}

#[derive(Clone, Debug)]
pub(super) struct Note {
    pub seats: Vec<RoomId>,
    pub link: Link,
    pub is_expired: bool,
}

/// What one room asks of another. Either could set off more of both, without end.
#[derive(Clone, Debug)]
pub(super) enum Held {
    Post { to: Option<Text>, name: Text, data: Value },
    Move { user: UserId, to: Text, data: Value },
}

stored_struct!(Note { seats, link, is_expired });
stored_enum!(Link { 0 => Up, 1 => Lost, 2 => GivenUp });
stored_enum!(Held { 0 => Post { to, name, data }, 1 => Move { user, to, data } });

#[derive(Default)]
pub(super) struct Stopping {
    held: Vec<(RoomId, Held)>,
    held_bytes: usize,
    saved: BTreeSet<RoomId>,
}

impl Handover {
    pub(super) fn into_parts(self) -> (BTreeMap<UserId, Note>, Vec<(RoomId, Held)>, SavedLobby) {
        (self.logins.into_iter().collect(), self.held, self.lobby)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = vec![FORMAT];
        self.logins.write(&mut bytes);
        self.held.write(&mut bytes);
        self.lobby.write(&mut bytes);
        bytes
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Unreadable> {
        let mut reader = Reader::new(bytes);
        match reader.take()? {
            FORMAT => {
                let (logins, held) = reader.take()?;
                Ok(Self {
                    logins,
                    held,
                    lobby: if reader.is_empty() { SavedLobby::default() } else { reader.take()? },
                })
            }
            format => Err(Unreadable::Newer { format }),
        }
    }
}

impl Directory {
    /// From now on, what is under way comes to an end: posts and moves wait for the next start.
    pub fn stop(&mut self) {
        self.stopping.get_or_insert_default();
    }

    pub(super) fn is_stopping(&self) -> bool {
        self.stopping.is_some()
    }

    pub(super) fn check_not_stopping(&self) -> Result<(), Refusal> {
        match self.stopping {
            Some(_) => Err(Code::SHUTTING_DOWN.because("the server is stopping")),
            None => Ok(()),
        }
    }

    pub(super) fn relay(&mut self, from: RoomId, asked: Held) {
        let (Held::Post { data, .. } | Held::Move { data, .. }) = &asked;
        match (&mut self.stopping, data.size().max(MIN_POST_BYTES), asked) {
            (None, _, Held::Post { to, name, data }) => self.post(from, to, name, data),
            (None, _, Held::Move { user, to, data }) => self.move_user(user, from, to, data),
            (Some(stopping), bytes, asked) if stopping.held_bytes < MAX_HELD_BYTES => {
                stopping.held_bytes += bytes;
                stopping.held.push((from, asked));
            }
            (Some(_), ..) => self.orders.push_back(Order::Warn(format!(
                "a post or move from {from} was dropped: too many are waiting for the next start"
            ))),
        }
    }

    /// For when the rooms have come to rest.
    pub fn save_rooms(&mut self) {
        self.unsaved_rooms().into_iter().for_each(|room| self.tell(room, Input::Stop));
    }

    pub(super) fn room_stopped(&mut self, room: RoomId, saved: bool) {
        self.orders.push_back(Order::Forget(room));
        if let Some(stopping) = self.stopping.as_mut().filter(|_| saved) {
            stopping.saved.insert(room);
        }
    }

    fn is_saved(&self, room: RoomId) -> bool {
        self.stopping.as_ref().is_some_and(|stopping| stopping.saved.contains(&room))
    }

    /// Those that will come back as after a crash, if at all.
    pub fn unsaved_rooms(&self) -> Vec<RoomId> {
        let running = self.rooms.iter().filter(|(_, listing)| matches!(listing.presence, Presence::Awake));
        let all = running.map(|(&room, _)| room).chain(self.zone_room.is_open().then_some(ZONE_ROOM));
        all.filter(|&room| !self.is_saved(room)).collect()
    }

    /// Whether every request of theirs is answered and every room of theirs saved, so that their
    /// messages can go on from where they stand.
    pub fn is_at_rest(&self, user: UserId) -> bool {
        self.logins.get(&user).is_some_and(|login| {
            login.doing.is_none()
                && login.seats.iter().all(|&room| self.is_saved(room))
                && (self.is_saved(ZONE_ROOM) || !login.is_in_zone_room)
        })
    }

    /// Test players are left out, so that none outlives the admin who made it.
    pub fn handover(&self) -> Handover {
        let kept = self.logins.iter().filter(|(_, login)| login.is_online() && !login.is_test);
        let logins = kept.map(|(&user, login)| {
            (user, Note { seats: login.seats.clone(), link: login.link, is_expired: login.is_expired })
        });
        let held = self.stopping.as_ref().map(|stopping| stopping.held.clone());
        Handover { logins: logins.collect(), held: held.unwrap_or_default(), lobby: self.saved_lobby() }
    }
}
