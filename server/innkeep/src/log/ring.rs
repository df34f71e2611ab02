//! The newest records, kept in memory so that following the log reads no file.

use std::collections::VecDeque;
use std::sync::Arc;

use super::record::Record;

/// Past this, the oldest record makes way.
const RING_RECORDS: usize = 5000;

pub(super) struct Ring {
    records: VecDeque<Arc<Record>>,
    /// Holds every record after this `seq`.
    floor: u64,
}

impl Ring {
    pub fn after(floor: u64) -> Self {
        Self { records: VecDeque::new(), floor }
    }

    pub fn floor(&self) -> u64 {
        self.floor
    }

    pub fn newest(&self) -> u64 {
        self.records.back().map_or(self.floor, |record| record.seq)
    }

    pub fn push(&mut self, record: Arc<Record>) {
        if self.records.len() == RING_RECORDS {
            self.floor = self.records.pop_front().map_or(self.floor, |oldest| oldest.seq);
        }
        self.records.push_back(record);
    }

    pub fn between(&self, after: u64, before: u64) -> Vec<Arc<Record>> {
        let start = self.records.partition_point(|record| record.seq <= after);
        self.records.range(start..).take_while(|record| record.seq < before).cloned().collect()
    }
}
