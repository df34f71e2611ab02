//! The CPU that one open page adds to a busy server.
//!
//! The load alone varies by more than most pages cost. So ten tabs are open at once, which makes the
//! difference ten times larger, and their polls are spread over each second. Spells with them and spells
//! without alternate, which takes out a slow drift. The rounds' scatter gives the standard error.

use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use crate::browser::{Login, Tab};
use crate::pages::Page;
use crate::process::cpu_seconds;

const TABS: u32 = 10;
const ROUNDS: usize = 4;
const SPELL_SECONDS: u32 = 2;

/// CPU is in cores.
pub struct Cost {
    pub slowest: (Duration, String),
    pub cpu: f64,
    pub standard_error: f64,
    pub cpu_without: f64,
}

pub fn measure(process: u32, login: &Login, page: &Page) -> Cost {
    let mut tabs: Vec<Tab> =
        (0..TABS).map(|number| Tab::open(login, page, f64::from(number) / f64::from(TABS))).collect();
    let quiet = || cpu_seconds_during(process, || ());
    let (mut without, mut added) = (vec![quiet()], Vec::new());
    for round in 0..ROUNDS {
        tabs.iter_mut().for_each(Tab::catch_up);
        // So that the first polls have, on average, a second's news to fetch like any other.
        sleep(Duration::from_millis(550));
        let first = Instant::now();
        let with = cpu_seconds_during(process, || {
            scope(|threads| {
                for (number, tab) in (0..).zip(&mut tabs) {
                    threads.spawn(move || {
                        tab.stay(first + Duration::from_secs(1) * number / TABS, SPELL_SECONDS)
                    });
                }
            });
        });
        without.push(quiet());
        let load_alone = mean(without[round..].iter().map(|(cpu, time)| cpu / time));
        // By the polls that were made, so that a page too slow to keep up does not look cheap.
        added.push((with.0 - load_alone * with.1) / f64::from(TABS * SPELL_SECONDS));
    }
    let cpu = mean(added.iter().copied());
    let variance = added.iter().map(|round| (round - cpu).powi(2)).sum::<f64>() / (ROUNDS - 1) as f64;
    let (time, path) = tabs.iter().map(|tab| tab.slowest).max().unwrap();
    Cost {
        slowest: (time, path.to_owned()),
        cpu,
        standard_error: (variance / ROUNDS as f64).sqrt(),
        cpu_without: mean(without.iter().map(|(cpu, time)| cpu / time)),
    }
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

/// The process's CPU time and the time that passed, over `work` and the rest of a spell.
fn cpu_seconds_during(process: u32, work: impl FnOnce()) -> (f64, f64) {
    let (began, before) = (Instant::now(), cpu_seconds(process));
    work();
    sleep(Duration::from_secs(SPELL_SECONDS.into()).saturating_sub(began.elapsed()));
    (cpu_seconds(process) - before, began.elapsed().as_secs_f64())
}
