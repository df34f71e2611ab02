//! The newest records, kept in memory for readers that follow the log with a cursor.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::Serialize;
use utoipa::ToSchema;

use super::record::{Level, Record};

/// Past this, the oldest record makes way.
const RING_RECORDS: usize = 5000;

#[derive(Clone, Default)]
pub struct Logs(Arc<Mutex<VecDeque<Arc<Record>>>>);

#[derive(Default)]
pub struct Filter {
    /// The least severe level that passes.
    pub level: Level,
    /// Sought in the message and in every field, whatever its case.
    pub text: String,
}

/// A stretch of the log.
#[derive(Serialize, ToSchema)]
#[schema(as = LogTail)]
pub struct Tail {
    /// Oldest first.
    pub records: Vec<Record>,
    /// Pass this as `after` to read on.
    pub cursor: u64,
    /// More records are waiting after `cursor`.
    pub more: bool,
    /// Records after the given cursor may be missing: they have left memory, or the server has restarted.
    pub gap: bool,
}

impl Logs {
    pub(super) fn push(&self, record: Arc<Record>) {
        let mut ring = self.0.lock();
        if ring.len() == RING_RECORDS {
            ring.pop_front();
        }
        ring.push_back(record);
    }

    /// Up to `limit` records that pass `filter`: the first ones `after` a cursor, or without one the newest.
    pub fn read(&self, after: Option<u64>, filter: &Filter, limit: usize) -> Tail {
        // Searching happens outside the lock, which every thread that logs needs.
        let ring = self.0.lock();
        let (oldest, newest) = ring.front().zip(ring.back()).map_or((0, 0), |(a, b)| (a.seq, b.seq));
        let gap = after.is_some_and(|after| after > newest || after + 1 < oldest);
        let start = after.filter(|_| !gap).map_or(0, |after| ring.partition_point(|r| r.seq <= after));
        let unread: Vec<Arc<Record>> = ring.range(start..).cloned().collect();
        drop(ring);

        let text = filter.text.to_lowercase();
        let passes = |record: &&Record| record.level >= filter.level && mentions(record, &text);
        let mut passing = unread.iter().map(Arc::as_ref).filter(passes);
        if after.is_none() {
            let mut records: Vec<Record> = passing.rev().take(limit).cloned().collect();
            records.reverse();
            return Tail { records, cursor: newest, more: false, gap };
        }
        let records: Vec<Record> = passing.by_ref().take(limit).cloned().collect();
        let next = passing.next();
        Tail { records, cursor: next.map_or(newest, |next| next.seq - 1), more: next.is_some(), gap }
    }
}

fn mentions(record: &Record, lowercase: &str) -> bool {
    let fields = record.labels().map(|(_, value)| value).chain(record.file.as_deref());
    lowercase.is_empty()
        || fields.chain([&*record.message]).any(|text| text.to_lowercase().contains(lowercase))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Records 1 to `count`; every tenth is an error in the zone "Arcade".
    fn logs(count: u64) -> Logs {
        let logs = Logs::default();
        for seq in 1..=count {
            let (level, zone) = if seq % 10 == 0 { (Level::Error, "Arcade") } else { (Level::Info, "chat") };
            logs.push(Record { seq, level, zone: Some(zone.into()), ..Record::default() }.into());
        }
        logs
    }

    fn outline(tail: Tail) -> (Vec<u64>, u64, bool, bool) {
        (tail.records.iter().map(|record| record.seq).collect(), tail.cursor, tail.more, tail.gap)
    }

    #[test]
    fn a_cursor_reads_each_match_once() {
        let (logs, errors) = (logs(35), Filter { level: Level::Warn, ..Filter::default() });
        assert_eq!(outline(logs.read(Some(0), &errors, 2)), (vec![10, 20], 29, true, false));
        assert_eq!(outline(logs.read(Some(29), &errors, 2)), (vec![30], 35, false, false));
        assert_eq!(outline(logs.read(Some(35), &errors, 2)), (vec![], 35, false, false));
    }

    #[test]
    fn without_a_cursor_the_newest_matches_come() {
        let arcade = Filter { text: "aRC".into(), ..Filter::default() };
        assert_eq!(outline(logs(35).read(None, &arcade, 2)), (vec![20, 30], 35, false, false));
    }

    #[test]
    fn a_cursor_outside_the_ring_is_told_of_the_gap() {
        let logs = logs(RING_RECORDS as u64 + 7);
        for cursor in [3, u64::MAX] {
            assert_eq!(outline(logs.read(Some(cursor), &Filter::default(), 1)), (vec![8], 8, true, true));
        }
    }
}
