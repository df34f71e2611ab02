//! Bans, mutes, and what players have reported of each other.

use axum::http::StatusCode;
use innkeep_core::protocol::Op;
use innkeep_core::refusal::quoted;
use innkeep_core::room::Chore;
use innkeep_core::value::Value;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::desk::{Batch, BatchQuery, Desk, Moment, user_id};
use crate::admin::api::extract::{Json, Path, Query};
use crate::admin::api::routes::Did;
use crate::admin::error::ApiError;

#[derive(Clone, Copy, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum SanctionKind {
    Ban,
    Mute,
}

/// On a `user` or on an `address`.
#[derive(Deserialize, Serialize, ToSchema)]
pub(super) struct Sanction {
    kind: SanctionKind,
    user: Option<String>,
    /// Of that user, or of the one for whose sake the address has it.
    name: Option<String>,
    /// An IPv4 address, or an IPv6 /64.
    address: Option<String>,
    /// Whether accounts at the address are spared.
    #[serde(default)]
    #[schema(required)]
    guests_only: bool,
    reason: Option<String>,
    /// The name of a moderator or an admin, or what else made it.
    by: String,
    at: Moment,
    /// Null if it is for good.
    expires: Option<Moment>,
}

/// Give `user`, `address` or both. It replaces one of its kind that they have.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewSanction {
    kind: SanctionKind,
    /// The id of an account, or of a guest who is logged in.
    user: Option<String>,
    address: Option<String>,
    /// The player sees it.
    #[schema(max_length = 500)]
    reason: Option<String>,
    /// Up to 100 years. Without it, for good.
    #[schema(minimum = 1)]
    seconds: Option<i64>,
    /// Also on the address that `user` last came from.
    with_address: Option<bool>,
}

/// Give `user`, `address` or both.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct SanctionLifting {
    kind: SanctionKind,
    user: Option<String>,
    address: Option<String>,
}

#[derive(Deserialize, Serialize, ToSchema)]
pub(super) struct ReportedPlayer {
    user: String,
    name: String,
    /// Each account counts once, as do all guests at one address. Counted up to 1,000.
    reporters: usize,
    /// The latest 50, newest first, and one for each reporter.
    reports: Vec<PlayerReport>,
}

#[derive(Deserialize, Serialize, ToSchema)]
pub(super) struct PlayerReport {
    from: Reporter,
    reason: String,
    at: Moment,
}

#[derive(Deserialize, Serialize, ToSchema)]
pub(super) struct Reporter {
    /// Null for a script.
    id: Option<String>,
    name: String,
}

impl Sanction {
    /// For the audit log.
    fn subject(&self) -> String {
        match (&self.user, self.address.as_deref().unwrap_or_default()) {
            (Some(user), _) => format!("{} ({user})", quoted(self.name.as_deref().unwrap_or_default())),
            (None, address) if self.guests_only => format!("the guests at {address}"),
            (None, address) => address.into(),
        }
    }
}

/// List the bans and mutes in force
///
/// Bans come first.
#[utoipa::path(get, path = "/api/zones/{zone}/sanctions", tag = "moderation",
    params(("zone" = String, Path), BatchQuery), responses((status = OK, body = Batch<Sanction>)))]
pub(super) async fn list_sanctions(
    desk: Desk,
    Query(query): Query<BatchQuery>,
) -> Result<Json<Batch<Sanction>>, ApiError> {
    desk.ask(Chore::Request(Op::Sanctions), query.fields()?).await.map(Json)
}

/// Ban or mute a user or an address
///
/// Gives the sanctions that it has made. One on a guest also falls on other guests from their address.
#[utoipa::path(post, path = "/api/zones/{zone}/sanctions", tag = "moderation", params(("zone" = String, Path)),
    request_body = NewSanction, responses((status = CREATED, body = Vec<Sanction>)))]
pub(super) async fn impose_sanction(
    desk: Desk,
    Json(new): Json<NewSanction>,
) -> Result<(StatusCode, Did, Json<Vec<Sanction>>), ApiError> {
    let (op, verb) = match new.kind {
        SanctionKind::Ban => (Op::Ban, "banned"),
        SanctionKind::Mute => (Op::Mute, "muted"),
    };
    let reason = new.reason.as_deref().map(str::trim).filter(|reason| !reason.is_empty());
    let fields = Value::map([
        ("user", new.user.as_deref().into()),
        ("address", new.address.as_deref().into()),
        ("reason", reason.into()),
        ("seconds", new.seconds.into()),
        ("with_address", new.with_address.into()),
    ]);
    let made: Vec<Sanction> = desk.request(op, fields).await?;
    let whom = made.iter().map(Sanction::subject).collect::<Vec<_>>().join(" and ");
    let term = new.seconds.map_or_else(|| "good".into(), |seconds| format!("{seconds} s"));
    let why = reason.map(|reason| format!(": {}", quoted(reason))).unwrap_or_default();
    Ok((
        StatusCode::CREATED,
        Did(format!("{verb} {whom} in {} for {term}{why}", desk.zone.name())),
        Json(made),
    ))
}

/// Lift a ban or a mute
///
/// A user's takes with it those on addresses that were made with it. It is no error if there is none.
#[utoipa::path(post, path = "/api/zones/{zone}/sanctions/lift", tag = "moderation", params(("zone" = String, Path)),
    request_body = SanctionLifting, responses((status = NO_CONTENT)))]
pub(super) async fn lift_sanction(
    desk: Desk,
    Json(SanctionLifting { kind, user, address }): Json<SanctionLifting>,
) -> Result<(Did, StatusCode), ApiError> {
    let (op, noun) = match kind {
        SanctionKind::Ban => (Op::Unban, "ban"),
        SanctionKind::Mute => (Op::Unmute, "mute"),
    };
    let fields = Value::map([("user", user.as_deref().into()), ("address", address.as_deref().into())]);
    desk.request::<()>(op, fields).await?;
    let whom = user.into_iter().chain(address).collect::<Vec<_>>().join(" and ");
    Ok((Did(format!("lifted the {noun} on {whom} in {}", desk.zone.name())), StatusCode::NO_CONTENT))
}

/// List the players who have been reported
#[utoipa::path(get, path = "/api/zones/{zone}/reports", tag = "moderation",
    params(("zone" = String, Path), BatchQuery), responses((status = OK, body = Batch<ReportedPlayer>)))]
pub(super) async fn list_reports(
    desk: Desk,
    Query(query): Query<BatchQuery>,
) -> Result<Json<Batch<ReportedPlayer>>, ApiError> {
    desk.ask(Chore::Request(Op::Reports), query.fields()?).await.map(Json)
}

/// Dismiss all reports about a player
///
/// A mute that they have led to stays. It is no error if there are none.
#[utoipa::path(delete, path = "/api/zones/{zone}/reports/{user}", tag = "moderation",
    params(("zone" = String, Path), ("user" = String, Path)), responses((status = NO_CONTENT)))]
pub(super) async fn dismiss_reports(
    desk: Desk,
    Path((_, user)): Path<(String, String)>,
) -> Result<(Did, StatusCode), ApiError> {
    let user = user_id(&user)?;
    desk.request::<()>(Op::DismissReports, Value::map([("user", user.into())])).await?;
    Ok((Did(format!("dismissed the reports about {user} in {}", desk.zone.name())), StatusCode::NO_CONTENT))
}
