//! The zone's rooms: opening, finding, listing and closing them.

use std::collections::BTreeSet;
use std::ops::Bound;
use std::sync::Arc;
use std::time::Duration;

use compact_str::format_compact;

use super::{Directory, Order, Presence};
use crate::config::{Name, RoomConfig};
use crate::id::{RoomId, UserId};
use crate::protocol::RoomFilter;
use crate::refusal::{Code, Refusal};
use crate::room::{Input, Opening, Setup};
use crate::value::{Text, Value};

pub struct Listing {
    pub name: Text,
    pub room_type: Option<Name>,
    pub config: Arc<RoomConfig>,
    /// Taken or reserved.
    pub seats: BTreeSet<UserId>,
    pub presence: Presence,
    /// The room has said that it is empty, and nobody has been seated since.
    pub(super) is_idle: bool,
    pub(super) is_closing: bool,
    pub is_locked: bool,
}

impl Listing {
    pub(super) fn new(name: Text, room_type: Option<Name>, config: Arc<RoomConfig>) -> Self {
        let (seats, presence) = (BTreeSet::new(), Presence::Awake);
        Self { name, room_type, config, seats, presence, is_idle: false, is_closing: false, is_locked: false }
    }

    pub(super) fn has_free_seat(&self) -> bool {
        self.seats.len() < self.config.max_users.as_usize()
    }
}

impl Directory {
    /// The reply to `rooms`.
    pub fn list(&self, filter: &RoomFilter) -> Value {
        let passes = |wanted: &Option<Text>, actual: &Option<Name>| {
            wanted.is_none() || wanted.as_deref() == actual.as_deref()
        };
        let rooms =
            self.rooms.range((filter.after.map_or(Bound::Unbounded, Bound::Excluded), Bound::Unbounded));
        let wanted = rooms.filter(|&(&room, listing)| {
            passes(&filter.room_type, &listing.room_type)
                && passes(&filter.group, &listing.config.group)
                && self.is_listed(room)
                && listing.stranding().is_none()
        });
        let entry = |(&room, listing): (&RoomId, &Listing)| {
            Value::map([
                ("id", room.into()),
                ("name", listing.name.clone().into()),
                ("type", listing.room_type.as_deref().into()),
                ("group", listing.config.group.as_deref().into()),
                ("users", Value::Int(listing.seats.len() as i64)),
                ("max_users", listing.config.max_users.0.into()),
                ("locked", listing.is_locked.then_some(true).into()),
            ])
        };
        wanted.take(filter.limit).map(entry).collect()
    }

    pub(super) fn find(&self, name_or_id: &str) -> Option<RoomId> {
        self.by_name
            .get(name_or_id)
            .copied()
            .or_else(|| name_or_id.parse().ok().filter(|&room| self.is_listed(room)))
    }

    pub fn is_listed(&self, room: RoomId) -> bool {
        self.rooms.get(&room).is_some_and(|listing| self.by_name.get(&listing.name) == Some(&room))
    }

    pub(super) fn room_type(&self, name: &str) -> Option<(Name, Arc<RoomConfig>)> {
        self.plan.room_type(name)
    }

    pub(super) fn check_loaded(&self, extension: Option<&Name>) -> Result<(), Refusal> {
        self.plan.has_loaded(extension).then_some(()).ok_or_else(Refusal::script_error)
    }

    pub(super) fn setup(&self, config: Arc<RoomConfig>) -> Setup {
        let extension = config.extension.as_ref().and_then(|name| self.plan.extensions.get(name)).cloned();
        let zone = &self.plan.config;
        Setup { config, limits: zone.limits, resume_seconds: zone.resume_seconds.0, extension }
    }

    /// Opens the rooms that should always be there, as far as their scripts have loaded.
    pub(super) fn open_missing_rooms(&mut self, again: bool) {
        if self.shut.is_some() || self.is_stopping() {
            return;
        }
        self.open_zone_room(again);
        for (name, config) in &self.plan.config.clone().rooms {
            if config.enabled
                && !self.by_name.contains_key(name.as_str())
                && self.check_loaded(config.extension.as_ref()).is_ok()
                && let Ok(id) = self.next_id()
            {
                self.open(opening(RoomId(id), name.as_str().into(), self.setup(config.clone())), again);
            }
        }
    }

    pub(super) fn open_of_type(
        &mut self,
        room_type: Name,
        setup: Setup,
        options: Value,
        data: Value,
    ) -> Result<RoomId, Refusal> {
        let max_rooms = self.plan.config.limits.max_rooms;
        if self.rooms.len() >= max_rooms.as_usize() {
            return Err(Code::ZONE_FULL.because(format!("the zone has reached its {} rooms", max_rooms.0)));
        }
        let id = RoomId(self.next_id()?);
        let name = format_compact!("{room_type}.{}", id.0);
        self.open(Opening { room_type: Some(room_type), options, data, ..opening(id, name, setup) }, false);
        Ok(id)
    }

    fn open(&mut self, opening: Opening, again: bool) {
        let listing =
            Listing::new(opening.name.clone(), opening.room_type.clone(), opening.setup.config.clone());
        self.by_name.insert(opening.name.clone(), opening.id);
        self.rooms.insert(opening.id, listing);
        self.orders.push_back(Order::Open { opening: opening.into(), again });
    }

    pub(super) fn note_vacancy(&mut self, room: RoomId) {
        let is_listed = self.is_listed(room);
        let Some(listing @ Listing { room_type: Some(room_type), .. }) = self.rooms.get(&room) else {
            return;
        };
        let vacancies = self.vacancies.entry(room_type.clone()).or_default();
        if is_listed && listing.has_free_seat() && !listing.is_locked && listing.stranding().is_none() {
            vacancies.insert(room);
        } else {
            vacancies.remove(&room);
        }
    }

    pub(super) fn set_locked(&mut self, room: RoomId, is_locked: bool) {
        self.rooms.entry(room).and_modify(|listing| listing.is_locked = is_locked);
        self.note_vacancy(room);
    }

    pub(super) fn unlist(&mut self, room: RoomId) {
        if self.is_listed(room) {
            self.by_name.remove(&self.rooms[&room].name);
            self.note_vacancy(room);
        }
    }

    /// For good: a sleeping room wakes for `on_close`, and a stranded one is deleted without it.
    pub fn close_room(&mut self, room: RoomId) {
        self.unlist(room);
        let Some(listing) = self.rooms.get_mut(&room).filter(|listing| !listing.is_closing) else { return };
        listing.is_closing = true;
        if listing.stranding().is_some() {
            self.orders.push_back(Order::Discard(room));
            return self.room_closed(room);
        }
        self.tell(room, Input::Close);
    }

    /// Its entry or its zone has gone, which destroys nothing that is on disk.
    pub(super) fn end_room(&mut self, room: RoomId) {
        match self.rooms.get(&room) {
            Some(listing) if listing.config.persistent || listing.stranding().is_some() => {
                self.withdraw(room)
            }
            _ => self.close_room(room),
        }
    }

    pub(super) fn room_is_idle(&mut self, room: RoomId) {
        self.rooms.entry(room).and_modify(|listing| listing.is_idle = true);
        self.close_if_idle(room);
    }

    pub(super) fn close_if_idle(&mut self, room: RoomId) {
        let is_stopping = self.is_stopping();
        let Some(listing) = self.rooms.get_mut(&room) else { return };
        if !listing.is_idle || !listing.seats.is_empty() || is_stopping {
            return;
        }
        listing.is_idle = false;
        match listing {
            Listing { config, .. } if config.persistent => self.tell(room, Input::Sleep),
            Listing { room_type: Some(_), .. } => self.close_room(room),
            // It was persistent when it spoke.
            _ => {}
        }
    }

    pub(super) fn room_closed(&mut self, room: RoomId) {
        for input in self.set_presence(room, Presence::Awake).into_kept() {
            self.not_delivered(&input, "the room has closed");
        }
        self.orders.push_back(Order::Forget(room));
        self.remove_listing(room);
    }

    pub(super) fn remove_listing(&mut self, room: RoomId) {
        let was_listed = self.is_listed(room);
        self.unlist(room);
        let Some(listing) = self.rooms.remove(&room) else { return };
        if listing.room_type.is_none() && (was_listed || listing.is_closing) {
            self.open_missing_rooms(true);
        }
        listing.seats.into_iter().for_each(|user| self.left(user, room));
        self.close_zone_room_if_last();
    }
}

pub(super) fn opening(id: RoomId, name: Text, setup: Setup) -> Opening {
    Opening {
        id,
        name,
        room_type: None,
        is_zone: false,
        setup,
        options: Value::empty_map(),
        data: Value::Null,
        epoch: Duration::ZERO,
    }
}
