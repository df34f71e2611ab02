//! The running zones, their rooms and their users.

use std::sync::Arc;

use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::{Extension, Json};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::folder::{Problem, rescan};
use super::page_size;
use crate::admin::Context;
use crate::admin::auth::Caller;
use crate::admin::error::ApiError;
use crate::zone::{RoomSummary, UserSummary, Zone, ZoneSummary};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Paging {
    /// How many items to skip.
    offset: Option<usize>,
    #[param(minimum = 1, maximum = 1000, default = 100)]
    limit: Option<usize>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Page<T> {
    items: Vec<T>,
    /// How many there are on all pages together.
    total: usize,
}

/// List the zones, by name
#[utoipa::path(get, path = "/api/zones", tag = "zones",
    responses((status = OK, body = Vec<ZoneSummary>), (status = "4XX", body = ApiError)))]
pub(super) async fn list_zones(State(context): State<Arc<Context>>) -> Json<Vec<ZoneSummary>> {
    let mut zones: Vec<ZoneSummary> = context.zones.all().iter().map(|zone| zone.summary()).collect();
    zones.sort_by(|a, b| a.name.cmp(&b.name));
    Json(zones)
}

/// List a zone's rooms
#[utoipa::path(get, path = "/api/zones/{zone}/rooms", tag = "zones", params(("zone" = String, Path), Paging),
    responses((status = OK, body = Page<RoomSummary>), (status = "4XX", body = ApiError)))]
pub(super) async fn list_rooms(
    State(context): State<Arc<Context>>,
    name: Result<Path<String>, PathRejection>,
    paging: Result<Query<Paging>, QueryRejection>,
) -> Result<Json<Page<RoomSummary>>, ApiError> {
    let (zone, paging) = (find(&context, &name?)?, paging?);
    let items = zone.rooms(paging.offset.unwrap_or(0), page_size(paging.limit)?);
    Ok(Json(Page { items, total: zone.summary().rooms }))
}

/// List the users who are logged in to a zone
#[utoipa::path(get, path = "/api/zones/{zone}/users", tag = "zones", params(("zone" = String, Path), Paging),
    responses((status = OK, body = Page<UserSummary>), (status = "4XX", body = ApiError)))]
pub(super) async fn list_users(
    State(context): State<Arc<Context>>,
    name: Result<Path<String>, PathRejection>,
    paging: Result<Query<Paging>, QueryRejection>,
) -> Result<Json<Page<UserSummary>>, ApiError> {
    let (zone, paging) = (find(&context, &name?)?, paging?);
    let items = zone.users(paging.offset.unwrap_or(0), page_size(paging.limit)?);
    Ok(Json(Page { items, total: zone.summary().users }))
}

/// Hand a zone's rooms the newest scripts
///
/// Reads the game folder first, and answers with its problems. Each room takes the new code between
/// two handlers, which may be after the answer.
#[utoipa::path(post, path = "/api/zones/{zone}/reload", tag = "zones", params(("zone" = String, Path)),
    responses((status = OK, body = Vec<Problem>), (status = "4XX", body = ApiError)))]
pub(super) async fn reload_zone(
    State(context): State<Arc<Context>>,
    Extension(caller): Extension<Caller>,
    name: Result<Path<String>, PathRejection>,
) -> Result<Json<Vec<Problem>>, ApiError> {
    let Path(name) = name?;
    let problems = rescan(context.clone()).await?;
    let zone = find(&context, &name)?;
    tracing::info!(zone = name, "{} asked for a reload", caller.name());
    zone.reload();
    Ok(Json(problems))
}

fn find(context: &Context, name: &str) -> Result<Arc<Zone>, ApiError> {
    let missing = || ApiError::new(StatusCode::NOT_FOUND, "not_found", format!("There is no zone {name:?}."));
    context.zones.get(name).ok_or_else(missing)
}
