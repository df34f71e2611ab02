//! The log: following it, searching it, and taking a copy.

mod query;

use std::sync::Arc;

use anyhow::Context as _;
use axum::body::Body;
use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;
use futures_util::{StreamExt, stream};
use jiff::Timestamp;
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::blocking;
use super::extract::{Json, Path, Query};
use super::routes::Routes;
use crate::admin::Context;
use crate::admin::auth::{Caller, Role};
use crate::admin::error::ApiError;
use crate::log::{Logs, Search, Stretch, text_line};
use query::{LogQuery, MAX_RECORDS};

pub(super) fn routes() -> Routes {
    Routes::default().read(Role::Viewer, routes!(read_logs)).read(Role::Viewer, routes!(download_logs))
}

/// Follow or search the log
///
/// Gives the newest records that match, from memory and from the files. One request searches for at most
/// 200 ms, so an answer with `stopped_at` may have few records or none.
#[utoipa::path(get, path = "/api/logs", tag = "logs", params(LogQuery), responses((status = OK, body = Stretch)))]
async fn read_logs(
    State(context): State<Arc<Context>>,
    Caller { role, .. }: Caller,
    Query(query): Query<LogQuery>,
) -> Result<Json<Stretch>, ApiError> {
    let search = query.into_search(role)?;
    Ok(Json(blocking(move || read(&context.logs, &search, role)).await??))
}

fn read(logs: &Logs, search: &Search, role: Role) -> anyhow::Result<Stretch> {
    let mut stretch = logs.read(search).context("cannot read the log files")?;
    let troubles = stretch.records.iter_mut().filter(|record| record.may_quote_data());
    troubles.for_each(|record| role.censor(&mut record.message));
    Ok(stretch)
}

#[derive(Clone, Copy, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum Format {
    Jsonl,
    Text,
}

/// Download all that matches
///
/// Oldest first, up to the record that was newest when the download began.
#[utoipa::path(get, path = "/api/logs/download/{format}", tag = "logs",
    params(("format" = inline(Format), Path), LogQuery),
    responses((status = OK, content((String = "application/jsonl"), (String = "text/plain")))))]
async fn download_logs(
    State(context): State<Arc<Context>>,
    Path(format): Path<Format>,
    Caller { role, .. }: Caller,
    Query(query): Query<LogQuery>,
) -> Result<impl IntoResponse, ApiError> {
    let mut search = Search { oldest_first: true, limit: MAX_RECORDS, ..query.into_search(role)? };
    search.before = Some(search.before.unwrap_or(u64::MAX).min(context.logs.newest_seq() + 1));
    // The first piece is read before the status goes out, so that unreadable files are a refusal.
    let (first, rest) = piece(context.logs.clone(), search, format, role).await?;
    let rest = stream::try_unfold(rest, move |search| {
        let next = search.map(|search| piece(context.logs.clone(), search, format, role));
        async move { if let Some(next) = next { next.await.map(Some) } else { Ok(None) } }
    });

    let (media_type, ending) = match format {
        Format::Jsonl => ("application/jsonl", "jsonl"),
        Format::Text => ("text/plain; charset=utf-8", "log"),
    };
    let name =
        format!("attachment; filename=\"innkeep-{}.{ending}\"", Timestamp::now().strftime("%Y%m%d-%H%M%S"));
    let headers = [(header::CONTENT_TYPE, media_type.to_owned()), (header::CONTENT_DISPOSITION, name)];
    Ok((headers, Body::from_stream(stream::iter([Ok(first)]).chain(rest))))
}

/// Gives the next lines of a download, and the search for those after them.
async fn piece(
    logs: Logs,
    search: Search,
    format: Format,
    role: Role,
) -> anyhow::Result<(String, Option<Search>)> {
    blocking(move || {
        let Stretch { records, stopped_at, .. } = read(&logs, &search, role)?;
        let lines = records.iter().map(|record| match format {
            Format::Jsonl => record.json_line(),
            Format::Text => text_line(record, false),
        });
        Ok((lines.collect(), stopped_at.map(|stop| Search { after: Some(stop.seq), ..search })))
    })
    .await?
}
