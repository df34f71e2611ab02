//! Asking for a seat.

use serde::Serialize;

use crate::fields::Fields;
use crate::session::{Answer, Effect};
use crate::{Client, Reply, Room};

/// Which room to join.
#[derive(Clone, Copy, Debug)]
pub enum Target<'a> {
    /// The room with this name or id.
    Room(&'a str),
    /// A room of this type that has a free seat, or else a new one.
    Type(&'a str),
    /// A new room of this type.
    New(&'a str),
}

/// A room and how to join it, for [`Client::enter`].
#[derive(Clone)]
#[must_use = "it does nothing until it is given to `Client::enter`"]
pub struct Join(Fields);

impl Join {
    /// The room with this name or id.
    pub fn room(name: &str) -> Self {
        Self::target(Target::Room(name))
    }

    /// The room with this join code, as a player typed it.
    pub fn code(code: &str) -> Self {
        Self(Fields::of("code", code))
    }

    /// Any other.
    pub fn target(target: Target) -> Self {
        Self(match target {
            Target::Room(name) => Fields::of("room", name),
            Target::Type(name) => Fields::of("type", name),
            Target::New(name) => Fields::of("type", name).with("create", true),
        })
    }

    /// The room's password.
    pub fn password(self, password: &str) -> Self {
        Self(self.0.with("password", password))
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

/// Joining rooms.
impl Client {
    /// Joins a room by its name or id.
    pub fn join(&self, room: &str) -> Reply<Room> {
        self.enter(Join::room(room))
    }

    /// Joins a room of this type that has a free seat, or else a new one.
    pub fn join_type(&self, room_type: &str) -> Reply<Room> {
        self.enter(Join::target(Target::Type(room_type)))
    }

    /// Joins a new room of this type. For one that you own, use [`create_room`](Self::create_room).
    pub fn create(&self, room_type: &str) -> Reply<Room> {
        self.enter(Join::target(Target::New(room_type)))
    }

    /// Joins with `options` for the script's `on_join`, and for `on_create` if this makes a room.
    pub fn join_with(&self, target: Target, options: impl Serialize) -> Reply<Room> {
        self.enter(Join::target(target).options(options))
    }

    /// Joins with a code or a password, or as a spectator.
    pub fn enter(&self, join: Join) -> Reply<Room> {
        self.ask_for("join", join.0, Effect::Join, Answer::room)
    }
}

/// Playing and watching.
impl Room {
    /// Whether you only watch.
    pub fn is_spectating(&self) -> bool {
        self.view().users.get(&self.client().user().id).is_some_and(|you| you.is_spectator())
    }

    /// Changes to watching, or with `false` to playing, if such a seat is free.
    pub fn switch_seat(&self, spectate: bool) -> Reply<()> {
        self.ask("switch_seat", Fields::of("spectate", spectate))
    }
}
