//! Taking in files from someone's own machine, as a new extension or into one that exists.

use std::collections::BTreeSet;
use std::sync::Arc;

use axum::extract::State;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::name_of;
use super::saving::{Answer, ExtensionSaved, Save, expect_version};
use crate::admin::Context;
use crate::admin::api::blocking;
use crate::admin::api::extract::{Json, Path};
use crate::admin::api::routes::Routes;
use crate::admin::auth::Caller;
use crate::admin::error::ApiError;
use crate::folder::bundle::{Bundle, is_behaviour, is_main, is_passed_over, split_script};
use crate::folder::{EXTENSIONS, MAX_EXTENSION_ENTRIES};
use crate::history::Origin;

pub(super) fn routes() -> Routes {
    Routes::default().code(routes!(upload_extension))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct UploadedFile {
    /// Within the extension's folder, such as `maps/cave.json`.
    path: String,
    base64: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct ExtensionUpload {
    files: Vec<UploadedFile>,
    /// The extension's `files_version`, as it was seen. Without it, the extension must be new.
    files_version: Option<String>,
    /// Deletes the extension's other files.
    #[serde(default)]
    replace_all: bool,
    /// Saves even what does not load.
    #[serde(default)]
    force: bool,
}

/// Upload files to an extension
///
/// Each takes the place of the file at its path, byte for byte. The main script is the one called `main`,
/// or else the one named after the extension, or else the only script of an extension that would have none.
#[utoipa::path(post, path = "/api/extensions/{name}/upload", tag = "extensions", params(("name" = String, Path)),
    request_body = ExtensionUpload, responses((status = OK, body = ExtensionSaved)))]
async fn upload_extension(
    State(context): State<Arc<Context>>,
    caller: Caller,
    Path(name): Path<String>,
    Json(upload): Json<ExtensionUpload>,
) -> Answer {
    let name = name_of(&name)?;
    if !(1..=MAX_EXTENSION_ENTRIES).contains(&upload.files.len()) {
        return Err(ApiError::invalid("files", format!("Upload 1 to {MAX_EXTENSION_ENTRIES} files.")));
    }
    let save = move || {
        let paths = upload.files.iter().map(|file| &file.path);
        let skipped: Vec<String> = paths.filter(|path| is_passed_over(path)).cloned().collect();
        let count = upload.files.len() - skipped.len();
        if count == 0 {
            return Err(ApiError::invalid("files", "The server would read none of these files."));
        }
        let save = Save {
            context: &context,
            caller: &caller,
            name: &name,
            origin: Origin::Uploaded,
            force: upload.force,
        };
        let (did, Json(mut saved)) = save.run(|before| {
            expect_version(before, upload.files_version.as_deref())?;
            let files = if count == 1 { "a file".to_owned() } else { format!("{count} files") };
            Ok((merged(before, &upload)?, format!("uploaded {files} to extension {name}")))
        })?;
        saved.skipped = skipped;
        Ok((did, Json(saved)))
    };
    blocking(save).await?
}

fn merged(before: &Bundle, upload: &ExtensionUpload) -> Result<Bundle, ApiError> {
    let (name, folder) = (&before.name, before.folder());
    let mut after = if upload.replace_all { Bundle::empty(name) } else { before.clone() };
    let main = main_among(upload, &after);
    if main.is_some() {
        after.files.retain(|path, _| !is_main(path));
    }
    let mut seen = BTreeSet::new();
    for (index, file) in upload.files.iter().enumerate().filter(|(_, file)| !is_passed_over(&file.path)) {
        let invalid = |key: &str, cause: String| ApiError::invalid(format!("files[{index}].{key}"), cause);
        let was_folder = before.files.keys().any(|path| path.starts_with(&folder) && !is_behaviour(path));
        let path = match split_script(&file.path).filter(|_| main == Some(&file.path)) {
            Some((_, ending)) if was_folder => format!("{folder}main.{ending}"),
            Some((_, ending)) => format!("{EXTENSIONS}/{name}.{ending}"),
            None => format!("{folder}{}", file.path),
        };
        if !before.files.contains_key(&path) {
            after
                .check_new_path(&path)
                .map_err(|cause| invalid("path", format!("{}: {cause}", file.path)))?;
        }
        if !seen.insert(&file.path) {
            return Err(invalid("path", format!("{} is among the files twice.", file.path)));
        }
        let bytes = STANDARD
            .decode(&file.base64)
            .map_err(|error| invalid("base64", format!("This is not base64: {error}")))?;
        after.files.insert(path, bytes);
    }
    after.gather();
    Ok(after)
}

/// The uploaded file that is to be the main script, given the files that stay.
fn main_among<'a>(upload: &'a ExtensionUpload, kept: &Bundle) -> Option<&'a String> {
    let at_top = upload
        .files
        .iter()
        .map(|file| &file.path)
        .filter(|path| !path.contains('/') && !is_passed_over(path));
    let scripts: Vec<_> = at_top.filter_map(|path| Some((path, split_script(path)?.0))).collect();
    let called = |wanted: &str| scripts.iter().find(|(_, stem)| *stem == wanted).map(|(path, _)| *path);
    let is_module = |path: &String| kept.files.contains_key(&format!("{}{path}", kept.folder()));
    let lone = (scripts.len() == 1 && !kept.files.keys().any(|path| is_main(path))).then(|| scripts[0].0);
    called("main").or(called(&kept.name).filter(|path| !is_module(path))).or(lone)
}
