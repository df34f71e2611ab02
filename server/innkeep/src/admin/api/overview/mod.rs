//! The server at a glance: what is wrong, its figures now and over time, and the same for Prometheus.

mod first_steps;
mod problems;
mod rooms;
mod snapshots;
mod transports;

use std::sync::Arc;

use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::blocking;
use super::extract::{Json, Query};
use super::routes::Routes;
use crate::admin::Context;
use crate::admin::auth::{Caller, Role};
use crate::admin::error::ApiError;
use crate::metrics::{Excerpt, Present, Range};
use problems::{Problem, Severity};

pub(super) fn routes() -> Routes {
    Routes::default()
        .read(Role::Viewer, routes!(list_problems))
        .read(Role::Viewer, routes!(read_figures))
        .read(Role::Viewer, routes!(read_figure_history))
        .read(Role::Viewer, routes!(scrape_metrics))
        .read(Role::Viewer, routes!(first_steps::read_first_steps))
        .read(Role::Viewer, routes!(transports::list_transports))
}

/// List what is wrong
///
/// Worst first, and at most 100. Rooms that share a fault are one entry.
#[utoipa::path(get, path = "/api/problems", tag = "overview", responses((status = OK, body = Vec<Problem>)))]
async fn list_problems(
    State(context): State<Arc<Context>>,
    caller: Caller,
) -> Result<Json<Vec<Problem>>, ApiError> {
    Ok(Json(problems::shorten(blocking(move || problems::gather(&context, caller.role)).await?)))
}

/// Read the present figures
#[utoipa::path(get, path = "/api/figures", tag = "overview", responses((status = OK, body = Present)))]
async fn read_figures(State(context): State<Arc<Context>>) -> Json<Present> {
    Json(context.metrics.present())
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct HistoryQuery {
    /// An hour in steps of 10 seconds (the default), a day in steps of 5 minutes, or a week in steps of 30.
    #[param(inline)]
    range: Option<Range>,
    /// The `end` of an earlier answer, to get only what may have changed since.
    since: Option<u64>,
}

/// Read the figures over time
#[utoipa::path(
    get, path = "/api/figures/history", tag = "overview", params(HistoryQuery),
    responses((status = OK, body = Excerpt))
)]
async fn read_figure_history(
    State(context): State<Arc<Context>>,
    Query(query): Query<HistoryQuery>,
) -> Json<Excerpt> {
    Json(context.metrics.history(query.range.unwrap_or_default(), query.since))
}

/// Read the figures as Prometheus text
///
/// 100 zones have a label of their own, and any others share `zone="(other)"`.
#[utoipa::path(
    get, path = "/metrics", tag = "overview",
    responses((status = OK, body = String, content_type = "text/plain"))
)]
async fn scrape_metrics(State(context): State<Arc<Context>>) -> Result<impl IntoResponse, ApiError> {
    let asked = context.clone();
    let problems = blocking(move || problems::gather(&asked, Role::Viewer)).await?;
    let counts = [("error", Severity::Error), ("warning", Severity::Warning), ("notice", Severity::Notice)]
        .map(|(label, severity)| {
            (label, problems.iter().filter(|problem| problem.severity == severity).count())
        });
    let text = context.metrics.prometheus_text(&counts)?;
    Ok(([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text))
}
