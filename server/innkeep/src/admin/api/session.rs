//! Making the first account, logging in and logging out.

use std::net::SocketAddr;
use std::sync::Arc;

use axum::extract::rejection::JsonRejection;
use axum::extract::{ConnectInfo, State};
use axum::http::{HeaderMap, StatusCode};
use axum::{Extension, Json};
use axum_extra::extract::CookieJar;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::blocking;
use crate::admin::Context;
use crate::admin::auth::{Caller, Login};
use crate::admin::error::ApiError;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct SetupRequest {
    /// What follows `#` in the link that the server printed.
    token: String,
    name: String,
    password: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct LoginRequest {
    name: String,
    password: String,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Session {
    /// The account's name; null for the admin token.
    #[schema(required)]
    name: Option<String>,
    server_version: &'static str,
}

impl Session {
    fn of(name: Option<String>) -> Json<Self> {
        Json(Self { name, server_version: env!("CARGO_PKG_VERSION") })
    }
}

/// Make the first account, and log in as it
#[utoipa::path(post, path = "/api/setup", tag = "session", security(()), request_body = SetupRequest,
    responses((status = OK, body = Session), (status = "4XX", body = ApiError)))]
pub(super) async fn setup(
    State(context): State<Arc<Context>>,
    ConnectInfo(from): ConnectInfo<SocketAddr>,
    headers: HeaderMap,
    request: Result<Json<SetupRequest>, JsonRejection>,
) -> Result<(CookieJar, Json<Session>), ApiError> {
    let Json(SetupRequest { token, name, password }) = request?;
    let turn = context.auth.take_turn(from.ip(), &headers).await?;
    let shared = context.clone();
    let login = blocking(move || shared.auth.set_up(turn, &token, &name, &password)).await??;
    tracing::info!("the admin account {} was created from {}", login.name, from.ip());
    Ok(welcome(&context, login, &headers))
}

/// Log in, and get a session cookie
#[utoipa::path(post, path = "/api/login", tag = "session", security(()), request_body = LoginRequest,
    responses((status = OK, body = Session), (status = "4XX", body = ApiError)))]
pub(super) async fn login(
    State(context): State<Arc<Context>>,
    ConnectInfo(from): ConnectInfo<SocketAddr>,
    headers: HeaderMap,
    request: Result<Json<LoginRequest>, JsonRejection>,
) -> Result<(CookieJar, Json<Session>), ApiError> {
    let Json(LoginRequest { name, password }) = request?;
    let turn = context.auth.take_turn(from.ip(), &headers).await?;
    let shared = context.clone();
    let attempt = blocking(move || shared.auth.log_in(turn, &name, &password)).await?;
    // The name stays out of the log: people type their password into the wrong field.
    let login = attempt.inspect_err(|_| tracing::warn!("a dashboard login from {} failed", from.ip()))?;
    tracing::info!("{} logged in to the dashboard from {}", login.name, from.ip());
    Ok(welcome(&context, login, &headers))
}

fn welcome(context: &Context, begun: Login, request: &HeaderMap) -> (CookieJar, Json<Session>) {
    (CookieJar::new().add(context.auth.cookie(Some(&begun), request)), Session::of(Some(begun.name)))
}

/// End this session for good
#[utoipa::path(post, path = "/api/logout", tag = "session",
    responses((status = NO_CONTENT), (status = "4XX", body = ApiError)))]
pub(super) async fn logout(
    State(context): State<Arc<Context>>,
    Extension(caller): Extension<Caller>,
    headers: HeaderMap,
) -> Result<(CookieJar, StatusCode), ApiError> {
    let cleared = CookieJar::new().add(context.auth.cookie(None, &headers));
    blocking(move || context.auth.log_out(&caller)).await??;
    Ok((cleared, StatusCode::NO_CONTENT))
}

/// Who is calling
///
/// A stranger gets the code `setup_required` while there is no account, and `not_logged_in` after.
#[utoipa::path(get, path = "/api/session", tag = "session",
    responses((status = OK, body = Session), (status = "4XX", body = ApiError)))]
pub(super) async fn session(Extension(caller): Extension<Caller>) -> Json<Session> {
    Session::of(match caller {
        Caller::Account { name, .. } => Some(name),
        Caller::Token => None,
    })
}
