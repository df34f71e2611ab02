//! A thousand seeded schedules of drops, half-open links, takeovers, reloads and restarts under traffic,
//! on real sessions, zones, rooms, scripts and sled, with a clock that moves only when it is told to.
//!
//! `INNKEEP_SEED=N` runs one schedule alone. A seed fixes every choice, but not when the disk finishes.

mod client;
mod player;
mod schedule;
mod server;

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread;

use schedule::Schedule;
use server::Site;

const SCHEDULES: u64 = 1000;
const THREADS: u64 = 4;
/// Each of these must happen in a good share of the schedules, or they prove little.
const KINDS: [&str; 23] = [
    "call",
    "relay",
    "set",
    "join",
    "leave",
    "refusal",
    "malformed request",
    "acknowledgement",
    "patch",
    "broadcast heard",
    "relay heard",
    "drop",
    "drop while resuming",
    "half-open link",
    "late frames on an old link",
    "takeover",
    "messages lost on the way",
    "requests sent again",
    "exact resume",
    "fresh resume",
    "reload",
    "restart",
    "restart with another script",
];

/// In how many schedules each kind of event has happened, and the last of them.
#[derive(Default)]
struct Tally {
    seed: u64,
    kinds: BTreeMap<&'static str, (u64, Option<u64>)>,
}

impl Tally {
    fn note(&mut self, kind: &'static str) {
        let (count, last) = self.kinds.entry(kind).or_default();
        *count += u64::from(last.replace(self.seed) != Some(self.seed));
    }
}

fn run(seeds: impl Iterator<Item = u64>) -> Tally {
    let (site, mut tally) = (Site::new(), Tally::default());
    for seed in seeds {
        tally.seed = seed;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build();
        let schedule = async { Schedule::begin(&site, seed, &mut tally).await.run().await };
        let outcome = catch_unwind(AssertUnwindSafe(|| runtime.unwrap().block_on(schedule)));
        assert!(outcome.is_ok(), "a schedule failed; run it alone with INNKEEP_SEED={seed}");
    }
    tally
}

#[test]
fn nothing_is_lost_repeated_or_reordered_in_a_thousand_schedules() {
    let only = std::env::var("INNKEEP_SEED").ok().map(|seed| seed.parse().expect("a seed is a number"));
    let seeds = only.map_or(0..SCHEDULES, |seed| seed..seed + 1);
    let spawn = |share| {
        let seeds = seeds.clone().filter(move |seed| seed % THREADS == share);
        thread::Builder::new().stack_size(innkeep_script::STACK_BYTES).spawn(|| run(seeds)).unwrap()
    };
    let threads: Vec<_> = (0..THREADS).map(spawn).collect();
    let tallies: Vec<_> = threads.into_iter().map(|thread| thread.join().unwrap()).collect();
    for kind in KINDS.into_iter().filter(|_| only.is_none()) {
        let count: u64 =
            tallies.iter().filter_map(|tally| tally.kinds.get(kind)).map(|&(count, _)| count).sum();
        println!("{count:4} schedules had: {kind}");
        assert!(count >= SCHEDULES / 10, "only {count} schedules had: {kind}");
    }
}
