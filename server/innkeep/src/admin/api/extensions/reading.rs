//! The text of an extension's files, now and in earlier versions.

use std::collections::BTreeSet;
use std::sync::Arc;

use axum::extract::State;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::versions::find;
use super::{name_of, on_disk, text};
use crate::admin::Context;
use crate::admin::api::blocking;
use crate::admin::api::extract::{Json, Path, Query};
use crate::admin::api::routes::Routes;
use crate::admin::auth::Role;
use crate::admin::error::ApiError;
use crate::folder::bundle::{Bundle, is_main};
use crate::folder::edit::Revision;

pub(super) fn routes() -> Routes {
    Routes::default()
        .read(Role::Operator, routes!(read_extension_file))
        .read(Role::Operator, routes!(compare_extension_versions))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct FileQuery {
    /// From the game folder.
    path: String,
    /// Without it, the file as it is now.
    version: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct ExtensionText {
    /// From the game folder.
    path: String,
    bytes: usize,
    revision: Revision,
    /// With `\n` line ends. Null if the file is not text, or is over 2 MiB.
    #[schema(required)]
    text: Option<String>,
}

impl ExtensionText {
    fn of(bundle: &Bundle, path: &str) -> Option<Self> {
        let bytes = bundle.files.get(path)?;
        Some(Self {
            path: path.to_owned(),
            bytes: bytes.len(),
            revision: Revision::of(bytes),
            text: text::shown(bytes),
        })
    }
}

/// Read a file of an extension
#[utoipa::path(get, path = "/api/extensions/{name}/file", tag = "extensions",
    params(("name" = String, Path), FileQuery), responses((status = OK, body = ExtensionText)))]
async fn read_extension_file(
    State(context): State<Arc<Context>>,
    Path(name): Path<String>,
    Query(FileQuery { path, version }): Query<FileQuery>,
) -> Result<Json<ExtensionText>, ApiError> {
    let name = name_of(&name)?;
    let read = move || {
        let bundle =
            version.map_or_else(|| on_disk(&context, &name), |version| find(&context, &name, &version))?;
        let missing =
            || ApiError::not_found(format!("The extension \"{name}\" has no file {path:?}.")).at("path");
        ExtensionText::of(&bundle, &path).map(Json).ok_or_else(missing)
    };
    blocking(read).await?
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct VersionPair {
    /// Without it, every file of `to` is new.
    from: Option<String>,
    to: String,
}

/// One side is null for a file that was added or removed. A main script that moved has two paths.
#[derive(Serialize, ToSchema)]
struct FileDifference {
    #[schema(required)]
    before: Option<ExtensionText>,
    #[schema(required)]
    after: Option<ExtensionText>,
}

/// Compare two versions of an extension
///
/// Gives the files that differ. Each version is a kept one, or that of the files as they are now.
#[utoipa::path(get, path = "/api/extensions/{name}/difference", tag = "extensions",
    params(("name" = String, Path), VersionPair), responses((status = OK, body = Vec<FileDifference>)))]
async fn compare_extension_versions(
    State(context): State<Arc<Context>>,
    Path(name): Path<String>,
    Query(VersionPair { from, to }): Query<VersionPair>,
) -> Result<Json<Vec<FileDifference>>, ApiError> {
    let name = name_of(&name)?;
    let compare = move || {
        let before = from.map_or_else(|| Ok(Bundle::empty(&name)), |from| find(&context, &name, &from))?;
        Ok(Json(differences(&before, &find(&context, &name, &to)?)))
    };
    blocking(compare).await?
}

fn differences(before: &Bundle, after: &Bundle) -> Vec<FileDifference> {
    let main_only_in = |ours: &Bundle, theirs: &Bundle| {
        ours.files.keys().find(|path| is_main(path) && !theirs.files.contains_key(*path)).cloned()
    };
    let moved = main_only_in(before, after).zip(main_only_in(after, before));
    let paths: BTreeSet<&String> = before.files.keys().chain(after.files.keys()).collect();
    let has_moved = |path: &String| moved.as_ref().is_some_and(|(old, new)| path == old || path == new);
    let changed = paths
        .into_iter()
        .filter(|path| !has_moved(path) && before.files.get(*path) != after.files.get(*path));
    let pairs = moved.iter().map(|(old, new)| (old, new)).chain(changed.map(|path| (path, path)));
    pairs
        .map(|(old, new)| FileDifference {
            before: ExtensionText::of(before, old),
            after: ExtensionText::of(after, new),
        })
        .collect()
}
