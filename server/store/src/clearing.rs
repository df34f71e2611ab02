//! Deletes a collection of any size while handlers go on using it.

use std::ops::Bound;

use innkeep_core::store::StoreError;

use crate::Database;
use crate::holding::Holding;
use crate::key::{Key, Span};

/// Handlers' commits share the disk with one batch, so this is what they may be delayed by.
const BATCH_KEYS: usize = 500;

/// Goes once through the keys, up to the one that was last at the start. What handlers write behind
/// it stays.
pub struct Clearing {
    database: Database,
    holding: Holding,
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
        Ok(Clearing {
            database: self.clone(),
            holding: Holding::new(self.0.clone()),
            rest,
            deleted: 0,
            held: 0,
        })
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
        let (free, busy) = keys.into_iter().partition(|key| self.holding.try_acquire(key));
        self.delete(free)?;
        for key in busy {
            match self.holding.acquire(&key, false) {
                Ok(_) => self.delete(vec![key])?,
                Err(StoreError::Busy) => self.held += 1,
                Err(error) => return Err(error),
            }
        }
        self.database.flush()
    }

    fn delete(&mut self, held: Vec<Key>) -> Result<(), StoreError> {
        let outcome = self.database.0.gate.commit(held.iter().map(|key| (key.clone(), None)).collect());
        self.holding.free();
        outcome.map(|_| self.deleted += held.len())
    }
}
