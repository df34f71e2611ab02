//! A room's store, which may wait for the disk or for another room's keys, and so never does on a network thread.

use innkeep_core::id::RoomId;
use innkeep_core::snapshot::Save;
use innkeep_core::store::{Commit, Page, Store, StoreError};
use innkeep_core::value::{Text, Value};

use super::{HAS_USED_STORE, make_way};

pub(in crate::zone) struct Wary(pub Box<dyn Store>);

impl Wary {
    fn slow(&mut self) -> &mut dyn Store {
        HAS_USED_STORE.set(true);
        make_way();
        &mut *self.0
    }
}

impl Store for Wary {
    fn get(&mut self, collection: &str, key: &str) -> Result<Value, StoreError> {
        self.slow().get(collection, key)
    }

    fn set(&mut self, collection: &str, key: &str, value: &Value) -> Result<(), StoreError> {
        self.slow().set(collection, key, value)
    }

    fn list(&mut self, collection: &str, page: Page) -> Result<Vec<(Text, Value)>, StoreError> {
        self.slow().list(collection, page)
    }

    fn insist(&mut self) {
        self.0.insist();
    }

    fn stage_room(&mut self, room: RoomId, save: Save) -> Result<(), StoreError> {
        self.0.stage_room(room, save)
    }

    fn commit(&mut self) -> Result<Commit, StoreError> {
        self.0.commit()
    }

    fn discard(&mut self) -> Commit {
        self.0.discard()
    }
}
