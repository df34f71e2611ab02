//! The zone's rooms: opening, finding, listing and closing them, and following edits to the zone file.

use std::collections::BTreeSet;
use std::ops::Bound;
use std::sync::Arc;

use compact_str::format_compact;

use super::{Directory, Order, Plan, ZONE_ROOM};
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
    /// The room has said that it is empty, and nobody has been seated since.
    pub(super) is_idle: bool,
    pub is_locked: bool,
}

impl Listing {
    pub(super) fn has_free_seat(&self) -> bool {
        self.seats.len() < self.config.max_users.as_usize()
    }
}

/// What a plan makes of a room that is open.
pub(super) enum Fate {
    Kept(Arc<RoomConfig>),
    /// It plays on with its old keys until it is empty, and cannot be joined.
    Retired,
    Closed,
}

impl Plan {
    /// A type as joins see it. One that is declared hides an automatic one, even if it is disabled.
    pub fn room_type(&self, name: &str) -> Option<(Name, Arc<RoomConfig>)> {
        if let Some((name, declared)) = self.config.room_types.get_key_value(name) {
            return declared.enabled.then(|| (name.clone(), declared.clone()));
        }
        let (name, _) = self.extensions.get_key_value(name)?;
        let is_automatic = self.config.auto_types && self.config.extension.as_ref() != Some(name);
        is_automatic.then(|| {
            (name.clone(), RoomConfig { extension: Some(name.clone()), ..RoomConfig::default() }.into())
        })
    }

    /// A room is kept unless its entry is gone, or names another extension.
    pub(super) fn fate(&self, listing: &Listing) -> Fate {
        let config = match &listing.room_type {
            Some(room_type) => self.room_type(room_type).map(|(_, config)| config),
            None => self.config.room(&listing.name).cloned(),
        };
        match config.filter(|config| config.extension == listing.config.extension) {
            Some(config) => Fate::Kept(config),
            None if listing.room_type.is_some() => Fate::Retired,
            None => Fate::Closed,
        }
    }

    pub(super) fn has_loaded(&self, extension: Option<&Name>) -> bool {
        extension.is_none_or(|name| self.extensions.contains_key(name))
    }
}

impl Directory {
    /// Rooms take up new settings and code, or else are retired or closed.
    pub fn configure(&mut self, plan: Plan) {
        self.plan = plan;
        self.orders.push_back(Order::Update(ZONE_ROOM, self.zone_setup()));
        for room in self.rooms.keys().copied().collect::<Vec<_>>() {
            let config = match self.plan.fate(&self.rooms[&room]) {
                Fate::Kept(config) => config,
                Fate::Retired => {
                    self.unlist(room);
                    self.rooms[&room].config.clone()
                }
                Fate::Closed => {
                    self.close_room(room);
                    continue;
                }
            };
            self.orders.push_back(Order::Update(room, self.setup(config.clone())));
            self.rooms.entry(room).and_modify(|listing| listing.config = config);
            self.note_vacancy(room);
        }
        self.open_missing_rooms(false);
    }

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
        Setup { config, limits: self.plan.config.limits, extension }
    }

    fn zone_setup(&self) -> Setup {
        let zone = &self.plan.config;
        let config = RoomConfig {
            extension: zone.extension.clone(),
            settings: zone.settings.clone(),
            tick_rate: Some(crate::config::Ranged(0)),
            ..RoomConfig::default()
        };
        self.setup(config.into())
    }

    /// Opens the rooms that should always be there, as far as their scripts have loaded.
    pub(super) fn open_missing_rooms(&mut self, again: bool) {
        if self.shut.is_some() {
            return;
        }
        if !std::mem::replace(&mut self.zone_room_is_open, true) {
            let opening =
                Opening { is_zone: true, ..opening(ZONE_ROOM, self.name.as_str().into(), self.zone_setup()) };
            self.orders.push_back(Order::Open { opening: opening.into(), again });
        }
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
        let listing = Listing {
            name: opening.name.clone(),
            room_type: opening.room_type.clone(),
            config: opening.setup.config.clone(),
            seats: BTreeSet::new(),
            is_idle: false,
            is_locked: false,
        };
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
        if is_listed && listing.has_free_seat() && !listing.is_locked {
            vacancies.insert(room);
        } else {
            vacancies.remove(&room);
        }
    }

    pub(super) fn set_locked(&mut self, room: RoomId, is_locked: bool) {
        self.rooms.entry(room).and_modify(|listing| listing.is_locked = is_locked);
        self.note_vacancy(room);
    }

    fn unlist(&mut self, room: RoomId) {
        if self.is_listed(room) {
            self.by_name.remove(&self.rooms[&room].name);
            self.note_vacancy(room);
        }
    }

    pub fn close_room(&mut self, room: RoomId) {
        self.unlist(room);
        self.tell(room, Input::Close);
    }

    pub(super) fn room_is_idle(&mut self, room: RoomId) {
        self.rooms.entry(room).and_modify(|listing| listing.is_idle = true);
        self.close_if_idle(room);
    }

    pub(super) fn close_if_idle(&mut self, room: RoomId) {
        if self.rooms.get(&room).is_some_and(|listing| listing.is_idle && listing.seats.is_empty()) {
            self.close_room(room);
        }
    }

    pub(super) fn room_closed(&mut self, room: RoomId) {
        self.unlist(room);
        let Some(listing) = self.rooms.remove(&room) else { return };
        self.orders.push_back(Order::Forget(room));
        if listing.room_type.is_none() {
            self.open_missing_rooms(true);
        }
        listing.seats.into_iter().for_each(|user| self.left(user, room));
        self.close_zone_room_if_last();
    }
}

fn opening(id: RoomId, name: Text, setup: Setup) -> Opening {
    Opening {
        id,
        name,
        room_type: None,
        is_zone: false,
        setup,
        options: Value::empty_map(),
        data: Value::Null,
    }
}
