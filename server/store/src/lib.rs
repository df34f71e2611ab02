//! Each zone's store, its saved rooms and logins, and the server's own records: on sled in the data folder, or
//! for a cluster in Valkey.
//!
//! A transaction holds the keys that it touches (`holding`) and hands its writes to the one `gate`,
//! which numbers them and writes them to disk in groups. What is reported as durable survives the
//! process being killed. A power cut can lose more: sled asks the disk to empty its own cache only
//! twice a second, and never for the files in which it keeps large pages.

mod browse;
mod clearing;
mod cut;
mod data_folder;
mod disk;
mod gate;
mod holding;
mod item;
mod key;
mod loading;
mod locks;
mod saved;
mod sled_writer;
mod transaction;
mod valkey;

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use innkeep_core::store::{Commit, Store, StoreError};
use innkeep_core::value::codec::{from_msgpack, to_msgpack};
use innkeep_core::value::{Text, Value};
use itertools::Either;
use parking_lot::Mutex;
use tokio::sync::watch;

pub use clearing::Clearing;
pub use cut::Cut;
pub use data_folder::{Claim, OpenError, claim as claim_folder};
pub use gate::Durable;
pub use holding::Holding;
pub use item::{Item, Place};
pub use loading::{Filling, Loading};
pub use locks::MAX_WAIT;
pub use saved::RoomAside;
pub use transaction::{
    MAX_KEY_BYTES, MAX_PAGE_BYTES, MAX_PAGE_ENTRIES, MAX_TRANSACTION_BYTES, MAX_TRANSACTION_KEYS,
};
pub use valkey::{Lease, Roster, without_password};

use disk::Disk;
use gate::{Flusher, Gate, Stored, Writes};
use key::Key;
use locks::Locks;
use transaction::Transaction;
use valkey::Valkey;

/// Ids are reserved on disk this many at a time. A restart skips the rest of a block.
const ID_BLOCK: u64 = 1000;

/// Clones share one open data folder. When the last clone and store are gone, it is flushed and closed.
#[derive(Clone)]
pub struct Database(Arc<Shared>);

/// Fields drop in order: the last flush, then sled, then the claim on the folder.
struct Shared {
    _flusher: Flusher,
    gate: Arc<Gate>,
    locks: Locks,
    unused_ids: Mutex<Range<u64>>,
    _claim: Option<Claim>,
}

impl Database {
    /// Makes the folder if there is none.
    pub fn open(data_dir: &Path, cache_bytes: u64) -> Result<Database, OpenError> {
        let (claim, sled) = data_folder::open(data_dir, cache_bytes)?;
        Self::start(Disk::Sled(sled), Some(claim))
    }

    /// Takes a lease on a cluster's Valkey, and renews it until the last clone and store are gone.
    pub fn connect(url: &str, lease_time: Duration) -> Result<Database, OpenError> {
        Self::start(Disk::Valkey(Valkey::connect(url, lease_time)?.into()), None)
    }

    /// `None` on sled.
    pub fn lease(&self) -> Option<&Arc<Lease>> {
        self.0.gate.disk.valkey().map(|valkey| &valkey.lease)
    }

    /// Those of Valkey that endanger acknowledged writes, in words.
    pub fn risky_settings(&self) -> Vec<String> {
        self.0.gate.disk.valkey().map(|valkey| valkey.risky_settings()).unwrap_or_default()
    }

    /// Whether a server has ever used the folder.
    pub fn exists(data_dir: &Path) -> bool {
        data_folder::is_marked(data_dir)
    }

    fn start(disk: Disk, claim: Option<Claim>) -> Result<Database, OpenError> {
        let gate = Arc::new(Gate::new(disk));
        let flusher = Flusher::start(gate.clone()).map_err(OpenError::NoThread)?;
        let (locks, unused_ids) = (Locks::default(), Mutex::new(0..0));
        Ok(Self(Arc::new(Shared { _flusher: flusher, gate, locks, unused_ids, _claim: claim })))
    }

    /// One room's way into its zone's store. It runs one transaction after another.
    pub fn store(&self, zone: &str) -> Box<dyn Store> {
        Box::new(Transaction::new(self.0.clone(), zone))
    }

    /// Follows the commits as they reach the disk.
    pub fn durable(&self) -> watch::Receiver<Durable> {
        self.0.gate.subscribe()
    }

    /// A number, from 1, that this database has never given before. Now and then it waits for the disk.
    pub fn next_id(&self) -> Result<u64, StoreError> {
        let mut unused = self.0.unused_ids.lock();
        if let Some(id) = unused.next() {
            return Ok(id);
        }
        let first = self.reserve_ids(|first| first + ID_BLOCK)?;
        *unused = first + 1..first + ID_BLOCK;
        Ok(first)
    }

    /// One of the server's own records, which no zone can see. `Null` if there is none.
    pub fn record(&self, key: &str) -> Result<Value, StoreError> {
        self.read(&Key::record(key))
    }

    /// `Null` deletes. The change is on disk when this returns.
    pub fn put_record(&self, key: &str, value: &Value) -> Result<(), StoreError> {
        self.write(Key::record(key), value)
    }

    /// Makes all of the changes or none. `Null` deletes. They are on disk when this returns.
    pub fn put_records(&self, changes: &[(&str, &Value)]) -> Result<(), StoreError> {
        let writes = changes.iter().map(|(key, value)| (Key::record(key), encode(value)));
        self.0.gate.wait_for(self.0.gate.commit(writes.collect())?)
    }

    /// Every record whose key begins with `prefix`, in key order, under its whole key.
    pub fn records(&self, prefix: &str) -> Result<Vec<(Text, Value)>, StoreError> {
        self.records_page(prefix, None, false, usize::MAX)
    }

    /// Up to `limit` of those records, in key order or, with `newest_first`, its reverse. The page
    /// starts just past the whole key `from`, which need not exist.
    pub fn records_page(
        &self,
        prefix: &str,
        from: Option<&str>,
        newest_first: bool,
        limit: usize,
    ) -> Result<Vec<(Text, Value)>, StoreError> {
        let (all, prefix, from) = (Key::record(""), Key::record(prefix), from.map(Key::record));
        let entries = match newest_first {
            true => Either::Left(self.0.gate.scan_back(prefix.span_before(from), limit)?),
            false => Either::Right(self.0.gate.scan(prefix.span(from), &Writes::new(), limit)?),
        };
        entries
            .map(|entry| entry.and_then(|(key, bytes)| Ok((key.within(&all), decode(Some(bytes))?))))
            .collect()
    }

    /// Waits until every commit made so far is on disk.
    pub fn flush(&self) -> Result<(), StoreError> {
        self.0.gate.wait_for(self.0.gate.newest())
    }

    /// Gives the first id that was free, and stores what `next` makes of that.
    fn reserve_ids(&self, next: impl FnOnce(u64) -> u64) -> Result<u64, StoreError> {
        let (mut holding, key) = (Holding::new(self.0.clone()), Key::next_id());
        holding.acquire(&key, true)?;
        let first = decode(holding.read(&key)?.0)?.as_i64().map_or(1, i64::unsigned_abs);
        self.write(key, &Value::Int(next(first).cast_signed())).map(|()| first)
    }

    fn read(&self, key: &Key) -> Result<Value, StoreError> {
        decode(self.0.gate.get(key)?.0)
    }

    /// Waits for the disk only where that is so far behind that a handler would get `Busy`.
    fn commit_patiently(&self, writes: Writes) -> Result<Commit, StoreError> {
        loop {
            match self.0.gate.commit(writes.clone()) {
                Err(StoreError::Busy) => self.flush()?,
                outcome => return outcome,
            }
        }
    }

    fn write(&self, key: Key, value: &Value) -> Result<(), StoreError> {
        let commit = self.0.gate.commit(Writes::from([(key, encode(value))]))?;
        self.0.gate.wait_for(commit)
    }
}

fn encode(value: &Value) -> Stored {
    (!value.is_null()).then(|| to_msgpack(value).into())
}

fn decode(stored: Stored) -> Result<Value, StoreError> {
    let Some(bytes) = stored else { return Ok(Value::Null) };
    from_msgpack(&bytes).map_err(|error| StoreError::Failed(format!("a stored value is damaged: {error}")))
}
