//! Writes items back, into a new database or in place of what the games have stored.
//!
//! Nothing here holds keys or is atomic as a whole: no room may be running, and the caller sees to
//! what happens after a kill.

use std::mem::take;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::time::Duration;

use innkeep_core::store::StoreError;

use crate::disk::Disk;
use crate::gate::{Writes, bytes_of};
use crate::item::{Item, Place};
use crate::key::Key;
use crate::valkey::Valkey;
use crate::{Database, OpenError, data_folder, decode};

const BATCH_KEYS: usize = 5000;
const BATCH_BYTES: usize = 4 << 20;

/// Commits in batches, each of which reaches the disk before the next is gathered.
pub struct Loading {
    database: Database,
    batch: Writes,
    batch_bytes: usize,
}

impl Loading {
    /// The next id is only ever raised.
    pub fn put(&mut self, Item { place, bytes }: Item) -> Result<(), StoreError> {
        if place == Place::NextId {
            return self.database.skip_ids_to(decode(Some(bytes.into()))?.as_i64().unwrap_or(1));
        }
        let (key, stored) = (place.key(), Some(bytes.into()));
        self.batch_bytes += bytes_of(&key, &stored);
        self.batch.insert(key, stored);
        if self.batch.len() < BATCH_KEYS && self.batch_bytes < BATCH_BYTES { Ok(()) } else { self.flush() }
    }

    /// Until this returns, the last items may not be stored.
    pub fn flush(&mut self) -> Result<(), StoreError> {
        self.batch_bytes = 0;
        self.database.commit_patiently(take(&mut self.batch))?;
        self.database.flush()
    }
}

impl Database {
    pub fn loading(&self) -> Loading {
        Loading { database: self.clone(), batch: Writes::new(), batch_bytes: 0 }
    }

    /// Deletes every zone's store, saved rooms and saved logins. Records, ids and rooms set aside stay.
    pub fn clear_games(&self) -> Result<(), StoreError> {
        for mut rest in [Key::logins(), Key::rooms(), Key::zones()].map(|tag| tag.subtree()) {
            loop {
                let keys = self.keys(rest.clone(), BATCH_KEYS)?;
                let Some(last) = keys.last() else { break };
                rest.0 = Bound::Excluded(last.clone());
                self.commit_patiently(keys.into_iter().map(|key| (key, None)).collect())?;
                self.flush()?;
            }
        }
        Ok(())
    }

    /// Gives up the rest of the reserved block too, which another server's rooms may have used.
    fn skip_ids_to(&self, first: i64) -> Result<(), StoreError> {
        let mut unused = self.0.unused_ids.lock();
        *unused = 0..0;
        self.reserve_ids(|ours| ours.max(first.unsigned_abs())).map(drop)
    }
}

/// A new data folder or Valkey database, which is refused to everyone else until it is finished.
pub struct Filling {
    /// `None` for Valkey.
    folder: Option<PathBuf>,
    pub loading: Loading,
}

impl Filling {
    /// Refuses, without writing anything, a folder that is in use or holds more than an unfinished filling.
    pub fn check(folder: &Path) -> Result<(), OpenError> {
        data_folder::check_vacant(folder)
    }

    pub fn begin(folder: &Path, cache_bytes: u64) -> Result<Self, OpenError> {
        let (claim, sled) = data_folder::open_unfinished(folder, cache_bytes)?;
        Ok(Self {
            folder: Some(folder.to_owned()),
            loading: Database::start(Disk::Sled(sled), Some(claim))?.loading(),
        })
    }

    /// Refuses a database that is in use, or holds more than an unfinished filling.
    pub fn begin_in_valkey(url: &str, lease_time: Duration) -> Result<Self, OpenError> {
        let disk = Disk::Valkey(Valkey::connect_unfinished(url, lease_time)?.into());
        Ok(Self { folder: None, loading: Database::start(disk, None)?.loading() })
    }

    pub fn finish(mut self) -> Result<(), OpenError> {
        self.loading.flush()?;
        match (&self.folder, self.loading.database.0.gate.disk.valkey()) {
            (Some(folder), _) => {
                data_folder::finish(folder).map_err(|error| OpenError::unusable(folder, error))
            }
            (None, valkey) => valkey.map_or(Ok(()), |valkey| valkey.finish_filling()),
        }
    }
}
