//! Everything at once, for long enough to show what grows or gets lost: `scripts/soak`. It needs Linux.

#[allow(dead_code)]
#[path = "../../tests/server/client.rs"]
mod client;
#[allow(dead_code)]
#[path = "../../tests/server/harness.rs"]
mod harness;
mod nuisances;
mod operator;
mod players;
#[allow(dead_code)]
#[path = "../linux/process.rs"]
mod process;
mod readings;

use std::process::ExitCode;
use std::time::{Duration, Instant};
use std::{iter, thread};

use clap::Parser;
use futures_util::future::join_all;
use harness::Server;
use players::Player;
use readings::Reading;
use serde_json::json;
use tokio::runtime::{Builder, Runtime};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

/// With how each begins a comment.
const SCRIPTS: [(&str, &str, &str); 2] = [
    ("extensions/lua_game.lua", include_str!("game.lua"), "--"),
    ("extensions/rhai_game.rhai", include_str!("game.rhai"), "//"),
];
const FILES: [(&str, &str); 6] = [
    ("zones/inn.toml", include_str!("zone.toml")),
    (SCRIPTS[0].0, SCRIPTS[0].1),
    (SCRIPTS[1].0, SCRIPTS[1].1),
    ("extensions/porter.lua", "function on_login(zone, user) print(user.name .. ' has come') end"),
    ("extensions/lua_loop.lua", "function on_tick() while true do end end cmd_spin = on_tick"),
    ("extensions/rhai_loop.rhai", "fn on_tick() { loop {} } fn cmd_spin() { loop {} }"),
];
/// The log reaches its limit within minutes, and a busy machine turns no login away.
const SETTINGS: [&str; 6] = ["--log-file-mb", "1", "--log-files", "2", "--max-cpu-percent", "100"];

const STEADY_PLAYERS: usize = 160;
const CALM: Duration = Duration::from_secs(20);
const READINGS: u32 = 20;

#[derive(Parser)]
struct Options {
    /// How long the storm lasts
    #[arg(long, default_value_t = 20, value_parser = 2..=1440)]
    minutes: i64,
    /// Cargo passes it.
    #[arg(long, hide = true)]
    bench: bool,
}

/// Players on a thread of their own, so that another troupe's work is not in their times.
struct Troupe {
    runtime: Runtime,
    address: String,
    until: Instant,
}

impl Troupe {
    fn new(server: &Server, until: Instant) -> Self {
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        Self { runtime, address: server.address.clone(), until }
    }

    fn player(&self, role: &'static str, number: usize) -> Player {
        Player { address: self.address.clone(), role, number, until: self.until.into() }
    }

    fn cast<Play: Future<Output: Send> + Send + 'static>(
        &self,
        count: usize,
        role: &'static str,
        play: impl Fn(Player) -> Play,
    ) -> Vec<JoinHandle<Play::Output>> {
        (0..count).map(|number| self.runtime.spawn(play(self.player(role, number)))).collect()
    }

    fn outcomes<T>(&self, plays: Vec<JoinHandle<T>>) -> Vec<T> {
        self.runtime.block_on(join_all(plays)).into_iter().map(|it| it.expect("a player failed")).collect()
    }
}

fn main() -> ExitCode {
    let storm = Duration::from_secs(60 * Options::parse().minutes as u64);
    let mut server = Server::start_with(&FILES, &SETTINGS);
    let until = Instant::now() + CALM + storm;
    let ([steady, unruly], (timer, mut times)) =
        ([(); 2].map(|()| Troupe::new(&server, until)), mpsc::unbounded_channel());
    let stayers = steady.cast(STEADY_PLAYERS, "stayer", |player| player.stay(timer.clone()));
    let mut read_at = |time| Reading::take(&server, time, iter::from_fn(|| times.try_recv().ok()));
    println!("The steady players alone:\n{}", readings::HEADING);
    read_at(until - storm);

    println!("With everything, every {:?}:", storm / READINGS);
    let earners = unruly.cast(16, "earner", Player::earn);
    let others = [
        ("visits", unruly.cast(16, "visitor", Player::visit)),
        ("drops", unruly.cast(16, "dropper", Player::drop_out)),
        ("stalled readers cut off", unruly.cast(4, "staller", Player::stall)),
        ("floods cut off", unruly.cast(2, "flooder", Player::flood)),
        ("endless calls stopped", unruly.cast(8, "spinner", Player::spin)),
    ];
    let readings = thread::scope(|scope| {
        let server = &server;
        let chores = [
            ("edits of both scripts", scope.spawn(move || operator::edit(server, until))),
            ("backups", scope.spawn(move || operator::back_up(server, until))),
            ("rounds of the dashboard", scope.spawn(move || operator::watch(server, until))),
        ];
        let readings =
            Vec::from_iter((0..READINGS).rev().map(|left| read_at(until - storm / READINGS * left)));
        chores.into_iter().for_each(|(what, chore)| println!("{} {what}", chore.join().unwrap()));
        readings
    });
    steady.outcomes(stayers);
    for (what, plays) in others {
        println!("{} {what}", unruly.outcomes(plays).iter().sum::<u64>());
    }
    let panics = Vec::from_iter(server.lines().into_iter().filter(|line| line.contains("panicked")));
    assert!(panics.is_empty(), "{panics:#?}");

    server.restart();
    let (earned, auditors) = (unruly.outcomes(earners), Troupe::new(&server, until));
    for (number, &told) in earned.iter().enumerate() {
        let found = auditors.runtime.block_on(auditors.player("earner", number).audit());
        // The kill may have come between a write and its reply.
        assert!([told, told + 1].iter().any(|coins| found == json!([coins, coins])), "{told}, but {found}");
    }
    println!(
        "{} acknowledged writes, all in the store and their rooms after a kill",
        earned.iter().sum::<u64>()
    );
    if readings::are_level(&readings) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
