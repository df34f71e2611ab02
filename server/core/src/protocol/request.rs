//! Everything that a client may ask, and reading it from a frame.

mod fields;

use serde::Deserialize;

use self::fields::Fields;
use super::{Op, RequestId};
use crate::community::expression::Expression;
use crate::id::{RoomId, UserId};
use crate::refusal::{Code, Refusal};
use crate::value::codec::{Envelope, Flaw};
use crate::value::{Map, Text, Value};

#[derive(Clone, Debug, PartialEq)]
pub enum Request {
    Login {
        zone: Text,
        name: Option<Text>,
        data: Value,
        proof: Proof,
    },
    Resume(Resume),
    Join {
        target: JoinTarget,
        options: Value,
        pass: Pass,
    },
    Leave {
        room: RoomId,
    },
    /// For a room or, without one, for the zone.
    ToRoom {
        room: Option<RoomId>,
        request: RoomRequest,
    },
    Rooms(RoomFilter),
    Ping {
        received: Option<u64>,
    },
    Logout,
}

impl Request {
    /// `None` for those that every role may make.
    pub fn op(&self) -> Option<Op> {
        match self {
            Self::Join { .. } => Some(Op::Join),
            Self::Rooms(_) => Some(Op::Rooms),
            Self::ToRoom { request, .. } => Some(request.op()),
            Self::Login { .. } | Self::Resume(_) | Self::Leave { .. } | Self::Ping { .. } | Self::Logout => {
                None
            }
        }
    }
}

/// What a login offers to show whose it is.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Proof {
    #[default]
    Guest,
    /// With the password of the account to be made.
    Register(Text),
    Password(Text),
    /// One of the server's own, or a JWT.
    Token(Text),
    Device(Text),
    Platform(Text),
}

/// How a client asks to be let into a room.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pass {
    pub password: Option<Text>,
    pub spectates: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Resume {
    pub token: Text,
    /// How many messages the client has read. Without it, the resume is a fresh one.
    pub received: Option<u64>,
    /// Which start of the counts `received` belongs to.
    pub stream: Option<u32>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum JoinTarget {
    /// A name or an id.
    Room(Text),
    Type {
        name: Text,
        create: bool,
    },
    Code(Text),
}

#[derive(Clone, Debug, PartialEq)]
pub enum RoomRequest {
    Call {
        cmd: Text,
        args: Value,
    },
    /// Two merge patches, either of which may be null.
    Set {
        vars: Value,
        room_vars: Value,
    },
    Relay {
        name: Text,
        data: Value,
    },
    Chat {
        to: Option<UserId>,
        text: Text,
    },
    Input {
        input: Value,
        /// One more than the last, unless given.
        seq: Option<u64>,
        /// The room time, in seconds, of what the player was looking at.
        seen: Option<f64>,
    },
    /// A `call` with `seen`.
    TimedCall {
        cmd: Text,
        args: Value,
        seen: f64,
    },
    /// A `set` that also has a merge patch for each of some entities, by id.
    SetEntities {
        vars: Value,
        room_vars: Value,
        entities: Map,
    },
    RelayNearby {
        name: Text,
        data: Value,
    },
    RelayUnreliably {
        name: Text,
        data: Value,
        nearby: bool,
    },
    ChatNearby {
        text: Text,
    },
    /// Any other, with a map of fields that have passed [`Op::check`].
    Service {
        op: Op,
        fields: Value,
    },
}

impl RoomRequest {
    pub fn op(&self) -> Op {
        match self {
            Self::Call { .. } | Self::TimedCall { .. } => Op::Call,
            Self::Set { .. } | Self::SetEntities { .. } => Op::Set,
            Self::Relay { .. } | Self::RelayNearby { .. } | Self::RelayUnreliably { .. } => Op::Relay,
            Self::Chat { .. } | Self::ChatNearby { .. } => Op::Chat,
            Self::Input { .. } => Op::Input,
            Self::Service { op, .. } => *op,
        }
    }

    /// As [`Value::size`] counts, which is nearer to its cost in memory than its frame's length is.
    pub fn size(&self) -> usize {
        match self {
            Self::Call { cmd, args } | Self::TimedCall { cmd, args, .. } => cmd.len() + args.size(),
            Self::Relay { name, data }
            | Self::RelayNearby { name, data }
            | Self::RelayUnreliably { name, data, .. } => name.len() + data.size(),
            Self::Input { input, .. } => input.size(),
            Self::Set { vars, room_vars } => vars.size() + room_vars.size(),
            Self::SetEntities { vars, room_vars, entities } => {
                let patches = entities.iter().map(|(id, patch)| id.len() + patch.size());
                vars.size() + room_vars.size() + patches.sum::<usize>()
            }
            Self::Chat { text, .. } | Self::ChatNearby { text } => text.len(),
            Self::Service { fields, .. } => fields.size(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RoomFilter {
    pub group: Option<Text>,
    pub room_type: Option<Text>,
    pub after: Option<RoomId>,
    pub limit: usize,
    pub search: Option<Expression>,
}

/// One message from a client. Even a bad one may have an id to answer to.
#[derive(Debug)]
pub struct Incoming {
    pub id: RequestId,
    pub request: Result<Request, Refusal>,
    /// A `resume`, good or bad, is left out of the count of requests, and its answer out of that of messages.
    pub is_resume: bool,
}

#[derive(Deserialize)]
struct OnlyId {
    id: RequestId,
}

impl Incoming {
    /// One that is refused before its `op` is known.
    pub fn unread(id: RequestId, refusal: Refusal) -> Self {
        Self { id, request: Err(refusal), is_resume: false }
    }

    pub fn from_json(text: &str) -> Self {
        match Envelope::from_json(text) {
            Ok(envelope) => Self::from_envelope(envelope),
            Err(error) => {
                Self::unread(Self::id_in_json(text), bad(format!("this is not valid JSON: {error}")))
            }
        }
    }

    /// Reads one message from the front of `bytes`. After a malformed one nothing is left, since
    /// there is no telling where the next begins.
    pub fn from_msgpack(bytes: &mut &[u8]) -> Self {
        Self::from_msgpack_as(bytes, Self::from_envelope)
    }

    /// `read` knows a dialect's short forms.
    pub(super) fn from_msgpack_as(bytes: &mut &[u8], read: fn(Envelope) -> Self) -> Self {
        let refusal = match Envelope::from_msgpack(bytes) {
            Ok(envelope) => return read(envelope),
            Err(rmp_serde::decode::Error::DepthLimitExceeded) => refuse_flaw(Flaw::TooDeep, ""),
            Err(error) => bad(format!("this is not a valid MessagePack value: {error}")),
        };
        *bytes = &[];
        Self::unread(None, refusal)
    }

    /// Finds the id of a message that is refused unread, without building its values.
    pub fn id_in_json(text: &str) -> RequestId {
        serde_json::from_str::<OnlyId>(text).ok()?.id
    }

    /// As [`Self::id_in_json`], for the first message of a binary frame.
    pub fn id_in_msgpack(bytes: &[u8]) -> RequestId {
        let mut msgpack = rmp_serde::Deserializer::from_read_ref(bytes);
        msgpack.set_max_depth(2 * crate::value::MAX_DEPTH);
        OnlyId::deserialize(&mut msgpack).ok()?.id
    }

    /// For a request that was never on a wire.
    pub fn from_value(value: Value) -> Self {
        Self::from_envelope(Envelope { value, flaw: None, place: Default::default() })
    }

    pub(super) fn from_envelope(Envelope { value, flaw, place }: Envelope) -> Self {
        let flaw = flaw.map(|flaw| refuse_flaw(flaw, &place));
        let Value::Map(mut map) = value else {
            let refusal = flaw.unwrap_or_else(|| bad("a request is a map with an `op`"));
            return Self::unread(None, refusal);
        };
        let is_resume = map.get("op").and_then(Value::as_str) == Some("resume");
        let id = match map.remove("id").unwrap_or_default() {
            Value::Null => None,
            Value::Int(id) => Some(id),
            _ => return Self { id: None, request: Err(bad("`id` must be an integer")), is_resume },
        };
        let request = flaw.map_or_else(|| Fields(map).into_request(), Err);
        Self { id, request, is_resume }
    }
}

fn bad(message: impl Into<String>) -> Refusal {
    Code::BAD_REQUEST.because(message)
}

fn refuse_flaw(flaw: Flaw, place: &str) -> Refusal {
    let code = if flaw == Flaw::TooDeep { Code::TOO_LARGE } else { Code::BAD_REQUEST };
    code.because(if place.is_empty() { flaw.to_string() } else { format!("{place}: {flaw}") })
}
