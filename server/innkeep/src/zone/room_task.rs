//! Drives one room: feeds it mail and the time, and lets its flushes out once the store has caught up.

use std::collections::{HashMap, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use innkeep_core::config::Name;
use innkeep_core::id::{RoomId, UserId};
use innkeep_core::protocol::{Event, RequestId};
use innkeep_core::refusal::{Refusal, quoted};
use innkeep_core::room::{Answer, Flush, Input, Level, LogLine, Now, Opening, Report, Room, Ticket};
use innkeep_core::value::Text;
use innkeep_store::Durable;
use tokio::sync::{oneshot, watch};
use tokio::time::{Instant, sleep};
use tracing::{error, info, warn};

use super::mailbox::{self, Inbox};
use super::troubles::Patient;
use super::visit::Purpose;
use super::{Mail, Mailbox, Zone};
use crate::budget::CpuBudget;
use crate::session::Peer;

/// A turn takes mail for this long at most, before ticks, flushes and other rooms get theirs.
const MAX_TURN: Duration = Duration::from_millis(2);
/// With this many flushes waiting for the disk, the room stands still until it catches up.
const MAX_HELD_FLUSHES: usize = 1024;
/// So that a script which closes its room in `on_create` does not spin.
const REOPEN_PAUSE: Duration = Duration::from_millis(250);

struct Driver {
    zone: Arc<Zone>,
    id: RoomId,
    name: Text,
    opened_at: Instant,
    peers: HashMap<UserId, Arc<Peer>>,
    held: VecDeque<Flush>,
    /// For log lines, which may outlive the script.
    extension: Option<Name>,
    /// Who is owed an answer, should the room panic.
    asking: Option<(Arc<Peer>, RequestId)>,
    /// Operators who wait for an answer.
    visitors: Vec<(Ticket, oneshot::Sender<Answer>)>,
    last_ticket: u64,
    reported_closed: bool,
    was_troubled: bool,
}

pub(super) fn spawn(zone: Arc<Zone>, opening: Opening, again: bool) -> Mailbox {
    let (mailbox, inbox) = mailbox::new();
    let facilities = zone.facilities.clone();
    // A relay room never runs a script, and is cheapest on the threads that have its sockets.
    let is_relay = !opening.is_zone && opening.setup.config.extension.is_none();
    let runtime = if is_relay { &facilities.network } else { &facilities.scripts };
    facilities.room_tasks.spawn_on(run(zone, opening.into(), again, inbox), runtime);
    mailbox
}

async fn run(zone: Arc<Zone>, opening: Box<Opening>, again: bool, mut inbox: Inbox) {
    let facilities = zone.facilities.clone();
    // The network threads keep time, since a script thread may be too busy to.
    let mut alarm = {
        let _network = facilities.network.enter();
        Box::pin(sleep(REOPEN_PAUSE))
    };
    if again {
        alarm.as_mut().await;
    }
    let mut driver = Driver {
        id: opening.id,
        name: opening.name.clone(),
        opened_at: Instant::now(),
        peers: HashMap::new(),
        held: VecDeque::new(),
        extension: opening.setup.config.extension.clone(),
        asking: None,
        visitors: Vec::new(),
        last_ticket: 0,
        reported_closed: false,
        was_troubled: false,
        zone,
    };
    let (store, budget) =
        (facilities.database.store(&driver.zone.name), CpuBudget::new(facilities.throttle.clone()));
    let mut room = Room::open(*opening, store, Box::new(budget), rand::random(), driver.now());
    inbox.show_version(room.extension().map(|extension| extension.version));
    let mut durable = facilities.database.durable();

    loop {
        driver.collect(&mut room, &mut durable, &inbox);
        if driver.reported_closed {
            break;
        }
        let may_run = driver.held.len() < MAX_HELD_FLUSHES;
        let wake_at = room.next_wake().filter(|_| may_run).map(|time| driver.opened_at + time);
        let mail = if wake_at.is_some_and(|time| time <= Instant::now()) {
            tokio::task::yield_now().await;
            inbox.try_next()
        } else {
            wake_at.into_iter().for_each(|time| alarm.as_mut().reset(time));
            tokio::select! {
                biased;
                Ok(()) = durable.changed(), if !driver.held.is_empty() => continue,
                Some(mail) = inbox.next(), if may_run => Some(mail),
                () = &mut alarm, if wake_at.is_some() => None,
                else => break,
            }
        };
        let used_whole_turn =
            catch_unwind(AssertUnwindSafe(|| driver.take_turn(&mut room, mail, &mut inbox)));
        match used_whole_turn {
            Ok(false) => {}
            Ok(true) => {
                driver.collect(&mut room, &mut durable, &inbox);
                tokio::task::yield_now().await;
            }
            Err(_) => {
                error!(zone = %driver.zone.name, room = %driver.id, "the room is closed after a fault in the server");
                if let Some((peer, id)) = driver.asking.take() {
                    peer.send(Event::refusal(id, Refusal::script_error()));
                }
                room.abandon();
            }
        }
    }
    inbox.close();
    while let Some(mail) = inbox.try_next() {
        driver.hand_in(&mut room, mail, &inbox);
    }
}

impl Driver {
    fn now(&self) -> Now {
        Now { room: self.opened_at.elapsed(), utc: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default() }
    }

    /// Returns whether it ran out of time, and so should let other rooms go first.
    fn take_turn(&mut self, room: &mut Room, mut mail: Option<Mail>, inbox: &mut Inbox) -> bool {
        let began = Instant::now();
        while let Some(next) = mail {
            self.hand_in(room, next, inbox);
            mail = if began.elapsed() < MAX_TURN { inbox.try_next() } else { None };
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

    fn hand_in(&mut self, room: &mut Room, mail: Mail, inbox: &Inbox) {
        match mail {
            Mail::Request { peer, user, id, request } if room.has_member(user) => {
                self.asking = Some((peer, id));
                room.handle(self.now(), Input::Request { user, id, request });
                self.asking = None;
            }
            Mail::Request { peer, id, .. } => peer.send(Event::refusal(id, Refusal::not_a_member())),
            Mail::Join(arrival, peer) => {
                self.peers.insert(arrival.user, peer);
                room.handle(self.now(), Input::Join(arrival));
            }
            Mail::Input(Input::Post { name, .. }) if room.is_closed() => {
                self.zone.warn(format_args!(
                    "the post {} was not delivered: {} has closed",
                    quoted(&name),
                    self.id
                ));
            }
            Mail::Input(input) => room.handle(self.now(), input),
            Mail::Visit(visit) => match visit.claim().filter(|_| !room.is_closed()) {
                Some(Purpose::Look(look)) => look(room, self.now().room),
                Some(Purpose::Intervene(intervention, reply)) => {
                    self.last_ticket += 1;
                    let ticket = Ticket(self.last_ticket);
                    self.visitors.push((ticket, reply));
                    room.handle(self.now(), Input::Intervene(ticket, intervention.into()));
                }
                None => {}
            },
            Mail::Update(setup) => {
                self.extension.clone_from(&setup.config.extension);
                room.update(self.now(), *setup);
                inbox.show_version(room.extension().map(|extension| extension.version));
            }
        }
    }

    /// Takes what the room has to say, and sends as much of it as is on disk.
    fn collect(&mut self, room: &mut Room, durable: &mut watch::Receiver<Durable>, inbox: &Inbox) {
        // A copy: the borrow holds up the store's flusher, for which the holder of the zone's lock may wait.
        let durable = *durable.borrow_and_update();
        while let Some(line) = room.poll_log() {
            self.log(&line);
        }
        let tally = room.take_tally();
        self.zone.meters.ran(tally);
        inbox.add_handler_time(tally.time);
        while let Some(symptom) = room.poll_symptom() {
            let (zone, extension) = (&self.zone.name, self.extension.as_ref());
            let patient = Patient { zone, room: self.id, name: &self.name, extension };
            self.zone.troubles.note(patient, symptom, Instant::now().into_std());
            self.was_troubled = true;
        }
        self.held.extend(std::iter::from_fn(|| room.poll_flush()));
        while let Some(mut flush) =
            self.held.pop_front_if(|flush| flush.waits_for <= durable.up_to || durable.failed)
        {
            if flush.waits_for > durable.up_to {
                flush.disown();
            }
            let answers = std::mem::take(&mut flush.answers);
            for user in self.release(flush) {
                room.handle(self.now(), Input::Lagging(user));
            }
            for (ticket, answer) in answers {
                if let Some((_, reply)) = self.visitors.extract_if(.., |(held, _)| *held == ticket).next() {
                    reply.send(answer).ok();
                }
            }
        }
    }

    /// Returns the members who are lagging.
    fn release(&mut self, Flush { deliveries, reports, .. }: Flush) -> Vec<UserId> {
        let deliver = || {
            let lagging = deliveries.chunk_by(|a, b| a.0 == b.0).filter_map(|events| {
                let user = events[0].0;
                self.peers
                    .get(&user)?
                    .deliver(user, events.iter().map(|(_, outgoing)| &**outgoing))
                    .then_some(user)
            });
            lagging.collect()
        };
        if reports.is_empty() {
            return deliver();
        }
        self.reported_closed |= reports.iter().any(|report| matches!(report, Report::Closed));
        let as_gone = |report: &Report| {
            if let Report::Left(user) | Report::Refused(user, _) = *report { Some(user) } else { None }
        };
        let gone: Vec<UserId> = reports.iter().filter_map(as_gone).collect();
        // Under the zone's lock, so that a client who sees a seat come free finds it free.
        let lagging = self.zone.direct(|directory| {
            let lagging = deliver();
            reports.into_iter().for_each(|report| directory.report(self.id, report));
            lagging
        });
        gone.iter().for_each(|user| drop(self.peers.remove(user)));
        lagging
    }

    fn log(&self, LogLine { level, message, user, place }: &LogLine) {
        let zone = self.zone.name.as_str();
        let room = (self.id != innkeep_core::directory::ZONE_ROOM).then(|| self.id.to_string());
        let (user, extension) = (user.map(|user| user.to_string()), self.extension.as_deref());
        let (file, line) = place.as_ref().map(|(file, line)| (file.as_str(), *line)).unzip();
        match level {
            Level::Info => info!(zone, room, user, extension, file, line, "{message}"),
            Level::Warn => warn!(zone, room, user, extension, file, line, "{message}"),
            Level::Error => error!(zone, room, user, extension, file, line, "{message}"),
        }
    }
}

/// If the task ends any other way, even by a panic, the directory still takes its seats back.
impl Drop for Driver {
    fn drop(&mut self) {
        if self.was_troubled {
            self.zone.troubles.room_closed(self.id);
        }
        if std::thread::panicking() && !self.reported_closed {
            self.zone.direct(|directory| directory.report(self.id, Report::Closed));
        }
    }
}
