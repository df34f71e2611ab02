//! Everything that the server sends, and how each dialect writes it.

use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use serde::Serialize;

use super::{Dialect, RequestId};
use crate::id::{RoomId, UserId};
use crate::refusal::Refusal;
use crate::value::codec::to_msgpack;
use crate::value::{Text, Value};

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
        }
    }
}

/// Serialises as the JSON dialect's object.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "ev", rename_all = "lowercase")]
pub enum Event {
    Patch {
        room: RoomId,
        time: f64,
        patch: Value,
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
            Self::Patch { room, .. } | Self::Left { room, .. } => Some(*room),
            Self::Message { room, .. } | Self::Chat { room, .. } => *room,
            Self::Joined(welcome) => welcome.get("room").as_str()?.parse().ok(),
            Self::Error(_) | Self::Bye(_) | Self::Reply { .. } | Self::Refused { .. } => None,
        }
    }

    /// The three frequent messages are arrays that start with a type number, which spares their
    /// field names. Every other is the same map as in JSON, so a new event needs no new layout.
    fn to_binary(&self) -> Vec<u8> {
        match self {
            Self::Reply { re, ok } => to_msgpack(&(0, re, ok)),
            Self::Patch { room, time, patch } => {
                to_msgpack(&(1, room, (time * 1000.0).round() as u64, patch))
            }
            Self::Message { room, name, data, from } => to_msgpack(&(2, room, name, data, from)),
            other => to_msgpack(other),
        }
    }
}

/// An event on its way out. However many members get it, it is encoded once per dialect.
#[derive(Debug)]
pub struct Outgoing {
    pub event: Event,
    /// Made by a handler that used the store, and so untrue if the store then fails to flush.
    pub rests_on_store: bool,
    json: OnceLock<Bytes>,
    binary: OnceLock<Bytes>,
}

impl Outgoing {
    pub fn new(event: Event) -> Arc<Self> {
        Self::from_handler(event, false)
    }

    pub(crate) fn from_handler(event: Event, rests_on_store: bool) -> Arc<Self> {
        Arc::new(Self { event, rests_on_store, json: OnceLock::new(), binary: OnceLock::new() })
    }

    pub fn encoded(&self, dialect: Dialect) -> &Bytes {
        match dialect {
            Dialect::Json => self.json.get_or_init(|| {
                fitted(serde_json::to_vec(&self.event).expect("only values without handles are sent"))
            }),
            Dialect::Binary => self.binary.get_or_init(|| fitted(self.event.to_binary())),
        }
    }
}

/// A message may be kept for a resume, where it should cost no more than its length.
fn fitted(message: Vec<u8>) -> Bytes {
    message.into_boxed_slice().into()
}
