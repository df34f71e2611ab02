//! The server's own records in a zone's store, within one transaction.
//!
//! Their collections begin with a control character, which no script can put in a name. A record is a map, so a
//! later version can add keys.

use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::config::ZoneConfig;
use crate::refusal::Refusal;
use crate::store::{Page, Store, StoreError};
use crate::value::codec::{from_msgpack, to_msgpack};
use crate::value::{Text, Value};

pub(crate) struct Office<'a> {
    pub store: &'a mut dyn Store,
    pub zone: &'a ZoneConfig,
    /// In seconds since 1970.
    pub now: i64,
}

/// After either, the transaction must be discarded.
pub(crate) enum Snag {
    Refused(Refusal),
    Store(StoreError),
}

pub(crate) type Outcome<T> = Result<T, Snag>;

impl From<Refusal> for Snag {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl From<StoreError> for Snag {
    fn from(error: StoreError) -> Self {
        Self::Store(error)
    }
}

/// Whether a collection is the server's, and so not for an operator to browse.
pub fn is_reserved(collection: &str) -> bool {
    collection.starts_with('\u{1}')
}

/// For a record that the store has held, and which is therefore a value.
pub(crate) fn to_value(record: &impl Serialize) -> Value {
    checked_value(record).unwrap_or_default()
}

/// A record is a level deeper than what a player or script put in it.
fn checked_value(record: &impl Serialize) -> Result<Value, StoreError> {
    from_msgpack(&to_msgpack(record))
        .map_err(|error| StoreError::TooLarge(format!("with the record around it, {error}")))
}

pub(super) fn from_value<T: DeserializeOwned>(value: &Value) -> Result<Option<T>, StoreError> {
    rmp_serde::from_slice(&to_msgpack(value)).map_err(|error| damaged(&error))
}

pub(super) fn damaged(cause: &dyn std::fmt::Display) -> StoreError {
    StoreError::Failed(format!("one of the server's records is damaged: {cause}"))
}

impl<'a> Office<'a> {
    pub fn new(store: &'a mut dyn Store, zone: &'a ZoneConfig, utc: Duration) -> Self {
        Self { store, zone, now: utc.as_secs() as i64 }
    }

    pub(super) fn load<T: DeserializeOwned>(
        &mut self,
        collection: &str,
        key: impl ToString,
    ) -> Outcome<Option<T>> {
        Ok(from_value(&self.store.get(collection, &key.to_string())?)?)
    }

    pub(super) fn save(
        &mut self,
        collection: &str,
        key: impl ToString,
        record: &impl Serialize,
    ) -> Outcome<()> {
        Ok(self.store.set(collection, &key.to_string(), &checked_value(record)?)?)
    }

    pub(super) fn erase(&mut self, collection: &str, key: impl ToString) -> Outcome<()> {
        Ok(self.store.set(collection, &key.to_string(), &Value::Null)?)
    }

    pub(super) fn page<T: DeserializeOwned>(
        &mut self,
        collection: &str,
        page: Page,
    ) -> Outcome<Vec<(Text, T)>> {
        let mut records = Vec::new();
        for (key, value) in self.store.list(collection, page)? {
            records.extend(from_value(&value)?.map(|record| (key, record)));
        }
        Ok(records)
    }
}

/// The page that a request's `after` and `limit` ask for.
pub(super) fn asked_page<'a>(fields: &'a Value, prefix: &'a str) -> Page<'a> {
    Page {
        prefix,
        after: fields.get("after").as_str(),
        limit: fields.get("limit").as_i64().unwrap_or(100) as usize,
    }
}

/// Where to go on after these records, if there may be more.
pub(super) fn next_after<T>(records: &[(Text, T)], page: Page) -> Value {
    records.last().filter(|_| records.len() == page.limit).map(|(key, _)| key.clone()).into()
}
