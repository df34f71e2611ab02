//! A login's life: its name, passing the zone's script, and leaving every room before it ends.

use std::collections::VecDeque;

use caseless::Caseless;
use compact_str::format_compact;
use unicode_normalization::UnicodeNormalization;

use super::seats::{Doing, Errand};
use super::{Directory, Order, ZONE_ROOM};
use crate::id::{RoomId, UserId};
use crate::protocol::{Event, LeaveReason, RequestId};
use crate::refusal::{Code, Refusal, quoted};
use crate::room::{Arrival, Input};
use crate::value::{Text, Value};

const MAX_NAME_CHARS: usize = 64;
const MAINTENANCE_MESSAGE: &str = "this game is closed for maintenance; try again later";

pub struct Login {
    pub name: Text,
    /// Every room in which a seat is taken or reserved.
    pub seats: Vec<RoomId>,
    pub profile: Value,
    /// One of the operator's test players.
    pub is_test: bool,
    pub(super) stage: Stage,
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

/// Characters that show as nothing, or reorder the text around them. Joiners are left alone, as
/// emoji and several scripts need them.
fn is_invisible(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{ad}' | '\u{200b}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{feff}')
}

fn tidy(name: &str) -> Result<Text, Refusal> {
    let name: Text = name.trim().nfc().take(MAX_NAME_CHARS + 1).collect();
    if folded(&name).is_empty() || name.chars().count() > MAX_NAME_CHARS || name.contains(is_invisible) {
        return Err(Code::BAD_REQUEST
            .because(format!("a name has 1 to {MAX_NAME_CHARS} characters, all of them visible")));
    }
    Ok(name)
}

/// Equal for names that differ only in case, normal form, joiners or direction marks.
fn folded(name: &str) -> String {
    let letters = name.chars().filter(|c| !matches!(c, '\u{200c}'..='\u{200f}'));
    letters.nfkd().default_case_fold().nfkc().collect()
}

impl Directory {
    /// Begins a guest's login. It ends in [`Order::LoggedIn`] or [`Order::LoggedOut`].
    pub fn login(&mut self, id: RequestId, name: Option<&str>, data: Value) -> Result<UserId, Refusal> {
        self.begin_login(id, name, data, false)
    }

    /// As [`Self::login`], but neither `maintenance` nor `guests = false` keeps a test player out.
    pub fn login_for_testing(
        &mut self,
        id: RequestId,
        name: Option<&str>,
        data: Value,
    ) -> Result<UserId, Refusal> {
        self.begin_login(id, name, data, true)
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
        is_test: bool,
    ) -> Result<UserId, Refusal> {
        let config = &self.plan.config;
        if let Some(why) = &self.shut {
            return Err(why.clone());
        }
        if !is_test {
            self.check_open_to_guests()?;
        }
        // The script may be all that decides who gets in.
        self.check_loaded(config.extension.as_ref())?;
        if self.logins.len() >= config.max_users.as_usize() {
            return Err(
                Code::ZONE_FULL.because(format!("the zone has reached its {} users", config.max_users.0))
            );
        }
        let name = name.map(tidy).transpose()?;
        let (user, name) = loop {
            let user = UserId(self.next_id()?);
            let chosen = name.clone().unwrap_or_else(|| format_compact!("Guest {}", user.0));
            if name.is_some() || !self.names.contains_key(&folded(&chosen)) {
                break (user, chosen);
            }
        };

        let holder = self.names.get(&folded(&name)).and_then(|holder| self.logins.get_mut(holder));
        let must_wait = holder.is_some();
        match holder {
            Some(holder) if holder.departure.is_some() => holder.successor = Some(user),
            Some(_) => {
                return Err(
                    Code::NAME_TAKEN.because(format!("someone here is already called {}", quoted(&name)))
                );
            }
            None => {}
        }
        self.names.insert(folded(&name), user);
        let login = Login {
            name,
            seats: Vec::new(),
            profile: Value::empty_map(),
            is_test,
            stage: Stage::Waiting(id, data),
            doing: None,
            errands: VecDeque::new(),
            departure: None,
            successor: None,
        };
        self.logins.insert(user, login);
        if !must_wait {
            self.enter(user);
        }
        Ok(user)
    }

    /// Leaves every room, then runs `on_logout`. `last_word` is sent when all that is stored.
    pub fn logout(&mut self, user: UserId, reason: LeaveReason, last_word: Option<Event>) {
        let Some(login) = self.logins.get_mut(&user) else { return };
        login.departure.get_or_insert(Departure { reason, last_word });
        self.step(user);
    }

    fn enter(&mut self, user: UserId) {
        let Some(login) = self.logins.get_mut(&user) else { return };
        let Stage::Waiting(id, data) = &mut login.stage else { return };
        if login.departure.is_some() {
            return self.exited(user);
        }
        let arrival = Arrival {
            user,
            name: login.name.clone(),
            profile: Value::empty_map(),
            ping_ms: 0,
            request: Some(*id),
            has_key: true,
            options: Value::empty_map(),
            data: std::mem::take(data),
        };
        login.stage = Stage::Entering(*id);
        self.tell(ZONE_ROOM, Input::Join(arrival.into()));
    }

    pub(super) fn entered(&mut self, user: UserId) {
        let Some(login) = self.logins.get_mut(&user) else { return };
        login.stage = Stage::Online;
        self.orders.push_back(Order::LoggedIn(user));
        self.step(user);
    }

    pub(super) fn turned_away(&mut self, user: UserId, refusal: Refusal) {
        let Some(Login { stage: Stage::Entering(id), departure, .. }) = self.logins.get_mut(&user) else {
            return;
        };
        departure.get_or_insert(Departure {
            reason: LeaveReason::Left,
            last_word: Some(Event::refusal(*id, refusal)),
        });
        self.end_login(user);
    }

    /// Takes a departing user, who is changing no seat just now, as far as it can.
    pub(super) fn depart(&mut self, user: UserId) {
        let Some(Login { departure: Some(Departure { reason, .. }), stage, seats, .. }) =
            self.logins.get_mut(&user)
        else {
            return;
        };
        let rooms = match stage {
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

    /// Unless the zone is shutting, its script could not start or has panicked. A new one knows
    /// nobody, so everyone has to log in again.
    pub(super) fn zone_room_closed(&mut self) {
        self.zone_room_is_open = false;
        self.orders.push_back(Order::Forget(ZONE_ROOM));
        self.names.clear();
        for (user, login) in std::mem::take(&mut self.logins) {
            login
                .seats
                .iter()
                .for_each(|&room| self.tell(room, Input::Leave { user, reason: LeaveReason::Closed }));
            self.orders.push_back(Order::LoggedOut(user, Some(Event::Bye(Refusal::script_error()))));
        }
        self.open_missing_rooms(true);
    }

    pub(super) fn share_profile(&mut self, user: UserId, profile: Value) {
        let Some(login) = self.logins.get_mut(&user) else { return };
        let inputs = login
            .seats
            .iter()
            .map(|&room| Order::Tell(room, Input::Profile { user, profile: profile.clone() }));
        self.orders.extend(inputs);
        login.profile = profile;
    }
}
