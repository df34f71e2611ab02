//! A process's CPU time and memory, and a core's idle time, as Linux tells them in `/proc`.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::time::Duration;

use anyhow::{Context, Result};

/// The unit of the times in `stat`.
const MS_IN_A_TICK: u32 = 10;
const CLOCK_TICK: Duration = Duration::from_millis(MS_IN_A_TICK as u64);

#[derive(Debug, Default)]
pub struct Usage {
    user: Duration,
    system: Duration,
    /// The exact time of each thread that is alive.
    threads: HashMap<OsString, Duration>,
    pub resident_kib: u64,
    /// The part of that which no file backs, and so leaves out the program's code.
    pub anonymous_kib: u64,
}

#[derive(Debug, PartialEq)]
pub struct CpuTime {
    pub user: Duration,
    pub system: Duration,
}

impl CpuTime {
    pub fn total(&self) -> Duration {
        self.user + self.system
    }
}

impl Usage {
    pub fn of(pid: u32) -> Result<Self> {
        let read = |file| fs::read_to_string(format!("/proc/{pid}/{file}"));
        let mut usage = Self::parse(&read("stat")?, &read("status")?).context("the server has ended")?;
        for thread in fs::read_dir(format!("/proc/{pid}/task"))?.flatten() {
            let schedule = fs::read_to_string(thread.path().join("schedstat")).unwrap_or_default();
            if let Some(nanoseconds) = schedule.split(' ').next().and_then(|time| time.parse().ok()) {
                usage.threads.insert(thread.file_name(), Duration::from_nanos(nanoseconds));
            }
        }
        Ok(usage)
    }

    fn parse(stat: &str, status: &str) -> Option<Self> {
        // The program's name comes before these, in brackets, and may hold anything.
        let mut times = stat.rsplit_once(") ")?.1.split(' ').skip(11);
        let mut time = || Some(CLOCK_TICK * times.next()?.parse().ok()?);
        let kib = |key| status.split_once(key)?.1.split_whitespace().next()?.parse().ok();
        Some(Self {
            user: time()?,
            system: time()?,
            threads: HashMap::new(),
            resident_kib: kib("VmRSS:")?,
            anonymous_kib: kib("RssAnon:")?,
        })
    }

    /// The threads' clocks are exact, but miss a thread that has ended. The process's two miss nothing, but
    /// are coarse. So the total is the threads', unless that is too little, and is split as the process's is.
    pub fn cpu_since(&self, earlier: &Self) -> CpuTime {
        let (user, system) = (self.user - earlier.user, self.system - earlier.system);
        let before = |thread| earlier.threads.get(thread).copied().unwrap_or_default();
        let exact: Duration = self.threads.iter().map(|(id, time)| time.saturating_sub(before(id))).sum();
        let coarse = user + system;
        let total = if exact + CLOCK_TICK * 2 < coarse { coarse } else { exact };
        let user = total.mul_f64(if coarse.is_zero() { 0.5 } else { user.div_duration_f64(coarse) });
        CpuTime { user, system: total.saturating_sub(user) }
    }
}

/// The time that a core has spent with nothing to run.
pub fn idle_time(core: usize) -> Result<Duration> {
    parse_idle_time(&fs::read_to_string("/proc/stat")?, core).context("/proc/stat lacks a core")
}

fn parse_idle_time(stat: &str, core: usize) -> Option<Duration> {
    let times = stat.split_once(&format!("\ncpu{core} "))?.1.split(' ');
    // After user, nice and system come idle, and idle while waiting for a disk.
    times.skip(3).take(2).map(|ticks| Some(Duration::from_millis(ticks.parse().ok()?) * MS_IN_A_TICK)).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    const fn ms(count: u64) -> Duration {
        Duration::from_millis(count)
    }

    fn usage(user: u64, system: u64, threads: &[(&str, u64)]) -> Usage {
        let threads = threads.iter().map(|&(id, time)| (id.into(), ms(time))).collect();
        Usage { user: ms(user), system: ms(system), threads, ..Usage::default() }
    }

    #[test]
    fn times_and_memory_are_found_whatever_the_program_is_called() {
        let stat = "71 (a) b) S 1 71 71 0 -1 4194304 90 0 0 0 12 34 0 0 20 0 3 0 5";
        let usage = Usage::parse(stat, "VmRSS:\t    9000 kB\nRssAnon:\t    4000 kB\n").unwrap();
        assert_eq!((usage.user, usage.system), (ms(120), ms(340)));
        assert_eq!((usage.resident_kib, usage.anonymous_kib), (9000, 4000));
    }

    #[test]
    fn a_core_is_idle_while_it_waits_for_a_disk_too() {
        let stat = "cpu  9 9 9 9 9 9\ncpu1 1 0 2 30 4 0\ncpu10 9 9 9 9 9 9\n";
        assert_eq!([1, 2].map(|core| parse_idle_time(stat, core)), [Some(ms(340)), None]);
    }

    #[test]
    fn the_total_is_exact_and_counts_a_new_thread() {
        let spent = usage(20, 40, &[("1", 56), ("2", 8)]).cpu_since(&usage(10, 10, &[("1", 20)]));
        assert_eq!(spent, CpuTime { user: ms(11), system: ms(33) });
    }

    #[test]
    fn the_time_of_a_thread_that_has_ended_is_not_lost() {
        let spent = usage(500, 500, &[("1", 100)]).cpu_since(&usage(0, 0, &[("1", 0), ("2", 0)]));
        assert_eq!(spent, CpuTime { user: ms(500), system: ms(500) });
    }
}
