//! One room on a server of its own, filled with players and measured.

use std::mem::take;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::task::JoinSet;
use tokio::time::sleep;

use crate::harness::{Dialect, Server};
use crate::players::{Tally, Walker};
use crate::process::cpu_seconds;

const SEATED_AT_ONCE: usize = 25;
/// For the joins' effects to pass, and the server's own figures to be of this load.
const WARM_UP: Duration = Duration::from_millis(1500);

#[derive(Clone, Copy)]
pub struct World {
    pub language: &'static str,
    pub players: usize,
    /// The dialects of the players who count what they get. The rest speak `innkeep.v2`.
    pub viewers: &'static [Dialect],
    /// The players' entities: `rounded`, `reckoned`, or any other for no rules.
    pub kind: &'static str,
    pub side: f64,
    pub idle_entities: usize,
    /// More keys of the room.
    pub keys: &'static str,
}

pub struct Figures {
    pub seconds: f64,
    /// All that the server's process did, in cores.
    pub cpu: f64,
    /// The mean, by the server's own clock. It leaves out reading inputs and writing to sockets.
    pub tick_ms: f64,
    pub viewers: Vec<Tally>,
}

impl World {
    pub async fn measure(self, time: Duration) -> Figures {
        let server = self.start();
        let seat = async |number: usize| {
            let mut client = server.connect(*self.viewers.get(number).unwrap_or(&Dialect::Compact)).await;
            client.login("inn", &format!("Player {number}")).await;
            let room = client.join(json!({ "room": "world" })).await;
            if number >= self.viewers.len() {
                client.views.clear();
            }
            (client, room)
        };
        let mut seated = Vec::new();
        for first in (0..self.players).step_by(SEATED_AT_ONCE) {
            seated.extend(join_all((first..self.players).take(SEATED_AT_ONCE).map(seat)).await);
        }
        // The viewers read of all the joins first.
        for (client, _) in &mut seated[..self.viewers.len()] {
            client.ok(json!({ "op": "ping" })).await;
            client.passed.clear();
        }
        // Dropping it ends the players.
        let mut players = JoinSet::new();
        let tallies: Vec<Arc<Mutex<Tally>>> = self.viewers.iter().map(|_| Arc::default()).collect();
        for (number, (client, room)) in seated.into_iter().enumerate() {
            let walker = Walker::new(room, number as u64);
            match tallies.get(number) {
                Some(tally) => players.spawn(walker.play(client, tally.clone())),
                None => players.spawn(walker.play_blind(client)),
            };
        }
        sleep(WARM_UP).await;

        let take_tallies = || tallies.iter().map(|tally| take(&mut *tally.lock())).collect::<Vec<_>>();
        let counters_before = counters(&server);
        take_tallies();
        let (began, cpu_before) = (Instant::now(), cpu_seconds(server.id()));
        sleep(time).await;
        let (seconds, cpu) = (began.elapsed().as_secs_f64(), cpu_seconds(server.id()) - cpu_before);
        let (viewers, counters) = (take_tallies(), counters(&server));
        assert!(players.try_join_next().is_none(), "a player lost their connection");
        assert_eq!(counters.script_errors, 0.0, "the script failed");
        let tick_seconds = counters.tick_seconds - counters_before.tick_seconds;
        let tick_ms = 1000.0 * tick_seconds / (counters.ticks - counters_before.ticks);
        Figures { seconds, cpu: cpu / seconds, tick_ms, viewers }
    }

    fn start(&self) -> Server {
        let Self { language, players, kind, side, idle_entities, keys, .. } = *self;
        // Making the scenery is one long handler.
        let zone = format!(
            "[limits]\nhandler_ms = 10000\n[rooms.world]\nextension = 'world'\nmax_users = {players}\n{keys}\n\
             settings = {{ kind = '{kind}', side = {side:.0}, idle = {idle_entities} }}\n"
        );
        let source = if language == "lua" { include_str!("world.lua") } else { include_str!("world.rhai") };
        let files = [("zones/inn.toml", zone.as_str()), (&format!("extensions/world.{language}"), source)];
        // While the others are being seated, a player answers no pings.
        Server::start_with(&files, &["--timeout-seconds", "600", "--log-level", "warn"])
    }
}

impl Figures {
    pub fn total(&self, count: fn(&Tally) -> usize) -> f64 {
        self.viewers.iter().map(count).sum::<usize>() as f64
    }

    /// How many entities a viewer has in view, on average.
    pub fn seen(&self) -> f64 {
        self.total(|tally| tally.seen) / self.total(|tally| tally.inputs)
    }

    /// Every tick gives a player who moves a patch.
    pub fn ticks_per_second(&self) -> f64 {
        self.total(|tally| tally.patches) / self.viewers.len() as f64 / self.seconds
    }
}

struct Counters {
    ticks: f64,
    tick_seconds: f64,
    script_errors: f64,
}

fn counters(server: &Server) -> Counters {
    let metrics = server.admin("GET", "/metrics", Value::Null).into_body();
    let read = |name: &str| {
        let line = metrics.lines().find(|line| line.starts_with(name)).expect(name);
        line.rsplit(' ').next().unwrap().parse().unwrap()
    };
    Counters {
        ticks: read("innkeep_ticks_total"),
        tick_seconds: read("innkeep_tick_seconds_total"),
        script_errors: read("innkeep_script_errors_total"),
    }
}
