//! Becoming an account, and looking after one.

use serde::{Deserialize, Serialize};

use crate::fields::Fields;
use crate::session::{Answer, Effect};
use crate::{Client, Reply, Role, Standing, Text, Value};

/// An account, as its owner sees it. Dates are seconds since 1970.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct Account {
    /// It never changes.
    pub id: Text,
    /// Unique in the zone.
    pub name: Text,
    /// The one that it keeps between logins.
    pub role: Role,
    /// When it was made.
    pub created: u64,
    /// When it was last online.
    pub last_seen: u64,
    /// False if it has only a device key, a JWT or a platform to log in by.
    pub has_password: bool,
    /// What its next login starts with.
    #[serde(default)]
    pub profile: Value,
}

/// One login of an account.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct PastLogin {
    /// In seconds since 1970.
    pub at: u64,
    /// Where it came from.
    pub address: Option<Text>,
    /// How it was made, such as `password`.
    pub method: Text,
}

/// Accounts.
impl Client {
    /// Your role now.
    pub fn role(&self) -> Role {
        self.session().identity.standing.role
    }

    /// Your name, role and mute now. [`Event::Standing`](crate::Event::Standing) tells of each change.
    pub fn standing(&self) -> Standing {
        self.session().identity.standing.clone()
    }

    /// Lets a later client [log in](crate::Builder::token) without the password. Keep it as you would that.
    ///
    /// It is the last that this client was given or logged in with, unless this client has revoked it.
    pub fn token(&self) -> Option<String> {
        self.session().identity.token.clone()
    }

    /// Makes a guest an account with the same id, seats and data, or gives an account its first password.
    ///
    /// Without a `name`, the present one is kept. Afterwards there is a [`token`](Self::token).
    pub fn register(&self, name: Option<&str>, password: &str) -> Reply<()> {
        let fields = Fields::of("name", name).with("password", password);
        self.ask_for("register", fields, Effect::Register, Answer::nothing)
    }

    /// Makes a guest the account of a [device key](crate::Builder::device), or gives an account another key.
    pub fn register_device(&self, name: Option<&str>, key: &str) -> Reply<()> {
        self.ask_for(
            "register",
            Fields::of("name", name).with("device", key),
            Effect::Register,
            Answer::nothing,
        )
    }

    /// Your account. A guest gets `needs_account`, here and from the calls below.
    pub fn account(&self) -> Reply<Account> {
        self.ask("account", Fields::default())
    }

    /// Revokes every token, and gives this client a new [`token`](Self::token).
    pub fn change_password(&self, password: &str, new_password: &str) -> Reply<()> {
        let fields = Fields::of("password", password).with("new_password", new_password);
        self.ask_for("change_password", fields, Effect::NewToken, Answer::nothing)
    }

    /// Revokes one token of your account. The login goes on.
    pub fn revoke_token(&self, token: &str) -> Reply<()> {
        let effect = Effect::Revoke(Some(token.into()));
        self.ask_for("revoke_token", Fields::of("token", token), effect, Answer::nothing)
    }

    /// Revokes them all. The login goes on.
    pub fn revoke_all_tokens(&self) -> Reply<()> {
        self.ask_for("revoke_token", Fields::default(), Effect::Revoke(None), Answer::nothing)
    }

    /// Your last 50 logins, newest first.
    pub fn login_history(&self) -> Reply<Vec<PastLogin>> {
        self.ask("login_history", Fields::default())
    }

    /// All that is kept about you, to hand to the player: a map of `account`, `friends`, `logins`, `scores`,
    /// `messages`, `sanctions` and `game`.
    pub fn export_account(&self) -> Reply<Value> {
        self.ask("export_account", Fields::default())
    }

    /// Needs the password, if there is one. The client then closes with `account_deleted`.
    pub fn delete_account(&self, password: Option<&str>) -> Reply<()> {
        self.ask_for(
            "delete_account",
            Fields::of("password", password),
            Effect::Revoke(None),
            Answer::nothing,
        )
    }

    /// Merges a patch into your profile, a guest's too. The zone must have `client_profile`.
    pub fn set_profile(&self, patch: impl Serialize) -> Reply<()> {
        self.tell("set_profile", Fields::of("profile", patch))
    }
}
