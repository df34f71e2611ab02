//! The one value model of the wire, scripts and the store.

pub mod codec;
mod export;
mod glimpse;
mod patch;
mod place;
mod sound;

use std::collections::BTreeMap;

pub use export::{Export, Step, Unsendable};
pub use glimpse::{Focus, Glimpse, Key, MAX_SCANNED_ENTRIES, Peek, Seen};
pub use patch::{Tracked, diff, merge};
pub use place::{BadPlace, Change};

use crate::id::{Handle, UserId};

pub type Text = compact_str::CompactString;
pub type Map = BTreeMap<Text, Value>;

/// Integers are exact up to this, which is all that a double, and so Lua or JavaScript, can hold.
pub const MAX_INTEGER: i64 = 1 << 53;
/// Lists and maps nest this deep at most.
pub const MAX_DEPTH: usize = 64;
/// The largest value that a script may send or store, as [`Value::size`] counts.
pub const MAX_VALUE_BYTES: usize = 4 << 20;
/// How JSON spells bytes, and so a key that no map may have.
pub const BYTES_KEY: &str = "$bytes";

/// What every value and key counts for, before its text or bytes.
const ITEM_BYTES: usize = 8;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(Text),
    Bytes(Vec<u8>),
    List(Vec<Value>),
    /// Holds no `Null`, unless it is a merge patch.
    Map(Map),
    /// Passes between a script and its own room only: never sent or stored.
    Handle(Handle),
}

impl Value {
    pub const fn empty_map() -> Self {
        Self::Map(Map::new())
    }

    /// A map of the entries that are not null.
    pub fn map<'a>(entries: impl IntoIterator<Item = (&'a str, Value)>) -> Self {
        let present = entries.into_iter().filter(|(_, value)| !value.is_null());
        Self::Map(present.map(|(key, value)| (key.into(), value)).collect())
    }

    /// A number of no declared kind: an integer if it is whole and exact.
    pub fn number(number: f64) -> Self {
        let whole = number as i64;
        let exact = whole as f64 == number && whole.unsigned_abs() <= MAX_INTEGER as u64;
        if exact { Self::Int(whole) } else { Self::Float(number) }
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn is_container(&self) -> bool {
        matches!(self, Self::List(_) | Self::Map(_))
    }

    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::Int(number) => Some(number as f64),
            Self::Float(number) => Some(number),
            _ => None,
        }
    }

    /// A whole number of either kind.
    pub fn as_i64(&self) -> Option<i64> {
        match Self::number(self.as_f64()?) {
            Self::Int(whole) => Some(whole),
            _ => None,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// A handle, and not an id in text.
    pub fn as_user(&self) -> Option<UserId> {
        match self {
            Self::Handle(Handle::User(user)) => Some(*user),
            _ => None,
        }
    }

    pub fn is_true(&self) -> bool {
        matches!(self, Self::Bool(true))
    }

    pub fn as_text(&self) -> Option<Text> {
        self.as_str().map(Text::from)
    }

    /// Text that is an id, or the name of a role.
    pub fn parse<T: std::str::FromStr>(&self) -> Option<T> {
        self.as_str()?.parse().ok()
    }

    /// A list's items; none if this is no list.
    pub fn items(&self) -> &[Value] {
        if let Self::List(items) = self { items } else { &[] }
    }

    /// True, or else null, so that a map leaves it out.
    pub fn flag(is_set: bool) -> Self {
        is_set.then_some(true).into()
    }

    pub fn count(count: usize) -> Self {
        Self::Int(count as i64)
    }

    /// This map with these entries too. Null takes one out.
    pub fn with<'a>(mut self, entries: impl IntoIterator<Item = (&'a str, Value)>) -> Self {
        if let Self::Map(map) = &mut self {
            for (key, value) in entries {
                if value.is_null() {
                    map.remove(key)
                } else {
                    map.insert(key.into(), value)
                };
            }
        }
        self
    }

    /// A map's entry; null if there is none, or if this is no map.
    pub fn get(&self, key: &str) -> &Value {
        match self {
            Self::Map(map) => map.get(key).unwrap_or(&Self::Null),
            _ => &Self::Null,
        }
    }

    /// For messages such as "must be text, not a list".
    pub fn noun(&self) -> &'static str {
        match self {
            Self::Null => "nothing",
            Self::Bool(_) => "a boolean",
            Self::Int(_) => "an integer",
            Self::Float(_) => "a fractional number",
            Self::Text(_) => "text",
            Self::Bytes(_) => "bytes",
            Self::List(_) => "a list",
            Self::Map(_) => "a map",
            Self::Handle(handle) => handle.noun(),
        }
    }

    /// What limits count: 8 bytes for each value and key, plus the length of text and bytes.
    pub fn size(&self) -> usize {
        ITEM_BYTES
            + match self {
                Self::Text(text) => text.len(),
                Self::Bytes(bytes) => bytes.len(),
                Self::List(items) => items.iter().map(Self::size).sum(),
                Self::Map(map) => map.iter().map(|(key, value)| ITEM_BYTES + key.len() + value.size()).sum(),
                _ => 0,
            }
    }

    /// In a map, null means absent. This makes it so, at every depth.
    pub fn drop_nulls(&mut self) {
        match self {
            Self::List(items) => items.iter_mut().for_each(Self::drop_nulls),
            Self::Map(map) => map.retain(|_, value| {
                value.drop_nulls();
                !value.is_null()
            }),
            _ => {}
        }
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

impl From<u32> for Value {
    fn from(count: u32) -> Self {
        Self::Int(count.into())
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Self::Int(number)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<Text> for Value {
    fn from(text: Text) -> Self {
        Self::Text(text)
    }
}

impl From<Handle> for Value {
    fn from(handle: Handle) -> Self {
        Self::Handle(handle)
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl<T: Into<Value>> FromIterator<T> for Value {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}
