//! The zones' stores as an admin sees them: which there are, and what they hold. Looking holds no
//! key, so it keeps no handler waiting.

use std::ops::Bound;

use innkeep_core::community::is_reserved;
use innkeep_core::store::StoreError;
use innkeep_core::value::{Text, Value};
use itertools::Itertools;

use crate::gate::Writes;
use crate::key::{Key, Span};
use crate::{Database, decode};

/// A walk takes this many entries at a time from the gate, where commits wait meanwhile.
const STRIDE: usize = 256;
/// More than there are of the server's own collections, which an admin is not shown.
const MAX_RESERVED: usize = 32;

impl Database {
    /// The zones that hold any entry.
    pub fn stored_zones(&self) -> Result<Vec<Text>, StoreError> {
        self.names(&Key::zones(), "", None, usize::MAX)
    }

    /// Up to `limit` of the zone's collections whose names begin with `prefix`, at one seek each. A
    /// name sorts after the longer names that begin with it.
    pub fn collections(
        &self,
        zone: &str,
        prefix: &str,
        after: Option<&str>,
        limit: usize,
    ) -> Result<Vec<Text>, StoreError> {
        let mut names =
            self.names(&Key::zones().name(zone), prefix, after, limit.saturating_add(MAX_RESERVED))?;
        names.retain(|name| !is_reserved(name));
        names.truncate(limit);
        Ok(names)
    }

    /// The newest committed value, or `Null`.
    pub fn peek(&self, zone: &str, collection: &str, key: &str) -> Result<Value, StoreError> {
        self.read(&Key::entry(zone, collection, key))
    }

    /// The entries whose keys begin with `prefix` and come after `after`, in key order. They are read
    /// as the caller asks for them, so they are no snapshot.
    pub fn walk(
        &self,
        zone: &str,
        collection: &str,
        prefix: &str,
        after: Option<&str>,
    ) -> impl Iterator<Item = Result<(Text, Value), StoreError>> {
        let key = |key| Key::entry(zone, collection, key);
        let (all, mut span) = (key(""), key(prefix).span(after.map(key)));
        let mut stride = None;
        std::iter::from_fn(move || {
            let mut next = || {
                let entry = match stride.as_mut().and_then(Iterator::next) {
                    Some(entry) => Some(entry),
                    None => stride.insert(self.0.gate.scan(span.clone(), &Writes::new(), STRIDE)?).next(),
                };
                let Some((key, bytes)) = entry.transpose()? else { return Ok(None) };
                let entry = (key.within(&all), decode(Some(bytes))?);
                span.0 = Bound::Excluded(key);
                Ok(Some(entry))
            };
            next().transpose()
        })
    }

    pub(crate) fn names(
        &self,
        parent: &Key,
        prefix: &str,
        after: Option<&str>,
        limit: usize,
    ) -> Result<Vec<Text>, StoreError> {
        let mut names: Vec<Text> = Vec::new();
        while names.len() < limit {
            let after = names.last().map(Text::as_str).or(after);
            let Some(key) = self.keys(parent.names(prefix, after), 1)?.pop() else { break };
            names.push(key.name_within(parent));
        }
        Ok(names)
    }

    pub(crate) fn keys(&self, span: Span, limit: usize) -> Result<Vec<Key>, StoreError> {
        self.0.gate.scan(span, &Writes::new(), limit)?.map_ok(|(key, _)| key).collect()
    }
}
