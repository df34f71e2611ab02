//! The directory and real rooms, with their mail delivered in a seeded random order: the races that
//! threads meet once in a while happen here all the time.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use innkeep_core::budget::Budget;
use innkeep_core::config::{Name, ZoneFile};
use innkeep_core::directory::{Directory, Order, Plan, ZONE_ROOM};
use innkeep_core::extension::Version;
use innkeep_core::id::{RoomId, UserId};
use innkeep_core::protocol::{Event, JoinTarget, LeaveReason};
use innkeep_core::refusal::Code;
use innkeep_core::room::{Flush, Input, Now, Report, Room, Setup};
use innkeep_core::store::{Commit, Page, Store, StoreError};
use innkeep_core::value::{Text, Value};
use rand::rngs::ChaCha8Rng;
use rand::seq::IteratorRandom;
use rand::{RngExt, SeedableRng};

const ZONES: [&str; 2] = [
    "[rooms.lobby]\nmax_users = 3\n[rooms.final]\nexclusive = 'match'\n[room_types.duel]\nmax_users = 2\nexclusive = 'match'\n[room_types.den]",
    "[rooms.final]\nexclusive = 'match'\n[room_types.duel]\nmax_users = 2\nexclusive = 'match'",
];

/// Rooms without scripts use neither a store nor a budget.
struct Unused;

impl Store for Unused {
    fn get(&mut self, _: &str, _: &str) -> Result<Value, StoreError> {
        unreachable!()
    }
    fn set(&mut self, _: &str, _: &str, _: &Value) -> Result<(), StoreError> {
        unreachable!()
    }
    fn list(&mut self, _: &str, _: Page) -> Result<Vec<(Text, Value)>, StoreError> {
        unreachable!()
    }
    fn insist(&mut self) {
        unreachable!()
    }
    fn commit(&mut self) -> Result<Commit, StoreError> {
        unreachable!()
    }
    fn discard(&mut self) -> Commit {
        unreachable!()
    }
}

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

struct Running {
    room: Room,
    mail: VecDeque<Result<Input, Setup>>,
    held: VecDeque<Flush>,
}

struct Zone {
    rng: ChaCha8Rng,
    directory: Directory,
    rooms: BTreeMap<RoomId, Running>,
    online: BTreeSet<UserId>,
    /// How many answers each request has had.
    answers: Vec<usize>,
}

fn plan(index: usize) -> Plan {
    Plan { config: ZoneFile::parse("z.toml", ZONES[index].as_bytes()).unwrap().config, ..Plan::default() }
}

impl Zone {
    fn new(seed: u64) -> Self {
        let mut ids = 1..;
        let directory =
            Directory::new(Name::new("z").unwrap(), plan(0), Box::new(move || Ok(ids.next().unwrap())));
        let (rooms, online, answers) = Default::default();
        let mut zone = Self { rng: ChaCha8Rng::seed_from_u64(seed), directory, rooms, online, answers };
        zone.carry_out();
        zone
    }

    fn next_request(&mut self) -> Option<i64> {
        self.answers.push(0);
        Some(self.answers.len() as i64 - 1)
    }

    fn hear(&mut self, event: &Event) {
        if let Event::Reply { re, .. } | Event::Refused { re, .. } = *event {
            self.answers[re as usize] += 1;
        }
    }

    fn carry_out(&mut self) {
        while let Some(order) = self.directory.poll_order() {
            match order {
                Order::Open { opening, .. } => {
                    let id = opening.id;
                    let room =
                        Room::open(*opening, Box::new(Unused), Box::new(Unused), [0; 32], Now::default());
                    self.rooms.insert(id, Running { room, mail: VecDeque::new(), held: VecDeque::new() });
                }
                Order::Tell(room, input) => self
                    .rooms
                    .get_mut(&room)
                    .into_iter()
                    .zip([input])
                    .for_each(|(to, input)| to.mail.push_back(Ok(input))),
                Order::Update(room, setup) => self.rooms.get_mut(&room).unwrap().mail.push_back(Err(setup)),
                Order::Forget(room) => drop(self.rooms.remove(&room)),
                Order::Send(_, event) => self.hear(&event),
                Order::LoggedIn(user) => drop(self.online.insert(user)),
                Order::LoggedOut(user, last_word) => {
                    assert!(
                        self.rooms.values().all(|running| !running.room.has_member(user)),
                        "{user} is a ghost"
                    );
                    self.online.remove(&user);
                    last_word.iter().for_each(|event| self.hear(event));
                }
                Order::Unseat(..) | Order::Warn(_) => {}
            }
        }
    }

    /// Something that a client, a script or the operator does.
    fn act(&mut self) {
        let user = self.online.iter().copied().choose(&mut self.rng);
        let room = self.directory.rooms().keys().copied().choose(&mut self.rng).unwrap_or(RoomId(u64::MAX));
        let place = ["lobby", "final", "duel", "den"].into_iter().choose(&mut self.rng).unwrap();
        match (self.rng.random_range(0..20), user) {
            (0..4, _) | (_, None) => {
                let (id, name) = (self.next_request(), format!("Player {}", self.rng.random_range(0..6)));
                if let Err(refusal) = self.directory.login(id, Some(&name), Value::Null) {
                    self.hear(&Event::refusal(id, refusal));
                }
            }
            (4..12, Some(user)) => {
                let target = match place {
                    "duel" | "den" => {
                        JoinTarget::Type { name: place.into(), create: self.rng.random_bool(0.2) }
                    }
                    _ => JoinTarget::Room(place.into()),
                };
                let id = self.next_request();
                self.directory.join(user, id, target, Value::empty_map());
            }
            (12..15, Some(user)) => {
                let id = self.next_request();
                self.directory.leave(user, id, room);
            }
            (15, Some(user)) => {
                self.directory.report(room, Report::Move { user, to: place.into(), data: Value::Null })
            }
            (16, Some(user)) => {
                self.online.remove(&user);
                self.directory.logout(user, LeaveReason::Timeout, None);
            }
            (17, _) => self
                .rooms
                .get_mut(&room)
                .into_iter()
                .for_each(|running| running.mail.push_back(Ok(Input::Close))),
            (18, _) if self.rng.random_bool(0.3) => {
                self.directory.configure(plan(self.rng.random_range(0..2)))
            }
            _ => {}
        }
        self.carry_out();
    }

    /// One room takes a letter, flushes, or has a flush released. Returns whether any had work left.
    fn work(&mut self) -> bool {
        let has_work = |running: &Running| {
            !running.mail.is_empty() || !running.held.is_empty() || running.room.next_wake().is_some()
        };
        let Some((&id, running)) =
            self.rooms.iter_mut().filter(|(_, running)| has_work(running)).choose(&mut self.rng)
        else {
            return false;
        };
        match self.rng.random_range(0..3) {
            0 => match running.mail.pop_front() {
                Some(Ok(input)) => running.room.handle(Now::default(), input),
                Some(Err(setup)) => running.room.update(Now::default(), setup),
                None => {}
            },
            1 => drop(running.room.advance(Now::default())),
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

    fn check_seats(&self) {
        let is_in = |user: UserId, room: &RoomId| {
            self.rooms.get(room).is_some_and(|running| running.room.has_member(user))
        };
        for (room, listing) in self.directory.rooms() {
            assert!(listing.seats.len() <= listing.config.max_users.as_usize());
            let seated = self.directory.logins().filter(|(user, _)| is_in(**user, room));
            assert!(seated.into_iter().all(|(user, _)| listing.seats.contains(user)), "a member has no seat");
        }
        for (&user, _) in self.directory.logins() {
            let matches = self
                .directory
                .rooms()
                .iter()
                .filter(|(room, listing)| listing.config.exclusive.is_some() && is_in(user, room));
            assert!(matches.count() <= 1, "{user} is in two matches");
        }
    }
}

fn stir(seed: u64) -> Zone {
    let mut zone = Zone::new(seed);
    for _ in 0..150 {
        zone.act();
        for _ in 0..zone.rng.random_range(0..8) {
            zone.work();
            zone.check_seats();
        }
    }
    zone
}

#[test]
fn in_any_order_of_mail_each_request_gets_one_answer_and_no_empty_room_is_left() {
    for seed in 0..200 {
        let mut zone = stir(seed);
        while zone.work() {}
        assert!(zone.answers.iter().all(|&count| count == 1), "seed {seed}: {:?}", zone.answers);
        for (room, listing) in zone.directory.rooms() {
            assert!(listing.room_type.is_none() || !listing.seats.is_empty(), "seed {seed}: {room} is empty");
            assert!(
                listing.seats.iter().all(|&user| zone.rooms[room].room.has_member(user)),
                "seed {seed}: a seat is in limbo"
            );
        }
        assert!(zone.rooms.contains_key(&ZONE_ROOM));
    }
}

#[test]
fn shutting_at_any_moment_ends_every_login_and_room() {
    for seed in 0..200 {
        let mut zone = stir(seed);
        zone.directory.shut(Code::SHUTTING_DOWN.because("for the test"));
        zone.carry_out();
        while zone.work() {}
        assert_eq!(
            (zone.directory.logins().len(), zone.directory.rooms().len(), zone.rooms.len()),
            (0, 0, 0),
            "seed {seed}"
        );
    }
}
