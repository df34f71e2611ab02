//! The parts that patches are put together from. Each is encoded once per dialect, however many patches hold it.

use std::sync::{Arc, OnceLock};

use serde::{Serialize, Serializer};
use smallvec::SmallVec;

use super::compact::{Precise, Row, is_motion};
use super::write::{write_json, write_msgpack};
use crate::id::{EntityId, UserId};
use crate::value::{Map, Text, Value};

/// The entries of a merge patch to an entity, with each name once. A move takes no allocation.
pub type Fields = SmallVec<[(Text, Value); 2]>;

/// What a patch says of one entity. What is read for each member comes first, so that it lies together.
#[derive(Debug)]
#[repr(C)]
pub struct Piece {
    id: EntityId,
    row: OnceLock<Row>,
    pub(super) precise: Precise,
    /// In the order of their names. `None` if the entity leaves the view.
    pub(super) fields: Option<Fields>,
    entries: Entries,
    /// The entity's owner, if this is a change that clients do not reckon on from.
    pub(super) plain_change: Option<Option<UserId>>,
}

/// Serialises as a map.
struct AsMap<'a>(&'a [(Text, Value)]);

/// What a patch says of everything but entities: its `users` and `vars`.
#[derive(Debug)]
pub struct SharedPart {
    patch: Map,
    entries: Entries,
}

/// Keys and values of a map, without the map's own marks, so that they can be joined to others.
#[derive(Debug, Default)]
struct Entries {
    json: OnceLock<Box<[u8]>>,
    msgpack: OnceLock<Box<[u8]>>,
}

impl Piece {
    /// `patch` is a merge patch of the entity's fields, or null if the entity leaves the view.
    pub fn new(id: EntityId, patch: Value) -> Arc<Self> {
        match patch {
            Value::Map(fields) => Self::of_fields(id, fields.into_iter().collect(), Precise::default()),
            _ => Self::removal(id),
        }
    }

    /// The fields may be in any order.
    pub fn of_fields(id: EntityId, fields: Fields, precise: Precise) -> Arc<Self> {
        Self::build(id, Some(fields), precise, None)
    }

    /// As [`Self::of_fields`], for an entity without dead reckoning. Only such a piece can be a move.
    pub fn of_change(id: EntityId, fields: Fields, precise: Precise, owner: Option<UserId>) -> Arc<Self> {
        Self::build(id, Some(fields), precise, Some(owner))
    }

    pub fn removal(id: EntityId) -> Arc<Self> {
        Self::build(id, None, Precise::default(), None)
    }

    pub(super) fn build(
        id: EntityId,
        mut fields: Option<Fields>,
        precise: Precise,
        plain_change: Option<Option<UserId>>,
    ) -> Arc<Self> {
        fields.iter_mut().for_each(|fields| fields.sort_unstable_by(|a, b| a.0.cmp(&b.0)));
        Arc::new(Self {
            id,
            row: OnceLock::new(),
            precise,
            fields,
            entries: Entries::default(),
            plain_change,
        })
    }

    /// Whether this viewer can do without it, once they have a later one with the same fields.
    pub fn is_move_for(&self, viewer: UserId) -> bool {
        self.plain_change.is_some_and(|owner| owner != Some(viewer))
            && self.fields.iter().flatten().all(|(name, value)| is_motion(name) && value.as_f64().is_some())
    }

    /// With those fields of an earlier move that it lacks.
    pub fn covering(self: &Arc<Self>, earlier: &Self) -> Arc<Self> {
        let Some(own) = &self.fields else { return self.clone() };
        let is_lacking = |(name, _): &&(Text, Value)| own.iter().all(|(own, _)| own != name);
        let mut lacking = earlier.fields.iter().flatten().filter(is_lacking).peekable();
        if lacking.peek().is_none() {
            return self.clone();
        }
        let fields = own.iter().chain(lacking).cloned().collect();
        Self::build(self.id, Some(fields), self.precise.or(earlier.precise), self.plain_change)
    }

    pub fn id(&self) -> EntityId {
        self.id
    }

    pub fn to_value(&self) -> Value {
        self.fields.as_ref().map(|fields| Value::Map(fields.iter().cloned().collect())).into()
    }

    /// Its bytes in `innkeep.v1`. A budget counts these for every member, since a room knows no dialects.
    pub fn size(&self) -> usize {
        self.msgpack().len()
    }

    pub(super) fn json(&self) -> &[u8] {
        self.entries.json.get_or_init(|| json_entries([(self.id, self.fields.as_deref().map(AsMap))]))
    }

    pub(super) fn msgpack(&self) -> &[u8] {
        self.entries.msgpack.get_or_init(|| msgpack_entries([(self.id, self.fields.as_deref().map(AsMap))]))
    }

    #[inline]
    pub(super) fn row(&self) -> &Row {
        self.row.get_or_init(|| Row::of(self.fields.as_deref(), self.precise))
    }
}

impl Serialize for AsMap<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}

impl SharedPart {
    /// `None` if `patch` is null or empty.
    pub fn new(patch: Value) -> Option<Arc<Self>> {
        let Value::Map(patch) = patch else { return None };
        (!patch.is_empty()).then(|| Arc::new(Self { patch, entries: Entries::default() }))
    }

    pub fn patch(&self) -> &Map {
        &self.patch
    }

    pub(super) fn json(&self) -> &[u8] {
        self.entries.json.get_or_init(|| json_entries(&self.patch))
    }

    pub(super) fn msgpack(&self) -> &[u8] {
        self.entries.msgpack.get_or_init(|| msgpack_entries(&self.patch))
    }
}

fn json_entries(entries: impl IntoIterator<Item = (impl Serialize, impl Serialize)>) -> Box<[u8]> {
    let mut bytes = Vec::with_capacity(64);
    for (key, value) in entries {
        if !bytes.is_empty() {
            bytes.push(b',');
        }
        write_json(&mut bytes, &key);
        bytes.push(b':');
        write_json(&mut bytes, &value);
    }
    bytes.into()
}

fn msgpack_entries(entries: impl IntoIterator<Item = (impl Serialize, impl Serialize)>) -> Box<[u8]> {
    let mut bytes = Vec::with_capacity(64);
    for (key, value) in entries {
        write_msgpack(&mut bytes, &key);
        write_msgpack(&mut bytes, &value);
    }
    bytes.into()
}
