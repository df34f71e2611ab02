//! One room's moves that come by datagram, and so out of step with the stream. These are the three rules of
//! docs/transports.md, by which a view never goes back and ends up as the server's.

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use crate::wire::Patch;
use crate::{Map, Text, Value, View};

#[derive(Default)]
pub struct Moves {
    /// Of the last datagram that was taken.
    time: Option<f64>,
    /// What datagrams have set while the stream was behind them, by entity and field, each with its `after`.
    ahead: BTreeMap<Text, BTreeMap<Text, (u64, Value)>>,
}

impl Moves {
    /// The part of a datagram's patch to apply, if any. `read` is how many messages the stream has brought.
    pub fn admit(&mut self, mut moves: Patch, after: u64, read: u64, view: &View) -> Option<Patch> {
        if read > after || self.time.is_some_and(|time| time > moves.time) {
            return None;
        }
        let Value::Map(mut entities) = moves.patch.take("entities") else { return None };
        self.time = Some(moves.time);
        entities.retain(|id, fields| view.entities.contains_key(id) && fields.as_map().is_some());
        for (id, fields) in entities.iter().filter(|_| read < after) {
            let fields = fields.as_map().into_iter().flatten();
            let fields = fields.map(|(name, value)| (name.clone(), (after, value.clone())));
            self.ahead.entry(id.clone()).or_default().extend(fields);
        }
        let patch = (!entities.is_empty()).then(|| Value::map([("entities", Value::Map(entities))]))?;
        Some(Patch { patch, ack: None, ..moves })
    }

    /// Puts what datagrams have set in place of the older values in the stream's message of this number.
    pub fn mend(&mut self, patch: &mut Value, number: u64) {
        let mut entities = part(patch, "entities");
        self.ahead.retain(|id, remembered| {
            remembered.retain(|_, (after, _)| number <= *after);
            if let Some(Value::Map(fields)) = entities.as_mut().and_then(|entities| entities.get_mut(id)) {
                for (name, value) in fields {
                    if let Some((_, newer)) = remembered.get(name) {
                        value.clone_from(newer);
                    }
                }
            }
            !remembered.is_empty()
        });
    }

    /// The view's time after a patch of this time.
    pub fn latest(&self, time: f64) -> f64 {
        self.time.map_or(time, |own| own.max(time))
    }
}

fn part<'a>(patch: &'a mut Value, key: &str) -> Option<&'a mut Map> {
    let Value::Map(parts) = patch else { return None };
    if let Value::Map(part) = parts.get_mut(key)? { Some(part) } else { None }
}
