//! Which room a join is for, and whether it may have a seat there.

use std::sync::Arc;

use super::seats::{Aim, Asker, Join};
use super::{Directory, Listing};
use crate::config::{Name, RoomConfig};
use crate::extension::Declarations;
use crate::id::{RoomId, UserId};
use crate::protocol::{JoinTarget, RoomFilter};
use crate::refusal::{Code, Refusal, quoted};
use crate::room::{Door, Founding};

fn wrong_password() -> Refusal {
    Code::WRONG_PASSWORD.because("that room needs its password")
}

impl Listing {
    pub(super) fn check_seat(&self, spectates: bool) -> Result<(), Refusal> {
        match spectates {
            true if self.config.max_spectators.0 == 0 => {
                Err(Code::DENIED.because("that room has no spectators"))
            }
            true if !self.has_spectator_seat() => {
                Err(Code::ROOM_FULL.because("that room has no free seat for a spectator"))
            }
            false if !self.has_free_seat() => Err(Code::ROOM_FULL.because("that room has no free seat")),
            _ => Ok(()),
        }
    }
}

impl Directory {
    /// `None` if a script moves the user to a room that they are in already.
    pub(super) fn reserve(&mut self, user: UserId, join: &mut Join) -> Result<Option<RoomId>, Refusal> {
        // A join by type tries its password on many rooms, and if it opens none, goes on without it.
        let tries_many = matches!(join.aim, Aim::Named(JoinTarget::Type { create: false, .. }))
            && join.pass.password.as_ref().is_some_and(|password| !password.is_empty());
        let is_miss = |directory: &Self, outcome: &Result<Option<RoomId>, Refusal>| {
            let listing = outcome.as_ref().ok().and_then(|room| directory.rooms.get(room.as_ref()?));
            tries_many && !listing.is_some_and(|listing| listing.door.has_password(&listing.config))
        };
        let room = match join.pass.password.is_some() || matches!(join.aim, Aim::Named(JoinTarget::Code(_))) {
            true => self.guess(user, |directory| directory.choose(user, join), is_miss)?,
            false => self.choose(user, join)?,
        };
        room.into_iter().for_each(|room| self.occupy(user, room, join.pass.spectates));
        Ok(room)
    }

    fn choose(&mut self, user: UserId, join: &mut Join) -> Result<Option<RoomId>, Refusal> {
        let (room_type, founding) = match join.aim.clone() {
            Aim::Named(JoinTarget::Room(name)) => {
                return self.check_room(user, self.named(user, &name, join)?, join);
            }
            Aim::Named(JoinTarget::Code(code)) => {
                let room = self.doors.with_code(&code).filter(|&room| self.is_listed(room));
                return self.check_room(
                    user,
                    room.ok_or_else(|| Code::NOT_FOUND.because("no room has that code"))?,
                    join,
                );
            }
            Aim::Named(JoinTarget::Type { name, create }) => {
                let room_type = self.known_type(&name)?;
                self.check_entry(user, &room_type.1, join)?;
                if !self.passes(user, join, &Door::default(), &room_type.1) {
                    return Err(wrong_password());
                }
                let filter = RoomFilter { room_type: Some(name), ..RoomFilter::default() };
                if let Some(room) = self.open_to(user, join, &filter).filter(|_| !create) {
                    join.has_key = false;
                    return Ok(Some(room));
                }
                (room_type, Founding::default())
            }
            Aim::Search { filter, or_create } => {
                match (self.open_to(user, join, &filter), filter.room_type) {
                    (Some(room), _) => return self.check_room(user, room, join),
                    (None, Some(name)) if or_create => {
                        join.aim = Aim::Named(JoinTarget::Type { name, create: true });
                        return self.choose(user, join);
                    }
                    (None, _) => return Err(Code::NOT_FOUND.because("no open room fits")),
                }
            }
            Aim::Own { room_type, founding } => {
                let room_type = self.known_type(&room_type)?;
                self.check_founder(user, &room_type.1, &founding)?;
                self.check_entry(user, &room_type.1, join)?;
                (room_type, *founding)
            }
        };
        if join.pass.spectates {
            return Err(Code::NOT_FOUND.because("there is no such room to watch"));
        }
        join.has_key = true;
        self.open_of_type(room_type, join.options.clone(), join.data.clone(), founding).map(Some)
    }

    pub(super) fn known_type(&self, name: &str) -> Result<(Name, Arc<RoomConfig>), Refusal> {
        self.room_type(name)
            .ok_or_else(|| Code::NOT_FOUND.because(format!("there is no room type {}", quoted(name))))
    }

    /// A hidden room is as one that does not exist, to anyone who has no reason to know of it.
    fn named(&self, user: UserId, name: &str, join: &Join) -> Result<RoomId, Refusal> {
        let may_know = |door: &Door, config: &RoomConfig| {
            let has_password =
                door.has_password(config) && door.opens_to(config, join.pass.password.as_deref());
            !door.is_hidden(config) || has_password || join.is_sent_for() || self.moderates(user)
        };
        match self.find(name).map(|room| (room, &self.rooms[&room])) {
            Some((room, it)) if may_know(&it.door, &it.config) || self.has_seat(user, room) => Ok(room),
            None if self.plan.config.room(name).is_some_and(|config| may_know(&Door::default(), config)) => {
                Err(Refusal::script_error())
            }
            _ => Err(Code::NOT_FOUND.because(format!("there is no room {}", quoted(name)))),
        }
    }

    fn passes(&self, user: UserId, join: &Join, door: &Door, config: &RoomConfig) -> bool {
        join.is_sent_for() || door.opens_to(config, join.pass.password.as_deref()) || self.moderates(user)
    }

    /// The oldest room that fits, and would take the user without being named.
    fn open_to(&self, user: UserId, join: &Join, filter: &RoomFilter) -> Option<RoomId> {
        let is_open = |&room: &RoomId| {
            let listing @ Listing { door, config, .. } = &self.rooms[&room];
            let is_public = match join.asker {
                // What the zone file hides or locks is for scripts to fill, but not what an owner has.
                Asker::Script(_) => door.hidden != Some(true) && door.password.flatten().is_none(),
                Asker::Client(_) => {
                    listing.shown.is_some()
                        && config.client_join
                        && door.opens_to(config, join.pass.password.as_deref())
                }
            };
            is_public
                && (join.pass.spectates || !listing.is_locked)
                && (if join.pass.spectates { listing.has_spectator_seat() } else { listing.has_free_seat() })
                && !door.barred.contains(&user)
                && !self.has_seat(user, room)
                && filter.passes(room, listing)
        };
        match filter.room_type.as_deref().filter(|_| !join.pass.spectates) {
            Some(room_type) => self.vacancies.get(room_type)?.iter().copied().find(is_open),
            None => self.rooms.keys().copied().find(is_open),
        }
    }

    fn check_room(&self, user: UserId, room: RoomId, join: &mut Join) -> Result<Option<RoomId>, Refusal> {
        let listing = &self.rooms[&room];
        if listing.stranding().is_some() {
            return Err(Refusal::script_error());
        }
        if self.has_seat(user, room) {
            let is_move = matches!(join.asker, Asker::Script(from) if from != room);
            return if is_move {
                Ok(None)
            } else {
                Err(Code::ALREADY_JOINED.because("you are in that room already"))
            };
        }
        self.check_entry(user, &listing.config, join)?;
        if !self.passes(user, join, &listing.door, &listing.config) {
            return Err(wrong_password());
        }
        let is_from_above = |from: Option<UserId>| from.is_none() || from == listing.door.owner;
        join.has_key = matches!(join.asker, Asker::Script(_)) || join.invited_by.is_some_and(is_from_above);
        if listing.door.barred.contains(&user) && !join.has_key && !self.moderates(user) {
            return Err(
                Code::DENIED.because("you were removed from that room, and need its owner's invitation")
            );
        }
        if listing.is_locked && !join.has_key && !join.pass.spectates {
            return Err(Refusal::room_locked());
        }
        listing.check_seat(join.pass.spectates).map(|()| Some(room))
    }

    fn check_founder(&self, user: UserId, config: &RoomConfig, founding: &Founding) -> Result<(), Refusal> {
        let limits = self.plan.config.limits;
        if !config.ownable {
            return Err(Code::DENIED
                .because("players may not create rooms of that type; see ownable in the zone file"));
        }
        if !founding.vars.is_null() && !config.allows_client_vars() {
            return Err(Code::DENIED
                .because("clients may not set that room's vars; see client_vars in the zone file"));
        }
        if self.doors.owned_by(user).len() >= limits.owned_rooms_per_user.as_usize() {
            return Err(Code::TOO_MANY_ROOMS
                .because(format!("a user may own {} rooms", limits.owned_rooms_per_user.0)));
        }
        self.check_founding(config, founding)
    }

    pub(super) fn check_founding(&self, config: &RoomConfig, founding: &Founding) -> Result<(), Refusal> {
        let limit = self.plan.config.limits.vars_bytes.as_usize();
        if founding.door.max_users.is_some_and(|seats| seats > config.max_users.0) {
            return Err(Code::BAD_REQUEST
                .because(format!("`max_users` is {} at most for that type", config.max_users.0)));
        }
        match founding.vars.size() > limit {
            true => Err(Code::TOO_LARGE.because(format!("`vars` is larger than {limit} bytes"))),
            false => Ok(()),
        }
    }

    /// All that can be known against a join before it costs the user another seat, or opens a room.
    fn check_entry(&self, user: UserId, config: &Arc<RoomConfig>, join: &mut Join) -> Result<(), Refusal> {
        if !join.is_sent_for() {
            if !config.client_join && !matches!(join.aim, Aim::Own { .. }) {
                return Err(Code::DENIED.because("only the game gives seats in that room"));
            }
            let extension = self.setup(config.clone()).extension;
            if extension.is_some() || config.extension.is_none() {
                Declarations::check_options(
                    extension.as_ref().map(|extension| &extension.declarations),
                    &mut join.options,
                )?;
            }
        }
        if join.pass.spectates && config.max_spectators.0 == 0 {
            return Err(Code::DENIED.because("that room has no spectators"));
        }
        let is_kept = |&&seat: &&RoomId| {
            !self.excludes(config, seat) && !matches!(join.asker, Asker::Script(from) if from == seat)
        };
        let limit = self.plan.config.limits.rooms_per_user;
        if self.logins.get(&user).map_or(0, |login| login.seats.iter().filter(is_kept).count())
            >= limit.as_usize()
        {
            return Err(Code::TOO_MANY_ROOMS.because(format!("a user may be in {} rooms at once", limit.0)));
        }
        Ok(())
    }
}
