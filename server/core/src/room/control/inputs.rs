//! Inputs: checked and queued as they come, and run by the tick, so that sending more gives no speed.

use std::time::Duration;

use super::queue::Queued;
use crate::id::{Handle, UserId};
use crate::refusal::{Code, Refusal};
use crate::room::Room;
use crate::value::Value;

/// A queue holds the inputs for this long, and never fewer than [`MIN_CAPACITY`].
const QUEUED_TIME: Duration = Duration::from_secs(2);
const MIN_CAPACITY: usize = 32;
/// Ticks that found no input can be made up for this long, so that jitter leaves no backlog.
const BANKED_TIME: Duration = Duration::from_millis(250);

/// A period is rounded down to the nanosecond, so a whole number of them is never missed by one.
fn ticks_in(time: Duration, period: Duration) -> u64 {
    (time.as_nanos() / period.as_nanos()) as u64
}

impl Room {
    fn input_period(&self) -> Option<Duration> {
        self.tick_period().filter(|_| self.defines("on_input"))
    }

    /// A member earns ticks from when they take their seat.
    pub(in crate::room) fn open_queue(&mut self, user: UserId) {
        if self.input_period().is_some() {
            self.world.controls.queue_of(user);
        }
    }

    pub(in crate::room) fn queue_input(
        &mut self,
        user: UserId,
        mut input: Value,
        seq: Option<u64>,
        seen: Option<f64>,
    ) -> Result<(), Refusal> {
        let (Some(period), Some(extension)) = (self.input_period(), self.extension()) else {
            let cause = if self.defines("on_input") { "its tick_rate is 0" } else { "it has no `on_input`" };
            return Err(Code::UNKNOWN_COMMAND.because(format!("this room takes no inputs: {cause}")));
        };
        extension.declarations.input.iter().try_for_each(|shape| shape.check(&mut input, "input"))?;
        let capacity = MIN_CAPACITY.max(ticks_in(QUEUED_TIME, period) as usize);
        let queue = self.world.controls.queue_of(user);
        queue.push(input, seq, seen, capacity)?;
        if queue.len() > 0 {
            self.world.controls.line_up(user);
        }
        Ok(())
    }

    /// Has the next tick look at this member's queue, if there is anything in it.
    pub(in crate::room) fn await_tick(&mut self, user: UserId) {
        if self.world.controls.queued(user) > 0 {
            self.world.controls.line_up(user);
        }
    }

    /// A dropped member's inputs wait for them, so that none undoes what `on_drop` did.
    pub(in crate::room) fn run_inputs(&mut self, period: Duration) {
        if !self.defines("on_input") {
            return;
        }
        self.world.controls.ticks += 1;
        let (tick, banked) = (self.world.controls.ticks, ticks_in(BANKED_TIME, period));
        // Drained and not taken, so that the set has its memory for the next tick.
        let waiting: Vec<_> = self.world.controls.waiting.drain().collect();
        for user in waiting {
            let mut has_more = true;
            while has_more && self.is_connected(user) {
                let queue = self.world.controls.queue_of(user);
                let Some(queued) = queue.pop(tick, banked) else {
                    self.await_tick(user);
                    break;
                };
                has_more = queue.len() > 0;
                self.run_input(user, queued, period);
            }
        }
    }

    fn run_input(&mut self, user: UserId, Queued { input, seen, .. }: Queued, period: Duration) {
        // The flush owes them an ack, even if nothing has changed.
        self.unsent.addressed.push(user);
        // It may have been waiting since they were a player.
        let is_watching =
            || self.config.max_spectators.0 > 0 && self.world.member(user).is_ok_and(|it| it.is_spectator);
        let Some(input) = input.filter(|_| !is_watching()) else { return };
        let args = [self.this(), Handle::User(user).into(), input, Value::Float(period.as_secs_f64())];
        self.as_seen(user, seen, |room| room.notify("on_input", &args));
        if !self.deferred.is_empty() {
            self.settle();
        }
    }

    /// Runs a handler for something that a member did while they were looking at the time `seen`.
    pub(in crate::room) fn as_seen<T>(
        &mut self,
        user: UserId,
        seen: Option<f64>,
        run: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let Some(seen) = seen else { return run(self) };
        let now = self.world.now.room.as_secs_f64();
        let seen = seen.clamp(0.0, now);
        self.world.controls.lags.insert(user, now - seen);
        self.world.controls.seen = Some((user, seen));
        let result = run(self);
        self.world.controls.seen = None;
        result
    }

    /// After a change of script or settings, so that `on_input` only ever gets what it declares.
    pub(in crate::room) fn recheck_inputs(&mut self) {
        let extension = self.input_period().and(self.extension().cloned());
        for (&user, queue) in &mut self.world.controls.queues {
            match extension.as_ref().map(|extension| &extension.declarations.input) {
                Some(Some(shape)) => queue.recheck(|input| shape.check(input, "input").is_ok()),
                Some(None) => {}
                None => self.unsent.addressed.extend(queue.skip_all().then_some(user)),
            }
        }
    }
}
