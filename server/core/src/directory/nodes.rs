//! What a cluster asks of a directory: rooms that change nodes, and taking over while rooms and logins run on.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::links::Link;
use super::plan::Fate;
use super::saved::not_restored;
use super::stop::Note;
use super::{Directory, Listing, Order, Presence};
use crate::community::Persona;
use crate::config::RoomConfig;
use crate::id::{ResumeKey, RoomId, UserId};
use crate::room::{Comeback, Input};
use crate::snapshot::codec::stored_struct;
use crate::snapshot::{Header, Seat};
use crate::value::{Text, Value};

/// Who a login is, as the node with its connection knows it.
#[derive(Clone, Debug)]
pub struct Badge {
    pub user: UserId,
    pub name: Text,
    pub key: ResumeKey,
    pub persona: Arc<Persona>,
}

/// What has outlived the zone's last directory.
#[derive(Default)]
pub struct Survivors {
    pub rooms: Vec<LiveRoom>,
    pub logins: Vec<LiveLogin>,
}

pub struct LiveRoom {
    /// As of now.
    pub header: Header,
    pub config: Arc<RoomConfig>,
    /// It has reported that it is idle, and will not say so again.
    pub is_idle: bool,
}

pub struct LiveLogin {
    pub badge: Badge,
    /// The rooms that its client takes itself to be in.
    pub seats: Vec<RoomId>,
    pub is_connected: bool,
}

stored_struct!(Badge { user, name, key, persona });
stored_struct!(Survivors { rooms, logins });
stored_struct!(LiveRoom { header, config, is_idle });
stored_struct!(LiveLogin { badge, seats, is_connected });

impl LiveLogin {
    pub(super) fn seat(&self, saved: Option<&Seat>) -> Seat {
        let Badge { user, name, key, persona } = self.badge.clone();
        let profile = saved.map_or_else(Value::empty_map, |seat| seat.profile.clone());
        Seat { user, name, profile, key, connected: self.is_connected, persona, is_spectator: false }
    }

    pub(super) fn note(&self, earlier: Option<Note>) -> Note {
        let (link, is_expired) = earlier.map_or((Link::Lost, false), |note| (note.link, note.is_expired));
        Note { seats: self.seats.clone(), link, is_expired: is_expired && !self.is_connected }
    }
}

impl Directory {
    pub fn badge(&self, user: UserId) -> Option<Badge> {
        let login = self.logins.get(&user)?;
        Some(Badge { user, name: login.name.clone(), key: login.key, persona: login.persona.clone() })
    }

    /// Whether no login is beginning, ending or changing seats.
    pub fn is_settled(&self) -> bool {
        self.logins.values().all(|login| login.is_online() && login.doing.is_none())
    }

    /// For another node to take over. The zone's own script is saved, and all other rooms run on.
    pub fn save_zone_room(&mut self) {
        self.tell(super::ZONE_ROOM, Input::Stop);
    }

    /// Has a room that was stopped on one node go on wherever the driver puts it.
    pub fn carry_over(&mut self, header: Header) {
        let Some(listing) = self.rooms.get(&header.id) else { return };
        let (room, setup) = (header.id, self.setup(listing.config.clone()));
        let comeback = Comeback { setup, crashed: false, is_moved: true, epoch: header.epoch };
        let seats: Vec<_> = header.members.iter().map(|seat| Order::Seat(seat.user, room)).collect();
        self.orders.push_back(Order::Restore { room, comeback, header: header.into() });
        self.orders.extend(seats);
    }

    /// The room has gone with its node, and this is its snapshot. Those who are in both keep their seats.
    pub fn recover(&mut self, header: &Header) {
        let room = header.id;
        self.orders.push_back(Order::Forget(room));
        let kept = self.set_presence(room, Presence::Awake);
        let Some(listing) = self.rooms.get_mut(&room) else { return };
        let saved: BTreeSet<_> = header.members.iter().map(|seat| seat.user).collect();
        let (mut staying, unknown) =
            (BTreeSet::new(), Vec::from_iter(listing.seats.difference(&saved).copied()));
        for &user in &saved {
            listing.seats.remove(&user);
            listing.spectators.remove(&user);
            self.orders.extend(listing.refuse_switches(user));
            if let Some(login) = self.logins.get_mut(&user) {
                staying.extend(login.is_settled_in(room).then_some(user));
                login.seats.retain(|&seat| seat != room);
            }
        }
        let is_closing = listing.is_closing;
        listing.is_locked = header.is_locked;
        self.set_door(room, header.door.clone());
        self.bring_back(header, true, |user, _| staying.contains(&user));
        for user in unknown {
            if self.logins.get(&user).is_some_and(|login| !login.is_joining(room)) {
                self.orders.push_back(Order::Send(user, not_restored(room)));
            }
            self.left(user, room);
        }
        kept.into_kept().chain(is_closing.then_some(Input::Close)).for_each(|input| self.tell(room, input));
    }

    pub(super) fn list_live(&mut self, LiveRoom { header, config, .. }: &LiveRoom) {
        let listing = Listing::new(header.name.clone(), header.room_type.clone(), config.clone());
        if let Fate::Kept(_) = self.plan.fate(&listing) {
            self.by_name.insert(header.name.clone(), header.id);
        }
        self.rooms.insert(header.id, Listing { is_locked: header.is_locked, ..listing });
        self.set_door(header.id, header.door.clone());
    }

    /// Tells the room what it may have missed of its members.
    pub(super) fn seat_live(&mut self, live: &LiveRoom, logins: &BTreeMap<UserId, LiveLogin>) {
        let room = live.header.id;
        for seat @ &Seat { user, .. } in &live.header.members {
            self.occupy(user, room, seat.is_spectator);
            match (logins.get(&user).is_some_and(|login| login.is_connected), seat.connected) {
                (true, false) => self.tell(room, Input::Resume { user, fresh: false }),
                (false, true) => self.tell(room, Input::Drop(user)),
                _ => {}
            }
        }
        if live.is_idle {
            self.room_is_idle(room);
        }
    }
}
