//! A room's timers. Each names its function, so that it outlives the code that set it.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::unsaved::{Unsaved, ids_on, page_of};
use crate::config::Limits;
use crate::snapshot::codec::{Reader, Stored};
use crate::snapshot::{Unreadable, read_local};
use crate::value::{Text, Value};

const MAX_TIMERS: usize = 100_000;

#[derive(Clone)]
pub(crate) struct Timer {
    pub function: Text,
    pub data: Value,
    /// Set if it repeats.
    pub period: Option<Duration>,
}

#[derive(Clone, Default)]
pub(crate) struct Timers {
    by_id: BTreeMap<i64, (Duration, Timer)>,
    /// Timers that are due together run in the order they were set.
    by_due: BTreeSet<(Duration, i64)>,
    pub(super) last_id: i64,
    data_bytes: usize,
    pub(super) unsaved: Unsaved,
}

impl Timers {
    pub(super) fn start(&mut self, due: Duration, timer: Timer, limits: &Limits) -> Result<i64, String> {
        if self.by_id.len() == MAX_TIMERS {
            return Err(format!("a room has {MAX_TIMERS} timers at most"));
        }
        if self.data_bytes + timer.data.size() > limits.script_memory_bytes() {
            return Err(format!(
                "this room's timers would take more than script_memory_mb ({})",
                limits.script_memory_mb.0
            ));
        }
        self.last_id += 1;
        self.insert(self.last_id, due, timer);
        Ok(self.last_id)
    }

    pub fn cancel(&mut self, id: i64) -> bool {
        self.remove(id).is_some()
    }

    pub(super) fn count(&self) -> usize {
        self.by_id.len()
    }

    pub(super) fn get(&self, id: i64) -> Option<&Timer> {
        self.by_id.get(&id).map(|(_, timer)| timer)
    }

    /// Each with its id and when it is due.
    pub(super) fn soonest(&self) -> impl Iterator<Item = (i64, Duration, &Timer)> {
        self.by_due.iter().filter_map(|&(due, id)| Some((id, due, self.get(id)?)))
    }

    pub(super) fn next_due(&self) -> Option<Duration> {
        self.by_due.first().map(|&(due, _)| due)
    }

    /// Takes the earliest timer. One that repeats keeps its beat, and skips the beats that it missed.
    pub(super) fn pop(&mut self, now: Duration) -> Option<(i64, Timer)> {
        let &(due, id) = self.by_due.first()?;
        let timer = self.remove(id)?;
        if let Some(period) = timer.period {
            let late = Duration::from_nanos((now.saturating_sub(due).as_nanos() % period.as_nanos()) as u64);
            self.insert(id, now - late + period, timer.clone());
        }
        Some((id, timer))
    }

    pub(super) fn pack_page(&self, page: u64) -> Vec<u8> {
        let (ids, mut out) = (ids_on(page), Vec::new());
        for (&id, (due, timer)) in self.by_id.range(*ids.start() as i64..=*ids.end() as i64) {
            (id, *due, timer.period).write(&mut out);
            timer.function.write(&mut out);
            timer.data.write(&mut out);
        }
        out
    }

    pub(super) fn unpack_page(&mut self, page: &[u8]) -> Result<(), Unreadable> {
        let mut from = Reader::new(page);
        while !from.is_empty() {
            let (id, due, period) = from.take()?;
            if !(1..=self.last_id).contains(&id)
                || self.by_id.contains_key(&id)
                || period == Some(Duration::ZERO)
            {
                return Err(Unreadable::because("a timer makes no sense"));
            }
            self.insert(id, due, Timer { function: from.take()?, data: read_local(&mut from)?, period });
        }
        Ok(())
    }

    fn insert(&mut self, id: i64, due: Duration, timer: Timer) {
        self.unsaved.note(page_of(id as u64));
        self.data_bytes += timer.data.size();
        self.by_due.insert((due, id));
        self.by_id.insert(id, (due, timer));
    }

    fn remove(&mut self, id: i64) -> Option<Timer> {
        let (due, timer) = self.by_id.remove(&id)?;
        self.unsaved.note(page_of(id as u64));
        self.by_due.remove(&(due, id));
        self.data_bytes -= timer.data.size();
        Some(timer)
    }
}
