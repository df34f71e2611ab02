//! The fields of a request that is being put together.

use std::collections::{BTreeMap, btree_map};

use serde::Serialize;

use crate::{Result, Value};

/// A value that cannot be sent is kept as its error, so that it is the request that fails.
#[derive(Clone, Default)]
pub struct Fields(BTreeMap<&'static str, Result<Value>>);

impl Fields {
    pub fn of(key: &'static str, value: impl Serialize) -> Self {
        Self::default().with(key, value)
    }

    /// `None` and `()` leave the field out.
    pub fn with(self, key: &'static str, value: impl Serialize) -> Self {
        self.with_value(key, Value::from_serde(value))
    }

    pub fn with_value(mut self, key: &'static str, value: Result<Value>) -> Self {
        self.0.insert(key, value);
        self
    }
}

impl IntoIterator for Fields {
    type Item = (&'static str, Result<Value>);
    type IntoIter = btree_map::IntoIter<&'static str, Result<Value>>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}
