//! The admin accounts, and the audit log of what they have done.

use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::blocking;
use super::extract::{Json, Path, Query};
use super::paging::page_size;
use super::routes::{Did, Routes};
use crate::admin::Context;
use crate::admin::audit::AuditPage;
use crate::admin::auth::{AdminAccount, Caller, Role};
use crate::admin::error::ApiError;

const MAX_SEARCH_CHARACTERS: usize = 200;

pub(super) fn routes() -> Routes {
    Routes::default()
        .read(Role::Owner, routes!(list_admins))
        .write(Role::Owner, routes!(create_admin))
        .write(Role::Owner, routes!(change_admin))
        .write(Role::Owner, routes!(delete_admin))
        .read(Role::Operator, routes!(read_audit))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewAdmin {
    name: String,
    password: String,
    role: Role,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct AdminChange {
    role: Option<Role>,
    /// Ends the account's sessions, apart from the one that asks.
    password: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct AuditQuery {
    /// The `next` of an earlier answer.
    before: Option<u64>,
    /// Sought in who did it and in what they did, whatever its case.
    #[param(max_length = 200)]
    q: Option<String>,
    #[param(minimum = 1, maximum = 1000, default = 100)]
    limit: Option<usize>,
}

/// List the admin accounts
#[utoipa::path(get, path = "/api/admins", tag = "admins", responses((status = OK, body = Vec<AdminAccount>)))]
async fn list_admins(State(context): State<Arc<Context>>) -> Result<Json<Vec<AdminAccount>>, ApiError> {
    Ok(Json(blocking(move || context.auth.accounts.list()).await??))
}

/// Make an admin account
#[utoipa::path(post, path = "/api/admins", tag = "admins", request_body = NewAdmin,
    responses((status = OK, body = AdminAccount)))]
async fn create_admin(
    State(context): State<Arc<Context>>,
    Json(NewAdmin { name, password, role }): Json<NewAdmin>,
) -> Result<(Did, Json<AdminAccount>), ApiError> {
    let turn = context.auth.take_turn().await?;
    let account = blocking(move || context.auth.create(&turn, &name, &password, role)).await??;
    Ok((Did(format!("added the {role} {}", account.name)), Json(account)))
}

/// Change an admin's role or password
#[utoipa::path(patch, path = "/api/admins/{name}", tag = "admins", params(("name" = String, Path)),
    request_body = AdminChange, responses((status = OK, body = AdminAccount)))]
async fn change_admin(
    State(context): State<Arc<Context>>,
    caller: Caller,
    Path(name): Path<String>,
    Json(AdminChange { role, password }): Json<AdminChange>,
) -> Result<(Did, Json<AdminAccount>), ApiError> {
    let did = match (role, &password) {
        (Some(role), Some(_)) => format!("gave {name} the role {role} and a new password"),
        (Some(role), None) => format!("gave {name} the role {role}"),
        (None, Some(_)) => format!("set a new password for {name}"),
        (None, None) => return Err(ApiError::bad_request("Give a role, a password or both.")),
    };
    let _turn = context.auth.take_turn().await?;
    let change =
        move || context.auth.accounts.change(&name, role, password.as_deref(), caller.session.as_ref());
    Ok((Did(did), Json(blocking(change).await??)))
}

/// Delete an admin account, and end its sessions
#[utoipa::path(delete, path = "/api/admins/{name}", tag = "admins", params(("name" = String, Path)),
    responses((status = NO_CONTENT)))]
async fn delete_admin(
    State(context): State<Arc<Context>>,
    Path(name): Path<String>,
) -> Result<(Did, StatusCode), ApiError> {
    let (_turn, did) = (context.auth.take_turn().await?, Did(format!("deleted the admin account {name}")));
    blocking(move || context.auth.accounts.delete(&name)).await??;
    Ok((did, StatusCode::NO_CONTENT))
}

/// Read the audit log, newest first
#[utoipa::path(get, path = "/api/audit", tag = "admins", params(AuditQuery),
    responses((status = OK, body = AuditPage)))]
async fn read_audit(
    State(context): State<Arc<Context>>,
    Query(AuditQuery { before, q, limit }): Query<AuditQuery>,
) -> Result<Json<AuditPage>, ApiError> {
    let (text, limit) = (q.unwrap_or_default(), page_size(limit)?);
    if text.chars().count() > MAX_SEARCH_CHARACTERS {
        return Err(ApiError::invalid(
            "q",
            format!("Search for at most {MAX_SEARCH_CHARACTERS} characters."),
        ));
    }
    Ok(Json(blocking(move || context.audit.read(before, &text, limit)).await??))
}
