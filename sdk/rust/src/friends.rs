//! Friends, their presence, and blocks.

use serde::Deserialize;

use crate::fields::Fields;
use crate::{Client, Reply, Text};

/// A friend, or the other side of a [`Friendship`].
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct Friend {
    /// Their id.
    pub id: Text,
    /// Their name.
    pub name: Text,
    /// Only a friend's presence is told, here and below.
    #[serde(default)]
    pub online: bool,
    /// As they set it.
    pub status: Option<String>,
    /// In seconds since 1970.
    pub last_seen: Option<u64>,
}

/// Someone on one of your lists who is not a friend.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct Contact {
    /// Their id.
    pub id: Text,
    /// A guest who has gone has none.
    pub name: Option<Text>,
}

/// Your lists.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct Friends {
    /// Those who have said yes, or been told so.
    pub friends: Vec<Friend>,
    /// Those who have asked you.
    pub incoming: Vec<Contact>,
    /// Those whom you have asked.
    pub outgoing: Vec<Contact>,
    /// Those whom you block.
    pub blocked: Vec<Contact>,
}

/// How you stand with another.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct Friendship {
    /// The other.
    #[serde(flatten)]
    pub user: Friend,
    /// What is between you now.
    pub state: Tie,
}

/// What is between two accounts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tie {
    /// They have asked you.
    Incoming,
    /// You have asked them.
    Outgoing,
    /// Both have.
    Friend,
    /// Nothing, or nothing any more.
    None,
}

/// Friends and blocks.
impl Client {
    /// Your lists as they are now. [`Event::Friend`](crate::Event::Friend) and
    /// [`Event::Presence`](crate::Event::Presence) tell of changes.
    pub fn friends(&self) -> Reply<Friends> {
        self.ask("friends", Fields::default())
    }

    /// Asks an account to be your friend, or says yes to one that has asked.
    pub fn add_friend(&self, user_id: &str) -> Reply<Friendship> {
        self.ask("add_friend", Fields::of("user", user_id))
    }

    /// The same, by its name.
    pub fn add_friend_named(&self, name: &str) -> Reply<Friendship> {
        self.ask("add_friend", Fields::of("name", name))
    }

    /// Ends a friendship, or declines or withdraws a request.
    pub fn remove_friend(&self, user_id: &str) -> Reply<()> {
        self.tell("remove_friend", Fields::of("user", user_id))
    }

    /// Keeps their words from reaching you, and ends any friendship.
    pub fn block(&self, user_id: &str) -> Reply<()> {
        self.tell("block", Fields::of("user", user_id))
    }

    /// Lets them reach you again.
    pub fn unblock(&self, user_id: &str) -> Reply<()> {
        self.tell("unblock", Fields::of("user", user_id))
    }

    /// What friends see beside your name, for this login: up to 140 characters, and empty for nothing.
    pub fn set_status(&self, status: &str) -> Reply<()> {
        self.tell("set_presence", Fields::of("status", status))
    }

    /// Whether you seem offline, for this login.
    pub fn set_invisible(&self, invisible: bool) -> Reply<()> {
        self.tell("set_presence", Fields::of("invisible", invisible))
    }
}
