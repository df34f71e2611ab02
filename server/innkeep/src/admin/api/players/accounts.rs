//! Players' accounts. The dashboard's own are in `admins`.

use axum::http::StatusCode;
use innkeep_core::community::Role;
use innkeep_core::community::names::tidy;
use innkeep_core::id::UserId;
use innkeep_core::protocol::Op;
use innkeep_core::refusal::quoted;
use innkeep_core::room::Chore;
use innkeep_core::value::Value;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::desk::{Batch, BatchQuery, Desk, Moment, PlayerMention, check, refused, user_id};
use super::moderation::Sanction;
use crate::accounts::hash;
use crate::admin::api::extract::{Json, Path, Query};
use crate::admin::api::routes::Did;
use crate::admin::error::ApiError;

/// In the game, not in the dashboard. No account is a `guest`.
#[derive(Clone, Copy, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub(in crate::admin::api) enum PlayerRole {
    Guest,
    Player,
    Moderator,
    Admin,
}

#[derive(Deserialize, Serialize, ToSchema)]
pub(super) struct PlayerAccount {
    /// Such as `u.7`. It is also the id of each of its logins.
    id: String,
    name: String,
    role: PlayerRole,
    created: Moment,
    /// Its latest login or logout, or else when it was made.
    last_seen: Moment,
    has_password: bool,
}

#[derive(Deserialize, Serialize, ToSchema)]
pub(super) struct AccountDetail {
    account: PlayerAccount,
    /// What its next login starts with.
    profile: serde_json::Value,
    /// Whether it is logged in now, or has dropped and may resume.
    online: bool,
    /// The last 50, newest first.
    logins: Vec<AccountLogin>,
    friends: AccountTies,
    /// Those in force that name the account, and not those on an address.
    sanctions: Vec<Sanction>,
}

#[derive(Deserialize, Serialize, ToSchema)]
pub(super) struct AccountLogin {
    at: Moment,
    address: Option<String>,
    /// `register`, `password`, `token`, `device`, `jwt` or `platform`.
    method: String,
}

#[derive(Deserialize, Serialize, ToSchema)]
pub(super) struct AccountTies {
    friends: Vec<PlayerMention>,
    /// Those whose request waits for this account.
    incoming: Vec<PlayerMention>,
    outgoing: Vec<PlayerMention>,
    blocked: Vec<PlayerMention>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct AccountQuery {
    /// The start of a name, in any case, or a whole id.
    q: Option<String>,
    /// The `next` of the page before.
    after: Option<String>,
    #[param(minimum = 1, maximum = 100, default = 100)]
    limit: Option<u32>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewPlayerAccount {
    #[schema(min_length = 1, max_length = 64)]
    name: String,
    /// From the zone's `min_password_length` to 1,024 bytes.
    password: String,
    /// `player`, unless given.
    role: Option<PlayerRole>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewPlayerRole {
    role: PlayerRole,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewPlayerPassword {
    /// From the zone's `min_password_length` to 1,024 bytes.
    password: String,
}

impl From<Role> for PlayerRole {
    fn from(role: Role) -> Self {
        match role {
            Role::Guest => Self::Guest,
            Role::Player => Self::Player,
            Role::Moderator => Self::Moderator,
            Role::Admin => Self::Admin,
        }
    }
}

impl PlayerRole {
    fn of_an_account(self) -> Result<Role, ApiError> {
        match self {
            Self::Guest => Err(ApiError::invalid("role", "An account is a player, a moderator or an admin.")),
            Self::Player => Ok(Role::Player),
            Self::Moderator => Ok(Role::Moderator),
            Self::Admin => Ok(Role::Admin),
        }
    }
}

/// An account that exists.
struct Subject {
    user: UserId,
    /// For the audit log.
    label: String,
}

impl Desk {
    async fn about<T: DeserializeOwned>(&self, user: UserId, op: Op) -> Result<T, ApiError> {
        self.ask(Chore::Request(op), Value::map([("user", user.into())])).await
    }

    async fn subject(&self, id: &str) -> Result<Subject, ApiError> {
        let user = user_id(id)?;
        Ok(Subject { user, label: self.label(&self.about(user, Op::Account).await?) })
    }

    fn label(&self, PlayerAccount { id, name, .. }: &PlayerAccount) -> String {
        format!("the account {} ({id}) of {}", quoted(name), self.zone.name())
    }

    async fn hash_new(&self, password: &str) -> Result<Value, ApiError> {
        check(Op::Register, &Value::map([("password", password.into())]))?;
        self.zone.config().accounts.check_new_password(password).map_err(refused)?;
        Ok(hash(password).await.map_err(refused)?.into())
    }
}

/// List a zone's accounts, by name
#[utoipa::path(get, path = "/api/zones/{zone}/accounts", tag = "accounts",
    params(("zone" = String, Path), AccountQuery), responses((status = OK, body = Batch<PlayerAccount>)))]
pub(super) async fn list_accounts(
    desk: Desk,
    Query(AccountQuery { q, after, limit }): Query<AccountQuery>,
) -> Result<Json<Batch<PlayerAccount>>, ApiError> {
    let fields = BatchQuery { after, limit }.fields()?.with([("search", q.as_deref().into())]);
    desk.ask(Chore::FindAccounts, fields).await.map(Json)
}

/// Read one account, with its logins, friends and sanctions
#[utoipa::path(get, path = "/api/zones/{zone}/accounts/{account}", tag = "accounts",
    params(("zone" = String, Path), ("account" = String, Path)), responses((status = OK, body = AccountDetail)))]
pub(super) async fn read_account(
    desk: Desk,
    Path((_, account)): Path<(String, String)>,
) -> Result<Json<AccountDetail>, ApiError> {
    desk.ask(Chore::ReadAccount, Value::map([("user", user_id(&account)?.into())])).await.map(Json)
}

/// Create an account
///
/// It works where players may not register. No handler runs, so neither does `on_register`.
#[utoipa::path(post, path = "/api/zones/{zone}/accounts", tag = "accounts", params(("zone" = String, Path)),
    request_body = NewPlayerAccount, responses((status = CREATED, body = PlayerAccount)))]
pub(super) async fn create_account(
    desk: Desk,
    Json(new): Json<NewPlayerAccount>,
) -> Result<(StatusCode, Did, Json<PlayerAccount>), ApiError> {
    let name = tidy(&new.name).map_err(|refusal| refused(refusal).at("name"))?;
    let role = new.role.unwrap_or(PlayerRole::Player).of_an_account()?;
    let new_hash = desk.hash_new(&new.password).await?;
    let user = desk.zone.direct(|directory| directory.new_user_id()).map_err(refused)?;
    let fields =
        [("user", user.into()), ("name", name.into()), ("role", role.into()), ("new_hash", new_hash)];
    let account = desk.ask(Chore::CreateAccount, Value::map(fields)).await?;
    let did = Did(format!("created {}, as {}", desk.label(&account), role.name()));
    Ok((StatusCode::CREATED, did, Json(account)))
}

/// Give an account another role
///
/// It counts at once for a player who is online.
#[utoipa::path(put, path = "/api/zones/{zone}/accounts/{account}/role", tag = "accounts",
    params(("zone" = String, Path), ("account" = String, Path)), request_body = NewPlayerRole,
    responses((status = NO_CONTENT)))]
pub(super) async fn set_account_role(
    desk: Desk,
    Path((_, account)): Path<(String, String)>,
    Json(NewPlayerRole { role }): Json<NewPlayerRole>,
) -> Result<(Did, StatusCode), ApiError> {
    let (role, Subject { user, label }) = (role.of_an_account()?, desk.subject(&account).await?);
    desk.request::<()>(Op::SetRole, Value::map([("user", user.into()), ("role", role.into())])).await?;
    Ok((Did(format!("gave {label} the role {}", role.name())), StatusCode::NO_CONTENT))
}

/// Set an account's password
///
/// Its tokens are revoked. Its device keys still work, and a login that is under way goes on.
#[utoipa::path(put, path = "/api/zones/{zone}/accounts/{account}/password", tag = "accounts",
    params(("zone" = String, Path), ("account" = String, Path)), request_body = NewPlayerPassword,
    responses((status = NO_CONTENT)))]
pub(super) async fn set_account_password(
    desk: Desk,
    Path((_, account)): Path<(String, String)>,
    Json(NewPlayerPassword { password }): Json<NewPlayerPassword>,
) -> Result<(Did, StatusCode), ApiError> {
    let Subject { user, label } = desk.subject(&account).await?;
    let fields = Value::map([("user", user.into()), ("new_hash", desk.hash_new(&password).await?)]);
    desk.ask::<()>(Chore::SetPassword, fields).await?;
    Ok((Did(format!("set the password of {label}")), StatusCode::NO_CONTENT))
}

/// Revoke all of an account's tokens
///
/// A login that is under way goes on.
#[utoipa::path(delete, path = "/api/zones/{zone}/accounts/{account}/tokens", tag = "accounts",
    params(("zone" = String, Path), ("account" = String, Path)), responses((status = NO_CONTENT)))]
pub(super) async fn revoke_account_tokens(
    desk: Desk,
    Path((_, account)): Path<(String, String)>,
) -> Result<(Did, StatusCode), ApiError> {
    let Subject { user, label } = desk.subject(&account).await?;
    desk.about::<()>(user, Op::RevokeToken).await?;
    Ok((Did(format!("revoked the tokens of {label}")), StatusCode::NO_CONTENT))
}

/// Export all that is kept of an account
///
/// It is what the player's own `export_account` gives, with dates in seconds since 1970. `on_export` runs.
#[utoipa::path(get, path = "/api/zones/{zone}/accounts/{account}/export", tag = "accounts",
    params(("zone" = String, Path), ("account" = String, Path)),
    responses((status = OK, body = std::collections::BTreeMap<String, serde_json::Value>)))]
pub(super) async fn export_account(
    desk: Desk,
    Path((_, account)): Path<(String, String)>,
) -> Result<(Did, Json<serde_json::Value>), ApiError> {
    let Subject { user, label } = desk.subject(&account).await?;
    Ok((Did(format!("exported {label}")), Json(desk.about(user, Op::ExportAccount).await?)))
}

/// Delete an account
///
/// Its login ends. `on_delete` runs, and can refuse, which gives 409 with the code `script_refused`.
#[utoipa::path(delete, path = "/api/zones/{zone}/accounts/{account}", tag = "accounts",
    params(("zone" = String, Path), ("account" = String, Path)), responses((status = NO_CONTENT)))]
pub(super) async fn delete_account(
    desk: Desk,
    Path((_, account)): Path<(String, String)>,
) -> Result<(Did, StatusCode), ApiError> {
    let Subject { user, label } = desk.subject(&account).await?;
    desk.about::<()>(user, Op::DeleteAccount).await?;
    Ok((Did(format!("deleted {label}")), StatusCode::NO_CONTENT))
}
