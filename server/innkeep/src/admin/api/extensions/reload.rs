//! Reading the game folder, and handing rooms their scripts, on request.

use std::sync::Arc;

use axum::extract::State;
use utoipa_axum::routes;

use crate::admin::Context;
use crate::admin::api::blocking;
use crate::admin::api::extract::{Json, Path};
use crate::admin::api::routes::{Did, Routes};
use crate::admin::auth::Role;
use crate::admin::error::{ApiError, FileFault};

pub(super) fn routes() -> Routes {
    Routes::default().write(Role::Operator, routes!(reload)).write(Role::Operator, routes!(reload_zone))
}

/// Read the game folder now
///
/// For file systems that report no changes. Answers with the folder's faults. Zones with
/// `reload = "manual"` keep their scripts.
#[utoipa::path(post, path = "/api/reload", tag = "extensions", responses((status = OK, body = Vec<FileFault>)))]
async fn reload(State(context): State<Arc<Context>>) -> Result<(Did, Json<Vec<FileFault>>), ApiError> {
    Ok((Did("had the game folder read again".into()), Json(rescan(context).await?)))
}

/// Hand a zone's rooms the newest scripts
///
/// Reads the game folder first, and answers with its faults. Each room takes the new code between
/// two handlers, which may be after the answer.
#[utoipa::path(post, path = "/api/zones/{zone}/reload", tag = "extensions", params(("zone" = String, Path)),
    responses((status = OK, body = Vec<FileFault>)))]
async fn reload_zone(
    State(context): State<Arc<Context>>,
    Path(name): Path<String>,
) -> Result<(Did, Json<Vec<FileFault>>), ApiError> {
    let faults = rescan(context.clone()).await?;
    context
        .zones
        .get(&name)
        .ok_or_else(|| ApiError::not_found(format!("There is no zone {name:?}.")))?
        .reload();
    Ok((Did(format!("reloaded the scripts of zone {name}")), Json(faults)))
}

async fn rescan(context: Arc<Context>) -> anyhow::Result<Vec<FileFault>> {
    blocking(move || {
        context.watcher.rescan();
        context.watcher.faults().into_iter().map(FileFault::from).collect()
    })
    .await
}
