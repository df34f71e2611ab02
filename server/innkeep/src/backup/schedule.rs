//! When the next scheduled backup is due. It is told the time, and keeps the last one's in the store.

use innkeep_core::store::StoreError;
use innkeep_core::value::Value;
use innkeep_store::Database;
use jiff::{SignedDuration, Timestamp};

/// In milliseconds since 1970.
const LAST: &str = "backup/1/last-scheduled";
const RETRY_TIME: SignedDuration = SignedDuration::from_mins(10);

pub struct Schedule {
    database: Database,
    last: Option<Timestamp>,
    failed: Option<Timestamp>,
}

impl Schedule {
    pub fn open(database: Database) -> Result<Self, StoreError> {
        let last = database.record(LAST)?.as_i64().and_then(|ms| Timestamp::from_millisecond(ms).ok());
        Ok(Self { database, last, failed: None })
    }

    /// Never before `now`, and `None` with 0 hours. The first is due at once, and so is one whose last
    /// lies ahead because the clock was wrong.
    pub fn next(&self, hours: u32, now: Timestamp) -> Option<Timestamp> {
        let after = |time: Option<Timestamp>, wait| {
            time.filter(|time| *time <= now).map_or(now, |time| now.max(time + wait))
        };
        let interval = SignedDuration::from_hours(hours.into());
        (hours > 0).then(|| after(self.last, interval).max(after(self.failed, RETRY_TIME)))
    }

    pub fn succeeded(&mut self, began: Timestamp) -> Result<(), StoreError> {
        (self.last, self.failed) = (Some(began), None);
        self.database.put_record(LAST, &Value::Int(began.as_millisecond()))
    }

    pub fn failed(&mut self, began: Timestamp) {
        self.failed = Some(began);
    }
}
