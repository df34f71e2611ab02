//! A room's store, which may wait for the disk or for another room's keys, and so never does on a network thread.

use innkeep_core::id::RoomId;
use innkeep_core::snapshot::Save;
use innkeep_core::store::{Commit, Page, Store, StoreError};
use innkeep_core::value::{Text, Value};

use innkeep_store::MAX_TRANSACTION_KEYS;

use super::{HAS_USED_STORE, make_way};
use crate::budget::excuse;

pub(in crate::zone) struct Wary {
    store: Box<dyn Store>,
    /// A call to Valkey costs far more processor time than one to sled, and a script that has time enough by itself
    /// must have enough in a cluster. So as many calls as a handler may use keys are free, which still ends a loop.
    free_calls: usize,
    calls: usize,
}

impl Wary {
    pub fn new(store: Box<dyn Store>, is_remote: bool) -> Self {
        Self { store, free_calls: if is_remote { MAX_TRANSACTION_KEYS } else { 0 }, calls: 0 }
    }

    fn slowly<T>(&mut self, call: impl FnOnce(&mut dyn Store) -> T) -> T {
        HAS_USED_STORE.set(true);
        make_way();
        self.calls += 1;
        if self.calls <= self.free_calls { excuse(|| call(&mut *self.store)) } else { call(&mut *self.store) }
    }
}

impl Store for Wary {
    fn get(&mut self, collection: &str, key: &str) -> Result<Value, StoreError> {
        self.slowly(|store| store.get(collection, key))
    }

    fn set(&mut self, collection: &str, key: &str, value: &Value) -> Result<(), StoreError> {
        self.slowly(|store| store.set(collection, key, value))
    }

    fn list(&mut self, collection: &str, page: Page) -> Result<Vec<(Text, Value)>, StoreError> {
        self.slowly(|store| store.list(collection, page))
    }

    fn insist(&mut self) {
        self.store.insist();
    }

    fn stage_room(&mut self, room: RoomId, save: Save) -> Result<(), StoreError> {
        self.store.stage_room(room, save)
    }

    fn commit(&mut self) -> Result<Commit, StoreError> {
        self.calls = 0;
        self.store.commit()
    }

    fn discard(&mut self) -> Commit {
        self.calls = 0;
        self.store.discard()
    }
}
