//! Handing out seats. A seat is reserved here first, and then confirmed or refused by its room.

use std::sync::Arc;

use super::logins::Stage;
use super::{Directory, Login, Order, ZONE_ROOM};
use crate::config::RoomConfig;
use crate::extension::Declarations;
use crate::id::{RoomId, UserId};
use crate::protocol::{Event, JoinTarget, LeaveReason, RequestId};
use crate::refusal::{Code, Refusal, quoted};
use crate::room::{Arrival, Input};
use crate::value::{Text, Value};

/// Joins, leaves and moves of one user that may wait their turn.
const MAX_ERRANDS: usize = 64;
/// How often a join starts over because the room that it chose closed, or was locked.
const MAX_ATTEMPTS: u8 = 5;

pub(super) enum Errand {
    Join(Box<Join>),
    Leave(RoomId, RequestId),
}

pub(super) struct Join {
    target: JoinTarget,
    options: Value,
    data: Value,
    asker: Asker,
    attempts: u8,
    has_key: bool,
}

#[derive(Clone, Copy)]
enum Asker {
    Client(RequestId),
    /// `move_to`, in this room or the zone.
    Script(RoomId),
}

/// What a user's seats are waiting for.
pub(super) enum Doing {
    /// A seat in `room` is reserved, and `old`, which shares its `exclusive` label, must commit first.
    Vacating {
        old: RoomId,
        room: RoomId,
        join: Box<Join>,
    },
    Joining {
        room: RoomId,
        join: Box<Join>,
    },
    Leaving {
        room: RoomId,
        reply_to: RequestId,
    },
    /// The last step of a move: the new seat is taken.
    MovingOut {
        room: RoomId,
    },
}

impl Login {
    /// Whether its seat in `room` is only reserved.
    pub(super) fn is_joining(&self, room: RoomId) -> bool {
        matches!(self.doing, Some(Doing::Vacating { room: new, .. } | Doing::Joining { room: new, .. }) if new == room)
    }
}

impl Directory {
    pub fn join(&mut self, user: UserId, id: RequestId, target: JoinTarget, options: Value) {
        let join = Join {
            target,
            options,
            data: Value::Null,
            asker: Asker::Client(id),
            attempts: 0,
            has_key: false,
        };
        self.enqueue(user, Errand::Join(join.into()));
    }

    pub fn leave(&mut self, user: UserId, id: RequestId, room: RoomId) {
        self.enqueue(user, Errand::Leave(room, id));
    }

    pub(super) fn move_user(&mut self, user: UserId, from: RoomId, to: Text, data: Value) {
        let target = match self.find(&to).is_none() && self.room_type(&to).is_some() {
            true => JoinTarget::Type { name: to, create: false },
            false => JoinTarget::Room(to),
        };
        let join = Join {
            target,
            options: Value::empty_map(),
            data,
            asker: Asker::Script(from),
            attempts: 0,
            has_key: false,
        };
        self.enqueue(user, Errand::Join(join.into()));
    }

    fn enqueue(&mut self, user: UserId, errand: Errand) {
        let Some(login) = self.logins.get_mut(&user) else { return };
        if login.errands.len() >= MAX_ERRANDS {
            return self.give_up(
                user,
                &errand,
                Code::RATE_LIMITED.because("too many joins and leaves are waiting"),
            );
        }
        login.errands.push_back(errand);
        self.step(user);
    }

    /// Works through a user's errands until one has to wait for a room.
    pub(super) fn step(&mut self, user: UserId) {
        while let Some(login) = self.logins.get_mut(&user).filter(|login| login.doing.is_none()) {
            let is_departing = login.departure.is_some();
            let Some(errand) = login.errands.pop_front() else {
                login.errands.shrink_to_fit();
                return self.depart(user);
            };
            match errand {
                Errand::Leave(room, reply_to)
                    if login.seats.contains(&room) && matches!(login.stage, Stage::Online) =>
                {
                    self.vacate(user, room, LeaveReason::Left, Doing::Leaving { room, reply_to });
                }
                Errand::Leave(..) => self.give_up(user, &errand, Refusal::not_a_member()),
                Errand::Join(_) if is_departing => {
                    self.give_up(
                        user,
                        &errand,
                        Code::NOT_LOGGED_IN.because("the login ended before there was a seat"),
                    );
                }
                // Each new seat would be kept for them afresh, and so the login might never end.
                Errand::Join(_) if login.is_expired => {
                    self.give_up(
                        user,
                        &errand,
                        Code::TIMEOUT.because("the connection has been lost for too long"),
                    );
                }
                Errand::Join(mut join) => match self.reserve(user, &mut join) {
                    Ok(Some(room)) => self.proceed(user, room, join),
                    Ok(None) => self.finish_move(user, join.asker),
                    Err(refusal) => self.give_up(user, &Errand::Join(join), refusal),
                },
            }
        }
    }

    fn give_up(&mut self, user: UserId, errand: &Errand, refusal: Refusal) {
        let asker = match errand {
            Errand::Join(join) => join.asker,
            Errand::Leave(_, id) => Asker::Client(*id),
        };
        match asker {
            Asker::Client(id) => self.orders.push_back(Order::Send(user, Event::refusal(id, refusal))),
            Asker::Script(from) if self.has_seat(user, from) => {
                self.tell(from, Input::MoveFailed { user, code: refusal.code })
            }
            // No script is left to tell, and the user may now be in no room.
            Asker::Script(_) => self.orders.push_back(Order::Send(user, Event::Error(refusal))),
        }
    }

    pub(super) fn has_seat(&self, user: UserId, room: RoomId) -> bool {
        self.logins.get(&user).is_some_and(|login| login.seats.contains(&room))
    }

    /// `None` if a script moves the user to a room that they are in already.
    fn reserve(&mut self, user: UserId, join: &mut Join) -> Result<Option<RoomId>, Refusal> {
        let room = match join.target.clone() {
            JoinTarget::Room(name) => {
                let room = self.find(&name).ok_or_else(|| match self.plan.config.room(&name).is_some() {
                    true => Refusal::script_error(),
                    false => Code::NOT_FOUND.because(format!("there is no room {}", quoted(&name))),
                })?;
                if self.rooms[&room].stranding().is_some() {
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
                self.check_entry(user, &self.rooms[&room].config, join)?;
                join.has_key = matches!(join.asker, Asker::Script(_));
                if self.rooms[&room].is_locked && !join.has_key {
                    return Err(Refusal::room_locked());
                }
                if !self.rooms[&room].has_free_seat() {
                    return Err(Code::ROOM_FULL.because("that room has no free seat"));
                }
                room
            }
            JoinTarget::Type { name, create } => {
                let unknown = || Code::NOT_FOUND.because(format!("there is no room type {}", quoted(&name)));
                let (room_type, config) = self.room_type(&name).ok_or_else(unknown)?;
                self.check_entry(user, &config, join)?;
                let mut vacancies =
                    self.vacancies.get(&room_type).filter(|_| !create).into_iter().flatten().copied();
                let vacancy = vacancies.find(|&room| !self.has_seat(user, room));
                join.has_key = vacancy.is_none();
                match vacancy {
                    Some(room) => room,
                    None => {
                        self.check_loaded(config.extension.as_ref())?;
                        self.open_of_type(
                            room_type,
                            self.setup(config),
                            join.options.clone(),
                            join.data.clone(),
                        )?
                    }
                }
            }
        };
        self.occupy(user, room);
        Ok(Some(room))
    }

    /// A restored room may have a member who is not logged in.
    pub(super) fn occupy(&mut self, user: UserId, room: RoomId) {
        self.rooms.entry(room).and_modify(|listing| listing.seats.extend([user]));
        if let Some(login) = self.logins.get_mut(&user) {
            login.seats.push(room);
        }
        self.note_vacancy(room);
    }

    /// All that can be known against a join before it costs the user another seat, or opens a room.
    fn check_entry(&self, user: UserId, config: &Arc<RoomConfig>, join: &mut Join) -> Result<(), Refusal> {
        if let Asker::Client(_) = join.asker {
            if !config.client_join {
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

    pub(super) fn excludes(&self, config: &RoomConfig, other: RoomId) -> bool {
        config.exclusive.is_some()
            && self.rooms.get(&other).is_some_and(|other| other.config.exclusive == config.exclusive)
    }

    /// With a seat reserved in `room`: gives up a seat that it excludes, or else asks to be let in.
    fn proceed(&mut self, user: UserId, room: RoomId, join: Box<Join>) {
        let Some(login) = self.logins.get(&user) else { return };
        if !self.is_listed(room) || !login.seats.contains(&room) || login.departure.is_some() {
            self.release(user, room);
            return self.start_over(user, join);
        }
        let config = &self.rooms[&room].config;
        if let Some(&old) = login.seats.iter().find(|&&seat| seat != room && self.excludes(config, seat)) {
            return self.vacate(user, old, LeaveReason::Moved, Doing::Vacating { old, room, join });
        }
        let request = if let Asker::Client(id) = join.asker { Some(id) } else { None };
        let arrival = Arrival {
            has_key: join.has_key,
            options: join.options.clone(),
            data: join.data.clone(),
            ..login.arrival(user, request)
        };
        let is_connected = login.is_connected();
        self.tell(room, Input::Join(arrival.into()));
        if !is_connected {
            self.tell(room, Input::Drop(user));
        }
        self.wait_for(user, Doing::Joining { room, join });
    }

    fn start_over(&mut self, user: UserId, mut join: Box<Join>) {
        join.attempts += 1;
        // The last try opens a room of its own, which no other join can have closed or locked first.
        if let JoinTarget::Type { create, .. } = &mut join.target {
            *create |= join.attempts == MAX_ATTEMPTS - 1;
        }
        if join.attempts == MAX_ATTEMPTS {
            return self.give_up(
                user,
                &Errand::Join(join),
                Code::NOT_FOUND.because("the room closed before it had a seat"),
            );
        }
        if let Some(login) = self.logins.get_mut(&user) {
            login.errands.push_front(Errand::Join(join));
        }
    }

    fn vacate(&mut self, user: UserId, room: RoomId, reason: LeaveReason, doing: Doing) {
        self.tell(room, Input::Leave { user, reason });
        self.wait_for(user, doing);
    }

    /// The old seat goes only once the new one is sure.
    fn finish_move(&mut self, user: UserId, asker: Asker) {
        if let Asker::Script(room) = asker
            && room != ZONE_ROOM
            && self.has_seat(user, room)
        {
            self.vacate(user, room, LeaveReason::Moved, Doing::MovingOut { room });
        }
    }

    fn wait_for(&mut self, user: UserId, doing: Doing) {
        if let Some(login) = self.logins.get_mut(&user) {
            login.doing = Some(doing);
        }
    }

    /// Takes what the user was doing, if it waited for this room.
    fn take_doing(&mut self, user: UserId, waited_for: RoomId) -> Option<Doing> {
        self.logins.get_mut(&user)?.doing.take_if(|doing| {
            let (Doing::Vacating { old: room, .. }
            | Doing::Joining { room, .. }
            | Doing::Leaving { room, .. }
            | Doing::MovingOut { room }) = doing;
            *room == waited_for
        })
    }

    fn release(&mut self, user: UserId, room: RoomId) {
        if let Some(login) = self.logins.get_mut(&user) {
            login.seats.retain(|&seat| seat != room);
        }
        if let Some(listing) = self.rooms.get_mut(&room) {
            listing.seats.remove(&user);
        }
        self.orders.push_back(Order::Unseat(user, room));
        self.note_vacancy(room);
        self.close_if_idle(room);
    }

    /// A user is moved out of a room once, however often its script asked: a double click must not
    /// seat them twice.
    fn forget_moves(&mut self, user: UserId, room: RoomId) {
        let is_repeat = |errand: &Errand| matches!(errand, Errand::Join(join) if matches!(join.asker, Asker::Script(from) if from == room));
        if let Some(login) = self.logins.get_mut(&user) {
            login.errands.retain(|errand| !is_repeat(errand));
        }
    }

    pub(super) fn seated(&mut self, user: UserId, room: RoomId) {
        self.rooms.entry(room).and_modify(|listing| listing.is_idle = false);
        if let Some(Doing::Joining { join, .. }) = self.take_doing(user, room) {
            self.finish_move(user, join.asker);
        }
        self.step(user);
    }

    pub(super) fn refused(&mut self, user: UserId, room: RoomId, refusal: Refusal) {
        self.release(user, room);
        if let Some(Doing::Joining { join, .. }) = self.take_doing(user, room) {
            match refusal == Refusal::room_locked() && matches!(join.target, JoinTarget::Type { .. }) {
                true => self.start_over(user, join),
                false => self.give_up(user, &Errand::Join(join), refusal),
            }
        }
        self.step(user);
    }

    pub(super) fn left(&mut self, user: UserId, room: RoomId) {
        self.release(user, room);
        match self.take_doing(user, room) {
            Some(Doing::Vacating { room: new, join, .. }) => {
                self.forget_moves(user, room);
                self.proceed(user, new, join);
            }
            Some(Doing::MovingOut { .. }) => self.forget_moves(user, room),
            Some(Doing::Leaving { reply_to, .. }) => {
                self.orders
                    .extend(Event::answer(reply_to, Ok(Value::Null)).map(|reply| Order::Send(user, reply)));
            }
            // The room closed with the join still in its mailbox.
            Some(Doing::Joining { join, .. }) => self.start_over(user, join),
            None => {}
        }
        self.step(user);
    }
}
