//! Key locks. Waiters are served in turn, and the one whose wait would close a circle is refused.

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
pub struct Holder(u64);

#[derive(Default)]
pub struct Locks {
    table: Mutex<Table>,
    holders: AtomicU64,
}

#[derive(Default)]
struct Table {
    held: HashMap<Key, Lock>,
    /// With `held`, this is the waits-for graph. It never has a circle.
    waiting_for: HashMap<Holder, Key>,
}

struct Lock {
    holder: Holder,
    queue: VecDeque<(Holder, Arc<Condvar>)>,
}

impl Locks {
    pub fn new_holder(&self) -> Holder {
        Holder(self.holders.fetch_add(1, Ordering::Relaxed))
    }

    /// `asker` must not hold the key already.
    pub fn acquire(&self, asker: Holder, key: &Key) -> Result<(), StoreError> {
        let mut table = self.table.lock();
        let Some(lock) = table.held.get(key) else {
            table.held.insert(key.clone(), Lock { holder: asker, queue: VecDeque::new() });
            return Ok(());
        };
        let waits_for = |holder: &Holder| Some(table.held[table.waiting_for.get(holder)?].holder);
        if successors(Some(lock.holder), waits_for).any(|holder| holder == asker) {
            return Err(StoreError::Busy);
        }

        let turn = Arc::new(Condvar::new());
        table.queue(key).push_back((asker, turn.clone()));
        table.waiting_for.insert(asker, key.clone());
        turn.wait_while_until(
            &mut table,
            |table| table.waiting_for.contains_key(&asker),
            Instant::now() + MAX_WAIT,
        );
        if table.waiting_for.remove(&asker).is_none() {
            return Ok(());
        }
        table.queue(key).retain(|(waiter, _)| *waiter != asker);
        Err(StoreError::Busy)
    }

    /// Hands each key straight to its first waiter, so that no latecomer can jump the queue.
    pub fn release(&self, keys: impl IntoIterator<Item = Key>) {
        let mut table = self.table.lock();
        for key in keys {
            let Some(mut lock) = table.held.remove(&key) else { continue };
            let Some((next, turn)) = lock.queue.pop_front() else { continue };
            table.waiting_for.remove(&next);
            table.held.insert(key, Lock { holder: next, ..lock });
            turn.notify_one();
        }
    }
}

impl Table {
    fn queue(&mut self, key: &Key) -> &mut VecDeque<(Holder, Arc<Condvar>)> {
        &mut self.held.get_mut(key).expect("a key that is waited for is held").queue
    }
}
