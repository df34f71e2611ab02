//! The figures as Prometheus reads them.

use prometheus::{Counter, CounterVec, Gauge, GaugeVec, Opts, Registry, TextEncoder};

use super::ledger::Ledger;
use super::sampler::Usage;
use crate::zone::Totals;

type ByZone = (&'static str, &'static str, fn(&Totals) -> f64);

const ZONE_GAUGES: [ByZone; 2] = [
    ("innkeep_players", "Users who are logged in.", |zone| zone.users as f64),
    ("innkeep_rooms", "Rooms that are open.", |zone| zone.rooms as f64),
];

const ZONE_COUNTERS: [ByZone; 10] = [
    ("innkeep_received_messages_total", "Messages from players.", |zone| zone.messages_in as f64),
    ("innkeep_sent_messages_total", "Messages to players.", |zone| zone.messages_out as f64),
    ("innkeep_received_bytes_total", "Bytes of the messages from players.", |zone| zone.bytes_in as f64),
    ("innkeep_sent_bytes_total", "Bytes of the messages to players.", |zone| zone.bytes_out as f64),
    ("innkeep_ticks_total", "Ticks that rooms have run.", |zone| zone.ticks as f64),
    ("innkeep_tick_seconds_total", "Time that ticks took.", |zone| zone.tick_time.as_secs_f64()),
    ("innkeep_handler_calls_total", "Calls of script handlers.", |zone| zone.handler_calls as f64),
    ("innkeep_handler_seconds_total", "Time that handlers took.", |zone| zone.handler_time.as_secs_f64()),
    ("innkeep_script_errors_total", "Handler calls that ended in an error.", |zone| {
        zone.script_errors as f64
    }),
    ("innkeep_script_overruns_total", "Handler calls that ran out of time or memory.", |zone| {
        zone.overruns as f64
    }),
];

pub struct Exposition<'a> {
    pub ledger: Ledger,
    pub usage: Usage,
    pub started_at: u64,
    pub longest_tick_seconds: f64,
    /// How many there are of each severity.
    pub problems: &'a [(&'a str, usize)],
}

impl Exposition<'_> {
    pub fn to_text(&self) -> prometheus::Result<String> {
        let registry = Registry::new();
        self.add_zones(&registry)?;
        self.add_server(&registry)?;
        TextEncoder::new().encode_to_string(&registry.gather())
    }

    fn add_zones(&self, registry: &Registry) -> prometheus::Result<()> {
        let zones = || self.ledger.0.iter();
        for (name, help, read) in ZONE_GAUGES {
            let gauges = GaugeVec::new(Opts::new(name, help), &["zone"])?;
            zones().for_each(|(zone, totals)| gauges.with_label_values(&[zone]).set(read(totals)));
            registry.register(Box::new(gauges))?;
        }
        for (name, help, read) in ZONE_COUNTERS {
            let counters = CounterVec::new(Opts::new(name, help), &["zone"])?;
            zones().for_each(|(zone, totals)| counters.with_label_values(&[zone]).inc_by(read(totals)));
            registry.register(Box::new(counters))?;
        }
        Ok(())
    }

    fn add_server(&self, registry: &Registry) -> prometheus::Result<()> {
        let gauge = |options: Opts, value: f64| {
            let gauge = Gauge::with_opts(options)?;
            gauge.set(value);
            registry.register(Box::new(gauge))
        };
        let build = Opts::new("innkeep_build_info", "Always 1, labelled with the server's version.");
        gauge(build.const_label("version", env!("CARGO_PKG_VERSION")), 1.0)?;
        for &(severity, count) in self.problems {
            let problems = Opts::new("innkeep_problems", "Entries in the dashboard's list of problems.");
            gauge(problems.const_label("severity", severity), count as f64)?;
        }
        let longest = Opts::new("innkeep_longest_tick_seconds", "The longest tick of the last minute.");
        gauge(longest, self.longest_tick_seconds)?;
        let store = Opts::new("innkeep_store_size_bytes", "The size of the store's files.");
        gauge(store, self.usage.store_bytes as f64)?;
        let start = Opts::new("process_start_time_seconds", "When the server started, since 1970.");
        gauge(start, self.started_at as f64)?;
        if let Some(bytes) = self.usage.memory_bytes {
            gauge(Opts::new("process_resident_memory_bytes", "The server's resident set."), bytes as f64)?;
        }
        if let Some(time) = self.usage.cpu {
            let counter = Counter::new("process_cpu_seconds_total", "CPU time used, user and system.")?;
            counter.inc_by(time.as_secs_f64());
            registry.register(Box::new(counter))?;
        }
        Ok(())
    }
}
