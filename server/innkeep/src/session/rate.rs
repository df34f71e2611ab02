//! How often one connection may send.

use std::num::NonZeroU32;

use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};

/// Seconds' worth of messages that may come at once.
const BURST_SECONDS: u32 = 2;
/// Seconds' worth that may be refused one by one. A client that goes on past that is not listening.
const PATIENCE_SECONDS: u32 = 30;

pub enum Verdict {
    Allowed,
    Refused,
    Flooding,
}

pub struct Rate {
    per_second: u32,
    allowed: DefaultDirectRateLimiter,
    refused: DefaultDirectRateLimiter,
}

fn at_least_one(count: u32) -> NonZeroU32 {
    NonZeroU32::new(count).unwrap_or(NonZeroU32::MIN)
}

impl Rate {
    pub fn new(per_second: u32) -> Self {
        let limiter = |seconds: u32| {
            RateLimiter::direct(
                Quota::per_second(at_least_one(per_second)).allow_burst(at_least_one(per_second * seconds)),
            )
        };
        Self { per_second, allowed: limiter(BURST_SECONDS), refused: limiter(PATIENCE_SECONDS) }
    }

    /// `per_second` changes with a login, and with an edit to the zone file.
    pub fn take(&mut self, per_second: u32, messages: usize) -> Verdict {
        if per_second != self.per_second {
            *self = Self::new(per_second);
        }
        let messages = at_least_one(messages.min(per_second as usize) as u32);
        let passes = |limiter: &DefaultDirectRateLimiter| matches!(limiter.check_n(messages), Ok(Ok(())));
        if passes(&self.allowed) {
            Verdict::Allowed
        } else if passes(&self.refused) {
            Verdict::Refused
        } else {
            Verdict::Flooding
        }
    }
}
