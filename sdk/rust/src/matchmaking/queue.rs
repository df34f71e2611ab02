//! Waiting for a match.

use serde::{Deserialize, Serialize};

use crate::fields::Fields;
use crate::{Client, Invitation, Party, Reply, Text};

/// A queue and what to tell it, for [`Client::queue_with`].
#[derive(Clone)]
#[must_use = "it does nothing until it is given to `Client::queue_with`"]
pub struct QueueTicket(Fields);

impl QueueTicket {
    /// For the queue of this name.
    pub fn new(queue: &str) -> Self {
        Self(Fields::of("queue", queue))
    }

    /// A map, with a value for each key of the queue's `match_on`.
    pub fn properties(self, properties: impl Serialize) -> Self {
        Self(self.0.with("properties", properties))
    }

    /// The queue must have `client_skill`.
    pub fn skill(self, skill: f64) -> Self {
        Self(self.0.with("skill", skill))
    }
}

/// News of your ticket, or your party's.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct QueueChange {
    /// Its name.
    pub queue: Text,
    /// How the ticket stands now.
    #[serde(flatten)]
    pub state: QueueState,
}

/// How a ticket stands. Each state but `Waiting` is its last.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(tag = "state", rename_all = "snake_case")]
#[non_exhaustive]
pub enum QueueState {
    /// It is in the queue.
    Waiting,
    /// It was withdrawn or replaced, or its party changed.
    Left,
    /// No match came within the queue's `timeout_seconds`.
    Timeout,
    /// The match could not be made.
    Failed {
        /// Why, for people.
        #[serde(default)]
        message: String,
    },
    /// [`Event::Joined`](crate::Event::Joined) follows.
    Matched {
        /// The id of the match's room.
        room: Text,
        /// All of its players.
        roster: Vec<RosterEntry>,
    },
    /// A state that only a later server has.
    #[serde(other)]
    Unknown,
}

/// A player of a match.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct RosterEntry {
    /// Their id.
    pub id: Text,
    /// Their name.
    pub name: Text,
    /// From 1, if the queue has teams.
    pub team: Option<u32>,
    /// What they were matched by.
    pub skill: f64,
    /// The id of the party that they came with.
    pub party: Option<Text>,
}

/// Your queue, party and invitations.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct MatchStatus {
    /// Where you wait, if you do.
    pub queue: Option<Place>,
    /// Yours, if you are in one.
    pub party: Option<Party>,
    /// Those that wait for your answer.
    pub invitations: Vec<Invitation>,
}

/// A place in a queue.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct Place {
    /// The queue's name.
    pub queue: Text,
    /// How long you have waited.
    pub seconds: f64,
}

/// Queues.
impl Client {
    /// Waits for a match, with your party if you lead one. It replaces any earlier place.
    ///
    /// The reply comes at once, and the match as an [`Event::Queue`](crate::Event::Queue).
    pub fn queue(&self, queue: &str) -> Reply<()> {
        self.queue_with(QueueTicket::new(queue))
    }

    /// The same, with properties or a skill.
    pub fn queue_with(&self, ticket: QueueTicket) -> Reply<()> {
        self.tell("queue", ticket.0)
    }

    /// Takes you, and your party, out of the queue.
    pub fn unqueue(&self) -> Reply<()> {
        self.tell("unqueue", Fields::default())
    }

    /// What the events would have told, for a client that took a login over or has missed some.
    pub fn match_status(&self) -> Reply<MatchStatus> {
        self.ask("status", Fields::default())
    }
}
