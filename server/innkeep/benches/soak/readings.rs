//! The figures of each stretch of the soak, and whether they have levelled off.

use std::thread::sleep;
use std::time::{Duration, Instant};

use walkdir::WalkDir;

use crate::harness::Server;
use crate::operator::ask;
use crate::process;

const MIB: f64 = (1 << 20) as f64;
/// From the second quarter of the soak to the last.
const MAX_MEMORY_GROWTH: f64 = 1.1;
/// It is looser, as the log and sled both grow and shrink in steps of a large part of the folder.
const MAX_DATA_GROWTH: f64 = 1.2;
/// One tick of a 20 Hz game.
const MAX_P99_MS: f64 = 50.0;

pub const HEADING: &str = "    Memory    Data  Rooms  Users  A move: median      p99    worst";

pub struct Reading {
    memory_mib: f64,
    data_mib: f64,
    p99_ms: f64,
}

impl Reading {
    /// Of the stretch that ends at `until`, whose moves took `times`. Prints it too.
    pub fn take(server: &Server, until: Instant, times: impl Iterator<Item = Duration>) -> Self {
        let memory_mib = mean_memory_mib(server, until);
        let mut times = Vec::from_iter(times);
        let files = WalkDir::new(server.game.path("data")).into_iter().flatten();
        let data_mib = files.filter_map(|file| Some(file.metadata().ok()?.len())).sum::<u64>() as f64 / MIB;
        let [rooms, users] = ["rooms", "users"]
            .map(|list| ask(server, "GET", &format!("{list}?limit=1"))["total"].to_string());
        times.sort_unstable();
        let [median, p99_ms, worst] =
            [50, 99, 100].map(|percent| times[(times.len() - 1) * percent / 100].as_secs_f64() * 1000.0);
        println!(
            "{memory_mib:6.1} MiB {data_mib:3.0} MiB {rooms:>6} {users:>6} {median:12.1} ms {p99_ms:5.1} ms {worst:5.0} ms"
        );
        Self { memory_mib, data_mib, p99_ms }
    }
}

/// One look would not do: it rises and falls by a tenth as stalled readers' messages pile up and are dropped.
fn mean_memory_mib(server: &Server, until: Instant) -> f64 {
    let mut looks = vec![process::memory_bytes(server.id())];
    while let Some(left) = until.checked_duration_since(Instant::now()) {
        sleep(left.min(Duration::from_secs(1)));
        looks.push(process::memory_bytes(server.id()));
    }
    looks.iter().sum::<f64>() / looks.len() as f64 / MIB
}

fn median(readings: &[Reading], figure: fn(&Reading) -> f64) -> f64 {
    let mut figures = Vec::from_iter(readings.iter().map(figure));
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}

/// Prints each verdict.
pub fn are_level(readings: &[Reading]) -> bool {
    let quarters = Vec::from_iter(readings.chunks(readings.len() / 4));
    let judge = |what: &str, figure, most: fn(f64) -> f64| {
        let (before, after) = (median(quarters[1], figure), median(quarters[3], figure));
        let verdict = if after <= most(before) { "passes" } else { "FAILS" };
        println!("{what}: {before:.1} in the second quarter, and {after:.1} in the last, which {verdict}");
        after <= most(before)
    };
    judge("Memory, in MiB", |it| it.memory_mib, |before| before * MAX_MEMORY_GROWTH)
        & judge("The data folder, in MiB", |it| it.data_mib, |before| before * MAX_DATA_GROWTH)
        & judge("A move's p99, in ms", |it| it.p99_ms, |_| MAX_P99_MS)
}
