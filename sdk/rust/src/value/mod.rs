//! The values of the wire, and merge patches (RFC 7386) to them.

mod codec;
mod parse;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Index;

pub(crate) use codec::read_values;

/// A string that needs no allocation while it is short. It dereferences to `str`.
pub type Text = compact_str::CompactString;
/// A map of values. It holds no null, unless it is a merge patch, where null deletes a key.
pub type Map = BTreeMap<Text, Value>;

/// Integers are exact up to this, which is all that Lua or JavaScript can hold.
pub(crate) const MAX_INTEGER: u64 = 1 << 53;

/// Anything that a game sends or keeps. Index it as you would JSON, or [`parse`](Self::parse) it.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    /// Also what indexing gives where there is nothing.
    #[default]
    Null,
    /// True or false.
    Bool(bool),
    /// Every whole number within ±2^53, even one that a script holds as a float.
    Int(i64),
    /// Any other number.
    Float(f64),
    /// UTF-8 text.
    Text(Text),
    /// A Luau `buffer` or a Rhai `Blob`.
    Bytes(Vec<u8>),
    /// A list, which may hold nulls.
    List(Vec<Value>),
    /// A map with text keys.
    Map(Map),
}

impl Value {
    /// Whether it is null, or was missing.
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// A boolean.
    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Bool(flag) = *self { Some(flag) } else { None }
    }

    /// A whole number.
    pub fn as_i64(&self) -> Option<i64> {
        if let Self::Int(whole) = *self { Some(whole) } else { None }
    }

    /// A whole number from 0 up.
    pub fn as_u64(&self) -> Option<u64> {
        self.as_i64()?.try_into().ok()
    }

    /// Any number.
    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::Int(whole) => Some(whole as f64),
            Self::Float(number) => Some(number),
            _ => None,
        }
    }

    /// Text.
    pub fn as_str(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// Bytes.
    pub fn as_bytes(&self) -> Option<&[u8]> {
        if let Self::Bytes(bytes) = self { Some(bytes) } else { None }
    }

    /// A list.
    pub fn as_list(&self) -> Option<&[Value]> {
        if let Self::List(items) = self { Some(items) } else { None }
    }

    /// A map.
    pub fn as_map(&self) -> Option<&Map> {
        if let Self::Map(map) = self { Some(map) } else { None }
    }

    /// A map of the entries that are not null.
    pub(crate) fn map<'a>(entries: impl IntoIterator<Item = (&'a str, Value)>) -> Self {
        let present = entries.into_iter().filter(|(_, value)| !value.is_null());
        Self::Map(present.map(|(key, value)| (key.into(), value)).collect())
    }

    pub(crate) fn take(&mut self, key: &str) -> Self {
        if let Self::Map(map) = self { map.remove(key).unwrap_or_default() } else { Self::Null }
    }

    pub(crate) fn into_text(self) -> Option<Text> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub(crate) fn merge(&mut self, patch: &Self) {
        let Self::Map(changes) = patch else { return self.clone_from(patch) };
        let Self::Map(map) = self else {
            *self = Self::Map(Map::new());
            return self.merge(patch);
        };
        for (key, change) in changes {
            match (change, map.get_mut(key)) {
                (Self::Null, _) => drop(map.remove(key)),
                (_, Some(value)) => value.merge(change),
                (_, None) => map.entry(key.clone()).or_default().merge(change),
            }
        }
    }

    /// The patch that turns this into `new`, unless they are equal.
    pub(crate) fn diff(&self, new: &Self) -> Option<Self> {
        let (Self::Map(old), Self::Map(new)) = (self, new) else { return (self != new).then(|| new.clone()) };
        let gone = old.keys().filter(|key| !new.contains_key(*key)).map(|key| (key.clone(), Self::Null));
        let changed = new.iter().filter_map(|(key, value)| Some((key.clone(), self[&**key].diff(value)?)));
        let patch: Map = gone.chain(changed).collect();
        (!patch.is_empty()).then_some(Self::Map(patch))
    }
}

impl Index<&str> for Value {
    type Output = Self;

    fn index(&self, key: &str) -> &Self {
        self.as_map().and_then(|map| map.get(key)).unwrap_or(&Self::Null)
    }
}

impl Index<usize> for Value {
    type Output = Self;

    fn index(&self, index: usize) -> &Self {
        self.as_list().and_then(|items| items.get(index)).unwrap_or(&Self::Null)
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        let whole = number as i64;
        // By bits, so that -0.0 keeps its sign.
        let is_whole = (whole as f64).to_bits() == number.to_bits() && whole.unsigned_abs() <= MAX_INTEGER;
        if is_whole { Self::Int(whole) } else { Self::Float(number) }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

macro_rules! comparable {
    ($($other:ty: $read:ident),*) => {$(
        impl PartialEq<$other> for Value {
            fn eq(&self, other: &$other) -> bool {
                self.$read() == Some(*other)
            }
        }
    )*};
}

comparable!(bool: as_bool, i64: as_i64, f64: as_f64, &str: as_str);

/// Much as JSON, for people.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fn shown(value: &Value) -> impl fmt::Debug {
            fmt::from_fn(move |f| fmt::Display::fmt(value, f))
        }
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(flag) => flag.fmt(f),
            Self::Int(whole) => whole.fmt(f),
            Self::Float(number) => number.fmt(f),
            Self::Text(text) => write!(f, "{text:?}"),
            Self::Bytes(bytes) => write!(f, "b\"{}\"", bytes.escape_ascii()),
            Self::List(items) => f.debug_list().entries(items.iter().map(shown)).finish(),
            Self::Map(map) => {
                f.debug_map().entries(map.iter().map(|(key, item)| (key, shown(item)))).finish()
            }
        }
    }
}
