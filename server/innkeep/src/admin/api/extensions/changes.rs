//! Writing, renaming and deleting an extension's files, and trying that out first.

use std::sync::Arc;

use axum::extract::State;
use innkeep_core::config::toml_edits::encode_like;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::saving::{Answer, ExtensionSaved, Save, check_turn, faults_of};
use super::{name_of, on_disk, unknown};
use crate::admin::Context;
use crate::admin::api::blocking;
use crate::admin::api::extract::{Json, Path};
use crate::admin::api::routes::Routes;
use crate::admin::auth::Caller;
use crate::admin::error::{ApiError, FileFault};
use crate::folder::MAX_EXTENSION_ENTRIES;
use crate::folder::bundle::Bundle;
use crate::folder::edit::{EditError, Revision};
use crate::history::Origin;

pub(super) fn routes() -> Routes {
    Routes::default().code(routes!(change_extension)).code_trial(routes!(check_extension))
}

/// Paths are from the game folder. `revision` is that of the file as it was read.
#[derive(Deserialize, ToSchema)]
#[serde(tag = "op", rename_all = "snake_case", deny_unknown_fields)]
enum ExtensionChange {
    /// Without a revision, the file must be new. One that exists keeps its encoding and line ends.
    Write {
        path: String,
        text: String,
        revision: Option<Revision>,
    },
    Rename {
        path: String,
        to: String,
        revision: Revision,
    },
    Delete {
        path: String,
        revision: Revision,
    },
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct ExtensionChanges {
    /// Made in order, and all or none.
    changes: Vec<ExtensionChange>,
    /// Saves even what does not load.
    #[serde(default)]
    force: bool,
}

/// Change an extension's files
///
/// A result that would not load is refused with its faults, and a file that is no longer at its revision
/// is a conflict. An extension of one file becomes a folder when it gets a second that is no behaviour.
#[utoipa::path(patch, path = "/api/extensions/{name}", tag = "extensions", params(("name" = String, Path)),
    request_body = ExtensionChanges, responses((status = OK, body = ExtensionSaved)))]
async fn change_extension(
    State(context): State<Arc<Context>>,
    caller: Caller,
    Path(name): Path<String>,
    Json(ExtensionChanges { changes, force }): Json<ExtensionChanges>,
) -> Answer {
    let name = name_of(&name)?;
    let save = move || {
        let save = Save { context: &context, caller: &caller, name: &name, origin: Origin::Edited, force };
        save.run(|before| Ok((changed(before, &changes, true)?, in_words(&changes))))
    };
    blocking(save).await?
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct ExtensionTrial {
    changes: Vec<ExtensionChange>,
}

#[derive(Serialize, ToSchema)]
struct ExtensionCheck {
    /// Empty if it would load.
    faults: Vec<FileFault>,
}

/// Check changes without saving them
///
/// Compiles the result and runs its top level, away from any room. Revisions are not compared.
#[utoipa::path(post, path = "/api/extensions/{name}/check", tag = "extensions", params(("name" = String, Path)),
    request_body = ExtensionTrial, responses((status = OK, body = ExtensionCheck)))]
async fn check_extension(
    State(context): State<Arc<Context>>,
    Path(name): Path<String>,
    Json(ExtensionTrial { changes }): Json<ExtensionTrial>,
) -> Result<Json<ExtensionCheck>, ApiError> {
    let (name, turn) = (name_of(&name)?, check_turn()?);
    let check = move || {
        let _turn = turn;
        let after = changed(&on_disk(&context, &name)?, &changes, false)?;
        after.check_size().map_err(ApiError::too_large)?;
        Ok(Json(ExtensionCheck {
            faults: faults_of(&context, &after).into_iter().map(FileFault::from).collect(),
        }))
    };
    blocking(check).await?
}

fn changed(before: &Bundle, changes: &[ExtensionChange], compares: bool) -> Result<Bundle, ApiError> {
    if before.files.is_empty() {
        return Err(unknown(&before.name));
    }
    if !(1..=MAX_EXTENSION_ENTRIES).contains(&changes.len()) {
        return Err(ApiError::invalid("changes", format!("Give 1 to {MAX_EXTENSION_ENTRIES} changes.")));
    }
    let mut after = before.clone();
    for (index, change) in changes.iter().enumerate() {
        let field = |key: &str| format!("changes[{index}].{key}");
        let take = |after: &mut Bundle, path: &String, seen: Option<&Revision>| {
            let old = after.files.remove(path);
            match seen {
                _ if !compares || old.as_deref().map(Revision::of).as_ref() == seen => Ok(old),
                Some(_) => Err(ApiError::from(EditError::Changed(path.clone())).at(field("revision"))),
                None => Err(ApiError::from(EditError::Exists(path.clone())).at(field("path"))),
            }
        };
        let check_new = |after: &Bundle, key, path| {
            after.check_new_path(path).map_err(|cause| ApiError::invalid(field(key), cause))
        };
        match change {
            ExtensionChange::Write { path, text, revision } => {
                let old = take(&mut after, path, revision.as_ref())?;
                if old.is_none() {
                    check_new(&after, "path", path)?;
                }
                after.files.insert(path.clone(), encode_like(&old.unwrap_or_default(), text));
            }
            ExtensionChange::Rename { path, to, revision } => {
                let old = take(&mut after, path, Some(revision))?;
                check_new(&after, "to", to)?;
                if after.files.insert(to.clone(), old.unwrap_or_default()).is_some() {
                    return Err(ApiError::from(EditError::Exists(to.clone())).at(field("to")));
                }
            }
            ExtensionChange::Delete { path, revision } => drop(take(&mut after, path, Some(revision))?),
        }
    }
    after.gather();
    Ok(after)
}

fn in_words(changes: &[ExtensionChange]) -> String {
    const NAMED: usize = 5;
    let words = changes.iter().take(NAMED).map(|change| match change {
        ExtensionChange::Write { path, revision: None, .. } => format!("added {path}"),
        ExtensionChange::Write { path, .. } => format!("saved {path}"),
        ExtensionChange::Rename { path, to, .. } => format!("renamed {path} to {to}"),
        ExtensionChange::Delete { path, .. } => format!("deleted {path}"),
    });
    let more = (changes.len() > NAMED).then(|| format!("and {} more", changes.len() - NAMED));
    words.chain(more).collect::<Vec<_>>().join(", ")
}
