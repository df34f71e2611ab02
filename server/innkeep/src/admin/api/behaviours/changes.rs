//! Checking, saving, converting and deleting a behaviour.

use std::collections::BTreeSet;
use std::sync::Arc;

use axum::extract::State;
use innkeep_behaviour::Definition;
use innkeep_behaviour::limits::{MAX_STATES, MAX_TRANSITIONS};
use innkeep_core::config::Name;
use innkeep_core::extension::behaviours::{FOLDER, Format, Written, rewrite, to_toml};
use innkeep_core::fault::Fault;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::findings::BehaviourCheck;
use super::reading::{BehaviourDetail, detail};
use super::{BehaviourDefinition, bundle_of, expect, find, survey};
use crate::admin::Context;
use crate::admin::api::blocking;
use crate::admin::api::extensions::saving::{Answer, ExtensionSaved, Save, check_turn};
use crate::admin::api::extensions::{name_of, unknown};
use crate::admin::api::extract::{Json, Path, Query};
use crate::admin::api::routes::{Did, Routes};
use crate::admin::auth::Caller;
use crate::admin::error::ApiError;
use crate::folder::bundle::Bundle;
use crate::folder::edit::{EditError, Revision};
use crate::history::Origin;

pub(super) fn routes() -> Routes {
    Routes::default()
        .code_trial(routes!(check_behaviour))
        .code(routes!(save_behaviour))
        .code(routes!(convert_behaviour))
        .code(routes!(delete_behaviour))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct BehaviourTrial {
    definition: BehaviourDefinition,
}

/// Check a definition without saving it
///
/// It takes the place of the behaviour's file, if there is one. The faults are all that would keep the
/// extension from loading, this behaviour's first.
#[utoipa::path(post, path = "/api/extensions/{name}/behaviours/{behaviour}/check", tag = "behaviours",
    params(("name" = String, Path), ("behaviour" = String, Path)),
    request_body = BehaviourTrial, responses((status = OK, body = BehaviourCheck)))]
async fn check_behaviour(
    State(context): State<Arc<Context>>,
    Path((name, behaviour)): Path<(String, String)>,
    Json(BehaviourTrial { definition }): Json<BehaviourTrial>,
) -> Result<Json<BehaviourCheck>, ApiError> {
    let (name, behaviour, turn) = (name_of(&name)?, behaviour_name(&behaviour)?, check_turn()?);
    let check = move || {
        let _turn = turn;
        let mut bundle = bundle_of(&context, &name)?;
        let old = find(&survey(&context, &bundle)?, &behaviour).cloned();
        let old = old.filter(|old| old.format != Format::Script);
        let file = old.as_ref().map_or_else(|| new_path(&bundle, &behaviour), |old| toml_path(&old.file));
        let old_bytes =
            old.and_then(|old| bundle.files.remove(&old.file).filter(|_| old.format == Format::Toml));
        match spell(old_bytes.as_deref(), &definition.named(&behaviour, &file)) {
            Ok(bytes) => drop(bundle.files.insert(file.clone(), bytes)),
            Err(fault) => {
                return Ok(Json(BehaviourCheck { faults: vec![fault.into()], warnings: Vec::new() }));
            }
        }
        let survey = survey(&context, &bundle)?;
        let written = survey.behaviours.written.iter().find(|written| written.file == file);
        let mut check = written.map(BehaviourCheck::of).unwrap_or_default();
        check.faults.extend(survey.faults().filter(|fault| fault.file != file).cloned().map(Into::into));
        Ok(Json(check))
    };
    blocking(check).await?
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct BehaviourChange {
    definition: BehaviourDefinition,
    /// Of its file, as it was read. Without it, the behaviour must be new.
    revision: Option<Revision>,
    /// Saves even what does not load.
    #[serde(default)]
    force: bool,
}

#[derive(Serialize, ToSchema)]
struct BehaviourSaved {
    /// False if the file was like this already.
    changed: bool,
    /// The zones that use the extension and have `reload = "manual"`: they keep the version that they have.
    manual_zones: Vec<String>,
    behaviour: BehaviourDetail,
}

type Saved = Result<(Did, Json<BehaviourSaved>), ApiError>;

/// Save or create a behaviour
///
/// It is written as TOML. What has not changed keeps its comments and layout.
#[utoipa::path(put, path = "/api/extensions/{name}/behaviours/{behaviour}", tag = "behaviours",
    params(("name" = String, Path), ("behaviour" = String, Path)),
    request_body = BehaviourChange, responses((status = OK, body = BehaviourSaved)))]
async fn save_behaviour(
    State(context): State<Arc<Context>>,
    caller: Caller,
    Path((name, behaviour)): Path<(String, String)>,
    Json(BehaviourChange { definition, revision, force }): Json<BehaviourChange>,
) -> Saved {
    let (name, behaviour) = (name_of(&name)?, behaviour_name(&behaviour)?);
    let save = move || {
        let save = Save { context: &context, caller: &caller, name: &name, origin: Origin::Edited, force };
        save_one(save, &behaviour, |files| {
            let (file, verb) = match &revision {
                Some(revision) => match seen(&context, files, &behaviour, revision)? {
                    Written { format: Format::Toml, file, .. } => (file, "saved"),
                    _ => {
                        return Err(ApiError::bad_request(
                            "This behaviour is XML. Convert it to TOML first.",
                        ));
                    }
                },
                None => (free_path(&context, files, &behaviour)?, "added"),
            };
            let bytes =
                spell(files.files.get(&file).map(Vec::as_slice), &definition.named(&behaviour, &file));
            files.files.insert(file.clone(), bytes.map_err(|fault| ApiError::faults([fault]))?);
            Ok(format!("{verb} {file}"))
        })
    };
    blocking(save).await?
}

#[derive(Deserialize, IntoParams, ToSchema)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
struct SeenBehaviour {
    /// Of its file, as it was read.
    #[param(value_type = String)]
    revision: Revision,
    /// Goes on even if the extension then does not load.
    #[serde(default)]
    force: bool,
}

/// Convert a behaviour from XML to TOML
///
/// The TOML takes the place of the XML, which stays in the history with its comments.
#[utoipa::path(post, path = "/api/extensions/{name}/behaviours/{behaviour}/convert", tag = "behaviours",
    params(("name" = String, Path), ("behaviour" = String, Path)),
    request_body = SeenBehaviour, responses((status = OK, body = BehaviourSaved)))]
async fn convert_behaviour(
    State(context): State<Arc<Context>>,
    caller: Caller,
    Path((name, behaviour)): Path<(String, String)>,
    Json(SeenBehaviour { revision, force }): Json<SeenBehaviour>,
) -> Saved {
    let (name, behaviour) = (name_of(&name)?, behaviour_name(&behaviour)?);
    let convert = move || {
        let save = Save { context: &context, caller: &caller, name: &name, origin: Origin::Edited, force };
        save_one(save, &behaviour, |files| {
            let old = seen(&context, files, &behaviour, &revision)?;
            if old.format != Format::Xml {
                return Err(ApiError::bad_request("This behaviour is TOML already."));
            }
            let definition = old.definition.ok_or_else(|| ApiError::faults(old.faults))?;
            let (file, bytes) = (toml_path(&old.file), spell(None, &definition));
            files.files.remove(&old.file);
            match files.files.insert(file.clone(), bytes.map_err(|fault| ApiError::faults([fault]))?) {
                Some(_) => Err(EditError::Exists(file).into()),
                None => Ok(format!("converted {} to {file}", old.file)),
            }
        })
    };
    blocking(convert).await?
}

/// Delete a behaviour
#[utoipa::path(delete, path = "/api/extensions/{name}/behaviours/{behaviour}", tag = "behaviours",
    params(("name" = String, Path), ("behaviour" = String, Path), SeenBehaviour),
    responses((status = OK, body = ExtensionSaved)))]
async fn delete_behaviour(
    State(context): State<Arc<Context>>,
    caller: Caller,
    Path((name, behaviour)): Path<(String, String)>,
    Query(SeenBehaviour { revision, force }): Query<SeenBehaviour>,
) -> Answer {
    let name = name_of(&name)?;
    let delete = move || {
        let save = Save { context: &context, caller: &caller, name: &name, origin: Origin::Edited, force };
        run(save, |files| {
            let Written { file, .. } = seen(&context, files, &behaviour, &revision)?;
            files.files.remove(&file);
            Ok(format!("deleted {file}"))
        })
    };
    blocking(delete).await?
}

/// `change` words what it did for the audit log.
fn run(save: Save, change: impl FnOnce(&mut Bundle) -> Result<String, ApiError>) -> Answer {
    save.run(|before| {
        let mut after =
            Some(before.clone()).filter(|it| !it.files.is_empty()).ok_or_else(|| unknown(&before.name))?;
        change(&mut after).map(|did| (after, did))
    })
}

fn save_one(
    save: Save,
    behaviour: &str,
    change: impl FnOnce(&mut Bundle) -> Result<String, ApiError>,
) -> Saved {
    let (context, mut saved) = (save.context, Bundle::empty(save.name));
    // The answer shows what was saved, lest its revision stand for a later change by someone else.
    let change = |files: &mut Bundle| change(files).inspect(|_| saved.clone_from(files));
    let (did, Json(ExtensionSaved { changed, manual_zones, .. })) = run(save, change)?;
    Ok((did, Json(BehaviourSaved { changed, manual_zones, behaviour: detail(context, &saved, behaviour)? })))
}

/// The behaviour, provided that it is a file and is as the caller saw it.
fn seen(
    context: &Context,
    files: &Bundle,
    behaviour: &str,
    revision: &Revision,
) -> Result<Written, ApiError> {
    let survey = survey(context, files)?;
    let written = expect(&survey, behaviour)?;
    if written.format == Format::Script {
        return Err(ApiError::bad_request(format!(
            "The script defines this behaviour. Change {}.",
            written.file
        )));
    }
    match files.files.get(&written.file).is_some_and(|bytes| Revision::of(bytes) == *revision) {
        true => Ok(written.clone()),
        false => Err(ApiError::from(EditError::Changed(written.file.clone())).at("revision")),
    }
}

fn free_path(context: &Context, files: &Bundle, behaviour: &Name) -> Result<String, ApiError> {
    // Many file systems would take two such names for one.
    let is_alike =
        |other: &&Written| Name::new(&other.name).is_ok_and(|it| it.folded() == behaviour.folded());
    if let Some(other) = survey(context, files)?.behaviours.written.iter().find(is_alike) {
        return Err(ApiError::conflict(format!("There is a behaviour {:?} already.", other.name)).at("name"));
    }
    let path = new_path(files, behaviour);
    files.check_new_path(&path).map(|()| path).map_err(|cause| ApiError::invalid("name", cause))
}

fn behaviour_name(text: &str) -> Result<Name, ApiError> {
    Name::new(text).map_err(|cause| ApiError::invalid("name", cause))
}

fn new_path(files: &Bundle, behaviour: &str) -> String {
    format!("{}{FOLDER}/{behaviour}.toml", files.folder())
}

fn toml_path(file: &str) -> String {
    Format::split(file).map_or_else(|| file.to_owned(), |(stem, _)| format!("{stem}.toml"))
}

/// As TOML, in the manner of `old`. It refuses what TOML cannot hold, or the checker would not look at.
fn spell(old: Option<&[u8]>, definition: &Definition) -> Result<Vec<u8>, Fault> {
    let fault = |line, cause: String| Err(Fault::new(&definition.file, line, cause));
    if definition.states.len() > MAX_STATES || definition.transitions.len() > MAX_TRANSITIONS {
        return fault(
            1,
            format!("a behaviour may have {MAX_STATES} states and {MAX_TRANSITIONS} transitions at most"),
        );
    }
    let mut names = BTreeSet::new();
    match (definition.states.iter().find(|state| !names.insert(&state.name.value)), old) {
        (Some(twin), _) => {
            fault(twin.name.line, format!("there are two states called `{}`", twin.name.value))
        }
        (None, Some(old)) => rewrite(old, definition),
        (None, None) => Ok(to_toml(definition).into_bytes()),
    }
}
