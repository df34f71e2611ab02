//! The keys that one holder has, in this process's locks or in Valkey's.

use std::collections::BTreeSet;
use std::mem::take;
use std::sync::Arc;

use innkeep_core::id::RoomId;
use innkeep_core::store::{Commit, StoreError};

use crate::gate::Stored;
use crate::key::Key;
use crate::locks::Holder;
use crate::saved::room_key;
use crate::{Database, Shared};

/// Its keys are freed when it is dropped.
pub struct Holding {
    pub(crate) shared: Arc<Shared>,
    holder: Holder,
    keys: BTreeSet<Key>,
    /// Valkey did not say whether it has granted these.
    doubtful: Vec<Key>,
}

impl Holding {
    pub(crate) fn new(shared: Arc<Shared>) -> Self {
        Self { holder: shared.locks.new_holder(), shared, keys: BTreeSet::new(), doubtful: Vec::new() }
    }

    pub(crate) fn count(&self) -> usize {
        self.keys.len()
    }

    pub(crate) fn has(&self, key: &Key) -> bool {
        self.keys.contains(key)
    }

    /// For a key that it does not have. Gives the value, if that came with the key.
    pub(crate) fn acquire(&mut self, key: &Key, insists: bool) -> Result<Option<Stored>, StoreError> {
        let value =
            match self.shared.gate.disk.valkey().map(|valkey| valkey.acquire(self.holder, key, insists)) {
                None => self.shared.locks.acquire(self.holder, key, insists).map(|()| None),
                Some(outcome) => outcome.map(Some).inspect_err(|error| {
                    self.doubtful.extend((*error != StoreError::Busy).then(|| key.clone()));
                }),
            }?;
        self.keys.insert(key.clone());
        Ok(value)
    }

    /// The value of a key that it has, and the commit which that rests on.
    pub(crate) fn read(&self, key: &Key) -> Result<(Stored, Commit), StoreError> {
        match self.shared.gate.disk.valkey() {
            // The last holder's writes are there, and the gate's copy may be older than another node's.
            Some(valkey) => Ok((valkey.get(key)?, Commit::default())),
            None => self.shared.gate.get(key),
        }
    }

    /// For after the commit of what was written under the keys.
    pub(crate) fn free(&mut self) {
        if self.keys.is_empty() && self.doubtful.is_empty() {
            return;
        }
        let (keys, Shared { gate, locks, .. }) = (take(&mut self.keys), &*self.shared);
        match gate.disk.valkey() {
            None => locks.release(keys),
            // They stay with this holder until the flusher has been there, so it goes on as another.
            Some(_) => {
                let holder = std::mem::replace(&mut self.holder, locks.new_holder());
                gate.free((holder, keys.into_iter().chain(take(&mut self.doubtful)).collect()));
            }
        }
    }

    /// Takes the key only if that means no wait for another holder, which can be known only within one process.
    pub(crate) fn try_acquire(&mut self, key: &Key) -> bool {
        let is_free =
            self.shared.gate.disk.valkey().is_none() && self.shared.locks.try_acquire(self.holder, key);
        self.keys.extend(is_free.then(|| key.clone()));
        is_free
    }
}

impl Drop for Holding {
    fn drop(&mut self) {
        self.free();
    }
}

impl Database {
    /// Makes this node the room's one owner, until the result is dropped or the node's lease is ended. An earlier
    /// owner's commits are all stored by then. `Busy` if another still has it.
    pub fn own_room(&self, zone: &str, room: RoomId) -> Result<Holding, StoreError> {
        let mut holding = Holding::new(self.0.clone());
        holding.acquire(&room_key(zone, room), false).map(|_| holding)
    }
}
