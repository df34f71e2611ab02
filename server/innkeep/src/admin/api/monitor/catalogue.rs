//! All that a client can join and call in a zone, as its scripts declare it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use axum::extract::State;
use innkeep_core::config::{Name, RoomConfig};
use innkeep_core::directory::Plan;
use innkeep_core::extension::Extension;
use serde::Serialize;
use utoipa::ToSchema;

use super::reach;
use crate::admin::Context;
use crate::admin::api::declarations::{RealTimeRules, ValueRule, rules};
use crate::admin::api::extract::{Json, Path};
use crate::admin::error::ApiError;

#[derive(Serialize, ToSchema)]
pub(super) struct Catalogue {
    /// The zone's own script.
    extension: Option<String>,
    /// What a `call` without a room can ask of it.
    commands: Vec<CatalogueCommand>,
    /// The rooms that are always there, by name.
    rooms: Vec<CatalogueEntry>,
    /// By name, those from `auto_types` among them.
    room_types: Vec<CatalogueEntry>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct CatalogueEntry {
    name: String,
    /// Null for a relay room.
    extension: Option<String>,
    /// False if its extension is missing or has never loaded, so that a join fails.
    available: bool,
    max_users: u32,
    /// Whether clients may ask for a seat.
    client_join: bool,
    /// Whether clients may `set` and `relay`.
    client_vars: bool,
    /// The keys of a join's `options`. Null if it takes none.
    options: Option<BTreeMap<String, ValueRule>>,
    commands: Vec<CatalogueCommand>,
    /// Null where no script runs.
    real_time: Option<RealTimeRules>,
    /// How far a `nearby` chat or relay carries. Null if the room refuses those.
    nearby_radius: Option<f64>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct CatalogueCommand {
    /// Without `cmd_`.
    name: String,
    /// The keys of its `args`. Null if they are not declared, and so anything passes.
    args: Option<BTreeMap<String, ValueRule>>,
    /// Calls a second from one user.
    rate: Option<f64>,
}

fn script<'a>(plan: &'a Plan, extension: &Option<Name>) -> Option<&'a Extension> {
    plan.extensions.get(extension.as_ref()?).map(Arc::as_ref)
}

fn commands(script: Option<&Extension>) -> Vec<CatalogueCommand> {
    let commands =
        script.into_iter().flat_map(Extension::commands).map(|(name, declared)| CatalogueCommand {
            name: name.to_owned(),
            args: declared.and_then(|command| command.args.as_ref()).map(rules),
            rate: declared.and_then(|command| command.rate),
        });
    commands.collect()
}

fn entry(plan: &Plan, name: &Name, config: &RoomConfig) -> CatalogueEntry {
    let script = script(plan, &config.extension);
    CatalogueEntry {
        name: name.to_string(),
        extension: config.extension.as_ref().map(ToString::to_string),
        available: script.is_some() || config.extension.is_none(),
        max_users: config.max_users.0,
        client_join: config.client_join,
        client_vars: config.allows_client_vars(),
        options: script.and_then(|script| script.declarations.options.as_ref()).map(rules),
        commands: commands(script),
        real_time: script.map(Into::into),
        nearby_radius: config.chat_radius.or(config.view_radius).map(|radius| radius.0),
    }
}

/// List what can be joined and called in a zone
///
/// It goes by the scripts that a new room would run.
#[utoipa::path(get, path = "/api/zones/{zone}/catalogue", tag = "monitor", params(("zone" = String, Path)),
    responses((status = OK, body = Catalogue)))]
pub(super) async fn read_catalogue(
    State(context): State<Arc<Context>>,
    Path(zone): Path<String>,
) -> Result<Json<Catalogue>, ApiError> {
    let plan = reach::zone(&context, &zone)?.direct(|directory| directory.plan().clone());
    let config = &plan.config;
    let rooms = config.rooms.keys().filter_map(|name| Some(entry(&plan, name, config.room(name)?)));
    let types: BTreeSet<_> = config.room_types.keys().chain(plan.extensions.keys()).collect();
    let types = types.into_iter().filter_map(|name| plan.room_type(name));
    Ok(Json(Catalogue {
        extension: config.extension.as_ref().map(ToString::to_string),
        commands: commands(script(&plan, &config.extension)),
        rooms: rooms.collect(),
        room_types: types.map(|(name, config)| entry(&plan, &name, &config)).collect(),
    }))
}
