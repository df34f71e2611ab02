//! A login's link to its client: losing it, getting it back, and waiting for it in vain.
//!
//! The rooms keep the deadlines, and the zone's room keeps the login's own.

use std::net::IpAddr;

use compact_str::ToCompactString;

use super::logins::Stage;
use super::{Directory, Login, ZONE_ROOM};
use crate::id::{ResumeKey, UserId};
use crate::protocol::LeaveReason;
use crate::refusal::{Code, Refusal};
use crate::room::{Act, Chore, Input, Question};
use crate::value::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Link {
    Up,
    /// The client is probably on its way back.
    Lost,
    /// The client closed its socket, or the server crashed. It may resume, but holds no name.
    GivenUp,
}

impl Login {
    pub fn is_connected(&self) -> bool {
        self.link == Link::Up
    }
}

impl Directory {
    pub fn find_login(&self, key: &ResumeKey) -> Option<UserId> {
        self.keys.get(key).copied()
    }

    /// The connection has ended with no logout. `closed` says that the client ended it in good order.
    pub fn drop_link(&mut self, user: UserId, closed: bool) {
        let Some(login) = self.logins.get(&user).filter(|login| login.is_connected()) else { return };
        if self.is_stopping() || login.departure.is_some() {
            return;
        }
        let is_awaited = self.plan.config.resume_seconds.0 > 0 || self.has_kept_seat(login);
        // Before the reply to its login, a client has no token to come back with.
        if !is_awaited || !matches!(login.stage, Stage::Online) {
            return self.logout(user, LeaveReason::Timeout, None);
        }
        self.set_link(user, if closed { Link::GivenUp } else { Link::Lost }, Input::Drop(user));
        if !self.zone_room.is_open() {
            self.expired(user);
        }
    }

    /// A new connection takes the login over. With `fresh`, each of its rooms sends a whole view.
    pub fn resume(&mut self, user: UserId, fresh: bool) -> Result<(), Refusal> {
        self.check_resume(user)?;
        self.set_link(user, Link::Up, Input::Resume { user, fresh });
        Ok(())
    }

    /// For a login that has just resumed. One that only a room had saved before a crash has no address until then.
    pub fn locate(&mut self, user: UserId, address: IpAddr) {
        if self.logins.get(&user).is_some_and(|login| login.persona.address.is_none()) {
            let address = address.to_canonical().to_compact_string();
            let fields = Value::map([("user", user.into()), ("address", address.into())]);
            let act = Act { chore: Chore::Locate, fields, by: "a resume".into() };
            self.tell(ZONE_ROOM, Input::Ask(None, Question::Act(act).into()));
        }
    }

    /// Why [`Self::resume`] would refuse, if it would.
    pub fn check_resume(&self, user: UserId) -> Result<(), Refusal> {
        self.check_not_stopping()?;
        match self.logins.get(&user) {
            Some(Login { stage: Stage::Online, departure: None, .. }) => Ok(()),
            _ => Err(Code::RESUME_EXPIRED.because("that login has ended; log in again")),
        }
    }

    fn set_link(&mut self, user: UserId, link: Link, news: Input) {
        let Some(login) = self.logins.get_mut(&user) else { return };
        (login.link, login.is_expired) = (link, false);
        for room in [ZONE_ROOM].into_iter().chain(login.seats.clone()) {
            self.tell(room, news.clone());
        }
    }

    /// The login's own time is up. It lasts for as long as a room still keeps a seat for it.
    pub(super) fn expired(&mut self, user: UserId) {
        if let Some(login) = self.logins.get_mut(&user).filter(|login| !login.is_connected()) {
            login.is_expired = true;
            self.step(user);
        }
    }

    /// Whether a new login may have this one's name.
    pub(super) fn gives_way(&self, login: &Login) -> bool {
        match login.link {
            _ if login.departure.is_some() => true,
            _ if login.persona.is_account() => false,
            Link::Up => false,
            Link::Lost => !self.has_kept_seat(login),
            Link::GivenUp => true,
        }
    }

    fn has_kept_seat(&self, login: &Login) -> bool {
        let mut rooms = login.seats.iter().filter_map(|room| self.rooms.get(room));
        rooms.any(|room| room.config.resume_seconds.unwrap_or(self.plan.config.resume_seconds).0 > 0)
    }
}
