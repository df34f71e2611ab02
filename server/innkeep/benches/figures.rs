//! The figures in `docs/architecture.md`, from the real binary on loopback: `cargo bench`.
//! Memory is the server's resident set as Linux reports it.

#[allow(dead_code)]
#[path = "../tests/server/client.rs"]
mod client;
#[allow(dead_code)]
#[path = "../tests/server/harness.rs"]
mod harness;
#[allow(dead_code)]
#[path = "linux/process.rs"]
mod process;

use std::process::ExitCode;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use harness::{Client, Dialect, Server};
use serde_json::json;

const CONNECTIONS: usize = 5000;
const TARGET_KIB: f64 = 16.0;
const ZONE: &str =
    "auto_types = true\n[limits]\nmessages_per_second = 100000\n[room_types.relay]\nmax_users = 16";
/// These clients answer pings only while they wait for something.
const PATIENT: &[&str] = &["--timeout-seconds", "600", "--log-level", "warn"];

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    rlimit::increase_nofile_limit(u64::MAX).unwrap();
    let mut worst_kib: f64 = 0.0;
    for dialect in Dialect::BOTH {
        worst_kib = worst_kib.max(idle_connections(dialect).await);
    }
    for language in ["lua", "rhai"] {
        rooms_opened_and_closed(language).await;
        reloads(language).await;
        beside_endless_loops(language).await;
    }
    if worst_kib <= TARGET_KIB { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn resident_kib(server: &Server) -> f64 {
    process::memory_bytes(server.id()) / 1024.0
}

fn spread(mut times: Vec<Duration>) -> String {
    times.sort();
    let at = |share: f64| times[((times.len() - 1) as f64 * share) as usize];
    format!("median {:.1?}, p99 {:.1?}, worst {:.1?}", at(0.5), at(0.99), at(1.0))
}

/// A game with a timer, that shows its edition in `vars`.
fn game(language: &str, edition: usize) -> (String, String) {
    let source = match language {
        "lua" => format!(
            "function on_create(room) room:every(60, 'on_reload') end\nfunction on_reload(room) room.vars.edition = {edition} end"
        ),
        _ => format!(
            "fn on_create(room) {{ room.every(60, \"on_reload\"); }}\nfn on_reload(room) {{ room.vars.edition = {edition}; }}"
        ),
    };
    (format!("extensions/game.{language}"), source)
}

fn start(language: &str, more: &[(&str, &str)]) -> Server {
    let (file, source) = game(language, 0);
    Server::start_with(&[&[("zones/inn.toml", ZONE), (&file, &source)], more].concat(), PATIENT)
}

async fn idle_connections(dialect: Dialect) -> f64 {
    let server = start("lua", &[]);
    let before = resident_kib(&server);
    let seat = async |n: usize| {
        let mut client = server.connect(dialect).await;
        client.login("inn", &format!("Player {n}")).await;
        let room = client.join(json!({ "type": "relay" })).await;
        (client, room)
    };
    let mut clients = Vec::new();
    for first in (0..CONNECTIONS).step_by(50) {
        clients.extend(join_all((first..first + 50).map(seat)).await);
    }
    for (client, room) in &mut clients {
        client.ok(json!({ "op": "relay", "room": room, "name": "hello" })).await;
    }
    let each = (resident_kib(&server) - before) / CONNECTIONS as f64;
    println!(
        "{CONNECTIONS} connections in relay rooms of 16, {dialect:?}: {each:.1} KiB each (target {TARGET_KIB})"
    );
    each
}

async fn rooms_opened_and_closed(language: &str) {
    let server = start(language, &[]);
    let mut client = server.login("inn", "Player").await;
    let mut churn = async |rooms: usize| {
        for _ in 0..rooms {
            let room = client.join(json!({ "type": "game", "create": true })).await;
            client.ok(json!({ "op": "leave", "room": room })).await;
            client.views.clear();
        }
        resident_kib(&server) / 1024.0
    };
    let (before, after) = (churn(1000).await, churn(10_000).await);
    println!("10,000 {language} rooms opened and closed: {before:.1} MiB before, {after:.1} MiB after");
}

async fn open_rooms(client: &mut Client, room_type: &str, count: usize) -> Vec<String> {
    let mut rooms = Vec::new();
    for _ in 0..count {
        rooms.push(client.join(json!({ "type": room_type, "create": true })).await);
    }
    rooms
}

async fn reloads(language: &str) {
    let server = start(language, &[]);
    let mut client = server.login("inn", "Player").await;
    let rooms = open_rooms(&mut client, "game", 20).await;
    let (mut times, mut sizes) = (Vec::new(), Vec::new());
    for edition in 1..=1100 {
        let (file, source) = game(language, edition);
        let saved = Instant::now();
        server.game.write(&file, source);
        for room in &rooms {
            client.wait_for_view(room, |view| view["vars"]["edition"] == edition).await;
        }
        times.push(saved.elapsed());
        sizes.push(resident_kib(&server) / 1024.0);
        client.passed.clear();
    }
    println!("from saving a {language} script to new code in 20 rooms: {}", spread(times));
    println!("1,000 {language} reloads of them: {:.1} MiB before, {:.1} MiB after", sizes[99], sizes[1099]);
}

async fn beside_endless_loops(language: &str) {
    let endless = if language == "lua" {
        "function on_tick() while true do end end"
    } else {
        "fn on_tick() { loop {} }"
    };
    let neighbour = ("extensions/calm.lua", "function cmd_echo() end");
    let server = start(language, &[(&format!("extensions/endless.{language}"), endless), neighbour]);
    let mut player = server.login("inn", "Player").await;
    let room = player.join(json!({ "type": "calm" })).await;
    let mut loopers = Vec::new();
    for n in 0..10 {
        loopers.push(server.login("inn", &format!("Looper {n}")).await);
    }
    join_all(loopers.iter_mut().map(|looper| open_rooms(looper, "endless", 20))).await;

    let mut times = Vec::new();
    for _ in 0..1000 {
        let sent = Instant::now();
        player.call(&room, "echo", json!({})).await.unwrap();
        times.push(sent.elapsed());
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    println!("a call, beside 200 {language} rooms whose every tick never ends: {}", spread(times));
}
