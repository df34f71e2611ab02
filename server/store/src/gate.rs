//! The one gate that every commit passes.
//!
//! A commit takes a number and joins the unflushed writes in memory, where readers see it at once. The
//! flusher writes all that has gathered to the disk as one atomic batch, so the disk always holds every
//! commit up to some number and none after it, and a commit never waits for the disk.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io;
use std::ops::Bound::{Excluded, Included};
use std::ops::RangeBounds;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use innkeep_core::store::{Commit, StoreError};
use itertools::{EitherOrBoth, Itertools};
use parking_lot::{Condvar, Mutex};
use sled::IVec;
use tokio::sync::watch;

use crate::cut::Past;
use crate::disk::Disk;
use crate::key::{Key, Span};
use crate::locks::Holder;
use crate::sled_writer::SledWriter;

/// While the disk is this far behind, commits get `Busy`.
const MAX_UNFLUSHED_BYTES: usize = 256 << 20;
/// How often one who waits for a commit looks whether Valkey has gone away.
const OUTAGE_LOOK: Duration = Duration::from_millis(250);

/// `None` is a key that is absent, or deleted.
pub type Stored = Option<IVec>;
pub type Writes = BTreeMap<Key, Stored>;

/// What the flusher takes to the disk at once.
pub struct Group {
    pub writes: Vec<(Key, Stored)>,
    pub freed: Vec<Freed>,
}

/// Keys in Valkey, which other nodes may have only once the commits before are there.
pub type Freed = (Holder, Vec<Key>);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Durable {
    /// This commit and all before it are on disk.
    pub up_to: Commit,
    /// The disk refused a write. No later commit will reach it, and every use of the store fails.
    pub failed: bool,
}

pub struct Gate {
    pub disk: Disk,
    /// Present during a cut. Held while the disk changes, so that a cut begins between two batches.
    pub past: Mutex<Option<Past>>,
    writer: Mutex<SledWriter>,
    state: Mutex<State>,
    committed: Condvar,
    flushed: Condvar,
    durable: watch::Sender<Durable>,
}

#[derive(Default)]
struct State {
    newest: Commit,
    on_disk: Commit,
    unflushed: BTreeMap<Key, (Stored, Commit)>,
    unflushed_bytes: usize,
    freed: Vec<Freed>,
    failure: Option<StoreError>,
    is_closing: bool,
}

impl State {
    fn check(&self) -> Result<(), StoreError> {
        self.failure.clone().map_or(Ok(()), Err)
    }

    fn check_backlog(&self) -> Result<(), StoreError> {
        self.check()?;
        if self.unflushed_bytes > MAX_UNFLUSHED_BYTES { Err(StoreError::Busy) } else { Ok(()) }
    }
}

impl Gate {
    pub fn new(disk: Disk) -> Self {
        let (past, writer, state, committed, flushed) = Default::default();
        Self { disk, past, writer, state, committed, flushed, durable: watch::Sender::default() }
    }

    pub fn subscribe(&self) -> watch::Receiver<Durable> {
        self.durable.subscribe()
    }

    pub fn newest(&self) -> Commit {
        self.state.lock().newest
    }

    /// Also gives the commit that wrote the value, or zero if that is on disk already.
    pub fn get(&self, key: &Key) -> Result<(Stored, Commit), StoreError> {
        let state = self.state.lock();
        state.check()?;
        if let Some(unflushed) = state.unflushed.get(key) {
            return Ok(unflushed.clone());
        }
        drop(state);
        Ok((self.disk.get(key)?, Commit::default()))
    }

    pub fn unflushed_keys(&self, span: Span) -> Vec<Key> {
        self.state.lock().unflushed.range(span).map(|(key, _)| key.clone()).collect()
    }

    /// What the deletion of a whole room takes away, only Valkey knows. So it must be there before rooms are read.
    fn wait_for_deleted_rooms(&self, (start, _): &Span) -> Result<(), StoreError> {
        let rooms = Key::rooms().subtree();
        match start {
            Included(key) | Excluded(key) if self.disk.valkey().is_some() && rooms.contains(key) => {
                let state = self.state.lock();
                let deletions = state.unflushed.range(rooms).filter(|(key, _)| key.is_room());
                let newest = deletions.map(|(_, &(_, commit))| commit).max().unwrap_or_default();
                drop(state);
                self.wait_for(newest)
            }
            _ => Ok(()),
        }
    }

    /// The first `limit` entries of `span`, as they would be if `own` were committed.
    pub fn scan(
        &self,
        span: Span,
        own: &Writes,
        limit: usize,
    ) -> Result<impl Iterator<Item = Result<(Key, IVec), StoreError>> + use<>, StoreError> {
        self.wait_for_deleted_rooms(&span)?;
        let state = self.state.lock();
        state.check()?;
        let unflushed =
            state.unflushed.range(span.clone()).map(|(key, (stored, _))| Ok((key.clone(), stored.clone())));
        let own = own.range(span.clone()).map(|(key, stored)| (key.clone(), stored.clone()));
        let recent = enough(overlay(unflushed, own).flatten(), limit);
        drop(state);

        let on_disk = self.disk.range(span, false, limit.saturating_add(recent.len()));
        let entries = overlay(on_disk, recent.into_iter());
        Ok(entries.filter_map_ok(|(key, stored)| Some((key, stored?))).take(limit))
    }

    /// The last `limit` entries of `span`, last first.
    pub fn scan_back(
        &self,
        span: Span,
        limit: usize,
    ) -> Result<impl Iterator<Item = Result<(Key, IVec), StoreError>> + use<>, StoreError> {
        let state = self.state.lock();
        state.check()?;
        let unflushed = state.unflushed.range(span.clone()).rev();
        let recent =
            enough(unflushed.map(|(key, (stored, _))| (Reverse(key.clone()), stored.clone())), limit);
        drop(state);

        let on_disk = self.disk.range(span, true, limit.saturating_add(recent.len()));
        let entries = overlay(on_disk.map_ok(|(key, stored)| (Reverse(key), stored)), recent.into_iter());
        Ok(entries.filter_map_ok(|(Reverse(key), stored)| Some((key, stored?))).take(limit))
    }

    pub fn commit(&self, writes: Writes) -> Result<Commit, StoreError> {
        self.admit(writes, State::check_backlog)
    }

    /// What a commit would be refused with just now.
    pub fn check_backlog(&self) -> Result<(), StoreError> {
        self.state.lock().check_backlog()
    }

    /// Never `Busy`. The caller has checked the backlog at a time when it could still give up.
    pub fn commit_regardless(&self, writes: Writes) -> Result<Commit, StoreError> {
        self.admit(writes, State::check)
    }

    fn admit(
        &self,
        writes: Writes,
        check: fn(&State) -> Result<(), StoreError>,
    ) -> Result<Commit, StoreError> {
        let mut state = self.state.lock();
        check(&state)?;
        state.newest.0 += 1;
        let commit = state.newest;
        for (key, stored) in writes {
            state.unflushed_bytes += bytes_of(&key, &stored);
            if let Some((replaced, _)) = state.unflushed.insert(key.clone(), (stored, commit)) {
                state.unflushed_bytes -= bytes_of(&key, &replaced);
            }
        }
        self.committed.notify_one();
        Ok(commit)
    }

    pub fn free(&self, keys: Freed) {
        let mut state = self.state.lock();
        if state.failure.is_none() {
            state.freed.push(keys);
            self.committed.notify_one();
        }
    }

    /// Blocks until `commit` is on disk. If Valkey is away it fails, although the commit may still get there.
    pub fn wait_for(&self, commit: Commit) -> Result<(), StoreError> {
        let mut state = self.state.lock();
        while state.on_disk < commit {
            state.check()?;
            self.disk.valkey().map_or(Ok(()), |valkey| valkey.check())?;
            self.flushed.wait_for(&mut state, OUTAGE_LOOK);
        }
        Ok(())
    }

    /// Waits for a commit, and gives all that is unflushed. `None` once there will be no more.
    fn next_group(&self) -> Option<(Group, Commit)> {
        let mut state = self.state.lock();
        let has_work = |state: &State| state.on_disk < state.newest || !state.freed.is_empty();
        self.committed.wait_while(&mut state, |state| !has_work(state) && !state.is_closing);
        (has_work(&state) && state.failure.is_none()).then(|| {
            let writes =
                state.unflushed.iter().map(|(key, (stored, _))| (key.clone(), stored.clone())).collect();
            (Group { writes, freed: std::mem::take(&mut state.freed) }, state.newest)
        })
    }

    fn apply(&self, group: Group) -> Result<(), StoreError> {
        let sled = match &self.disk {
            Disk::Sled(sled) => sled,
            Disk::Valkey(valkey) => return valkey.write(&group, || self.state.lock().is_closing),
        };
        let mut past = self.past.lock();
        if let Some(past) = &mut *past {
            past.keep(sled, group.writes.iter().map(|(key, _)| key));
        }
        let mut writer = self.writer.lock();
        writer.apply(sled, group.writes)?;
        drop(past);
        writer.flush(sled)
    }

    fn settle(&self, up_to: Commit, outcome: Result<(), StoreError>) {
        let mut guard = self.state.lock();
        let state = &mut *guard;
        match outcome {
            Ok(()) => {
                state.on_disk = up_to;
                for (key, (stored, _)) in state.unflushed.extract_if(.., |_, (_, commit)| *commit <= up_to) {
                    state.unflushed_bytes -= bytes_of(&key, &stored);
                }
            }
            Err(error) => state.failure = Some(error),
        }
        self.durable.send_replace(Durable { up_to: state.on_disk, failed: state.failure.is_some() });
        self.flushed.notify_all();
    }
}

/// The thread that takes commits to the disk. Dropping it waits for the last of them.
pub struct Flusher {
    gate: Arc<Gate>,
    thread: Option<JoinHandle<()>>,
}

impl Flusher {
    pub fn start(gate: Arc<Gate>) -> io::Result<Self> {
        let thread = thread::Builder::new().name("store-flusher".into()).spawn({
            let gate = gate.clone();
            move || {
                while let Some((group, up_to)) = gate.next_group() {
                    gate.settle(up_to, gate.apply(group));
                }
            }
        })?;
        Ok(Self { gate, thread: Some(thread) })
    }
}

impl Drop for Flusher {
    fn drop(&mut self) {
        self.gate.state.lock().is_closing = true;
        self.gate.committed.notify_one();
        self.thread.take().map(JoinHandle::join);
    }
}

pub fn bytes_of(key: &Key, stored: &Stored) -> usize {
    key.0.len() + stored.as_ref().map_or(0, |bytes| bytes.len())
}

/// Copies no more of `recent` than a page of `limit` can need, since all commits wait meanwhile.
fn enough<K>(recent: impl Iterator<Item = (K, Stored)>, limit: usize) -> Vec<(K, Stored)> {
    let mut present = 0;
    let needed = recent.take_while(|(_, stored)| {
        present += usize::from(stored.is_some());
        present <= limit
    });
    needed.collect()
}

/// Merges two runs that are in key order. Where both have a key, `newer` wins.
pub fn overlay<K: Ord>(
    older: impl Iterator<Item = Result<(K, Stored), StoreError>>,
    newer: impl Iterator<Item = (K, Stored)>,
) -> impl Iterator<Item = Result<(K, Stored), StoreError>> {
    let pairs =
        older.merge_join_by(newer, |old, (new, _)| old.as_ref().ok().map(|(old, _)| old).cmp(&Some(new)));
    pairs.map(|pair| match pair {
        EitherOrBoth::Left(old) => old,
        EitherOrBoth::Right(new) | EitherOrBoth::Both(_, new) => Ok(new),
    })
}

#[cfg(test)]
mod tests {
    use proptest::collection::btree_map;
    use proptest::prelude::*;

    use super::*;

    /// Has no flusher, so that a test says when the disk catches up.
    fn gate() -> Gate {
        Gate::new(Disk::Sled(sled::Config::new().temporary(true).flush_every_ms(None).open().unwrap()))
    }

    fn write(key: &str, text: &str) -> Writes {
        Writes::from([(Key::record(key), Some(text.into()))])
    }

    fn flush(gate: &Gate, (group, up_to): (Group, Commit)) {
        gate.apply(group).unwrap();
        gate.settle(up_to, Ok(()));
    }

    #[test]
    fn a_read_rests_on_its_commit_until_that_is_on_disk() {
        let gate = gate();
        let first = gate.commit(write("a", "old")).unwrap();
        let group = gate.next_group().unwrap();
        let second = gate.commit(write("a", "new")).unwrap();
        flush(&gate, group);
        assert_eq!(gate.subscribe().borrow().up_to, first);
        assert_eq!(gate.get(&Key::record("a")), Ok((Some("new".into()), second)));

        flush(&gate, gate.next_group().unwrap());
        assert_eq!(gate.get(&Key::record("a")), Ok((Some("new".into()), Commit(0))));
        assert_eq!(gate.state.lock().unflushed_bytes, 0);
    }

    #[test]
    fn a_failed_flush_is_announced_and_ends_all_use() {
        let (gate, full) = (gate(), StoreError::Failed("no space left".into()));
        let commit = gate.commit(write("a", "lost")).unwrap();
        gate.settle(commit, Err(full.clone()));
        assert_eq!(*gate.subscribe().borrow(), Durable { up_to: Commit(0), failed: true });
        assert_eq!(gate.wait_for(commit), Err(full.clone()));
        assert_eq!(gate.get(&Key::record("a")), Err(full.clone()));
        assert_eq!(gate.commit(write("b", "refused")), Err(full));
        assert!(gate.next_group().is_none());
    }

    #[test]
    fn commits_are_refused_while_the_disk_is_far_behind() {
        let (gate, megabyte) = (gate(), IVec::from(vec![0; 1 << 20]));
        let keys = (0..MAX_UNFLUSHED_BYTES >> 20).map(|n| Key::record(&n.to_string()));
        let commit = gate.commit(keys.map(|key| (key, Some(megabyte.clone()))).collect()).unwrap();
        assert_eq!(gate.commit(write("a", "early")), Err(StoreError::Busy));
        assert_eq!(gate.check_backlog(), Err(StoreError::Busy));
        assert_eq!(gate.commit_regardless(write("b", "checked before")), Ok(Commit(2)));
        gate.settle(commit, Ok(()));
        assert_eq!(gate.commit(write("a", "in time")), Ok(Commit(3)));
    }

    fn layer() -> impl Strategy<Value = Writes> {
        let key = (0..12).prop_map(|n| Key::record(&format!("{n:02}")));
        let stored = any::<Option<u8>>().prop_map(|byte| byte.map(|byte| vec![byte].into()));
        btree_map(key, stored, 1..10)
    }

    proptest! {
        #[test]
        fn a_page_is_the_disk_under_unflushed_commits_under_own_writes(
            on_disk in layer(), unflushed in layer(), own in layer(), limit in 0..12_usize,
        ) {
            let gate = gate();
            gate.commit(on_disk.clone()).unwrap();
            flush(&gate, gate.next_group().unwrap());
            gate.commit(unflushed.clone()).unwrap();
            let page: Vec<_> = gate.scan(Key::record("").span(None), &own, limit).unwrap().try_collect().unwrap();

            let mut model = on_disk;
            model.extend(unflushed.into_iter().chain(own));
            let present = model.into_iter().filter_map(|(key, stored)| Some((key, stored?)));
            prop_assert_eq!(page, present.take(limit).collect_vec());
        }

        #[test]
        fn a_page_from_the_end_is_the_whole_in_reverse(on_disk in layer(), unflushed in layer(), limit in 0..12_usize) {
            let (gate, all) = (gate(), Key::record("").span(None));
            gate.commit(on_disk).unwrap();
            flush(&gate, gate.next_group().unwrap());
            gate.commit(unflushed).unwrap();
            let whole: Vec<_> = gate.scan(all.clone(), &Writes::new(), 12).unwrap().try_collect().unwrap();
            let page: Vec<_> = gate.scan_back(all, limit).unwrap().try_collect().unwrap();
            prop_assert_eq!(page, whole.into_iter().rev().take(limit).collect_vec());
        }
    }
}
