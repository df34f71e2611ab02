//! A store and saved rooms in memory. A commit is at once as good as on disk.

use std::collections::BTreeMap;
use std::mem::take;
use std::ops::Bound;
use std::sync::Arc;

use innkeep_core::id::RoomId;
use innkeep_core::snapshot::{Parts, Save};
use innkeep_core::store::{Commit, Page, Store, StoreError};
use innkeep_core::value::{Text, Value};
use innkeep_store::MAX_TRANSACTION_KEYS;
use parking_lot::Mutex;

/// By collection and key.
type Entries = BTreeMap<(Text, Text), Value>;

/// All that outlives a crash.
#[derive(Default)]
pub struct Disk {
    entries: Entries,
    pub rooms: BTreeMap<RoomId, Parts>,
}

/// Handlers run one at a time in a test, so no key needs a lock.
pub struct Scratch {
    disk: Arc<Mutex<Disk>>,
    /// What this transaction has read or written. Null is absent.
    held: Entries,
    save: Option<(RoomId, Save)>,
}

impl Scratch {
    pub fn new(disk: &Arc<Mutex<Disk>>) -> Self {
        Self { disk: disk.clone(), held: Entries::new(), save: None }
    }

    fn hold(&mut self, collection: &str, key: &str) -> Result<&mut Value, StoreError> {
        let key = (collection.into(), key.into());
        if self.held.len() == MAX_TRANSACTION_KEYS && !self.held.contains_key(&key) {
            let rule = format!("one handler may use {MAX_TRANSACTION_KEYS} store keys at most");
            return Err(StoreError::TooLarge(rule));
        }
        let stored = |key: &_| self.disk.lock().entries.get(key).cloned().unwrap_or_default();
        Ok(self.held.entry(key).or_insert_with_key(stored))
    }
}

impl Store for Scratch {
    fn get(&mut self, collection: &str, key: &str) -> Result<Value, StoreError> {
        self.hold(collection, key).cloned()
    }

    fn set(&mut self, collection: &str, key: &str, value: &Value) -> Result<(), StoreError> {
        self.hold(collection, key).map(|held| held.clone_from(value))
    }

    fn list(&mut self, collection: &str, page: Page) -> Result<Vec<(Text, Value)>, StoreError> {
        let start = match page.after.filter(|&after| after >= page.prefix) {
            Some(after) => Bound::Excluded((collection.into(), after.into())),
            None => Bound::Included((collection.into(), page.prefix.into())),
        };
        let (disk, mut found) = (self.disk.lock(), BTreeMap::new());
        // Each key that is held may hide one that is stored.
        for entries in [&disk.entries, &self.held] {
            let range = entries.range((start.clone(), Bound::Unbounded));
            let wanted = range.take_while(|((of, key), _)| of == collection && key.starts_with(page.prefix));
            found.extend(wanted.take(page.limit + self.held.len()).map(|((_, key), value)| (key, value)));
        }
        let present = found.into_iter().filter(|(_, value)| !value.is_null()).take(page.limit);
        Ok(present.map(|(key, value)| (key.clone(), value.clone())).collect())
    }

    fn insist(&mut self) {}

    fn stage_room(&mut self, room: RoomId, save: Save) -> Result<(), StoreError> {
        self.save = Some((room, save));
        Ok(())
    }

    fn commit(&mut self) -> Result<Commit, StoreError> {
        let mut disk = self.disk.lock();
        for (key, value) in take(&mut self.held) {
            match value {
                Value::Null => disk.entries.remove(&key),
                _ => disk.entries.insert(key, value),
            };
        }
        if let Some((room, save)) = self.save.take() {
            let mut parts = disk.rooms.remove(&room).unwrap_or_default();
            save.apply_to(&mut parts);
            disk.rooms.extend((!parts.is_empty()).then_some((room, parts)));
        }
        Ok(Commit::default())
    }

    fn discard(&mut self) -> Commit {
        (self.held, self.save) = Default::default();
        Commit::default()
    }
}
