//! One room with no directory around it, on a disk in memory that remembers every commit.

use std::collections::BTreeMap;
use std::mem::take;
use std::sync::Arc;
use std::time::Duration;

use innkeep_core::directory::Plan;
use innkeep_core::id::{ResumeKey, RoomId, UserId};
use innkeep_core::protocol::{Event, LeaveReason, RoomRequest};
use innkeep_core::room::{Arrival, Comeback, Input, Now, Opening, Report, RestoreError, Room, Setup};
use innkeep_core::snapshot::{Header, MAX_PART_BYTES, Parts, Save};
use innkeep_core::store::{Commit, Page, Store, StoreError};
use innkeep_core::value::{Text, Value, merge};
use parking_lot::Mutex;
use serde_json::{Value as Json, json};

use super::{EPOCH, StepBudget, owned, plan};

pub const ANN: UserId = UserId(1);
pub const BOB: UserId = UserId(2);
pub const PERSISTENT: &str = "[rooms.hall]\nextension = 'game'\nclient_vars = true\npersistent = true\n";
/// A zone file without `hall` makes the rig's room the zone's.
pub const ZONE: &str = "extension = 'game'\n";

#[derive(Clone, Default)]
pub struct Image {
    pub values: BTreeMap<String, Value>,
    pub parts: Parts,
}

#[derive(Default)]
pub struct Disk {
    pub image: Image,
    /// What a kill would have left after each commit.
    pub history: Vec<Image>,
    pub last_save: Save,
    pub is_failing: bool,
}

struct Transaction {
    disk: Arc<Mutex<Disk>>,
    writes: BTreeMap<String, Value>,
    save: Option<Save>,
}

impl Store for Transaction {
    fn get(&mut self, _: &str, key: &str) -> Result<Value, StoreError> {
        Ok(self.writes.get(key).or(self.disk.lock().image.values.get(key)).cloned().unwrap_or_default())
    }

    fn set(&mut self, _: &str, key: &str, value: &Value) -> Result<(), StoreError> {
        self.writes.insert(key.to_owned(), value.clone());
        Ok(())
    }

    fn list(&mut self, _: &str, _: Page) -> Result<Vec<(Text, Value)>, StoreError> {
        Err(StoreError::Failed("this disk has no lists".into()))
    }

    fn insist(&mut self) {}

    fn stage_room(&mut self, _: RoomId, save: Save) -> Result<(), StoreError> {
        assert!(save.parts.values().flatten().all(|bytes| bytes.len() <= MAX_PART_BYTES));
        assert!(self.save.replace(save).is_none());
        Ok(())
    }

    fn commit(&mut self) -> Result<Commit, StoreError> {
        let (writes, save) = (take(&mut self.writes), self.save.take());
        let disk = &mut *self.disk.lock();
        if writes.is_empty() && save.is_none() {
            return Ok(Commit(0));
        }
        if disk.is_failing {
            return Err(StoreError::Failed("the disk is full".into()));
        }
        disk.image.values.extend(writes);
        disk.last_save = save.unwrap_or_default();
        disk.last_save.clone().apply_to(&mut disk.image.parts);
        disk.history.push(disk.image.clone());
        Ok(Commit(disk.history.len() as u64))
    }

    fn discard(&mut self) -> Commit {
        (self.writes, self.save) = Default::default();
        Commit(0)
    }
}

fn store(disk: &Arc<Mutex<Disk>>) -> Box<dyn Store> {
    Box::new(Transaction { disk: disk.clone(), writes: BTreeMap::new(), save: None })
}

/// For the room `hall`, or else for the zone.
pub fn setup(zone: &str, path: &str, script: &str) -> Setup {
    let Plan { config, extensions } = plan(zone, &owned(&[(path, script)])).unwrap();
    let of_zone =
        || innkeep_core::config::RoomConfig { extension: config.extension.clone(), ..Default::default() };
    let room = config.rooms.get("hall").cloned().unwrap_or_else(|| of_zone().into());
    let extension = room.extension.as_ref().and_then(|name| extensions.get(name)).cloned();
    Setup {
        config: room,
        limits: config.limits,
        extension,
        resume_seconds: config.resume_seconds.0,
        zone: config.clone(),
    }
}

pub struct Rig {
    pub room: Room,
    pub setup: Setup,
    pub disk: Arc<Mutex<Disk>>,
    pub time: Duration,
    /// Built from welcomes and patches alone.
    pub views: BTreeMap<UserId, Value>,
    pub waits_for: Commit,
    events: Vec<(UserId, Json)>,
    reports: Vec<Report>,
}

impl Rig {
    pub fn open(zone: &str, path: &str, script: &str) -> Self {
        let (setup, disk) = (setup(zone, path, script), Arc::default());
        let opening = Opening {
            id: RoomId(7),
            name: "hall".into(),
            room_type: None,
            is_zone: !zone.contains("hall"),
            setup: setup.clone(),
            options: Value::empty_map(),
            data: Value::Null,
            epoch: Duration::from_secs(60),
            ..Opening::default()
        };
        let now = Now { room: Duration::ZERO, utc: EPOCH };
        let room = Room::open(opening, store(&disk), Box::new(StepBudget::default()), [7; 32], now);
        Self::around(room, setup, disk, now.room)
    }

    /// As `open`, with Ann seated and nothing left to take.
    pub fn with_ann(zone: &str, path: &str, script: &str) -> Self {
        let mut rig = Self::open(zone, path, script);
        rig.join(ANN);
        rig.events(ANN);
        rig.reports();
        rig
    }

    pub fn restore(image: Image, setup: Setup, slept: Duration) -> Result<Self, RestoreError> {
        let time = Header::read(&image.parts)?.saved_at.room + slept;
        let disk = Arc::new(Mutex::new(Disk { image: image.clone(), ..Disk::default() }));
        let comeback = Comeback {
            setup: setup.clone(),
            crashed: false,
            is_moved: false,
            epoch: Duration::from_secs(60),
        };
        let (budget, now) = (Box::new(StepBudget::default()), Now { room: time, utc: EPOCH + time });
        let room = Room::restore(&image.parts, comeback, store(&disk), budget, [9; 32], now);
        assert!(room.is_ok() || disk.lock().history.is_empty(), "a refusal writes nothing");
        Ok(Self::around(room?, setup, disk, time))
    }

    pub fn from_blob(blob: &[u8], setup: Setup, now: Now) -> Result<Self, RestoreError> {
        let disk = Arc::default();
        let room = Room::from_blob(blob, setup.clone(), store(&disk), Box::new(StepBudget::default()), now)?;
        Ok(Self::around(room, setup, disk, now.room))
    }

    fn around(room: Room, setup: Setup, disk: Arc<Mutex<Disk>>, time: Duration) -> Self {
        let (views, waits_for, events, reports) = Default::default();
        let mut rig = Self { room, setup, disk, time, views, waits_for, events, reports };
        rig.settle();
        rig
    }

    pub fn image(&self) -> Image {
        self.disk.lock().image.clone()
    }

    pub fn commits(&self) -> usize {
        self.disk.lock().history.len()
    }

    pub fn after_crash(&self) -> Self {
        Self::restore(self.image(), self.setup.clone(), Duration::ZERO).unwrap()
    }

    /// Stops cleanly and comes back. Clients keep their views.
    pub fn restarted_with(mut self, setup: Setup) -> Self {
        self.tell(Input::Stop);
        assert_eq!(self.reports().last().unwrap(), "Stopped { saved: true }");
        let mut next = Self::restore(self.image(), setup, Duration::ZERO).unwrap();
        next.views = self.views;
        take(&mut next.events).into_iter().for_each(|(user, event)| next.receive(user, event));
        next
    }

    pub fn restarted(self) -> Self {
        let setup = self.setup.clone();
        self.restarted_with(setup)
    }

    pub fn now(&self) -> Now {
        Now { room: self.time, utc: EPOCH + self.time }
    }

    pub fn tell(&mut self, input: Input) {
        self.room.handle(self.now(), input);
        self.settle();
    }

    pub fn update(&mut self, setup: Setup) {
        self.setup = setup.clone();
        self.room.update(self.now(), setup);
        self.settle();
    }

    pub fn join(&mut self, user: UserId) {
        let arrival = Arrival {
            user,
            name: format!("player {}", user.0).into(),
            key: ResumeKey::of(&user.to_string()),
            profile: Value::empty_map(),
            ping_ms: 0,
            request: None,
            has_key: false,
            options: Value::empty_map(),
            data: Value::Null,
            ..Arrival::default()
        };
        self.room.handle(self.now(), Input::Join(arrival.into()));
        self.tell(Input::Flush);
    }

    pub fn leave(&mut self, user: UserId) {
        self.tell(Input::Leave { user, reason: LeaveReason::Left });
    }

    pub fn resume(&mut self, user: UserId, fresh: bool) {
        self.room.handle(self.now(), Input::Resume { user, fresh });
        self.tell(Input::Flush);
    }

    /// Gives the reply's `ok`, or its error's code.
    pub fn call(&mut self, user: UserId, cmd: &str, args: Value) -> Json {
        let request = RoomRequest::Call { cmd: cmd.into(), args };
        self.room.handle(self.now(), Input::Request { user, id: Some(1), request });
        self.tell(Input::Flush);
        let reply = self.events.extract_if(.., |(to, event)| *to == user && event["re"] == 1).next();
        let (_, reply) = reply.expect("a reply");
        reply.get("ok").unwrap_or(&reply["error"]["code"]).clone()
    }

    pub fn ask(&mut self, cmd: &str) -> Json {
        self.call(ANN, cmd, Value::empty_map())
    }

    /// Moves the clock on, stopping wherever the room has something to do.
    pub fn pass(&mut self, seconds: f64) {
        let end = self.time + Duration::from_secs_f64(seconds);
        while self.time < end {
            self.time = self.room.next_wake().map_or(end, |wake| wake.min(end));
            self.settle();
        }
    }

    /// Takes the user's events, each as its name or else its kind and reason.
    pub fn events(&mut self, user: UserId) -> Vec<String> {
        let short = |event: &Json| match event["ev"].as_str() {
            Some("message") => event["name"].as_str().unwrap().to_owned(),
            Some("left") => format!("left {}", event["reason"].as_str().unwrap()),
            other => other.unwrap_or("reply").to_owned(),
        };
        self.events.extract_if(.., |(to, _)| *to == user).map(|(_, event)| short(&event)).collect()
    }

    pub fn reports(&mut self) -> Vec<String> {
        self.reports.drain(..).map(|report| format!("{report:?}")).collect()
    }

    pub fn log(&mut self) -> Vec<String> {
        std::iter::from_fn(|| self.room.poll_log()).map(|line| line.message).collect()
    }

    #[track_caller]
    pub fn check_view(&self, user: UserId) {
        assert_eq!(json!(self.views[&user]), json!(self.room.view(user)));
    }

    fn settle(&mut self) {
        while self.room.next_wake().is_some_and(|wake| wake <= self.time) {
            self.room.advance(self.now());
        }
        while let Some(flush) = self.room.poll_flush() {
            self.waits_for = flush.waits_for;
            self.reports.extend(flush.reports);
            let events = flush.deliveries.iter().map(|(user, outgoing)| (*user, &outgoing.event));
            events.for_each(|(user, event): (_, &Event)| self.receive(user, json!(event)));
        }
    }

    fn receive(&mut self, user: UserId, event: Json) {
        match (event["ev"].as_str(), self.views.get_mut(&user)) {
            (Some("joined"), _) => drop(self.views.insert(user, value(&event["view"]))),
            (Some("patch"), Some(view)) => merge(view, &value(&event["patch"])),
            _ => {}
        }
        self.events.push((user, event));
    }
}

/// Keeps the nulls of a patch, which reading a `Value` would drop.
fn value(json: &Json) -> Value {
    match json {
        Json::Object(map) => Value::Map(map.iter().map(|(key, inner)| (key.into(), value(inner))).collect()),
        other => serde_json::from_value(other.clone()).unwrap(),
    }
}
