//! Real time, as the core takes it.

use std::time::{Duration, UNIX_EPOCH};

/// Since 1970.
pub fn utc() -> Duration {
    UNIX_EPOCH.elapsed().unwrap_or_default()
}
