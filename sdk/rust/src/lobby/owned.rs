//! Making a room of one's own, and running it.

use serde::Serialize;

use crate::fields::Fields;
use crate::session::{Answer, Effect};
use crate::{Client, Reply, Room};

/// A room to make, for [`Client::create_room`].
#[derive(Clone)]
#[must_use = "it does nothing until it is given to `Client::create_room`"]
pub struct NewRoom(Fields);

impl NewRoom {
    /// The type must be `ownable`.
    pub fn of_type(room_type: &str) -> Self {
        Self(Fields::of("type", room_type))
    }

    /// Up to 64 characters, for lists.
    pub fn title(self, title: &str) -> Self {
        Self(self.0.with("title", title))
    }

    /// What others must give to join.
    pub fn password(self, password: &str) -> Self {
        Self(self.0.with("password", password))
    }

    /// Keeps it out of lists and searches. Others then need its code or an invitation.
    pub fn hidden(self, hidden: bool) -> Self {
        Self(self.0.with("hidden", hidden))
    }

    /// No more than its type has.
    pub fn max_users(self, max_users: u32) -> Self {
        Self(self.0.with("max_users", max_users))
    }

    /// Its first vars. The type must have `client_vars`.
    pub fn vars(self, vars: impl Serialize) -> Self {
        Self(self.0.with("vars", vars))
    }

    /// For the script's `on_create` and `on_join`.
    pub fn options(self, options: impl Serialize) -> Self {
        Self(self.0.with("options", options))
    }
}

/// Changes to a room, for [`Room::edit`]. What is not named stays as it is.
#[derive(Clone, Default)]
#[must_use = "it does nothing until it is given to `Room::edit`"]
pub struct RoomEdit(Fields);

impl RoomEdit {
    /// No change yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// An empty one removes it.
    pub fn title(self, title: &str) -> Self {
        Self(self.0.with("title", title))
    }

    /// An empty one removes it.
    pub fn password(self, password: &str) -> Self {
        Self(self.0.with("password", password))
    }

    /// Whether it is kept out of lists and searches.
    pub fn hidden(self, hidden: bool) -> Self {
        Self(self.0.with("hidden", hidden))
    }

    /// Whether new players need the owner's invitation.
    pub fn locked(self, locked: bool) -> Self {
        Self(self.0.with("locked", locked))
    }

    /// No more than its type has.
    pub fn max_users(self, max_users: u32) -> Self {
        Self(self.0.with("max_users", max_users))
    }

    /// Hands the room to this member.
    pub fn owner(self, user_id: &str) -> Self {
        Self(self.0.with("owner", user_id))
    }
}

/// Rooms of one's own.
impl Client {
    /// Makes a room that you own, and joins it. Its view has [the code](crate::RoomInfo::code) to give to others.
    pub fn create_room(&self, room: NewRoom) -> Reply<Room> {
        self.ask_for("create_room", room.0, Effect::Join, Answer::room)
    }
}

/// For the room's owner, or a moderator.
impl Room {
    /// Whether you own it.
    pub fn is_yours(&self) -> bool {
        self.view().room.owner() == Some(&self.client().user().id)
    }

    /// When the reply comes, the view's [`room`](crate::View::room) shows the changes.
    pub fn edit(&self, changes: RoomEdit) -> Reply<()> {
        self.ask("edit_room", changes.0)
    }

    /// Puts a member out. They need the owner's invitation to return.
    pub fn remove_user(&self, user_id: &str, reason: Option<&str>) -> Reply<()> {
        self.ask("remove_user", Fields::of("user", user_id).with("reason", reason))
    }

    /// Closes the room, for all of its members.
    pub fn close(&self) -> Reply<()> {
        self.ask("close_room", Fields::default())
    }
}
