//! A patch to a view, as parts that members share, and how JSON and `innkeep.v1` join those up.

use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use compact_str::ToCompactString;
use serde::Serializer;
use serde::ser::SerializeMap;

use super::compact::Memo;
use super::piece::{Piece, SharedPart};
use super::write::{write_array_head, write_json, write_map_head, write_msgpack};
use crate::id::{EntityId, RoomId};
use crate::value::{Text, Value};

const ENTITIES: &str = "entities";
/// More than a message takes besides its parts.
const ENVELOPE_BYTES: usize = 112;

/// Members who get the same `Arc` of one share its encodings, whatever their acks.
#[derive(Debug)]
pub struct Patch {
    pub room: RoomId,
    pub time: f64,
    pub(super) shared: Option<Arc<SharedPart>>,
    /// In the order of their ids.
    pieces: Vec<Arc<Piece>>,
    /// The messages without an ack.
    json: OnceLock<Bytes>,
    msgpack: OnceLock<Bytes>,
    pub(super) compact: Memo,
}

impl Patch {
    /// No two `pieces` may be of one entity. They are sorted here, which costs least if they already are.
    pub fn new(
        room: RoomId,
        time: f64,
        shared: Option<Arc<SharedPart>>,
        mut pieces: Vec<Arc<Piece>>,
    ) -> Arc<Self> {
        pieces.sort_by_key(|piece| piece.id());
        debug_assert!(pieces.is_sorted_by(|a, b| a.id() < b.id()), "two pieces are of one entity");
        let (json, msgpack, compact) = Default::default();
        Arc::new(Self { room, time, shared, pieces, json, msgpack, compact })
    }

    /// From a merge patch to a whole view.
    pub fn from_value(room: RoomId, time: f64, mut patch: Value) -> Arc<Self> {
        let mut pieces = Vec::new();
        if let Value::Map(parts) = &mut patch
            && let Some(Value::Map(entities)) = parts.remove(ENTITIES)
        {
            let piece = |(id, patch): (Text, _)| Some(Piece::new(id.parse().ok()?, patch));
            pieces.extend(entities.into_iter().filter_map(piece));
        }
        Self::new(room, time, SharedPart::new(patch), pieces)
    }

    /// The merge patch that a client reads.
    pub fn to_value(&self) -> Value {
        let mut parts = self.shared.as_ref().map(|shared| shared.patch().clone()).unwrap_or_default();
        if !self.pieces.is_empty() {
            let entries = self.pieces.iter().map(|piece| (piece.id().to_compact_string(), piece.to_value()));
            parts.insert(ENTITIES.into(), Value::Map(entries.collect()));
        }
        Value::Map(parts)
    }

    /// The same, but for its entities.
    pub fn with_pieces(&self, pieces: Vec<Arc<Piece>>) -> Arc<Self> {
        Self::new(self.room, self.time, self.shared.clone(), pieces)
    }

    pub fn pieces(&self) -> &[Arc<Piece>] {
        &self.pieces
    }

    pub fn shared(&self) -> Option<&SharedPart> {
        self.shared.as_deref()
    }

    pub(super) fn time_ms(&self) -> u64 {
        (self.time * 1000.0 + 0.5) as u64
    }

    pub(super) fn to_json(&self, ack: Option<u64>) -> Bytes {
        let plain = self.json.get_or_init(|| self.join_json());
        let Some(ack) = ack else { return plain.clone() };
        let mut end = br#","ack":"#.to_vec();
        write_json(&mut end, &ack);
        [&plain[..plain.len() - 1], &end, b"}"].concat().into()
    }

    pub(super) fn to_msgpack(&self, ack: Option<u64>) -> Bytes {
        let plain = self.msgpack.get_or_init(|| self.join_msgpack());
        let Some(ack) = ack else { return plain.clone() };
        let mut message = Vec::with_capacity(plain.len() + 1 + size_of_val(&ack));
        write_array_head(&mut message, 5);
        message.extend_from_slice(&plain[1..]);
        write_msgpack(&mut message, &ack);
        super::fitted(message)
    }

    fn join_json(&self) -> Bytes {
        let shared = self.shared().map(SharedPart::json).unwrap_or_default();
        let pieces = self.in_order_of_keys(Piece::json);
        let mut message = Vec::with_capacity(capacity(shared, &pieces));
        message.extend_from_slice(br#"{"ev":"patch","room":"#);
        write_json(&mut message, &self.room);
        message.extend_from_slice(br#","time":"#);
        write_json(&mut message, &self.time);
        message.extend_from_slice(br#","patch":{"#);
        if !pieces.is_empty() {
            message.extend_from_slice(br#""entities":{"#);
            for (_, piece) in pieces {
                message.extend_from_slice(piece);
                message.push(b',');
            }
            message.pop();
            message.extend_from_slice(if shared.is_empty() { b"}" } else { b"}," });
        }
        message.extend_from_slice(shared);
        message.extend_from_slice(b"}}");
        super::fitted(message)
    }

    fn join_msgpack(&self) -> Bytes {
        let shared = self.shared().map(SharedPart::msgpack).unwrap_or_default();
        let pieces = self.in_order_of_keys(Piece::msgpack);
        let mut message = Vec::with_capacity(capacity(shared, &pieces));
        write_array_head(&mut message, 4);
        write_msgpack(&mut message, &1);
        write_msgpack(&mut message, &self.room);
        write_msgpack(&mut message, &self.time_ms());
        let shared_keys = self.shared().map_or(0, |shared| shared.patch().len());
        write_map_head(&mut message, shared_keys + usize::from(!pieces.is_empty()));
        if !pieces.is_empty() {
            write_msgpack(&mut message, &ENTITIES);
            write_map_head(&mut message, pieces.len());
            pieces.iter().for_each(|(_, piece)| message.extend_from_slice(piece));
        }
        message.extend_from_slice(shared);
        super::fitted(message)
    }

    /// A map's keys go in the order of text, where `e.10` is before `e.9`. Recordings have checksums of that.
    fn in_order_of_keys(&self, encoded: fn(&Piece) -> &[u8]) -> Vec<(u128, &[u8])> {
        let digits = |id: EntityId| id.0.checked_ilog10().unwrap_or(0);
        let most = self.pieces.last().map_or(0, |piece| digits(piece.id()));
        let padded = |id: EntityId| u128::from(id.0) * u128::from(10_u64.pow(most - digits(id)));
        let mut pieces: Vec<_> =
            self.pieces.iter().map(|piece| (padded(piece.id()), encoded(piece))).collect();
        // Stable, which leaves `e.1` before `e.10`.
        pieces.sort_by_key(|&(key, _)| key);
        pieces
    }
}

fn capacity(shared: &[u8], pieces: &[(u128, &[u8])]) -> usize {
    ENVELOPE_BYTES + shared.len() + pieces.iter().map(|(_, piece)| piece.len() + 1).sum::<usize>()
}

impl PartialEq for Patch {
    fn eq(&self, other: &Self) -> bool {
        (self.room, self.time, self.to_value()) == (other.room, other.time, other.to_value())
    }
}

/// As fields of the JSON dialect's event.
pub(super) fn serialize_fields<S: Serializer>(patch: &Arc<Patch>, serializer: S) -> Result<S::Ok, S::Error> {
    let mut fields = serializer.serialize_map(Some(3))?;
    fields.serialize_entry("room", &patch.room)?;
    fields.serialize_entry("time", &patch.time)?;
    fields.serialize_entry("patch", &patch.to_value())?;
    fields.end()
}
