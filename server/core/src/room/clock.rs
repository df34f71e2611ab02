//! What a room does by itself as time passes: ticks, timers, saves, flushes and noticing that it is empty.

use std::sync::Arc;
use std::time::Duration;

use super::behaviours::ALL_MACHINES;
use super::{Level, Now, Report, Room, Trouble, TroubleKind, World};
use crate::extension::Extension;
use crate::value::Value;

const DEFAULT_TICK_RATE: u32 = 20;
/// A room that ticks more rarely still sends this often.
pub(super) const MAX_FLUSH_GAP: Duration = Duration::from_millis(50);
/// A late room makes up this many ticks. Beyond that, the game slows down instead.
const MAX_TICKS_BEHIND: u32 = 5;
/// A room is falling behind once it has given up this much game time, with no calm spell in between.
const NOTICEABLE_LOSS: Duration = Duration::from_millis(250);
const CALM_SPELL: Duration = Duration::from_secs(5);
/// A room with a timer this near does not go to sleep only to be woken.
const SHORTEST_SLEEP: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Clock {
    pub tick_at: Option<Duration>,
    pub flush_at: Option<Duration>,
    pub flushed_at: Duration,
    pub idle_at: Option<Duration>,
    /// When a player may have been idle for too long.
    pub sweep_at: Option<Duration>,
    /// Game time given up since the last calm spell, and when it last was.
    lost: Duration,
    lost_at: Duration,
}

fn ticks(world: &World, extension: Option<&Extension>) -> bool {
    extension.is_some_and(|extension| {
        let steps = extension.defines("on_input") || !extension.behaviours.is_empty();
        steps && !world.is_zone || extension.defines("on_tick")
    })
}

pub(crate) fn tick_period(world: &World, extension: Option<&Extension>) -> Option<Duration> {
    let default = if ticks(world, extension) { DEFAULT_TICK_RATE } else { 0 };
    Duration::from_secs(1).checked_div(world.config.tick_rate.map_or(default, |rate| rate.0))
}

impl Room {
    /// The room time at which [`Self::advance`] has something to do.
    pub fn next_wake(&self) -> Option<Duration> {
        let Clock { tick_at, flush_at, idle_at, .. } = self.clock;
        let times = [
            tick_at.filter(|_| !self.is_resting()),
            flush_at,
            self.owed_flush_at(),
            idle_at,
            self.clock.sweep_at,
            self.world.timers.next_due(),
            self.next_deadline(),
            self.saving.due_at,
        ];
        times.into_iter().flatten().min().filter(|_| !self.is_closed())
    }

    /// Runs one due tick, timer or deadline, so that the driver can share out its thread, and flushes if it is time.
    /// Returns whether it was a tick.
    pub fn advance(&mut self, now: Now) -> bool {
        if self.is_closed() {
            return false;
        }
        self.set_time(now);
        let due = |time: Option<Duration>| time.filter(|&time| time <= now.room);
        let (timer, deadline) = (due(self.world.timers.next_due()), due(self.next_deadline()));
        let first = timer.into_iter().chain(deadline).min();
        let tick = due(self.clock.tick_at).filter(|&tick| first.is_none_or(|first| tick < first));
        if tick.or(first).is_some() {
            self.plan_save();
        }
        match (tick, first) {
            (Some(tick), _) => self.tick(tick),
            (_, Some(_)) if first == timer => self.run_timer(),
            (_, Some(_)) => self.meet_deadline(),
            _ => {}
        }
        if due(self.clock.sweep_at).is_some() {
            self.plan_save();
            self.sweep();
        }
        if due(self.clock.idle_at).is_some() && !self.can_be_idle() {
            self.clock.idle_at = None;
        } else if due(self.clock.idle_at).is_some() {
            let is_near = |&timer: &Duration| self.is_persistent() && timer <= now.room + SHORTEST_SLEEP;
            self.clock.idle_at = self.world.timers.next_due().filter(is_near);
            self.unsent.reports.extend(self.clock.idle_at.is_none().then_some(Report::Idle));
        }
        self.settle();
        if due(self.clock.flush_at).or_else(|| due(self.owed_flush_at())).is_some() {
            self.flush();
        }
        if due(self.saving.due_at).is_some() && !self.is_closed() {
            self.save_if_changed();
            self.schedule_flush();
        }
        tick.is_some()
    }

    /// Whether the script has a use for ticks.
    pub(super) fn ticks(&self) -> bool {
        ticks(&self.world, self.extension().map(|extension| &**extension))
    }

    pub(super) fn tick_period(&self) -> Option<Duration> {
        tick_period(&self.world, self.extension().map(|extension| &**extension))
    }

    /// Whether a tick would do nothing: the room ticks only for inputs, and has nobody to send any.
    fn is_resting(&self) -> bool {
        let only_takes_inputs = |it: &Arc<Extension>| it.behaviours.is_empty() && !it.defines("on_tick");
        self.world.members.is_empty() && self.extension().is_some_and(only_takes_inputs) && !self.has_unsent()
    }

    /// Passes over the ticks that the room has rested through, and keeps its beat. A single one may just be
    /// late, and is left to run.
    pub(super) fn skip_rested_ticks(&mut self) {
        let Some(due) = self.clock.tick_at.filter(|&due| due < self.world.now.room && self.is_resting())
        else {
            return;
        };
        let (now, Some(period)) = (self.world.now.room, self.tick_period()) else { return };
        if now - due >= period {
            let last = now - Duration::from_nanos(((now - due).as_nanos() % period.as_nanos()) as u64);
            (self.clock.tick_at, self.clock.flushed_at) = (Some(last + period), last);
        }
    }

    /// After a change of script or settings. A room that ticked already keeps its beat.
    pub(super) fn restart_ticks(&mut self) {
        let next = self.tick_period().filter(|_| self.ticks()).map(|period| self.world.now.room + period);
        self.clock.tick_at = next.map(|next| self.clock.tick_at.map_or(next, |planned| planned.min(next)));
        self.clock.flush_at = None;
        self.recheck_inputs();
    }

    fn tick(&mut self, due: Duration) {
        let Some(period) = self.tick_period() else { return };
        let now = self.world.now.room;
        let next = (due + period).max(now.saturating_sub(period * MAX_TICKS_BEHIND));
        self.clock.tick_at = Some(next);
        if next > due + period {
            self.note_loss(next - (due + period), period);
        }
        // A script moves things by a fixed step, so for clients that predict motion, time must move by one too.
        if !self.world.replication.announced.is_null() {
            self.world.tick_time = Some(due.max(self.world.told_time));
        }
        self.run_inputs(period);
        self.step_machines(due, period);
        self.notify("on_tick", &[self.this(), Value::Float(period.as_secs_f64())]);
        self.clock.flush_at = Some(now);
    }

    fn note_loss(&mut self, lost: Duration, period: Duration) {
        let (clock, now) = (&mut self.clock, self.world.now.room);
        clock.lost = if now < clock.lost_at + CALM_SPELL { clock.lost + lost } else { lost };
        clock.lost_at = now;
        if clock.lost >= NOTICEABLE_LOSS {
            let (rate, lost) = (period.as_secs_f64().recip(), clock.lost.as_secs_f64());
            let cause = format!("the room cannot keep up {rate:.0} ticks a second, and has lost {lost:.1} s");
            let has_machines = self.extension().is_some_and(|extension| !extension.behaviours.is_empty());
            let handler = if has_machines && !self.defines("on_tick") { ALL_MACHINES } else { "on_tick" };
            self.health.report(Trouble::new(TroubleKind::FallingBehind, Some(handler), cause));
        }
    }

    fn run_timer(&mut self) {
        let Some((id, timer)) = self.world.timers.pop(self.world.now.room) else { return };
        if self.defines(&timer.function) {
            self.notify(&timer.function, &[self.this(), timer.data]);
        } else {
            self.world.timers.cancel(id);
            self.log.trouble(
                Level::Warn,
                format!("a timer was dropped: the script no longer has `{}`", timer.function),
            );
        }
    }

    pub(super) fn schedule_flush(&mut self) {
        if self.clock.flush_at.is_some() || !self.has_unsent() {
            return;
        }
        self.clock.flush_at = match self.tick_period() {
            Some(period) if period <= MAX_FLUSH_GAP && self.clock.tick_at.is_some() => self.clock.tick_at,
            Some(period) => Some(self.clock.flushed_at + period.min(MAX_FLUSH_GAP)),
            None => Some(self.world.now.room + self.config.flush_ms.as_millis()),
        };
        // A flush that waits for a tick is made by that tick, even if a timer runs first.
        self.clock.flush_at = self.clock.flush_at.filter(|&time| Some(time) != self.clock.tick_at);
    }
}
