//! The parts that patches are put together from. Each is encoded once per dialect, however many patches hold it.

use std::sync::{Arc, OnceLock};

use super::compact::Row;
use super::write::{write_json, write_msgpack};
use crate::id::EntityId;

use crate::value::{Map, Value};

/// What a patch says of one entity.
#[derive(Debug)]
pub struct Piece {
    id: EntityId,
    patch: Value,
    entries: Entries,
    row: OnceLock<Row>,
}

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
        Arc::new(Self { id, patch, entries: Entries::default(), row: OnceLock::new() })
    }

    pub fn id(&self) -> EntityId {
        self.id
    }

    pub fn patch(&self) -> &Value {
        &self.patch
    }

    /// Its bytes in `innkeep.v1`. A budget counts these for every member, since a room knows no dialects.
    pub fn size(&self) -> usize {
        self.msgpack().len()
    }

    pub(super) fn json(&self) -> &[u8] {
        self.entries.json.get_or_init(|| json_entries([(self.id, &self.patch)]))
    }

    pub(super) fn msgpack(&self) -> &[u8] {
        self.entries.msgpack.get_or_init(|| msgpack_entries([(self.id, &self.patch)]))
    }

    pub(super) fn row(&self) -> &Row {
        self.row.get_or_init(|| Row::of(&self.patch))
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

fn json_entries<'a, K: serde::Serialize>(entries: impl IntoIterator<Item = (K, &'a Value)>) -> Box<[u8]> {
    let mut bytes = Vec::with_capacity(64);
    for (key, value) in entries {
        if !bytes.is_empty() {
            bytes.push(b',');
        }
        write_json(&mut bytes, &key);
        bytes.push(b':');
        write_json(&mut bytes, value);
    }
    bytes.into()
}

fn msgpack_entries<'a, K: serde::Serialize>(entries: impl IntoIterator<Item = (K, &'a Value)>) -> Box<[u8]> {
    let mut bytes = Vec::with_capacity(64);
    for (key, value) in entries {
        write_msgpack(&mut bytes, &key);
        write_msgpack(&mut bytes, value);
    }
    bytes.into()
}
