//! One's own login: making the first account, logging in and out, and changing the password.

use std::net::SocketAddr;
use std::sync::Arc;

use axum::extract::{ConnectInfo, State};
use axum::http::{HeaderMap, StatusCode};
use axum_extra::extract::CookieJar;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::blocking;
use super::extract::Json;
use super::routes::{Did, Routes};
use crate::admin::Context;
use crate::admin::auth::{Caller, Login, Role};
use crate::admin::error::ApiError;

pub(super) fn routes_for_strangers() -> OpenApiRouter<Arc<Context>> {
    OpenApiRouter::new().routes(routes!(setup)).routes(routes!(login))
}

pub(super) fn routes() -> Routes {
    Routes::default()
        .read(Role::Viewer, routes!(session))
        .write(Role::Viewer, routes!(logout))
        .write(Role::Viewer, routes!(change_password))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct SetupRequest {
    /// What follows `#` in the link that the server printed.
    token: String,
    name: String,
    password: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct LoginRequest {
    name: String,
    password: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct PasswordChange {
    current_password: String,
    password: String,
}

#[derive(Serialize, ToSchema)]
struct Session {
    /// The account's name; null for the admin token.
    #[schema(required)]
    name: Option<String>,
    role: Role,
    /// Whether the server lets owners change scripts and run snippets.
    script_editing: bool,
    /// The port that players connect to.
    game_port: u16,
    server_version: &'static str,
}

impl Session {
    fn of(caller: &Caller, context: &Context) -> Json<Self> {
        Json(Self {
            name: caller.session.as_ref().map(|_| caller.name().to_owned()),
            role: caller.role,
            script_editing: context.settings.current().script_editing,
            game_port: context.gateway.offers().game.port(),
            server_version: env!("CARGO_PKG_VERSION"),
        })
    }
}

/// Make the first account, and log in as it
#[utoipa::path(post, path = "/api/setup", tag = "session", security(()), request_body = SetupRequest,
    responses((status = OK, body = Session), (status = "4XX", body = ApiError)))]
async fn setup(
    State(context): State<Arc<Context>>,
    ConnectInfo(from): ConnectInfo<SocketAddr>,
    headers: HeaderMap,
    Json(SetupRequest { token, name, password }): Json<SetupRequest>,
) -> Result<(CookieJar, Json<Session>), ApiError> {
    let turn = context.auth.attempt(from.ip(), &headers).await?;
    blocking(move || {
        let begun = context.auth.set_up(&turn, from.ip(), &token, &name, &password)?;
        context.audit.record(&begun.caller, "setup", "made the first admin account");
        Ok(welcome(&context, &begun, &headers))
    })
    .await?
}

/// Log in, and get a session cookie
#[utoipa::path(post, path = "/api/login", tag = "session", security(()), request_body = LoginRequest,
    responses((status = OK, body = Session), (status = "4XX", body = ApiError)))]
async fn login(
    State(context): State<Arc<Context>>,
    ConnectInfo(from): ConnectInfo<SocketAddr>,
    headers: HeaderMap,
    Json(LoginRequest { name, password }): Json<LoginRequest>,
) -> Result<(CookieJar, Json<Session>), ApiError> {
    let turn = context.auth.attempt(from.ip(), &headers).await?;
    blocking(move || {
        let attempt = context.auth.log_in(&turn, from.ip(), &name, &password);
        // The name stays out of the log: people type their password into the wrong field.
        let begun = attempt.inspect_err(|_| tracing::warn!("a dashboard login from {} failed", from.ip()))?;
        context.audit.record(&begun.caller, "login", "logged in to the dashboard");
        Ok(welcome(&context, &begun, &headers))
    })
    .await?
}

fn welcome(context: &Context, begun: &Login, request: &HeaderMap) -> (CookieJar, Json<Session>) {
    (CookieJar::new().add(context.auth.cookie(Some(begun), request)), Session::of(&begun.caller, context))
}

/// End this session for good
#[utoipa::path(post, path = "/api/logout", tag = "session", responses((status = NO_CONTENT)))]
async fn logout(
    State(context): State<Arc<Context>>,
    caller: Caller,
    headers: HeaderMap,
) -> Result<(Did, CookieJar, StatusCode), ApiError> {
    let cleared = CookieJar::new().add(context.auth.cookie(None, &headers));
    blocking(move || context.auth.log_out(&caller)).await??;
    Ok((Did("logged out of the dashboard".into()), cleared, StatusCode::NO_CONTENT))
}

/// Who is calling
///
/// A stranger gets the code `setup_required` while there is no account, and `not_logged_in` after.
#[utoipa::path(get, path = "/api/session", tag = "session", responses((status = OK, body = Session)))]
async fn session(State(context): State<Arc<Context>>, caller: Caller) -> Json<Session> {
    Session::of(&caller, &context)
}

/// Change one's own password
///
/// The account's other sessions end.
#[utoipa::path(post, path = "/api/session/password", tag = "session", request_body = PasswordChange,
    responses((status = NO_CONTENT)))]
async fn change_password(
    State(context): State<Arc<Context>>,
    ConnectInfo(from): ConnectInfo<SocketAddr>,
    caller: Caller,
    headers: HeaderMap,
    Json(change): Json<PasswordChange>,
) -> Result<(Did, StatusCode), ApiError> {
    if caller.session.is_none() {
        return Err(ApiError::bad_request("A token has no password."));
    }
    let turn = context.auth.attempt(from.ip(), &headers).await?;
    blocking(move || {
        let (_turn, accounts) = (turn, &context.auth.accounts);
        if !accounts.has_password(caller.name(), &change.current_password)? {
            return Err(ApiError::invalid("current_password", "That is not your password."));
        }
        accounts.change(caller.name(), None, Some(&change.password), caller.session.as_ref())?;
        Ok((Did("changed their password".into()), StatusCode::NO_CONTENT))
    })
    .await?
}
