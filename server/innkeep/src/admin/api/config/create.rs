//! Making a zone: empty, from TOML, or as a copy of another.

use std::fs;
use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use innkeep_core::config::Name;
use serde::Deserialize;
use utoipa::ToSchema;

use super::file::{OpenZone, judge, path_for};
use super::read::ZoneDocument;
use crate::admin::Context;
use crate::admin::api::blocking;
use crate::admin::api::extract::Json;
use crate::admin::api::routes::Did;
use crate::admin::auth::Caller;
use crate::admin::error::ApiError;
use crate::folder::edit::Editor;
use crate::folder::{MAX_ENTRIES, ZONES};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewZoneFile {
    name: String,
    toml: Option<String>,
    /// A zone whose file is copied, instead of `toml`. What it has stored is not.
    copy_of: Option<String>,
}

/// Where the folder is copied to a file system that folds case, two such names would be one file.
fn check_room_for(editor: &Editor, name: &Name) -> Result<(), ApiError> {
    let entries = fs::read_dir(editor.locate(ZONES)?).into_iter().flatten().flatten();
    let files: Vec<String> =
        entries.take(MAX_ENTRIES).map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    let is_alike = |file: &&String| {
        let stem = file.rsplit_once('.').filter(|(_, ending)| ending.eq_ignore_ascii_case("toml"));
        stem.and_then(|(stem, _)| Name::new(stem).ok()).is_some_and(|other| other.folded() == name.folded())
    };
    match files.iter().find(is_alike) {
        Some(file) => Err(ApiError::conflict(format!("That name is taken by {ZONES}/{file}.")).at("name")),
        None if files.len() == MAX_ENTRIES => {
            Err(ApiError::conflict(format!("{ZONES}/ is full: it may hold {MAX_ENTRIES} files.")))
        }
        None => Ok(()),
    }
}

/// Makes a zone's file, and answers once the zone runs.
///
/// A name that differs from another zone's only in case or Unicode form is a `conflict`.
#[utoipa::path(
    post, path = "/api/zone-files", tag = "zone files", request_body = NewZoneFile,
    responses((status = CREATED, body = ZoneDocument)),
)]
pub(super) async fn create_zone_file(
    State(context): State<Arc<Context>>,
    caller: Caller,
    Json(new): Json<NewZoneFile>,
) -> Result<(StatusCode, Did, Json<ZoneDocument>), ApiError> {
    let name = Name::new(&new.name).map_err(|cause| ApiError::invalid("name", cause))?;
    blocking(move || {
        let (bytes, origin) = match (new.toml, new.copy_of) {
            (toml, None) => (toml.unwrap_or_default().into_bytes(), String::new()),
            (None, Some(other)) => {
                let other = OpenZone::open(&context, &other).map_err(|error| error.at("copy_of"))?;
                if let Some(obstacle) = other.obstacle.filter(|_| other.bytes.is_empty()) {
                    return Err(ApiError::invalid("copy_of", obstacle));
                }
                (other.bytes, format!(" as a copy of {}", other.name))
            }
            _ => return Err(ApiError::invalid("copy_of", "Give `toml` or `copy_of`, but not both.")),
        };
        let file = path_for(&name);
        judge(&context.watcher.scan(), &file, &bytes).map_err(ApiError::faults)?;
        {
            let editor = context.files.lock();
            check_room_for(&editor, &name)?;
            editor.write(&file, &bytes, None)?;
        }
        context.watcher.rescan();
        let did = Did(format!("created the zone {name}{origin}"));
        let zone = OpenZone { name, file, bytes, obstacle: None };
        Ok((StatusCode::CREATED, did, Json(zone.document(&context, caller.role))))
    })
    .await?
}
