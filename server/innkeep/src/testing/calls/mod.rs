//! The test API, written once. Both bindings, the editor definitions and the manual derive from it.

mod expect;
mod http;
mod logins;
mod player;
mod room;
mod scripts;
mod steering;
mod test;

use innkeep_core::api::{self, Type};
use innkeep_core::value::Value;
use innkeep_script::testing::{Call, Given, Kind, Owner, Param, Thing};
pub(super) use scripts::of_scripts;

use super::trial::{Raised, Trial};

type Outcome = Result<Given, Raised>;
/// Gets a method's player or room, and one argument per parameter, each of its declared kind.
type Body = fn(&mut Trial, Option<Thing>, &[Value]) -> Outcome;

pub struct Entry {
    pub call: Call,
    pub(super) run: Body,
}

pub fn all() -> impl Iterator<Item = &'static Entry> {
    [logins::CALLS, test::CALLS, http::CALLS, player::CALLS, steering::CALLS, room::CALLS, expect::CALLS]
        .into_iter()
        .flatten()
}

const NOTHING: Kind = Kind::Plain(Type::Nothing);
const ANY: Kind = Kind::Plain(Type::Data);
const MAP: Kind = Kind::Plain(Type::Map);
const NUMBER: Kind = Kind::Plain(Type::Number);
const TEXT: Kind = Kind::Plain(Type::Text);
const BOOLEAN: Kind = Kind::Plain(Type::Boolean);
const MAYBE_ANY: Kind = Kind::Plain(Type::Optional(&Type::Data));
const MAYBE_TEXT: Kind = Kind::Plain(Type::Optional(&Type::Text));
const DONE: Outcome = Ok(Given::Value(Value::Null));

const fn param(name: &'static str, of: Kind) -> Param {
    Param { name, of }
}

/// A key of a [`Type::Record`] that may be left out.
const fn option(name: &'static str, of: &'static Type) -> api::Param {
    api::Param { name, of: Type::Optional(of) }
}

const fn function(
    (owner, name): (Owner, &'static str),
    params: &'static [Param],
    returns: Kind,
    doc: &'static str,
    run: Body,
) -> Entry {
    Entry { call: Call { owner, name, params: Some(params), returns, doc }, run }
}

const fn property((owner, name): (Owner, &'static str), of: Kind, doc: &'static str, run: Body) -> Entry {
    Entry { call: Call { owner, name, params: None, returns: of, doc }, run }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Those of a map, and none of anything else.
fn fields(value: &Value) -> impl Iterator<Item = (&str, Value)> {
    let map = if let Value::Map(map) = value { Some(map) } else { None };
    map.into_iter().flatten().map(|(key, value)| (key.as_str(), value.clone()))
}
