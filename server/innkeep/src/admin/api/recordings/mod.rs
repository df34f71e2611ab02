//! Rooms' recordings. They hold all of a room's secrets, so even their list is for owners.

mod shelves;

use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use futures_util::{StreamExt, stream};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
pub use shelves::answer_for_recordings;
use shelves::{Recording, Request, Shelf};
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::extract::{Json, Path, Query};
use super::paging::{Page, page_size};
use super::routes::{Did, Routes};
use crate::admin::Context;
use crate::admin::auth::Role;
use crate::admin::error::ApiError;

const PIECE_BYTES: usize = 256 << 10;
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');

pub(super) fn routes() -> Routes {
    Routes::default()
        .read(Role::Owner, routes!(list_recordings))
        // Audited, since it hands out secrets.
        .write(Role::Owner, routes!(download_recording))
        .write(Role::Owner, routes!(delete_recording))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct RecordingQuery {
    zone: Option<String>,
    /// A room's id, or a part of its name in any case.
    room: Option<String>,
    offset: Option<usize>,
    #[param(minimum = 1, maximum = 1000, default = 100)]
    limit: Option<usize>,
}

/// List the recordings, newest first
#[utoipa::path(get, path = "/api/recordings", tag = "recordings", params(RecordingQuery),
    responses((status = OK, body = Page<Recording>)))]
async fn list_recordings(
    State(context): State<Arc<Context>>,
    Query(RecordingQuery { zone, room, offset, limit }): Query<RecordingQuery>,
) -> Result<Json<Page<Recording>>, ApiError> {
    let limit = page_size(limit)?;
    let [zone, room] = [zone, room].map(|filter| filter.filter(|text| !text.is_empty()));
    let (room, offset, shelves) =
        (room.map(|room| room.to_lowercase()), offset.unwrap_or(0), Shelf::all(&context.zones));
    // Any of several shelves may have the whole of the page, and of those before it.
    let skipped = if shelves.len() == 1 { offset } else { 0 };
    let request =
        Request::List { zone, room, offset: skipped, limit: limit.saturating_add(offset - skipped) };
    let mut page = Page::<Recording> { items: Vec::new(), total: 0 };
    for shelf in shelves {
        let (json, total): (String, usize) = shelf.ask(request.clone()).await?;
        let recordings: Vec<Recording> = serde_json::from_str(&json).map_err(anyhow::Error::from)?;
        page.items.extend(recordings.into_iter().map(|recording| recording.on(shelf.node_name())));
        page.total += total;
    }
    page.items.sort_by(|a, b| b.file.cmp(&a.file));
    page.items = page.items.into_iter().skip(offset - skipped).take(limit).collect();
    Ok(Json(page))
}

/// Download a recording
///
/// One that is still running comes as it is now, and replays up to there.
#[utoipa::path(get, path = "/api/recordings/{file}", tag = "recordings", params(("file" = String, Path)),
    responses((status = OK, content((String = "application/octet-stream")))))]
async fn download_recording(
    State(context): State<Arc<Context>>,
    Path(file): Path<String>,
) -> Result<(Did, impl IntoResponse), ApiError> {
    let did = Did(format!("downloaded the recording {file}"));
    let attachment = format!("attachment; filename=\"{}\"", utf8_percent_encode(&file, ESCAPED));
    let (shelf, (bytes, ending)) = Shelf::with(&context.zones, &file).await?;
    let length = bytes + ending.len() as u64;
    let pieces =
        stream::iter((0..bytes).step_by(PIECE_BYTES)).then(move |start| {
            let (shelf, file, end) = (shelf.clone(), file.clone(), bytes.min(start + PIECE_BYTES as u64));
            async move {
                shelf.ask(Request::Read { file, start, end }).await.map_err(|it| it.message().to_owned())
            }
        });
    let pieces = pieces.chain(stream::iter([Ok(Bytes::from(ending))]));
    let headers = [
        (header::CONTENT_TYPE, "application/octet-stream".to_owned()),
        (header::CONTENT_DISPOSITION, attachment),
        (header::CONTENT_LENGTH, length.to_string()),
    ];
    Ok((did, (headers, Body::from_stream(pieces))))
}

/// Delete a recording
///
/// One that is still running is refused with `conflict`.
#[utoipa::path(delete, path = "/api/recordings/{file}", tag = "recordings", params(("file" = String, Path)),
    responses((status = NO_CONTENT)))]
async fn delete_recording(
    State(context): State<Arc<Context>>,
    Path(file): Path<String>,
) -> Result<(Did, StatusCode), ApiError> {
    let did = Did(format!("deleted the recording {file}"));
    Shelf::with(&context.zones, &file).await?.0.ask::<()>(Request::Delete(file)).await?;
    Ok((did, StatusCode::NO_CONTENT))
}
