//! What the machine can bear. Near the end of its open files or its processors, the server turns new logins
//! away, and keeps what is left for those who are playing or coming back.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::thread::available_parallelism;
use std::time::Duration;

use cpu_time::ProcessTime;
use innkeep_core::refusal::{Code, Refusal};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::Instant;
use tracing::{info, warn};

use crate::settings::LiveSettings;

const READING_TIME: Duration = Duration::from_secs(1);
/// Processor time is averaged over this many of those, so that a burst of logins or a reload is no overload.
const READINGS: usize = 3;
/// Where the system has no limit.
const MAX_FILES: u64 = 1 << 24;

pub struct Capacity {
    settings: LiveSettings,
    files: Files,
    places: Arc<Semaphore>,
    cpu_percent: AtomicU32,
}

/// The rights that one of the game's sockets holds until it closes. Clones share them.
#[derive(Clone)]
pub(super) struct Place(#[expect(dead_code, reason = "it is held to be dropped")] Arc<dyn Send + Sync>);

impl Place {
    pub fn of(rights: impl Send + Sync + 'static) -> Self {
        Self(Arc::new(rights))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overload {
    Files { limit: usize },
    Processors { percent: u32 },
}

/// How the limit of open files is shared out.
#[derive(Debug, PartialEq)]
struct Files {
    limit: usize,
    /// The rest is for the store, the log, scripts and the dashboard.
    sockets: usize,
    /// Of those, the last are for resuming, and for saying no.
    spare: usize,
}

impl Files {
    fn share(limit: usize) -> Self {
        let sockets = limit.saturating_sub((limit / 4).clamp(32, 256)).max(2);
        Self { limit, sockets, spare: (sockets / 8).clamp(1, 256) }
    }
}

impl Capacity {
    /// Raises the process's limit of open files as far as it may.
    pub fn start(settings: LiveSettings) -> Arc<Self> {
        let limit = rlimit::increase_nofile_limit(MAX_FILES).unwrap_or_else(|error| {
            warn!("cannot raise the limit of open files: {error}");
            MAX_FILES
        });
        let files = Files::share(limit.min(MAX_FILES) as usize);
        let places = Arc::new(Semaphore::new(files.sockets));
        let capacity = Arc::new(Self { settings, files, places, cpu_percent: 0.into() });
        tokio::spawn(capacity.clone().watch());
        capacity
    }

    /// Waits for one to come free. Meanwhile the system holds those who are connecting.
    pub(super) async fn place(&self) -> OwnedSemaphorePermit {
        self.places.clone().acquire_owned().await.expect("it is never closed")
    }

    /// Of all processors, over the last few seconds.
    pub fn cpu_percent(&self) -> u32 {
        self.cpu_percent.load(Ordering::Relaxed)
    }

    pub fn overload(&self) -> Option<Overload> {
        let percent = self.cpu_percent();
        if self.places.available_permits() < self.files.spare {
            return Some(Overload::Files { limit: self.files.limit });
        }
        (percent > self.settings.current().max_cpu_percent.0).then_some(Overload::Processors { percent })
    }

    pub fn check_login(&self) -> Result<(), Refusal> {
        match self.overload() {
            None => Ok(()),
            Some(_) => {
                Err(Code::SERVER_FULL
                    .because("the server has all the players that it can take; try again later"))
            }
        }
    }

    async fn watch(self: Arc<Self>) {
        let mut usage = Usage::new(available_parallelism().map_or(1, usize::from));
        let mut was_overloaded = false;
        while let Ok(cpu) = ProcessTime::try_now() {
            self.cpu_percent.store(usage.note(Instant::now(), cpu.as_duration()), Ordering::Relaxed);
            let overload = self.overload();
            match overload {
                Some(overload) if !was_overloaded => warn!("new logins are refused. {}", overload.explain()),
                None if was_overloaded => info!("new logins are taken again"),
                _ => {}
            }
            was_overloaded = overload.is_some();
            tokio::time::sleep(READING_TIME).await;
        }
    }
}

impl Overload {
    /// For the operator.
    pub fn explain(self) -> String {
        match self {
            Self::Files { limit } => format!(
                "The server is near its limit of {limit} open files. Raise that with `ulimit -n`, or with \
                 `LimitNOFILE` under systemd, and restart it."
            ),
            Self::Processors { percent } => format!(
                "The server is using {percent}% of its processors, which is over `max_cpu_percent`. Give it \
                 more, or make its busiest rooms cheaper."
            ),
        }
    }
}

/// The latest readings of the process's processor time.
struct Usage {
    cores: usize,
    readings: VecDeque<(Instant, Duration)>,
}

impl Usage {
    fn new(cores: usize) -> Self {
        Self { cores, readings: VecDeque::new() }
    }

    /// Gives the percentage of all cores in use: 0 until there are readings enough.
    fn note(&mut self, now: Instant, cpu: Duration) -> u32 {
        self.readings.push_back((now, cpu));
        let is_full = self.readings.len() > READINGS;
        self.readings.pop_front_if(|_| is_full).map_or(0, |(then, before)| {
            let cores = cpu.saturating_sub(before).div_duration_f64(now - then);
            ((100.0 * cores / self.cores as f64).round() as u32).min(100)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_counts_for_a_third_and_steady_work_in_full() {
        let (mut usage, start, mut cpu) = (Usage::new(2), Instant::now(), Duration::ZERO);
        let used_ms = [9000, 2000, 2000, 0, 0, 0, 2000, 0, 2000, 2000, 2100];
        let percents: Vec<_> = (0..)
            .zip(used_ms)
            .map(|(second, ms)| {
                cpu += Duration::from_millis(ms);
                usage.note(start + Duration::from_secs(second), cpu)
            })
            .collect();
        assert_eq!(percents, [0, 0, 0, 67, 33, 0, 33, 33, 67, 67, 100]);
    }

    #[test]
    fn some_files_are_kept_back_however_few_there_are() {
        for (limit, sockets, spare) in [(20, 2, 1), (64, 32, 4), (1024, 768, 96), (524_288, 524_032, 256)] {
            assert_eq!(Files::share(limit), Files { limit, sockets, spare });
        }
    }
}
