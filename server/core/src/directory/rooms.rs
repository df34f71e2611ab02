//! The zone's rooms: opening, finding and closing them.

use std::sync::Arc;

use compact_str::format_compact;

use super::{Directory, Listing, Order, Presence};
use crate::config::{Name, Removal, RoomConfig};
use crate::id::RoomId;
use crate::refusal::{Code, Refusal};
use crate::room::{Door, Founding, Input, Opening, Setup};
use crate::value::{Text, Value, merge};

impl Directory {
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

    pub fn setup(&self, config: Arc<RoomConfig>) -> Setup {
        let extension = config.extension.as_ref().and_then(|name| self.plan.extensions.get(name)).cloned();
        let zone = &self.plan.config;
        Setup {
            config,
            zone: zone.clone(),
            limits: zone.limits,
            resume_seconds: zone.resume_seconds.0,
            extension,
        }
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
        (room_type, config): (Name, Arc<RoomConfig>),
        options: Value,
        data: Value,
        mut founding: Founding,
    ) -> Result<RoomId, Refusal> {
        self.check_loaded(config.extension.as_ref())?;
        let max_rooms = self.plan.config.limits.max_rooms;
        if self.rooms.len() >= max_rooms.as_usize() {
            return Err(Code::ZONE_FULL.because(format!("the zone has reached its {} rooms", max_rooms.0)));
        }
        let id = RoomId(self.next_id()?);
        let name = format_compact!("{room_type}.{}", id.0);
        if config.join_code || founding.door.owner.is_some() || founding.door.is_hidden(&config) {
            founding.door.code = Some(self.new_code());
        }
        let plain = opening(id, name, self.setup(config));
        self.open(Opening { room_type: Some(room_type), options, data, founding, ..plain }, false);
        Ok(id)
    }

    fn open(&mut self, mut opening: Opening, again: bool) {
        let (config, founding) = (&opening.setup.config, &mut opening.founding);
        if !config.public_vars.is_empty() {
            let mut vars = config.vars.0.clone();
            [&founding.vars]
                .into_iter()
                .filter(|patch| !patch.is_null())
                .for_each(|patch| merge(&mut vars, patch));
            founding.door.public_vars = Door::public_part(config, &vars);
        }
        let listing =
            Listing::new(opening.name.clone(), opening.room_type.clone(), opening.setup.config.clone());
        self.by_name.insert(opening.name.clone(), opening.id);
        self.rooms.insert(opening.id, Listing { is_locked: opening.founding.is_locked, ..listing });
        self.set_door(opening.id, opening.founding.door.clone());
        self.orders.push_back(Order::Open { opening: opening.into(), again });
    }

    /// After any change to what a list of rooms shows of this one.
    pub(super) fn note_vacancy(&mut self, room: RoomId) {
        self.note_for_lists(room);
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
        let is_listed = self.is_listed(room);
        let Some(listing) = self.rooms.get_mut(&room) else { return };
        let is_kept = match listing.config.remove {
            _ if listing.config.persistent || !is_listed => false,
            Removal::WhenEmpty => false,
            Removal::WhenOwnerGone => {
                listing.door.owner.is_some_and(|owner| self.logins.contains_key(&owner))
            }
            Removal::Never => true,
        };
        if !listing.is_idle
            || !listing.seats.is_empty()
            || !listing.promised.is_empty()
            || is_kept
            || is_stopping
        {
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
        let Some(mut listing) = self.rooms.remove(&room) else { return };
        for user in Vec::from_iter(listing.switching.keys().copied()) {
            self.orders.extend(listing.refuse_switches(user));
        }
        self.doors.remove(room, &listing.door);
        if listing.room_type.is_none() && (was_listed || listing.is_closing) {
            self.open_missing_rooms(true);
        }
        listing.seats.into_iter().for_each(|user| self.left(user, room));
        self.close_zone_room_if_last();
    }
}

pub(super) fn opening(id: RoomId, name: Text, setup: Setup) -> Opening {
    Opening { id, name, setup, options: Value::empty_map(), ..Opening::default() }
}
