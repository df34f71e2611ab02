//! The controls in a snapshot, and in a room's state for people and checksums.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value as Json, json};

use super::Controls;
use super::queue::Queue;
use crate::id::UserId;
use crate::snapshot::Unreadable;
use crate::snapshot::codec::{decode, encode};

/// The count of ticks, the queues, and who waits for the next tick.
type Inputs = (u64, BTreeMap<UserId, Queue>, Vec<UserId>);

impl Controls {
    /// Empty if there is nothing to keep. All but the violations is kept only for a clean stop: after
    /// a crash every member starts afresh.
    pub fn pack(&self, is_stopped: bool) -> Vec<u8> {
        let Self { ticks, queues, waiting, lags, strides, violations, seen: _ } = self;
        let is_unused = queues.is_empty() && lags.is_empty() && strides.is_empty();
        let inputs = || (*ticks, queues.clone(), Vec::from_iter(waiting.iter().copied()));
        let rest = (is_stopped && !is_unused).then(|| (inputs(), lags.clone(), strides.clone()));
        if rest.is_none() && violations.is_empty() { Vec::new() } else { encode(&(violations.clone(), rest)) }
    }

    pub fn unpack(bytes: &[u8]) -> Result<Self, Unreadable> {
        let (violations, rest): (_, Option<(Inputs, _, _)>) = decode(bytes)?;
        let ((ticks, queues, waiting), lags, strides) = rest.unwrap_or_default();
        if ticks > crate::value::MAX_INTEGER as u64 {
            return Err(Unreadable::because("a counter is too large"));
        }
        let waiting = waiting.into_iter().collect();
        Ok(Self { ticks, queues, waiting, lags, seen: None, strides, violations })
    }

    /// By member, if any has sent an input or gone too fast.
    pub fn state(&self) -> Option<Json> {
        let senders = self.queues.iter().filter(|(_, queue)| queue.taken > 0).map(|(user, _)| user);
        let users: BTreeSet<_> = senders.chain(self.violations.keys()).collect();
        let entries = users.iter().map(|&&user| {
            let entry = json!({
                "ack": self.queues.get(&user).map_or(0, |queue| queue.ran),
                "queued": self.queued(user),
                "speed_violations": self.speed_violations(user),
            });
            (user.to_string(), entry)
        });
        (!users.is_empty()).then(|| Json::Object(entries.collect()))
    }
}
