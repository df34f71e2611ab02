//! Invitations to a room or a party.

use serde::{Deserialize, Serialize};

use crate::fields::Fields;
use crate::session::{Answer, Effect};
use crate::{Client, Party, Reply, Room, RoomListing, Text, User, Value};

/// An invitation to send, with [`Client::invite`].
#[derive(Clone)]
#[must_use = "it does nothing until it is given to `Client::invite`"]
pub struct Invite(Fields);

impl Invite {
    /// To a room that you are in.
    pub fn to_room(room: &Room) -> Self {
        Self(Fields::of("room", room.id()))
    }

    /// To your party, which begins when the first one accepts.
    pub fn to_party() -> Self {
        Self(Fields::of("party", true))
    }

    /// How long it lasts: 60 by default, and up to 3,600.
    pub fn seconds(self, seconds: u32) -> Self {
        Self(self.0.with("seconds", seconds))
    }

    /// Up to 1 KiB, for the one who is invited.
    pub fn data(self, data: impl Serialize) -> Self {
        Self(self.0.with("data", data))
    }
}

/// An invitation that waits for your answer.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct Invitation {
    /// To answer it by.
    #[serde(rename = "invitation")]
    pub id: Text,
    /// None if a script sent it.
    pub from: Option<User>,
    /// None if it is to the sender's party.
    pub room: Option<RoomListing>,
    /// How long is left.
    pub seconds: f64,
    /// Null if there is none.
    #[serde(default)]
    pub data: Value,
}

/// The end of an invitation, which both sides hear of.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct InvitationEnd {
    /// The invitation's.
    #[serde(rename = "invitation")]
    pub id: Text,
    /// The id of the one who was invited.
    pub to: Text,
    /// How it ended.
    pub outcome: Outcome,
}

/// How an invitation ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Outcome {
    /// By the one who was invited.
    Accepted,
    /// Likewise.
    Declined,
    /// By its sender.
    Cancelled,
    /// Nobody answered in time.
    Expired,
    /// In a way that only a later server has.
    #[serde(other)]
    Unknown,
}

/// Where an invitation has led.
#[derive(Clone, Debug)]
pub enum Accepted {
    /// You have a seat in it.
    Room(Room),
    /// You are a member of it.
    Party(Party),
}

/// Invitations.
impl Client {
    /// Invites a user who is online, and gives the invitation's id.
    pub fn invite(&self, user_id: &str, invite: Invite) -> Reply<Text> {
        self.ask_for("invite", invite.0.with("to", user_id), Effect::None, |answer, client| {
            answer.value(client)?["invitation"].parse()
        })
    }

    /// Joins the room or the party. The invitation is used up, even if there is no place.
    pub fn accept_invitation(&self, id: &str) -> Reply<Accepted> {
        let fields = Fields::of("invitation", id).with("accept", true);
        self.ask_for("answer_invitation", fields, Effect::Accept, |answer, client| match answer {
            Answer::Seat(_) => answer.room(client).map(Accepted::Room),
            _ => answer.parsed(client).map(Accepted::Party),
        })
    }

    /// Says no.
    pub fn decline_invitation(&self, id: &str) -> Reply<()> {
        self.tell("answer_invitation", Fields::of("invitation", id).with("accept", false))
    }

    /// Takes back one that you sent.
    pub fn cancel_invitation(&self, id: &str) -> Reply<()> {
        self.tell("cancel_invitation", Fields::of("invitation", id))
    }
}
