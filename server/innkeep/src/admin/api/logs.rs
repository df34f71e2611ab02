//! The recent log.

use std::sync::Arc;

use axum::Json;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use serde::Deserialize;
use utoipa::IntoParams;

use super::{blocking, page_size};
use crate::admin::Context;
use crate::admin::error::ApiError;
use crate::log::{Filter, Level, Tail};

const MAX_TEXT_CHARACTERS: usize = 200;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct LogQuery {
    /// The `cursor` of an earlier answer. Without it, the newest records come.
    after: Option<u64>,
    /// The least severe level to include.
    level: Option<Level>,
    /// Sought in the message and in every field, whatever its case.
    #[param(max_length = 200)]
    text: Option<String>,
    #[param(minimum = 1, maximum = 1000, default = 100)]
    limit: Option<usize>,
}

/// Read or follow the recent log
#[utoipa::path(get, path = "/api/logs", tag = "logs", params(LogQuery),
    responses((status = OK, body = Tail), (status = "4XX", body = ApiError)))]
pub(super) async fn read_logs(
    State(context): State<Arc<Context>>,
    query: Result<Query<LogQuery>, QueryRejection>,
) -> Result<Json<Tail>, ApiError> {
    let Query(LogQuery { after, level, text, limit }) = query?;
    let filter = Filter { level: level.unwrap_or_default(), text: text.unwrap_or_default() };
    if filter.text.chars().count() > MAX_TEXT_CHARACTERS {
        return Err(ApiError::invalid(
            "text",
            format!("Search for at most {MAX_TEXT_CHARACTERS} characters."),
        ));
    }
    let limit = page_size(limit)?;
    Ok(Json(blocking(move || context.logs.read(after, &filter, limit)).await?))
}
