//! A script's `state` as a plain value, for a test to read.

use innkeep_core::id::Handle;
use innkeep_core::value::{Glimpse, Key, MAX_DEPTH, Peek, Seen, Text, Value};

/// A table that is held in many places is copied once for each.
const MAX_ENTRIES: usize = 1_000_000;

/// A handle is its id, a key that is not text is spelled as text, and a table within itself is `"…"`.
pub fn copy(state: &dyn Peek) -> Result<Value, String> {
    let mut walk = Walk { enclosing: Vec::new(), entries: 0 };
    let value = walk.copy(state);
    match walk.entries {
        ..=MAX_ENTRIES => Ok(value),
        _ => Err(format!("a test can read a state of {MAX_ENTRIES} entries at most")),
    }
}

struct Walk {
    enclosing: Vec<Option<usize>>,
    entries: usize,
}

impl Walk {
    fn copy(&mut self, data: &dyn Peek) -> Value {
        let (is_list, identity) = match data.see(usize::MAX) {
            Seen::Leaf(leaf) => return plain(leaf),
            Seen::Container { is_list, identity, .. } => (is_list, identity),
        };
        if self.enclosing.len() == MAX_DEPTH || (identity.is_some() && self.enclosing.contains(&identity)) {
            return "…".into();
        }
        self.enclosing.push(identity);
        let mut entries = Vec::new();
        data.each(0, &mut |key, part| {
            self.entries += 1;
            entries.push((key, self.copy(part)));
            self.entries <= MAX_ENTRIES
        });
        self.enclosing.pop();
        if is_list {
            return entries.into_iter().map(|(_, item)| item).collect();
        }
        let present = entries.into_iter().filter(|(_, value)| !value.is_null());
        Value::Map(present.map(|(key, value)| (spelling(key), value)).collect())
    }
}

fn spelling(key: Key) -> Text {
    match key {
        Key::Int(number) => number.to_string().into(),
        Key::Text(text) | Key::Shown(text) => text,
    }
}

fn plain(glimpse: Glimpse) -> Value {
    match glimpse {
        Glimpse::Bool(flag) => flag.into(),
        Glimpse::Int(number) => Value::Int(number),
        Glimpse::Float(number) => Value::Float(number),
        Glimpse::Text { start: text, .. } | Glimpse::Other(text) => Value::Text(text.into()),
        Glimpse::Bytes { start, .. } => Value::Bytes(start),
        Glimpse::Handle(Handle::User(user)) => user.into(),
        Glimpse::Handle(Handle::Entity(entity)) => entity.into(),
        Glimpse::Handle(handle) => handle.to_string().as_str().into(),
        Glimpse::Null | Glimpse::Cycle | Glimpse::Container { .. } => Value::Null,
    }
}
