//! One connection's outbox. A login may have many links in its life, but only one at a time.

use std::mem::take;
use std::net::SocketAddr;
use std::task::Waker;

use bytes::Bytes;
use innkeep_core::protocol::{Dialect, Event, Outgoing};
use innkeep_core::refusal::{Code, Refusal};
use parking_lot::{Mutex, MutexGuard};

/// With this much waiting behind a stuck write, rooms merge the client's patches instead of adding more.
const LAGGING_BYTES: usize = 64 << 10;
/// With this much waiting, the client is told `too_slow` and closed. A room never waits for it.
const MAX_UNSENT_BYTES: usize = 8 << 20;
/// No more tasks than this wait for each other, so that a large flush is sent while it is being written.
const MAX_WAKEUPS: usize = 256;

pub(super) struct Link {
    pub dialect: Dialect,
    pub address: SocketAddr,
    outbox: Mutex<Outbox>,
}

#[derive(Default)]
struct Outbox {
    unsent: Vec<Bytes>,
    /// Leaves out what a resume sends again, which has a bound of its own.
    unsent_bytes: usize,
    /// Once it is set, nothing more is put in the outbox, or taken from the client.
    is_closed: bool,
    task: Option<Waker>,
}

/// An outbox that is being added to. Its task is woken afterwards, once.
pub(super) struct Writer<'a> {
    outbox: MutexGuard<'a, Outbox>,
    was_empty: bool,
}

/// Connections' tasks that are woken together, at the latest when this is dropped. Woken one by one as
/// their messages are written, each would cost a network thread a sleep of its own.
#[derive(Default)]
pub struct Wakeups(Vec<Waker>);

/// What a message costs while it is held.
pub(super) fn weight(message: &Bytes) -> usize {
    message.len() + size_of::<Bytes>()
}

impl Link {
    pub fn new(dialect: Dialect, address: SocketAddr) -> Self {
        Self { dialect, address, outbox: Mutex::default() }
    }

    /// `None` once the link is closed. What is already waiting decides whether it is too slow, so
    /// that one large view is not.
    pub fn writer(&self) -> Option<Writer<'_>> {
        let outbox = Some(self.outbox.lock()).filter(|outbox| !outbox.is_closed)?;
        let mut writer = Writer { was_empty: outbox.unsent.is_empty(), outbox };
        if writer.outbox.unsent_bytes <= MAX_UNSENT_BYTES {
            return Some(writer);
        }
        let why = format!("more than {} MiB was waiting to be read", MAX_UNSENT_BYTES >> 20);
        writer.outbox.unsent = Vec::new();
        writer.push(self.encode(Event::Bye(Code::TOO_SLOW.because(why))));
        writer.outbox.is_closed = true;
        None
    }

    /// For what is no part of a login's count of messages.
    pub fn send(&self, event: Event) {
        if let Some(mut writer) = self.writer() {
            writer.outbox.is_closed = matches!(event, Event::Bye(_));
            writer.push(self.encode(event));
        }
    }

    pub fn close(&self, why: Refusal) {
        self.send(Event::Bye(why));
    }

    /// Closes it without a word. What is waiting can still be taken.
    pub fn cut(&self) {
        self.outbox.lock().is_closed = true;
    }

    pub fn is_closed(&self) -> bool {
        self.outbox.lock().is_closed
    }

    /// Whether it is still open. `task` is woken when that changes, or there is something to write.
    pub fn watch(&self, task: &Waker) -> bool {
        let mut outbox = self.outbox.lock();
        outbox.task.get_or_insert_with(|| task.clone()).clone_from(task);
        !outbox.is_closed
    }

    pub fn wake(&self) {
        self.outbox.lock().task.iter().for_each(Waker::wake_by_ref);
    }

    pub fn take_unsent(&self) -> Vec<Bytes> {
        let mut outbox = self.outbox.lock();
        outbox.unsent_bytes = 0;
        take(&mut outbox.unsent)
    }

    fn encode(&self, event: Event) -> Bytes {
        Outgoing::new(event).encoded(self.dialect).clone()
    }
}

impl Writer<'_> {
    pub fn is_lagging(&self) -> bool {
        self.outbox.unsent_bytes > LAGGING_BYTES
    }

    pub fn push(&mut self, message: Bytes) {
        self.outbox.unsent_bytes += weight(&message);
        self.outbox.unsent.push(message);
    }

    pub fn send_again<'a>(&mut self, messages: impl Iterator<Item = &'a Bytes>) {
        self.outbox.unsent.extend(messages.cloned());
    }

    /// Leaves waking the task to `wakeups`.
    pub fn finish(mut self, wakeups: &mut Wakeups) {
        if !self.outbox.unsent.is_empty() && take(&mut self.was_empty) {
            wakeups.0.extend(self.outbox.task.clone());
        }
        drop(self);
        if wakeups.0.len() >= MAX_WAKEUPS {
            wakeups.wake();
        }
    }
}

impl Drop for Writer<'_> {
    fn drop(&mut self) {
        if self.outbox.is_closed || self.was_empty && !self.outbox.unsent.is_empty() {
            self.outbox.task.iter().for_each(Waker::wake_by_ref);
        }
    }
}

impl Wakeups {
    fn wake(&mut self) {
        self.0.drain(..).for_each(Waker::wake);
    }
}

impl Drop for Wakeups {
    fn drop(&mut self) {
        self.wake();
    }
}
