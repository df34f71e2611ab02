//! How a room learns, without a clock of its own, that a handler has run for too long.

use std::time::Duration;

use crate::extension::Version;

/// Meters one handler call at a time.
pub trait Budget: Send {
    /// Starts the meter. `false` means that this handler has overrun too often to run just now.
    fn start(&mut self, version: Version, handler: &str, limit: Duration) -> bool;

    /// Asked very often while a script runs, so it must be cheap.
    fn is_spent(&mut self) -> bool;

    /// Stops the meter. `overran` is true if the handler was cut short for time or memory.
    fn finish(&mut self, overran: bool);
}
