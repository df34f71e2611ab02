//! How a room learns, without a clock of its own, that a handler has run for too long.

use std::time::Duration;

use crate::extension::Version;
use crate::id::UserId;

/// The handlers that get no second chance, and in which games save. They are never skipped, and they
/// win a deadlock in the store.
pub const LAST_RITES: [&str; 3] = ["on_leave", "on_close", "on_logout"];

/// Meters one handler call at a time.
pub trait Budget: Send {
    /// Starts the meter. `false` means that this handler has overrun too often to run just now.
    /// `user` is whose input it handles, so that one player's overruns do not shut out the others.
    fn start(&mut self, version: Version, handler: &str, user: Option<UserId>, limit: Duration) -> bool;

    /// Asked very often while a script runs, so it must be cheap.
    fn is_spent(&mut self) -> bool;

    /// Stops the meter. `overran` is true if the handler was cut short for time or memory. Gives
    /// the time that it took, which is only ever reported.
    fn finish(&mut self, overran: bool) -> Duration;
}
