//! A zone in memory: a directory, real rooms without scripts, a disk, and mail in a seeded random order.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use innkeep_core::budget::Budget;
use innkeep_core::config::{Name, ZoneFile};
use innkeep_core::directory::{Directory, Handover, Ids, Order, Plan};
use innkeep_core::extension::Version;
use innkeep_core::id::{ResumeKey, RoomId, UserId};
use innkeep_core::protocol::{Event, JoinTarget};
use innkeep_core::refusal::Refusal;
use innkeep_core::room::{Flush, Input, Now, Room, Setup};
use innkeep_core::snapshot::{Header, Parts, Save};
use innkeep_core::store::{Commit, Page, Store, StoreError};
use innkeep_core::value::{Text, Value};
use rand::rngs::ChaCha8Rng;
use rand::seq::IteratorRandom;
use rand::{RngExt, SeedableRng};

/// It has each commit at once.
#[derive(Clone, Default)]
pub struct Disk(Arc<Mutex<BTreeMap<RoomId, Parts>>>);

impl Disk {
    pub fn headers(&self) -> Vec<Header> {
        self.0.lock().unwrap().values().map(|parts| Header::read(parts).unwrap()).collect()
    }
}

impl Store for Disk {
    /// Everyone here is a guest of whom nothing is stored.
    fn get(&mut self, _: &str, _: &str) -> Result<Value, StoreError> {
        Ok(Value::Null)
    }
    fn set(&mut self, _: &str, _: &str, _: &Value) -> Result<(), StoreError> {
        unreachable!()
    }
    fn list(&mut self, _: &str, _: Page) -> Result<Vec<(Text, Value)>, StoreError> {
        unreachable!()
    }
    fn insist(&mut self) {}
    fn stage_room(&mut self, room: RoomId, save: Save) -> Result<(), StoreError> {
        let mut rooms = self.0.lock().unwrap();
        save.apply_to(rooms.entry(room).or_default());
        rooms.retain(|_, parts| !parts.is_empty());
        Ok(())
    }
    fn commit(&mut self) -> Result<Commit, StoreError> {
        Ok(Commit(0))
    }
    fn discard(&mut self) -> Commit {
        Commit(0)
    }
}

/// Rooms without scripts use no budget.
struct Unused;

impl Budget for Unused {
    fn start(&mut self, _: Version, _: &str, _: Option<UserId>, _: Duration) -> bool {
        unreachable!()
    }
    fn is_spent(&mut self) -> bool {
        unreachable!()
    }
    fn finish(&mut self, _: bool) -> Duration {
        unreachable!()
    }
}

pub struct Running {
    pub room: Room,
    pub mail: VecDeque<Result<Input, Setup>>,
    held: VecDeque<Flush>,
    epoch: Duration,
}

pub struct Zone {
    pub rng: ChaCha8Rng,
    pub directory: Directory,
    pub rooms: BTreeMap<RoomId, Running>,
    pub disk: Disk,
    pub online: BTreeSet<UserId>,
    /// How many answers each request has had.
    pub answers: Vec<usize>,
    /// The room and name of each post that a room has been handed.
    pub posts: Vec<(RoomId, Text)>,
    /// The events that belong to no room.
    pub news: Vec<Value>,
    clock: Duration,
    last_id: Arc<AtomicU64>,
}

pub fn plan(text: &str) -> Plan {
    Plan { config: ZoneFile::parse("z.toml", text.as_bytes()).unwrap().config, ..Plan::default() }
}

fn ids(last: &Arc<AtomicU64>) -> Ids {
    let last = last.clone();
    Box::new(move || Ok(last.fetch_add(1, Ordering::Relaxed) + 1))
}

fn now(clock: Duration, epoch: Duration) -> Now {
    Now { room: clock - epoch, utc: clock }
}

impl Zone {
    pub fn new(text: &str, seed: u64) -> Self {
        let (rng, last_id) = (ChaCha8Rng::seed_from_u64(seed), Arc::default());
        let directory = Directory::new(Name::new("z").unwrap(), plan(text), ids(&last_id));
        let (rooms, disk, online, answers, posts, news, clock) = Default::default();
        let mut zone = Self { rng, directory, rooms, disk, online, answers, posts, news, clock, last_id };
        zone.carry_out();
        zone
    }

    pub fn next_request(&mut self) -> Option<i64> {
        self.answers.push(0);
        Some(self.answers.len() as i64 - 1)
    }

    pub fn login(&mut self, name: &str) -> Result<UserId, Refusal> {
        let (id, key) = (self.next_request(), ResumeKey(self.rng.random()));
        let user = self.directory.login(id, Some(name), Value::Null, key);
        user.inspect_err(|refusal| self.hear(&Event::refusal(id, refusal.clone())))
    }

    pub fn join(&mut self, user: UserId, target: JoinTarget) {
        let id = self.next_request();
        self.directory.join(user, id, target, Value::empty_map());
    }

    fn hear(&mut self, event: &Event) {
        if let Event::Reply { re, .. } | Event::Refused { re, .. } = *event {
            self.answers[re as usize] += 1;
        } else if let Event::News(news) = event {
            self.news.push(news.clone());
        }
    }

    fn run(&mut self, id: RoomId, mut room: Room, epoch: Duration) {
        let held = std::iter::from_fn(|| room.poll_flush()).collect();
        let twin = self.rooms.insert(id, Running { room, mail: VecDeque::new(), held, epoch });
        assert!(twin.is_none(), "{id} runs twice");
    }

    pub fn carry_out(&mut self) {
        while let Some(order) = self.directory.poll_order() {
            let (disk, budget) = (Box::new(self.disk.clone()), Box::new(Unused));
            match order {
                Order::Open { mut opening, .. } => {
                    let (id, epoch) = (opening.id, self.clock);
                    opening.epoch = epoch;
                    self.run(id, Room::open(*opening, disk, budget, [0; 32], now(epoch, epoch)), epoch);
                }
                Order::Restore { room, comeback, .. } => {
                    let (parts, epoch) = (self.disk.0.lock().unwrap()[&room].clone(), comeback.epoch);
                    let restored =
                        Room::restore(&parts, comeback, disk, budget, [0; 32], now(self.clock, epoch));
                    self.run(room, restored.unwrap(), epoch);
                }
                Order::Discard(room) => drop(self.disk.0.lock().unwrap().remove(&room)),
                Order::Tell(room, input) => {
                    if let Some(running) = self.rooms.get_mut(&room) {
                        running.mail.push_back(Ok(input));
                    }
                }
                Order::Update(room, setup) => self.rooms.get_mut(&room).unwrap().mail.push_back(Err(setup)),
                Order::Forget(room) => drop(self.rooms.remove(&room)),
                Order::Send(_, event) => self.hear(&event),
                Order::LoggedIn(user) | Order::Recall(user) => drop(self.online.insert(user)),
                Order::LoggedOut(user, last_word) => {
                    let is_ghost = self.rooms.values().any(|running| running.room.has_member(user));
                    assert!(!is_ghost, "{user} is a ghost");
                    self.online.remove(&user);
                    last_word.iter().for_each(|event| self.hear(event));
                }
                Order::Share(users, outgoing) => users.iter().for_each(|_| self.hear(&outgoing.event)),
                Order::Seat(..) | Order::Unseat(..) | Order::Warn(_) | Order::Rights(..) => {}
                Order::Fetch { .. } | Order::Answer(..) => panic!("no room here has a script"),
            }
        }
    }

    /// One room takes a letter, follows the clock, or has a flush released. Returns whether any had work left.
    pub fn work(&mut self) -> bool {
        self.carry_out();
        let clock = self.clock;
        let has_work = |running: &Running| {
            let is_due = running.room.next_wake().is_some_and(|time| running.epoch + time <= clock);
            !running.mail.is_empty() || !running.held.is_empty() || is_due
        };
        let busy = self.rooms.iter_mut().filter(|(_, running)| has_work(running));
        let Some((&id, running)) = busy.choose(&mut self.rng) else { return false };
        let now = now(clock, running.epoch);
        match self.rng.random_range(0..3) {
            0 => match running.mail.pop_front() {
                Some(Ok(input)) => {
                    if let Input::Post { name, .. } = &input
                        && !running.room.is_closed()
                    {
                        self.posts.push((id, name.clone()));
                    }
                    running.room.handle(now, input);
                }
                Some(Err(setup)) => running.room.update(now, setup),
                None => {}
            },
            1 => drop(running.room.advance(now)),
            _ => {
                let flush = running.held.pop_front().unwrap_or_default();
                flush.deliveries.iter().for_each(|(_, outgoing)| self.hear(&outgoing.event));
                flush.reports.into_iter().for_each(|report| self.directory.report(id, report));
                self.carry_out();
                return true;
            }
        }
        running.held.extend(std::iter::from_fn(|| running.room.poll_flush()));
        true
    }

    pub fn settle(&mut self) {
        while self.work() {}
    }

    pub fn pass(&mut self, seconds: u64) {
        self.clock += Duration::from_secs(seconds);
        self.directory.wake_due(self.clock);
    }

    pub fn stop(&mut self) -> Handover {
        self.directory.stop();
        self.settle();
        self.directory.save_rooms();
        self.settle();
        assert_eq!(self.directory.unsaved_rooms(), []);
        Handover::from_bytes(&self.directory.handover().to_bytes()).unwrap()
    }

    /// Without a handover it is a crash, which leaves requests unanswered.
    pub fn start_again(&mut self, handover: Option<Handover>) {
        if handover.is_none() {
            self.answers.fill(1);
        }
        (self.rooms, self.online) = Default::default();
        let (name, plan) = (Name::new("z").unwrap(), self.directory.plan().clone());
        self.directory = Directory::restore(name, plan, ids(&self.last_id), self.disk.headers(), handover);
        self.carry_out();
    }
}
