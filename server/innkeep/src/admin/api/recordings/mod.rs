//! Rooms' recordings. They hold all of a room's secrets, so even their list is for owners.

use std::io::Read;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use axum::body::Body;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use futures_util::stream;
use innkeep_core::id::RoomId;
use innkeep_core::replay::Label;
use jiff::Timestamp;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::blocking;
use super::extract::{Json, Path, Query};
use super::paging::{Page, page_size};
use super::routes::{Did, Routes};
use crate::admin::Context;
use crate::admin::auth::Role;
use crate::admin::error::ApiError;
use crate::replay::{RecordingError, Shelved};

const PIECE_BYTES: u64 = 256 << 10;
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');

pub(super) fn routes() -> Routes {
    Routes::default()
        .read(Role::Owner, routes!(list_recordings))
        // Audited, since it hands out secrets.
        .write(Role::Owner, routes!(download_recording))
        .write(Role::Owner, routes!(delete_recording))
}

/// One file, which replays by itself.
#[derive(Serialize, ToSchema)]
struct Recording {
    /// Its name in `recordings/` in the data folder.
    file: String,
    zone: String,
    /// Such as `r.12`.
    room: String,
    room_name: String,
    /// Null for a relay room.
    extension: Option<String>,
    #[schema(format = DateTime)]
    started_at: String,
    /// When it last grew.
    #[schema(format = DateTime)]
    written_at: String,
    bytes: u64,
    /// Whether the room is still adding to it.
    running: bool,
}

impl Recording {
    fn of((file, Shelved { label, bytes, written_at, chain }): (String, Shelved)) -> Option<Self> {
        let label = label?;
        let spell = |time: SystemTime| format!("{:.3}", Timestamp::try_from(time).unwrap_or_default());
        Some(Self {
            file,
            zone: label.zone.into(),
            room: RoomId(label.room).to_string(),
            room_name: label.name.into(),
            extension: label.extension.map(Into::into),
            started_at: spell(SystemTime::UNIX_EPOCH.checked_add(Duration::from_millis(label.started_ms))?),
            written_at: spell(written_at),
            bytes,
            running: chain.is_some(),
        })
    }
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
    let room = room.map(|room| room.to_lowercase());
    let is_wanted = move |label: &Label| {
        zone.as_ref().is_none_or(|zone| *zone == label.zone)
            && room.as_ref().is_none_or(|room| match room.parse() {
                Ok(RoomId(id)) => id == label.room,
                Err(()) => label.name.to_lowercase().contains(room.as_str()),
            })
    };
    let list = move || context.zones.recorder().list(is_wanted, offset.unwrap_or(0), limit);
    let (files, total) = blocking(list).await?;
    Ok(Json(Page { items: files.into_iter().filter_map(Recording::of).collect(), total }))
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
    let (reader, length) = blocking(move || context.zones.recorder().read(&file)).await??;
    let pieces = stream::try_unfold(reader, |mut reader| async move {
        blocking(move || {
            let mut piece = Vec::new();
            let count = reader.by_ref().take(PIECE_BYTES).read_to_end(&mut piece)?;
            anyhow::Ok((count > 0).then_some((piece, reader)))
        })
        .await?
    });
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
    blocking(move || context.zones.recorder().delete(&file)).await??;
    Ok((did, StatusCode::NO_CONTENT))
}

impl From<RecordingError> for ApiError {
    fn from(error: RecordingError) -> Self {
        match error {
            RecordingError::NotFound => Self::not_found(error.to_string()),
            RecordingError::Running => Self::conflict(error.to_string()),
            RecordingError::Io(error) => {
                anyhow::Error::from(error).context("cannot reach a recording").into()
            }
        }
    }
}
