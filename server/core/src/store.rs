//! The store as a room sees it: one transaction at a time, begun by its first use.

use crate::id::RoomId;
use crate::snapshot::Save;
use crate::value::{Text, Value};

/// Commits are numbered in the order they were made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Commit(pub u64);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StoreError {
    #[error("another handler holds a key that this one needs")]
    Busy,
    #[error("{0}")]
    TooLarge(String),
    #[error("the store failed: {0}")]
    Failed(String),
}

/// A page of a collection, in key order.
#[derive(Clone, Copy, Debug)]
pub struct Page<'a> {
    pub prefix: &'a str,
    pub after: Option<&'a str>,
    pub limit: usize,
}

/// One zone's store. A key that is read or written is held until `commit` or `discard`.
pub trait Store: Send {
    /// `Null` if the key is absent.
    fn get(&mut self, collection: &str, key: &str) -> Result<Value, StoreError>;

    /// `Null` deletes the key.
    fn set(&mut self, collection: &str, key: &str, value: &Value) -> Result<(), StoreError>;

    /// Sees this transaction's own writes, and holds no keys.
    fn list(&mut self, collection: &str, page: Page) -> Result<Vec<(Text, Value)>, StoreError>;

    /// Until this transaction ends, a circle of waits is broken at another's cost if it can be.
    fn insist(&mut self);

    /// Adds a room's parts to the writes, once in a transaction at most. They hold no keys, and do not
    /// count against its limits.
    fn stage_room(&mut self, room: RoomId, save: Save) -> Result<(), StoreError>;

    /// Applies the writes together. Gives the newest commit that the transaction wrote or read,
    /// which must be on disk before anything that the handler did is announced.
    fn commit(&mut self) -> Result<Commit, StoreError>;

    /// Drops the writes. Gives the newest commit that the transaction read.
    fn discard(&mut self) -> Commit;
}
