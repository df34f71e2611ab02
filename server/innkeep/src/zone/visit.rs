//! How the admin API reaches a room: by mail, with a short patience, and never more than a few at once.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use innkeep_core::config::Name;
use innkeep_core::directory::{Presence, ZONE_ROOM};
use innkeep_core::id::RoomId;
use innkeep_core::room::{Answer, Intervention, Room};
use innkeep_core::snapshot::codec::Stored;
use innkeep_core::stored_enum;
use tokio::sync::oneshot;
use tokio::time::timeout;

use super::running::State;
use super::{Mailbox, RoomKey, Zone, Zones};
use crate::cluster::Ask;

/// How long a visit may wait for its turn.
const PATIENCE: Duration = Duration::from_millis(1500);

/// It is given the room's time.
type Look = Box<dyn FnOnce(&Room, Duration) + Send>;

pub enum Purpose {
    Look(Look),
    Intervene(Intervention, oneshot::Sender<Answer>),
    /// To keep it from falling asleep for a while.
    Stay(oneshot::Sender<()>),
}

pub struct Visit {
    purpose: Purpose,
    /// By the room as it begins, or by the visitor who gives up: so either it happens, or it never will.
    is_claimed: Arc<AtomicBool>,
}

#[derive(Debug, PartialEq)]
pub enum Unreached {
    /// Nothing was done, and nothing will be.
    Busy,
    Gone,
    Asleep,
    /// It is on disk, and cannot come back.
    Stranded,
}

stored_enum!(Unreached { 0 => Busy, 1 => Gone, 2 => Asleep, 3 => Stranded });

/// A room that was there a moment ago, awake or not.
pub struct Door {
    pub zone: Arc<Zone>,
    pub room: RoomId,
}

impl Visit {
    /// `None` if the visitor has given up.
    pub(super) fn claim(self) -> Option<Purpose> {
        (!self.is_claimed.swap(true, Ordering::Relaxed)).then_some(self.purpose)
    }
}

impl State {
    fn mailbox(&self, room: RoomId) -> Result<Mailbox, Unreached> {
        let listing = self.directory.rooms().get(&room);
        match (self.directory.stranding(room), listing.map(|listing| &listing.presence)) {
            (Some(_), _) => Err(Unreached::Stranded),
            (_, Some(Presence::Asleep(_) | Presence::Drowsy(_))) => Err(Unreached::Asleep),
            _ => self.mailboxes.get(&room).cloned().ok_or(Unreached::Gone),
        }
    }
}

impl Zones {
    pub fn door(&self, key: &RoomKey) -> Option<Door> {
        let door = |zone: Arc<Zone>, room| {
            let is_gone = zone.state.lock().mailbox(room).is_err_and(|why| why == Unreached::Gone);
            (!is_gone).then_some(Door { zone, room })
        };
        match key {
            RoomKey::Room(room) => self.all().into_iter().find_map(|zone| door(zone, *room)),
            RoomKey::ZoneScript(zone) => door(self.get(zone)?, ZONE_ROOM),
        }
    }
}

impl Door {
    /// `look` runs between two of the room's inputs, and so must be quick. It wakes no room.
    pub async fn look<T: Send + 'static>(
        &self,
        look: impl FnOnce(&Room, Duration) -> T + Send + 'static,
    ) -> Result<T, Unreached> {
        let (reply, answer) = oneshot::channel();
        self.visit(Purpose::Look(Box::new(|room, now| drop(reply.send(look(room, now))))), answer).await
    }

    /// For before an intervention, which a sleeping room cannot take.
    pub async fn wake_if_persistent(&self) -> Result<(), Unreached> {
        let row = self.zone.room_row(self.room);
        if row.is_some_and(|row| row.config.persistent && !row.is_stranded) {
            self.wake().await
        } else {
            Ok(())
        }
    }

    /// Puts a question to the room's node, unless that is this one. Looks and interventions are for that node to make.
    pub async fn ask_host<T: Stored>(&self, ask: impl FnOnce(Name) -> Ask) -> Result<Option<T>, Unreached> {
        let Some(cluster) = self.zone.cluster() else { return Ok(None) };
        let host = {
            let state = self.zone.state.lock();
            state.mailbox(self.room)?;
            state.spread.hosts.get(&self.room).map(|host| (host.node, host.waiting.is_some()))
        };
        match host {
            Some((node, is_moving)) if is_moving || !cluster.is_in_touch(node) => Err(Unreached::Busy),
            Some((node, _)) if node != cluster.id => {
                cluster.ask(node, ask(self.zone.name.clone())).await.map(Some).ok_or(Unreached::Gone)
            }
            _ => Ok(None),
        }
    }

    /// Answers once all that it did is on disk, and on its way to the clients.
    pub async fn intervene(&self, intervention: Intervention) -> Result<Answer, Unreached> {
        let (reply, answer) = oneshot::channel();
        self.visit(Purpose::Intervene(intervention, reply), answer).await
    }

    /// It then stays awake for as long as it is looked at. A stranded room is tried again.
    pub async fn wake(&self) -> Result<(), Unreached> {
        self.zone.direct(|directory| directory.wake(self.room));
        match self.stay().await {
            // It was falling asleep, and gets up again as soon as it has.
            Err(Unreached::Asleep) => {
                self.zone.direct(|directory| directory.wake(self.room));
                timeout(PATIENCE, self.while_drowsy()).await.map_err(|_| Unreached::Busy)?;
                self.stay().await
            }
            outcome => outcome,
        }
    }

    pub async fn stay(&self) -> Result<(), Unreached> {
        if let Some(outcome) = self.ask_host(|zone| Ask::Stay(zone, self.room)).await? {
            return outcome;
        }
        let (reply, answer) = oneshot::channel();
        self.visit(Purpose::Stay(reply), answer).await
    }

    async fn while_drowsy(&self) {
        let drowsy = {
            let state = self.zone.state.lock();
            state.mailboxes.get(&self.room).filter(|_| state.mailbox(self.room).is_err()).cloned()
        };
        if let Some(mailbox) = drowsy {
            mailbox.closed().await;
        }
    }

    /// Nobody can join from now on, however busy the room is. Returns whether it has closed already.
    pub async fn close(&self) -> bool {
        self.zone.direct(|directory| directory.close_room(self.room));
        let closing = async {
            self.while_drowsy().await;
            let mailbox = self.zone.state.lock().mailbox(self.room);
            if let Ok(mailbox) = mailbox {
                mailbox.closed().await;
            }
        };
        timeout(PATIENCE, closing).await.is_ok()
    }

    async fn visit<T>(&self, purpose: Purpose, mut answer: oneshot::Receiver<T>) -> Result<T, Unreached> {
        let what_became_of_it = || self.zone.state.lock().mailbox(self.room).err().unwrap_or(Unreached::Gone);
        let is_claimed = Arc::new(AtomicBool::new(false));
        let mailbox = self.zone.state.lock().mailbox(self.room)?;
        mailbox.admit(Visit { purpose, is_claimed: is_claimed.clone() })?;
        let answered = match timeout(PATIENCE, &mut answer).await {
            Ok(answered) => answered,
            Err(_) if is_claimed.swap(true, Ordering::Relaxed) => answer.await,
            Err(_) => return Err(Unreached::Busy),
        };
        answered.map_err(|_| what_became_of_it())
    }
}
