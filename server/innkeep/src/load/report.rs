//! What a run found, for people and as JSON.

use std::cmp::Reverse;
use std::fmt;
use std::time::Duration;

use serde::Serialize;

use super::plan::{Action, Plan};
use super::tally::{Cause, Percentiles, Stage, Tally};

/// The bots were the limit if more than one send in a hundred was this late,
const LATE_MS: f64 = 10.0;
/// or if they used this much of their threads' time.
const BUSY_SHARE: f64 = 0.9;

/// What the bots do not count themselves.
pub struct Facts {
    pub connected: usize,
    pub rooms: usize,
    pub duration: Duration,
    /// How many this process kept busy.
    pub cores: f64,
}

#[derive(Serialize)]
pub struct Report {
    transport: &'static str,
    clients: u32,
    connected: usize,
    rooms: usize,
    seconds: f64,
    pub errors: u64,
    error_causes: Vec<Cause>,
    sent: u64,
    received: u64,
    received_by_kind: Kinds,
    sent_bytes: u64,
    received_bytes: u64,
    latency_ms: Option<Percentiles>,
    latency_of: &'static str,
    generator: Generator,
}

#[derive(Serialize)]
struct Kinds {
    messages: u64,
    patches: u64,
    replies: u64,
}

#[derive(Serialize)]
struct Generator {
    was_limit: bool,
    threads: usize,
    cpu_percent: u32,
    late_p99_ms: f64,
    skipped: u64,
}

impl Report {
    pub fn new(plan: &Plan, facts: &Facts, tally: &Tally) -> Self {
        let &Tally { sent, skipped, messages, patches, replies, sent_bytes, received_bytes, .. } = tally;
        let mut error_causes: Vec<_> = tally.causes().cloned().collect();
        error_causes.sort_by_key(|cause| Reverse(cause.count));
        let late_p99_ms = tally.lateness.percentiles().map_or(0.0, |lateness| lateness.p99);
        let was_limit =
            skipped > 0 || late_p99_ms > LATE_MS || facts.cores > BUSY_SHARE * plan.threads as f64;
        let cpu_percent = (100.0 * facts.cores).round() as u32;
        Self {
            transport: plan.transport.name(),
            clients: plan.clients,
            connected: facts.connected,
            rooms: facts.rooms,
            seconds: facts.duration.as_millis().max(1) as f64 / 1e3,
            errors: tally.errors(),
            error_causes,
            sent,
            received: tally.received(),
            received_by_kind: Kinds { messages, patches, replies },
            sent_bytes,
            received_bytes,
            latency_ms: tally.latency().percentiles(),
            latency_of: match plan.action {
                Action::Relay { .. } if tally.has_deliveries() => "delivery",
                Action::Relay { .. } | Action::Command { .. } => "reply",
                Action::Input(_) => "ack",
            },
            generator: Generator { was_limit, threads: plan.threads, cpu_percent, late_p99_ms, skipped },
        }
    }

    fn flow(&self, count: u64, bytes: u64) -> String {
        let each = bytes as f64 / self.seconds / self.connected as f64;
        format!("{count}, or {:.0}/s; {each:.0} bytes/s for each bot", count as f64 / self.seconds)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { clients, connected, rooms, seconds, errors, latency_of, .. } = self;
        let rooms = if *rooms == 1 { "1 room".into() } else { format!("{rooms} rooms") };
        writeln!(f, "connected  {connected} of {clients}, in {rooms}, for {seconds} s")?;
        writeln!(f, "sent       {}", self.flow(self.sent, self.sent_bytes))?;
        writeln!(f, "received   {}", self.flow(self.received, self.received_bytes))?;
        match self.latency_ms {
            Some(Percentiles { p50, p90, p99, max }) => writeln!(
                f,
                "latency    p50 {p50:.2}, p90 {p90:.2}, p99 {p99:.2}, max {max:.2} ms, from send to {latency_of}"
            )?,
            None => writeln!(f, "latency    none, as nothing was answered")?,
        }
        writeln!(f, "errors     {errors}")?;
        for cause in &self.error_causes {
            writeln!(f, "{:>9}  {cause}", cause.count)?;
            advice(cause.during, &cause.code).map_or(Ok(()), |advice| writeln!(f, "           {advice}"))?;
        }
        let Generator { was_limit, cpu_percent, late_p99_ms, skipped, .. } = self.generator;
        writeln!(
            f,
            "generator  {cpu_percent}% of a core; sends {late_p99_ms:.2} ms late at p99, {skipped} skipped"
        )?;
        if was_limit {
            writeln!(
                f,
                "\nThe load generator could not keep up, so these figures understate the server.\n\
                 Give it cores of its own, or share the bots among several machines."
            )?;
        }
        Ok(())
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let during = match self.during {
            Stage::Login => "logging in",
            Stage::Join => "joining",
            Stage::Send => "sending",
            Stage::Play => "playing",
        };
        write!(f, "{} while {during}: {}", self.code, self.message)
    }
}

/// One line on the `latest` counts, which took `span` to gather.
pub fn progress(elapsed: Duration, span: Duration, latest: &Tally) -> String {
    let [sent, received] = [latest.sent, latest.received()].map(|count| count as f64 / span.as_secs_f64());
    let p99 = latest.latency().percentiles().map_or("-".into(), |latency| format!("{:.2} ms", latency.p99));
    let skipped = if latest.skipped > 0 { format!(", skipped {}", latest.skipped) } else { String::new() };
    let (seconds, errors) = (elapsed.as_secs_f64(), latest.errors());
    format!(
        "{seconds:>4.0} s  sent {sent:.0}/s, received {received:.0}/s, p99 {p99}, errors {errors}{skipped}"
    )
}

/// What to do about an error, where the server's own words are meant for a player.
pub fn advice(during: Stage, code: &str) -> Option<&'static str> {
    Some(match (during, code) {
        (_, "connection_failed") => {
            "--url takes the address that a running server prints after `Game:`. For --transport tcp or \
             webtransport, start it with --tcp or --webtransport."
        }
        (_, "server_full") => {
            "The server is at a limit: `max_connections`, its open files or its processors."
        }
        (_, "zone_full") => "Raise `max_users` or `max_rooms` in the zone's file.",
        (Stage::Login, "not_found") => "--zone takes the name of a file in zones/, without `.toml`.",
        (Stage::Join, "not_found") => {
            "--type takes a name under `room_types` in the zone's file, and --room one under `rooms`."
        }
        (Stage::Join, "room_full") => "Raise the room's `max_users`, or fill many rooms with --type.",
        (Stage::Join, "bad_arguments") => "--options must fit the shape that the script declares.",
        (Stage::Send, "bad_arguments") => "--args and --input must fit the shape that the script declares.",
        (Stage::Send, "denied") => {
            "A room with a script takes no relays unless it has `client_vars`: use --command or --input."
        }
        (Stage::Send | Stage::Play, "rate_limited") => {
            "Keep --rate under the zone's `messages_per_second` and the command's own rate, and for inputs at most the tick rate."
        }
        _ => return None,
    })
}
