//! Everything that a client may ask, checked field by field.

use serde::Deserialize;

use super::RequestId;
use crate::fault::did_you_mean;
use crate::id::{RoomId, UserId};
use crate::refusal::{Code, Refusal, quoted};
use crate::value::codec::{Envelope, Flaw};
use crate::value::{Map, Text, Value};

const OPS: [&str; 11] =
    ["login", "resume", "join", "leave", "call", "set", "relay", "chat", "rooms", "ping", "logout"];
/// For the names of zones, rooms, commands and messages.
const MAX_NAME_BYTES: usize = 256;
const MAX_CHAT_CHARS: usize = 4000;
const MAX_LISTED_ROOMS: usize = 1000;

#[derive(Clone, Debug, PartialEq)]
pub enum Request {
    Login {
        zone: Text,
        name: Option<Text>,
        data: Value,
    },
    Resume(Resume),
    Join {
        target: JoinTarget,
        options: Value,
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
}

impl RoomRequest {
    /// As [`Value::size`] counts, which is nearer to its cost in memory than its frame's length is.
    pub fn size(&self) -> usize {
        match self {
            Self::Call { cmd: name, args: data } | Self::Relay { name, data } => name.len() + data.size(),
            Self::Set { vars, room_vars } => vars.size() + room_vars.size(),
            Self::Chat { text, .. } => text.len(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct RoomFilter {
    pub group: Option<Text>,
    pub room_type: Option<Text>,
    pub after: Option<RoomId>,
    pub limit: usize,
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
        let refusal = match Envelope::from_msgpack(bytes) {
            Ok(envelope) => return Self::from_envelope(envelope),
            Err(rmp_serde::decode::Error::DepthLimitExceeded) => refuse_flaw(Flaw::TooDeep),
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

    fn from_envelope(Envelope { value, flaw }: Envelope) -> Self {
        let Value::Map(mut map) = value else {
            let refusal = flaw.map_or_else(|| bad("a request is a map with an `op`"), refuse_flaw);
            return Self::unread(None, refusal);
        };
        let is_resume = map.get("op").and_then(Value::as_str) == Some("resume");
        let id = match map.remove("id").unwrap_or_default() {
            Value::Null => None,
            Value::Int(id) => Some(id),
            _ => return Self { id: None, request: Err(bad("`id` must be an integer")), is_resume },
        };
        let request = flaw.map_or_else(|| Fields(map).into_request(), |flaw| Err(refuse_flaw(flaw)));
        Self { id, request, is_resume }
    }
}

fn bad(message: impl Into<String>) -> Refusal {
    Code::BAD_REQUEST.because(message)
}

fn refuse_flaw(flaw: Flaw) -> Refusal {
    let code = if flaw == Flaw::TooDeep { Code::TOO_LARGE } else { Code::BAD_REQUEST };
    code.because(flaw.to_string())
}

/// The fields of a request that have not been read yet.
struct Fields(Map);

impl Fields {
    fn into_request(mut self) -> Result<Request, Refusal> {
        let op = self.required("op", Self::name)?;
        let request = match op.as_str() {
            "login" => Request::Login {
                zone: self.required("zone", Self::name)?,
                name: self.text("name")?,
                data: self.value_or_empty_map("data"),
            },
            "resume" => Request::Resume(Resume {
                token: self.required("token", Self::text)?,
                received: self.count("received")?,
                stream: self.typed("stream", "0, or as a fresh resume gave it", |value| {
                    value.as_i64()?.try_into().ok()
                })?,
            }),
            "join" => {
                Request::Join { target: self.join_target()?, options: self.value_or_empty_map("options") }
            }
            "leave" => Request::Leave { room: self.required("room", Self::room)? },
            "call" => Request::ToRoom {
                request: RoomRequest::Call {
                    cmd: self.required("cmd", Self::name)?,
                    args: self.value_or_empty_map("args"),
                },
                room: self.room("room")?,
            },
            "set" => Request::ToRoom {
                request: RoomRequest::Set { vars: self.patch("vars")?, room_vars: self.patch("room_vars")? },
                room: Some(self.required("room", Self::room)?),
            },
            "relay" => Request::ToRoom {
                request: RoomRequest::Relay {
                    name: self.required("name", Self::name)?,
                    data: self.value("data"),
                },
                room: Some(self.required("room", Self::room)?),
            },
            "chat" => self.chat()?,
            "rooms" => Request::Rooms(self.room_filter()?),
            "ping" => Request::Ping { received: self.count("received")? },
            "logout" => Request::Logout,
            _ => return Err(bad(format!("there is no op {}{}", quoted(&op), did_you_mean(&op, OPS)))),
        };
        match self.0.iter().find(|(_, value)| !value.is_null()) {
            Some((key, _)) => Err(bad(format!("`{op}` has no field {}", quoted(key)))),
            None => Ok(request),
        }
    }

    fn join_target(&mut self) -> Result<JoinTarget, Refusal> {
        let create = self.typed("create", "a boolean", |value| match value {
            Value::Bool(create) => Some(create),
            _ => None,
        })?;
        match (self.name("room")?, self.name("type")?, create.unwrap_or(false)) {
            (Some(room), None, false) => Ok(JoinTarget::Room(room)),
            (Some(_), None, true) => Err(bad("`create` goes with `type`, not with `room`")),
            (None, Some(name), create) => Ok(JoinTarget::Type { name, create }),
            _ => Err(bad("`join` takes either `room` or `type`")),
        }
    }

    fn chat(&mut self) -> Result<Request, Refusal> {
        let text = self.required("text", Self::text)?;
        if text.trim().is_empty() {
            return Err(bad("`text` is empty"));
        }
        if text.chars().count() > MAX_CHAT_CHARS {
            return Err(Code::TOO_LARGE.because(format!("`text` is longer than {MAX_CHAT_CHARS} characters")));
        }
        let (room, to) = match (self.room("room")?, self.name("to")?) {
            (Some(room), None) => (Some(room), None),
            (None, Some(to)) => {
                (None, Some(to.parse().map_err(|()| Code::NOT_FOUND.because("`to` is no user's id"))?))
            }
            _ => return Err(bad("`chat` takes either `room` or `to`")),
        };
        Ok(Request::ToRoom { room, request: RoomRequest::Chat { to, text } })
    }

    fn room_filter(&mut self) -> Result<RoomFilter, Refusal> {
        let limit = self.typed("limit", &format!("an integer from 1 to {MAX_LISTED_ROOMS}"), |value| {
            usize::try_from(value.as_i64()?).ok().filter(|limit| (1..=MAX_LISTED_ROOMS).contains(limit))
        })?;
        Ok(RoomFilter {
            group: self.name("group")?,
            room_type: self.name("type")?,
            after: self.typed("after", "a room's id", |value| value.as_str()?.parse().ok())?,
            limit: limit.unwrap_or(MAX_LISTED_ROOMS),
        })
    }

    fn required<T>(
        &mut self,
        key: &str,
        read: impl FnOnce(&mut Self, &str) -> Result<Option<T>, Refusal>,
    ) -> Result<T, Refusal> {
        read(self, key)?.ok_or_else(|| bad(format!("`{key}` is missing")))
    }

    fn typed<T>(
        &mut self,
        key: &str,
        expected: &str,
        convert: impl FnOnce(Value) -> Option<T>,
    ) -> Result<Option<T>, Refusal> {
        let value = self.0.remove(key).filter(|value| !value.is_null());
        value
            .map(|value| convert(value).ok_or_else(|| bad(format!("`{key}` must be {expected}"))))
            .transpose()
    }

    fn count(&mut self, key: &str) -> Result<Option<u64>, Refusal> {
        self.typed(key, "a whole number from 0 up", |value| value.as_i64()?.try_into().ok())
    }

    fn text(&mut self, key: &str) -> Result<Option<Text>, Refusal> {
        self.typed(key, "text", |value| match value {
            Value::Text(text) => Some(text),
            _ => None,
        })
    }

    fn name(&mut self, key: &str) -> Result<Option<Text>, Refusal> {
        match self.text(key)? {
            Some(name) if name.len() > MAX_NAME_BYTES => {
                Err(Code::TOO_LARGE.because(format!("`{key}` is longer than {MAX_NAME_BYTES} bytes")))
            }
            name => Ok(name),
        }
    }

    fn room(&mut self, key: &str) -> Result<Option<RoomId>, Refusal> {
        self.name(key)?.map(|id| id.parse().map_err(|()| Refusal::not_a_member())).transpose()
    }

    fn patch(&mut self, key: &str) -> Result<Value, Refusal> {
        let patch = self.typed(key, "a map", |value| matches!(value, Value::Map(_)).then_some(value))?;
        Ok(patch.unwrap_or_default())
    }

    fn value(&mut self, key: &str) -> Value {
        let mut value = self.0.remove(key).unwrap_or_default();
        value.drop_nulls();
        value
    }

    fn value_or_empty_map(&mut self, key: &str) -> Value {
        Some(self.value(key)).filter(|value| !value.is_null()).unwrap_or(Value::empty_map())
    }
}
