//! Everything that the server sends, and how each dialect writes it.

use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use serde::Serialize;

use super::patch::serialize_fields;
use super::write::write_msgpack;
use super::{Dialect, Patch, RequestId, fitted};
use crate::id::{RoomId, UserId};
use crate::refusal::Refusal;
use crate::value::{Text, Value};

/// Most events are written without growing a buffer of this size.
const USUAL_BYTES: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LeaveReason {
    Left,
    Moved,
    /// The connection was lost, and did not come back in time.
    Timeout,
    Kicked,
    /// A new login took the name of this one, which had dropped.
    Replaced,
    Closed,
    Idle,
}

impl LeaveReason {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Left => "left",
            Self::Moved => "moved",
            Self::Timeout => "timeout",
            Self::Kicked => "kicked",
            Self::Replaced => "replaced",
            Self::Closed => "closed",
            Self::Idle => "idle",
        }
    }
}

/// Serialises as the JSON dialect's object.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "ev", rename_all = "lowercase")]
pub enum Event {
    Patch {
        #[serde(flatten, serialize_with = "serialize_fields")]
        patch: Arc<Patch>,
        /// The `seq` of the member's last input that has run, if that has changed.
        #[serde(skip_serializing_if = "Option::is_none")]
        ack: Option<u64>,
    },
    /// What a client needs to know of a room's rules has changed.
    Rules {
        room: RoomId,
        rules: Value,
    },
    Message {
        #[serde(skip_serializing_if = "Option::is_none")]
        room: Option<RoomId>,
        name: Text,
        data: Value,
        #[serde(skip_serializing_if = "Option::is_none")]
        from: Option<UserId>,
    },
    Chat {
        #[serde(skip_serializing_if = "Option::is_none")]
        room: Option<RoomId>,
        #[serde(skip_serializing_if = "Option::is_none")]
        to: Option<UserId>,
        from: Value,
        text: Text,
    },
    /// Holds the fields of a `join` reply.
    Joined(Value),
    Left {
        room: RoomId,
        reason: &'static str,
        #[serde(skip_serializing_if = "Option::is_none")]
        message: Option<Text>,
    },
    Error(Refusal),
    Bye(Refusal),
    /// A map with its own `ev`, which concerns no room that the user is in.
    #[serde(untagged)]
    News(Value),
    #[serde(untagged)]
    Reply {
        re: i64,
        ok: Value,
    },
    #[serde(untagged)]
    Refused {
        re: i64,
        error: Refusal,
    },
}

impl Event {
    pub fn patch(patch: Arc<Patch>, ack: Option<u64>) -> Self {
        Self::Patch { patch, ack }
    }

    /// `fields` is a map.
    pub fn news(name: &str, fields: Value) -> Self {
        Self::News(fields.with([("ev", name.into())]))
    }

    /// A patch's room, the merge patch that a client reads, and its ack.
    pub fn as_patch(&self) -> Option<(RoomId, Value, Option<u64>)> {
        let Self::Patch { patch, ack } = self else { return None };
        Some((patch.room, patch.to_value(), *ack))
    }

    /// What a request's outcome tells its sender, if anything.
    pub fn answer(id: RequestId, outcome: Result<Value, Refusal>) -> Option<Self> {
        match outcome {
            Ok(ok) => id.map(|re| Self::Reply { re, ok }),
            Err(refusal) => Some(Self::refusal(id, refusal)),
        }
    }

    pub fn refusal(id: RequestId, error: Refusal) -> Self {
        match id {
            Some(re) => Self::Refused { re, error },
            None => Self::Error(error),
        }
    }

    /// The room that it tells of. A reply names none.
    pub fn room(&self) -> Option<RoomId> {
        match self {
            Self::Patch { patch, .. } => Some(patch.room),
            Self::Rules { room, .. } | Self::Left { room, .. } => Some(*room),
            Self::Message { room, .. } | Self::Chat { room, .. } => *room,
            Self::Joined(welcome) => welcome.get("room").as_str()?.parse().ok(),
            Self::Error(_) | Self::Bye(_) | Self::News(_) | Self::Reply { .. } | Self::Refused { .. } => None,
        }
    }

    fn to_json(&self) -> Bytes {
        match self {
            Self::Patch { patch, ack } => patch.to_json(*ack),
            other => fitted(serde_json::to_vec(other).expect("only values without handles are sent")),
        }
    }

    /// The three frequent messages are arrays that start with a type number, which spares their
    /// field names. Every other is the same map as in JSON, so a new event needs no new layout.
    fn to_binary(&self) -> Bytes {
        if let Self::Patch { patch, ack } = self {
            return patch.to_msgpack(*ack);
        }
        let mut message = Vec::with_capacity(USUAL_BYTES);
        match self {
            Self::Reply { re, ok } => write_msgpack(&mut message, &(0, re, ok)),
            Self::Message { room, name, data, from } => {
                write_msgpack(&mut message, &(2, room, name, data, from))
            }
            other => write_msgpack(&mut message, other),
        }
        fitted(message)
    }
}

/// An event on its way out. However many members get it, it is encoded once per dialect.
#[derive(Debug)]
pub struct Outgoing {
    pub event: Event,
    /// Made by a handler that used the store, and so untrue if the store then fails to flush.
    pub rests_on_store: bool,
    /// It may go by datagram.
    pub is_unreliable: bool,
    json: OnceLock<Bytes>,
    binary: OnceLock<Bytes>,
}

impl Outgoing {
    pub fn new(event: Event) -> Arc<Self> {
        Self::from_handler(event, false)
    }

    pub(crate) fn from_handler(event: Event, rests_on_store: bool) -> Arc<Self> {
        Self::message(event, rests_on_store, false)
    }

    pub(crate) fn message(event: Event, rests_on_store: bool, is_unreliable: bool) -> Arc<Self> {
        Arc::new(Self {
            event,
            rests_on_store,
            is_unreliable,
            json: OnceLock::new(),
            binary: OnceLock::new(),
        })
    }

    /// Never as a compact patch, which depends on what its reader had before.
    pub fn encoded(&self, dialect: Dialect) -> &Bytes {
        match dialect {
            Dialect::Json => self.json.get_or_init(|| self.event.to_json()),
            Dialect::Binary | Dialect::Compact => self.binary.get_or_init(|| self.event.to_binary()),
        }
    }
}
