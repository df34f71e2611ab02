//! One connection's side of the protocol, whatever its transport: frames in, messages out, and its end.
//!
//! A [`Session`] lasts as long as its connection. The login that it makes, or resumes, is a [`Peer`].

mod away;
mod datagrams;
mod link;
mod login;
mod media;
mod moves;
mod outflow;
mod peer;
mod rate;
mod receipts;
mod requests;
mod resume;
#[cfg(test)]
mod simulation;
mod stream;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod wire;

use std::sync::{Arc, Weak};
use std::task::{Context, Poll};
use std::time::Duration;

pub use away::{Luggage, Parcels, Settlement, Source, Word};
use bytes::{Buf, Bytes};
use innkeep_core::id::{RoomId, UserId};
use innkeep_core::protocol::{BINARY_SUBPROTOCOL, COMPACT_SUBPROTOCOL, Dialect, Incoming};
use innkeep_core::refusal::{Code, Refusal};
use innkeep_core::room::Input;
use link::Link;
pub use link::{Datagrams, Origin, Outlet, Transport, Writes};
use login::Proving;
pub use media::{Frame, Publication};
use outflow::Outflow;
use peer::Standing;
pub use peer::{Peer, Traffic};
use receipts::Receipts;
use resume::{Fetching, FreshStart};
pub use resume::{expired, not_logged_in};
use tokio::time::Instant;

use crate::transport::Capacity;
use crate::zone::{Errand, Zone, Zones};

/// Rooms hear of a new round-trip time only if it differs by this much, so that idle ones stay asleep.
const PING_STEP_MS: u32 = 3;

pub struct Session {
    zones: Zones,
    capacity: Option<Arc<Capacity>>,
    link: Arc<Link>,
    peer: Arc<Peer>,
    /// The latest login, which the peer's standing says is under way, in force or over.
    login: Option<(Arc<Zone>, UserId)>,
    /// The rest of a binary frame, which waits while a login, resume or logout is under way.
    unread: Bytes,
    fresh_start: Option<Box<FreshStart>>,
    fetching: Option<Box<Fetching>>,
    proving: Option<Box<Proving>>,
    receipts: Receipts,
    /// The `seq` of the last input that came by datagram, for each room.
    loose_inputs: Vec<(RoomId, u64)>,
}

impl Session {
    pub fn new(zones: Zones, origin: Origin) -> Self {
        Self::open(zones, Link::new(origin), false)
    }

    /// For the operator's playground. Its logins are test players, whom a closed door does not keep out.
    pub fn for_testing(zones: Zones, origin: Origin) -> Self {
        Self::open(zones, Link::new(origin), true)
    }

    fn open(zones: Zones, link: Link, is_test: bool) -> Self {
        let link = Arc::new(link);
        let peer = Arc::new(Peer::new(Some(link.clone()), is_test));
        let (login, unread, fresh_start, fetching, proving, receipts, loose_inputs) = Default::default();
        Self {
            zones,
            capacity: None,
            link,
            peer,
            login,
            unread,
            fresh_start,
            fetching,
            proving,
            receipts,
            loose_inputs,
        }
    }

    /// Has it refuse a login, but not a resume, while the server is overloaded. Test players still get in.
    pub fn heed(&mut self, capacity: Arc<Capacity>) {
        self.capacity = Some(capacity).filter(|_| !self.peer.is_test);
    }

    pub fn set_outlet(&self, outlet: Weak<dyn Outlet>) {
        self.link.set_outlet(outlet);
    }

    #[cfg(test)]
    pub fn peer(&self) -> &Peer {
        &self.peer
    }

    pub fn dialect(&self) -> Dialect {
        self.link.origin.dialect
    }

    /// Whether it takes no frames just now, through no fault of the client's.
    pub fn is_waiting(&self) -> bool {
        let state = self.peer.state.lock();
        let is_under_way = self.fresh_start.is_some() || self.fetching.is_some() || self.proving.is_some();
        state.standing == Standing::Changing || state.is_frozen || is_under_way
    }

    pub fn anonymous_since(&self) -> Option<Instant> {
        if let Standing::Anonymous { since } = self.peer.standing() { Some(since) } else { None }
    }

    /// Ready when it can take another frame. The task is also woken by anything new in the outbox.
    pub fn poll_ready(&mut self, cx: &mut Context) -> Poll<()> {
        while self.link.watch(cx.waker()) {
            self.poll_fetch(cx);
            self.try_fresh_start();
            self.poll_proof(cx);
            if self.is_waiting() {
                break;
            }
            if self.unread.is_empty() {
                return Poll::Ready(());
            }
            let mut rest = &self.unread[..];
            let incoming = match self.dialect() {
                Dialect::Compact => Incoming::from_compact(&mut rest),
                _ => Incoming::from_msgpack(&mut rest),
            };
            let bytes = self.unread.len() - rest.len();
            self.unread.advance(bytes);
            self.receive(incoming, bytes);
        }
        Poll::Pending
    }

    pub fn receive_text(&mut self, text: &str) {
        let incoming = match (self.dialect(), self.check_size(text.len())) {
            (Dialect::Json, Ok(())) => Incoming::from_json(text),
            (Dialect::Json, Err(refusal)) => Incoming::unread(Incoming::id_in_json(text), refusal),
            (Dialect::Binary, _) => {
                wrong_frame(format!("`{BINARY_SUBPROTOCOL}` takes binary frames, not text"))
            }
            (Dialect::Compact, _) => {
                wrong_frame(format!("`{COMPACT_SUBPROTOCOL}` takes binary frames, not text"))
            }
        };
        self.receive(incoming, text.len());
    }

    pub fn receive_binary(&mut self, bytes: Bytes) {
        let incoming = match (self.dialect(), self.check_size(bytes.len())) {
            (Dialect::Json, _) => {
                wrong_frame(format!("send JSON as text, or ask for the subprotocol `{BINARY_SUBPROTOCOL}`"))
            }
            (_, Ok(())) if !bytes.is_empty() => return self.unread = bytes,
            (_, Ok(())) => wrong_frame("that frame is empty".into()),
            (_, Err(refusal)) => Incoming::unread(Incoming::id_in_msgpack(&bytes), refusal),
        };
        self.receive(incoming, bytes.len());
    }

    /// A frame after which the transport cannot go on. It counts, or a client that resumes would send it for ever.
    pub fn receive_unreadable(&mut self, why: Refusal) {
        self.receive(Incoming::unread(None, why.clone()), 0);
        self.close(why);
    }

    /// For the transport, once it has written all that it took before.
    pub fn take_unsent(&mut self) -> Vec<Bytes> {
        let mut state = self.peer.state.lock();
        let messages = self.link.take_unsent();
        state.note_taken(&self.link, &messages);
        if let Some(stream) = state.outflow.stream.as_ref().filter(|_| self.fresh_start.is_none()) {
            self.receipts.written = stream.sent();
        }
        messages
    }

    /// The transport is asking for a sign of life, behind all that it has taken so far.
    pub fn probe(&mut self) {
        self.receipts.ask();
    }

    /// The client has answered the latest [`Self::probe`].
    pub fn probe_answered(&mut self) {
        let Some(read) = self.receipts.answer(Instant::now()) else { return };
        let outflow = &mut self.peer.state.lock().outflow;
        // On a closed link, `written` may have gone on without it.
        if let Some(stream) = outflow.stream.as_mut().filter(|_| !self.link.is_closed()) {
            stream.acknowledge(read).ok();
        }
    }

    pub fn note_round_trip(&self, round_trip: Duration) {
        let ms = round_trip.as_millis().try_into().unwrap_or(u32::MAX);
        if ms.abs_diff(self.peer.ping_ms()) < PING_STEP_MS {
            return;
        }
        self.peer.set_ping_ms(ms);
        if let Some(&(_, user)) = self.login.as_ref() {
            self.peer.tell_rooms(|| Input::Ping { user, ms });
        }
    }

    /// Says `bye`. The login, if any, can be resumed.
    pub fn close(&self, why: Refusal) {
        self.link.close(why);
    }

    /// Says `bye`, and ends the login, unless another connection has it by now.
    pub fn expel(&self, why: Refusal) {
        self.close(why);
        self.run_if(Errand::Expel, |outflow| outflow.link.is_none() || outflow.is_on(&self.link));
    }

    pub fn is_closed(&self) -> bool {
        self.link.is_closed()
    }

    pub fn has_dropped_test_player(&self) -> bool {
        self.peer.is_test && self.peer.standing() == Standing::LoggedIn && !self.peer.is_connected()
    }

    /// The connection is over. `on_purpose` if the client closed it, as against losing it.
    pub fn end(&mut self, on_purpose: bool) {
        self.link.cut();
        (self.proving, self.fetching) = (None, None);
        let detach =
            |outflow: &mut Outflow| outflow.link.take_if(|link| Arc::ptr_eq(link, &self.link)).is_some();
        self.run_if(Errand::Drop { on_purpose }, detach);
    }

    /// The question and the errand are one step, so that a resume comes wholly before or after.
    fn run_if(&self, errand: Errand, is_due: impl Fn(&mut Outflow) -> bool) {
        if self.zones.cluster().is_some() {
            let mut state = self.peer.state.lock();
            if is_due(&mut state.outflow) {
                state.send_errand(errand).ok();
            }
        } else if let Some((zone, user)) = &self.login {
            let is_due = || is_due(&mut self.peer.state.lock().outflow);
            let run = |directory: &mut _| is_due().then(|| errand.run(directory, *user, &self.peer));
            if zone.direct_for(*user, &self.peer, run).is_none() {
                is_due();
            }
        }
    }

    fn check_size(&self, bytes: usize) -> Result<(), Refusal> {
        let limit = self.peer.state.lock().limits.message_bytes.as_usize();
        if bytes > limit {
            return Err(
                Code::TOO_LARGE.because(format!("that frame has {bytes} bytes, and the limit is {limit}"))
            );
        }
        Ok(())
    }
}

/// Even a panic in the connection's task leaves no ghost behind.
impl Drop for Session {
    fn drop(&mut self) {
        self.end(false);
    }
}

fn wrong_frame(message: String) -> Incoming {
    Incoming::unread(None, Code::BAD_REQUEST.because(message))
}
