//! `[accounts]` and `[roles]`: how players log in, and what each may ask.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Ranged, SecretName};
use crate::community::Role;
use crate::protocol::{Op, OpSet};

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AccountsConfig {
    /// Whether players may make accounts, by a password or a device key. A JWT or a platform always can.
    #[schemars(title = "Players may register")]
    pub register: bool,
    /// Whether a device key is enough to log in.
    #[schemars(title = "Admit device keys")]
    pub devices: bool,
    /// The fewest characters of a new password.
    pub min_password_length: Ranged<1, 128>,
    /// How long a login token lasts after its last use.
    #[schemars(title = "Token lifetime")]
    pub token_days: Ranged<1, 3650>,
    /// Whether clients may `set_profile`. A profile is then no place for what must be trusted, such as skill.
    #[schemars(title = "Clients may set their profile")]
    pub client_profile: bool,
    /// Passwords and platform logins that one address may try.
    pub attempts_per_minute: Ranged<1, 1_000_000>,
    /// Accounts that one address may make.
    pub registrations_per_hour: Ranged<1, 1_000_000>,
    /// The environment variable with the key for your back end's JWTs: the shared secret, or a public key as PEM.
    #[schemars(title = "JWT key variable")]
    pub jwt_key_env: Option<SecretName>,
    /// The one algorithm that a JWT may be signed with.
    #[schemars(title = "JWT algorithm")]
    pub jwt_algorithm: JwtAlgorithm,
    /// What a JWT's `iss` must be. Unless set, anything.
    #[schemars(title = "JWT issuer")]
    pub jwt_issuer: Option<String>,
    /// What a JWT's `aud` must include. Unless set, a JWT may have none.
    #[schemars(title = "JWT audience")]
    pub jwt_audience: Option<String>,
}

impl Default for AccountsConfig {
    fn default() -> Self {
        Self {
            register: true,
            devices: true,
            min_password_length: Ranged(8),
            token_days: Ranged(30),
            client_profile: false,
            attempts_per_minute: Ranged(60),
            registrations_per_hour: Ranged(100),
            jwt_key_env: None,
            jwt_algorithm: JwtAlgorithm::HS256,
            jwt_issuer: None,
            jwt_audience: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[schemars(inline)]
pub enum JwtAlgorithm {
    HS256,
    RS256,
    ES256,
    EdDSA,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RolesConfig {
    /// Those without an account.
    pub guest: Rights,
    /// Every account, until it is given another role.
    pub player: Rights,
    /// Those who may also kick, mute and ban.
    pub moderator: Rights,
    /// Those who may also give roles.
    pub admin: Rights,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Rights {
    /// Requests that the role may make besides its usual ones.
    pub allow: Vec<Op>,
    /// Requests that the role may not make.
    pub deny: Vec<Op>,
}

impl RolesConfig {
    pub fn allowed(&self, role: Role) -> OpSet {
        let Rights { allow, deny } = match role {
            Role::Guest => &self.guest,
            Role::Player => &self.player,
            Role::Moderator => &self.moderator,
            Role::Admin => &self.admin,
        };
        let is_allowed = |op: &Op| (op.least_role() <= role || allow.contains(op)) && !deny.contains(op);
        Op::ALL.iter().copied().filter(is_allowed).collect()
    }
}
