//! A zone's limits on those who have no login to be limited by.

use std::collections::HashMap;
use std::time::Duration;

use innkeep_core::bucket::Bucket;
use innkeep_core::community::address::Network;
use innkeep_core::config::ZoneConfig;
use innkeep_core::refusal::{Code, Refusal};
use parking_lot::Mutex;
use tokio::time::Instant;

const MIN_BUCKETS_TO_SWEEP: usize = 1024;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Limit {
    Attempts(Network),
    Registrations(Network),
    /// By an account's folded name, or its id.
    WrongPasswords(String),
    Web(Network),
}

pub struct Throttle {
    started: Instant,
    buckets: Mutex<Buckets>,
}

#[derive(Default)]
struct Buckets {
    /// Each with when it is sure to be as new.
    by_limit: HashMap<Limit, (Bucket, Duration)>,
    /// So many were left by the last sweep.
    kept: usize,
}

impl Limit {
    /// So many at once, which are earned back in so many seconds; and of what.
    fn quota(&self, config: &ZoneConfig) -> (u32, u64, &'static str) {
        match self {
            Self::Attempts(_) => (config.accounts.attempts_per_minute.0, 60, "logins from this address"),
            Self::Registrations(_) => {
                (config.accounts.registrations_per_hour.0, 3600, "new accounts from this address")
            }
            Self::WrongPasswords(_) => (10, 300, "wrong passwords for this name"),
            Self::Web(_) => (2 * config.web.requests_per_second.0, 2, "requests from this address"),
        }
    }
}

impl Default for Throttle {
    fn default() -> Self {
        Self { started: Instant::now(), buckets: Mutex::default() }
    }
}

impl Throttle {
    pub fn take(&self, limit: Limit, config: &ZoneConfig) -> Result<(), Refusal> {
        if let Limit::Attempts(network) | Limit::Registrations(network) | Limit::Web(network) = limit
            && network.unless_exempt(&config.moderation).is_none()
        {
            return Ok(());
        }
        let ((burst, seconds, noun), now) = (limit.quota(config), self.started.elapsed());
        let Buckets { by_limit, kept } = &mut *self.buckets.lock();
        if by_limit.len() >= MIN_BUCKETS_TO_SWEEP.max(2 * *kept) {
            by_limit.retain(|_, (_, rested_at)| *rested_at > now);
            *kept = by_limit.len();
        }
        let (bucket, rested_at) = by_limit.entry(limit).or_default();
        *rested_at = now + Duration::from_secs(seconds);
        let passes = bucket.take(now, f64::from(burst) / seconds as f64, burst.into());
        passes
            .then_some(())
            .ok_or_else(|| Code::RATE_LIMITED.because(format!("too many {noun}; try again later")))
    }

    pub fn give_back(&self, limit: &Limit) {
        self.buckets.lock().by_limit.get_mut(limit).into_iter().for_each(|(bucket, _)| bucket.give_back());
    }
}
