//! What is wrong in the game folder, and reading it again on demand.

use std::sync::Arc;

use axum::extract::State;
use axum::{Extension, Json};
use serde::Serialize;
use utoipa::ToSchema;

use super::blocking;
use crate::admin::Context;
use crate::admin::auth::Caller;
use crate::admin::error::ApiError;

/// Why a file did not load. Its last good version, if there was one, is still running.
#[derive(Serialize, ToSchema)]
pub(super) struct Problem {
    /// Relative to the game folder.
    file: String,
    line: usize,
    cause: String,
}

/// List the files that do not load
#[utoipa::path(get, path = "/api/problems", tag = "folder",
    responses((status = OK, body = Vec<Problem>), (status = "4XX", body = ApiError)))]
pub(super) async fn list_problems(
    State(context): State<Arc<Context>>,
) -> Result<Json<Vec<Problem>>, ApiError> {
    Ok(Json(blocking(move || problems(&context)).await?))
}

/// Read the game folder now
///
/// For file systems that report no changes. Answers with the folder's problems. Zones with
/// `reload = "manual"` keep their scripts.
#[utoipa::path(post, path = "/api/reload", tag = "folder",
    responses((status = OK, body = Vec<Problem>), (status = "4XX", body = ApiError)))]
pub(super) async fn reload(
    State(context): State<Arc<Context>>,
    Extension(caller): Extension<Caller>,
) -> Result<Json<Vec<Problem>>, ApiError> {
    tracing::info!("{} asked for the game folder to be read again", caller.name());
    Ok(Json(rescan(context).await?))
}

pub(super) async fn rescan(context: Arc<Context>) -> anyhow::Result<Vec<Problem>> {
    blocking(move || {
        context.watcher.rescan();
        problems(&context)
    })
    .await
}

fn problems(context: &Context) -> Vec<Problem> {
    let faults = context.watcher.faults().into_iter();
    faults.map(|fault| Problem { file: fault.file, line: fault.line, cause: fault.cause }).collect()
}
