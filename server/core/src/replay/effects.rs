//! All that one step of a room did beyond its own state.

use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::entry::Checksum;
use crate::id::UserId;
use crate::protocol::{Dialect, Event, Outgoing};
use crate::room::{Act, Call, Chore, Flush, Report};
use crate::snapshot::codec;
use crate::value::Value;

pub(super) enum Effect {
    /// A function's name, and its arguments by theirs.
    Call(&'static str, Value),
    Delivery(UserId, Arc<Outgoing>),
}

impl Effect {
    pub fn call<const N: usize>(function: &'static str, arguments: [(&str, Value); N]) -> Self {
        Self::Call(function, Value::map(arguments))
    }

    /// Of the reports, only those that a script asks for. The rest follow from the state, but for searches and changes
    /// of friends, which the checksums of existing recordings leave out.
    pub fn all_in(flush: &Flush) -> impl Iterator<Item = Self> {
        let calls = flush.reports.iter().filter_map(|report| match report {
            Report::Move { user, to, data } => Some(Self::call(
                "move_to",
                [("user", (*user).into()), ("room", to.clone().into()), ("data", data.clone())],
            )),
            Report::Post { to, name, data } => Some(Self::call(
                "post",
                [("room", to.clone().into()), ("name", name.clone().into()), ("data", data.clone())],
            )),
            Report::Call(_, Call::Http(options)) => Some(Self::Call("http.request", options.clone())),
            Report::Call(_, Call::CreateRoom(options)) => Some(Self::Call("create_room", options.clone())),
            Report::Lobby { user, op, fields, .. } => {
                Some(Self::Call(op.name(), fields.clone().with([("user", (*user).into())])))
            }
            Report::Act(Act { chore: Chore::Request(op), fields, .. }) => {
                Some(Self::Call(op.name(), fields.clone()))
            }
            _ => None,
        });
        flush.deliveries.iter().map(|(user, outgoing)| Self::Delivery(*user, outgoing.clone())).chain(calls)
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        let sum = |effect| checksum(std::slice::from_ref(effect));
        sum(self) == sum(other)
    }

    /// Such as `the reply to u.3`.
    pub fn title(&self) -> String {
        match self {
            Self::Call(function, _) => format!("the call of {function}"),
            Self::Delivery(user, outgoing) => match outgoing.event {
                Event::Patch { .. } => format!("the patch to {user}"),
                Event::Reply { .. } | Event::Refused { .. } => format!("the reply to {user}"),
                _ => format!("the message to {user}"),
            },
        }
    }

    pub fn content(&self) -> Json {
        match self {
            Self::Call(_, arguments) => serde_json::to_value(arguments).unwrap_or_default(),
            Self::Delivery(_, outgoing) => json!(outgoing.event),
        }
    }
}

/// `None` if there are none.
pub(super) fn checksum(effects: &[Effect]) -> Option<Checksum> {
    let mut hasher = crc32fast::Hasher::new();
    for effect in effects {
        match effect {
            Effect::Call(function, arguments) => {
                hasher.update(function.as_bytes());
                hasher.update(&codec::encode(arguments));
            }
            Effect::Delivery(user, outgoing) => {
                hasher.update(&user.0.to_le_bytes());
                hasher.update(outgoing.encoded(Dialect::Binary));
            }
        }
    }
    (!effects.is_empty()).then(|| hasher.finalize().to_le_bytes())
}

pub(super) fn checksum_of_state(dump: &str) -> Checksum {
    crc32fast::hash(dump.as_bytes()).to_le_bytes()
}
