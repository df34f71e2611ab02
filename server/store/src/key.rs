//! How stores, saved rooms and logins, and the server's records share one ordered key space.
//!
//! A key is a tag byte and then text. The byte 0xFF, which UTF-8 never holds, ends a zone's name and a
//! collection's, so no name can reach into another's keys.

use std::ops::Bound;

use innkeep_core::value::Text;
use sled::IVec;

const END: &[u8] = &[0xFF];

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key(pub IVec);

/// Its start is never after its end.
pub type Span = (Bound<Key>, Bound<Key>);

impl Key {
    pub fn entry(zone: &str, collection: &str, key: &str) -> Self {
        Self::of(&[b"z", zone.as_bytes(), END, collection.as_bytes(), END, key.as_bytes()])
    }

    /// What the keys of all zones begin with.
    pub fn zones() -> Self {
        Self::of(&[b"z"])
    }

    /// What the keys begin with that have the zone or collection `name` next.
    pub fn name(&self, name: &str) -> Self {
        Self::of(&[&self.0, name.as_bytes(), END])
    }

    /// What the keys of all saved rooms begin with. Next come the zone, the room's number and the part.
    pub fn rooms() -> Self {
        Self::of(&[b"s"])
    }

    /// As [`Key::rooms`], but the room's number is followed by one that tells its copies apart.
    pub fn rooms_aside() -> Self {
        Self::of(&[b"t"])
    }

    /// What the keys of all saved logins begin with. Next come the zone, the user and a piece's number.
    pub fn logins() -> Self {
        Self::of(&[b"l"])
    }

    /// As [`Key::name`], and numbers keep their order.
    pub fn number(&self, number: u64) -> Self {
        self.name(&format!("{number:016x}"))
    }

    /// The whole key that ends in `text`.
    pub fn leaf(&self, text: &str) -> Self {
        Self::of(&[&self.0, text.as_bytes()])
    }

    pub fn record(key: &str) -> Self {
        Self::of(&[b"r", key.as_bytes()])
    }

    pub fn next_id() -> Self {
        Self::of(&[b"i"])
    }

    /// Whether it is what all parts of one saved room begin with.
    pub fn is_room(&self) -> bool {
        self.0.starts_with(&Self::rooms().0) && self.0.ends_with(END)
    }

    fn of(parts: &[&[u8]]) -> Self {
        Self(parts.concat().into())
    }

    /// All keys below this one, which is a tag or ends with a name.
    pub fn subtree(&self) -> Span {
        self.names("", None)
    }

    /// The keys that begin with this one, and come after `after`.
    pub fn span(self, after: Option<Key>) -> Span {
        let end = Self::of(&[&self.0, END]);
        let start = match after {
            Some(after) if after >= end => Bound::Included(end.clone()),
            Some(after) if after >= self => Bound::Excluded(after),
            _ => Bound::Included(self),
        };
        (start, Bound::Excluded(end))
    }

    /// The keys that begin with this one, and come before `before`.
    pub fn span_before(self, before: Option<Key>) -> Span {
        let end = Self::of(&[&self.0, END]);
        let end = before.map_or(end.clone(), |before| before.clamp(self.clone(), end));
        (Bound::Included(self), Bound::Excluded(end))
    }

    /// The keys whose next name after this one begins with `prefix`, and comes after `after`.
    pub fn names(&self, prefix: &str, after: Option<&str>) -> Span {
        // Two names may end in a row, if the second is empty; never three.
        let past = |name: &str| Self::of(&[&self.0, name.as_bytes(), END, END, END]);
        let (first, end) = (Self::of(&[&self.0, prefix.as_bytes()]), past(prefix));
        let start = after.map_or(first.clone(), |after| past(after).clamp(first, end.clone()));
        (Bound::Included(start), Bound::Excluded(end))
    }

    /// The name that follows `start`, with which this key begins.
    pub fn name_within(&self, start: &Key) -> Text {
        let mut names = self.0[start.0.len()..].split(|byte| END.contains(byte));
        Text::from_utf8_lossy(names.next().unwrap_or_default())
    }

    /// The tag alone, and each name and text after it.
    pub fn split(&self) -> Option<(Key, Vec<&str>)> {
        let (tag, rest) = self.0.split_first()?;
        let names = rest.split(|byte| END.contains(byte)).map(|name| str::from_utf8(name).ok());
        Some((Self::of(&[&[*tag]]), names.collect::<Option<_>>()?))
    }

    /// The text that follows `start`, with which this key begins.
    pub fn within(&self, start: &Key) -> Text {
        Text::from_utf8_lossy(&self.0[start.0.len()..])
    }
}

/// Reads a name that [`Key::number`] wrote.
pub fn number_in(name: &str) -> Option<u64> {
    u64::from_str_radix(name, 16).ok()
}

impl AsRef<[u8]> for Key {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}
