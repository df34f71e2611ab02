//! One run: a fresh server, a crowd that warms it up, and the figures of the time that follows.

use std::process::{Child, Command};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};

use crate::contender::Contender;
use crate::figures::{Figure, Figures};
use crate::load::{Crowd, Tally};
use crate::machine::Cores;
use crate::server::{Programs, Server};
use crate::usage::{Others, Usage};
use crate::workload::{Group, Play, Workload};

/// How long a server gets to finish starting, before its memory is taken as that of an empty one.
const REST: Duration = Duration::from_millis(200);
/// How long after the measured time an answer to what was sent in it may still come.
const GRACE: Duration = Duration::from_secs(1);
/// Timers drift, and the measured time may cut a tick off.
const LEAST_PATCHES_PERCENT: f64 = 95.0;
/// How many are in view is a matter of chance, and a player in a corner stands still.
const LEAST_MOVING_SHARE: f64 = 0.75;

pub struct Runner {
    pub programs: Programs,
    pub cores: Cores,
    pub warm_up: Duration,
    pub measured: Duration,
    /// A shell command to start with the measured time.
    pub attach: Option<String>,
}

/// The running totals at one moment.
struct Reading {
    time: Duration,
    server: Usage,
    others: Others,
    traffic: (u64, u64),
    generator_busy: Duration,
}

impl Reading {
    fn take(server: &Server, crowd: &Crowd, cores: Cores) -> Result<Self> {
        Ok(Self {
            time: crowd.now(),
            server: Usage::of(server.pid())?,
            others: Others::than([server.pid(), std::process::id()], cores)?,
            traffic: crowd.traffic(),
            generator_busy: crowd.busy,
        })
    }
}

impl Runner {
    pub fn run(&self, workload: &Workload, contender: Contender) -> Result<Figures> {
        let (server, address) = Server::start(&self.programs, contender, workload.group.play, self.cores)?;
        let mut crowd = Crowd::new(contender, address)?;
        let mut attached = None;
        let figures = self.measure(workload, &server, &mut crowd, &mut attached);
        let figures = figures.map_err(|error| anyhow!("{error:#}. {}", server.last_words()));
        // A profiler ends with the process that it follows.
        drop(server);
        attached.as_mut().map(Child::wait).transpose()?;
        figures
    }

    fn measure(
        &self,
        workload: &Workload,
        server: &Server,
        crowd: &mut Crowd,
        attached: &mut Option<Child>,
    ) -> Result<Figures> {
        crowd.run_until(REST)?;
        let empty = Usage::of(server.pid())?;
        for group in workload.groups() {
            crowd.seat(group)?;
        }
        let start = crowd.now() + self.warm_up;
        let window = start..start + self.measured;
        crowd.start(&window);
        crowd.run_until(window.start)?;
        let first = Reading::take(server, crowd, self.cores)?;
        *attached = self.attach.as_deref().map(|command| attach(command, server)).transpose()?;
        crowd.run_until(window.end)?;
        let last = Reading::take(server, crowd, self.cores)?;
        crowd.settle(window.end + GRACE)?;
        if workload.group.play == Play::Visit {
            crowd.revisit().context("an empty room did not stay open")?;
        }

        let mut figures = experience(workload.group, &crowd.tallies[0]);
        add_costs(&mut figures, workload.group, &first, &last);
        figures.set(Figure::GeneratorLateMs, crowd.lateness.milliseconds_at(0.99));
        let grown_kib = last.server.anonymous_kib.saturating_sub(empty.anonymous_kib);
        let clients: usize = workload.groups().map(|group| group.clients).sum();
        figures.set(Figure::KibEach, grown_kib as f64 / clients as f64);
        if let Some(beside) = workload.beside {
            let faults = experience(beside, &crowd.tallies[1]).faults;
            figures.faults.extend(faults.iter().map(|fault| format!("in {}, {fault}", beside.room_type)));
        } else {
            add_cost_each(&mut figures, workload.group);
        }
        Ok(figures)
    }
}

fn attach(command: &str, server: &Server) -> Result<Child> {
    let mut shell = Command::new("sh");
    shell.args(["-c", command]).env("SERVER_PID", server.pid().to_string()).stdout(std::io::stderr());
    shell.spawn().context("cannot run the command of --attach")
}

/// What a group's clients got, and whether that was all that they should have.
fn experience(group: Group, tally: &Tally) -> Figures {
    let mut figures = Figures::default();
    figures.faults.clone_from(&tally.errors);
    let measured = tally.window.end - tally.window.start;
    match group.play {
        Play::Idle | Play::Visit => return figures,
        Play::Walk { tick, in_view } => {
            let done = 100.0 * tally.arrived as f64 / group.clients as f64 / measured.div_duration_f64(tick);
            let moving = tally.witnessed_steps as f64 / tally.witnessed_patches as f64;
            figures.set(Figure::DonePercent, done);
            figures.set(Figure::MovingInView, moving);
            figures.set(Figure::LatePatches, tally.late_patches as f64);
            if done < LEAST_PATCHES_PERCENT {
                figures.faults.insert("ticks were lost".to_owned());
            }
            if moving < in_view as f64 * LEAST_MOVING_SHARE {
                figures.faults.insert("too few players moved".to_owned());
            }
        }
        Play::Relay { .. } | Play::Store | Play::StoreFlatOut => {
            figures.set(Figure::DonePercent, 100.0 * tally.settled as f64 / tally.owed as f64);
            if tally.settled != tally.owed || tally.owed == 0 {
                figures.faults.insert("not all arrived".to_owned());
            }
        }
    }
    figures.set(Figure::PerSecond, tally.arrived as f64 / measured.as_secs_f64());
    for (figure, quantile) in [(Figure::P50Ms, 0.5), (Figure::P99Ms, 0.99), (Figure::WorstMs, 1.0)] {
        figures.set(figure, tally.delays.milliseconds_at(quantile));
    }
    figures
}

fn add_costs(figures: &mut Figures, group: Group, first: &Reading, last: &Reading) {
    let elapsed = last.time - first.time;
    let percent = |time: Duration| 100.0 * time.div_duration_f64(elapsed);
    figures.set(Figure::CpuPercent, percent(last.server.cpu_since(&first.server)));
    figures.set(Figure::ResidentMib, last.server.resident_kib as f64 / 1024.0);
    figures.set(Figure::GeneratorPercent, percent(last.generator_busy - first.generator_busy));
    figures.set(Figure::OthersPercent, percent(last.others.cpu_since(&first.others)));
    if group.play != Play::Visit {
        let rate = |bytes: u64| bytes as f64 / group.clients as f64 / elapsed.as_secs_f64();
        figures.set(Figure::BytesDown, rate(last.traffic.0 - first.traffic.0));
        figures.set(Figure::BytesUp, rate(last.traffic.1 - first.traffic.1));
    }
}

fn add_cost_each(figures: &mut Figures, group: Group) {
    let arrivals = figures.get(Figure::PerSecond);
    let work_per_second = match group.play {
        Play::Walk { .. } => {
            arrivals.zip(figures.get(Figure::MovingInView)).map(|(rate, steps)| rate * steps)
        }
        Play::Idle | Play::Visit => Some(group.clients as f64),
        Play::Relay { .. } | Play::Store | Play::StoreFlatOut => arrivals,
    };
    let cpu_micros_per_second = figures.get(Figure::CpuPercent).map(|percent| percent * 10_000.0);
    figures
        .set(Figure::CpuMicrosEach, cpu_micros_per_second.zip(work_per_second).map(|(cpu, work)| cpu / work));
}

#[cfg(test)]
mod tests {
    use super::*;

    fn faults(group: Group, tally: Tally) -> Vec<String> {
        let tally = Tally { window: Duration::ZERO..Duration::from_secs(1), ..tally };
        experience(group, &tally).faults.into_iter().collect()
    }

    #[test]
    fn an_arena_must_send_every_tick_and_move_its_players() {
        let arena = |arrived, witnessed_steps| {
            faults(
                Group::arena(16),
                Tally { arrived, witnessed_patches: 20, witnessed_steps, ..Tally::default() },
            )
        };
        assert!(arena(320, 320).is_empty());
        assert_eq!(arena(160, 320), ["ticks were lost"]);
        assert_eq!(arena(320, 0), ["too few players moved"]);
    }

    #[test]
    fn a_relay_must_deliver_each_message_exactly_once() {
        let group = Group { play: Play::Relay { flush_ms: 0 }, ..Group::arena(16) };
        let is_sound = |settled| faults(group, Tally { owed: 2400, settled, ..Tally::default() }).is_empty();
        assert_eq!([2399, 2400, 2401].map(is_sound), [false, true, false]);
    }
}
