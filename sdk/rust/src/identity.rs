//! Who a login is. That can change while it lasts: a guest registers, or is given a role or a mute.

use serde::{Deserialize, Serialize};

use crate::wire::Welcome;
use crate::{Text, User};

/// What a user may do. A later role outranks an earlier.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Has no account.
    #[default]
    Guest,
    /// What an account begins as.
    Player,
    /// May also kick, mute and ban.
    Moderator,
    /// May also give roles.
    Admin,
}

/// Your name, role and mute.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct Standing {
    /// Unique in the zone.
    pub name: Text,
    /// For this login.
    pub role: Role,
    /// False for a guest.
    #[serde(rename = "account")]
    pub has_account: bool,
    /// Whether chat, and all else that can carry words, gets `muted`.
    #[serde(default)]
    pub muted: bool,
    /// When the mute ends, in seconds since 1970, unless it is for good.
    pub mute_expires: Option<u64>,
}

#[derive(Default)]
pub(crate) struct Identity {
    pub id: Text,
    pub standing: Standing,
    pub token: Option<String>,
}

impl Identity {
    pub fn user(&self) -> User {
        User { id: self.id.clone(), name: self.standing.name.clone() }
    }

    /// A token is told only once, so an earlier one is kept.
    pub fn note(&mut self, welcome: Welcome) {
        let Welcome { user, role, account: has_account, muted, mute_expires, token } = welcome;
        self.id = user.id;
        self.standing = Standing { name: user.name, role, has_account, muted, mute_expires };
        self.token = token.or(self.token.take());
    }
}
