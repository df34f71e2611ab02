//! The part of a session that rooms and the zone hold: its outbox, its standing and its ways to its rooms.

use std::mem::take;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::task::Waker;
use std::time::SystemTime;

use bytes::Bytes;
use innkeep_core::config::Limits;
use innkeep_core::id::{RoomId, UserId};
use innkeep_core::protocol::{Dialect, Event, Outgoing};
use innkeep_core::refusal::{Code, Refusal};
use innkeep_core::room::Input;
use parking_lot::{Mutex, MutexGuard};
use tokio::time::Instant;

use crate::zone::{Mail, Mailbox, Meters};

/// With this much waiting behind a stuck write, rooms merge the client's patches instead of adding more.
const LAGGING_BYTES: usize = 64 << 10;
/// With this much waiting, the client is told `too_slow` and closed. A room never waits for it.
const MAX_UNSENT_BYTES: usize = 8 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Anonymous {
        since: Instant,
    },
    /// A login or logout is under way, and later requests wait for its outcome.
    Changing,
    LoggedIn,
}

/// A connection's messages, and their bytes without the transport's framing.
#[derive(Clone, Copy, Debug)]
pub struct Traffic {
    pub messages_in: u64,
    pub bytes_in: u64,
    pub messages_out: u64,
    pub bytes_out: u64,
}

pub struct Peer {
    pub dialect: Dialect,
    pub address: SocketAddr,
    pub is_test: bool,
    ping_ms: AtomicU32,
    /// Only the connection's own task writes these two.
    messages_in: AtomicU64,
    bytes_in: AtomicU64,
    state: Mutex<State>,
}

struct State {
    standing: Standing,
    /// When the connection last had no login, so that a refused one buys it no time.
    anonymous_since: Option<Instant>,
    limits: Limits,
    /// When the latest login began, and its zone's meters, which count its last words too.
    login: Option<(SystemTime, Arc<Meters>)>,
    messages_out: u64,
    bytes_out: u64,
    rooms: Vec<(RoomId, Mailbox)>,
    unsent: Vec<Bytes>,
    unsent_bytes: usize,
    /// Set once a room has been told that this user lags.
    lagging: Option<UserId>,
    /// Set once `bye` is in the outbox, after which nothing else gets in.
    is_closed: bool,
    task: Option<Waker>,
}

impl Peer {
    pub(super) fn new(dialect: Dialect, address: SocketAddr, is_test: bool) -> Self {
        let since = Instant::now();
        let state = State {
            standing: Standing::Anonymous { since },
            anonymous_since: Some(since),
            limits: Limits::default(),
            login: None,
            messages_out: 0,
            bytes_out: 0,
            rooms: Vec::new(),
            unsent: Vec::new(),
            unsent_bytes: 0,
            lagging: None,
            is_closed: false,
            task: None,
        };
        Self {
            dialect,
            address,
            is_test,
            ping_ms: 0.into(),
            messages_in: 0.into(),
            bytes_in: 0.into(),
            state: Mutex::new(state),
        }
    }

    pub fn send(&self, event: Event) {
        self.push(self.state.lock(), [&*Outgoing::new(event)]);
    }

    /// For what comes from no room, and so must not overtake the reply to a login.
    pub fn send_if_logged_in(&self, outgoing: &Outgoing) -> bool {
        let state = self.state.lock();
        let is_listening = state.standing == Standing::LoggedIn && !state.is_closed;
        if is_listening {
            self.push(state, [outgoing]);
        }
        is_listening
    }

    /// One flush of one room. Returns whether the client is lagging, in which case every room of
    /// theirs will get [`Input::CaughtUp`] when it no longer is.
    pub fn deliver<'a>(&self, user: UserId, events: impl Iterator<Item = &'a Outgoing>) -> bool {
        let mut state = self.state.lock();
        let is_lagging = state.unsent_bytes > LAGGING_BYTES;
        if is_lagging {
            state.lagging = Some(user);
        }
        self.push(state, events);
        is_lagging
    }

    pub fn close(&self, why: Refusal) {
        self.send(Event::Bye(why));
    }

    /// What is already waiting decides, so that one large view does not count as being slow.
    fn push<'a>(&self, mut state: MutexGuard<State>, events: impl IntoIterator<Item = &'a Outgoing>) {
        if state.is_closed {
            return;
        }
        if state.unsent_bytes > MAX_UNSENT_BYTES {
            (state.unsent, state.unsent_bytes) = (Vec::new(), 0);
            let why = Code::TOO_SLOW
                .because(format!("more than {} MiB was waiting to be read", MAX_UNSENT_BYTES >> 20));
            return self.push(state, [&*Outgoing::new(Event::Bye(why))]);
        }
        let was_empty = state.unsent.is_empty();
        for outgoing in events {
            let encoded = outgoing.encoded(self.dialect);
            state.unsent_bytes += encoded.len() + size_of::<Bytes>();
            state.unsent.push(encoded.clone());
            state.is_closed |= matches!(outgoing.event, Event::Bye(_));
        }
        if was_empty || state.is_closed {
            wake(state);
        }
    }

    /// For the transport, once it has written all that it took before.
    pub fn take_unsent(&self) -> Vec<Bytes> {
        let mut state = self.state.lock();
        if let Some(user) = state.lagging.take() {
            state.rooms.iter().for_each(|(_, mailbox)| mailbox.tell(Mail::Input(Input::CaughtUp(user))));
        }
        let messages = state.unsent.len();
        let bytes = take(&mut state.unsent_bytes) - messages * size_of::<Bytes>();
        state.messages_out += messages as u64;
        state.bytes_out += bytes as u64;
        if let Some((_, meters)) = state.login.as_ref().filter(|_| messages > 0) {
            meters.sent(messages as u64, bytes as u64);
        }
        take(&mut state.unsent)
    }

    pub(super) fn count_received(&self, bytes: u64) {
        for (counter, more) in [(&self.messages_in, 1), (&self.bytes_in, bytes)] {
            counter.store(counter.load(Ordering::Relaxed) + more, Ordering::Relaxed);
        }
    }

    pub fn traffic(&self) -> Traffic {
        let state = self.state.lock();
        Traffic {
            messages_in: self.messages_in.load(Ordering::Relaxed),
            bytes_in: self.bytes_in.load(Ordering::Relaxed),
            messages_out: state.messages_out,
            bytes_out: state.bytes_out,
        }
    }

    pub fn is_closed(&self) -> bool {
        self.state.lock().is_closed
    }

    /// Whether the next request may be read. `task` is woken when that, or the outbox, changes.
    pub(super) fn may_speak(&self, task: &Waker) -> bool {
        let mut state = self.state.lock();
        state.task.get_or_insert_with(|| task.clone()).clone_from(task);
        !state.is_closed && state.standing != Standing::Changing
    }

    pub fn standing(&self) -> Standing {
        self.state.lock().standing
    }

    pub fn begin_login(&self, meters: Arc<Meters>) {
        let mut state = self.state.lock();
        (state.standing, state.login) = (Standing::Changing, Some((SystemTime::now(), meters)));
    }

    pub fn logged_in_at(&self) -> Option<SystemTime> {
        self.state.lock().login.as_ref().map(|&(time, _)| time)
    }

    pub(super) fn begin_change(&self) {
        self.state.lock().standing = Standing::Changing;
    }

    pub fn logged_in(&self, limits: Limits) {
        let mut state = self.state.lock();
        (state.standing, state.anonymous_since, state.limits) = (Standing::LoggedIn, None, limits);
        wake(state);
    }

    pub fn logged_out(&self, last_word: Option<Event>) {
        last_word.into_iter().for_each(|event| self.send(event));
        let mut state = self.state.lock();
        state.standing =
            Standing::Anonymous { since: *state.anonymous_since.get_or_insert_with(Instant::now) };
        state.rooms.clear();
        wake(state);
    }

    pub fn limits(&self) -> Limits {
        self.state.lock().limits
    }

    pub fn set_limits(&self, limits: Limits) {
        self.state.lock().limits = limits;
    }

    pub fn ping_ms(&self) -> u32 {
        self.ping_ms.load(Ordering::Relaxed)
    }

    pub(super) fn set_ping_ms(&self, ms: u32) {
        self.ping_ms.store(ms, Ordering::Relaxed);
    }

    pub fn add_room(&self, room: RoomId, mailbox: Mailbox) {
        self.state.lock().rooms.push((room, mailbox));
    }

    pub fn remove_room(&self, room: RoomId) {
        self.state.lock().rooms.retain(|(known, _)| *known != room);
    }

    pub(super) fn offer(&self, room: RoomId, mail: Mail, bytes: usize) -> Result<(), Refusal> {
        let state = self.state.lock();
        let (_, mailbox) =
            state.rooms.iter().find(|(known, _)| *known == room).ok_or_else(Refusal::not_a_member)?;
        mailbox.offer(mail, bytes)
    }

    pub(super) fn tell_rooms(&self, input: impl Fn() -> Input) {
        self.state.lock().rooms.iter().for_each(|(_, mailbox)| mailbox.tell(Mail::Input(input())));
    }
}

fn wake(state: MutexGuard<State>) {
    let task = state.task.clone();
    drop(state);
    task.into_iter().for_each(Waker::wake);
}
