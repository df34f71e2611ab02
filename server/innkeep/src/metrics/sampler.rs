//! Reads the zones' counters, the process and the store's folder, and says what has changed since last time.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use cpu_time::ProcessTime;
use walkdir::WalkDir;

use super::figures::{Figure, Tallies, Tally};
use super::ledger::{news, sum};
use crate::zone::{Totals, Zone, Zones};

pub const PERIOD: Duration = Duration::from_secs(1);
const MIN_STORE_PAUSE: Duration = Duration::from_secs(5);
/// A store of very many files is measured less often, so that this takes a thousandth of a core at most.
const STORE_PAUSE_PER_WALK: u32 = 1000;

#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub cpu: Option<Duration>,
    pub memory_bytes: Option<usize>,
    pub store_bytes: u64,
}

pub struct Sample {
    pub zones: Vec<(String, Totals)>,
    pub usage: Usage,
    pub tallies: Tallies,
}

pub struct Sampler {
    zones: Zones,
    /// By address, since a zone that is made again under its old name counts from zero. Holding the
    /// zone keeps that address its own.
    known: HashMap<usize, (Arc<Zone>, Totals)>,
    store_folder: PathBuf,
    measure_store_at: Instant,
    usage: Usage,
    sampled_at: Instant,
}

impl Sampler {
    pub fn new(zones: Zones, data: &Path) -> Self {
        let now = Instant::now();
        Self {
            zones,
            known: HashMap::new(),
            store_folder: data.join("sled"),
            measure_store_at: now,
            usage: Usage { cpu: cpu_time(), ..Usage::default() },
            sampled_at: now,
        }
    }

    /// Rates come from the monotonic clock, whatever the wall clock does.
    pub fn sample(&mut self) -> Sample {
        let (zones, cpu) = (self.read_zones(), cpu_time());
        let now = Instant::now();
        // The first sample is short, and would make false peaks of its rates.
        let seconds = (now - std::mem::replace(&mut self.sampled_at, now)).max(PERIOD).as_secs_f64();
        let cpu_used = cpu.zip(self.usage.cpu).map(|(now, before)| now.saturating_sub(before));
        let memory_bytes = memory_stats::memory_stats().map(|memory| memory.physical_mem);
        self.usage = Usage { cpu, memory_bytes, store_bytes: self.store_bytes(now) };

        let all = zones.iter().fold(Totals::default(), |all, (_, zone)| sum(&all, zone));
        let rate = |count: f64| Tally::rate(count, seconds);
        let level = |value: f64| Tally::level(value, seconds);
        let ticks = Tally {
            sum: all.tick_time.as_secs_f64(),
            weight: all.ticks as f64,
            peak: all.longest_tick.as_secs_f64(),
        };
        let tallies = Tallies::default()
            .with(Figure::Players, level(all.users as f64))
            .with(Figure::Rooms, level(all.rooms as f64))
            .with(Figure::MessagesIn, rate(all.messages_in as f64))
            .with(Figure::MessagesOut, rate(all.messages_out as f64))
            .with(Figure::BytesIn, rate(all.bytes_in as f64))
            .with(Figure::BytesOut, rate(all.bytes_out as f64))
            .with(Figure::CpuSeconds, cpu_used.map(|used| rate(used.as_secs_f64())).unwrap_or_default())
            .with(Figure::MemoryBytes, memory_bytes.map(|bytes| level(bytes as f64)).unwrap_or_default())
            .with(Figure::TickSeconds, ticks)
            .with(Figure::ScriptErrors, rate((all.script_errors + all.overruns) as f64))
            .with(Figure::StoreBytes, level(self.usage.store_bytes as f64));
        Sample { zones, usage: self.usage, tallies }
    }

    /// A zone that has gone is read once more, for what it did at the last.
    fn read_zones(&mut self) -> Vec<(String, Totals)> {
        let mut gone = std::mem::take(&mut self.known);
        let mut zones = Vec::new();
        for zone in self.zones.all() {
            let (address, totals) = (Arc::as_ptr(&zone).addr(), zone.totals());
            let before = gone.remove(&address).map(|(_, before)| before).unwrap_or_default();
            zones.push((zone.name().to_string(), news(&totals, &before)));
            self.known.insert(address, (zone, totals));
        }
        for (zone, before) in gone.into_values() {
            zones.push((
                zone.name().to_string(),
                Totals { users: 0, rooms: 0, ..news(&zone.totals(), &before) },
            ));
        }
        zones
    }

    fn store_bytes(&mut self, now: Instant) -> u64 {
        if now < self.measure_store_at {
            return self.usage.store_bytes;
        }
        let began = cpu_time::ThreadTime::now();
        let entries = WalkDir::new(&self.store_folder).into_iter().flatten();
        let files = entries.filter_map(|entry| entry.metadata().ok()).filter(|file| file.is_file());
        let bytes = files.map(|file| file.len()).sum();
        self.measure_store_at = now + MIN_STORE_PAUSE.max(began.elapsed() * STORE_PAUSE_PER_WALK);
        bytes
    }
}

fn cpu_time() -> Option<Duration> {
    ProcessTime::try_now().ok().map(|time| time.as_duration())
}
