//! Reads the whole store as it was at one moment, while commits go on.
//!
//! Between two of the flusher's batches, the disk holds every commit up to some number and none after
//! it. A cut begins there and scans the disk in key order. Before the flusher overwrites a key that the
//! scan has not passed, it keeps the old value, once. Commits themselves do no more work than otherwise.
//! In a cluster, Valkey keeps those values.

use std::ops::Bound;

use innkeep_core::store::StoreError;
use itertools::Itertools;
use sled::IVec;

use crate::Database;
use crate::disk::{Disk, failed};
use crate::gate::{Stored, Writes, bytes_of, overlay};
use crate::item::Item;
use crate::key::Key;
use crate::valkey::ValkeyCut;

/// Past this, the cut fails. Games never wait for one.
const MAX_KEPT_BYTES: usize = 256 << 20;
/// What keeping a value takes besides its own bytes.
const BYTES_PER_KEPT_KEY: usize = 96;
const STRIDE_KEYS: usize = 256;
const STRIDE_BYTES: usize = 1 << 20;

/// What has been overwritten ahead of the scan.
#[derive(Default)]
pub struct Past {
    passed: Option<Key>,
    kept: Writes,
    kept_bytes: usize,
    failure: Option<StoreError>,
}

impl Past {
    /// To be called before `keys` change on disk.
    pub fn keep<'a>(&mut self, sled: &sled::Db, keys: impl Iterator<Item = &'a Key>) {
        if self.failure.is_none() {
            self.failure = self.try_keep(sled, keys).err();
        }
        if self.failure.is_some() {
            self.kept.clear();
        }
    }

    fn try_keep<'a>(
        &mut self,
        sled: &sled::Db,
        keys: impl Iterator<Item = &'a Key>,
    ) -> Result<(), StoreError> {
        for key in keys {
            if Some(key) <= self.passed.as_ref() || self.kept.contains_key(key) {
                continue;
            }
            let old = sled.get(key).map_err(failed)?;
            self.kept_bytes += BYTES_PER_KEPT_KEY + bytes_of(key, &old);
            self.kept.insert(key.clone(), old);
            if self.kept_bytes > MAX_KEPT_BYTES {
                let limit = MAX_KEPT_BYTES >> 20;
                let cause = format!("over {limit} MiB of the store changed before it had been read");
                return Err(StoreError::TooLarge(cause));
            }
        }
        Ok(())
    }

    /// Gives what is kept of the keys up to `last`, or of all.
    fn pass(&mut self, last: Option<&Key>) -> Result<Vec<(Key, Stored)>, StoreError> {
        self.failure.clone().map_or(Ok(()), Err)?;
        let end = last.cloned().map_or(Bound::Unbounded, Bound::Included);
        let old = self.kept.extract_if((Bound::Unbounded, end), |_, _| true).collect_vec();
        self.kept_bytes -=
            old.iter().map(|(key, old)| BYTES_PER_KEPT_KEY + bytes_of(key, old)).sum::<usize>();
        self.passed = last.cloned();
        Ok(old)
    }
}

/// Every item but saved logins, in key order, so that a room's parts come together. It ends at an error.
pub struct Cut {
    source: Source,
    /// Where the scan goes on, until it has ended.
    rest: Option<Bound<Key>>,
    stride: std::vec::IntoIter<Item>,
}

enum Source {
    Sled(SledCut),
    Valkey(ValkeyCut),
}

struct SledCut {
    sled: sled::Db,
    database: Database,
}

/// Entries as they were when the cut began.
pub struct Stride {
    pub entries: Vec<(Key, IVec)>,
    /// How far they reach, unless that is to the end.
    pub last: Option<Key>,
}

impl Database {
    /// Holds every commit made before the call. `Busy` while another cut exists.
    pub fn cut(&self) -> Result<Cut, StoreError> {
        self.flush()?;
        let source = match (&self.0.gate.disk, &mut *self.0.gate.past.lock()) {
            (Disk::Valkey(valkey), _) => Source::Valkey(ValkeyCut::begin(valkey, self.0.locks.new_holder())?),
            (Disk::Sled(_), Some(_)) => return Err(StoreError::Busy),
            (Disk::Sled(sled), past) => {
                *past = Some(Past::default());
                Source::Sled(SledCut { sled: sled.clone(), database: self.clone() })
            }
        };
        Ok(Cut { source, rest: Some(Bound::Unbounded), stride: Default::default() })
    }
}

impl SledCut {
    fn read_from(&self, start: Bound<Key>) -> Result<Stride, StoreError> {
        let (mut now, mut bytes) = (Vec::new(), 0);
        for entry in self.sled.range((start, Bound::Unbounded)).take(STRIDE_KEYS) {
            let (key, value) = entry.map_err(failed)?;
            bytes += value.len();
            now.push((Key(key), Some(value)));
            if bytes > STRIDE_BYTES {
                break;
            }
        }
        // Whatever had changed by the time it was read is kept by now.
        let last = now.last().map(|(key, _)| key.clone());
        let old =
            self.database.0.gate.past.lock().as_mut().expect("a cut has its past").pass(last.as_ref())?;
        let then = overlay(now.into_iter().map(Ok), old.into_iter());
        Ok(Stride { entries: then.filter_map_ok(|(key, stored)| Some((key, stored?))).try_collect()?, last })
    }
}

impl Cut {
    fn read_from(&mut self, start: Bound<Key>) -> Result<Vec<Item>, StoreError> {
        let Stride { entries, last } = match &self.source {
            Source::Sled(cut) => cut.read_from(start)?,
            Source::Valkey(cut) => cut.read_from(&start)?,
        };
        let items = entries.iter().map(|(key, bytes)| Item::stored(key, bytes)).flatten_ok().try_collect()?;
        self.rest = last.map(Bound::Excluded);
        Ok(items)
    }
}

impl Iterator for Cut {
    type Item = Result<Item, StoreError>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(item) = self.stride.next() {
                return Some(Ok(item));
            }
            let start = self.rest.take()?;
            match self.read_from(start) {
                Ok(items) => self.stride = items.into_iter(),
                Err(error) => return Some(Err(error)),
            }
        }
    }
}

impl Drop for SledCut {
    fn drop(&mut self) {
        let past = self.database.0.gate.past.lock().take();
        drop(past);
    }
}

#[cfg(test)]
mod tests {
    use innkeep_core::value::Value;

    use super::*;

    #[test]
    fn a_cut_that_falls_too_far_behind_fails_and_the_writes_go_on() {
        let folder = tempfile::tempdir().unwrap();
        let database = Database::open(folder.path(), 1 << 20).unwrap();
        let mut cut = database.cut().unwrap();
        assert!(matches!(database.cut(), Err(StoreError::Busy)));
        database.0.gate.past.lock().as_mut().unwrap().kept_bytes = MAX_KEPT_BYTES;
        database.put_record("one too many", &Value::Int(1)).unwrap();
        assert!(matches!(cut.next(), Some(Err(StoreError::TooLarge(_)))));
        assert!(cut.next().is_none());
        drop(cut);
        assert_eq!(database.cut().unwrap().flatten().count(), 1);
    }
}
