//! What is done to the server meanwhile: edits, backups, and an open dashboard. Each gives how often it went round.

use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::SCRIPTS;
use crate::harness::Server;

const SECOND: Duration = Duration::from_secs(1);
const BACKUP_GAP_SECONDS: u64 = 60;

/// What the busiest pages ask for each second.
const POLLED: [&str; 9] = [
    "session",
    "problems",
    "figures",
    "figures/history?range=hour",
    "rooms?limit=50",
    "users?limit=50",
    "logs?limit=200",
    "extensions",
    "data/inn/entries?collection=receipts&limit=50",
];

pub fn ask(server: &Server, method: &str, path: &str) -> Value {
    let response = server.admin(method, &format!("/api/{path}"), Value::Null);
    assert!(response.status().is_success(), "{method} {path}: {}", response.body());
    serde_json::from_str(response.body()).unwrap_or_default()
}

fn each_second(until: Instant, mut work: impl FnMut(u64)) -> u64 {
    let (began, mut rounds) = (Instant::now(), 0);
    while Instant::now() < until {
        work(rounds);
        rounds += 1;
        sleep((SECOND * rounds as u32).saturating_sub(began.elapsed()));
    }
    rounds
}

/// Saves new versions of the scripts that the well-behaved rooms run.
pub fn edit(server: &Server, until: Instant) -> u64 {
    each_second(until, |round| {
        for (path, text, comment) in SCRIPTS {
            server.game.write(path, format!("{text}{comment} {round}\n"));
        }
    })
}

pub fn watch(server: &Server, until: Instant) -> u64 {
    each_second(until, |_| POLLED.iter().for_each(|path| drop(ask(server, "GET", path))))
}

/// Each backup is read back whole.
pub fn back_up(server: &Server, until: Instant) -> u64 {
    let run = |args: &[&str]| {
        let output = server.game.command(args).output().unwrap();
        assert!(output.status.success(), "{output:?}");
    };
    let seconds = each_second(until, |second| {
        if second % BACKUP_GAP_SECONDS == 0 {
            run(&["backup", "soak.backup", "--force"]);
            run(&["restore", "soak.backup", "--check"]);
        }
    });
    seconds.div_ceil(BACKUP_GAP_SECONDS)
}
