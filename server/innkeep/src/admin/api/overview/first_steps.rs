//! How far a new server has come towards its first game.

use std::sync::Arc;

use axum::extract::State;
use serde::Serialize;
use utoipa::ToSchema;

use crate::admin::Context;
use crate::admin::api::extract::Json;

#[derive(Serialize, ToSchema)]
pub(super) struct FirstSteps {
    /// A zone whose file loads: one that runs a script, if there is such.
    zone: Option<String>,
    /// An extension that loads.
    extension: Option<String>,
    /// Whether that zone runs a script.
    is_attached: bool,
    /// Whether the figures of the last week have anyone logged in.
    has_had_players: bool,
}

/// See how far a new server has come
#[utoipa::path(get, path = "/api/first-steps", tag = "overview", responses((status = OK, body = FirstSteps)))]
pub(super) async fn read_first_steps(State(context): State<Arc<Context>>) -> Json<FirstSteps> {
    let scan = context.watcher.scan();
    let scripted = scan.zones.iter().find(|(_, zone)| scan.extensions.keys().any(|name| zone.uses(name)));
    Json(FirstSteps {
        zone: scripted.or(scan.zones.first_key_value()).map(|(name, _)| name.to_string()),
        extension: scan.extensions.keys().next().map(ToString::to_string),
        is_attached: scripted.is_some(),
        has_had_players: context.metrics.has_had_players(),
    })
}
