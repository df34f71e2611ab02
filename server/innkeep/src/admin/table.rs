//! Typed rows among the database's records, under one key prefix.

use std::marker::PhantomData;

use innkeep_core::value::Value;
use innkeep_store::Database;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(super) struct Table<Row> {
    database: Database,
    /// Holds the version of `Row`'s layout.
    prefix: &'static str,
    row: PhantomData<Row>,
}

impl<Row: Serialize + DeserializeOwned> Table<Row> {
    pub fn new(database: Database, prefix: &'static str) -> Self {
        Self { database, prefix, row: PhantomData }
    }

    pub fn get(&self, key: &str) -> anyhow::Result<Option<Row>> {
        convert(&self.database.record(&format!("{}{key}", self.prefix))?)
    }

    pub fn all(&self) -> anyhow::Result<Vec<(String, Row)>> {
        let records = self.database.records(self.prefix)?.into_iter();
        records
            .map(|(key, value)| Ok((key.trim_start_matches(self.prefix).to_owned(), convert(&value)?)))
            .collect()
    }

    /// `None` deletes. Blocks until the change is stored.
    pub fn put(&self, key: &str, row: Option<&Row>) -> anyhow::Result<()> {
        let value: Value = convert(&row)?;
        self.database.put_record(&format!("{}{key}", self.prefix), &value)?;
        Ok(())
    }
}

pub(super) fn convert<T: DeserializeOwned>(from: &impl Serialize) -> anyhow::Result<T> {
    Ok(serde_json::from_value(serde_json::to_value(from)?)?)
}
