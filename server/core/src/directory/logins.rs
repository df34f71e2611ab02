//! A login's life: its name, passing the zone's script, and leaving every room before it ends.

use std::collections::VecDeque;
use std::mem::replace;
use std::net::IpAddr;
use std::sync::Arc;

use compact_str::{ToCompactString, format_compact};

use super::links::Link;
use super::seats::{Doing, Errand};
use super::{Directory, Order, ZONE_ROOM};
use crate::bucket::Bucket;
use crate::community::Persona;
use crate::community::accounts::{Claim, Method};
use crate::community::names::{folded, tidy};
use crate::id::{ResumeKey, RoomId, UserId};
use crate::protocol::{Event, LeaveReason, RequestId};
use crate::refusal::{Code, Refusal};
use crate::room::{Arrival, Input};
use crate::value::{Text, Value};

const MAINTENANCE_MESSAGE: &str = "this game is closed for maintenance; try again later";

/// A login request whose proof the driver has checked.
#[derive(Clone, Default)]
pub struct Applicant {
    pub id: RequestId,
    /// A guest's, or that of an account to be registered.
    pub name: Option<Text>,
    pub data: Value,
    pub key: ResumeKey,
    pub claim: Claim,
    pub address: Option<IpAddr>,
    /// Neither `maintenance` nor `guests = false` keeps a test player out.
    pub is_test: bool,
}

pub struct Login {
    pub name: Text,
    /// Every room in which a seat is taken or reserved.
    pub seats: Vec<RoomId>,
    pub profile: Value,
    pub persona: Arc<Persona>,
    /// What it is under in `claims`.
    claimed: Option<Text>,
    pub(super) chatter: Bucket,
    pub(super) searches: Bucket,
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
    /// For the last holder of the name to finish leaving. Holds the request's `data` and claim.
    Waiting(RequestId, Box<(Value, Claim)>),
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
            persona: Persona::plain(),
            claimed: None,
            chatter: Bucket::default(),
            searches: Bucket::default(),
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
            persona: self.persona.for_rooms(),
            ..Arrival::default()
        }
    }

    pub(super) fn is_online(&self) -> bool {
        matches!(self.stage, Stage::Online) && self.departure.is_none()
    }

    /// The first reason stands.
    pub(super) fn begin_departure(&mut self, reason: LeaveReason, last_word: Option<Event>) {
        self.departure.get_or_insert(Departure { reason, last_word });
    }
}

impl Directory {
    /// For an account that an operator makes.
    pub fn new_user_id(&mut self) -> Result<UserId, Refusal> {
        self.next_id().map(UserId)
    }

    /// Begins a guest's login. It ends in [`Order::LoggedIn`] or [`Order::LoggedOut`].
    pub fn login(
        &mut self,
        id: RequestId,
        name: Option<&str>,
        data: Value,
        key: ResumeKey,
    ) -> Result<UserId, Refusal> {
        let applicant = Applicant { id, name: name.map(Into::into), data, key, ..Applicant::default() };
        self.admit(applicant)?.ok_or_else(Refusal::store_busy)
    }

    /// What would keep out any login of this kind, so that no password need be hashed for it.
    pub fn check_open(&self, is_guest: bool, is_test: bool) -> Result<(), Refusal> {
        self.shut.clone().map_or(Ok(()), Err)?;
        self.check_not_stopping()?;
        self.check_welcome(is_guest, is_test).and_then(|()| self.check_running())
    }

    /// As much of [`Self::check_open`] as the zone file decides.
    pub fn check_welcome(&self, is_guest: bool, is_test: bool) -> Result<(), Refusal> {
        match self.plan.config.maintenance.as_deref().map(str::trim) {
            _ if is_test => {}
            Some("") => return Err(Code::MAINTENANCE.because(MAINTENANCE_MESSAGE)),
            Some(message) => return Err(Code::MAINTENANCE.because(message)),
            None if is_guest && !self.plan.config.guests => {
                return Err(Code::DENIED.because("this zone admits no guests"));
            }
            None => {}
        }
        Ok(())
    }

    /// As [`Self::login`], for anyone. `None` if the account has a login, which is now ending: try again once a login
    /// has, with the link looked up anew.
    pub fn admit(&mut self, applicant: Applicant) -> Result<Option<UserId>, Refusal> {
        let Applicant { id, name, data, key, claim, address, is_test } = applicant;
        self.check_open(claim.method == Method::Guest, is_test)?;
        let link = claim.method.is_link().then(|| claim.secret.clone());
        let earlier = claim.account.or_else(|| self.claims.get(link.as_ref()?).copied());
        if let Some(earlier) = earlier.filter(|user| self.logins.contains_key(user)) {
            let bye = Code::REPLACED.because("your account has logged in elsewhere");
            self.logout(earlier, LeaveReason::Replaced, Some(Event::Bye(bye)));
            return Ok(None);
        }
        // Any other gets its name from the zone's room.
        let is_named = matches!(claim.method, Method::Guest | Method::Register);
        let name = name.as_deref().filter(|_| is_named).map(tidy).transpose()?;
        let holder = name.as_ref().and_then(|name| self.names.get(&folded(name))).copied();
        let gives_way = holder.is_some_and(|holder| self.gives_way(&self.logins[&holder]));
        let most = self.plan.config.max_users;
        if self.logins.len() - usize::from(gives_way) >= most.as_usize() {
            return Err(Code::ZONE_FULL.because(format!("the zone has reached its {} users", most.0)));
        }
        if let Some(name) = name.as_ref().filter(|_| holder.is_some() && !gives_way) {
            return Err(Refusal::name_taken(name));
        }
        let (user, name) = loop {
            let user = claim.account.map_or_else(|| self.next_id().map(UserId), Ok)?;
            let chosen = name.clone().unwrap_or_else(|| format_compact!("Guest {}", user.0));
            if !is_named || name.is_some() || !self.names.contains_key(&folded(&chosen)) {
                break (user, chosen);
            }
        };
        self.names.extend(is_named.then(|| (folded(&name), user)));
        self.keys.insert(key, user);
        self.claims.extend(link.clone().map(|link| (link, user)));
        let address = address.map(|address| address.to_canonical().to_compact_string());
        let (persona, stage) =
            (Persona { address, ..Persona::default() }.into(), Stage::Waiting(id, (data, claim).into()));
        self.logins.insert(user, Login { is_test, persona, claimed: link, ..Login::new(name, key, stage) });
        match holder {
            Some(holder) => {
                self.logins[&holder].successor = Some(user);
                let bye = Code::REPLACED.because("a new login has taken your name");
                self.logout(holder, LeaveReason::Replaced, Some(Event::Bye(bye)));
            }
            None => self.enter(user),
        }
        Ok(Some(user))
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
        let (id, (data, claim)) = (*id, std::mem::take(&mut **data));
        if login.departure.is_some() {
            return self.exited(user);
        }
        login.stage = Stage::Entering(id);
        if !self.zone_room.is_open() {
            return self.turned_away(user, Refusal::script_error());
        }
        login.is_in_zone_room = true;
        let arrival =
            Arrival { data, claim, persona: login.persona.clone(), ..login.arrival(user, Some(id)) };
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
        let Some(mut login) = self.logins.remove(&user) else { return };
        self.let_go(user, &mut login);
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

    /// Of all that a login which has just been removed had a part in, apart from its name and seats.
    pub(super) fn let_go(&mut self, user: UserId, login: &mut Login) {
        login.claimed.iter().for_each(|link| _ = self.claims.remove(link));
        login.errands.drain(..).for_each(|errand| self.break_promise(user, &errand));
        self.lists.forget(user);
        self.drop_out(user);
        self.doors.owned_by(user).into_iter().for_each(|room| self.close_if_idle(room));
    }

    pub(super) fn set_persona(&mut self, user: UserId, name: Text, persona: Arc<Persona>) {
        let Some(login) = self.logins.get_mut(&user) else { return };
        let (old_name, old) =
            (replace(&mut login.name, name.clone()), replace(&mut login.persona, persona.clone()));
        let (seats, shown) = (login.seats.clone(), persona.for_rooms());
        if self.names.get(&folded(&old_name)) == Some(&user) {
            self.names.remove(&folded(&old_name));
        }
        self.names.insert(folded(&name), user);
        for room in seats.into_iter().filter(|_| name != old_name || shown != old.for_rooms()) {
            self.tell(room, Input::Persona { user, name: name.clone(), persona: shown.clone() });
        }
        if name != old_name || persona != old {
            self.orders.push_back(Order::Rights(user, self.rights(user)));
        }
        if name != old_name || persona.standing(self.utc) != old.standing(self.utc) {
            let rest = [("name", name.into()), ("muted", persona.is_muted(self.utc).into())];
            self.send_news(user, "account", Value::map(persona.standing(self.utc)).with(rest));
        }
        if persona.blocks != old.blocks {
            self.cancel_invitations(user, |from| persona.has_blocked(from));
        }
    }

    pub(super) fn share_profile(&mut self, user: UserId, profile: Value) {
        let Some(login) = self.logins.get_mut(&user) else { return };
        login.profile = profile.clone();
        for room in login.seats.clone() {
            self.tell(room, Input::Profile { user, profile: profile.clone() });
        }
    }
}
