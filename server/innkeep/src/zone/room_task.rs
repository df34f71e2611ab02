//! A room's task: it opens or restores the room, and then waits for mail, the time and the disk.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use innkeep_core::replay::Recorded;
use innkeep_core::room::{Comeback, Opening, RestoreError};
use innkeep_core::snapshot::Header;
use tokio::time::{Instant, sleep};
use tokio_util::task::task_tracker::TaskTrackerToken;
use tracing::error;

use super::driver::Driver;
use super::mailbox::{self, Inbox};
use super::{Mailbox, RoomKey, Zone};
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
    // A relay room never runs a script, and is cheapest on the threads that have its sockets.
    let is_relay = !is_zone && setup.config.extension.is_none();
    let runtime = if is_relay { &zone.facilities.network } else { &zone.facilities.scripts };
    zone.room_tasks.spawn_on(run(zone.clone(), beginning, inbox), runtime);
    mailbox
}

async fn run(zone: Arc<Zone>, beginning: Beginning, mut inbox: Inbox) {
    // The network threads keep time, since a script thread may be too busy to.
    let mut alarm = {
        let _network = zone.facilities.network.enter();
        Box::pin(sleep(REOPEN_PAUSE))
    };
    if let Beginning::Open { again: true, .. } = beginning {
        alarm.as_mut().await;
    }
    let Some((mut driver, mut room)) = begin(&zone, beginning, &mut inbox) else { return };
    inbox.show_version(room.extension().map(|extension| extension.version));
    let mut durable = zone.facilities.database.durable();

    while !zone.is_halted() {
        driver.collect(&mut room, &mut durable, &inbox);
        if driver.has_ended {
            break;
        }
        let may_run = driver.may_run();
        let wake_at = driver.next_wake(&room).filter(|_| may_run);
        let wait = wake_at.map(|time| time.saturating_duration_since(Instant::now()));
        let mail = if wait == Some(Duration::ZERO) {
            tokio::task::yield_now().await;
            inbox.try_next()
        } else {
            wake_at.into_iter().for_each(|time| alarm.as_mut().reset(time));
            let wakes_soon = wait.is_some_and(|wait| wait <= MAX_INPUT_WAIT);
            tokio::select! {
                biased;
                Ok(()) = durable.changed(), if driver.waits_for_disk() => continue,
                Some(mail) = inbox.next(wakes_soon), if may_run => Some(mail),
                () = &mut alarm, if wake_at.is_some() => inbox.try_next(),
                else => break,
            }
        };
        let used_whole_turn =
            catch_unwind(AssertUnwindSafe(|| driver.take_turn(&mut room, mail, &mut inbox)));
        match used_whole_turn {
            Ok(false) => {}
            Ok(true) => {
                driver.collect(&mut room, &mut durable, &inbox);
                tokio::task::yield_now().await;
            }
            Err(_) => driver.abandon(&mut room),
        }
    }
    driver.turn_away(&mut inbox);
    if driver.is_left_on_disk {
        alarm.as_mut().reset(Instant::now() + REOPEN_PAUSE);
        alarm.await;
        zone.direct(|directory| directory.wake(driver.id));
    }
}

fn begin(zone: &Arc<Zone>, beginning: Beginning, inbox: &mut Inbox) -> Option<(Driver, Recorded)> {
    match beginning {
        _ if zone.is_halted() => None,
        Beginning::Open { opening, .. } => Some(open(zone, *opening)),
        Beginning::Restore { header, comeback, token: _token } => restore(zone, *header, *comeback, inbox),
    }
}

fn open(zone: &Arc<Zone>, opening: Opening) -> (Driver, Recorded) {
    let mut driver =
        Driver::new(zone.clone(), opening.id, opening.name.clone(), &opening.setup, opening.epoch);
    let (store, budget) = (zone.facilities.database.store(&zone.name), zone.budget());
    let room = Recorded::open(opening, store, budget, rand::random(), driver.now(), zone.archive.clone());
    (driver, room)
}

/// If it gives no room, it has told the directory why.
fn restore(
    zone: &Arc<Zone>,
    header: Header,
    comeback: Comeback,
    inbox: &mut Inbox,
) -> Option<(Driver, Recorded)> {
    let (id, facilities) = (header.id, &zone.facilities);
    let mut driver = Driver::new(zone.clone(), id, header.name.clone(), &comeback.setup, comeback.epoch);
    // The lock is free only once all the seats that came with the order are there.
    driver.peers = zone.state.lock().seated.remove(&id).unwrap_or_default();
    driver.time = header.saved_at.room;

    let (store, budget, now) = (facilities.database.store(&zone.name), zone.budget(), driver.now());
    let restored = facilities.database.room_parts(&zone.name, id).map(|parts| {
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
            zone.direct(|directory| directory.strand(header, cause));
        }
        None => zone.direct(|directory| directory.lose(id)),
    }
    // The fix may have come while the old script was being tried.
    if driver.turn_away(inbox) {
        zone.direct(|directory| directory.wake(id));
    }
    None
}

impl Zone {
    fn budget(&self) -> Box<CpuBudget> {
        CpuBudget::new(self.facilities.throttle.clone()).into()
    }
}
