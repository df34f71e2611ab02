//! A server's CPU time and memory, and the CPU time of other processes, as Linux tells them in `/proc`.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::machine::Cores;

/// The unit of the times in `stat`.
const CLOCK_TICK: Duration = Duration::from_millis(10);

#[derive(Debug, Default)]
pub struct Usage {
    /// User and system time are not told apart: the kernel splits them by samples, which beat with a game's ticks.
    cpu: Duration,
    /// The exact time of each thread that is alive.
    threads: HashMap<OsString, Duration>,
    pub resident_kib: u64,
    /// The part of that which no file backs, and so leaves out the program's code.
    pub anonymous_kib: u64,
}

/// Each process's time so far, and whether it last ran on one of the benchmark's cores.
pub struct Others(HashMap<u32, (Duration, bool)>);

#[derive(Debug, PartialEq)]
struct Stat {
    cpu: Duration,
    core: usize,
}

impl Stat {
    fn parse(stat: &str) -> Option<Self> {
        // The program's name comes before these, in brackets, and may hold anything.
        let fields: Vec<_> = stat.rsplit_once(") ")?.1.split(' ').collect();
        let number = |index: usize| fields.get(index)?.parse::<u32>().ok();
        Some(Self { cpu: CLOCK_TICK * (number(11)? + number(12)?), core: number(36)? as usize })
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
        let kib = |key| status.split_once(key)?.1.split_whitespace().next()?.parse().ok();
        Some(Self {
            cpu: Stat::parse(stat)?.cpu,
            threads: HashMap::new(),
            resident_kib: kib("VmRSS:")?,
            anonymous_kib: kib("RssAnon:")?,
        })
    }

    /// The threads' clocks are exact, but miss a thread that has ended. The process's misses nothing, but is
    /// coarse. So it is the threads' time, unless that is too little.
    pub fn cpu_since(&self, earlier: &Self) -> Duration {
        let before = |thread| earlier.threads.get(thread).copied().unwrap_or_default();
        let exact: Duration = self.threads.iter().map(|(id, time)| time.saturating_sub(before(id))).sum();
        let coarse = self.cpu - earlier.cpu;
        if exact + CLOCK_TICK * 2 < coarse { coarse } else { exact }
    }
}

impl Others {
    pub fn than(ours: [u32; 2], cores: Cores) -> Result<Self> {
        let others = fs::read_dir("/proc")?.flatten().filter_map(|process| {
            let pid = process.file_name().to_str()?.parse().ok().filter(|pid| !ours.contains(pid))?;
            let Stat { cpu, core } = Stat::parse(&fs::read_to_string(process.path().join("stat")).ok()?)?;
            Some((pid, (cpu, [cores.server, cores.load].contains(&core))))
        });
        Ok(Self(others.collect()))
    }

    pub fn cpu_since(&self, earlier: &Self) -> Duration {
        let before = |pid| earlier.0.get(pid).map_or(Duration::ZERO, |&(cpu, _)| cpu);
        let near = self.0.iter().filter(|&(_, &(_, is_near))| is_near);
        near.map(|(pid, (cpu, _))| cpu.saturating_sub(before(pid))).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const fn ms(count: u64) -> Duration {
        Duration::from_millis(count)
    }

    fn usage(cpu: u64, threads: &[(&str, u64)]) -> Usage {
        let threads = threads.iter().map(|&(id, time)| (id.into(), ms(time))).collect();
        Usage { cpu: ms(cpu), threads, ..Usage::default() }
    }

    #[test]
    fn times_and_memory_are_found_whatever_the_program_is_called() {
        let stat = format!("71 (a) b) S 1 71 71 0 -1 4194304 90 0 0 0 12 34 {}17 3 0 0", "0 ".repeat(22));
        assert_eq!(Stat::parse(&stat), Some(Stat { cpu: ms(460), core: 3 }));
        let usage = Usage::parse(&stat, "VmRSS:\t    9000 kB\nRssAnon:\t    4000 kB\n").unwrap();
        assert_eq!((usage.resident_kib, usage.anonymous_kib), (9000, 4000));
    }

    #[test]
    fn the_total_is_exact_and_counts_a_new_thread() {
        assert_eq!(usage(60, &[("1", 56), ("2", 8)]).cpu_since(&usage(20, &[("1", 20)])), ms(44));
    }

    #[test]
    fn the_time_of_a_thread_that_has_ended_is_not_lost() {
        assert_eq!(usage(1000, &[("1", 100)]).cpu_since(&usage(0, &[("1", 0), ("2", 0)])), ms(1000));
    }

    #[test]
    fn other_work_counts_only_on_our_cores() {
        let earlier = Others([(1, (ms(100), false)), (2, (ms(100), true))].into());
        let later = Others([(1, (ms(130), true)), (2, (ms(900), false)), (3, (ms(20), true))].into());
        assert_eq!(later.cpu_since(&earlier), ms(50));
    }
}
