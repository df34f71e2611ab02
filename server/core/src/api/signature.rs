//! How the API's functions and properties are declared, and how arguments are checked against that.

use std::fmt;

use super::{Handler, Stop};
use crate::extension::Slot;
use crate::fault::did_you_mean;
use crate::id::Handle;
use crate::value::{Export, Value};

/// Where a function or property is found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    Global,
    /// `store.get` in Lua, `store::get` in Rhai.
    Module(&'static str),
    Room,
    Zone,
    User,
    Entity,
}

impl Owner {
    pub fn of(handle: Handle) -> Self {
        match handle {
            Handle::Room => Self::Room,
            Handle::Zone => Self::Zone,
            Handle::User(_) => Self::User,
            Handle::Entity(_) => Self::Entity,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Type {
    Nothing,
    Boolean,
    Integer,
    Number,
    Text,
    /// Text or an integer.
    Key,
    /// Any value that can be sent or stored.
    Data,
    /// As `Data`, but it stays in the room and so may hold users and entities.
    Local,
    Map,
    Room,
    Zone,
    User,
    Entity,
    /// An entity, or a map with `x`, `y` and perhaps `z`.
    Position,
    /// A script's function without parameters, which stays in the binding: see [`Function::callback`].
    Callback,
    List(&'static Type),
    /// A map with these keys and no others.
    Record(&'static [Param]),
    Either(&'static Type, &'static Type),
    Optional(&'static Type),
}

#[derive(Clone, Copy, Debug)]
pub struct Param {
    pub name: &'static str,
    pub of: Type,
}

pub(super) const fn param(name: &'static str, of: Type) -> Param {
    Param { name, of }
}

impl Param {
    pub fn is_optional(&self) -> bool {
        matches!(self.of, Type::Optional(_) | Type::Data | Type::Local)
    }

    /// How a binding turns the script's argument into a value.
    pub fn export(&self) -> Export {
        if matches!(self.of, Type::Data | Type::Map) { Export::strict() } else { Export::local() }
    }
}

pub struct Function {
    pub owners: &'static [Owner],
    pub name: &'static str,
    pub params: &'static [Param],
    pub returns: Type,
    pub doc: &'static str,
    pub(super) run: Body,
}

/// Gets a method's handle, and one argument per parameter, each of its declared type.
type Body = fn(&mut Handler, Option<Handle>, &mut [Value]) -> Result<Value, Stop>;

impl Function {
    /// Which parameter, if any, is a [`Type::Callback`]. A binding checks that argument itself, and
    /// gives [`Host::call`](super::Host::call) null in its place. If that succeeds, it calls the
    /// script's function, then [`Host::end_callback`](super::Host::end_callback) however that ended,
    /// and gives the script what its function gave.
    pub fn callback(&self) -> Option<usize> {
        self.params.iter().position(|param| matches!(param.of, Type::Callback))
    }

    /// A binding's words for a callback that is no function, but `noun`.
    pub fn not_a_callback(&self, index: usize, noun: &str) -> String {
        format!("{}: `{}` must be {}, not {noun}", self.name, self.params[index].name, Type::Callback)
    }

    pub(super) fn check(&self, args: &mut Vec<Value>) -> Result<(), String> {
        if args.len() > self.params.len() {
            return Err(format!("takes at most {} arguments, not {}", self.params.len(), args.len()));
        }
        args.resize(self.params.len(), Value::Null);
        self.params.iter().zip(args).try_for_each(|(param, arg)| param.of.check(param.name, arg))
    }
}

pub struct Property {
    pub owners: &'static [Owner],
    pub name: &'static str,
    pub of: Type,
    pub doc: &'static str,
    pub(super) access: Access,
}

pub(super) type Getter = fn(&Handler, Handle) -> Result<Value, Stop>;
pub(super) type Setter = fn(&mut Handler, Handle, Value) -> Result<(), Stop>;

pub(super) enum Access {
    Read(Getter),
    ReadWrite(Getter, Setter),
    Table(fn(&Handler, Handle) -> Result<Slot, Stop>),
}

impl Property {
    /// Whether it is a live table, such as `vars`.
    pub fn is_table(&self) -> bool {
        matches!(self.access, Access::Table(_))
    }

    /// Whether it is a plain value that a script may assign.
    pub fn is_writable_value(&self) -> bool {
        matches!(self.access, Access::ReadWrite(..))
    }
}

impl Type {
    pub fn check(&self, name: &str, value: &Value) -> Result<(), String> {
        let fits = match (self, value) {
            (Self::Optional(_) | Self::Nothing | Self::Callback, Value::Null)
            | (Self::Data | Self::Local, _) => true,
            (Self::Optional(inner), _) => return inner.check(name, value),
            (Self::Either(_, list @ Self::List(_)), Value::List(_)) => return list.check(name, value),
            (Self::Either(Self::User, record @ Self::Record(_)), Value::Map(_)) => {
                return record.check(name, value);
            }
            (Self::Either(first, second), _) => {
                first.check(name, value).or_else(|_| second.check(name, value)).is_ok()
            }
            (Self::List(of), Value::List(items)) => {
                return items
                    .iter()
                    .try_for_each(|item| of.check(name, item).map_err(|cause| format!("each of {cause}")));
            }
            // Lua has one spelling for an empty list and an empty map.
            (Self::List(_), Value::Map(map)) => map.is_empty(),
            (Self::Record(params), Value::Map(map)) => {
                let names = || params.iter().map(|param| param.name);
                if let Some(key) = map.keys().find(|key| !names().any(|known| known == key.as_str())) {
                    return Err(format!("`{name}` has no key `{key}`{}", did_you_mean(key, names())));
                }
                return params.iter().try_for_each(|param| param.of.check(param.name, value.get(param.name)));
            }
            (Self::Integer | Self::Key, Value::Int(_) | Value::Float(_)) => value.as_i64().is_some(),
            (Self::Boolean, Value::Bool(_))
            | (Self::Number, Value::Int(_) | Value::Float(_))
            | (Self::Text | Self::Key, Value::Text(_))
            | (Self::Map | Self::Position, Value::Map(_))
            | (Self::Room, Value::Handle(Handle::Room))
            | (Self::User, Value::Handle(Handle::User(_)))
            | (Self::Entity | Self::Position, Value::Handle(Handle::Entity(_))) => true,
            _ => false,
        };
        if fits { Ok(()) } else { Err(format!("`{name}` must be {self}, not {}", value.noun())) }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Nothing => "nothing",
            Self::Boolean => "a boolean",
            Self::Integer => "an integer",
            Self::Number => "a number",
            Self::Text => "text",
            Self::Key => "text or an integer",
            Self::Data | Self::Local => "any value",
            Self::Map | Self::Record(_) => "a map",
            Self::Room => "the room",
            Self::Zone => "the zone",
            Self::User => "a user",
            Self::Entity => "an entity",
            Self::Position => "an entity or a map with x and y",
            Self::Callback => "a function",
            Self::List(of) => return write!(f, "a list, each {of}"),
            Self::Either(first, second) => return write!(f, "{first} or {second}"),
            Self::Optional(inner) => return write!(f, "{inner} or nothing"),
        })
    }
}
