//! Saved rooms that are not running: those that cannot come back, and those whose entry has gone.

use std::mem::take;

use super::logins::Stage;
use super::plan::Fate;
use super::zone_room::ZoneRoom;
use super::{Directory, Listing, Login, Order, Presence, ZONE_ROOM};
use crate::extension::Version;
use crate::id::{RoomId, UserId};
use crate::protocol::{Event, LeaveReason};
use crate::room::{Input, Setup};
use crate::snapshot::{Header, Occasion};

/// Why a saved room is not running.
pub struct Stranding {
    pub header: Header,
    pub cause: String,
    /// What it was last tried with.
    tried: Setup,
}

fn version(setup: &Setup) -> Option<Version> {
    setup.extension.as_ref().map(|extension| extension.version)
}

impl Stranding {
    pub(super) fn might_take(&self, setup: &Setup) -> bool {
        let tried = &self.tried;
        version(tried) != version(setup) || tried.config != setup.config || tried.limits != setup.limits
    }
}

impl Directory {
    pub fn stranding(&self, room: RoomId) -> Option<&Stranding> {
        match &self.zone_room {
            ZoneRoom::Stranded(stranding) if room == ZONE_ROOM => Some(stranding),
            _ => self.rooms.get(&room)?.stranding(),
        }
    }

    /// The zone's own script comes first.
    pub fn strandings(&self) -> impl Iterator<Item = &Stranding> {
        self.stranding(ZONE_ROOM).into_iter().chain(self.rooms.values().filter_map(Listing::stranding))
    }

    /// The room's script is missing, or would not take it. It stays on disk until something changes.
    pub fn strand(&mut self, header: Header, cause: String) {
        let room = header.id;
        if room == ZONE_ROOM {
            let stranding = Stranding { header, cause, tried: self.zone_setup() };
            self.do_without_zone_room(ZoneRoom::Stranded(stranding.into()));
            let users: Vec<_> = self.logins.keys().copied().collect();
            return users.into_iter().for_each(|user| self.expired(user));
        }
        let Some(listing) = self.rooms.get(&room) else { return };
        if listing.is_closing {
            self.orders.push_back(Order::Discard(room));
            return self.lose(room);
        }
        let stranding = Stranding { header, cause, tried: self.setup(listing.config.clone()) };
        self.orders.push_back(Order::Forget(room));
        let before = self.set_presence(room, Presence::Stranded(stranding.into()));
        before.into_kept().for_each(|input| self.tell(room, input));
        self.tell_of_loss(room);
        self.rooms[&room].seats.clone().into_iter().for_each(|user| self.left(user, room));
        self.review(room);
    }

    /// The room's snapshot is gone, without its having been restored.
    pub fn lose(&mut self, room: RoomId) {
        if room == ZONE_ROOM {
            self.do_without_zone_room(ZoneRoom::Closed);
            return self.open_missing_rooms(false);
        }
        self.tell_of_loss(room);
        self.room_closed(room);
    }

    /// The room cannot tell its members itself.
    fn tell_of_loss(&mut self, room: RoomId) {
        for user in self.rooms.get(&room).map(|listing| listing.seats.clone()).unwrap_or_default() {
            if self.logins.get(&user).is_some_and(|login| !login.is_joining(room)) {
                self.orders.push_back(Order::Send(user, not_restored(room)));
            }
        }
    }

    pub(super) fn retry(&mut self, room: RoomId) {
        if let Presence::Stranded(stranding) = self.set_presence(room, Presence::Awake) {
            self.rejoin(&stranding.header);
        }
    }

    /// Restores a room while the zone runs. Those of its members who are connected get their seats back.
    pub(super) fn rejoin(&mut self, header: &Header) {
        self.bring_back(header, false, |_, login| login.is_connected() && login.doing.is_none());
    }

    /// Restores a listed room. Members who do not `belong` there any more are seen out by its script.
    pub(super) fn bring_back(
        &mut self,
        header: &Header,
        crashed: bool,
        belongs: impl Fn(UserId, &Login) -> bool,
    ) {
        let (room, config) = (header.id, self.rooms[&header.id].config.clone());
        self.restore_room(header, crashed);
        for seat in &header.members {
            let user = seat.user;
            let stays = self.logins.get(&user).is_some_and(|login| {
                belongs(user, login)
                    && matches!(login.stage, Stage::Online)
                    && login.departure.is_none()
                    && !login.seats.iter().any(|&other| self.excludes(&config, other))
            });
            self.occupy(user, room, seat.is_spectator);
            let Some(login) = self.logins.get(&user).filter(|_| stays) else {
                self.tell(room, Input::Leave { user, reason: LeaveReason::Timeout });
                continue;
            };
            let profile = Some(&login.profile).filter(|&profile| *profile != seat.profile).cloned();
            let resume = login.is_connected().then_some(Input::Resume { user, fresh: true });
            let (name, persona) = (login.name.clone(), login.persona.for_rooms());
            let persona = (name != seat.name || persona != seat.persona).then_some(Input::Persona {
                user,
                name,
                persona,
            });
            self.orders.push_back(Order::Seat(user, room));
            let news = profile
                .map(|profile| Input::Profile { user, profile })
                .into_iter()
                .chain(persona)
                .chain(resume);
            news.for_each(|input| self.tell(room, input));
        }
    }

    /// Decides again about a room that is on disk alone, after a change to it or to the plan.
    pub(super) fn review(&mut self, room: RoomId) {
        let Some(listing) = self.rooms.get(&room) else { return };
        let wakes = match &listing.presence {
            Presence::Awake | Presence::Drowsy(_) => return,
            Presence::Asleep(_) => !listing.config.persistent,
            Presence::Stranded(stranding) => stranding.might_take(&self.setup(listing.config.clone())),
        };
        if !self.is_listed(room) {
            self.shelve(room);
        } else if wakes {
            self.wake(room);
        }
    }

    fn shelve(&mut self, room: RoomId) {
        let header = match self.set_presence(room, Presence::Awake) {
            Presence::Asleep(header) => *header,
            Presence::Stranded(stranding) => stranding.header,
            Presence::Awake | Presence::Drowsy(_) => return,
        };
        self.shelved.insert(room, header);
        self.remove_listing(room);
    }

    /// Lists the shelved rooms that have an entry, and gives those that should be awake. Of two with one
    /// name, the newer is taken.
    pub(super) fn unshelve(&mut self) -> Vec<Header> {
        let mut awake = Vec::new();
        for (room, header) in take(&mut self.shelved).into_iter().rev() {
            let script = header.script.as_ref().map(|(name, _)| name);
            let fate = self.plan.fate_of(&header.name, header.room_type.as_ref(), script);
            let (Fate::Kept(config), false) = (fate, self.by_name.contains_key(&header.name)) else {
                self.shelved.insert(room, header);
                continue;
            };
            let sleeps = config.persistent && matches!(header.occasion, Occasion::Asleep);
            let listing = Listing::new(header.name.clone(), header.room_type.clone(), config);
            self.by_name.insert(header.name.clone(), room);
            self.rooms.insert(room, Listing { is_locked: header.is_locked, ..listing });
            self.set_door(room, header.door.clone());
            match sleeps {
                true => drop(self.set_presence(room, Presence::Asleep(header.into()))),
                false => awake.push(header),
            }
        }
        awake
    }
}

impl Listing {
    pub fn stranding(&self) -> Option<&Stranding> {
        if let Presence::Stranded(stranding) = &self.presence { Some(stranding) } else { None }
    }
}

pub(super) fn not_restored(room: RoomId) -> Event {
    let message = Some("the room could not be restored".into());
    Event::Left { room, reason: LeaveReason::Closed.as_str(), message }
}
