//! The protocol over a channel: numbers requests, matches their replies, keeps seats and lists, and tells the events.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;
use std::task::Waker;
use std::time::Instant;

use tokio::sync::{oneshot, watch};

use crate::channel::{Channel, FIRST_REQUEST_ID, Kind, News, Options, Phase};
use crate::event::Teller;
use crate::identity::Identity;
use crate::lobby::lists::{Entries, Group, Lists};
use crate::media::roster::{Asking, Claim, Part};
use crate::seat::{Seat, Ticket};
use crate::wire::datagram::Datagram;
use crate::wire::{self, Incoming, Login, Seating};
use crate::{Departure, Error, Event, Events, Reason, Result, Text, Value};

/// What a reply changes here, as it is read and so before any later message is.
pub enum Effect {
    None,
    Join,
    /// A join, unless the invitation was to a party.
    Accept,
    Leave(Ticket),
    Watch(Group),
    Unwatch(Group),
    /// A `publish` or a `subscribe`.
    Media(Ticket, Asking),
    Register,
    NewToken,
    /// This token, or all.
    Revoke(Option<String>),
    Logout,
}

pub enum Answer {
    Value(Value),
    Seat(Ticket),
    Media(Ticket, Claim),
    List(Group, watch::Receiver<Entries>),
}

struct Pending {
    effect: Effect,
    answer: oneshot::Sender<Result<Answer>>,
}

/// A client is handed over only once the seats that it takes back all have their views.
struct Arrival {
    awaited: Option<BTreeSet<Text>>,
    done: oneshot::Sender<Result<()>>,
}

pub struct Session {
    pub channel: Channel,
    /// Woken when a handle has given the channel something to do.
    pub driver: Waker,
    pub identity: Identity,
    pending: BTreeMap<u64, Pending>,
    next_id: u64,
    seats: BTreeMap<Text, Seat>,
    /// The server numbers inputs from 0 at each seating, but a new seat starts here: an input that is still on
    /// its way from an earlier one would make the server ignore lower numbers.
    highest_seq: u64,
    lists: Lists,
    teller: Teller,
    arrival: Option<Arrival>,
    /// When the counts last started.
    began_at: Instant,
    is_logging_out: bool,
    /// Why it has ended, in words.
    ending: Option<String>,
}

impl Session {
    /// The receiver hears how the login went.
    pub fn new(options: Options, now: Instant) -> (Self, Events, oneshot::Receiver<Result<()>>) {
        let ((teller, events), (done, arrived)) = (Teller::new(), oneshot::channel());
        let session = Self {
            channel: Channel::new(options, now),
            driver: Waker::noop().clone(),
            identity: Identity::default(),
            pending: BTreeMap::new(),
            next_id: FIRST_REQUEST_ID,
            seats: BTreeMap::new(),
            highest_seq: 0,
            lists: Lists::default(),
            teller,
            arrival: Some(Arrival { awaited: None, done }),
            began_at: now,
            is_logging_out: false,
            ending: None,
        };
        (session, events, arrived)
    }

    pub fn seats(&self) -> &BTreeMap<Text, Seat> {
        &self.seats
    }

    pub fn seat(&mut self, ticket: &Ticket) -> Result<&mut Seat> {
        self.check_running()?;
        let seat = self.seats.get_mut(&ticket.room).filter(|seat| seat.honours(ticket));
        seat.ok_or_else(|| Error::new("denied", "you are no longer in this room"))
    }

    /// A request that could not even be made is answered in the same way as any other.
    pub fn request(
        &mut self,
        request: Result<Value>,
        effect: Effect,
        now: Instant,
    ) -> oneshot::Receiver<Result<Answer>> {
        let (id, (answer, receiver)) = (self.next_id, oneshot::channel());
        self.next_id += 1;
        self.is_logging_out |= matches!(effect, Effect::Logout);
        let pending = Pending { effect, answer };
        match request.and_then(|request| self.send(&wire::with_id(request, id), Kind::Request(Some(id)), now))
        {
            Ok(()) => drop(self.pending.insert(id, pending)),
            Err(error) => self.settle(pending, Err(error)),
        }
        if self.is_logging_out && self.channel.phase() != Phase::Open {
            self.end(None);
        }
        receiver
    }

    pub fn send(&mut self, request: &Value, kind: Kind, now: Instant) -> Result<()> {
        self.check_running()?;
        self.channel.send(request, kind, now)?;
        self.driver.wake_by_ref();
        Ok(())
    }

    pub fn send_unreliable(&mut self, request: &Value, now: Instant) -> Result<()> {
        self.check_running()?;
        self.channel.send_unreliable(request, now)?;
        self.driver.wake_by_ref();
        Ok(())
    }

    pub fn ask_for_media(
        &mut self,
        ticket: &Ticket,
        part: Part,
        stream: &str,
        request: Result<Value>,
        now: Instant,
    ) -> oneshot::Receiver<Result<Answer>> {
        match request.and_then(|request| Ok(self.seat(ticket)?.media.ask(part, stream, request))) {
            Ok(asking) => {
                self.request(Ok(asking.request.clone()), Effect::Media(ticket.clone(), asking), now)
            }
            Err(error) => self.request(Err(error), Effect::None, now),
        }
    }

    /// Gives its number. An input never waits for a link.
    pub fn input(&mut self, ticket: &Ticket, input: Value, now: Instant) -> Result<Option<u64>> {
        let is_open = self.channel.phase() == Phase::Open;
        let seat = self.seat(ticket)?;
        if !is_open || seat.is_stale {
            return Ok(None);
        }
        seat.seq += 1;
        let (seq, is_loose) = (seat.seq, seat.wants_datagrams());
        let request = wire::input(&ticket.room, seq, input, seat.seen);
        self.highest_seq = self.highest_seq.max(seq);
        match is_loose {
            true => self.channel.send_loose_input(&ticket.room, seq, &request, now)?,
            false => self.channel.send(&request, Kind::Perishable, now)?,
        }
        self.driver.wake_by_ref();
        Ok(Some(seq))
    }

    pub fn report(&mut self, error: Error) {
        self.teller.tell(Event::Error(error));
        self.end_if_unread();
    }

    /// Gives the channel an input, and acts on all that comes of it.
    pub fn handle(&mut self, input: impl FnOnce(&mut Channel)) {
        input(&mut self.channel);
        while let Some(news) = self.channel.poll_news().filter(|_| self.ending.is_none()) {
            match news {
                News::Message(message, number) => self.receive(message, number),
                News::Datagram { datagram, read } => self.receive_datagram(datagram, read),
                News::Media(frame) if let Some(seat) = self.seats.get(&frame.room) => {
                    seat.media.deliver(frame)
                }
                News::Media(_) => {}
                News::Began { login, unsent, at } => self.begin(login, &unsent, at),
                News::Dropped(_) | News::Ended(_) if self.is_logging_out => self.end(None),
                News::Dropped(cause) => {
                    self.seats.values_mut().for_each(Seat::note_drop);
                    self.teller.tell(Event::Reconnecting(cause));
                }
                News::Resumed => self.teller.tell(Event::Resumed { missed: false }),
                News::Ended(cause) => self.end(Some(cause)),
            }
            let is_complete =
                |arrival: &mut Arrival| arrival.awaited.as_ref().is_some_and(BTreeSet::is_empty);
            if let Some(arrival) = self.arrival.take_if(is_complete) {
                arrival.done.send(Ok(())).ok();
            }
            self.end_if_unread();
        }
    }

    /// Without a cause if the game asked for it.
    pub fn end(&mut self, cause: Option<Error>) {
        if self.ending.is_some() {
            return;
        }
        let why = cause.as_ref().map_or("the client was closed", Error::message).to_owned();
        self.ending = Some(why.clone());
        let unsent = self.channel.close();
        self.lists = Lists::default();
        let reason = if cause.is_some() { Reason::Disconnected } else { Reason::Left };
        for (room, _) in take(&mut self.seats) {
            self.teller.tell(Event::Left(Departure { room, reason, message: None }));
        }
        for (id, pending) in take(&mut self.pending) {
            let error = match unsent.contains(&id) {
                true => Error::new(Error::DISCONNECTED, format!("this was never sent: {why}")),
                false => Error::new(Error::OUTCOME_UNKNOWN, format!("no reply came: {why}")),
            };
            self.settle(pending, Err(error));
        }
        if let Some(arrival) = self.arrival.take() {
            arrival.done.send(Err(cause.clone().unwrap_or(Error::new(Error::DISCONNECTED, why)))).ok();
        }
        self.teller.finish(cause);
        self.driver.wake_by_ref();
    }

    fn end_if_unread(&mut self) {
        if let Some(overflow) = self.teller.overflow() {
            self.end(Some(overflow));
        }
    }

    pub fn check_running(&self) -> Result<()> {
        let closed = |why| Error::new(Error::DISCONNECTED, format!("this client is closed: {why}"));
        self.ending.as_ref().map_or(Ok(()), |why| Err(closed(why)))
    }

    fn begin(&mut self, login: Login, unsent: &BTreeSet<u64>, now: Instant) {
        self.identity.note(login.welcome);
        self.began_at = now;
        let rooms = BTreeSet::from_iter(login.rooms);
        if self.arrival.as_ref().is_none_or(|arrival| arrival.awaited.is_some()) {
            self.teller.tell(Event::Resumed { missed: true });
        }
        self.seats.values_mut().for_each(Seat::note_fresh_resume);
        for (room, _) in self.seats.extract_if(.., |room, _| !rooms.contains(room)) {
            self.teller.tell(Event::Left(Departure { room, reason: Reason::Lost, message: None }));
        }
        let orphans: Vec<_> = self.pending.extract_if(.., |id, _| !unsent.contains(id)).collect();
        for (_, pending) in orphans {
            let message = "no reply came: the server could not resume without a gap";
            self.settle(pending, Err(Error::new(Error::OUTCOME_UNKNOWN, message)));
        }
        if let Some(arrival) = &mut self.arrival {
            arrival.awaited = Some(rooms);
        }
        self.watch_again(now);
    }

    /// Changes may have been missed, and a crash makes the server forget who watched.
    fn watch_again(&mut self, now: Instant) {
        let is_asked_about = |group: &Group| {
            let mut effects = self.pending.values().map(|pending| &pending.effect);
            effects.any(|effect| matches!(effect, Effect::Watch(it) | Effect::Unwatch(it) if it == group))
        };
        for group in Vec::from_iter(self.lists.groups().filter(|group| !is_asked_about(group)).cloned()) {
            let request = wire::request("watch_rooms", [("group", group.as_deref().into())]);
            // With nobody to hear the reply, a refusal is told as an event.
            self.request(Ok(request), Effect::Watch(group), now);
        }
    }

    /// Once a room has given its seat back after a fresh resume. A refusal is told as an event.
    fn ask_again_for_media(&mut self, ticket: &Ticket) {
        for asking in self.seat(ticket).map(|seat| seat.media.ask_again()).unwrap_or_default() {
            self.request(Ok(asking.request.clone()), Effect::Media(ticket.clone(), asking), self.began_at);
        }
    }

    fn receive_datagram(&mut self, datagram: Datagram, read: u64) {
        match datagram {
            Datagram::Message(message) => {
                let is_current = |room| self.seats.get(room).is_some_and(|seat: &Seat| !seat.is_stale);
                if message.room.as_ref().is_none_or(is_current) {
                    self.teller.tell(Event::Message(message));
                }
            }
            Datagram::Moves { after, patch } => {
                if let Some(seat) = self.seats.get_mut(&patch.room).filter(|seat| !seat.is_stale) {
                    seat.take_moves(patch, after, read, &self.teller);
                }
            }
        }
    }

    fn receive(&mut self, message: Incoming, number: u64) {
        if let Incoming::Joined(Seating { room, .. }) | Incoming::Left(Departure { room, .. }) = &message
            && let Some(Arrival { awaited: Some(awaited), .. }) = &mut self.arrival
        {
            awaited.remove(room);
        }
        let teller = &self.teller;
        match message {
            Incoming::Reply { re, outcome } => {
                if let Some(pending) = self.pending.remove(&re) {
                    self.settle(pending, outcome);
                }
            }
            Incoming::Patch(patch) if let Some(seat) = self.seats.get_mut(&patch.room) => {
                patch.ack.into_iter().for_each(|ack| self.channel.settle_inputs(&patch.room, ack));
                seat.take_patch(patch, number, &self.identity.id, teller)
            }
            Incoming::Rules { room, rules } if let Some(seat) = self.seats.get(&room) => {
                seat.set_rules(rules, teller)
            }
            Incoming::Standing(standing) => {
                self.identity.standing.clone_from(&standing);
                teller.tell(Event::Standing(standing));
            }
            Incoming::Rooms(change) => {
                self.lists.apply(&change);
                teller.tell(Event::Rooms(change));
            }
            Incoming::Event(event) => teller.tell(event),
            Incoming::Joined(seating) if let Some(seat) = self.seats.get_mut(&seating.room) => {
                self.channel.settle_inputs(&seating.room, u64::MAX);
                seat.renew(seating, teller);
                let ticket = seat.ticket();
                self.ask_again_for_media(&ticket);
            }
            Incoming::Joined(seating) => {
                let room = self.sit(seating).room;
                self.teller.tell(Event::Joined { room });
            }
            Incoming::Left(departure) => self.depart(departure),
            Incoming::Error(error) => teller.tell(Event::Error(error)),
            Incoming::Patch(_) | Incoming::Rules { .. } | Incoming::Bye(_) | Incoming::Unknown => {}
        }
    }

    fn settle(&mut self, Pending { effect, answer }: Pending, outcome: Result<Value>) {
        let outcome = match effect {
            Effect::None => outcome.map(Answer::Value),
            Effect::Accept if outcome.as_ref().is_ok_and(|ok| ok["view"].is_null()) => {
                outcome.map(Answer::Value)
            }
            Effect::Join | Effect::Accept => {
                outcome.and_then(|ok| ok.parse()).map(|seating| Answer::Seat(self.sit(seating)))
            }
            // Something else may have ended the seat meanwhile, which serves as well.
            Effect::Leave(ticket) if self.seat(&ticket).is_err() => Ok(Answer::Value(Value::Null)),
            Effect::Leave(Ticket { room, .. }) => outcome
                .inspect(|_| self.depart(Departure { room, reason: Reason::Left, message: None }))
                .map(Answer::Value),
            Effect::Watch(group) => outcome.and_then(|ok| ok.parse()).map(|rooms| {
                let (list, change) = self.lists.renew(group.clone(), rooms);
                change.into_iter().for_each(|change| self.teller.tell(Event::Rooms(change)));
                Answer::List(group, list)
            }),
            Effect::Unwatch(group) => outcome.inspect(|_| self.lists.forget(&group)).map(Answer::Value),
            Effect::Media(ticket, asking) => {
                let claim = asking.claim.clone();
                if let Ok(seat) = self.seat(&ticket) {
                    seat.media.settle(asking, outcome.as_ref().err());
                    // A renewal may have waited for this request.
                    if outcome.is_err() && !seat.is_stale {
                        self.ask_again_for_media(&ticket);
                    }
                }
                outcome.map(|_| Answer::Media(ticket, claim))
            }
            Effect::Register => outcome.and_then(|ok| {
                self.identity.note(ok.parse()?);
                Ok(Answer::Value(ok))
            }),
            Effect::NewToken => {
                outcome.inspect(|ok| self.identity.token = ok["token"].parse().ok()).map(Answer::Value)
            }
            Effect::Revoke(token) => outcome.map(|ok| {
                self.identity.token.take_if(|own| token.is_none_or(|token| token == *own));
                Answer::Value(ok)
            }),
            Effect::Logout => {
                self.end(None);
                Ok(Answer::Value(Value::Null))
            }
        };
        if let Err(Err(unheard)) = answer.send(outcome) {
            self.teller.tell(Event::Error(unheard));
        }
    }

    fn sit(&mut self, seating: Seating) -> Ticket {
        let seat = Seat::new(seating, self.highest_seq);
        let ticket = seat.ticket();
        self.seats.insert(ticket.room.clone(), seat);
        ticket
    }

    fn depart(&mut self, departure: Departure) {
        if self.seats.remove(&departure.room).is_some() {
            self.channel.settle_inputs(&departure.room, u64::MAX);
            self.teller.tell(Event::Left(departure));
        }
    }
}
