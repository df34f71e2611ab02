//! Merge patches (RFC 7386): making them and applying them.

use std::mem;

use super::{BYTES_KEY, Map, Value};

/// The patch that turns `old` into `new`, or `None` if they are equal.
///
/// JSON spells bytes as an object, and a client may merge patches without knowing that. So a patch
/// between bytes and a map also clears the keys of the spelling that it replaces.
pub fn diff(old: &Value, new: &Value) -> Option<Value> {
    match (old, new) {
        (Value::Map(old), Value::Map(new)) => {
            let gone = old.keys().filter(|key| !new.contains_key(*key)).map(|key| (key.clone(), Value::Null));
            let changed = new.iter().filter_map(|(key, value)| {
                Some((key.clone(), diff(old.get(key).unwrap_or(&Value::Null), value)?))
            });
            let patch: Map = gone.chain(changed).collect();
            (!patch.is_empty()).then_some(Value::Map(patch))
        }
        (Value::Bytes(_), Value::Map(new)) => {
            Some(Value::Map(new.clone().into_iter().chain([(BYTES_KEY.into(), Value::Null)]).collect()))
        }
        (Value::Map(old), Value::Bytes(_)) => {
            let gone = old.keys().map(|key| (key.clone(), Value::Null));
            Some(Value::Map(gone.chain([(BYTES_KEY.into(), new.clone())]).collect()))
        }
        _ => (old != new).then(|| new.clone()),
    }
}

pub fn merge(target: &mut Value, patch: &Value) {
    let Value::Map(patch) = patch else {
        target.clone_from(patch);
        return target.drop_nulls();
    };
    let mut map = match mem::take(target) {
        Value::Map(map) => map,
        _ => Map::new(),
    };
    for (key, change) in patch {
        if change.is_null() {
            map.remove(key);
        } else {
            merge(map.entry(key.clone()).or_default(), change);
        }
    }
    *target = Value::Map(map);
}

/// A replicated value that remembers what clients last saw of it.
#[derive(Clone, Debug, Default)]
pub struct Tracked {
    value: Value,
    sent: Option<Value>,
}

impl Tracked {
    pub fn new(value: Value) -> Self {
        Self { value, sent: None }
    }

    pub fn get(&self) -> &Value {
        &self.value
    }

    /// Returns whether that was a change.
    pub fn set(&mut self, value: Value) -> bool {
        let changed = value != self.value;
        if changed {
            let old = mem::replace(&mut self.value, value);
            self.sent.get_or_insert(old);
        }
        changed
    }

    pub fn is_changed(&self) -> bool {
        self.sent.is_some()
    }

    pub fn last_sent(&self) -> &Value {
        self.sent.as_ref().unwrap_or(&self.value)
    }

    /// Takes the change as sent, for one who works out the patch in another way.
    pub fn settle(&mut self) {
        self.sent = None;
    }

    /// The patch since this was last called.
    pub fn take_patch(&mut self) -> Option<Value> {
        diff(&self.sent.take()?, &self.value)
    }
}
