//! A view: all that one member may see of a room.

use std::collections::BTreeMap;
use std::ops::Deref;

use serde::Deserialize;

use crate::{Change, Map, Role, Streams, Text, Value};

/// A room as this client sees it, at one moment.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct View {
    /// The room's vars.
    pub vars: Value,
    /// By user id.
    pub users: BTreeMap<Text, Member>,
    /// By entity id.
    pub entities: BTreeMap<Text, Entity>,
    /// Its title, owner and join code.
    pub room: RoomInfo,
    /// Who publishes which media streams.
    pub streams: Streams,
    /// The room's clock at the last patch, in seconds.
    pub time: f64,
    /// The number of your last input that has run, or 0. Your own entities are as of that input.
    /// After a resume that missed something, it also covers the inputs that will never run.
    pub ack: u64,
    /// How the room sends its entities.
    pub rules: Rules,
}

/// What members are told of a room that has a join code or a title. Of any other it is null, and says nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RoomInfo(Value);

/// A user's entry in a view. It dereferences to the whole entry, as a [`Value`].
#[derive(Clone, Debug, PartialEq)]
pub struct Member(Value);

/// An entity in a view. It dereferences to its fields, so `entity["x"]` and `entity.parse()` work.
#[derive(Clone, Debug, PartialEq)]
pub struct Entity(Value);

/// What a real-time room tells its clients, so that they can draw between patches.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Rules {
    /// The seconds between ticks, if it ticks.
    pub tick: Option<f64>,
    /// How far one sees, if not everywhere.
    pub view_radius: Option<f64>,
    /// Whether updates of entities may wait for a byte budget.
    pub budget: bool,
    /// Whether inputs and moves go by datagram, on a transport that has them.
    pub datagrams: bool,
    /// By kind of entity.
    pub kinds: BTreeMap<Text, KindRules>,
}

/// How one kind of entity is sent.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct KindRules {
    /// For each field that is rounded, the unit.
    pub precision: BTreeMap<Text, f64>,
    /// If the kind is dead-reckoned, the field that holds the velocity along each axis.
    pub velocity: BTreeMap<Text, Text>,
}

impl View {
    /// The entities of one user, with their ids.
    pub fn entities_of(&self, user_id: &str) -> impl Iterator<Item = (&Text, &Entity)> {
        self.entities.iter().filter(move |(_, entity)| entity.owner() == Some(user_id))
    }

    /// A copy as one map of `vars`, `users`, `entities` and any `room` and `streams`, to [`parse`](Value::parse) into a type of
    /// your own.
    pub fn to_value(&self) -> Value {
        fn copy(entries: &BTreeMap<Text, impl Deref<Target = Value>>) -> Value {
            Value::Map(entries.iter().map(|(id, entry)| (id.clone(), Value::clone(entry))).collect())
        }
        Value::map([
            ("vars", self.vars.clone()),
            ("users", copy(&self.users)),
            ("entities", copy(&self.entities)),
            ("room", self.room.0.clone()),
            ("streams", self.streams.0.clone()),
        ])
    }

    pub(crate) fn new(mut whole: Value, time: f64, rules: Rules) -> Self {
        fn entries<T>(part: Value, wrap: fn(Value) -> T) -> BTreeMap<Text, T> {
            let part = if let Value::Map(part) = part { part } else { Map::new() };
            part.into_iter().map(|(id, entry)| (id, wrap(entry))).collect()
        }
        let (users, entities) =
            (entries(whole.take("users"), Member), entries(whole.take("entities"), Entity));
        Self {
            vars: whole.take("vars"),
            users,
            entities,
            room: RoomInfo(whole.take("room")),
            streams: Streams(whole.take("streams")),
            time,
            ack: 0,
            rules,
        }
    }

    pub(crate) fn apply(&mut self, room: Text, time: f64, patch: Value, ack: Option<u64>) -> Change {
        (self.time, self.ack) = (time, ack.unwrap_or(self.ack));
        if !patch["vars"].is_null() {
            self.vars.merge(&patch["vars"]);
        }
        if let Some(change) = patch.as_map().and_then(|patch| patch.get("room")) {
            self.room.0.merge(change);
        }
        if let Some(change) = patch.as_map().and_then(|patch| patch.get("streams")) {
            self.streams.0.merge(change);
        }
        let (users_joined, users_left) = merge(&mut self.users, &patch["users"], Member, |user| &mut user.0);
        let (entities_added, entities_removed) =
            merge(&mut self.entities, &patch["entities"], Entity, |entity| &mut entity.0);
        Change { room, time, ack, patch, users_joined, users_left, entities_added, entities_removed }
    }
}

/// Gives the ids that came, and the entries that went.
fn merge<T>(
    entries: &mut BTreeMap<Text, T>,
    patch: &Value,
    wrap: fn(Value) -> T,
    inner: fn(&mut T) -> &mut Value,
) -> (Vec<Text>, Vec<(Text, T)>) {
    let (mut came, mut went) = (Vec::new(), Vec::new());
    for (id, change) in patch.as_map().into_iter().flatten() {
        if change.is_null() {
            went.extend(entries.remove_entry(id));
        } else if let Some(entry) = entries.get_mut(id) {
            inner(entry).merge(change);
        } else {
            inner(entries.entry(id.clone()).or_insert(wrap(Value::Null))).merge(change);
            came.push(id.clone());
        }
    }
    (came, went)
}

impl RoomInfo {
    /// What its owner or its script calls it.
    pub fn title(&self) -> Option<&str> {
        self.0["title"].as_str()
    }

    /// The id of the user who owns it.
    pub fn owner(&self) -> Option<&str> {
        self.0["owner"].as_str()
    }

    /// What others can [join it by](crate::Join::code).
    pub fn code(&self) -> Option<&str> {
        self.0["code"].as_str()
    }

    /// Whether it is kept out of lists and searches.
    pub fn is_hidden(&self) -> bool {
        self.0["hidden"] == true
    }

    /// Whether it takes no new players just now.
    pub fn is_locked(&self) -> bool {
        self.0["locked"] == true
    }

    /// Whether a join needs one.
    pub fn has_password(&self) -> bool {
        self.0["has_password"] == true
    }

    /// How many players fit.
    pub fn max_users(&self) -> Option<u32> {
        self.0["max_users"].parse().ok()
    }
}

impl Member {
    /// The user's name.
    pub fn name(&self) -> &str {
        self["name"].as_str().unwrap_or_default()
    }

    /// Their role.
    pub fn role(&self) -> Role {
        self["role"].parse().unwrap_or_default()
    }

    /// Whether they only watch.
    pub fn is_spectator(&self) -> bool {
        self["spectator"] == true
    }

    /// Their vars in this room.
    pub fn vars(&self) -> &Value {
        &self["vars"]
    }

    /// What the zone's script shows of them in every room.
    pub fn profile(&self) -> &Value {
        &self["profile"]
    }

    /// Null in all but your own entry.
    pub fn secret(&self) -> &Value {
        &self["secret"]
    }
}

impl Entity {
    /// As the script named it in `add_entity`.
    pub fn kind(&self) -> &str {
        self["kind"].as_str().unwrap_or_default()
    }

    /// The id of the user who owns it.
    pub fn owner(&self) -> Option<&str> {
        self["owner"].as_str()
    }
}

impl Deref for Member {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.0
    }
}

impl Deref for Entity {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.0
    }
}
