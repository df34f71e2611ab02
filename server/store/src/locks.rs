//! Key locks within one process. Waiters are served in turn, and one in a circle of waits is refused: the one who would
//! close it, unless that one insists and another does not.

use std::collections::{HashMap, VecDeque};
use std::iter::successors;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use innkeep_core::store::StoreError;
use parking_lot::{Condvar, Mutex};

use crate::key::Key;

/// How long a transaction waits for one key before it gets `Busy`.
pub const MAX_WAIT: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Holder(pub u64);

#[derive(Default)]
pub struct Locks {
    table: Mutex<Table>,
    holders: AtomicU64,
}

#[derive(Default)]
struct Table {
    held: HashMap<Key, Lock>,
    /// With `held`, this is the waits-for graph. It never has a circle.
    waiting_for: HashMap<Holder, Wait>,
}

struct Wait {
    key: Key,
    insists: bool,
    turn: Arc<Condvar>,
}

struct Lock {
    holder: Holder,
    queue: VecDeque<Holder>,
}

impl Locks {
    pub fn new_holder(&self) -> Holder {
        Holder(self.holders.fetch_add(1, Ordering::Relaxed))
    }

    /// `asker` must not hold the key already.
    pub fn acquire(&self, asker: Holder, key: &Key, insists: bool) -> Result<(), StoreError> {
        let mut table = self.table.lock();
        let Some(lock) = table.held.get(key) else {
            table.held.insert(key.clone(), Lock { holder: asker, queue: VecDeque::new() });
            return Ok(());
        };
        let waits_for = |holder: &Holder| Some(table.held[&table.waiting_for.get(holder)?.key].holder);
        let chain: Vec<Holder> = successors(Some(lock.holder), waits_for).collect();
        if chain.last() == Some(&asker) {
            let gives_way = |holder: &Holder| table.waiting_for.get(holder).is_some_and(|wait| !wait.insists);
            let loser = chain.into_iter().find(gives_way).filter(|_| insists).ok_or(StoreError::Busy)?;
            table.end_wait(loser);
        }

        let turn = Arc::new(Condvar::new());
        table.queue(key).push_back(asker);
        table.waiting_for.insert(asker, Wait { key: key.clone(), insists, turn: turn.clone() });
        turn.wait_while_until(
            &mut table,
            |table| table.waiting_for.contains_key(&asker),
            Instant::now() + MAX_WAIT,
        );
        table.end_wait(asker);
        let is_granted = table.held.get(key).is_some_and(|lock| lock.holder == asker);
        if is_granted { Ok(()) } else { Err(StoreError::Busy) }
    }

    /// Takes the key only if nobody holds it.
    pub fn try_acquire(&self, asker: Holder, key: &Key) -> bool {
        let mut table = self.table.lock();
        let lock = table.held.entry(key.clone()).or_insert(Lock { holder: asker, queue: VecDeque::new() });
        lock.holder == asker
    }

    /// Hands each key straight to its first waiter, so that no latecomer can jump the queue.
    pub fn release(&self, keys: impl IntoIterator<Item = Key>) {
        let mut table = self.table.lock();
        for key in keys {
            let Some(mut lock) = table.held.remove(&key) else { continue };
            let Some(next) = lock.queue.pop_front() else { continue };
            table.held.insert(key, Lock { holder: next, ..lock });
            table.end_wait(next);
        }
    }
}

impl Table {
    /// Wakes a waiter, who then looks whether the key has become theirs.
    fn end_wait(&mut self, waiter: Holder) {
        if let Some(Wait { key, turn, .. }) = self.waiting_for.remove(&waiter) {
            self.queue(&key).retain(|&other| other != waiter);
            turn.notify_one();
        }
    }

    fn queue(&mut self, key: &Key) -> &mut VecDeque<Holder> {
        &mut self.held.get_mut(key).expect("a key that is waited for is held").queue
    }
}
