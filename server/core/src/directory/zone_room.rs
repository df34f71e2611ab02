//! The room in which the zone's own script runs, and whose members are the logins.

use std::collections::BTreeSet;
use std::mem::{replace, take};

use super::logins::Stage;
use super::rooms::opening;
use super::{Directory, Order, Stranding, ZONE_ROOM};
use crate::community::accounts::{Claim, Method};
use crate::config::{Ranged, RoomConfig};
use crate::id::UserId;
use crate::protocol::{Event, LeaveReason};
use crate::refusal::Refusal;
use crate::room::{Arrival, Comeback, Input, Opening, Setup};
use crate::snapshot::Header;

pub(super) enum ZoneRoom {
    Closed,
    Open,
    /// Nobody new can log in. Those who have play on in their rooms.
    Stranded(Box<Stranding>),
}

impl ZoneRoom {
    pub fn is_open(&self) -> bool {
        matches!(self, Self::Open)
    }
}

impl Directory {
    pub(super) fn zone_setup(&self) -> Setup {
        let zone = &self.plan.config;
        let config = RoomConfig {
            extension: zone.extension.clone(),
            settings: zone.settings.clone(),
            tick_rate: Some(Ranged(0)),
            ..RoomConfig::default()
        };
        self.setup(config.into())
    }

    /// Unless it is open, or waits on disk.
    pub(super) fn open_zone_room(&mut self, again: bool) {
        if let ZoneRoom::Closed = self.zone_room {
            let opening = opening(ZONE_ROOM, self.name.as_str().into(), self.zone_setup());
            self.zone_room = ZoneRoom::Open;
            self.orders
                .push_back(Order::Open { opening: Opening { is_zone: true, ..opening }.into(), again });
            self.match_zone_members(&[]);
        }
    }

    pub(super) fn restore_zone_room(&mut self, header: &Header, crashed: bool) {
        let comeback = Comeback { setup: self.zone_setup(), crashed, is_moved: false, epoch: header.epoch };
        self.zone_room = ZoneRoom::Open;
        self.orders.push_back(Order::Restore { room: ZONE_ROOM, comeback, header: header.clone().into() });
        self.match_zone_members(&header.members.iter().map(|seat| seat.user).collect::<Vec<_>>());
    }

    /// Makes the room's members, none of whom is connected yet, the same as the logins. A login that is
    /// newer than the snapshot goes through `on_login` again, of which neither state nor store has a trace.
    fn match_zone_members(&mut self, members: &[UserId]) {
        for &user in members {
            if !self.logins.contains_key(&user) {
                self.tell(ZONE_ROOM, Input::Leave { user, reason: LeaveReason::Timeout });
            }
        }
        let members: BTreeSet<_> = members.iter().collect();
        for user in self.logins.keys().copied().collect::<Vec<_>>() {
            let (login, is_member) = (&mut self.logins[&user], members.contains(&user));
            if !is_member && login.departure.is_some() {
                continue;
            }
            login.is_in_zone_room = true;
            let (is_connected, claim) =
                (login.is_connected(), Claim { method: Method::Recall, ..Claim::default() });
            let arrival =
                Arrival { claim, persona: login.persona.clone(), ..login.arrival(user, Some(None)) };
            match is_member {
                true => self.orders.push_back(Order::Seat(user, ZONE_ROOM)),
                false => self.tell(ZONE_ROOM, Input::Join(arrival.into())),
            }
            let link = if is_connected { Input::Resume { user, fresh: false } } else { Input::Drop(user) };
            self.tell(ZONE_ROOM, link);
        }
    }

    /// With new settings or code, or at an operator's wish.
    pub(super) fn retry_zone_room(&mut self) {
        match replace(&mut self.zone_room, ZoneRoom::Closed) {
            ZoneRoom::Stranded(stranding) => self.restore_zone_room(&stranding.header, false),
            other => self.zone_room = other,
        }
    }

    /// The room has gone without the logins. Nothing keeps their deadlines now, or answers their comings.
    pub(super) fn do_without_zone_room(&mut self, instead: ZoneRoom) {
        self.zone_room = instead;
        self.orders.push_back(Order::Forget(ZONE_ROOM));
        for (&user, login) in &mut self.logins {
            login.is_in_zone_room = false;
            self.orders.push_back(Order::Unseat(user, ZONE_ROOM));
        }
        for user in self.logins.keys().copied().collect::<Vec<_>>() {
            match self.logins.get(&user).map(|login| &login.stage) {
                Some(Stage::Entering(_)) => self.turned_away(user, Refusal::script_error()),
                Some(Stage::Exiting) => self.exited(user),
                _ => {}
            }
        }
    }

    /// Unless the zone is shutting, its script could not start or has panicked. A new one knows
    /// nobody, so everyone has to log in again.
    pub(super) fn zone_room_closed(&mut self) {
        self.zone_room = ZoneRoom::Closed;
        self.orders.push_back(Order::Forget(ZONE_ROOM));
        self.names.clear();
        self.keys.clear();
        for (user, mut login) in take(&mut self.logins) {
            self.let_go(user, &mut login);
            for room in login.seats {
                self.tell(room, Input::Leave { user, reason: LeaveReason::Closed });
            }
            self.orders.push_back(Order::LoggedOut(user, Some(Event::Bye(Refusal::script_error()))));
        }
        self.open_missing_rooms(true);
    }

    /// The zone's script goes last, so that it gets what the rooms post as they close.
    pub(super) fn close_zone_room_if_last(&mut self) {
        if self.shut.is_some() && self.logins.is_empty() && self.rooms.is_empty() {
            self.tell(ZONE_ROOM, Input::Close);
        }
    }
}
