//! The way to a room's task.
//!
//! Requests, posts, questions and visits are refused once too much is waiting. All other mail is always taken:
//! there is only so much of it per seat, and losing any would leave a seat in limbo.
//!
//! Mail wakes the task by a bell. An input that wants no answer does nothing before the next tick, so it
//! rings only once a batch has gathered, if the task is soon to wake anyway.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::time::{Duration, SystemTime};

use innkeep_core::directory::LiveRoom;
use innkeep_core::extension::Version;
use innkeep_core::id::UserId;
use innkeep_core::protocol::{RequestId, RoomRequest};
use innkeep_core::refusal::{Code, Refusal};
use innkeep_core::room::{Arrival, Input, Setup};
use parking_lot::Mutex;
use tokio::sync::mpsc::{Receiver, Sender, UnboundedReceiver, UnboundedSender, channel, unbounded_channel};
use tokio::sync::oneshot;
use tokio::task::coop::consume_budget;

use super::visit::{Unreached, Visit};
use crate::session::Peer;

const MAX_WAITING_BYTES: usize = 16 << 20;
/// What the smallest request counts for, which makes room for 32,768.
const MIN_MAIL_BYTES: usize = 512;
/// Those whose visitors have given up count too, until the room has come to them.
const MAX_WAITING_VISITS: usize = 32;
/// Fewer inputs than this wait without ringing, so that taking them does not hold up the tick.
pub(super) const INPUT_BATCH: usize = 64;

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
    Muster(Box<Muster>),
    /// Only wakes the task, to see that its zone has halted.
    Halt,
}

/// A new lead asks whether the room runs. One that does not drops the reply once all that it wrote is stored.
pub struct Muster {
    /// Those of its calls that the new lead will get. The old one has taken the others with it.
    pub waiting_calls: Vec<u64>,
    pub reply: oneshot::Sender<LiveRoom>,
}

impl Mail {
    pub(super) fn is_for_next_tick(&self) -> bool {
        matches!(self, Self::Request { id: None, request: RoomRequest::Input { .. }, .. })
    }

    /// Whether it is likely to take long, whatever the room's turns have been so far.
    pub(super) fn is_heavy(&self) -> bool {
        matches!(self, Self::Update(_) | Self::Visit(_) | Self::Muster(_) | Self::Input(Input::Stop))
    }
}

struct Shared {
    /// Senders read it after they send, and the task sets it before it looks for mail. As it is a lock,
    /// either the sender sees the change or the task sees the mail.
    wakes_soon: Mutex<bool>,
    waiting_bytes: AtomicUsize,
    waiting_visits: AtomicUsize,
    opened_at: SystemTime,
    handler_ns: AtomicU64,
    running: Mutex<Option<Version>>,
}

#[derive(Clone)]
pub struct Mailbox {
    sender: UnboundedSender<(Mail, usize)>,
    bell: Sender<()>,
    shared: Arc<Shared>,
}

pub(super) struct Inbox {
    receiver: UnboundedReceiver<(Mail, usize)>,
    bell: Receiver<()>,
    shared: Arc<Shared>,
    put_back: Option<Mail>,
}

pub(super) fn new(opened_at: SystemTime) -> (Mailbox, Inbox) {
    let (sender, receiver) = unbounded_channel();
    let (ringing, bell) = channel(1);
    let shared = Arc::new(Shared {
        wakes_soon: false.into(),
        waiting_bytes: 0.into(),
        waiting_visits: 0.into(),
        opened_at,
        handler_ns: 0.into(),
        running: Mutex::default(),
    });
    (
        Mailbox { sender, bell: ringing, shared: shared.clone() },
        Inbox { receiver, bell, shared, put_back: None },
    )
}

impl Mailbox {
    /// A room that has closed misses it, and the directory deals with that.
    pub fn tell(&self, mail: Mail) {
        self.sender.send((mail, 0)).ok();
        self.ring();
    }

    pub fn offer(&self, mail: Mail, bytes: usize) -> Result<(), Refusal> {
        // Posts that multiply must leave room for the players.
        let is_request = matches!(mail, Mail::Request { .. });
        let limit = if is_request { MAX_WAITING_BYTES } else { MAX_WAITING_BYTES / 2 };
        if self.shared.waiting_bytes.load(Ordering::Relaxed) >= limit {
            return Err(Code::RATE_LIMITED.because("the room has too much waiting"));
        }
        let bytes = bytes.max(MIN_MAIL_BYTES);
        let waiting_bytes = self.shared.waiting_bytes.fetch_add(bytes, Ordering::Relaxed) + bytes;
        let can_wait = mail.is_for_next_tick() && waiting_bytes < INPUT_BATCH * MIN_MAIL_BYTES;
        self.sender.send((mail, bytes)).map_err(|_| Code::DENIED.because("the room has closed"))?;
        if !(can_wait && *self.shared.wakes_soon.lock()) {
            self.ring();
        }
        Ok(())
    }

    /// A ring that has not been heard yet does for this one too.
    fn ring(&self) {
        self.bell.try_send(()).ok();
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

    pub fn is_closed(&self) -> bool {
        self.sender.is_closed()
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
    /// `None` once every [`Mailbox`] is gone. With `wakes_soon`, inputs may come without ending the wait,
    /// and the caller must look for them when it wakes.
    pub async fn next(&mut self, wakes_soon: bool) -> Option<Mail> {
        *self.shared.wakes_soon.lock() = wakes_soon;
        consume_budget().await;
        loop {
            if let Some(mail) = self.try_next() {
                return Some(mail);
            }
            if self.bell.recv().await.is_none() {
                return self.try_next();
            }
        }
    }

    pub fn try_next(&mut self) -> Option<Mail> {
        self.put_back.take().or_else(|| self.receiver.try_recv().ok().map(|mail| self.open(mail)))
    }

    /// For the mail that was taken last, which will be the next again.
    pub fn put_back(&mut self, mail: Option<Mail>) {
        self.put_back = mail;
    }

    /// What is waiting can still be read.
    pub fn close(&mut self) {
        self.receiver.close();
    }

    pub fn show_version(&self, version: Option<Version>) {
        *self.shared.running.lock() = version;
    }

    pub fn show_handler_time(&self, time: Duration) {
        self.shared.handler_ns.store(time.as_nanos() as u64, Ordering::Relaxed);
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

#[cfg(test)]
mod tests {
    use std::pin::pin;

    use futures_util::FutureExt;
    use innkeep_core::value::Value;

    use super::*;

    fn send_input(mailbox: &Mailbox, id: RequestId) {
        let peer = Peer::restored(None, Default::default(), Arc::default()).unwrap().into();
        let request = RoomRequest::Input { input: Value::empty_map(), seq: None, seen: None };
        mailbox.offer(Mail::Request { peer, user: UserId(1), id, request }, 0).unwrap();
    }

    /// Whether what `send` does ends a wait, and whether each mail that it leaves is an input without an id.
    fn wait(wakes_soon: bool, send: impl FnOnce(&Mailbox)) -> (bool, Vec<bool>) {
        let (mailbox, mut inbox) = new(SystemTime::UNIX_EPOCH);
        let first = {
            let mut next = pin!(inbox.next(wakes_soon));
            assert!(next.as_mut().now_or_never().is_none());
            send(&mailbox);
            next.now_or_never().flatten()
        };
        let has_ended = first.is_some();
        let mail = first.into_iter().chain(std::iter::from_fn(|| inbox.try_next()));
        (has_ended, mail.map(|mail| mail.is_for_next_tick()).collect())
    }

    #[test]
    fn inputs_wait_only_for_a_task_that_wakes_soon_and_only_until_they_are_a_batch() {
        let send = |count| move |mailbox: &Mailbox| (0..count).for_each(|_| send_input(mailbox, None));
        assert_eq!(wait(false, send(1)), (true, vec![true]));
        assert_eq!(wait(true, send(INPUT_BATCH - 1)), (false, vec![true; INPUT_BATCH - 1]));
        assert_eq!(wait(true, send(INPUT_BATCH)), (true, vec![true; INPUT_BATCH]));
    }

    #[test]
    fn other_mail_wakes_the_task_and_comes_behind_the_inputs_that_waited() {
        let others: [fn(&Mailbox); 2] =
            [|mailbox| send_input(mailbox, Some(1)), |mailbox| mailbox.tell(Mail::Halt)];
        for other in others {
            let outcome = wait(true, |mailbox| {
                send_input(mailbox, None);
                other(mailbox);
            });
            assert_eq!(outcome, (true, vec![true, false]));
        }
    }
}
