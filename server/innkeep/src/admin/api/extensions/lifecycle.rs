//! Making an extension from a starter script, and deleting one.

use std::sync::Arc;

use axum::extract::State;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::saving::{self, Answer, ExtensionSaved, Save, expect_version};
use super::status::ExtensionLanguage;
use super::{name_of, on_disk, unknown};
use crate::admin::Context;
use crate::admin::api::blocking;
use crate::admin::api::extract::{Json, Path, Query};
use crate::admin::api::routes::{Did, Routes};
use crate::admin::auth::Caller;
use crate::admin::error::ApiError;
use crate::folder::EXTENSIONS;
use crate::folder::bundle::Bundle;
use crate::history::Origin;

pub(super) fn routes() -> Routes {
    Routes::default().code(routes!(create_extension)).code(routes!(delete_extension))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewExtension {
    name: String,
    language: ExtensionLanguage,
    /// Makes `NAME/main.lua` in place of `NAME.lua`.
    #[serde(default)]
    folder: bool,
}

/// Create an extension
///
/// It starts as a small guessing game, with the command `guess`.
#[utoipa::path(post, path = "/api/extensions", tag = "extensions", request_body = NewExtension,
    responses((status = OK, body = ExtensionSaved)))]
async fn create_extension(
    State(context): State<Arc<Context>>,
    caller: Caller,
    Json(new): Json<NewExtension>,
) -> Answer {
    let name = name_of(&new.name)?;
    let (ending, starter) = match new.language {
        ExtensionLanguage::Lua => ("lua", include_str!("starter.lua")),
        ExtensionLanguage::Rhai => ("rhai", include_str!("starter.rhai")),
    };
    let path = format!("{EXTENSIONS}/{name}{}.{ending}", if new.folder { "/main" } else { "" });
    let save = move || {
        Save { context: &context, caller: &caller, name: &name, origin: Origin::Created, force: false }.run(
            |before| {
                expect_version(before, None)?;
                let files = [(path, starter.into())].into();
                Ok((Bundle { name: name.clone(), files }, format!("created extension {name}")))
            },
        )
    };
    blocking(save).await?
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct SeenVersion {
    /// The extension's `files_version`, as it was seen. Without it, whatever is there is deleted.
    files_version: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct ExtensionDeleted {
    /// If its folder held more than the history keeps, such as tests or links: where that folder is now.
    #[schema(required)]
    set_aside: Option<String>,
}

/// Delete an extension
///
/// Its files are kept in the history first, so a roll-back brings it back.
#[utoipa::path(delete, path = "/api/extensions/{name}", tag = "extensions",
    params(("name" = String, Path), SeenVersion), responses((status = OK, body = ExtensionDeleted)))]
async fn delete_extension(
    State(context): State<Arc<Context>>,
    Path(name): Path<String>,
    Query(SeenVersion { files_version }): Query<SeenVersion>,
) -> Result<(Did, Json<ExtensionDeleted>), ApiError> {
    let name = name_of(&name)?;
    let delete = move || {
        let editor = context.files.lock();
        // A folder that cannot be read, such as one past the limits, can still be set aside.
        let empty = Bundle::empty(&name);
        let is_folder = context.settings.flags().dir.join(empty.folder()).is_dir();
        let bundle =
            on_disk(&context, &name).or_else(|error| if is_folder { Ok(empty) } else { Err(error) })?;
        if bundle.files.is_empty() && !context.watcher.scan().found.contains_key(&name) {
            return Err(unknown(&name));
        }
        if files_version.is_some() {
            expect_version(&bundle, files_version.as_deref())?;
        }
        let set_aside = saving::remove(&context, &editor, &bundle)?;
        context.watcher.rescan();
        Ok((Did(format!("deleted extension {name}")), Json(ExtensionDeleted { set_aside })))
    };
    blocking(delete).await?
}
