//! What scripts have stored: zones, their collections, and the entries in those. Collections and keys
//! may be any text, `..` and the empty one included, so they travel in the query and never in the path.

mod entry;
mod listing;
mod spelling;

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use cpu_time::ThreadTime;
use innkeep_core::api::{MAX_COLLECTION_BYTES, MAX_KEY_BYTES};
use innkeep_core::community::is_reserved;
use innkeep_core::store::StoreError;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::blocking;
use super::extract::{Json, Path, Query};
use super::paging::page_size;
use super::routes::{Did, Routes};
use crate::admin::Context;
use crate::admin::auth::Role;
use crate::admin::error::ApiError;

/// The largest value with every byte escaped, and that escaped again as a text in the body.
const MAX_EDIT_BYTES: usize = 32 << 20;

pub(super) fn routes() -> Routes {
    Routes::default()
        .write(Role::Operator, routes!(entry::save_stored_entry))
        .body_limit(MAX_EDIT_BYTES)
        .read(Role::Operator, routes!(list_stored_zones))
        .read(Role::Operator, routes!(list_collections))
        .read(Role::Operator, routes!(listing::list_stored_entries))
        .read(Role::Operator, routes!(entry::read_stored_entry))
        .write(Role::Operator, routes!(entry::delete_stored_entry))
        .write(Role::Operator, routes!(delete_collection))
}

#[derive(Serialize, ToSchema)]
struct StoredZone {
    name: String,
    #[schema(inline)]
    status: Status,
    has_data: bool,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum Status {
    Enabled,
    Disabled,
    /// No zone file of this name loads. The data stays for one that does.
    Gone,
}

/// List the zones that have stored data, or could
#[utoipa::path(get, path = "/api/data", tag = "data", responses((status = OK, body = Vec<StoredZone>)))]
async fn list_stored_zones(State(context): State<Arc<Context>>) -> Result<Json<Vec<StoredZone>>, ApiError> {
    blocking(move || {
        let mut zones = BTreeMap::new();
        for name in context.database.stored_zones().map_err(refusal)? {
            zones.insert(name.to_string(), (Status::Gone, true));
        }
        for (name, config) in &context.watcher.scan().zones {
            let status = if config.enabled { Status::Enabled } else { Status::Disabled };
            zones.entry(name.to_string()).or_insert((Status::Gone, false)).0 = status;
        }
        Ok(Json(
            zones
                .into_iter()
                .map(|(name, (status, has_data))| StoredZone { name, status, has_data })
                .collect(),
        ))
    })
    .await?
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct CollectionsQuery {
    /// What the names begin with.
    prefix: Option<String>,
    /// The `next` of the page before.
    after: Option<String>,
    #[param(minimum = 1, maximum = 1000, default = 100)]
    limit: Option<usize>,
}

#[derive(Serialize, ToSchema)]
struct StoredCollections {
    items: Vec<String>,
    /// Pass this as `after` to go on; null at the end.
    #[schema(required)]
    next: Option<String>,
}

/// List a zone's collections
#[utoipa::path(get, path = "/api/data/{zone}/collections", tag = "data", params(("zone" = String, Path), CollectionsQuery),
    responses((status = OK, body = StoredCollections)))]
async fn list_collections(
    State(context): State<Arc<Context>>,
    Path(zone): Path<String>,
    Query(CollectionsQuery { prefix, after, limit }): Query<CollectionsQuery>,
) -> Result<Json<StoredCollections>, ApiError> {
    let (prefix, limit) = (prefix.unwrap_or_default(), page_size(limit)?);
    blocking(move || {
        known_zone(&context, &zone)?;
        let names =
            context.database.collections(&zone, &prefix, after.as_deref(), limit + 1).map_err(refusal)?;
        let next = (names.len() > limit).then(|| names[limit - 1].to_string());
        let mut items: Vec<String> = names.into_iter().take(limit).map(String::from).collect();
        items.sort();
        Ok(Json(StoredCollections { items, next }))
    })
    .await?
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct CollectionQuery {
    collection: String,
}

#[derive(Serialize, ToSchema)]
struct DeletedCollection {
    deleted: usize,
    /// Entries that stay, because a handler held each for two seconds.
    held: usize,
}

/// Delete every entry of a collection
///
/// Goes once through the keys in batches, so it is not one transaction, and what scripts store meanwhile may
/// stay. Answered once all is on disk.
#[utoipa::path(delete, path = "/api/data/{zone}/collection", tag = "data", params(("zone" = String, Path), CollectionQuery),
    responses((status = OK, body = DeletedCollection)))]
async fn delete_collection(
    State(context): State<Arc<Context>>,
    Path(zone): Path<String>,
    Query(CollectionQuery { collection }): Query<CollectionQuery>,
) -> Result<(Did, Json<DeletedCollection>), ApiError> {
    let what = format!("the collection {collection:?} of {zone}");
    let start = move || {
        known_zone(&context, &zone)
            .and_then(|()| context.database.clearing(&zone, &collection).map_err(refusal))
    };
    let mut clearing = blocking(start).await??;
    if clearing.is_done() {
        return Err(ApiError::not_found("There is no such collection."));
    }
    // A blocking task for each batch, so that a server that is stopping waits for one at most.
    while !clearing.is_done() {
        clearing = blocking(move || clearing.step().map(|()| clearing)).await?.map_err(refusal)?;
    }
    let (deleted, held) = (clearing.deleted, clearing.held);
    Ok((Did(format!("deleted {what} (entries: {deleted})")), Json(DeletedCollection { deleted, held })))
}

/// Keeps a slip in the name from starting a store that no zone reads.
fn known_zone(context: &Context, zone: &str) -> Result<(), ApiError> {
    let is_known = context.watcher.scan().zones.contains_key(zone)
        || !context.database.collections(zone, "", None, 1).map_err(refusal)?.is_empty();
    is_known
        .then_some(())
        .ok_or_else(|| ApiError::not_found(format!("There is no zone {zone:?}, nor data of one.")))
}

fn check_name(field: &str, text: &str) -> Result<(), ApiError> {
    if field == "collection" && is_reserved(text) {
        return Err(ApiError::invalid(field, "This collection is the server's own."));
    }
    let max_bytes = if field == "collection" { MAX_COLLECTION_BYTES } else { MAX_KEY_BYTES };
    let too_long = || ApiError::invalid(field, format!("This may be {max_bytes} bytes long at most."));
    (text.len() <= max_bytes).then_some(()).ok_or_else(too_long)
}

fn refusal(error: StoreError) -> ApiError {
    match error {
        StoreError::Busy => ApiError::new(
            StatusCode::CONFLICT,
            "busy",
            "A handler holds this entry, or the disk is behind. Try again.",
        ),
        StoreError::TooLarge(rule) => ApiError::too_large(rule),
        StoreError::Failed(_) => anyhow::Error::from(error).into(),
    }
}

fn milliseconds(since: ThreadTime) -> f64 {
    since.elapsed().as_micros() as f64 / 1000.0
}
