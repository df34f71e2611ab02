//! Finding users, and joining whichever room fits.

use serde::{Deserialize, Serialize};

use crate::fields::Fields;
use crate::session::{Answer, Effect};
use crate::{Client, Expression, Paging, Reply, Role, Room, Text, Value};

/// Someone who is online.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct FoundUser {
    /// Their id.
    pub id: Text,
    /// Their name.
    pub name: Text,
    /// Their role.
    pub role: Role,
    /// What is shown of them in every room.
    #[serde(default)]
    pub profile: Value,
    /// The ids of their rooms, without the hidden ones.
    pub rooms: Vec<Text>,
}

/// Which rooms will do, for [`Client::quick_join`].
#[derive(Clone, Default)]
#[must_use = "it does nothing until it is given to `Client::quick_join`"]
pub struct QuickJoin(Fields);

impl QuickJoin {
    /// Any open room.
    pub fn new() -> Self {
        Self::default()
    }

    /// Only those of this type.
    pub fn room_type(self, room_type: &str) -> Self {
        Self(self.0.with("type", room_type))
    }

    /// Only those of this group.
    pub fn group(self, group: &str) -> Self {
        Self(self.0.with("group", group))
    }

    /// Only those for which this is true.
    pub fn matching(self, wanted: Expression) -> Self {
        Self(self.0.with_value("where", wanted.into_value()))
    }

    /// If none fits, a new room of the type.
    pub fn or_create(self) -> Self {
        Self(self.0.with("or_create", true))
    }

    /// To watch, and not to play.
    pub fn spectate(self) -> Self {
        Self(self.0.with("spectate", true))
    }

    /// For the script's `on_join`, and for `on_create` if this makes a room.
    pub fn options(self, options: impl Serialize) -> Self {
        Self(self.0.with("options", options))
    }
}

/// Searches.
impl Client {
    /// Joins the oldest open room that fits, or fails with `not_found`.
    pub fn quick_join(&self, wanted: QuickJoin) -> Reply<Room> {
        self.ask_for("quick_join", wanted.0, Effect::Join, Answer::room)
    }

    /// Those online, by id. For the next page, give the last one's id as `after`.
    pub fn find_users(&self, wanted: Option<Expression>, paging: Paging) -> Reply<Vec<FoundUser>> {
        let wanted = wanted.map_or(Ok(Value::Null), Expression::into_value);
        self.ask("find_users", paging.fields().with_value("where", wanted))
    }
}
