//! A collection's entries, a page at a time, and the search through them.

use std::io::Write;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::State;
use cpu_time::ThreadTime;
use innkeep_core::value::Value;
use serde::{Deserialize, Serialize};
use tokio::sync::Semaphore;
use utoipa::{IntoParams, ToSchema};

use super::{check_name, known_zone, milliseconds, refusal};
use crate::admin::Context;
use crate::admin::api::blocking;
use crate::admin::api::extract::{Json, Path, Query};
use crate::admin::api::paging::page_size;
use crate::admin::error::ApiError;

const MAX_SCAN_TIME: Duration = Duration::from_millis(200);
const PREVIEW_BYTES: usize = 160;

/// However many admins search, they take one core from the game at most.
static SEARCH_TURN: Semaphore = Semaphore::const_new(1);

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct EntriesQuery {
    collection: String,
    /// What the keys begin with. It costs nothing, however large the collection.
    prefix: Option<String>,
    /// Sought in the key, and in the value's texts, numbers and map keys, whatever its case.
    text: Option<String>,
    /// The `next` of the page before.
    after: Option<String>,
    #[param(minimum = 1, maximum = 1000, default = 100)]
    limit: Option<usize>,
}

#[derive(Default, Serialize, ToSchema)]
pub(super) struct StoredEntries {
    /// In key order.
    items: Vec<StoredEntrySummary>,
    /// Pass this as `after` to go on; null at the end. A search may have it with few items or none.
    #[schema(required)]
    next: Option<String>,
    /// How many entries were looked at.
    scanned: usize,
    /// What the answer cost the server. Poll less often if it is high.
    cpu_ms: f64,
}

#[derive(Serialize, ToSchema)]
struct StoredEntrySummary {
    key: String,
    /// The start of the value as JSON. If it is cut, it ends in `…`.
    preview: String,
    /// The value's size, as limits count it.
    bytes: usize,
}

/// List or search a collection
///
/// One request reads for at most 200 ms.
#[utoipa::path(get, path = "/api/data/{zone}/entries", tag = "data", params(("zone" = String, Path), EntriesQuery),
    responses((status = OK, body = StoredEntries)))]
pub(super) async fn list_stored_entries(
    State(context): State<Arc<Context>>,
    Path(zone): Path<String>,
    Query(EntriesQuery { collection, prefix, text, after, limit }): Query<EntriesQuery>,
) -> Result<Json<StoredEntries>, ApiError> {
    let (prefix, text, limit) = (prefix.unwrap_or_default(), text.unwrap_or_default(), page_size(limit)?);
    check_name("collection", &collection)?;
    check_name("prefix", &prefix)?;
    check_name("text", &text)?;
    let turn = if text.is_empty() { None } else { SEARCH_TURN.acquire().await.ok() };
    blocking(move || {
        let (_turn, started, cpu) = (turn, Instant::now(), ThreadTime::now());
        known_zone(&context, &zone)?;
        let (mut page, mut last, mut needle) = (StoredEntries::default(), None, Needle::new(&text));
        for entry in context.database.walk(&zone, &collection, &prefix, after.as_deref()) {
            let (key, value) = entry.map_err(refusal)?;
            if page.items.len() == limit || (last.is_some() && started.elapsed() > MAX_SCAN_TIME) {
                page.next = last.map(String::from);
                break;
            }
            if needle.is_in_text(&key) || needle.is_in(&value) {
                page.items.push(StoredEntrySummary {
                    key: key.to_string(),
                    preview: preview(&value),
                    bytes: value.size(),
                });
            }
            page.scanned += 1;
            last = Some(key);
        }
        Ok(Json(StoredEntries { cpu_ms: milliseconds(cpu), ..page }))
    })
    .await?
}

struct Needle {
    lowercase: String,
    scratch: String,
}

impl Needle {
    fn new(text: &str) -> Self {
        Self { lowercase: text.to_lowercase(), scratch: String::new() }
    }

    fn is_in_text(&mut self, text: &str) -> bool {
        if !text.is_ascii() {
            return text.to_lowercase().contains(&self.lowercase);
        }
        text.clone_into(&mut self.scratch);
        self.scratch.make_ascii_lowercase();
        self.scratch.contains(&self.lowercase)
    }

    fn is_in(&mut self, value: &Value) -> bool {
        match value {
            Value::Text(text) => self.is_in_text(text),
            Value::List(items) => items.iter().any(|item| self.is_in(item)),
            Value::Map(map) => map.iter().any(|(key, value)| self.is_in_text(key) || self.is_in(value)),
            Value::Bool(_) | Value::Int(_) | Value::Float(_) => {
                serde_json::to_string(value).is_ok_and(|json| json.contains(&self.lowercase))
            }
            Value::Null | Value::Bytes(_) | Value::Handle(_) => false,
        }
    }
}

fn preview(value: &Value) -> String {
    let mut bytes = [0; PREVIEW_BYTES];
    // Writing fails, and so stops, once the space is full.
    let mut space = &mut bytes[..];
    let is_cut = serde_json::to_writer(space.by_ref(), value).is_err();
    let length = PREVIEW_BYTES - space.len();
    let whole_characters = bytes[..length].utf8_chunks().next().map_or("", |chunk| chunk.valid());
    format!("{whole_characters}{}", if is_cut { "…" } else { "" })
}
