//! One connection's side of the protocol: it checks each request, and passes it to the zone or
//! straight to a room.

mod peer;
mod rate;

use std::net::SocketAddr;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::{Duration, SystemTime};

use bytes::{Buf, Bytes};
use innkeep_core::directory::ZONE_ROOM;
use innkeep_core::id::UserId;
use innkeep_core::protocol::{BINARY_SUBPROTOCOL, Dialect, Event, Incoming, LeaveReason, Request, RequestId};
use innkeep_core::refusal::{Code, Refusal, quoted};
use innkeep_core::room::Input;
use innkeep_core::value::Value;
pub use peer::{Peer, Standing};
use rate::{Rate, Verdict};
use tokio::time::Instant;

use crate::zone::{Mail, Zone, Zones};

/// Rooms hear of a new round-trip time only if it differs by this much, so that idle ones stay asleep.
const PING_STEP_MS: u32 = 3;

pub struct Session {
    zones: Zones,
    peer: Arc<Peer>,
    /// The latest login, which the peer's standing says is under way, in force or over.
    login: Option<(Arc<Zone>, UserId)>,
    rate: Rate,
    /// The rest of a binary frame, which waits while a login or logout is under way.
    unread: Bytes,
}

impl Session {
    pub fn new(zones: Zones, dialect: Dialect, address: SocketAddr) -> Self {
        Self::with_peer(zones, Peer::new(dialect, address, false))
    }

    /// For the operator's playground. Its logins are test players, whom a closed door does not keep out.
    pub fn for_testing(zones: Zones, dialect: Dialect, address: SocketAddr) -> Self {
        Self::with_peer(zones, Peer::new(dialect, address, true))
    }

    fn with_peer(zones: Zones, peer: Peer) -> Self {
        let peer = Arc::new(peer);
        let rate = Rate::new(peer.limits().messages_per_second.0);
        Self { zones, peer, login: None, rate, unread: Bytes::new() }
    }

    pub fn peer(&self) -> &Peer {
        &self.peer
    }

    pub fn is_waiting(&self) -> bool {
        self.peer.standing() == Standing::Changing
    }

    pub fn anonymous_since(&self) -> Option<Instant> {
        if let Standing::Anonymous { since } = self.peer.standing() { Some(since) } else { None }
    }

    /// Ready when it can take another frame. The task is also woken by anything new in the outbox.
    pub fn poll_ready(&mut self, cx: &mut Context) -> Poll<()> {
        while self.peer.may_speak(cx.waker()) {
            if self.unread.is_empty() {
                return Poll::Ready(());
            }
            let mut rest = &self.unread[..];
            let incoming = Incoming::from_msgpack(&mut rest);
            let bytes = self.unread.len() - rest.len();
            self.unread.advance(bytes);
            self.receive(incoming, bytes);
        }
        Poll::Pending
    }

    pub fn receive_text(&mut self, text: &str) {
        let incoming = match (self.peer.dialect, self.check_size(text.len())) {
            (Dialect::Json, Ok(())) => Incoming::from_json(text),
            (Dialect::Json, Err(refusal)) => {
                Incoming { id: Incoming::id_in_json(text), request: Err(refusal) }
            }
            (Dialect::Binary, _) => {
                wrong_frame(format!("`{BINARY_SUBPROTOCOL}` takes binary frames, not text"))
            }
        };
        self.receive(incoming, text.len());
    }

    pub fn receive_binary(&mut self, bytes: Bytes) {
        let incoming = match (self.peer.dialect, self.check_size(bytes.len())) {
            (Dialect::Binary, Ok(())) if !bytes.is_empty() => return self.unread = bytes,
            (Dialect::Binary, Ok(())) => wrong_frame("that frame is empty".into()),
            (Dialect::Binary, Err(refusal)) => {
                Incoming { id: Incoming::id_in_msgpack(&bytes), request: Err(refusal) }
            }
            (Dialect::Json, _) => {
                wrong_frame(format!("send JSON as text, or ask for the subprotocol `{BINARY_SUBPROTOCOL}`"))
            }
        };
        self.receive(incoming, bytes.len());
    }

    /// A transport's own frame asks nothing of the game, but a flood of them is still a flood.
    pub fn receive_control(&mut self) {
        self.check_rate(0).ok();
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

    /// The connection is over, however that came about.
    pub fn end(&mut self) {
        if let Some((zone, user)) = self.login.take() {
            zone.direct(|directory| directory.logout(user, LeaveReason::Timeout, None));
        }
    }

    fn check_size(&self, bytes: usize) -> Result<(), Refusal> {
        let limit = self.peer.limits().message_bytes.as_usize();
        if bytes > limit {
            return Err(
                Code::TOO_LARGE.because(format!("that frame has {bytes} bytes, and the limit is {limit}"))
            );
        }
        Ok(())
    }

    fn check_rate(&mut self, bytes: usize) -> Result<(), Refusal> {
        let limits = self.peer.limits();
        let per_second = limits.messages_per_second.0;
        let refusal =
            || Code::RATE_LIMITED.because(format!("a connection may send {per_second} messages a second"));
        // An oversized frame counts as the messages that it would have taken.
        match self.rate.take(per_second, bytes.div_ceil(limits.message_bytes.as_usize())) {
            Verdict::Allowed => Ok(()),
            Verdict::Refused => Err(refusal()),
            Verdict::Flooding => {
                self.peer.close(refusal());
                Err(refusal())
            }
        }
    }

    fn receive(&mut self, Incoming { id, request }: Incoming, bytes: usize) {
        let outcome = self.check_rate(bytes).and(request).and_then(|request| self.dispatch(id, request));
        // Afterwards, so that a login counts in its zone.
        self.peer.count_received(bytes as u64);
        if let Some((zone, _)) = &self.login {
            zone.meters.received(bytes as u64);
        }
        if let Some(event) = outcome.transpose().and_then(|outcome| Event::answer(id, outcome)) {
            self.peer.send(event);
        }
    }

    /// Gives the reply, unless that is now up to the zone or a room.
    fn dispatch(&mut self, id: RequestId, request: Request) -> Result<Option<Value>, Refusal> {
        let login = self.login.as_ref().filter(|_| self.peer.standing() == Standing::LoggedIn);
        match (request, login) {
            (Request::Ping, _) => {
                let time = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as i64;
                return Ok(Some(Value::map([("time", Value::Int(time))])));
            }
            (Request::Login { zone, name, data }, None) => {
                let unknown = || Code::NOT_FOUND.because(format!("there is no zone {}", quoted(&zone)));
                let zone = self.zones.get(&zone).ok_or_else(unknown)?;
                let user = zone.login(&self.peer, id, name.as_deref(), data)?;
                self.login = Some((zone, user));
            }
            (Request::Login { .. }, Some(_)) => {
                return Err(Code::BAD_REQUEST.because("you are logged in already"));
            }
            (_, None) => return Err(Code::NOT_LOGGED_IN.because("log in first")),
            (Request::ToRoom { room, request }, Some(&(_, user))) => {
                let bytes = request.size();
                let mail = Mail::Request { peer: self.peer.clone(), user, id, request };
                self.peer.offer(room.unwrap_or(ZONE_ROOM), mail, bytes)?;
            }
            (Request::Join { target, options }, Some((zone, user))) => {
                zone.direct(|directory| directory.join(*user, id, target, options));
            }
            (Request::Leave { room }, Some((zone, user))) => {
                zone.direct(|directory| directory.leave(*user, id, room))
            }
            (Request::Rooms(filter), Some((zone, _))) => {
                return Ok(Some(zone.direct(|directory| directory.list(&filter))));
            }
            (Request::Logout, Some((zone, user))) => {
                self.peer.begin_change();
                zone.direct(|directory| {
                    directory.logout(*user, LeaveReason::Left, Event::answer(id, Ok(Value::Null)))
                });
            }
        }
        Ok(None)
    }
}

/// Even a panic in the connection's task leaves no ghost behind.
impl Drop for Session {
    fn drop(&mut self) {
        self.end();
    }
}

fn wrong_frame(message: String) -> Incoming {
    Incoming { id: None, request: Err(Code::BAD_REQUEST.because(message)) }
}
