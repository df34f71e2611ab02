//! Reading and writing the entries.

use std::ops::Bound;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread;
use std::time::Duration;

use innkeep_core::store::StoreError;

use super::Valkey;
use crate::gate::{Group, Stored};
use crate::key::{Key, Span};

pub(super) const MAX_PAGE_KEYS: usize = 256;
/// A batch may be as large as all that the gate holds.
const WRITE_PATIENCE: Duration = Duration::from_secs(10);
const RETRY_PAUSE: Duration = Duration::from_millis(100);

/// Whether more may follow, and keys with their values.
pub(super) type Page = (bool, Vec<(Vec<u8>, Vec<u8>)>);

pub(super) fn fenced() -> StoreError {
    StoreError::Failed("this node's lease has been ended".into())
}

pub(super) fn spell_bound(bound: &Bound<Key>, open: &[u8]) -> Vec<u8> {
    match bound {
        Bound::Included(key) => [b"[", key.as_ref()].concat(),
        Bound::Excluded(key) => [b"(", key.as_ref()].concat(),
        Bound::Unbounded => open.to_vec(),
    }
}

impl Valkey {
    pub fn check(&self) -> Result<(), StoreError> {
        self.connections.check()
    }

    pub fn get(&self, key: &Key) -> Result<Stored, StoreError> {
        Ok(self.connections.ask::<Option<Vec<u8>>>("get", key.as_ref())?.map(Into::into))
    }

    /// Reads a page at a time, of which `wanted` entries will probably do. It ends at an error.
    pub fn range(
        self: &Arc<Self>,
        (start, end): Span,
        is_backward: bool,
        wanted: usize,
    ) -> impl Iterator<Item = Result<(Key, Stored), StoreError>> + use<> {
        let (start, end) = (spell_bound(&start, b"-"), spell_bound(&end, b"+"));
        let (command, from, to) =
            if is_backward { ("ZREVRANGEBYLEX", end, start) } else { ("ZRANGEBYLEX", start, end) };
        let (valkey, mut from, limit) = (self.clone(), Some(from), wanted.clamp(1, MAX_PAGE_KEYS));
        let pages = std::iter::from_fn(move || {
            Some(match valkey.connections.ask::<Page>("range", (command, from.take()?, &to, limit)) {
                Ok((has_more, entries)) => {
                    from = entries.last().filter(|_| has_more).map(|(last, _)| [b"(", &last[..]].concat());
                    entries
                        .into_iter()
                        .map(|(key, value)| Ok((Key(key.into()), Some(value.into()))))
                        .collect()
                }
                Err(error) => vec![Err(error)],
            })
        });
        pages.flatten()
    }

    /// Tries for as long as the lease has not been ended, or until it `may_give_up`.
    pub fn write(
        &self,
        Group { writes, freed }: &Group,
        may_give_up: impl Fn() -> bool,
    ) -> Result<(), StoreError> {
        let freed: Vec<_> = freed.iter().map(|(holder, keys)| (self.spell(*holder), keys)).collect();
        let mut changes: Vec<(&str, &[u8], &[u8])> = Vec::new();
        for (key, stored) in writes {
            changes.push(match stored {
                Some(value) => ("set", key.as_ref(), value),
                None if key.is_room() => ("clear", key.as_ref(), b""),
                None => ("delete", key.as_ref(), b""),
            });
        }
        for (holder, keys) in &freed {
            changes.extend(keys.iter().map(|key| ("free", key.as_ref(), holder.as_bytes())));
        }
        let batch = self.last_batch.fetch_add(1, Ordering::Relaxed) + 1;
        while !self.lease.is_over() {
            let arguments = (self.lease.number(), self.connections.epoch(), batch, &changes);
            match self.connections.run_within(WRITE_PATIENCE, "write", arguments) {
                Ok(true) => return Ok(()),
                Ok(false) => self.lease.end(),
                Err(error) if may_give_up() => return Err(super::connections::away(error)),
                Err(_) => thread::sleep(RETRY_PAUSE),
            }
        }
        Err(fenced())
    }
}
