//! The running zones, their rooms and their users: watching them, and stepping in.

mod actions;
mod catalogue;
mod excerpt;
mod machines;
mod map;
mod reach;
mod room;
mod rooms;
mod search;
mod snippets;
mod streams;
mod users;
mod values;
mod visit;

use std::sync::Arc;

use axum::extract::State;
pub(super) use reach::zone as running_zone;
use utoipa_axum::routes;
pub use visit::answer_visit;

use super::extract::Json;
use super::routes::Routes;
use crate::admin::Context;
use crate::admin::auth::Role;
use crate::zone::ZoneSummary;

/// Ample for a new and an expected value at the default `vars_bytes`, escaped as JSON.
const MAX_VAR_BODY_BYTES: usize = 8 << 20;
/// A snippet of the greatest length, with every character escaped.
const MAX_SNIPPET_BODY_BYTES: usize = 8 * snippets::MAX_CODE_BYTES;

pub(super) fn routes() -> Routes {
    let vars = Routes::default()
        .write(Role::Operator, routes!(values::set_var))
        .write(Role::Operator, routes!(values::delete_var))
        .body_limit(MAX_VAR_BODY_BYTES);
    Routes::default()
        .code(routes!(snippets::run_snippet))
        .body_limit(MAX_SNIPPET_BODY_BYTES)
        .merge(vars)
        .read(Role::Viewer, routes!(list_zones))
        .read(Role::Operator, routes!(catalogue::read_catalogue))
        .read(Role::Viewer, routes!(rooms::list_rooms))
        .read(Role::Viewer, routes!(room::read_room))
        .read(Role::Viewer, routes!(map::read_room_map))
        .read(Role::Operator, routes!(machines::list_room_machines))
        .read(Role::Operator, routes!(machines::read_room_machine))
        .read(Role::Viewer, routes!(values::look_into_room))
        .read(Role::Viewer, routes!(values::read_var))
        .read(Role::Viewer, routes!(users::list_users))
        .read(Role::Viewer, routes!(users::read_user))
        .write(Role::Operator, routes!(actions::close_room))
        .write(Role::Operator, routes!(actions::wake_room))
        .write(Role::Operator, routes!(actions::kick_user))
        .write(Role::Operator, routes!(actions::announce))
}

/// List the running zones, by name
#[utoipa::path(get, path = "/api/zones", tag = "monitor", responses((status = OK, body = Vec<ZoneSummary>)))]
async fn list_zones(State(context): State<Arc<Context>>) -> Json<Vec<ZoneSummary>> {
    Json(context.zones.all().iter().map(|zone| zone.summary()).collect())
}
