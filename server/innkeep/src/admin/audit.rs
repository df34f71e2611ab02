//! Who changed what, and when. It is kept with the data, apart from the log, so no script can crowd it out.

use std::net::IpAddr;

use innkeep_core::value::Value;
use innkeep_store::Database;
use jiff::Timestamp;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::auth::Caller;
use super::table::convert;

const PREFIX: &str = "admin/audit/1/";
/// Past this, the oldest entry makes way.
const KEPT_ENTRIES: u64 = 100_000;
const MAX_TEXT_BYTES: usize = 1024;
/// One search looks at this many, and says where to go on.
const SEARCHED_ENTRIES: usize = 2000;

#[derive(Deserialize, Serialize, ToSchema)]
pub(super) struct AuditEntry {
    /// From 1, without gaps.
    number: u64,
    #[schema(format = DateTime)]
    time: String,
    /// An account's name, `the admin token` or `the command line`.
    who: String,
    #[schema(value_type = Option<String>, required)]
    address: Option<IpAddr>,
    /// The `operationId` of the route.
    action: String,
    /// For people. It holds no password, script or stored value.
    what: String,
}

#[derive(Serialize, ToSchema)]
pub(super) struct AuditPage {
    /// Newest first.
    entries: Vec<AuditEntry>,
    /// Pass this as `before` to go on; null at the end. A search may have it with few entries or none.
    #[schema(required)]
    next: Option<u64>,
}

/// Every method blocks.
pub(super) struct Audit {
    database: Database,
    newest: Mutex<u64>,
}

impl Audit {
    pub fn open(database: Database) -> anyhow::Result<Self> {
        let audit = Self { database, newest: Mutex::new(0) };
        *audit.newest.lock() = audit.read(None, "", 1)?.entries.first().map_or(0, |entry| entry.number);
        Ok(audit)
    }

    /// The change has been made, so a failure to record it can only be logged.
    pub fn record(&self, caller: &Caller, action: &str, what: &str) {
        let what = &what[..what.floor_char_boundary(MAX_TEXT_BYTES)];
        // Viewers read the log, and `what` may name a key of the store.
        tracing::info!("admin: {action} by {}", caller.name());
        if let Err(error) = self.append(caller, action, what) {
            tracing::error!("the audit log has missed a change: {error:#}");
        }
    }

    fn append(&self, caller: &Caller, action: &str, what: &str) -> anyhow::Result<()> {
        let mut newest = self.newest.lock();
        // In a cluster, a command may have added one.
        while !self.database.record(&key(*newest + 1))?.is_null() {
            *newest += 1;
        }
        let entry = AuditEntry {
            number: *newest + 1,
            time: format!("{:.3}", Timestamp::now()),
            who: caller.name().to_owned(),
            address: caller.address,
            action: action.to_owned(),
            what: what.to_owned(),
        };
        let (added, expired) = (key(entry.number), key(entry.number.saturating_sub(KEPT_ENTRIES)));
        self.database.put_records(&[(&added, &convert(&entry)?), (&expired, &Value::Null)])?;
        *newest = entry.number;
        Ok(())
    }

    /// `text` is sought in who did it and in what they did, whatever its case.
    pub fn read(&self, before: Option<u64>, text: &str, limit: usize) -> anyhow::Result<AuditPage> {
        let text = text.to_lowercase();
        let reach = if text.is_empty() { limit } else { SEARCHED_ENTRIES };
        let records = self.database.records_page(PREFIX, before.map(key).as_deref(), true, reach + 1)?;
        let (mut entries, mut last_seen) = (Vec::new(), None);
        for (seen, (_, record)) in records.iter().enumerate() {
            if entries.len() == limit || seen == reach {
                return Ok(AuditPage { entries, next: last_seen });
            }
            let entry: AuditEntry = convert(record)?;
            last_seen = Some(entry.number);
            if format!("{} {}", entry.who, entry.what).to_lowercase().contains(&text) {
                entries.push(entry);
            }
        }
        Ok(AuditPage { entries, next: None })
    }
}

fn key(number: u64) -> String {
    format!("{PREFIX}{number:020}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_entry_makes_way_and_numbers_go_on_after_reopening() {
        let folder = tempfile::tempdir().unwrap();
        let database = Database::open(folder.path(), 1 << 20).unwrap();
        let audit = Audit::open(database.clone()).unwrap();
        let record = |audit: &Audit| audit.record(&Caller::command_line(), "test", "tested");
        record(&audit);
        record(&audit);
        *audit.newest.lock() = KEPT_ENTRIES - 1;
        record(&audit);

        let audit = Audit::open(database).unwrap();
        record(&audit);
        let numbers: Vec<u64> = audit.read(None, "", 10).unwrap().entries.iter().map(|e| e.number).collect();
        assert_eq!(numbers, [KEPT_ENTRIES + 1, KEPT_ENTRIES, 2]);
    }
}
