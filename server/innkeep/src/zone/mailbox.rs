//! The way to a room's task.
//!
//! Requests, posts and visits are refused once too much is waiting. All other mail is always taken:
//! there is only so much of it per seat, and losing any would leave a seat in limbo.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::time::{Duration, SystemTime};

use innkeep_core::extension::Version;
use innkeep_core::id::UserId;
use innkeep_core::protocol::{RequestId, RoomRequest};
use innkeep_core::refusal::{Code, Refusal};
use innkeep_core::room::{Arrival, Input, Setup};
use parking_lot::Mutex;
use tokio::sync::mpsc::{Sender, UnboundedReceiver, UnboundedSender, unbounded_channel};

use super::visit::{Unreached, Visit};
use crate::session::Peer;

const MAX_WAITING_BYTES: usize = 16 << 20;
/// What the smallest request counts for, which makes room for 32,768.
const MIN_MAIL_BYTES: usize = 512;
/// Those whose visitors have given up count too, until the room has come to them.
const MAX_WAITING_VISITS: usize = 32;

pub enum Mail {
    Join(Box<Arrival>, Arc<Peer>),
    /// With the sender, who must be answered even if they have just lost their seat.
    Request {
        peer: Arc<Peer>,
        user: UserId,
        id: RequestId,
        request: RoomRequest,
    },
    Input(Input),
    Update(Box<Setup>),
    Visit(Box<Visit>),
    /// The room flushes, and drops the sender once all that it had to say has gone out.
    Settle(Sender<Infallible>),
    /// Only wakes the task, to see that its zone has halted.
    Halt,
}

struct Shared {
    waiting_bytes: AtomicUsize,
    waiting_visits: AtomicUsize,
    opened_at: SystemTime,
    handler_ns: AtomicU64,
    running: Mutex<Option<Version>>,
}

#[derive(Clone)]
pub struct Mailbox {
    sender: UnboundedSender<(Mail, usize)>,
    shared: Arc<Shared>,
}

pub(super) struct Inbox {
    receiver: UnboundedReceiver<(Mail, usize)>,
    shared: Arc<Shared>,
}

pub(super) fn new(opened_at: SystemTime) -> (Mailbox, Inbox) {
    let (sender, receiver) = unbounded_channel();
    let shared = Arc::new(Shared {
        waiting_bytes: 0.into(),
        waiting_visits: 0.into(),
        opened_at,
        handler_ns: 0.into(),
        running: Mutex::default(),
    });
    (Mailbox { sender, shared: shared.clone() }, Inbox { receiver, shared })
}

impl Mailbox {
    /// A room that has closed misses it, and the directory deals with that.
    pub fn tell(&self, mail: Mail) {
        self.sender.send((mail, 0)).ok();
    }

    pub fn offer(&self, mail: Mail, bytes: usize) -> Result<(), Refusal> {
        // Posts that multiply must leave room for the players.
        let is_request = matches!(mail, Mail::Request { .. });
        let limit = if is_request { MAX_WAITING_BYTES } else { MAX_WAITING_BYTES / 2 };
        if self.shared.waiting_bytes.load(Ordering::Relaxed) >= limit {
            return Err(Code::RATE_LIMITED.because("the room has too much waiting"));
        }
        let bytes = bytes.max(MIN_MAIL_BYTES);
        self.shared.waiting_bytes.fetch_add(bytes, Ordering::Relaxed);
        self.sender.send((mail, bytes)).map_err(|_| Code::DENIED.because("the room has closed"))
    }

    pub(super) fn admit(&self, visit: Visit) -> Result<(), Unreached> {
        let waiting = &self.shared.waiting_visits;
        if waiting.fetch_add(1, Ordering::Relaxed) >= MAX_WAITING_VISITS {
            waiting.fetch_sub(1, Ordering::Relaxed);
            return Err(Unreached::Busy);
        }
        // The visitor learns of a room that has gone by the visit being dropped.
        self.tell(Mail::Visit(visit.into()));
        Ok(())
    }

    /// Ready once the room has closed or gone to sleep, and the directory knows.
    pub(super) async fn closed(&self) {
        self.sender.closed().await;
    }

    pub(super) fn opened_at(&self) -> SystemTime {
        self.shared.opened_at
    }

    pub(super) fn handler_time(&self) -> Duration {
        Duration::from_nanos(self.shared.handler_ns.load(Ordering::Relaxed))
    }

    /// The version of the script that the room runs.
    pub(super) fn version(&self) -> Option<Version> {
        *self.shared.running.lock()
    }
}

impl Inbox {
    pub async fn next(&mut self) -> Option<Mail> {
        self.receiver.recv().await.map(|mail| self.open(mail))
    }

    pub fn try_next(&mut self) -> Option<Mail> {
        self.receiver.try_recv().ok().map(|mail| self.open(mail))
    }

    /// What is waiting can still be read.
    pub fn close(&mut self) {
        self.receiver.close();
    }

    pub fn show_version(&self, version: Option<Version>) {
        *self.shared.running.lock() = version;
    }

    pub fn add_handler_time(&self, time: Duration) {
        let total = &self.shared.handler_ns;
        total.store(total.load(Ordering::Relaxed) + time.as_nanos() as u64, Ordering::Relaxed);
    }

    fn open(&self, (mail, bytes): (Mail, usize)) -> Mail {
        self.shared.waiting_bytes.fetch_sub(bytes, Ordering::Relaxed);
        if let Mail::Visit(_) = mail {
            self.shared.waiting_visits.fetch_sub(1, Ordering::Relaxed);
        }
        mail
    }
}
