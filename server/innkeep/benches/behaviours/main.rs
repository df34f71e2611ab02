//! What NPCs with a scripted callback and action cost, from the real binary on loopback:
//! `cargo bench --bench behaviours`. After `--`, a word picks runs by name: `lua`, `rhai/5000`.

#[allow(dead_code)]
#[path = "../../tests/server/client.rs"]
mod client;
#[allow(dead_code)]
#[path = "../../tests/server/harness.rs"]
mod harness;
#[allow(dead_code)]
#[path = "../linux/process.rs"]
mod process;

use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::Parser;
use harness::{Client, Dialect, Server};
use process::cpu_seconds;
use serde_json::json;
use tokio::time::timeout;

const SCRIPTS: [(&str, &str); 2] =
    [("lua", include_str!("guards.lua")), ("rhai", include_str!("guards.rhai"))];
const CROWDS: [usize; 2] = [1000, 5000];
/// As in `guard.toml`.
const RATE: f64 = 10.0;
const WARM_UP: Duration = Duration::from_secs(1);

/// For Lua. Rhai's figures are only reported.
const MAX_CORES: f64 = 0.5;
/// Of the steps that the guards should take. With fewer, the figures are not those of this load.
const MIN_SHARE_OF_STEPS: f64 = 0.98;

#[derive(Parser)]
struct Options {
    /// Only the runs whose names hold this.
    #[arg(default_value = "")]
    filter: String,
    /// How long each run is measured for.
    #[arg(long, default_value_t = 6, value_parser = clap::value_parser!(u64).range(2..=600))]
    seconds: u64,
    /// Cargo passes it.
    #[arg(long, hide = true)]
    bench: bool,
}

struct Figures {
    /// All that the server's process did, in cores.
    cpu: f64,
    steps_per_second: f64,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let options = Options::parse();
    let mut verdicts = Vec::new();
    for ((language, script), guards) in SCRIPTS.into_iter().flat_map(|it| CROWDS.map(|guards| (it, guards))) {
        let name = format!("{language}/{guards}");
        if !name.contains(&options.filter) {
            continue;
        }
        let time = Duration::from_secs(options.seconds);
        let Figures { cpu, steps_per_second } = measure(language, script, guards, time).await;
        let due = guards as f64 * RATE;
        let is_met = language != "lua" || cpu < MAX_CORES && steps_per_second >= MIN_SHARE_OF_STEPS * due;
        println!(
            "{name}: {:.1}% of a core (target for Lua {:.0}%), {:.2} µs a step; \
             {steps_per_second:.0} of {due:.0} steps a second{}",
            100.0 * cpu,
            100.0 * MAX_CORES,
            1e6 * cpu / steps_per_second,
            if is_met { "" } else { " (MISSES ITS TARGET)" },
        );
        verdicts.push(is_met);
    }
    if verdicts.is_empty() {
        println!("no run has {:?} in its name", options.filter);
    }
    if verdicts.contains(&false) { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}

/// One player stands among the guards, and sees those within 300 units.
async fn measure(language: &str, script: &str, guards: usize, time: Duration) -> Figures {
    // Making the guards is one long handler.
    let zone = format!(
        "[limits]\nhandler_ms = 10000\n[rooms.keep]\nextension = 'keep'\nview_radius = 300\n\
         settings = {{ guards = {guards} }}\n"
    );
    let files = [
        ("zones/inn.toml", zone.as_str()),
        (&format!("extensions/keep/main.{language}"), script),
        ("extensions/keep/behaviours/guard.toml", include_str!("guard.toml")),
    ];
    let server = Server::start_with(&files, &["--log-level", "warn"]);
    let mut player = server.connect(Dialect::Compact).await;
    player.login("inn", "Player").await;
    let room = player.join(json!({ "room": "keep" })).await;

    let steps_before = steps_after(&mut player, &room, WARM_UP).await;
    let (began, cpu_before) = (Instant::now(), cpu_seconds(server.id()));
    let steps = steps_after(&mut player, &room, time).await - steps_before;
    let (seconds, cpu) = (began.elapsed().as_secs_f64(), cpu_seconds(server.id()) - cpu_before);
    assert!(!server.lines().iter().any(|line| line.contains("extensions/keep")), "the script failed");
    Figures { cpu: cpu / seconds, steps_per_second: steps / seconds }
}

/// Reads patches for this long, and then gives how many steps the guards have taken in all.
async fn steps_after(player: &mut Client, room: &str, time: Duration) -> f64 {
    assert!(timeout(time, player.find(|_| false)).await.is_err(), "the player lost their connection");
    player.passed.clear();
    player.call(room, "steps", json!({})).await.unwrap().as_f64().unwrap()
}
