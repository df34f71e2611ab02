//! What the directory knows of one room.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use super::Presence;
use crate::community::expression::Expression;
use crate::config::{Name, RoomConfig};
use crate::id::{RoomId, UserId};
use crate::protocol::RequestId;
use crate::room::Door;
use crate::value::{Text, Value};

pub struct Listing {
    pub name: Text,
    pub room_type: Option<Name>,
    pub config: Arc<RoomConfig>,
    /// Taken or reserved, by players and spectators.
    pub seats: BTreeSet<UserId>,
    /// Those of them that are spectators', or may be about to be.
    pub spectators: BTreeSet<UserId>,
    /// Those of these that count as players' too, with the switches that the room has yet to answer.
    pub(super) switching: BTreeMap<UserId, VecDeque<Option<RequestId>>>,
    /// Players' seats that are held for users whose join has not had its turn.
    pub(super) promised: BTreeSet<UserId>,
    pub presence: Presence,
    /// The room has said that it is empty, and nobody has been seated since.
    pub(super) is_idle: bool,
    pub(super) is_closing: bool,
    pub is_locked: bool,
    pub door: Door,
    /// The group under which lists have it, if they do.
    pub(super) shown: Option<Option<Name>>,
}

impl Listing {
    pub(super) fn new(name: Text, room_type: Option<Name>, config: Arc<RoomConfig>) -> Self {
        let (seats, spectators, switching, promised, door) = Default::default();
        let (presence, is_idle, is_closing, is_locked, shown) = (Presence::Awake, false, false, false, None);
        Self {
            name,
            room_type,
            config,
            seats,
            spectators,
            switching,
            promised,
            presence,
            is_idle,
            is_closing,
            is_locked,
            door,
            shown,
        }
    }

    pub fn players(&self) -> usize {
        self.seats.len() + self.promised.len() + self.switching.len() - self.spectators.len()
    }

    pub fn is_hidden(&self) -> bool {
        self.door.is_hidden(&self.config)
    }

    pub(super) fn has_free_seat(&self) -> bool {
        self.players() < self.door.seats(&self.config)
    }

    pub(super) fn has_spectator_seat(&self) -> bool {
        self.spectators.len() < self.config.max_spectators.as_usize()
    }

    /// Whether it has this type and group, as far as either is given, and the expression holds.
    pub(super) fn fits(
        &self,
        id: RoomId,
        room_type: Option<&str>,
        group: Option<&str>,
        search: Option<&Expression>,
    ) -> bool {
        let passes =
            |wanted: Option<&str>, actual: &Option<Name>| wanted.is_none() || wanted == actual.as_deref();
        let read = |field: &str| match field {
            "vars" => Cow::Borrowed(&self.door.public_vars),
            _ => Cow::Owned(self.field(id, field)),
        };
        passes(room_type, &self.room_type)
            && passes(group, &self.config.group)
            && search.is_none_or(|it| it.holds(&read))
    }

    fn field(&self, id: RoomId, name: &str) -> Value {
        let Self { door, config, .. } = self;
        match name {
            "id" => id.into(),
            "name" => self.name.clone().into(),
            "title" => door.title.clone().into(),
            "type" => self.room_type.as_deref().into(),
            "group" => config.group.as_deref().into(),
            "owner" => door.owner.into(),
            "users" => Value::count(self.players()),
            "max_users" => Value::count(door.seats(config)),
            "free_seats" => Value::count(door.seats(config).saturating_sub(self.players())),
            "spectators" => Value::count(self.spectators.len()),
            "locked" => self.is_locked.into(),
            "has_password" => door.has_password(config).into(),
            _ => Value::Null,
        }
    }

    /// As a list of rooms has it.
    pub fn entry(&self, id: RoomId) -> Value {
        let Self { door, config, .. } = self;
        let plain = ["id", "name", "title", "type", "group", "owner", "users", "max_users"];
        let is_watchable = config.max_spectators.0 > 0;
        Value::map(plain.map(|name| (name, self.field(id, name)))).with([
            ("locked", Value::flag(self.is_locked)),
            ("hidden", Value::flag(self.is_hidden())),
            ("has_password", Value::flag(door.has_password(config))),
            ("spectators", is_watchable.then(|| Value::count(self.spectators.len())).into()),
            ("max_spectators", is_watchable.then_some(config.max_spectators.0).into()),
            ("vars", door.public_vars.clone()),
        ])
    }
}
