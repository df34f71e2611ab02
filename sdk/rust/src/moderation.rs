//! Reports and warnings, which concern everyone, and what moderators and admins may do.

use std::net::IpAddr;

use serde::Deserialize;

use crate::fields::Fields;
use crate::{Client, Page, Paging, PastLogin, Reply, Role, Text, User};

/// A mute or a ban to make, for [`Client::mute`] and [`Client::ban`].
#[derive(Clone)]
#[must_use = "it does nothing until it is given to `Client::mute` or `Client::ban`"]
pub struct Penalty(Fields);

impl Penalty {
    /// On the user with this id.
    pub fn on_user(user_id: &str) -> Self {
        Self(Fields::of("user", user_id))
    }

    /// On all from this address but moderators. One of IPv6 stands for its /64.
    pub fn on_address(address: IpAddr) -> Self {
        Self(Fields::default()).and_address(address)
    }

    /// Also on this address.
    pub fn and_address(self, address: IpAddr) -> Self {
        Self(self.0.with("address", address.to_string()))
    }

    /// Also on the address that the user last came from.
    pub fn and_their_address(self) -> Self {
        Self(self.0.with("with_address", true))
    }

    /// Up to 500 characters, which the player sees.
    pub fn reason(self, reason: &str) -> Self {
        Self(self.0.with("reason", reason))
    }

    /// How long it lasts. Without this, it is for good.
    pub fn seconds(self, seconds: u32) -> Self {
        Self(self.0.with("seconds", seconds))
    }
}

/// Whom a sanction is on, to lift it.
#[derive(Clone, Copy, Debug)]
pub enum Subject<'a> {
    /// The user with this id.
    User(&'a str),
    /// An address, as a [`Sanction`] has it.
    Address(&'a str),
}

impl Subject<'_> {
    fn fields(self) -> Fields {
        match self {
            Self::User(id) => Fields::of("user", id),
            Self::Address(address) => Fields::of("address", address),
        }
    }
}

/// A mute or a ban that is in force. Dates are seconds since 1970.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct Sanction {
    /// Which of the two.
    pub kind: SanctionKind,
    /// The id of the user that it is on.
    pub user: Option<Text>,
    /// Their name.
    pub name: Option<Text>,
    /// The address that it is on.
    pub address: Option<Text>,
    /// Whether accounts at that address are spared.
    #[serde(default)]
    pub guests_only: bool,
    /// What the player is told.
    pub reason: Option<String>,
    /// Who made it.
    pub by: Text,
    /// When it was made.
    pub at: u64,
    /// When it ends, unless it is for good.
    pub expires: Option<u64>,
}

/// What a sanction does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SanctionKind {
    /// Refuses all that can carry words.
    Mute,
    /// Ends the login, and refuses later ones.
    Ban,
    /// A kind that only a later server has.
    #[serde(other)]
    Unknown,
}

/// A user who has been reported.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct Reported {
    /// Their id.
    pub user: Text,
    /// Their name.
    pub name: Text,
    /// By how many.
    pub reporters: u32,
    /// The latest 50.
    pub reports: Vec<Report>,
}

/// What one player has said of another.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// Who said it.
    pub from: User,
    /// What they said.
    pub reason: String,
    /// In seconds since 1970.
    pub at: u64,
}

/// You have flooded, or used a filtered word.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct Warning {
    /// For programs: which of those.
    pub code: Text,
    /// For people.
    pub message: String,
    /// How many more there will be before a kick.
    pub warnings_left: u32,
}

/// Moderation. All but `report` is for moderators, who can act only on a lower role.
impl Client {
    /// Tells the moderators of a user. A second report replaces your first.
    pub fn report(&self, user_id: &str, reason: &str) -> Reply<()> {
        self.tell("report", Fields::of("user", user_id).with("reason", reason))
    }

    /// Those who have been reported.
    pub fn reports(&self, paging: Paging) -> Reply<Page<Reported>> {
        self.ask("reports", paging.fields())
    }

    /// Forgets the reports about a user.
    pub fn dismiss_reports(&self, user_id: &str) -> Reply<()> {
        self.tell("dismiss_reports", Fields::of("user", user_id))
    }

    /// Ends a user's login. They may log in again.
    pub fn kick(&self, user_id: &str, reason: Option<&str>) -> Reply<()> {
        self.tell("kick", Fields::of("user", user_id).with("reason", reason))
    }

    /// Gives the sanctions that it made: one for the user, and one for each address.
    pub fn mute(&self, penalty: Penalty) -> Reply<Vec<Sanction>> {
        self.ask("mute", penalty.0)
    }

    /// Lifts a mute.
    pub fn unmute(&self, subject: Subject) -> Reply<()> {
        self.tell("unmute", subject.fields())
    }

    /// Gives the sanctions that it made, as [`mute`](Self::mute) does.
    pub fn ban(&self, penalty: Penalty) -> Reply<Vec<Sanction>> {
        self.ask("ban", penalty.0)
    }

    /// Lifts a ban.
    pub fn unban(&self, subject: Subject) -> Reply<()> {
        self.tell("unban", subject.fields())
    }

    /// Those in force.
    pub fn sanctions(&self, paging: Paging) -> Reply<Page<Sanction>> {
        self.ask("sanctions", paging.fields())
    }

    /// Another account's last 50 logins, newest first.
    pub fn login_history_of(&self, user_id: &str) -> Reply<Vec<PastLogin>> {
        self.ask("login_history", Fields::of("user", user_id))
    }

    /// Gives an account a role. It is for admins.
    pub fn set_role(&self, user_id: &str, role: Role) -> Reply<()> {
        self.tell("set_role", Fields::of("user", user_id).with("role", role))
    }
}
