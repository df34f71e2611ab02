//! One stored entry: reading it, and changing it if it is still as it was read.

use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use cpu_time::ThreadTime;
use innkeep_core::value::Value;
use innkeep_core::value::codec::to_msgpack;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use utoipa::{IntoParams, ToSchema};

use super::spelling::{Misspelling, parse, spell};
use super::{check_name, known_zone, milliseconds, refusal};
use crate::admin::Context;
use crate::admin::api::blocking;
use crate::admin::api::extract::{Json, Path, Query};
use crate::admin::api::routes::Did;
use crate::admin::error::{ApiError, FileFault};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct EntryQuery {
    collection: String,
    key: String,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct DeletionQuery {
    collection: String,
    key: String,
    /// As it was read.
    revision: String,
}

#[derive(Serialize, ToSchema)]
pub(super) struct StoredEntry {
    /// The value as JSON. A float has a point or an exponent, and bytes are `{"$bytes": "BASE64"}`.
    text: String,
    /// Differs whenever the value does.
    revision: String,
    /// The value's size, as limits count it.
    bytes: usize,
    /// What the answer cost the server. Poll less often if it is high.
    cpu_ms: f64,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct StoredEntryEdit {
    /// The new value as JSON.
    text: String,
    /// As it was read. Without it, the entry must not exist yet.
    revision: Option<String>,
}

impl StoredEntry {
    fn of(value: &Value, cpu: ThreadTime) -> Self {
        Self {
            text: spell(value),
            revision: revision_of(value),
            bytes: value.size(),
            cpu_ms: milliseconds(cpu),
        }
    }
}

/// Read a stored entry
#[utoipa::path(get, path = "/api/data/{zone}/entry", tag = "data", params(("zone" = String, Path), EntryQuery),
    responses((status = OK, body = StoredEntry)))]
pub(super) async fn read_stored_entry(
    State(context): State<Arc<Context>>,
    Path(zone): Path<String>,
    Query(EntryQuery { collection, key }): Query<EntryQuery>,
) -> Result<Json<StoredEntry>, ApiError> {
    blocking(move || {
        let cpu = ThreadTime::now();
        known_zone(&context, &zone)?;
        match context.database.peek(&zone, &collection, &key).map_err(refusal)? {
            Value::Null => Err(ApiError::not_found("There is no entry with this key.")),
            value => Ok(Json(StoredEntry::of(&value, cpu))),
        }
    })
    .await?
}

/// Create or change a stored entry
///
/// Refused with `conflict` if the value is no longer at `revision`. Answered once the change is on disk.
#[utoipa::path(put, path = "/api/data/{zone}/entry", tag = "data", params(("zone" = String, Path), EntryQuery),
    request_body = StoredEntryEdit, responses((status = OK, body = StoredEntry)))]
pub(super) async fn save_stored_entry(
    State(context): State<Arc<Context>>,
    Path(zone): Path<String>,
    Query(EntryQuery { collection, key }): Query<EntryQuery>,
    Json(StoredEntryEdit { text, revision }): Json<StoredEntryEdit>,
) -> Result<(Did, Json<StoredEntry>), ApiError> {
    blocking(move || {
        let cpu = ThreadTime::now();
        let value = parse(&text).map_err(|Misspelling { line, cause }| {
            ApiError::faults([FileFault { file: "text".into(), line, cause, field: Some("text".into()) }])
        })?;
        swap(&context, &zone, &collection, &key, revision.as_deref(), &value)?;
        let verb = if revision.is_some() { "changed" } else { "created" };
        Ok((did(verb, &zone, &collection, &key), Json(StoredEntry::of(&value, cpu))))
    })
    .await?
}

/// Delete a stored entry
///
/// Refused with `conflict` if the value is no longer at `revision`. Answered once the change is on disk.
#[utoipa::path(delete, path = "/api/data/{zone}/entry", tag = "data", params(("zone" = String, Path), DeletionQuery),
    responses((status = NO_CONTENT)))]
pub(super) async fn delete_stored_entry(
    State(context): State<Arc<Context>>,
    Path(zone): Path<String>,
    Query(DeletionQuery { collection, key, revision }): Query<DeletionQuery>,
) -> Result<(StatusCode, Did, ()), ApiError> {
    blocking(move || {
        swap(&context, &zone, &collection, &key, Some(&revision), &Value::Null)?;
        Ok((StatusCode::NO_CONTENT, did("deleted", &zone, &collection, &key), ()))
    })
    .await?
}

/// A transaction like a handler's, so that none can come between the check and the write.
fn swap(
    context: &Context,
    zone: &str,
    collection: &str,
    key: &str,
    revision: Option<&str>,
    value: &Value,
) -> Result<(), ApiError> {
    check_name("collection", collection)?;
    check_name("key", key)?;
    known_zone(context, zone)?;
    let mut store = context.database.store(zone);
    match (store.get(collection, key).map_err(refusal)?, revision) {
        (Value::Null, None) => {}
        (Value::Null, Some(_)) => {
            return Err(ApiError::conflict("The entry has been deleted since it was read."));
        }
        (_, None) => return Err(ApiError::conflict("There is already an entry with this key.").at("key")),
        (current, Some(revision)) if revision_of(&current) == revision => {}
        _ => return Err(ApiError::conflict("The value has changed since it was read.")),
    }
    store.set(collection, key, value).and_then(|()| store.commit()).map_err(refusal)?;
    context.database.flush().map_err(refusal)
}

fn revision_of(value: &Value) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(&Sha256::digest(to_msgpack(value))[..15])
}

fn did(verb: &str, zone: &str, collection: &str, key: &str) -> Did {
    Did(format!("{verb} the entry {key:?} in the collection {collection:?} of {zone}"))
}
