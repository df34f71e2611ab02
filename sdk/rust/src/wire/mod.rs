//! The server's messages in `innkeep.v2`, as docs/protocol.md has them.

pub mod compact;
pub mod datagram;
pub mod side;

use serde::Deserialize;

use self::compact::{COMPACT_PATCH, Expander};
use crate::{Chat, Departure, Error, Event, ListChange, Message, Result, Role, Rules, Standing, Text, Value};

pub(crate) const SUBPROTOCOL: &str = "innkeep.v2";

const REPLY: i64 = 0;
const PATCH: i64 = 1;
const MESSAGE: i64 = 2;
const COMPACT_INPUT: i64 = 0;

/// Someone who is logged in.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct User {
    /// Opaque, and never reused.
    pub id: Text,
    /// Unique in the zone.
    pub name: Text,
}

/// What the zone allows one connection.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct Limits {
    /// Requests past this rate, and a burst of twice as many, get `rate_limited`.
    pub messages_per_second: u32,
    /// A larger request gets `too_large`.
    pub message_bytes: usize,
}

/// Who you are, in the answer to a `login`, a `register` or a fresh `resume`.
#[derive(Clone, Debug, Default, Deserialize)]
pub(crate) struct Welcome {
    pub user: User,
    #[serde(default)]
    pub role: Role,
    #[serde(default)]
    pub account: bool,
    #[serde(default)]
    pub muted: bool,
    pub mute_expires: Option<u64>,
    pub token: Option<String>,
}

/// The answer to a greeting that starts the counts.
#[derive(Clone, Debug, Default, Deserialize)]
pub(crate) struct Login {
    #[serde(flatten)]
    pub welcome: Welcome,
    pub resume: String,
    pub limits: Limits,
    #[serde(default)]
    pub stream: u64,
    #[serde(default)]
    pub rooms: Vec<Text>,
}

/// A join reply, or a `joined` event.
#[derive(Debug, Deserialize)]
pub(crate) struct Seating {
    pub room: Text,
    pub name: Text,
    pub view: Value,
    pub time: f64,
    #[serde(default)]
    pub rules: Rules,
    #[serde(default)]
    pub history: Vec<Chat>,
}

/// A `patch` event.
#[derive(Debug)]
pub struct Patch {
    /// The room's id.
    pub room: Text,
    /// Room time, in seconds.
    pub time: f64,
    /// The merge patch.
    pub patch: Value,
    /// The last input that has run, if that has changed.
    pub ack: Option<u64>,
}

#[derive(Debug)]
pub(crate) enum Incoming {
    Reply {
        re: u64,
        outcome: Result<Value>,
    },
    Patch(Patch),
    Rules {
        room: Text,
        rules: Rules,
    },
    Standing(Standing),
    Rooms(ListChange),
    /// One that changes nothing here, and is only for the game.
    Event(Event),
    Joined(Seating),
    Left(Departure),
    Error(Error),
    Bye(Error),
    /// A later server may have more kinds, and a resume counts them too.
    Unknown,
}

impl Incoming {
    pub fn read(message: Value, expander: &mut Expander) -> Result<Self> {
        let Value::List(items) = message else { return Self::from_map(message) };
        if items.first() == Some(&Value::Int(COMPACT_PATCH)) {
            return expander.expand(items).map(Self::Patch).map_err(serde::de::Error::custom);
        }
        let mut items = items.into_iter();
        let [kind, first, second, third, fourth] = std::array::from_fn(|_| items.next().unwrap_or_default());
        Ok(match kind.as_i64() {
            Some(REPLY) => Self::Reply { re: first.parse()?, outcome: Ok(second) },
            Some(PATCH) => {
                let time = second.parse::<f64>()? / 1000.0;
                Self::Patch(Patch { room: first.parse()?, time, patch: third, ack: fourth.parse()? })
            }
            Some(MESSAGE) => Self::Event(Event::Message(Message {
                room: first.into_text(),
                name: second.parse()?,
                data: third,
                from: fourth.into_text(),
            })),
            _ => Self::Unknown,
        })
    }

    fn from_map(message: Value) -> Result<Self> {
        if let Some(re) = message["re"].as_u64() {
            return Ok(Self::Reply { re, outcome: Err(message["error"].parse()?) });
        }
        Ok(match message["ev"].as_str() {
            Some("rules") => Self::Rules { room: message["room"].parse()?, rules: message["rules"].parse()? },
            Some("joined") => Self::Joined(message.parse()?),
            Some("left") => Self::Left(message.parse()?),
            Some("error") => Self::Error(message.parse()?),
            Some("account") => Self::Standing(message.parse()?),
            Some("rooms") => Self::Rooms(message.parse()?),
            Some("chat") => Self::Event(Event::Chat(message.parse()?)),
            Some("invitation") => Self::Event(Event::Invitation(message.parse()?)),
            Some("invitation_ended") => Self::Event(Event::InvitationEnded(message.parse()?)),
            Some("party") => Self::Event(Event::Party(message["party"].parse()?)),
            Some("queue") => Self::Event(Event::Queue(message.parse()?)),
            Some("friend") => Self::Event(Event::Friend(message.parse()?)),
            Some("presence") => Self::Event(Event::Presence(message.parse()?)),
            Some("warning") => Self::Event(Event::Warning(message.parse()?)),
            Some("bye") => Self::Bye(message.parse()?),
            _ => Self::Unknown,
        })
    }
}

/// A request, without the fields that are null.
pub(crate) fn request<'a>(op: &str, fields: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    Value::map(fields.into_iter().chain([("op", op.into())]))
}

/// The same, unless a field could not be made.
pub(crate) fn try_request<'a>(
    op: &str,
    fields: impl IntoIterator<Item = (&'a str, Result<Value>)>,
) -> Result<Value> {
    let fields: Result<Vec<_>> = fields.into_iter().map(|(key, value)| Ok((key, value?))).collect();
    Ok(request(op, fields?))
}

pub(crate) fn with_id(mut request: Value, id: u64) -> Value {
    if let Value::Map(fields) = &mut request {
        fields.insert("id".into(), count(id));
    }
    request
}

/// No count of messages comes near the end of the integers.
pub(crate) fn count(count: u64) -> Value {
    Value::Int(count as i64)
}

/// What stands for a room in the short forms.
fn number_of(room: &str) -> Option<u64> {
    room.strip_prefix("r.")?.parse().ok()
}

/// An `input`, in its short form if the room's id has one.
pub(crate) fn input(room: &str, seq: u64, input: Value, seen: Option<f64>) -> Value {
    let Some(number) = number_of(room) else {
        let fields = [("room", room.into()), ("seq", count(seq)), ("input", input), ("seen", seen.into())];
        return request("input", fields);
    };
    let items = [Value::Int(COMPACT_INPUT), count(number), count(seq), input];
    Value::List(items.into_iter().chain(seen.map(|seconds| (seconds * 1000.0).round().into())).collect())
}

pub(crate) fn unreadable(cause: &dyn std::fmt::Display) -> Error {
    Error::new(Error::DISCONNECTED, format!("the server sent a message that cannot be read: {cause}"))
}
