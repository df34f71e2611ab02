//! One handler's use of its zone's store: the keys that it holds and the writes that it has not committed.

use std::mem::take;
use std::sync::Arc;

use innkeep_core::id::RoomId;
use innkeep_core::snapshot::Save;
use innkeep_core::store::{Commit, Page, Store, StoreError};
use innkeep_core::value::{Text, Value};

use crate::gate::{Stored, Writes, bytes_of};
use crate::holding::Holding;
use crate::key::Key;
use crate::saved::room_writes;
use crate::{Shared, decode, encode};

/// The length of a key, and of a collection's name.
pub const MAX_KEY_BYTES: usize = 1024;
/// Keys that one transaction reads or writes.
pub const MAX_TRANSACTION_KEYS: usize = 10_000;
/// What one transaction writes, as stored.
pub const MAX_TRANSACTION_BYTES: usize = 16 << 20;
pub const MAX_PAGE_ENTRIES: usize = 1000;
/// One page of a list, as [`Value::size`] counts.
pub const MAX_PAGE_BYTES: usize = 16 << 20;

pub struct Transaction {
    held: Holding,
    zone: Text,
    writes: Writes,
    written_bytes: usize,
    newest_read: Commit,
    insists: bool,
}

impl Transaction {
    pub fn new(shared: Arc<Shared>, zone: &str) -> Self {
        Self {
            held: Holding::new(shared),
            zone: zone.into(),
            writes: Writes::new(),
            written_bytes: 0,
            newest_read: Commit::default(),
            insists: false,
        }
    }

    fn key(&self, collection: &str, key: &str) -> Result<Key, StoreError> {
        if collection.len().max(key.len()) > MAX_KEY_BYTES {
            let rule =
                format!("a store key or a collection's name may be {MAX_KEY_BYTES} bytes long at most");
            return Err(StoreError::TooLarge(rule));
        }
        Ok(Key::entry(&self.zone, collection, key))
    }

    /// Also gives the value, if that came with the key.
    fn hold(&mut self, collection: &str, key: &str) -> Result<(Key, Option<Stored>), StoreError> {
        let key = self.key(collection, key)?;
        if self.held.has(&key) {
            return Ok((key, None));
        }
        if self.held.count() == MAX_TRANSACTION_KEYS {
            let rule = format!("one handler may use {MAX_TRANSACTION_KEYS} store keys at most");
            return Err(StoreError::TooLarge(rule));
        }
        self.held.acquire(&key, self.insists).map(|value| (key, value))
    }
}

impl Store for Transaction {
    fn get(&mut self, collection: &str, key: &str) -> Result<Value, StoreError> {
        let (key, granted) = self.hold(collection, key)?;
        if let Some(own) = self.writes.get(&key) {
            return decode(own.clone());
        }
        let (stored, commit) =
            granted.map_or_else(|| self.held.read(&key), |stored| Ok((stored, Commit::default())))?;
        self.newest_read = self.newest_read.max(commit);
        decode(stored)
    }

    fn set(&mut self, collection: &str, key: &str, value: &Value) -> Result<(), StoreError> {
        // Here and not at the commit, by when a persistent room has changed along with the store.
        if self.written_bytes == 0 {
            self.held.shared.gate.check_backlog()?;
        }
        let (key, stored) = (self.hold(collection, key)?.0, encode(value));
        let replaced_bytes = self.writes.get(&key).map_or(0, |replaced| bytes_of(&key, replaced));
        let written_bytes = self.written_bytes - replaced_bytes + bytes_of(&key, &stored);
        if written_bytes > MAX_TRANSACTION_BYTES {
            let rule = format!("one handler may store {} MiB at most", MAX_TRANSACTION_BYTES >> 20);
            return Err(StoreError::TooLarge(rule));
        }
        self.written_bytes = written_bytes;
        self.writes.insert(key, stored);
        Ok(())
    }

    /// A page that is too large is refused and not cut, since a short page means the end.
    fn list(&mut self, collection: &str, page: Page) -> Result<Vec<(Text, Value)>, StoreError> {
        if page.limit > MAX_PAGE_ENTRIES {
            let rule =
                format!("a page may hold {MAX_PAGE_ENTRIES} entries at most; use `after` for the next one");
            return Err(StoreError::TooLarge(rule));
        }
        let after = page.after.map(|after| self.key(collection, after)).transpose()?;
        let (all, span) = (self.key(collection, "")?, self.key(collection, page.prefix)?.span(after));
        let (mut entries, mut page_bytes) = (Vec::new(), 0);
        for entry in self.held.shared.gate.scan(span, &self.writes, page.limit)? {
            let (key, bytes) = entry?;
            let value = decode(Some(bytes))?;
            page_bytes += value.size();
            if page_bytes > MAX_PAGE_BYTES {
                let rule =
                    format!("a page may hold {} MiB at most; give a smaller `limit`", MAX_PAGE_BYTES >> 20);
                return Err(StoreError::TooLarge(rule));
            }
            entries.push((key.within(&all), value));
        }
        // No key was held, so any commit up to now may have shaped the page.
        self.newest_read = self.held.shared.gate.newest();
        Ok(entries)
    }

    fn stage_room(&mut self, room: RoomId, save: Save) -> Result<(), StoreError> {
        self.writes.append(&mut room_writes(&self.held.shared.gate, &self.zone, room, save)?);
        Ok(())
    }

    fn insist(&mut self) {
        self.insists = true;
    }

    fn commit(&mut self) -> Result<Commit, StoreError> {
        if self.writes.is_empty() {
            return Ok(self.discard());
        }
        let (gate, writes) = (&self.held.shared.gate, take(&mut self.writes));
        let outcome =
            if self.written_bytes == 0 { gate.commit(writes) } else { gate.commit_regardless(writes) };
        self.discard();
        outcome
    }

    fn discard(&mut self) -> Commit {
        self.held.free();
        self.writes.clear();
        self.written_bytes = 0;
        self.insists = false;
        take(&mut self.newest_read)
    }
}
