//! How the admin API reaches a room: by mail, with a short patience, and never more than a few at once.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use innkeep_core::directory::ZONE_ROOM;
use innkeep_core::id::RoomId;
use innkeep_core::room::{Answer, Intervention, Room};
use tokio::sync::oneshot;
use tokio::time::timeout;

use super::{Mailbox, RoomKey, Zone, Zones};

/// How long a visit may wait for its turn.
const PATIENCE: Duration = Duration::from_millis(1500);

/// It is given the room's time.
type Look = Box<dyn FnOnce(&Room, Duration) + Send>;

pub enum Purpose {
    Look(Look),
    Intervene(Intervention, oneshot::Sender<Answer>),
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
}

/// A room that was open a moment ago.
pub struct Door {
    pub zone: Arc<Zone>,
    pub room: RoomId,
    mailbox: Mailbox,
}

impl Visit {
    /// `None` if the visitor has given up.
    pub(super) fn claim(self) -> Option<Purpose> {
        (!self.is_claimed.swap(true, Ordering::Relaxed)).then_some(self.purpose)
    }
}

impl Zones {
    pub fn door(&self, key: &RoomKey) -> Option<Door> {
        let door = |zone: Arc<Zone>, room| {
            let mailbox = zone.state.lock().mailboxes.get(&room)?.clone();
            Some(Door { zone, room, mailbox })
        };
        match key {
            RoomKey::Room(room) => self.all().into_iter().find_map(|zone| door(zone, *room)),
            RoomKey::ZoneScript(zone) => door(self.get(zone)?, ZONE_ROOM),
        }
    }
}

impl Door {
    /// `look` runs between two of the room's inputs, and so must be quick.
    pub async fn look<T: Send + 'static>(
        &self,
        look: impl FnOnce(&Room, Duration) -> T + Send + 'static,
    ) -> Result<T, Unreached> {
        let (reply, answer) = oneshot::channel();
        self.visit(Purpose::Look(Box::new(|room, now| drop(reply.send(look(room, now))))), answer).await
    }

    /// Answers once all that it did is on disk, and on its way to the clients.
    pub async fn intervene(&self, intervention: Intervention) -> Result<Answer, Unreached> {
        let (reply, answer) = oneshot::channel();
        self.visit(Purpose::Intervene(intervention, reply), answer).await
    }

    /// Nobody can join from now on, however busy the room is. Returns whether it has closed already.
    pub async fn close(&self) -> bool {
        if self.mailbox.begin_closing() {
            self.zone.direct(|directory| directory.close_room(self.room));
        }
        timeout(PATIENCE, self.mailbox.closed()).await.is_ok()
    }

    async fn visit<T>(&self, purpose: Purpose, mut answer: oneshot::Receiver<T>) -> Result<T, Unreached> {
        let is_claimed = Arc::new(AtomicBool::new(false));
        self.mailbox.admit(Visit { purpose, is_claimed: is_claimed.clone() })?;
        let answered = match timeout(PATIENCE, &mut answer).await {
            Ok(answered) => answered,
            Err(_) if is_claimed.swap(true, Ordering::Relaxed) => answer.await,
            Err(_) => return Err(Unreached::Busy),
        };
        answered.map_err(|_| Unreached::Gone)
    }
}
