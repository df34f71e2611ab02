//! One recorded room on a virtual clock, with its files in memory.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use innkeep_core::budget::Budget;
use innkeep_core::config::{Limits, Name, ZoneFile};
use innkeep_core::extension::{Extension, Version};
use innkeep_core::id::{ResumeKey, RoomId, UserId};
use innkeep_core::protocol::RoomRequest;
use innkeep_core::replay::{
    Archive, Chain, Files, Label, Loader, Recorded, Reel, ReplayError, Replayed, Stopped, Wishes, replay,
};
use innkeep_core::room::{Arrival, Comeback, Input, Now, Opening, Setup};
use innkeep_core::value::Value;
use innkeep_script::Source;
use innkeep_store::Database;
use serde_json::Value as Json;
use tempfile::TempDir;

use crate::harness::EPOCH;

pub const ANN: UserId = UserId(1);
pub const BOB: UserId = UserId(2);
pub const KEY: ResumeKey = ResumeKey(*b"a key that no recording may hold");
const ROOM: RoomId = RoomId(9);

/// Counts steps instead of time, and skips any handler called `cmd_shunned` while it is told to.
#[derive(Default)]
struct Meter {
    steps_left: u128,
    is_shunning: Arc<AtomicBool>,
}

impl Budget for Meter {
    fn start(&mut self, _: Version, handler: &str, _: Option<UserId>, limit: Duration) -> bool {
        self.steps_left = limit.as_millis() * 100;
        !(handler == "cmd_shunned" && self.is_shunning.load(Ordering::Relaxed))
    }

    fn is_spent(&mut self) -> bool {
        self.steps_left = self.steps_left.saturating_sub(1);
        self.steps_left == 0
    }

    fn finish(&mut self, _: bool) -> Duration {
        Duration::ZERO
    }
}

struct Languages;

impl Loader for Languages {
    fn load(&self, files: &Files, limits: Limits, utc: Duration) -> Result<Extension, String> {
        let Files { name, folder, main, files } = files.clone();
        innkeep_script::load(&Source { name, folder, main, files }, limits, &mut Meter::default(), utc)
            .map_err(|faults| faults[0].to_string())
    }

    fn meter(&self) -> Box<dyn Budget> {
        Box::<Meter>::default()
    }
}

/// `main` is such as `game/main.lua`.
pub fn files(main: &str, script: &str) -> Files {
    let main = main.trim_start_matches("game/").to_owned();
    let files = [(main.clone(), script.into()), ("rules.json".into(), br#"{"bonus": 7}"#.into())].into();
    Files { name: Name::new("game").unwrap(), folder: "extensions/game/".into(), main, files }
}

#[derive(Clone, Default)]
pub struct Cabinet {
    /// What each write held.
    reels: Arc<Mutex<Vec<Vec<Vec<u8>>>>>,
    versions: Arc<Mutex<Vec<(Version, Files)>>>,
    /// What the next write meets with.
    pub trouble: Arc<Mutex<Option<Stopped>>>,
}

impl Archive for Cabinet {
    fn begin(&self, _: RoomId, _: &str, _: Option<&Name>, _: Duration) -> Box<dyn Reel> {
        let mut reels = self.reels.lock().unwrap();
        reels.push(Vec::new());
        Box::new(Drawer(self.clone(), reels.len() - 1))
    }

    fn files(&self, extension: &Extension) -> Option<Files> {
        let versions = self.versions.lock().unwrap();
        versions.iter().find(|(version, _)| *version == extension.version).map(|(_, files)| files.clone())
    }
}

struct Drawer(Cabinet, usize);

impl Reel for Drawer {
    fn write(&mut self, entries: &[u8]) -> Result<u64, Stopped> {
        self.0.trouble.lock().unwrap().take().map_or(Ok(()), Err)?;
        let reel = &mut self.0.reels.lock().unwrap()[self.1];
        reel.push(entries.into());
        Ok(reel.iter().map(|write| write.len() as u64).sum())
    }
}

impl Cabinet {
    pub fn count(&self) -> usize {
        self.reels.lock().unwrap().len()
    }

    /// All that is in a file, before compression.
    pub fn entries(&self, index: usize) -> Vec<u8> {
        self.reels.lock().unwrap()[index].concat()
    }

    /// As on disk, with several blocks.
    pub fn file(&self, index: usize) -> Vec<u8> {
        let [zone, name, server] = ["test", "hall", "0"].map(Into::into);
        let label = Label { zone, room: ROOM.0, name, extension: None, started_ms: 0, server };
        let (mut chain, mut file) = Chain::begin(&label);
        let reel = &self.reels.lock().unwrap()[index];
        reel.chunks(8).for_each(|writes| file.extend(chain.block(&writes.concat())));
        file
    }

    /// `keys` are those of the room, and may go on to a table of `[limits]`.
    fn setup(&self, keys: &str, files: &Files) -> Setup {
        let text = format!("[rooms.hall]\nextension = 'game'\nclient_vars = true\n{keys}");
        let zone = ZoneFile::parse("zones/test.toml", text.as_bytes()).unwrap().config;
        let extension = Languages.load(files, zone.limits, EPOCH).unwrap();
        self.versions.lock().unwrap().push((extension.version, files.clone()));
        let config = zone.rooms["hall"].clone();
        Setup {
            config,
            limits: zone.limits,
            extension: Some(extension.into()),
            resume_seconds: 2,
            zone: zone.clone(),
        }
    }
}

pub fn run(file: &[u8], wishes: Wishes) -> Result<Replayed, ReplayError> {
    replay(file, &Languages, wishes)
}

pub struct Live {
    pub room: Recorded,
    pub cabinet: Cabinet,
    pub time: Duration,
    pub is_shunning: Arc<AtomicBool>,
    pub log: Vec<String>,
    pub database: Database,
    _data: TempDir,
}

impl Live {
    /// With Ann and Bob in it.
    pub fn open(keys: &str, files: &Files) -> Self {
        let (cabinet, data, meter) = (Cabinet::default(), TempDir::new().unwrap(), Box::<Meter>::default());
        let (database, is_shunning) =
            (Database::open(data.path(), 1 << 20).unwrap(), meter.is_shunning.clone());
        let opening = Opening {
            id: ROOM,
            name: "hall".into(),
            room_type: None,
            is_zone: false,
            setup: cabinet.setup(keys, files),
            options: Value::empty_map(),
            data: Value::Null,
            epoch: Duration::ZERO,
            ..Opening::default()
        };
        let (store, now) = (database.store("test"), Now { room: Duration::ZERO, utc: EPOCH });
        let room = Recorded::open(opening, store, meter, [7; 32], now, Arc::new(cabinet.clone()));
        let mut live =
            Self { room, cabinet, time: now.room, is_shunning, log: vec![], database, _data: data };
        live.join(ANN, "Ann");
        live.join(BOB, "Bob");
        live
    }

    /// UTC runs a little faster, as a real clock may.
    fn now(&self) -> Now {
        Now { room: self.time, utc: EPOCH + self.time.mul_f64(1.01) }
    }

    fn join(&mut self, user: UserId, name: &str) {
        self.tell(Input::Join(Box::new(Arrival {
            user,
            name: name.into(),
            key: KEY,
            profile: Value::empty_map(),
            ping_ms: 0,
            request: Some(Some(1)),
            has_key: false,
            options: Value::empty_map(),
            data: Value::Null,
            ..Arrival::default()
        })));
    }

    /// Every input takes a millisecond.
    pub fn tell(&mut self, input: Input) {
        self.room.handle(self.now(), input);
        self.pass(0.001);
    }

    pub fn call(&mut self, user: UserId, cmd: &str, args: Json) {
        let request = RoomRequest::Call { cmd: cmd.into(), args: serde_json::from_value(args).unwrap() };
        self.tell(Input::Request { user, id: Some(2), request });
    }

    pub fn pass(&mut self, seconds: f64) {
        let until = self.time + Duration::from_secs_f64(seconds);
        while let Some(due) = self.room.next_wake().filter(|&due| due <= until) {
            self.time = self.time.max(due);
            self.room.advance(self.now());
        }
        self.time = until;
        while self.room.poll_flush().is_some() {}
        self.log.extend(std::iter::from_fn(|| self.room.poll_log()).map(|line| line.message));
    }

    pub fn update(&mut self, keys: &str, files: &Files) {
        self.room.update(self.now(), self.cabinet.setup(keys, files));
        self.pass(0.001);
    }

    /// From whatever the store has.
    pub fn restore(&mut self, keys: &str, files: &Files) {
        let parts = self.database.room_parts("test", ROOM).unwrap();
        let parts = parts.into_iter().map(|(name, bytes)| (name.to_string(), bytes)).collect();
        let comeback = Comeback {
            setup: self.cabinet.setup(keys, files),
            crashed: false,
            is_moved: false,
            epoch: Duration::ZERO,
        };
        let (store, archive) = (self.database.store("test"), Arc::new(self.cabinet.clone()));
        let room =
            Recorded::restore(&parts, comeback, store, Languages.meter(), [8; 32], self.now(), archive);
        self.room = room.unwrap();
    }
}
