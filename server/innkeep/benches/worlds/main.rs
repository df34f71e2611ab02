//! What a real-time room costs, from the real binary on loopback: `cargo bench --bench worlds`.
//! After `--`, a word picks runs by name: `crowd`, `idle`, `bytes`, `encoding`, `rhai`, `crowd/lua/1000`.

#[allow(dead_code)]
#[path = "../../tests/server/client.rs"]
mod client;
mod encoding;
#[allow(dead_code)]
#[path = "../../tests/server/harness.rs"]
mod harness;
mod players;
#[allow(dead_code)]
#[path = "../linux/process.rs"]
mod process;
mod world;

use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use encoding::{MEMBERS, SEEN};
use harness::Dialect;
use innkeep_core::protocol::Dialect as Written;
use players::TICK;
use world::World;

const LANGUAGES: [&str; 2] = ["lua", "rhai"];
const VIEW_RADIUS: &str = "view_radius = 300";
/// With that radius, a player who is not near an edge sees about 33.
const AREA_PER_PLAYER: f64 = 9800.0;
const IDLE_ENTITIES: usize = 10_000;

const MAX_CORES: f64 = 0.6;
/// Of the ticks that a room should run. With fewer, its figures are not those of this load.
const MIN_SHARE_OF_TICKS: f64 = 0.98;
const MAX_IDLE_MS: f64 = 1.0;
const MAX_BYTES_PER_TICK: f64 = 189.0;

const PLAIN: World = World {
    language: "lua",
    players: 30,
    viewers: &[Dialect::Compact; 10],
    kind: "rounded",
    side: 3000.0,
    idle_entities: 0,
    keys: "",
};

#[derive(Parser)]
struct Options {
    /// Only the runs whose names hold this.
    #[arg(default_value = "")]
    filter: String,
    /// How long each run is measured for, in place of its own time.
    #[arg(long, value_parser = clap::value_parser!(u64).range(2..=600))]
    seconds: Option<u64>,
    /// Cargo passes it.
    #[arg(long, hide = true)]
    bench: bool,
}

impl Options {
    fn time(&self, seconds: u64) -> Duration {
        Duration::from_secs(self.seconds.unwrap_or(seconds))
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    rlimit::increase_nofile_limit(u64::MAX).unwrap();
    let options = Options::parse();
    let picked = |name: String| name.contains(&options.filter).then_some(name);
    let mut verdicts = Vec::new();
    for language in LANGUAGES {
        let plain = World { language, ..PLAIN };
        let crowds = [100, 250, 500, 1000].map(|players| (players, "", VIEW_RADIUS));
        let listing = (1000, "/visible-users", "view_radius = 300\nuser_list = 'visible'");
        for (players, variant, keys) in crowds.into_iter().chain([listing]) {
            let Some(name) = picked(format!("crowd/{language}/{players}{variant}")) else { continue };
            let side = (players as f64 * AREA_PER_PLAYER).sqrt();
            verdicts.push(crowd(&name, World { players, side, keys, ..plain }, options.time(6)).await);
        }
        for (variant, keys) in [("all-seen", ""), ("view-radius", VIEW_RADIUS)] {
            let Some(name) = picked(format!("idle/{language}/{variant}")) else { continue };
            verdicts.push(idle(&name, World { keys, ..plain }, options.time(4)).await);
        }
        for (variant, kind) in
            [("dead-reckoning", "reckoned"), ("precision", "rounded"), ("neither", "exact")]
        {
            let Some(name) = picked(format!("bytes/{language}/{variant}")) else { continue };
            verdicts
                .push(bytes(&name, World { kind, viewers: &Dialect::ALL, ..plain }, options.time(5)).await);
        }
    }
    if let Some(name) = picked("encoding".into()) {
        verdicts.push(encode(&name));
    }
    if verdicts.is_empty() {
        println!("no run has {:?} in its name", options.filter);
    }
    if verdicts.contains(&false) { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}

/// Prints a run's line, and gives back whether it met its target.
fn report(name: &str, figures: &str, is_met: bool) -> bool {
    println!("{name}: {figures}{}", if is_met { "" } else { " (MISSES ITS TARGET)" });
    is_met
}

/// All but the CPU and the tick's time are from the viewers.
async fn crowd(name: &str, world: World, time: Duration) -> bool {
    let figures = world.measure(time).await;
    let (patches, refused) =
        (figures.total(|tally| tally.patches), figures.total(|tally| tally.refused_inputs));
    let line = format!(
        "{:.1}% of a core (target {:.0}%), {:.1} µs a player and tick, {:.2} ms a tick; \
         each sees {:.1}, in {:.0} bytes a tick; \
         {:.1} ticks a second, {:.1}% late; {refused} of {} inputs lost, at most {} waiting",
        100.0 * figures.cpu,
        100.0 * MAX_CORES,
        1e6 * figures.cpu / figures.ticks_per_second() / world.players as f64,
        figures.tick_ms,
        figures.seen(),
        figures.total(|tally| tally.bytes) / patches,
        figures.ticks_per_second(),
        100.0 * figures.total(|tally| tally.late_patches) / patches,
        figures.total(|tally| tally.inputs),
        figures.viewers.iter().map(|tally| tally.backlog).max().unwrap_or(0),
    );
    let keeps_up = figures.ticks_per_second() * TICK.as_secs_f64() >= MIN_SHARE_OF_TICKS && refused == 0.0;
    report(name, &line, keeps_up && figures.cpu < MAX_CORES)
}

async fn idle(name: &str, world: World, time: Duration) -> bool {
    let without = world.measure(time).await;
    let with = World { idle_entities: IDLE_ENTITIES, ..world }.measure(time).await;
    let [cpu_without, cpu_with] = [&without, &with].map(|run| 1000.0 * run.cpu / run.ticks_per_second());
    let added = with.tick_ms - without.tick_ms;
    let line = format!(
        "{IDLE_ENTITIES} idle entities add {added:.2} ms to a tick of {} players (target {MAX_IDLE_MS}), \
         from {:.2} to {:.2}; \
         all of the server's CPU goes from {cpu_without:.1} to {cpu_with:.1} ms a tick; \
         each sees {:.0}, then {:.0}",
        world.players,
        without.tick_ms,
        with.tick_ms,
        without.seen(),
        with.seen(),
    );
    report(name, &line, added < MAX_IDLE_MS)
}

fn encode(name: &str) -> bool {
    let [json, v1, v2] = [Written::Json, Written::Binary, Written::Compact].map(encoding::tick_time);
    let line = format!(
        "{MEMBERS} messages of {SEEN} shared pieces take {v2:.2?} in innkeep.v2, \
         {v1:.2?} in innkeep.v1, {json:.2?} in JSON"
    );
    report(name, &line, true)
}

/// The target is for `innkeep.v2` and a kind that declares something.
async fn bytes(name: &str, world: World, time: Duration) -> bool {
    let figures = world.measure(time).await;
    let [json, v1, v2] = [0, 1, 2]
        .map(|viewer| figures.viewers[viewer])
        .map(|tally| tally.bytes as f64 / tally.patches as f64);
    let line = format!(
        "a player who sees {:.0} gets {v2:.0} bytes a tick in innkeep.v2 (target {MAX_BYTES_PER_TICK}), \
         {v1:.0} in innkeep.v1, {json:.0} in JSON",
        figures.seen(),
    );
    report(name, &line, v2 <= MAX_BYTES_PER_TICK || world.kind == "exact")
}
