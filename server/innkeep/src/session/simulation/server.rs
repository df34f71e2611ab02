//! The simulation's server: all of it but the sockets, on the schedule's own thread.

use std::fs;
use std::sync::Arc;
use std::time::Duration;

use innkeep_core::config::{Name, ZoneConfig};
use innkeep_core::refusal::Code;
use innkeep_store::Database;
use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use tempfile::TempDir;
use tokio::runtime::Handle;
use tokio::task::{JoinHandle, yield_now};

use crate::folder::{GameFolder, Scan};
use crate::replay::Recorder;
use crate::zone::Zones;

/// Enough for mail to go from a session to a room, through the directory, and on to another room.
const TURNS: usize = 4;
const DOOR: &str = "function on_login(zone, user) user.profile.hat = user.name end";

/// A data folder and two versions of the scripts, which many schedules share, each with a zone of its own.
pub struct Site {
    database: Database,
    recorder: Recorder,
    versions: [Scan; 2],
    _dir: TempDir,
}

impl Site {
    pub fn new() -> Self {
        let dir = tempfile::tempdir().unwrap();
        let (data, extensions) = (dir.path().join("data"), dir.path().join("extensions"));
        fs::create_dir(&extensions).unwrap();
        let versions = [0, 1].map(|version| {
            let lua = include_str!("table.lua").replace("VERSION = 0", &format!("VERSION = {version}"));
            let rhai = include_str!("table.rhai").replace("{ 0 }", &format!("{{ {version} }}"));
            for (file, text) in [("lua.lua", &*lua), ("rhai.rhai", &rhai), ("door.lua", DOOR)] {
                fs::write(extensions.join(file), text).unwrap();
            }
            let scan = GameFolder::new(dir.path()).scan();
            assert_eq!(scan.faults, []);
            scan
        });
        let database = Database::open(&data, 1 << 20).unwrap();
        Self { database, recorder: Recorder::in_folder(&data).unwrap(), versions, _dir: dir }
    }

    fn zones(&self) -> Zones {
        Zones::new(self.database.clone(), self.recorder.clone(), Handle::current(), Handle::current())
    }
}

pub struct Server<'a> {
    pub zones: Zones,
    pub zone: Name,
    site: &'a Site,
    config: Arc<ZoneConfig>,
    version: usize,
}

impl<'a> Server<'a> {
    pub fn start(site: &'a Site, seed: u64, random: &mut ChaCha8Rng) -> Self {
        let script = if random.random_bool(0.25) { "extension = 'door'" } else { "" };
        let language = if random.random_bool(0.25) { "rhai" } else { "lua" };
        let (persistent, flush_ms) = (random.random_bool(0.3), random.random_range(0..2) * 20);
        let text = format!(
            "{script}\nresume_seconds = 3600\n[limits]\nmessages_per_second = 100000\nhandler_ms = 5000\n\
             [rooms.hall]\nflush_ms = {flush_ms}\n\
             [room_types.table]\nextension = '{language}'\npersistent = {persistent}"
        );
        let (zone, config) = (Name::new(&format!("seed{seed}")).unwrap(), toml::from_str(&text).unwrap());
        let server = Self { zones: site.zones(), zone, site, config, version: 0 };
        server.apply();
        server
    }

    fn apply(&self) {
        let zones = [(self.zone.clone(), self.config.clone())].into();
        self.zones.apply(&Scan { zones, ..self.site.versions[self.version].clone() });
    }

    pub fn change_script(&mut self) {
        self.version = 1 - self.version;
        self.apply();
    }

    /// Moves the clock, and gives every task a few turns.
    pub async fn run(&self, time: Duration) {
        tokio::time::advance(time).await;
        for _ in 0..TURNS {
            self.site.database.flush().unwrap();
            yield_now().await;
        }
    }

    pub fn begin_stop(&self) -> JoinHandle<()> {
        let zones = self.zones.clone();
        tokio::spawn(async move { zones.stop(&Code::SHUTTING_DOWN.because("stopping")).await.unwrap() })
    }

    /// Never idle, or the paused clock would jump to the stop's deadline while the disk is at work.
    pub async fn finish(&self, stop: JoinHandle<()>) {
        while !stop.is_finished() {
            self.run(Duration::ZERO).await;
            std::thread::yield_now();
        }
        stop.await.unwrap();
    }

    /// Only the data folder carries over. Clients may be back before the rooms are.
    pub fn start_again(&mut self, changes_script: bool) {
        self.zones = self.site.zones();
        self.version ^= usize::from(changes_script);
        self.apply();
    }
}
