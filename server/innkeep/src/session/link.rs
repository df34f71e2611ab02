//! One connection's outbox. A login may have many links in its life, but only one at a time.

use std::mem::take;
use std::net::SocketAddr;
use std::sync::{Arc, OnceLock, Weak};
use std::task::Waker;

use bytes::Bytes;
use innkeep_core::protocol::{Dialect, Event, Outgoing};
use innkeep_core::refusal::{Code, Refusal};
use parking_lot::{Mutex, MutexGuard};
use serde::Serialize;
use utoipa::ToSchema;

use super::away::Parcels;
use super::media::Downlink;

/// With this much waiting behind a stuck write, rooms merge the client's patches instead of adding more.
const LAGGING_BYTES: usize = 64 << 10;
/// With this much waiting, the client is told `too_slow` and closed. A room never waits for it.
const MAX_UNSENT_BYTES: usize = 8 << 20;

pub(super) struct Link {
    pub origin: Origin,
    outbox: Mutex<Outbox>,
    datagrams: OnceLock<Weak<dyn Datagrams>>,
    pub media: Mutex<Option<Box<Downlink>>>,
}

/// Where a connection is from, and how it speaks.
#[derive(Clone, Copy, Debug)]
pub struct Origin {
    pub address: SocketAddr,
    pub dialect: Dialect,
    pub transport: Transport,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[expect(clippy::enum_variant_names, reason = "that is its name")]
pub enum Transport {
    Ws,
    Tcp,
    WebTransport,
    Http,
}

/// A transport's way round its stream.
pub trait Datagrams: Send + Sync {
    fn max_bytes(&self) -> usize;

    /// It never waits. Gives how many bytes are on their way.
    fn send(&self, datagram: Vec<u8>) -> usize;
}

#[derive(Default)]
struct Outbox {
    unsent: Vec<Bytes>,
    /// Leaves out what a resume sends again, which has a bound of its own.
    unsent_bytes: usize,
    /// Once it is set, nothing more is put in the outbox, or taken from the client.
    is_closed: bool,
    task: Option<Waker>,
    outlet: Option<Weak<dyn Outlet>>,
}

/// An outbox that is being added to. Its task is woken afterwards, once.
pub(super) struct Writer<'a> {
    link: &'a Arc<Link>,
    outbox: MutexGuard<'a, Outbox>,
    was_empty: bool,
}

/// A transport's way to empty an outbox from any thread, which spares waking the connection's task.
pub trait Outlet: Send + Sync {
    /// Whether all of it has gone out. It waits neither for the socket nor for the task.
    fn try_write(&self) -> bool;
}

/// Outboxes that one flush has added to. They are written when this is dropped, which must be with no lock held.
/// A room writes them all itself, however many: thousands of woken tasks would keep small rooms waiting.
#[derive(Default)]
pub struct Writes {
    links: Vec<Write>,
    /// What it has for other nodes.
    pub parcels: Parcels,
}

type Write = (Arc<Link>, Option<Arc<dyn Outlet>>);

/// What a message costs while it is held.
pub(super) fn weight(message: &Bytes) -> usize {
    message.len() + size_of::<Bytes>()
}

impl Link {
    pub fn new(origin: Origin) -> Self {
        Self { origin, outbox: Mutex::default(), datagrams: OnceLock::new(), media: Mutex::default() }
    }

    /// JSON has no use for them.
    pub fn set_datagrams(&self, outlet: Weak<dyn Datagrams>) {
        if self.origin.dialect != Dialect::Json {
            self.datagrams.get_or_init(|| outlet);
        }
    }

    pub fn datagrams(&self) -> Option<(Arc<dyn Datagrams>, Dialect)> {
        Some((self.datagrams.get()?.upgrade()?, self.origin.dialect))
    }

    /// `None` once the link is closed. What is already waiting decides whether it is too slow, so
    /// that one large view is not.
    pub fn writer(self: &Arc<Self>) -> Option<Writer<'_>> {
        let outbox = Some(self.outbox.lock()).filter(|outbox| !outbox.is_closed)?;
        let mut writer = Writer { link: self, was_empty: outbox.unsent.is_empty(), outbox };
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
    pub fn send(self: &Arc<Self>, event: Event) {
        if let Some(mut writer) = self.writer() {
            writer.outbox.is_closed = matches!(event, Event::Bye(_));
            writer.push(self.encode(event));
        }
    }

    pub fn close(self: &Arc<Self>, why: Refusal) {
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

    pub fn set_outlet(&self, outlet: Weak<dyn Outlet>) {
        self.outbox.lock().outlet = Some(outlet);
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
        Outgoing::new(event).encoded(self.origin.dialect).clone()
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

    /// Leaves it to `writes` to send what was added.
    pub fn finish(mut self, writes: &mut Writes) {
        if !self.outbox.unsent.is_empty() && take(&mut self.was_empty) {
            writes.links.push((self.link.clone(), self.outbox.outlet.as_ref().and_then(Weak::upgrade)));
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

impl Drop for Writes {
    fn drop(&mut self) {
        self.parcels.send();
        for (link, outlet) in self.links.drain(..) {
            if !outlet.is_some_and(|outlet| outlet.try_write()) {
                link.wake();
            }
        }
    }
}
