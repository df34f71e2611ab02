//! A room's task: it opens or restores the room, and then waits for mail, the time and the disk.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use innkeep_core::replay::Recorded;
use innkeep_core::room::{Comeback, Opening, RestoreError};
use innkeep_core::snapshot::{Header, Parts};
use innkeep_store::{Durable, Holding};
use tokio::runtime::Handle;
use tokio::sync::watch;
use tokio::task::{spawn_blocking, yield_now};
use tokio::time::{Instant, Sleep, sleep};
use tokio_util::task::task_tracker::TaskTrackerToken;
use tracing::error;

use super::driver::Driver;
use super::mailbox::{self, Inbox};
use super::placement::{Placement, Threads, Wary, exile_threads};
use super::{Mail, Mailbox, RoomKey, Tiding, Zone};
use crate::budget::CpuBudget;

/// So that a room which ends as soon as it begins does not spin.
const REOPEN_PAUSE: Duration = Duration::from_millis(250);
/// Inputs wait unread for no longer than the room would hold back its refusal of one: see [`mailbox`].
const MAX_INPUT_WAIT: Duration = Duration::from_millis(50);

pub(super) enum Beginning {
    Open {
        opening: Box<Opening>,
        again: bool,
    },
    /// The token is held until the room is back.
    Restore {
        header: Box<Header>,
        comeback: Box<Comeback>,
        token: TaskTrackerToken,
    },
}

pub(super) fn spawn(zone: Arc<Zone>, beginning: Beginning) -> Mailbox {
    let (is_zone, setup, epoch) = match &beginning {
        Beginning::Open { opening, .. } => (opening.is_zone, &opening.setup, opening.epoch),
        Beginning::Restore { header, comeback, .. } => (header.is_zone, &comeback.setup, comeback.epoch),
    };
    let (mailbox, inbox) = mailbox::new(zone.time_of(epoch));
    let is_relay = !is_zone && setup.config.extension.is_none();
    let threads = if is_relay { Threads::Network } else { Threads::Script };
    zone.room_tasks.spawn_on(start(zone.clone(), beginning, inbox, threads), zone.runtime(threads));
    mailbox
}

async fn start(zone: Arc<Zone>, beginning: Beginning, mut inbox: Inbox, threads: Threads) {
    // The network threads keep time, since a script thread may be too busy to.
    let mut alarm = {
        let _network = zone.facilities.network.enter();
        Box::pin(sleep(REOPEN_PAUSE))
    };
    if let Beginning::Open { again: true, .. } = beginning {
        alarm.as_mut().await;
    }
    let (ownership, parts) = take_possession(&zone, &beginning, &mut alarm).await;
    wait_for_lease(&zone, &mut alarm).await;
    let Some((driver, room)) = begin(&zone, beginning, parts, &mut inbox) else { return };
    inbox.show_version(room.extension().map(|extension| extension.version));
    let (durable, placement) = (zone.facilities.database.durable(), Placement::new(threads));
    let mut task =
        Box::new(Task { zone, room, driver, inbox, alarm, durable, placement, _ownership: ownership });
    task.collect();
    task.move_to(threads);
}

/// In a cluster, makes this node the owner of a room that is stored, and reads its parts. A room that is to be
/// restored waits for that, however long its last owner or Valkey takes.
async fn take_possession(
    zone: &Arc<Zone>,
    beginning: &Beginning,
    alarm: &mut Pin<Box<Sleep>>,
) -> (Option<Holding>, Option<Parts>) {
    let (room, is_new) = match beginning {
        _ if zone.cluster().is_none() => return (None, None),
        Beginning::Open { opening, .. } if opening.setup.config.persistent || opening.is_zone => {
            (opening.id, true)
        }
        Beginning::Open { .. } => return (None, None),
        Beginning::Restore { header, .. } => (header.id, false),
    };
    while !zone.is_halted() {
        let (database, name) = (zone.facilities.database.clone(), zone.name.clone());
        let take = move || {
            let ownership = database.own_room(&name, room).ok()?;
            Some((Some(ownership), if is_new { None } else { Some(database.room_parts(&name, room).ok()?) }))
        };
        match spawn_blocking(take).await.ok().flatten() {
            Some(possession) => return possession,
            // No other node knows of it.
            None if is_new => break,
            None => pause(alarm).await,
        }
    }
    (None, None)
}

/// Once the node's lease has run out, another may have been given the room.
async fn wait_for_lease(zone: &Zone, alarm: &mut Pin<Box<Sleep>>) {
    while !zone.facilities.holds_lease() && !zone.is_halted() {
        pause(alarm).await;
    }
}

async fn pause(alarm: &mut Pin<Box<Sleep>>) {
    alarm.as_mut().reset(Instant::now() + REOPEN_PAUSE);
    alarm.as_mut().await;
}

/// A running room, which moves between threads as [`Placement`] has it.
struct Task {
    zone: Arc<Zone>,
    room: Recorded,
    driver: Driver,
    inbox: Inbox,
    alarm: Pin<Box<Sleep>>,
    durable: watch::Receiver<Durable>,
    placement: Placement,
    _ownership: Option<Holding>,
}

/// Why a wait has ended.
enum Cause {
    Disk,
    /// Without mail, it is the time.
    Turn(Option<Mail>),
}

impl Task {
    fn move_to(mut self: Box<Self>, threads: Threads) {
        self.placement.threads = threads;
        let zone = self.zone.clone();
        zone.room_tasks.spawn_on(self.run(), zone.runtime(threads));
    }

    async fn run(mut self: Box<Self>) {
        while !self.zone.is_halted() && !self.driver.has_ended {
            let cause = self.wait().await;
            wait_for_lease(&self.zone, &mut self.alarm).await;
            let mail = match cause {
                _ if self.zone.is_halted() && self.zone.cluster().is_some() => break,
                Some(Cause::Turn(mail)) => mail,
                Some(Cause::Disk) => {
                    self.collect();
                    continue;
                }
                None => break,
            };
            if mail.as_ref().is_some_and(Mail::is_heavy) {
                self.placement.begin_probation();
            }
            let threads = if self.zone.has_own_script_threads() {
                self.placement.wanted(&self.room)
            } else {
                Threads::Script
            };
            if threads != self.placement.threads {
                self.inbox.put_back(mail);
                return self.move_to(threads);
            }
            if self.take_turn(mail) {
                yield_now().await;
            }
        }
        self.driver.turn_away(&mut self.inbox);
        if self.driver.is_left_on_disk {
            pause(&mut self.alarm).await;
            self.zone.tell_directory(self.driver.id, Tiding::Wake);
        }
    }

    /// `None` if nothing can come any more.
    async fn wait(&mut self) -> Option<Cause> {
        let Self { room, driver, inbox, alarm, durable, .. } = self;
        let may_run = driver.may_run();
        let wake_at = driver.next_wake(room).filter(|_| may_run);
        let wait = wake_at.map(|time| time.saturating_duration_since(Instant::now()));
        if wait == Some(Duration::ZERO) {
            yield_now().await;
            return Some(Cause::Turn(inbox.try_next()));
        }
        wake_at.into_iter().for_each(|time| alarm.as_mut().reset(time));
        let wakes_soon = wait.is_some_and(|wait| wait <= MAX_INPUT_WAIT);
        tokio::select! {
            biased;
            Ok(()) = durable.changed(), if driver.waits_for_disk() => Some(Cause::Disk),
            Some(mail) = inbox.next(wakes_soon), if may_run => Some(Cause::Turn(Some(mail))),
            () = alarm, if wake_at.is_some() => Some(Cause::Turn(inbox.try_next())),
            else => None,
        }
    }

    /// Returns whether it has used a whole turn.
    fn take_turn(&mut self, mail: Option<Mail>) -> bool {
        let Self { zone, room, driver, inbox, durable, placement, .. } = self;
        placement.watch(|| {
            let outcome = catch_unwind(AssertUnwindSafe(|| driver.take_turn(room, mail, inbox)));
            let used_whole_turn = outcome.unwrap_or_else(|_| {
                driver.abandon(room);
                false
            });
            if !zone.is_halted() {
                driver.collect(room, durable, inbox);
            }
            used_whole_turn
        })
    }

    fn collect(&mut self) {
        if !self.zone.is_halted() {
            self.driver.collect(&mut self.room, &mut self.durable, &self.inbox);
        }
    }
}

fn begin(
    zone: &Arc<Zone>,
    beginning: Beginning,
    parts: Option<Parts>,
    inbox: &mut Inbox,
) -> Option<(Driver, Recorded)> {
    match beginning {
        _ if zone.is_halted() => None,
        Beginning::Open { opening, .. } => Some(open(zone, *opening)),
        Beginning::Restore { header, comeback, token: _token } => {
            restore(zone, *header, *comeback, parts, inbox)
        }
    }
}

fn open(zone: &Arc<Zone>, opening: Opening) -> (Driver, Recorded) {
    let mut driver =
        Driver::new(zone.clone(), opening.id, opening.name.clone(), &opening.setup, opening.epoch);
    let (store, budget) = (zone.store(), zone.budget());
    let room = Recorded::open(opening, store, budget, rand::random(), driver.now(), zone.archive.clone());
    (driver, room)
}

/// If it gives no room, it has told the directory why.
fn restore(
    zone: &Arc<Zone>,
    header: Header,
    comeback: Comeback,
    parts: Option<Parts>,
    inbox: &mut Inbox,
) -> Option<(Driver, Recorded)> {
    let (id, facilities) = (header.id, &zone.facilities);
    let mut driver = Driver::new(zone.clone(), id, header.name.clone(), &comeback.setup, comeback.epoch);
    // The lock is free only once all the seats that came with the order are there.
    driver.peers = zone.state.lock().seated.remove(&id).unwrap_or_default();
    driver.time = header.saved_at.room;

    let (store, budget, now) = (zone.store(), zone.budget(), driver.now());
    let restored = parts.map_or_else(|| facilities.database.room_parts(&zone.name, id), Ok).map(|parts| {
        let archive = zone.archive.clone();
        catch_unwind(AssertUnwindSafe(|| {
            Recorded::restore(&parts, comeback, store, budget, rand::random(), now, archive)
        }))
    });
    let cause = match restored {
        Ok(Ok(Ok(room))) => return Some((driver, room)),
        Ok(Ok(Err(RestoreError::Unreadable(cause)))) => {
            facilities.set_aside(&zone.name, id, &cause).err().map(|error| error.to_string())
        }
        Ok(Ok(Err(error))) => Some(error.to_string()),
        Ok(Err(_)) => Some("a fault in the server".into()),
        Err(error) => Some(error.to_string()),
    };
    driver.has_ended = true;
    match cause {
        Some(cause) => {
            let room = RoomKey::new(&zone.name, id);
            error!(zone = %zone.name, %room, "the room stays on disk, since it cannot be restored: {cause}");
            zone.tell_directory(id, Tiding::Stranded(header.into(), cause));
        }
        None => zone.tell_directory(id, Tiding::Lost),
    }
    // The fix may have come while the old script was being tried.
    if driver.turn_away(inbox) {
        zone.tell_directory(id, Tiding::Wake);
    }
    None
}

impl Zone {
    fn runtime(&self, threads: Threads) -> &Handle {
        match threads {
            Threads::Network => &self.facilities.network,
            Threads::Script => &self.facilities.scripts,
            Threads::Exile => exile_threads().unwrap_or(&self.facilities.scripts),
        }
    }

    /// Not on a virtual clock, where one thread does everything.
    fn has_own_script_threads(&self) -> bool {
        self.facilities.network.id() != self.facilities.scripts.id()
    }

    fn store(&self) -> Box<Wary> {
        Wary::new(self.facilities.database.store(&self.name), self.cluster().is_some()).into()
    }

    fn budget(&self) -> Box<CpuBudget> {
        CpuBudget::new(self.facilities.throttle.clone()).into()
    }
}
