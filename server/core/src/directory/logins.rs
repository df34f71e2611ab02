//! A login's life: its name, passing the zone's script, and leaving every room before it ends.

use std::collections::VecDeque;

use compact_str::format_compact;

use super::links::Link;
use super::names::{folded, tidy};
use super::seats::{Doing, Errand};
use super::zone_room::ZoneRoom;
use super::{Directory, Order, ZONE_ROOM};
use crate::id::{ResumeKey, RoomId, UserId};
use crate::protocol::{Event, LeaveReason, RequestId};
use crate::refusal::{Code, Refusal, quoted};
use crate::room::{Arrival, Input};
use crate::value::{Text, Value};

const MAINTENANCE_MESSAGE: &str = "this game is closed for maintenance; try again later";

pub struct Login {
    pub name: Text,
    /// Every room in which a seat is taken or reserved.
    pub seats: Vec<RoomId>,
    pub profile: Value,
    /// One of the operator's test players.
    pub is_test: bool,
    pub key: ResumeKey,
    pub(super) stage: Stage,
    pub(super) link: Link,
    /// It has had no link for the zone's `resume_seconds`, and ends with its last seat.
    pub(super) is_expired: bool,
    /// So that there is an `on_logout` to wait for.
    pub(super) is_in_zone_room: bool,
    /// A user changes one seat at a time, so that two requests cannot both pass one check.
    pub(super) doing: Option<Doing>,
    pub(super) errands: VecDeque<Errand>,
    pub(super) departure: Option<Departure>,
    /// A new login with this name, which goes ahead once this one is over.
    successor: Option<UserId>,
}

pub(super) enum Stage {
    /// For the last holder of the name to finish leaving. Holds the request's `data`.
    Waiting(RequestId, Value),
    /// For `on_login`.
    Entering(RequestId),
    Online,
    /// For `on_leave` in every room.
    Vacating,
    /// For `on_logout`.
    Exiting,
}

pub(super) struct Departure {
    reason: LeaveReason,
    last_word: Option<Event>,
}

impl Login {
    pub(super) fn new(name: Text, key: ResumeKey, stage: Stage) -> Self {
        Self {
            name,
            seats: Vec::new(),
            profile: Value::empty_map(),
            is_test: false,
            key,
            stage,
            link: Link::Up,
            is_expired: false,
            is_in_zone_room: false,
            doing: None,
            errands: VecDeque::new(),
            departure: None,
            successor: None,
        }
    }

    /// With no options and no data, and past any lock.
    pub(super) fn arrival(&self, user: UserId, request: Option<RequestId>) -> Arrival {
        Arrival {
            user,
            name: self.name.clone(),
            profile: self.profile.clone(),
            key: self.key,
            ping_ms: 0,
            request,
            has_key: true,
            options: Value::empty_map(),
            data: Value::empty_map(),
        }
    }

    /// The first reason stands.
    pub(super) fn begin_departure(&mut self, reason: LeaveReason, last_word: Option<Event>) {
        self.departure.get_or_insert(Departure { reason, last_word });
    }
}

impl Directory {
    /// Begins a guest's login. It ends in [`Order::LoggedIn`] or [`Order::LoggedOut`].
    pub fn login(
        &mut self,
        id: RequestId,
        name: Option<&str>,
        data: Value,
        key: ResumeKey,
    ) -> Result<UserId, Refusal> {
        self.begin_login(id, name, data, key, false)
    }

    /// As [`Self::login`], but neither `maintenance` nor `guests = false` keeps a test player out.
    pub fn login_for_testing(
        &mut self,
        id: RequestId,
        name: Option<&str>,
        data: Value,
        key: ResumeKey,
    ) -> Result<UserId, Refusal> {
        self.begin_login(id, name, data, key, true)
    }

    fn check_open_to_guests(&self) -> Result<(), Refusal> {
        match self.plan.config.maintenance.as_deref().map(str::trim) {
            Some("") => Err(Code::MAINTENANCE.because(MAINTENANCE_MESSAGE)),
            Some(message) => Err(Code::MAINTENANCE.because(message)),
            None if self.plan.config.guests => Ok(()),
            None => Err(Code::DENIED.because("this zone admits no guests")),
        }
    }

    fn begin_login(
        &mut self,
        id: RequestId,
        name: Option<&str>,
        data: Value,
        key: ResumeKey,
        is_test: bool,
    ) -> Result<UserId, Refusal> {
        let config = &self.plan.config;
        if let Some(why) = &self.shut {
            return Err(why.clone());
        }
        self.check_not_stopping()?;
        if !is_test {
            self.check_open_to_guests()?;
        }
        // The script may be all that decides who gets in.
        self.check_loaded(config.extension.as_ref())?;
        if let ZoneRoom::Stranded(_) = self.zone_room {
            return Err(Refusal::script_error());
        }
        let name = name.map(tidy).transpose()?;
        let holder = name.as_ref().and_then(|name| self.names.get(&folded(name))).copied();
        let gives_way = holder.is_some_and(|holder| self.gives_way(&self.logins[&holder]));
        if self.logins.len() - usize::from(gives_way) >= config.max_users.as_usize() {
            return Err(
                Code::ZONE_FULL.because(format!("the zone has reached its {} users", config.max_users.0))
            );
        }
        if let Some(name) = name.as_ref().filter(|_| holder.is_some() && !gives_way) {
            return Err(Code::NAME_TAKEN.because(format!("someone here is already called {}", quoted(name))));
        }
        let (user, name) = loop {
            let user = UserId(self.next_id()?);
            let chosen = name.clone().unwrap_or_else(|| format_compact!("Guest {}", user.0));
            if name.is_some() || !self.names.contains_key(&folded(&chosen)) {
                break (user, chosen);
            }
        };

        self.names.insert(folded(&name), user);
        self.keys.insert(key, user);
        self.logins.insert(user, Login { is_test, ..Login::new(name, key, Stage::Waiting(id, data)) });
        match holder {
            Some(holder) => {
                self.logins[&holder].successor = Some(user);
                let bye = Code::REPLACED.because("a new login has taken your name");
                self.logout(holder, LeaveReason::Replaced, Some(Event::Bye(bye)));
            }
            None => self.enter(user),
        }
        Ok(user)
    }

    /// Leaves every room, then runs `on_logout`. `last_word` is sent when all that is stored.
    pub fn logout(&mut self, user: UserId, reason: LeaveReason, last_word: Option<Event>) {
        let Some(login) = self.logins.get_mut(&user) else { return };
        login.begin_departure(reason, last_word);
        self.step(user);
    }

    fn enter(&mut self, user: UserId) {
        let Some(login) = self.logins.get_mut(&user) else { return };
        let Stage::Waiting(id, data) = &mut login.stage else { return };
        let (id, data) = (*id, std::mem::take(data));
        if login.departure.is_some() {
            return self.exited(user);
        }
        login.stage = Stage::Entering(id);
        if !self.zone_room.is_open() {
            return self.turned_away(user, Refusal::script_error());
        }
        login.is_in_zone_room = true;
        let arrival = Arrival { data, ..login.arrival(user, Some(id)) };
        self.tell(ZONE_ROOM, Input::Join(arrival.into()));
    }

    pub(super) fn entered(&mut self, user: UserId) {
        let Some(login @ Login { stage: Stage::Entering(_), .. }) = self.logins.get_mut(&user) else {
            return;
        };
        login.stage = Stage::Online;
        self.orders.push_back(Order::LoggedIn(user));
        self.step(user);
    }

    pub(super) fn turned_away(&mut self, user: UserId, refusal: Refusal) {
        let Some(login) = self.logins.get_mut(&user) else { return };
        login.is_in_zone_room = false;
        match login.stage {
            Stage::Entering(id) => {
                login.begin_departure(LeaveReason::Left, Some(Event::refusal(id, refusal)));
                self.end_login(user);
            }
            // The rest were in force before a crash that the zone's script knows nothing of.
            Stage::Exiting => self.end_login(user),
            _ => self.logout(
                user,
                LeaveReason::Kicked,
                Some(Event::Bye(Code::KICKED.because(refusal.message))),
            ),
        }
    }

    /// Takes a departing user, who is changing no seat just now, as far as it can.
    pub(super) fn depart(&mut self, user: UserId) {
        let Some(login) = self.logins.get_mut(&user) else { return };
        if login.is_expired && login.seats.is_empty() {
            login.begin_departure(LeaveReason::Timeout, None);
        }
        let Login { departure: Some(Departure { reason, .. }), stage, seats, is_in_zone_room, .. } = login
        else {
            return;
        };
        let rooms = match stage {
            Stage::Online | Stage::Vacating if seats.is_empty() && !*is_in_zone_room => {
                return self.end_login(user);
            }
            Stage::Online | Stage::Vacating if seats.is_empty() => {
                *stage = Stage::Exiting;
                vec![ZONE_ROOM]
            }
            Stage::Online => {
                *stage = Stage::Vacating;
                seats.clone()
            }
            _ => Vec::new(),
        };
        let reason = *reason;
        rooms.into_iter().for_each(|room| self.tell(room, Input::Leave { user, reason }));
    }

    pub(super) fn exited(&mut self, user: UserId) {
        // Otherwise the zone's room is closing of its own accord, and that report follows.
        if self
            .logins
            .get(&user)
            .is_some_and(|login| matches!(login.stage, Stage::Exiting | Stage::Waiting(..)))
        {
            self.end_login(user);
        }
    }

    fn end_login(&mut self, user: UserId) {
        let Some(login) = self.logins.remove(&user) else { return };
        self.keys.remove(&login.key);
        let name = folded(&login.name);
        if self.names.get(&name) == Some(&user) {
            self.names.remove(&name);
        }
        self.orders
            .push_back(Order::LoggedOut(user, login.departure.and_then(|departure| departure.last_word)));
        if let Some(successor) = login.successor {
            self.enter(successor);
        }
        self.close_zone_room_if_last();
    }

    pub(super) fn share_profile(&mut self, user: UserId, profile: Value) {
        let Some(login) = self.logins.get_mut(&user) else { return };
        login.profile = profile.clone();
        for room in login.seats.clone() {
            self.tell(room, Input::Profile { user, profile: profile.clone() });
        }
    }
}
