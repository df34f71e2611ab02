//! What a transport's heartbeats prove of a client that never acknowledges.
//!
//! An answer shows that all before the question has reached the client's machine. Its program may still
//! be some way behind, so the proof is acted on only once it is old.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::Instant;

pub(super) const PROOF_AGE: Duration = Duration::from_secs(30);

/// Every number is a count of the login's messages.
#[derive(Default)]
pub(super) struct Receipts {
    /// Taken by the transport.
    pub written: u64,
    asked: u64,
    proven: u64,
    young: VecDeque<(Instant, u64)>,
}

impl Receipts {
    pub fn ask(&mut self) {
        self.asked = self.written;
    }

    /// Gives a count that can now be taken as read.
    pub fn answer(&mut self, now: Instant) -> Option<u64> {
        if self.asked > self.proven {
            self.proven = self.asked;
            self.young.push_back((now, self.asked));
        }
        let old = std::iter::from_fn(|| self.young.pop_front_if(|(time, _)| now - *time >= PROOF_AGE));
        old.last().map(|(_, count)| count)
    }
}
