//! What players steer: their inputs, and their writes to the entities that they own.

mod inputs;
mod nearby;
mod owners;
mod queue;
mod speed;
mod stored;
mod writes;

use std::collections::BTreeMap;

use hashlink::LinkedHashSet;

use self::queue::Queue;
use self::speed::Stride;
pub(super) use self::writes::Write;
use super::World;
use crate::id::{EntityId, UserId};

/// Holds nothing for a game that uses none of this.
#[derive(Clone, Default)]
pub(crate) struct Controls {
    /// How many ticks have taken inputs.
    ticks: u64,
    queues: BTreeMap<UserId, Queue>,
    /// Whom the next tick has to look at, in the order that their inputs came.
    waiting: LinkedHashSet<UserId>,
    /// In seconds, from a member's last `seen` until its handler ran.
    lags: BTreeMap<UserId, f64>,
    /// Of the input or call that is being handled.
    seen: Option<(UserId, f64)>,
    strides: BTreeMap<EntityId, Stride>,
    violations: BTreeMap<UserId, u32>,
}

impl Controls {
    /// The number of the member's last input that has run, unless they have been told it.
    pub fn take_ack(&mut self, user: UserId) -> Option<u64> {
        self.queues.get_mut(&user)?.take_ack()
    }

    /// For a member who is sent a whole view, and numbers their inputs from 1 again.
    pub fn restart(&mut self, user: UserId) {
        self.queues.get_mut(&user).into_iter().for_each(Queue::restart);
    }

    /// How many of the member's inputs wait for a tick.
    pub fn queued(&self, user: UserId) -> usize {
        self.queues.get(&user).map_or(0, Queue::len)
    }

    pub fn lag(&self, user: UserId) -> Option<f64> {
        self.lags.get(&user).copied()
    }

    pub fn speed_violations(&self, user: UserId) -> u32 {
        self.violations.get(&user).copied().unwrap_or(0)
    }

    pub fn forget_entity(&mut self, id: EntityId) {
        self.strides.remove(&id);
    }

    fn forget_member(&mut self, user: UserId) {
        self.queues.remove(&user);
        self.waiting.remove(&user);
        self.lags.remove(&user);
        self.violations.remove(&user);
    }

    fn line_up(&mut self, user: UserId) {
        // Unlike `insert`, this leaves them their place.
        self.waiting.replace(user);
    }

    fn queue_of(&mut self, user: UserId) -> &mut Queue {
        self.queues.entry(user).or_insert_with(|| Queue::new(self.ticks))
    }
}

impl World {
    /// The room time, in seconds, of what this member was looking at as they did what is being handled.
    pub fn seen_by(&self, user: UserId) -> f64 {
        let ping = || self.members.get(&user).map_or(0.0, |member| f64::from(member.ping_ms) / 1000.0);
        match self.controls.seen {
            Some((actor, seen)) if actor == user => seen,
            _ => self.now.room.as_secs_f64() - self.controls.lag(user).unwrap_or_else(ping),
        }
    }
}
