//! Deletes a collection of any size while handlers go on using it.

use std::ops::Bound;

use innkeep_core::store::StoreError;

use crate::Database;
use crate::key::{Key, Span};
use crate::locks::Holder;

/// Handlers' commits share the disk with one batch, so this is what they may be delayed by.
const BATCH_KEYS: usize = 500;

/// Goes once through the keys, up to the one that was last at the start. What handlers write behind
/// it stays.
pub struct Clearing {
    database: Database,
    holder: Holder,
    rest: Option<Span>,
    pub deleted: usize,
    /// Entries that stay because a handler held them for all of [`crate::MAX_WAIT`].
    pub held: usize,
}

impl Database {
    pub fn clearing(&self, zone: &str, collection: &str) -> Result<Clearing, StoreError> {
        let all = Key::entry(zone, collection, "").span(None);
        let last = self.0.gate.scan_back(all.clone(), 1)?.next().transpose()?;
        let rest = last.map(|(last, _)| (all.0, Bound::Included(last)));
        Ok(Clearing { database: self.clone(), holder: self.0.locks.new_holder(), rest, deleted: 0, held: 0 })
    }
}

impl Clearing {
    pub fn is_done(&self) -> bool {
        self.rest.is_none()
    }

    /// Deletes the next batch, and waits until that is on disk.
    pub fn step(&mut self) -> Result<(), StoreError> {
        let Some(rest) = self.rest.take() else { return Ok(()) };
        let keys = self.database.keys(rest.clone(), BATCH_KEYS)?;
        self.rest = keys.last().map(|last| (Bound::Excluded(last.clone()), rest.1));

        // Waiting for one key while holding others would keep their handlers waiting too.
        let (free, busy) =
            keys.into_iter().partition(|key| self.database.0.locks.try_acquire(self.holder, key));
        self.delete(free)?;
        for key in busy {
            match self.database.0.locks.acquire(self.holder, &key, false) {
                Ok(()) => self.delete(vec![key])?,
                Err(_) => self.held += 1,
            }
        }
        self.database.flush()
    }

    fn delete(&mut self, held: Vec<Key>) -> Result<(), StoreError> {
        let (shared, count) = (&self.database.0, held.len());
        let outcome = shared.gate.commit(held.iter().map(|key| (key.clone(), None)).collect());
        shared.locks.release(held);
        outcome.map(|_| self.deleted += count)
    }
}
