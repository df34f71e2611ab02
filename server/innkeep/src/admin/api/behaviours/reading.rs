//! The behaviours as the extension's files have them now, whether or not they load.

use std::collections::BTreeSet;
use std::sync::Arc;

use axum::extract::State;
use innkeep_core::api::HOOKS;
use innkeep_core::extension::behaviours::{Format, Written};
use serde::Serialize;
use tokio::sync::Semaphore;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::findings::{BehaviourCheck, BehaviourFault};
use super::{BehaviourDefinition, bundle_of, expect, survey};
use crate::admin::Context;
use crate::admin::api::blocking;
use crate::admin::api::extensions::name_of;
use crate::admin::api::extract::{Json, Path};
use crate::admin::api::routes::Routes;
use crate::admin::auth::Role;
use crate::admin::error::ApiError;
use crate::folder::bundle::Bundle;
use crate::folder::edit::Revision;

/// Reading an extension that does not load runs its top level, so readers take turns.
static READINGS: Semaphore = Semaphore::const_new(2);

pub(super) fn routes() -> Routes {
    Routes::default()
        .read(Role::Operator, routes!(list_behaviours))
        .read(Role::Operator, routes!(show_behaviour))
}

/// Where a behaviour is written. Only TOML can be saved as a definition.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum BehaviourFormat {
    Toml,
    Xml,
    Script,
}

impl From<Format> for BehaviourFormat {
    fn from(format: Format) -> Self {
        match format {
            Format::Toml => Self::Toml,
            Format::Xml => Self::Xml,
            Format::Script => Self::Script,
        }
    }
}

/// With how many it has of each.
#[derive(Serialize, ToSchema)]
struct BehaviourSummary {
    name: String,
    /// From the game folder.
    file: String,
    format: BehaviourFormat,
    states: usize,
    transitions: usize,
    faults: usize,
    warnings: usize,
}

#[derive(Serialize, ToSchema)]
struct BehaviourList {
    /// By name.
    behaviours: Vec<BehaviourSummary>,
    /// The script's functions, but for its handlers and commands. Empty while the script does not load.
    functions: Vec<String>,
    /// The events that any of the behaviours takes, in order.
    events: Vec<String>,
}

/// List an extension's behaviours
#[utoipa::path(get, path = "/api/extensions/{name}/behaviours", tag = "behaviours",
    params(("name" = String, Path)), responses((status = OK, body = BehaviourList)))]
async fn list_behaviours(
    State(context): State<Arc<Context>>,
    Path(name): Path<String>,
) -> Result<Json<BehaviourList>, ApiError> {
    let name = name_of(&name)?;
    in_turn(move || {
        let survey = survey(&context, &bundle_of(&context, &name)?)?;
        let summary = |written: &Written| BehaviourSummary {
            name: written.name.clone(),
            file: written.file.clone(),
            format: written.format.into(),
            states: written.definition.as_ref().map_or(0, |definition| definition.states.len()),
            transitions: written.definition.as_ref().map_or(0, |definition| definition.transitions.len()),
            faults: written.faults.len(),
            warnings: written.warnings.len(),
        };
        // Of two with one name, the other routes reach the first.
        let by_name = survey.behaviours.written.chunk_by(|a, b| a.name == b.name);
        let behaviours = by_name.map(|twins| BehaviourSummary {
            faults: twins.iter().map(|written| written.faults.len()).sum(),
            ..summary(&twins[0])
        });
        let is_own = |name: &String| {
            name != "describe" && !name.starts_with("cmd_") && !HOOKS.iter().any(|hook| hook.name == name)
        };
        let functions = survey.functions.iter().map(ToString::to_string).filter(is_own).collect();
        let definitions = survey.behaviours.written.iter().filter_map(|written| written.definition.as_ref());
        let transitions = definitions.flat_map(|definition| &definition.transitions);
        let events: BTreeSet<_> = transitions.flat_map(|it| it.events.iter().chain(&it.stackable)).collect();
        let events = events.into_iter().cloned().collect();
        Ok(BehaviourList { behaviours: behaviours.collect(), functions, events })
    })
    .await
}

#[derive(Serialize, ToSchema)]
pub(super) struct BehaviourDetail {
    name: String,
    /// From the game folder.
    file: String,
    format: BehaviourFormat,
    /// Of its file. Null if the script defines it.
    #[schema(required)]
    revision: Option<Revision>,
    /// Null if it cannot be read as one; `faults` says why.
    #[schema(required)]
    definition: Option<BehaviourDefinition>,
    faults: Vec<BehaviourFault>,
    warnings: Vec<BehaviourFault>,
}

/// Show a behaviour
///
/// As it is written now. While it has faults, rooms run the last version of the extension that loaded.
#[utoipa::path(get, path = "/api/extensions/{name}/behaviours/{behaviour}", tag = "behaviours",
    params(("name" = String, Path), ("behaviour" = String, Path)),
    responses((status = OK, body = BehaviourDetail)))]
async fn show_behaviour(
    State(context): State<Arc<Context>>,
    Path((name, behaviour)): Path<(String, String)>,
) -> Result<Json<BehaviourDetail>, ApiError> {
    let name = name_of(&name)?;
    in_turn(move || detail(&context, &bundle_of(&context, &name)?, &behaviour)).await
}

/// It blocks.
pub(super) fn detail(
    context: &Context,
    bundle: &Bundle,
    behaviour: &str,
) -> Result<BehaviourDetail, ApiError> {
    let survey = survey(context, bundle)?;
    let written = expect(&survey, behaviour)?;
    let BehaviourCheck { mut faults, warnings } = BehaviourCheck::of(written);
    let twins = survey.behaviours.written.iter().filter(|other| other.name == behaviour).skip(1);
    faults.extend(twins.flat_map(|twin| twin.faults.iter().cloned().map(Into::into)));
    let bytes = bundle.files.get(&written.file).filter(|_| written.format != Format::Script);
    Ok(BehaviourDetail {
        name: written.name.clone(),
        file: written.file.clone(),
        format: written.format.into(),
        revision: bytes.map(|bytes| Revision::of(bytes)),
        definition: written.definition.as_ref().map(Into::into),
        faults,
        warnings,
    })
}

async fn in_turn<T: Send + 'static>(
    read: impl FnOnce() -> Result<T, ApiError> + Send + 'static,
) -> Result<Json<T>, ApiError> {
    let turn = READINGS.acquire().await.map_err(anyhow::Error::from)?;
    let read = move || {
        let _turn = turn;
        read().map(Json)
    };
    blocking(read).await?
}
