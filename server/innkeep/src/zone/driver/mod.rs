//! Drives one room: feeds it mail and the time.

mod output;
mod routes;

use std::collections::{HashMap, VecDeque};
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use innkeep_core::config::RoomConfig;
use innkeep_core::directory::LiveRoom;
use innkeep_core::id::{RoomId, UserId};
use innkeep_core::protocol::{Event, RequestId};
use innkeep_core::refusal::{Refusal, quoted};
use innkeep_core::replay::Recorded;
use innkeep_core::room::{Answer, Call, Flush, Input, Now, Report, Setup, Ticket};
use innkeep_core::value::Text;
use tokio::sync::{mpsc, oneshot};
use tokio::time::Instant;
use tracing::error;

use super::dozing::Dozing;
use super::mailbox::{INPUT_BATCH, Inbox, Muster};
use super::visit::Purpose;
use super::{Mail, Tiding, Zone};
use crate::session::Peer;
use crate::wall_clock;

/// A turn takes mail for this long at most, before ticks, flushes and other rooms get theirs.
const MAX_TURN: Duration = Duration::from_millis(2);
/// With this many flushes waiting for the disk, the room stands still until it catches up.
const MAX_HELD_FLUSHES: usize = 1024;

pub(super) struct Driver {
    zone: Arc<Zone>,
    pub id: RoomId,
    name: Text,
    /// What the zone's clock read at room time 0.
    epoch: Duration,
    /// The latest room time that the room has been told.
    pub time: Duration,
    pub peers: HashMap<UserId, Arc<Peer>>,
    held: VecDeque<Flush>,
    routes: routes::Routes,
    config: Arc<RoomConfig>,
    /// What the directory was last told.
    is_idle: bool,
    /// Kept by a room that has closed, until its task ends.
    muster: Option<Box<Muster>>,
    /// Who is owed an answer, should the room panic.
    asking: Option<(Arc<Peer>, RequestId)>,
    /// Operators who wait for an answer.
    visitors: Vec<(Ticket, oneshot::Sender<Answer>)>,
    last_ticket: u64,
    /// Dropped once no flush is held.
    receipt: Option<mpsc::Sender<Infallible>>,
    dozing: Dozing,
    /// The directory knows that the room has closed, or is on disk alone.
    pub has_ended: bool,
    /// The room has panicked, and is to come back from its snapshot.
    pub is_left_on_disk: bool,
    was_troubled: bool,
}

impl Driver {
    pub fn new(zone: Arc<Zone>, id: RoomId, name: Text, setup: &Setup, epoch: Duration) -> Self {
        Self {
            zone,
            id,
            name,
            epoch,
            time: Duration::ZERO,
            peers: HashMap::new(),
            held: VecDeque::new(),
            routes: Default::default(),
            config: setup.config.clone(),
            is_idle: false,
            muster: None,
            asking: None,
            visitors: Vec::new(),
            last_ticket: 0,
            receipt: None,
            dozing: Dozing::default(),
            has_ended: false,
            is_left_on_disk: false,
            was_troubled: false,
        }
    }

    pub fn now(&mut self) -> Now {
        self.time = self.time.max(self.zone.clock.now().saturating_sub(self.epoch));
        Now { room: self.time, utc: wall_clock::utc() }
    }

    pub fn may_run(&self) -> bool {
        self.held.len() < MAX_HELD_FLUSHES
    }

    pub fn waits_for_disk(&self) -> bool {
        !self.held.is_empty()
    }

    pub fn next_wake(&self, room: &Recorded) -> Option<Instant> {
        let clock = &self.zone.clock;
        let own = room.next_wake().map(|time| clock.instant_of(self.epoch + time));
        own.into_iter()
            .chain(self.dozing.ends_at())
            .chain(self.routes.due)
            .min()
            .filter(|_| !clock.is_stopped())
    }

    /// Returns whether it ran out of time, and so should let other rooms go first. Heavy mail is taken only if
    /// it comes first.
    pub fn take_turn(&mut self, room: &mut Recorded, mut mail: Option<Mail>, inbox: &mut Inbox) -> bool {
        let began = Instant::now();
        let mut inputs = 0;
        while let Some(next) = mail {
            // Inputs that were left to wait for this turn must not miss their tick for it.
            let has_waited = next.is_for_next_tick() && inputs < INPUT_BATCH;
            inputs += usize::from(has_waited);
            self.hand_in(room, next, inbox);
            mail = if has_waited || began.elapsed() < MAX_TURN { inbox.try_next() } else { None };
            if mail.as_ref().is_some_and(Mail::is_heavy) {
                inbox.put_back(mail.take());
            }
        }
        if self.zone.clock.is_stopped() {
            return began.elapsed() >= MAX_TURN;
        }
        if self.dozing.ends_at().is_some_and(|time| time <= began) {
            self.dozing.is_idle = false;
            self.is_idle = true;
            self.zone.tell_directory(self.id, Tiding::Report(Report::Idle));
        }
        // Timers get a share of their own, so that a stream of mail cannot starve them.
        let (now, timers_began) = (self.now(), Instant::now());
        let mut step_began = timers_began;
        loop {
            let (ticked, ended) = (room.advance(now), Instant::now());
            if ticked {
                self.zone.meters.ticked(ended - step_began);
            }
            if room.next_wake().is_none_or(|time| time > now.room) || ended - timers_began >= MAX_TURN {
                return ended - began >= MAX_TURN;
            }
            step_began = ended;
        }
    }

    fn hand_in(&mut self, room: &mut Recorded, mail: Mail, inbox: &Inbox) {
        match mail {
            mail if room.is_closed() => self.refuse(mail),
            Mail::Request { peer, user, id, request } if room.has_member(user) => {
                self.asking = Some((peer, id));
                room.handle(self.now(), Input::Request { user, id, request });
                self.asking = None;
            }
            Mail::Request { .. } | Mail::Halt => self.refuse(mail),
            Mail::Join(arrival, peer) => {
                self.peers.insert(arrival.user, peer);
                room.handle(self.now(), Input::Join(arrival));
            }
            Mail::Input(input) => {
                match input {
                    Input::Post { .. } => self.dozing.used(),
                    Input::Resume { user, fresh: true } => {
                        self.held.iter_mut().for_each(|flush| flush.discard_for(user))
                    }
                    _ => {}
                }
                room.handle(self.now(), input);
            }
            Mail::Settle(receipt) => {
                self.receipt = Some(receipt);
                room.handle(self.now(), Input::Flush);
            }
            Mail::Visit(visit) => match visit.claim() {
                Some(Purpose::Look(look)) => {
                    self.dozing.looked_at();
                    look(room, self.now().room);
                }
                Some(Purpose::Stay(reply)) => {
                    self.dozing.visited();
                    reply.send(()).ok();
                }
                Some(Purpose::Intervene(intervention, reply)) => {
                    self.last_ticket += 1;
                    let ticket = Ticket(self.last_ticket);
                    self.visitors.push((ticket, reply));
                    room.handle(self.now(), Input::Intervene(ticket, intervention.into()));
                }
                None => {}
            },
            Mail::Muster(muster) => {
                for call in
                    room.pending_calls().into_iter().filter(|call| !muster.waiting_calls.contains(call))
                {
                    room.handle(self.now(), Input::Answer { call, answer: Call::interrupted() });
                }
                if room.is_closed() {
                    return self.refuse(Mail::Muster(muster));
                }
                let (config, is_idle) = (self.config.clone(), self.is_idle);
                muster.reply.send(LiveRoom { header: room.header(), config, is_idle }).ok();
            }
            Mail::Update(setup) => {
                self.config = setup.config.clone();
                room.update(self.now(), *setup);
                inbox.show_version(room.extension().map(|extension| extension.version));
            }
        }
    }

    /// For mail that the room cannot take. The directory deals with joins, and visitors see it gone.
    fn refuse(&mut self, mail: Mail) {
        match mail {
            Mail::Request { peer, id, .. } => peer.send(Event::refusal(id, Refusal::not_a_member())),
            Mail::Input(Input::Post { name, .. }) => {
                let (name, room) = (quoted(&name), self.id);
                self.zone.warn(format_args!("the post {name} was not delivered: {room} is not running"));
            }
            Mail::Settle(receipt) => self.receipt = Some(receipt),
            Mail::Muster(muster) => self.muster = Some(muster),
            _ => {}
        }
    }

    /// At the task's end. Returns whether a new setup was among the mail.
    pub fn turn_away(&mut self, inbox: &mut Inbox) -> bool {
        let mut missed_update = false;
        inbox.close();
        while let Some(mail) = inbox.try_next() {
            missed_update |= matches!(mail, Mail::Update(_));
            self.refuse(mail);
        }
        self.receipt = None;
        missed_update
    }

    /// After a panic.
    pub fn abandon(&mut self, room: &mut Recorded) {
        error!(zone = %self.zone.name, room = %self.id, "the room is closed after a fault in the server");
        if let Some((peer, id)) = self.asking.take() {
            peer.send(Event::refusal(id, Refusal::script_error()));
        }
        self.is_left_on_disk = room.is_persistent();
        room.abandon();
    }
}

/// If the task ends any other way, even by a panic, the directory still takes its seats back.
impl Drop for Driver {
    fn drop(&mut self) {
        if self.was_troubled {
            self.zone.troubles.room_closed(self.id);
        }
        if std::thread::panicking() && !self.has_ended {
            self.zone.tell_directory(self.id, Tiding::Report(Report::Closed));
        }
    }
}
