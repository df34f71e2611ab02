//! Following edits to the zone file: what a new plan makes of each room.

use std::sync::Arc;

use super::zone_room::ZoneRoom;
use super::{Directory, Listing, Order, Plan, Presence, ZONE_ROOM};
use crate::config::{Name, RoomConfig};
use crate::id::RoomId;

/// What a plan makes of a room that is open.
pub(super) enum Fate {
    Kept(Arc<RoomConfig>),
    /// It plays on with its old keys until it is empty, and cannot be joined.
    Retired,
    /// Or, if it is persistent, emptied and saved.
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
        self.fate_of(&listing.name, listing.room_type.as_ref(), listing.config.extension.as_ref())
    }

    pub(super) fn fate_of(&self, name: &str, room_type: Option<&Name>, extension: Option<&Name>) -> Fate {
        let config = match room_type {
            Some(room_type) => self.room_type(room_type).map(|(_, config)| config),
            None => self.config.room(name).cloned(),
        };
        match config.filter(|config| config.extension.as_ref() == extension) {
            Some(config) => Fate::Kept(config),
            None if room_type.is_some() => Fate::Retired,
            None => Fate::Closed,
        }
    }

    pub(super) fn has_loaded(&self, extension: Option<&Name>) -> bool {
        extension.is_none_or(|name| self.extensions.contains_key(name))
    }
}

impl Directory {
    /// Rooms take up new settings and code, or else are retired or closed. Saved rooms whose entry has
    /// returned come back.
    pub fn configure(&mut self, plan: Plan) {
        self.plan = plan;
        match &self.zone_room {
            ZoneRoom::Stranded(stranding) if stranding.might_take(&self.zone_setup()) => {
                self.retry_zone_room()
            }
            ZoneRoom::Stranded(_) | ZoneRoom::Closed => {}
            ZoneRoom::Open => self.orders.push_back(Order::Update(ZONE_ROOM, self.zone_setup())),
        }
        let fates = self.rooms.iter().map(|(&room, listing)| (room, self.plan.fate(listing)));
        let mut fates: Vec<_> = fates.collect();
        // Names come free first.
        fates.sort_by_key(|(_, fate)| matches!(fate, Fate::Kept(_)));
        for (room, fate) in fates {
            match fate {
                Fate::Kept(config) => self.keep(room, config),
                Fate::Retired => self.unlist(room),
                Fate::Closed => {
                    self.end_room(room);
                    continue;
                }
            }
            self.update(room);
            self.review(room);
            self.close_if_idle(room);
        }
        self.unshelve().iter().for_each(|header| self.rejoin(header));
        self.open_missing_rooms(false);
    }

    /// A persistent room is listed again even if its entry was gone only for a moment.
    fn keep(&mut self, room: RoomId, config: Arc<RoomConfig>) {
        let Some(listing) = self.rooms.get_mut(&room) else { return };
        if listing.config.persistent && !listing.is_closing {
            self.by_name.entry(listing.name.clone()).or_insert(room);
        }
        listing.config = config;
        self.note_vacancy(room);
    }

    /// Any other gets its setup as it wakes.
    pub(super) fn update(&mut self, room: RoomId) {
        if let Some(Listing { presence: Presence::Awake, config, .. }) = self.rooms.get(&room) {
            self.orders.push_back(Order::Update(room, self.setup(config.clone())));
        }
    }
}
