//! Backups on their way out of the server and into it, streamed in both directions.

use std::io::{self, Write};
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use jiff::Timestamp;
use tokio::sync::Semaphore;
use tokio::time::timeout;
use tower::ServiceExt;
use tower_http::services::ServeFile;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{bad_backup, check_space, file_failed, no_such_backup};
use crate::admin::Context;
use crate::admin::api::blocking;
use crate::admin::api::extract::{Json, Path};
use crate::admin::api::routes::{Did, Routes};
use crate::admin::auth::Role;
use crate::admin::error::ApiError;
use crate::backup::{self, Backup, Draft, Meter, Origin};

/// Its body has no deadline but [`MAX_SILENCE`].
pub const UPLOAD_PATH: &str = "/api/backups/upload";
pub const MAX_UPLOAD_BYTES: u64 = 16 << 30;
const MAX_SILENCE: Duration = Duration::from_secs(30);
const MAX_UPLOADS_AT_ONCE: usize = 2;

static UPLOADS: Semaphore = Semaphore::const_new(MAX_UPLOADS_AT_ONCE);

pub(super) fn routes() -> Routes {
    // A download changes nothing, but it carries off all the data, so it is audited as a change is.
    Routes::default().write(Role::Owner, routes!(download_backup)).write(Role::Owner, routes!(upload_backup))
}

#[derive(ToSchema)]
#[schema(value_type = String, format = Binary)]
struct BackupFile(#[expect(dead_code, reason = "it only describes a body")] Vec<u8>);

/// Download a backup
#[utoipa::path(get, path = "/api/backups/{name}", tag = "backups", params(("name" = String, Path)),
    responses((status = OK, body = BackupFile, content_type = "application/octet-stream")))]
async fn download_backup(
    State(context): State<Arc<Context>>,
    Path(name): Path<String>,
    request: Request,
) -> Result<Response, ApiError> {
    let sought = name.clone();
    let path = blocking(move || context.backups.shelf().find(&sought)).await?.ok_or_else(no_such_backup)?;
    let Ok(file) = ServeFile::new(path).oneshot(request).await;
    let headers = [(header::CONTENT_DISPOSITION, format!("attachment; filename=\"{name}\""))];
    Ok((headers, Did(format!("downloaded the backup {name}")), file.map(Body::new)).into_response())
}

/// Upload a backup
///
/// The body is the file, of 16 GiB at most, and may pause for 30 s at most. It is checked whole and then
/// listed. Nothing is restored.
#[utoipa::path(post, path = "/api/backups/upload", tag = "backups",
    request_body(content = BackupFile, content_type = "application/octet-stream"),
    responses((status = OK, body = Backup)))]
async fn upload_backup(
    State(context): State<Arc<Context>>,
    body: Body,
) -> Result<(Did, Json<Backup>), ApiError> {
    check_length(body.size_hint().lower())?;
    let _turn = UPLOADS.try_acquire().map_err(|_| {
        ApiError::conflict(format!("The server takes {MAX_UPLOADS_AT_ONCE} uploads at once at most."))
    })?;
    let shelf = context.backups.shelf().clone();
    let draft =
        blocking(move || check_space(&shelf).and_then(|()| shelf.draft().map_err(unwritten))).await??;
    let draft = receive(body, draft).await?;
    let keep = move || {
        let shelf = context.backups.shelf();
        backup::check(draft.path(), &Meter::default())
            .map_err(|fault| bad_backup(format!("The file {fault}.")))?;
        let name = shelf.new_name(Origin::Uploaded, Timestamp::now());
        shelf.keep(draft, &name).map_err(unwritten)?;
        Ok((
            Did(format!("uploaded the backup {name}")),
            Json(shelf.describe(&name).ok_or_else(no_such_backup)?),
        ))
    };
    blocking(keep).await?
}

async fn receive(body: Body, mut draft: Draft) -> Result<Draft, ApiError> {
    let stalled = |_| {
        let message = format!("Nothing more of the file came for {} s.", MAX_SILENCE.as_secs());
        ApiError::new(StatusCode::REQUEST_TIMEOUT, "timeout", message)
    };
    let (mut pieces, mut length) = (body.into_data_stream(), 0);
    while let Some(piece) = timeout(MAX_SILENCE, pieces.next()).await.map_err(stalled)? {
        let piece = piece.map_err(|_| ApiError::bad_request("The upload broke off."))?;
        length += piece.len() as u64;
        check_length(length)?;
        draft = blocking(move || draft.write_all(&piece).map(|()| draft)).await?.map_err(unwritten)?;
    }
    Ok(draft)
}

fn check_length(length: u64) -> Result<(), ApiError> {
    if length <= MAX_UPLOAD_BYTES {
        return Ok(());
    }
    let limit = MAX_UPLOAD_BYTES >> 30;
    let advice = "Copy a larger file into `backups` in the data folder.";
    Err(ApiError::too_large(format!("An upload may have {limit} GiB at most. {advice}")))
}

fn unwritten(error: io::Error) -> ApiError {
    file_failed(format!("The file cannot be kept: {error}."))
}
