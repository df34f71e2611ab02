//! What each page of the dashboard costs a busy server, from the real binary on loopback:
//! `cargo bench --bench dashboard`. After `--`, `--rooms N` sets the load, and a word picks pages by name.

mod browser;
#[allow(dead_code)]
#[path = "../../tests/server/client.rs"]
mod client;
mod cost;
#[allow(dead_code)]
#[path = "../../tests/server/harness.rs"]
mod harness;
mod load;
mod pages;
#[allow(dead_code)]
#[path = "../linux/process.rs"]
mod process;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::Parser;

use browser::Login;
use load::{Load, PLAYERS_PER_ROOM};

const MAX_ANSWER_TIME: Duration = Duration::from_secs(1);
const MAX_CORES: f64 = 0.03;
/// Of the calls that the players should make. With fewer, the figures are not those of this load.
const MIN_SHARE_OF_CALLS: f64 = 0.95;
/// Long enough for every room to have raised its first error.
const WARM_UP: Duration = Duration::from_secs(22);

#[derive(Parser)]
struct Arguments {
    /// Each has five players, and logs a line a second
    #[arg(long, default_value_t = 1000, value_parser = clap::value_parser!(u16).range(2..=2000))]
    rooms: u16,
    /// Only the pages whose names hold this
    #[arg(default_value = "")]
    pages: String,
    /// Cargo passes it
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> ExitCode {
    let Arguments { rooms, pages, .. } = Arguments::parse();
    rlimit::increase_nofile_limit(u64::MAX).unwrap();
    let players = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
    let load = players.block_on(Load::start(rooms.into()));
    let login = Login::new(&load.server);
    println!("{} players in {rooms} scripted rooms", usize::from(rooms) * PLAYERS_PER_ROOM);
    std::thread::sleep(WARM_UP);

    let mut faults = Vec::new();
    let (began, calls_before) = (Instant::now(), load.calls());
    println!("{:<38} {:>17} {:>9} {:>9}  its request", "page", "CPU, of one core", "the load", "slowest");
    for page in
        pages::all(&load).iter().filter(|page| page.name.to_lowercase().contains(&pages.to_lowercase()))
    {
        // Caught, so that one refused request costs neither the other pages nor a dump of the whole log.
        let measure = AssertUnwindSafe(|| cost::measure(load.server.id(), &login, page));
        let Ok(cost) = catch_unwind(measure) else {
            faults.push(format!("{}: a request failed", page.name));
            continue;
        };
        let (time, path) = &cost.slowest;
        let [cpu, error, without] =
            [cost.cpu, cost.standard_error, cost.cpu_without].map(|cores| cores * 100.0);
        println!("{:<38} {cpu:>8.2}% ± {error:.2}% {without:>8.1}% {time:>9.1?}  {path}", page.name);
        if *time > MAX_ANSWER_TIME {
            faults.push(format!("{}: an answer took more than {MAX_ANSWER_TIME:?}", page.name));
        }
        if cost.cpu > MAX_CORES {
            faults.push(format!("{}: it costs more than {:.0}% of a core", page.name, MAX_CORES * 100.0));
        }
    }

    let rate = (load.calls() - calls_before) as f64 / began.elapsed().as_secs_f64();
    println!("meanwhile the players made {rate:.0} calls a second, each with a line in the log");
    if rate < f64::from(rooms) * MIN_SHARE_OF_CALLS {
        faults.push(format!("the load fell short of {rooms} calls a second"));
    }
    faults.iter().for_each(|fault| eprintln!("failed: {fault}"));
    if faults.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
