//! Bounds how fast passwords can be guessed, and how much CPU and memory the guessing takes.

use std::net::IpAddr;
use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use governor::clock::Clock;
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use innkeep_core::community::address::Network;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use crate::admin::error::ApiError;

/// Per address. Loopback is not exempt: behind a proxy, everyone comes from there.
const ATTEMPTS_PER_MINUTE: NonZeroU32 = NonZeroU32::new(10).unwrap();
/// Past this many recent addresses, every attempt is refused until some have been quiet for a while.
const MAX_ADDRESSES: usize = 10_000;
const MAX_WAIT: Duration = Duration::from_secs(5);

/// The right to try a password or change an account. Only one exists at a time.
pub(in crate::admin) struct Turn {
    _permit: OwnedSemaphorePermit,
}

pub(super) struct Throttle {
    attempts: DefaultKeyedRateLimiter<Network>,
    hashing: Arc<Semaphore>,
}

impl Throttle {
    pub fn new() -> Self {
        let attempts = RateLimiter::keyed(Quota::per_minute(ATTEMPTS_PER_MINUTE));
        Self { attempts, hashing: Arc::new(Semaphore::new(1)) }
    }

    /// For a guess at a password or a token.
    pub async fn attempt(&self, from: IpAddr) -> Result<Turn, ApiError> {
        self.attempts.retain_recent();
        if self.attempts.len() >= MAX_ADDRESSES {
            return Err(busy());
        }
        self.attempts.check_key(&Network::of(from)).map_err(|refusal| {
            ApiError::rate_limited(refusal.wait_time_from(self.attempts.clock().now()).as_secs() + 1)
        })?;
        self.take_turn().await
    }

    pub async fn take_turn(&self) -> Result<Turn, ApiError> {
        let permit = timeout(MAX_WAIT, self.hashing.clone().acquire_owned()).await;
        permit.ok().and_then(Result::ok).map(|_permit| Turn { _permit }).ok_or_else(busy)
    }
}

fn busy() -> ApiError {
    ApiError::rate_limited(MAX_WAIT.as_secs())
}
