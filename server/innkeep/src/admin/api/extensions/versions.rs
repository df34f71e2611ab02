//! An extension's history, and going back to a version in it.

use std::sync::Arc;

use axum::extract::State;
use innkeep_core::config::Name;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::saving::{Answer, ExtensionSaved, Save, expect_version};
use super::{name_of, on_disk, unknown};
use crate::admin::Context;
use crate::admin::api::blocking;
use crate::admin::api::extract::{Json, Path};
use crate::admin::api::routes::Routes;
use crate::admin::auth::{Caller, Role};
use crate::admin::error::ApiError;
use crate::folder::bundle::Bundle;
use crate::history::{Entry, Origin};

pub(super) fn routes() -> Routes {
    Routes::default().read(Role::Viewer, routes!(list_extension_versions)).code(routes!(roll_back_extension))
}

/// An entry of an extension's history.
#[derive(Serialize, ToSchema)]
pub(super) struct KeptVersion {
    /// From 1. A version that comes back gets a new one.
    number: u64,
    /// A hash of the files.
    version: String,
    /// When it was saved, or when the server found it.
    #[schema(format = DateTime)]
    time: String,
    /// Null for a version that was found in the game folder.
    #[schema(required)]
    by: Option<String>,
    origin: Origin,
    /// Whether the server has ever loaded it.
    has_loaded: bool,
}

impl From<Entry> for KeptVersion {
    fn from(Entry { number, version, time, by, origin, has_loaded, .. }: Entry) -> Self {
        Self { number, version, time, by, origin, has_loaded }
    }
}

/// List an extension's kept versions
///
/// Newest first, and 100 at most.
#[utoipa::path(get, path = "/api/extensions/{name}/versions", tag = "extensions", params(("name" = String, Path)),
    responses((status = OK, body = Vec<KeptVersion>)))]
async fn list_extension_versions(
    State(context): State<Arc<Context>>,
    Path(name): Path<String>,
) -> Result<Json<Vec<KeptVersion>>, ApiError> {
    let name = name_of(&name)?;
    let list = move || {
        let entries = context.history.entries(&name)?;
        if entries.is_empty() && !context.watcher.scan().found.contains_key(&name) {
            return Err(unknown(&name));
        }
        Ok(Json(entries.into_iter().rev().map(KeptVersion::from).collect()))
    };
    blocking(list).await?
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct ExtensionRollBack {
    version: String,
    /// The extension's `files_version`, as it was seen. Without it, the extension must be a deleted one.
    files_version: Option<String>,
    /// Goes back even to a version that does not load.
    #[serde(default)]
    force: bool,
}

/// Roll an extension back, or bring back a deleted one
///
/// Its files become those of the version, all at once. What they were is kept in the history.
#[utoipa::path(post, path = "/api/extensions/{name}/roll-back", tag = "extensions", params(("name" = String, Path)),
    request_body = ExtensionRollBack, responses((status = OK, body = ExtensionSaved)))]
async fn roll_back_extension(
    State(context): State<Arc<Context>>,
    caller: Caller,
    Path(name): Path<String>,
    Json(ExtensionRollBack { version, files_version, force }): Json<ExtensionRollBack>,
) -> Answer {
    let name = name_of(&name)?;
    let save = move || {
        Save { context: &context, caller: &caller, name: &name, origin: Origin::RolledBack, force }.run(
            |before| {
                expect_version(before, files_version.as_deref())?;
                let verb = if before.files.is_empty() { "brought back" } else { "rolled back" };
                Ok((find(&context, &name, &version)?, format!("{verb} extension {name}")))
            },
        )
    };
    blocking(save).await?
}

/// From the history, or else the game folder. It blocks.
pub(super) fn find(context: &Context, name: &Name, version: &str) -> Result<Bundle, ApiError> {
    let is_it = |bundle: &Bundle| !bundle.files.is_empty() && bundle.version().to_string() == version;
    let found = context.history.bundle(name, version)?.or_else(|| on_disk(context, name).ok().filter(is_it));
    found.ok_or_else(|| ApiError::not_found(format!("No version {version:?} of \"{name}\" is kept.")))
}
