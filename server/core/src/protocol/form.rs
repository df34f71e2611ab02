//! Checks a request's map against a list of its fields.

use crate::community::address::Network;
use crate::community::expression::{Expression, Subject};
use crate::id::{RoomId, UserId};
use crate::refusal::{Code, Refusal, quoted};
use crate::value::Value;

/// For the names of zones, rooms, commands and messages.
pub(super) const MAX_NAME_BYTES: usize = 256;
const MAX_PASSWORD_BYTES: usize = 1024;
const DEVICE_CHARS: std::ops::RangeInclusive<usize> = 16..=256;
const MAX_NUMBER: f64 = crate::value::MAX_INTEGER as f64;

pub(super) struct Field {
    name: &'static str,
    kind: Kind,
    is_required: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Flag,
    Number,
    /// A whole number, from one bound to the other.
    Count(i64, i64),
    Name,
    /// Text of up to so many characters.
    Line(usize),
    Password,
    Device,
    OneOf(&'static [&'static str]),
    User,
    /// A list of up to so many.
    Users(usize),
    Room,
    Address,
    /// Of up to so many bytes, as [`Value::size`] counts.
    Map(usize),
    Data(usize),
    Search(Subject),
}

pub(super) const fn must(name: &'static str, kind: Kind) -> Field {
    Field { name, kind, is_required: true }
}

pub(super) const fn may(name: &'static str, kind: Kind) -> Field {
    Field { name, kind, is_required: false }
}

pub(super) fn check(op: &str, known: &[Field], fields: &Value) -> Result<(), Refusal> {
    if let Value::Map(map) = fields
        && let Some(key) = map.keys().find(|key| !known.iter().any(|field| field.name == key.as_str()))
    {
        return Err(Code::BAD_REQUEST.because(format!("`{op}` has no field {}", quoted(key))));
    }
    known.iter().try_for_each(|field| match fields.get(field.name) {
        Value::Null if field.is_required => {
            Err(Code::BAD_REQUEST.because(format!("`{}` is missing", field.name)))
        }
        Value::Null => Ok(()),
        value => field.kind.check(field.name, value),
    })
}

impl Kind {
    pub(super) fn check(self, key: &str, value: &Value) -> Result<(), Refusal> {
        let expect = |fits: bool, expected: &str| {
            fits.then_some(()).ok_or_else(|| Code::BAD_REQUEST.because(format!("`{key}` must be {expected}")))
        };
        let within = |size: usize, limit: usize, unit: &str| {
            let too_large = || Code::TOO_LARGE.because(format!("`{key}` is longer than {limit} {unit}"));
            (size <= limit).then_some(()).ok_or_else(too_large)
        };
        let text = || expect(value.as_str().is_some(), "text").map(|()| value.as_str().unwrap_or_default());
        match self {
            Self::Flag => expect(matches!(value, Value::Bool(_)), "a boolean"),
            Self::Number => {
                expect(value.as_f64().is_some_and(|n| n.abs() <= MAX_NUMBER), "a number within ±2^53")
            }
            Self::Count(low, high) => expect(
                value.as_i64().is_some_and(|count| (low..=high).contains(&count)),
                &format!("an integer from {low} to {high}"),
            ),
            Self::Name => within(text()?.len(), MAX_NAME_BYTES, "bytes"),
            Self::Line(limit) => within(text()?.chars().count(), limit, "characters"),
            Self::Password => within(text()?.len(), MAX_PASSWORD_BYTES, "bytes"),
            Self::Device => {
                expect(DEVICE_CHARS.contains(&text()?.chars().count()), "16 to 256 random characters")
            }
            Self::OneOf(words) => expect(words.contains(&text()?), &format!("one of {}", words.join(", "))),
            Self::User => {
                let unknown = || Code::NOT_FOUND.because(format!("`{key}` is no user's id"));
                text()?.parse::<UserId>().map(drop).map_err(|()| unknown())
            }
            Self::Users(limit) => {
                expect(matches!(value, Value::List(_)), "a list of users' ids")?;
                within(value.items().len(), limit, "items")?;
                value.items().iter().try_for_each(|user| Self::User.check(key, user))
            }
            Self::Room => text()?.parse::<RoomId>().map(drop).map_err(|()| Refusal::not_a_member()),
            Self::Address => expect(text()?.parse::<Network>().is_ok(), "an IPv4 or IPv6 address"),
            Self::Map(limit) => {
                expect(matches!(value, Value::Map(_)), "a map").and(within(value.size(), limit, "bytes"))
            }
            Self::Data(limit) => within(value.size(), limit, "bytes"),
            Self::Search(subject) => Expression::parse(value, subject).map(drop),
        }
    }
}
