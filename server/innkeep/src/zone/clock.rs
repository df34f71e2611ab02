//! A zone's running time, from which every room's time is read. It stands still while the server is down.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use innkeep_core::config::Name;
use innkeep_core::snapshot::Header;
use innkeep_core::store::StoreError;
use innkeep_core::value::Value;
use innkeep_store::Database;
use tokio::time::{Instant, MissedTickBehavior, interval_at, sleep_until};

use super::{Errand, Zone};

/// How much time a crash can take from a room that has not changed meanwhile, and so has not saved.
const KEEP_EVERY: Duration = Duration::from_secs(4);
/// Far enough to be never, and near enough for an `Instant` to hold.
const MAX_WAIT: Duration = Duration::from_secs(30 * 365 * 24 * 3600);

pub(super) struct Clock {
    started: Instant,
    /// What it read then, in nanoseconds.
    at_start: AtomicU64,
    stopped_at: OnceLock<Duration>,
}

fn record_of(zone: &Name) -> String {
    format!("zones/clock/{zone}")
}

impl Clock {
    pub fn new() -> Self {
        Self { started: Instant::now(), at_start: 0.into(), stopped_at: OnceLock::new() }
    }

    /// Where it goes on from: its record, or the newest snapshot if that is later.
    pub fn saved_time(database: &Database, zone: &Name, headers: &[Header]) -> Result<Duration, StoreError> {
        let micros = database.record(&record_of(zone))?.as_i64().unwrap_or(0);
        let saved = headers.iter().map(|header| header.epoch.saturating_add(header.saved_at.room));
        Ok(saved.fold(Duration::from_micros(micros.unsigned_abs()), Duration::max))
    }

    /// It never goes back, so the nodes of a cluster all follow the fastest.
    pub fn catch_up(&self, time: Duration) {
        self.at_start
            .fetch_max(time.saturating_sub(self.started.elapsed()).as_nanos() as u64, Ordering::Relaxed);
    }

    fn at_start(&self) -> Duration {
        Duration::from_nanos(self.at_start.load(Ordering::Relaxed))
    }

    pub fn now(&self) -> Duration {
        self.stopped_at.get().copied().unwrap_or_else(|| self.at_start() + self.started.elapsed())
    }

    /// When it will read `time`, unless it is stopped first.
    pub fn instant_of(&self, time: Duration) -> Instant {
        self.started + time.saturating_sub(self.at_start()).min(MAX_WAIT)
    }

    pub fn stop(&self) {
        self.stopped_at.set(self.now()).ok();
    }

    pub fn is_stopped(&self) -> bool {
        self.stopped_at.get().is_some()
    }
}

impl Zone {
    /// Sounds the directory's alarms, ends idle logins and keeps the clock on disk, until the zone ends.
    pub(super) async fn keep_time(self: Arc<Self>) {
        let mut keeping = interval_at(Instant::now() + KEEP_EVERY, KEEP_EVERY);
        keeping.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut sweeping = interval_at(Instant::now(), Duration::from_secs(1));
        sweeping.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            let alarm = self.state.lock().alarm;
            let ends_idlers = self.config().idle_seconds.is_some();
            tokio::select! {
                () = sleep_until(self.clock.instant_of(alarm.unwrap_or_default())), if alarm.is_some() => {
                    self.direct(|directory| directory.wake_due(self.clock.now()));
                }
                () = self.alarm_changed.notified() => {}
                _ = sweeping.tick(), if ends_idlers => self.end_idle_logins(),
                _ = keeping.tick() => {
                    if self.state.lock().directory.has_persistent_rooms() {
                        self.save_clock().await;
                    }
                }
                () = self.ending.cancelled() => return self.save_clock().await,
            }
        }
    }

    /// For once a second.
    fn end_idle_logins(self: &Arc<Self>) {
        let Some(limit) = self.config().idle_seconds.filter(|_| !self.clock.is_stopped()) else { return };
        let logins: Vec<_> = match self.cluster() {
            None => self.state.lock().peers.clone().into_iter().collect(),
            Some(cluster) => {
                let ours = cluster.logins.residents().into_iter().filter(|peer| peer.is_of(self));
                ours.filter_map(|peer| Some((peer.login_in_cluster()?.1, peer))).collect()
            }
        };
        for (user, peer) in logins.iter().filter(|(_, peer)| peer.count_quiet_second() > limit.0) {
            self.run(*user, peer, Errand::Idle(limit.0)).ok();
        }
    }

    /// A store that fails is reported by everything else that uses it.
    async fn save_clock(&self) {
        if !self.state.lock().leads {
            return;
        }
        let (database, key) = (self.facilities.database.clone(), record_of(&self.name));
        let micros = Value::Int(self.clock.now().as_micros() as i64);
        tokio::task::spawn_blocking(move || database.put_record(&key, &micros)).await.ok();
    }
}
