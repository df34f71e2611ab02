//! Handing out seats. A seat is reserved here first, and then confirmed or refused by its room.

use std::collections::VecDeque;

use compact_str::ToCompactString;

use super::logins::Stage;
use super::{Directory, Listing, Login, Order, ZONE_ROOM};
use crate::config::{Name, RoomConfig};
use crate::id::{RoomId, UserId};
use crate::protocol::{Event, JoinTarget, LeaveReason, Pass, RequestId, RoomFilter};
use crate::refusal::{Code, Refusal};
use crate::room::{Arrival, Founding, Input};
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
    pub aim: Aim,
    pub options: Value,
    pub data: Value,
    pub asker: Asker,
    pub pass: Pass,
    /// `Some(None)` for a script's invitation.
    pub invited_by: Option<Option<UserId>>,
    pub has_key: bool,
    pub team: Value,
    /// The one whose match this is.
    pub queue: Option<Name>,
    /// The room in whose `promised` the user is.
    promise: Option<RoomId>,
    attempts: u8,
}

#[derive(Clone)]
pub(super) enum Aim {
    Named(JoinTarget),
    Search { filter: RoomFilter, or_create: bool },
    Own { room_type: Text, founding: Box<Founding> },
}

impl Aim {
    pub fn at(room: RoomId) -> Self {
        Self::Named(JoinTarget::Room(room.to_compact_string()))
    }
}

impl Join {
    pub fn new(aim: Aim, asker: Asker) -> Box<Self> {
        let (data, pass, invited_by, has_key, team, queue, promise, attempts) = Default::default();
        Self {
            aim,
            options: Value::empty_map(),
            data,
            asker,
            pass,
            invited_by,
            has_key,
            team,
            queue,
            promise,
            attempts,
        }
        .into()
    }

    /// By a script or an invitation, and so needs no password or code.
    pub fn is_sent_for(&self) -> bool {
        matches!(self.asker, Asker::Script(_)) || self.invited_by.is_some()
    }
}

#[derive(Clone, Copy)]
pub(super) enum Asker {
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

impl Listing {
    /// For one whose seat has gone.
    pub(super) fn refuse_switches(&mut self, user: UserId) -> impl Iterator<Item = Order> + use<> {
        let requests = self.switching.remove(&user).into_iter().flatten().flatten();
        requests.map(move |request| Order::Send(user, Event::refusal(request, Refusal::not_a_member())))
    }
}

impl Doing {
    fn waits_for(&self) -> RoomId {
        let (Self::Vacating { old: room, .. }
        | Self::Joining { room, .. }
        | Self::Leaving { room, .. }
        | Self::MovingOut { room }) = self;
        *room
    }
}

impl Login {
    /// Whether it has a seat in `room` that it is neither taking nor giving up.
    pub(super) fn is_settled_in(&self, room: RoomId) -> bool {
        self.seats.contains(&room)
            && !self.is_joining(room)
            && self.doing.as_ref().is_none_or(|doing| doing.waits_for() != room)
    }

    /// Whether its seat in `room` is only reserved.
    pub(super) fn is_joining(&self, room: RoomId) -> bool {
        matches!(self.doing, Some(Doing::Vacating { room: new, .. } | Doing::Joining { room: new, .. }) if new == room)
    }
}

impl Directory {
    pub fn join(&mut self, user: UserId, id: RequestId, target: JoinTarget, options: Value) {
        self.join_with(user, id, target, options, Pass::default());
    }

    pub fn join_with(&mut self, user: UserId, id: RequestId, target: JoinTarget, options: Value, pass: Pass) {
        let mut join = Join::new(Aim::Named(target), Asker::Client(id));
        (join.options, join.pass) = (options, pass);
        self.enqueue(user, Errand::Join(join));
    }

    /// Moves users to a room that has just opened. Nobody can take their seats while they finish what they are doing.
    pub(super) fn usher(
        &mut self,
        room: RoomId,
        from: RoomId,
        users: &[UserId],
        mut brief: impl FnMut(&mut Join),
    ) {
        self.rooms.entry(room).and_modify(|listing| listing.promised.extend(users));
        for &user in users {
            let mut join = Join::new(Aim::at(room), Asker::Script(from));
            join.promise = Some(room);
            brief(&mut join);
            self.enqueue(user, Errand::Join(join));
        }
    }

    pub(super) fn break_promise(&mut self, user: UserId, errand: &Errand) {
        if let Errand::Join(join) = errand
            && let Some(room) = join.promise
        {
            self.rooms.entry(room).and_modify(|listing| _ = listing.promised.remove(&user));
            self.note_vacancy(room);
            self.close_if_idle(room);
        }
    }

    /// The user holds a seat of either kind until the room has answered.
    pub(super) fn switch_seat(
        &mut self,
        user: UserId,
        room: RoomId,
        request: Option<RequestId>,
        spectates: bool,
    ) -> Result<(), Refusal> {
        let is_seated = self
            .logins
            .get(&user)
            .is_some_and(|login| login.seats.contains(&room) && !login.is_joining(room));
        let listing = self.rooms.get_mut(&room).filter(|_| is_seated).ok_or_else(Refusal::not_a_member)?;
        if !listing.switching.contains_key(&user) {
            if listing.spectators.contains(&user) == spectates {
                let reply = request.and_then(|request| Event::answer(request, Ok(Value::Null)));
                self.orders.extend(reply.map(|reply| Order::Send(user, reply)));
                return Ok(());
            }
            listing.check_seat(spectates)?;
        } else if listing.switching[&user].len() >= MAX_ERRANDS {
            return Err(Code::RATE_LIMITED.because("too many of your changes of seat are waiting"));
        }
        listing.spectators.insert(user);
        listing.switching.entry(user).or_default().push_back(request);
        self.note_vacancy(room);
        self.tell(room, Input::Switch { user, request, spectates });
        Ok(())
    }

    pub(super) fn switched(&mut self, user: UserId, room: RoomId, is_spectator: bool) {
        let Some(listing) = self.rooms.get_mut(&room) else { return };
        let Some(mut waiting) = listing.switching.remove(&user) else { return };
        waiting.pop_front();
        if !waiting.is_empty() {
            listing.switching.insert(user, waiting);
        } else if !is_spectator {
            listing.spectators.remove(&user);
        }
        self.note_vacancy(room);
    }

    pub fn leave(&mut self, user: UserId, id: RequestId, room: RoomId) {
        self.enqueue(user, Errand::Leave(room, id));
    }

    pub(super) fn move_user(&mut self, user: UserId, from: RoomId, to: Text, data: Value) {
        let target = match self.find(&to).is_none() && self.room_type(&to).is_some() {
            true => JoinTarget::Type { name: to, create: false },
            false => JoinTarget::Room(to),
        };
        let mut join = Join::new(Aim::Named(target), Asker::Script(from));
        join.data = data;
        self.enqueue(user, Errand::Join(join));
    }

    pub(super) fn enqueue(&mut self, user: UserId, errand: Errand) {
        let Some(login) = self.logins.get_mut(&user) else { return self.break_promise(user, &errand) };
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
                Errand::Join(mut join) => {
                    if let Some(listing) = join.promise.and_then(|room| self.rooms.get_mut(&room)) {
                        listing.promised.remove(&user);
                    }
                    match self.reserve(user, &mut join) {
                        Ok(Some(room)) => self.proceed(user, room, join),
                        Ok(None) => self.finish_move(user, join.asker),
                        Err(refusal) => self.give_up(user, &Errand::Join(join), refusal),
                    }
                }
            }
        }
    }

    fn give_up(&mut self, user: UserId, errand: &Errand, refusal: Refusal) {
        self.break_promise(user, errand);
        let asker = match errand {
            Errand::Join(join) if let Some(queue) = &join.queue => {
                return self.tell_place(user, queue, "failed", Some(&refusal));
            }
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

    /// A restored room may have a member who is not logged in.
    pub(super) fn occupy(&mut self, user: UserId, room: RoomId, spectates: bool) {
        if let Some(listing) = self.rooms.get_mut(&room) {
            listing.seats.insert(user);
            listing.spectators.extend(spectates.then_some(user));
        }
        if let Some(login) = self.logins.get_mut(&user) {
            login.seats.push(room);
        }
        self.note_vacancy(room);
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
            is_spectator: join.pass.spectates,
            is_invited: join.invited_by.is_some(),
            team: join.team.clone(),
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
        if let Aim::Named(JoinTarget::Type { create, .. }) = &mut join.aim {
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
        self.logins.get_mut(&user)?.doing.take_if(|doing| doing.waits_for() == waited_for)
    }

    fn release(&mut self, user: UserId, room: RoomId) {
        if let Some(login) = self.logins.get_mut(&user) {
            login.seats.retain(|&seat| seat != room);
        }
        if let Some(listing) = self.rooms.get_mut(&room) {
            listing.seats.remove(&user);
            listing.spectators.remove(&user);
            self.orders.extend(listing.refuse_switches(user));
        }
        self.orders.push_back(Order::Unseat(user, room));
        self.note_vacancy(room);
        self.close_if_idle(room);
    }

    /// A user is moved out of a room once, however often its script asked: a double click must not
    /// seat them twice.
    fn forget_moves(&mut self, user: UserId, room: RoomId) {
        let is_repeat = |errand: &Errand| matches!(errand, Errand::Join(join) if matches!(join.asker, Asker::Script(from) if from == room));
        let Some(login) = self.logins.get_mut(&user) else { return };
        let repeats: VecDeque<_>;
        (repeats, login.errands) = login.errands.drain(..).partition(is_repeat);
        repeats.iter().for_each(|errand| self.break_promise(user, errand));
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
            match refusal == Refusal::room_locked()
                && matches!(join.aim, Aim::Named(JoinTarget::Type { .. }) | Aim::Search { .. })
            {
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
