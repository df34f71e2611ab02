//! How the calls of a test are declared, for the bindings, the editor definitions and the manual.

use std::fmt;

use innkeep_core::api::Type;
use innkeep_core::fault::did_you_mean;
use innkeep_core::id::{RoomId, UserId};
use innkeep_core::value::Value;

/// What a test holds in place of a player or a room.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Thing {
    Player(UserId),
    Room(RoomId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    /// `test.login` in Lua, `test::login` in Rhai.
    Module(&'static str),
    Player,
    Room,
}

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Plain(Type),
    /// A map in which null is kept, to remove a key. It may be left out.
    Patch,
    /// Anything at all. It holds unless it is false or nothing.
    Condition,
    /// A function without parameters.
    Action,
    Player,
    Room,
    /// A room or a player, or else its name or id. It may be left out.
    Target,
}

#[derive(Clone, Copy, Debug)]
pub struct Param {
    pub name: &'static str,
    pub of: Kind,
}

#[derive(Debug)]
pub struct Call {
    pub owner: Owner,
    pub name: &'static str,
    /// `None` for a property.
    pub params: Option<&'static [Param]>,
    pub returns: Kind,
    pub doc: &'static str,
}

pub enum Given {
    Value(Value),
    Thing(Thing),
}

impl Owner {
    /// What tests usually call it.
    pub fn variable(self) -> &'static str {
        match self {
            Self::Module(name) => name,
            Self::Player => "player",
            Self::Room => "room",
        }
    }
}

impl Param {
    pub fn is_optional(&self) -> bool {
        matches!(self.of, Kind::Plain(Type::Optional(_)) | Kind::Patch | Kind::Target)
    }
}

impl Thing {
    pub fn owner(self) -> Owner {
        match self {
            Self::Player(_) => Owner::Player,
            Self::Room(_) => Owner::Room,
        }
    }

    pub(crate) fn id(self) -> Value {
        match self {
            Self::Player(user) => user.into(),
            Self::Room(room) => room.into(),
        }
    }

    /// Its property or method of this name.
    pub(crate) fn member(self, calls: &[&'static Call], name: &str) -> Result<&'static Call, String> {
        let own = || calls.iter().filter(|call| call.owner == self.owner());
        own().find(|call| call.name == name).copied().ok_or_else(|| {
            let hint = did_you_mean(name, own().map(|call| call.name));
            format!("a test's {} has no `{name}`{hint}", self.owner().variable())
        })
    }

    pub(crate) fn refuse_assignment(self) -> String {
        format!(
            "what a test reads of a {} is a copy; change it with the room's `arrange`",
            self.owner().variable()
        )
    }
}

impl fmt::Display for Thing {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Player(user) => write!(f, "player {user}"),
            Self::Room(room) => write!(f, "room {room}"),
        }
    }
}

impl<T: Into<Value>> From<T> for Given {
    fn from(value: T) -> Self {
        Self::Value(value.into())
    }
}
