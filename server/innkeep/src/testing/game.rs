//! One zone in memory: the server's own directory and rooms, on a clock that moves only when told to.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use innkeep_core::config::Name;
use innkeep_core::directory::{Directory, Handover, Ids, Order, Plan};
use innkeep_core::id::{RoomId, UserId};
use innkeep_core::protocol::Outgoing;
use innkeep_core::refusal::Refusal;
use innkeep_core::room::{Answer, Comeback, Input, Now, Opening, Question, Room, Ticket};
use innkeep_core::snapshot::Header;
use innkeep_core::value::Value;
use parking_lot::Mutex;
use rand::rngs::ChaCha12Rng;
use rand::{RngExt, SeedableRng};

use super::allowance::Allowance;
use super::journal::Journal;
use super::outside::Outside;
use super::player::{Link, Player};
use super::scratch::{Disk, Scratch};
use super::trial::Raised;
use crate::budget::{CpuBudget, Throttle};

/// `os.time()` as a test begins: the start of 2030, in UTC.
pub const START: Duration = Duration::from_secs(1_893_456_000);
const SECRETS_SALT: u64 = 0x5ec2e7;

struct Awake {
    room: Room,
    /// The clock's reading at room time 0.
    epoch: Duration,
}

pub struct Game {
    pub name: Name,
    pub directory: Directory,
    pub players: BTreeMap<UserId, Player>,
    pub journal: Journal,
    pub outside: Outside,
    pub clock: Duration,
    /// To the last intervention.
    pub answer: Option<Answer>,
    /// For tokens and join codes, which so change no room's chances.
    pub secrets: ChaCha12Rng,
    /// To the last question.
    verdict: Option<Result<Value, Refusal>>,
    rooms: BTreeMap<RoomId, Awake>,
    pub disk: Arc<Mutex<Disk>>,
    last_id: Arc<AtomicU64>,
    seeds: ChaCha12Rng,
    /// Scripts can keep each other busy for ever, with posts or timers.
    allowance: Allowance,
}

impl Game {
    pub fn start(name: Name, plan: Plan, disk: Arc<Mutex<Disk>>, seed: u64, allowance: Allowance) -> Self {
        let last_id = Arc::default();
        let mut game = Self {
            directory: Directory::new(name.clone(), plan, ids(&last_id)),
            name,
            players: BTreeMap::new(),
            journal: Journal::default(),
            outside: Outside::default(),
            clock: Duration::ZERO,
            answer: None,
            secrets: ChaCha12Rng::seed_from_u64(seed.rotate_left(32) ^ SECRETS_SALT),
            verdict: None,
            rooms: BTreeMap::new(),
            disk,
            last_id,
            seeds: ChaCha12Rng::seed_from_u64(seed),
            allowance,
        };
        game.prime_directory();
        game
    }

    fn prime_directory(&mut self) {
        self.directory.seed(self.secrets.random());
        self.directory.set_time(self.clock, START + self.clock);
    }

    /// Puts a question to the zone's room, from outside any login.
    pub fn ask(&mut self, question: Question) -> Result<Value, Raised> {
        self.directory.ask(Ticket(0), question)?;
        self.wait_for(|game| game.verdict.is_some());
        Ok(self.verdict.take().ok_or("no answer came")??)
    }

    fn now(&self, epoch: Duration) -> Now {
        Now { room: self.clock.saturating_sub(epoch), utc: START + self.clock }
    }

    pub fn player(&mut self, user: UserId) -> &mut Player {
        self.players.entry(user).or_default()
    }

    pub fn wake(&mut self, room: RoomId) {
        self.directory.wake(room);
        self.carry_out_orders();
    }

    fn carry_out_orders(&mut self) {
        while let Some(order) = self.directory.poll_order().filter(|_| !self.allowance.is_spent()) {
            self.carry_out(order);
        }
    }

    /// Works on a room if it is awake, and then takes what it has to say.
    pub fn visit<R>(&mut self, id: RoomId, work: impl FnOnce(&mut Room, Now) -> R) -> Option<R> {
        let now = self.now(self.rooms.get(&id)?.epoch);
        let room = &mut self.rooms.get_mut(&id)?.room;
        let result = work(room, now);
        self.journal.take_from(id, room, self.clock);
        let flushes: Vec<_> = std::iter::from_fn(|| room.poll_flush()).collect();
        for mut flush in flushes {
            flush.deliveries.into_iter().for_each(|(user, outgoing)| self.deliver(user, outgoing));
            flush.reports.into_iter().for_each(|report| self.directory.report(id, report));
            self.answer = flush.answers.pop().map(|(_, answer)| answer).or(self.answer.take());
        }
        Some(result)
    }

    pub fn tell(&mut self, room: RoomId, input: Input) {
        self.visit(room, |room, now| room.handle(now, input));
    }

    fn deliver(&mut self, user: UserId, outgoing: Arc<Outgoing>) {
        self.players.get_mut(&user).into_iter().for_each(|player| player.receive(outgoing.clone()));
    }

    /// Does all that is left to do at this moment, without waiting for any room's next flush.
    pub fn settle(&mut self) {
        self.run_until(self.clock);
    }

    /// Settles, and lets time pass only if what is wanted may be deferred to another server's answer.
    pub fn wait_for(&mut self, mut has_come: impl FnMut(&mut Self) -> bool) {
        self.settle();
        while let Some(due) = self.outside.next_due()
            && !(has_come(self) || self.journal.has_errors() || self.allowance.is_spent())
        {
            self.run_until(due);
        }
    }

    /// Stops early, at that moment, if a script has an error.
    pub fn run_until(&mut self, mut end: Duration) {
        while !self.allowance.is_spent() {
            if self.journal.has_errors() {
                end = self.clock;
            }
            if let Some(order) = self.directory.poll_order() {
                self.carry_out(order);
            } else if let Some((room, call, answer)) = self.outside.take_due(self.clock) {
                self.directory.answer_call(room, call, answer);
            } else if let Some((due, room)) = self.next_due().filter(|&(due, _)| due <= end) {
                self.clock = self.clock.max(due);
                self.directory.set_time(self.clock, START + self.clock);
                match room {
                    Some(room) => drop(self.visit(room, Room::advance)),
                    None => self.directory.wake_due(self.clock),
                }
            } else {
                self.clock = end;
                self.directory.set_time(self.clock, START + self.clock);
                if !self.flush_all() && self.next_due().is_none_or(|(due, _)| due > end) {
                    return;
                }
            }
        }
    }

    /// Without a room if it is the directory's, or another server's answer.
    fn next_due(&self) -> Option<(Duration, Option<RoomId>)> {
        let awake = self
            .rooms
            .iter()
            .filter_map(|(&id, awake)| Some((awake.epoch + awake.room.next_wake()?, Some(id))));
        let others = [self.directory.next_alarm(), self.outside.next_due()];
        awake.chain(others.into_iter().flatten().map(|due| (due, None))).min()
    }

    /// Returns whether that gave the directory anything to do.
    fn flush_all(&mut self) -> bool {
        for room in Vec::from_iter(self.rooms.keys().copied()) {
            self.tell(room, Input::Flush);
        }
        self.directory.poll_order().map(|order| self.carry_out(order)).is_some()
    }

    fn carry_out(&mut self, order: Order) {
        match order {
            Order::Open { opening, .. } => {
                let (id, epoch) = (opening.id, self.clock);
                let (opening, store) = (Opening { epoch, ..*opening }, Box::new(Scratch::new(&self.disk)));
                let room = Room::open(opening, store, budget(), self.seeds.random(), self.now(epoch));
                self.admit(id, Awake { room, epoch });
            }
            Order::Restore { room, comeback, header } => self.restore(room, comeback, *header),
            Order::Tell(room, input) => self.tell(room, input),
            Order::Update(room, setup) => drop(self.visit(room, |room, now| room.update(now, setup))),
            Order::Forget(room) => drop(self.rooms.remove(&room)),
            Order::Discard(room) => drop(self.disk.lock().rooms.remove(&room)),
            Order::Send(user, event) => self.deliver(user, Outgoing::new(event)),
            Order::LoggedOut(user, last_word) => {
                last_word.into_iter().for_each(|event| self.deliver(user, Outgoing::new(event)));
                if let Some(player) = self.players.get_mut(&user) {
                    player.link = Link::LoggedOut;
                    player.views.clear();
                }
            }
            Order::Share(users, outgoing) => {
                users.into_iter().for_each(|user| self.deliver(user, outgoing.clone()))
            }
            Order::Fetch { room, call, request } => {
                self.outside.fetch(&self.directory.plan().config, self.clock, room, call, request)
            }
            Order::Answer(_, verdict) => self.verdict = Some(verdict),
            Order::Warn(message) => self.journal.warn(self.clock, message),
            Order::LoggedIn(_)
            | Order::Rights(..)
            | Order::Recall(_)
            | Order::Seat(..)
            | Order::Unseat(..) => {}
        }
    }

    fn admit(&mut self, id: RoomId, awake: Awake) {
        self.rooms.insert(id, awake);
        self.visit(id, |_, _| ());
    }

    fn restore(&mut self, id: RoomId, comeback: Comeback, header: Header) {
        let (parts, epoch) = (self.disk.lock().rooms.get(&id).cloned().unwrap_or_default(), comeback.epoch);
        let store = Box::new(Scratch::new(&self.disk));
        match Room::restore(&parts, comeback, store, budget(), self.seeds.random(), self.now(epoch)) {
            Ok(room) => self.admit(id, Awake { room, epoch }),
            Err(error) => {
                self.journal.fail(self.clock, format!("the room {id} could not come back: {error}"));
                self.directory.strand(header, error.to_string());
            }
        }
    }

    /// Stops as at Ctrl-C, and starts again with `plan`.
    pub fn restart(&mut self, plan: Plan) {
        self.players.values_mut().for_each(Player::lose_link);
        self.directory.stop();
        self.settle();
        self.directory.save_rooms();
        self.carry_out_orders();
        self.boot(plan, Some(self.directory.handover()));
    }

    pub fn crash(&mut self) {
        let logged_in = self.players.values_mut().filter(|player| !matches!(player.link, Link::LoggedOut));
        logged_in.for_each(|player| player.link = Link::Crashed);
        self.boot(self.directory.plan().clone(), None);
    }

    fn boot(&mut self, plan: Plan, handover: Option<Handover>) {
        self.rooms.clear();
        self.outside.under_way.clear();
        let headers = self.disk.lock().rooms.values().flat_map(Header::read).collect();
        self.directory = Directory::restore(self.name.clone(), plan, ids(&self.last_id), headers, handover);
        self.prime_directory();
    }
}

fn ids(last: &Arc<AtomicU64>) -> Ids {
    let last = last.clone();
    Box::new(move || Ok(last.fetch_add(1, Ordering::Relaxed) + 1))
}

fn budget() -> Box<CpuBudget> {
    Box::new(CpuBudget::new(Throttle::default()))
}
