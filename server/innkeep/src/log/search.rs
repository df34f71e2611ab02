//! Reads a stretch of the log, from memory and on through the files, for a bounded time.

use std::io;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use super::Logs;
use super::archive::Archive;
use super::filter::{Filter, Sieve};
use super::lines::Line;
use super::record::{Record, Stamp, spell_time};

const MAX_SEARCH_TIME: Duration = Duration::from_millis(200);
/// The clock is read once in this many lines.
const LINES_PER_LOOK: usize = 256;
/// The messages of one answer.
const MAX_MESSAGE_BYTES: usize = 2 << 20;

#[derive(Clone, Default)]
pub struct Search {
    pub filter: Filter,
    /// Bounds on `seq`, both exclusive.
    pub after: Option<u64>,
    pub before: Option<u64>,
    pub since: Option<Timestamp>,
    /// Exclusive.
    pub until: Option<Timestamp>,
    /// The end at which the search starts, and so which matches come if there are too many.
    pub oldest_first: bool,
    pub limit: usize,
}

/// A stretch of the log.
#[derive(Serialize, ToSchema)]
#[schema(as = LogStretch)]
pub struct Stretch {
    /// Oldest first.
    pub records: Vec<Record>,
    /// Pass this as `after` for what follows these records.
    pub cursor: u64,
    /// Absent if the search reached the end of its range. A tail that gets this has skipped lines.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub stopped_at: Option<Stop>,
}

/// The last line that a search looked at.
#[derive(Clone, Default, Serialize, ToSchema)]
#[schema(as = LogStop)]
pub struct Stop {
    /// To go on, pass this as `before`, or with `oldest_first` as `after`.
    pub seq: u64,
    #[schema(format = DateTime)]
    pub time: String,
}

impl Logs {
    /// Blocks, if the range reaches back past what is in memory.
    pub fn read(&self, search: &Search) -> io::Result<Stretch> {
        self.read_within(search, MAX_SEARCH_TIME)
    }

    pub(super) fn read_within(&self, search: &Search, time: Duration) -> io::Result<Stretch> {
        // Searching happens outside the lock, which every thread that logs needs.
        let ring = self.0.ring.lock();
        let (after, before) =
            (search.after.unwrap_or(0), search.before.unwrap_or(u64::MAX).min(ring.newest() + 1));
        let (recent, floor) = (ring.between(after, before), ring.floor());
        drop(ring);

        let (since, until) = (search.since.map(spell_time), search.until.map(spell_time));
        let range = Range { after, before, since: since.as_deref(), until: until.as_deref() };
        let on_disk = Range { before: before.min(floor + 1), ..range };
        let archive = || (after < floor).then(|| Archive::open(&self.0.folder)).transpose();
        let mut scan = Scan::new(search, range, time);
        let end = if search.oldest_first {
            let visit = |line: Line| match on_disk.is_too_new(line.stamp) {
                true => ControlFlow::Break(None),
                false => scan.line(&line).map_break(Some),
            };
            let end =
                archive()?.map(|files| files.forwards(|stamp| range.is_too_old(stamp), visit)).transpose()?;
            let end = end.flatten().flatten();
            end.or_else(|| recent.iter().try_for_each(|record| scan.record(record)).break_value())
        } else if let ControlFlow::Break(end) = recent.iter().rev().try_for_each(|record| scan.record(record))
        {
            Some(end)
        } else {
            let search =
                |files: Archive| files.backwards(|stamp| !on_disk.is_too_new(stamp), |line| scan.line(&line));
            archive()?.map(search).transpose()?.flatten()
        };

        let Scan { mut records, last, .. } = scan;
        let stopped_at = last.filter(|_| end == Some(End::Enough));
        let cursor = stopped_at
            .as_ref()
            .filter(|_| search.oldest_first)
            .map_or(before.saturating_sub(1), |stop| stop.seq);
        if !search.oldest_first {
            records.reverse();
        }
        Ok(Stretch { records, cursor, stopped_at })
    }
}

#[derive(Clone, Copy)]
struct Range<'a> {
    after: u64,
    before: u64,
    since: Option<&'a str>,
    until: Option<&'a str>,
}

impl Range<'_> {
    fn is_too_old(&self, stamp: Stamp) -> bool {
        stamp.seq <= self.after || self.since.is_some_and(|since| stamp.time < since)
    }

    fn is_too_new(&self, stamp: Stamp) -> bool {
        stamp.seq >= self.before || self.until.is_some_and(|until| stamp.time >= until)
    }
}

#[derive(PartialEq)]
enum End {
    OfRange,
    Enough,
}

struct Scan<'a> {
    search: &'a Search,
    sieve: Sieve<'a>,
    range: Range<'a>,
    deadline: Instant,
    lines: usize,
    last: Option<Stop>,
    records: Vec<Record>,
    message_bytes: usize,
}

impl<'a> Scan<'a> {
    fn new(search: &'a Search, range: Range<'a>, time: Duration) -> Self {
        let (sieve, deadline) = (search.filter.sieve(), Instant::now() + time);
        Self { search, sieve, range, deadline, lines: 0, last: None, records: Vec::new(), message_bytes: 0 }
    }

    fn record(&mut self, record: &Record) -> ControlFlow<End> {
        self.look(record.stamp(), |sieve| sieve.passes(record).then(|| record.clone()))
    }

    fn line(&mut self, line: &Line) -> ControlFlow<End> {
        self.look(line.stamp, |sieve| {
            let record =
                sieve.may_pass(line.level, line.json).then(|| serde_json::from_slice(line.json).ok())?;
            record.filter(|record| sieve.passes(record))
        })
    }

    fn look(
        &mut self,
        stamp: Stamp,
        matching: impl FnOnce(&mut Sieve) -> Option<Record>,
    ) -> ControlFlow<End> {
        let (is_too_old, is_too_new, last) =
            (self.range.is_too_old(stamp), self.range.is_too_new(stamp), self.last.as_ref());
        let (is_over, is_early, is_repeat) = match self.search.oldest_first {
            true => (is_too_new, is_too_old, last.is_some_and(|last| stamp.seq <= last.seq)),
            false => (is_too_old, is_too_new, last.is_some_and(|last| stamp.seq >= last.seq)),
        };
        if is_over {
            return ControlFlow::Break(End::OfRange);
        }
        if is_early || is_repeat {
            return ControlFlow::Continue(());
        }
        self.lines += 1;
        if self.lines.is_multiple_of(LINES_PER_LOOK) && Instant::now() >= self.deadline {
            return ControlFlow::Break(End::Enough);
        }
        if let Some(record) = matching(&mut self.sieve) {
            if self.records.len() == self.search.limit || self.message_bytes > MAX_MESSAGE_BYTES {
                return ControlFlow::Break(End::Enough);
            }
            self.message_bytes += record.message.len();
            self.records.push(record);
        }
        let last = self.last.get_or_insert_default();
        last.seq = stamp.seq;
        stamp.time.clone_into(&mut last.time);
        ControlFlow::Continue(())
    }
}
