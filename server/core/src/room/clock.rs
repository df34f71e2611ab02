//! What a room does by itself as time passes: ticks, timers, flushes and noticing that it is empty.

use std::time::Duration;

use super::{Level, Now, Report, Room};
use crate::value::Value;

const DEFAULT_TICK_RATE: u32 = 20;
/// A room that ticks more rarely still sends this often.
const MAX_FLUSH_GAP: Duration = Duration::from_millis(50);
/// A late room makes up this many ticks. Beyond that, the game slows down instead.
const MAX_TICKS_BEHIND: u32 = 5;

#[derive(Default)]
pub(super) struct Clock {
    tick_at: Option<Duration>,
    pub flush_at: Option<Duration>,
    pub flushed_at: Duration,
    pub idle_at: Option<Duration>,
}

impl Room {
    /// The room time at which [`Self::advance`] has something to do.
    pub fn next_wake(&self) -> Option<Duration> {
        let Clock { tick_at, flush_at, idle_at, .. } = self.clock;
        let times = [tick_at, flush_at, idle_at, self.world.timers.next_due()];
        times.into_iter().flatten().min().filter(|_| !self.is_closed())
    }

    /// Runs one due tick or timer, so that the driver can share out its thread, and flushes if it is time.
    pub fn advance(&mut self, now: Now) {
        if self.is_closed() {
            return;
        }
        self.set_time(now);
        let due = |time: Option<Duration>| time.filter(|&time| time <= now.room);
        match (due(self.clock.tick_at), due(self.world.timers.next_due())) {
            (Some(tick), timer) if timer.is_none_or(|timer| tick < timer) => self.tick(tick),
            (_, Some(_)) => self.run_timer(),
            _ => {}
        }
        if due(self.clock.idle_at).is_some() {
            self.clock.idle_at = None;
            self.unsent.reports.push(Report::Idle);
        }
        self.settle();
        if due(self.clock.flush_at).is_some() {
            self.flush();
        }
    }

    fn tick_period(&self) -> Option<Duration> {
        let default = if self.defines("on_tick") { DEFAULT_TICK_RATE } else { 0 };
        Duration::from_secs(1).checked_div(self.config.tick_rate.map_or(default, |rate| rate.0))
    }

    /// After a change of script or settings. A room that ticked already keeps its beat.
    pub(super) fn restart_ticks(&mut self) {
        let next =
            self.tick_period().filter(|_| self.defines("on_tick")).map(|period| self.world.now.room + period);
        self.clock.tick_at = next.map(|next| self.clock.tick_at.map_or(next, |planned| planned.min(next)));
        self.clock.flush_at = None;
    }

    fn tick(&mut self, due: Duration) {
        let Some(period) = self.tick_period() else { return };
        let now = self.world.now.room;
        self.clock.tick_at = Some((due + period).max(now.saturating_sub(period * MAX_TICKS_BEHIND)));
        self.notify("on_tick", &[self.this(), Value::Float(period.as_secs_f64())]);
        self.clock.flush_at = Some(now);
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
