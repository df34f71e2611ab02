//! A zone's running time, from which every room's time is read. It stands still while the server is down.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use innkeep_core::config::Name;
use innkeep_core::protocol::{Event, LeaveReason};
use innkeep_core::refusal::Code;
use innkeep_core::snapshot::Header;
use innkeep_core::store::StoreError;
use innkeep_core::value::Value;
use innkeep_store::Database;
use tokio::time::{Instant, MissedTickBehavior, interval_at, sleep_until};

use super::Zone;

/// How much time a crash can take from a room that has not changed meanwhile, and so has not saved.
const KEEP_EVERY: Duration = Duration::from_secs(4);
/// Far enough to be never, and near enough for an `Instant` to hold.
const MAX_WAIT: Duration = Duration::from_secs(30 * 365 * 24 * 3600);

pub(super) struct Clock {
    started: Instant,
    at_start: Duration,
    stopped_at: OnceLock<Duration>,
}

fn record_of(zone: &Name) -> String {
    format!("zones/clock/{zone}")
}

impl Clock {
    /// Goes on from its record, or from the newest snapshot if that is later.
    pub fn resume(database: &Database, zone: &Name, headers: &[Header]) -> Result<Self, StoreError> {
        let micros = database.record(&record_of(zone))?.as_i64().unwrap_or(0);
        let saved = headers.iter().map(|header| header.epoch.saturating_add(header.saved_at.room));
        let at_start = saved.fold(Duration::from_micros(micros.unsigned_abs()), Duration::max);
        Ok(Self { started: Instant::now(), at_start, stopped_at: OnceLock::new() })
    }

    pub fn now(&self) -> Duration {
        self.stopped_at.get().copied().unwrap_or_else(|| self.at_start + self.started.elapsed())
    }

    /// When it will read `time`, unless it is stopped first.
    pub fn instant_of(&self, time: Duration) -> Instant {
        self.started + time.saturating_sub(self.at_start).min(MAX_WAIT)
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
        let state = &mut *self.lock();
        let Some(limit) = state.directory.plan().config.idle_seconds.filter(|_| !self.clock.is_stopped())
        else {
            return;
        };
        for (&user, _) in state.peers.iter().filter(|(_, peer)| peer.count_quiet_second() > limit.0) {
            let bye = Code::IDLE.because(format!("you have done nothing for {} s", limit.0));
            state.directory.logout(user, LeaveReason::Idle, Some(Event::Bye(bye)));
        }
        self.carry_out_orders(state);
    }

    /// A store that fails is reported by everything else that uses it.
    async fn save_clock(&self) {
        let (database, key) = (self.facilities.database.clone(), record_of(&self.name));
        let micros = Value::Int(self.clock.now().as_micros() as i64);
        tokio::task::spawn_blocking(move || database.put_record(&key, &micros)).await.ok();
    }
}
