//! Who a user is to the rest of the zone: their role, and who hears them.

use std::str::FromStr;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use super::FOR_GOOD;
use super::address::Network;
use crate::config::ModerationConfig;
use crate::id::UserId;
use crate::snapshot::codec::{stored_enum, stored_struct};
use crate::value::{Text, Value};

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Deserialize, serde::Serialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    #[default]
    Guest,
    Player,
    Moderator,
    Admin,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Persona {
    /// For this login.
    pub role: Role,
    /// `None` for a guest.
    pub account_role: Option<Role>,
    /// In seconds since 1970.
    pub muted_until: Option<i64>,
    /// Sorted.
    pub blocks: Vec<UserId>,
    /// The rest is kept from rooms, and so from recordings.
    pub address: Option<Text>,
    pub status: Option<Text>,
    pub is_invisible: bool,
}

stored_enum!(Role { 0 => Guest, 1 => Player, 2 => Moderator, 3 => Admin });
stored_struct!(Persona { role, account_role, muted_until, blocks, address, status, is_invisible });

impl Role {
    pub const ALL: [Self; 4] = [Self::Guest, Self::Player, Self::Moderator, Self::Admin];

    pub fn name(self) -> &'static str {
        match self {
            Self::Guest => "guest",
            Self::Player => "player",
            Self::Moderator => "moderator",
            Self::Admin => "admin",
        }
    }

    pub fn moderates(self) -> bool {
        self >= Self::Moderator
    }
}

impl FromStr for Role {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let role = Self::ALL.into_iter().find(|role| role.name() == name);
        role.ok_or_else(|| "a role is `guest`, `player`, `moderator` or `admin`".into())
    }
}

impl From<Role> for Value {
    fn from(role: Role) -> Self {
        role.name().into()
    }
}

impl Persona {
    /// One for all guests of whom nothing is known.
    pub fn plain() -> Arc<Self> {
        static PLAIN: LazyLock<Arc<Persona>> = LazyLock::new(Arc::default);
        PLAIN.clone()
    }

    pub(crate) fn for_rooms(&self) -> Arc<Self> {
        let persona = Self { address: None, status: None, is_invisible: false, ..self.clone() };
        if persona == Self::default() { Self::plain() } else { persona.into() }
    }

    pub fn is_account(&self) -> bool {
        self.account_role.is_some()
    }

    pub fn is_muted(&self, utc: Duration) -> bool {
        self.muted_until.is_some_and(|end| end > utc.as_secs() as i64)
    }

    pub fn has_blocked(&self, user: UserId) -> bool {
        self.blocks.binary_search(&user).is_ok()
    }

    /// Where they came from, unless that is exempt from sanctions and limits.
    pub(crate) fn network(&self, config: &ModerationConfig) -> Option<Network> {
        self.address.as_ref()?.parse::<Network>().ok()?.unless_exempt(config)
    }

    /// What the reply to a login has besides the user.
    pub fn standing(&self, utc: Duration) -> [(&'static str, Value); 4] {
        let expires = self.muted_until.filter(|&end| end != FOR_GOOD && self.is_muted(utc));
        [
            ("role", self.role.into()),
            ("account", self.is_account().into()),
            ("muted", Value::flag(self.is_muted(utc))),
            ("mute_expires", expires.into()),
        ]
    }
}
