//! The part of a login that rooms and the zone hold: its standing, its way out and its ways to its rooms.
//! It outlives connections.
//!
//! Locks are taken in this order: a peer's intake, its zone, the peer's state, its link.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Weak};
use std::time::SystemTime;

use bytes::Bytes;
use innkeep_core::config::Limits;
use innkeep_core::directory::{Badge, ZONE_ROOM};
use innkeep_core::id::{RoomId, UserId};
use innkeep_core::protocol::{Dialect, Event, LeaveReason, OpSet, Outgoing, RequestId, RoomRequest};
use innkeep_core::refusal::{Code, Refusal};
use innkeep_core::room::Input;
use parking_lot::Mutex;
use tokio::time::Instant;

use super::away::{Papers, Parcels, Source, Word};
use super::link::{Link, Origin, Transport, Writes};
use super::media::Publication;
use super::outflow::Outflow;
use super::rate::Rate;
use super::stream::Stream;
use crate::zone::{Mail, Mailbox, Meters, Zone};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Standing {
    Anonymous {
        since: Instant,
    },
    /// A login or logout is under way, and later requests wait for its outcome.
    Changing,
    LoggedIn,
}

/// Messages over all of a login's connections, and their bytes without the transport's framing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traffic {
    pub messages_in: u64,
    pub bytes_in: u64,
    pub messages_out: u64,
    pub bytes_out: u64,
}

pub struct Peer {
    pub is_test: bool,
    ping_ms: AtomicU32,
    /// Held from counting a request until it is passed on, so that whoever holds it knows that every
    /// request in the count is on its way.
    pub(super) intake: Mutex<Rate>,
    pub(super) state: Mutex<State>,
}

pub(super) struct State {
    pub standing: Standing,
    /// When the connection last had no login, so that a refused one buys it no time.
    anonymous_since: Option<Instant>,
    pub limits: Limits,
    pub rights: OpSet,
    /// Since the last request other than a `ping`, as far as the zone counts them.
    pub quiet_seconds: u32,
    /// When the latest login began, and its zone's meters, which count its last words too.
    pub login: Option<(SystemTime, Arc<Meters>)>,
    /// Of the latest link.
    pub origin: Origin,
    pub traffic: Traffic,
    /// Those on this node.
    pub rooms: Vec<(RoomId, Mailbox)>,
    pub outflow: Outflow,
    /// Their rooms keep them alive.
    pub publications: Vec<Weak<Publication>>,
    /// Set once a room has been told that this user lags.
    pub lagging: Option<UserId>,
    pub is_frozen: bool,
    /// In a cluster, for as long as a login lasts.
    pub papers: Option<Box<Papers>>,
}

impl State {
    pub fn attach(&mut self, link: &Arc<Link>) {
        self.settle_moves(true);
        self.origin = link.origin;
        let old = self.outflow.link.replace(link.clone());
        if let Some(old) = old.filter(|old| !Arc::ptr_eq(old, link)) {
            old.close(Code::REPLACED.because("another connection has resumed this login"));
        }
    }

    pub fn push<'a>(
        &mut self,
        events: impl IntoIterator<Item = &'a Outgoing>,
        writes: Option<&mut Writes>,
        viewer: Option<UserId>,
    ) -> bool {
        let note =
            |outgoing: &&Outgoing| self.papers.iter_mut().for_each(|it| it.note_event(&outgoing.event));
        let events = events.into_iter().inspect(note);
        let is_lagging = self.outflow.push(events, self.limits.resume_bytes.as_usize(), writes, viewer);
        let bytes = std::mem::take(&mut self.outflow.datagram_bytes);
        self.note_sent(u64::from(bytes > 0), bytes as u64);
        is_lagging
    }

    pub fn settle_moves(&mut self, all: bool) {
        self.outflow.settle(all, self.limits.resume_bytes.as_usize());
    }

    pub fn send(&mut self, event: Event) {
        match event {
            Event::Bye(why) => self.outflow.link.iter().for_each(|link| link.close(why.clone())),
            event => drop(self.push([&*Outgoing::new(event)], None, None)),
        }
    }

    fn set_standing(&mut self, standing: Standing) {
        (self.standing, self.outflow.token) = (standing, None);
        self.outflow.link.iter().for_each(|link| link.wake());
    }

    /// The link has written all that it took before, and now takes these.
    pub fn note_taken(&mut self, link: &Arc<Link>, messages: &[Bytes]) {
        if let Some(user) = self.lagging.take_if(|_| self.outflow.is_on(link)) {
            self.tell_rooms(|| Input::CaughtUp(user));
        }
        self.note_sent(messages.len() as u64, messages.iter().map(|sent| sent.len() as u64).sum());
    }

    /// The login's rooms, without the zone's.
    pub fn seats(&self) -> Vec<RoomId> {
        let near = self.rooms.iter().map(|&(room, _)| room).filter(|&room| room != ZONE_ROOM);
        near.chain(self.papers.iter().flat_map(|papers| papers.far_rooms())).collect()
    }

    pub fn mailbox(&self, room: RoomId) -> Result<&Mailbox, Refusal> {
        self.rooms
            .iter()
            .find(|(known, _)| *known == room)
            .map(|(_, mailbox)| mailbox)
            .ok_or_else(Refusal::not_a_member)
    }

    pub fn tell_rooms(&mut self, input: impl Fn() -> Input) {
        match self.papers {
            None => self.rooms.iter().for_each(|(_, mailbox)| mailbox.tell(Mail::Input(input()))),
            Some(_) => {
                self.seats().into_iter().chain([ZONE_ROOM]).for_each(|room| _ = self.tell_room(room, input()))
            }
        }
    }

    pub fn unseat(&mut self, room: RoomId) {
        self.rooms.retain(|(known, _)| *known != room);
        self.close_way(room);
        self.outflow.moves.iter_mut().for_each(|moves| moves.forget(room));
        // A fresh resume has promised word of it, but the seat was refused or given up first.
        if self.outflow.unseen.contains(&room) {
            self.send(Event::Left { room, reason: LeaveReason::Left.as_str(), message: None });
        }
    }

    pub fn logged_in(&mut self, limits: Limits) {
        (self.anonymous_since, self.limits) = (None, limits);
        self.set_standing(Standing::LoggedIn);
    }

    pub fn logged_out(&mut self, last_word: Option<Event>) {
        last_word.into_iter().for_each(|event| self.send(event));
        // The client did not ask for this, and must not be left to think that it is logged in.
        if self.standing == Standing::LoggedIn {
            self.send(Event::Bye(Code::RESUME_EXPIRED.because("the login has ended")));
        }
        let since = *self.anonymous_since.get_or_insert_with(Instant::now);
        self.set_standing(Standing::Anonymous { since });
        self.rooms.clear();
        self.outflow.unseen.clear();
        (self.outflow.stream, self.outflow.moves) = (None, None);
        self.tear_up_papers();
    }

    pub fn note_sent(&mut self, count: u64, bytes: u64) {
        self.traffic.messages_out += count;
        self.traffic.bytes_out += bytes;
        if let Some((_, meters)) = self.login.as_ref().filter(|_| count > 0) {
            meters.sent(count, bytes);
        }
    }
}

impl Peer {
    pub(super) fn new(link: Option<Arc<Link>>, is_test: bool) -> Self {
        let (since, limits) = (Instant::now(), Limits::default());
        let unknown = Origin {
            address: (Ipv4Addr::UNSPECIFIED, 0).into(),
            dialect: Dialect::Json,
            transport: Transport::Ws,
        };
        let state = State {
            standing: Standing::Anonymous { since },
            anonymous_since: Some(since),
            limits,
            rights: OpSet::default(),
            quiet_seconds: 0,
            login: None,
            origin: link.as_ref().map_or(unknown, |link| link.origin),
            traffic: Traffic::default(),
            rooms: Vec::new(),
            outflow: Outflow { link, ..Outflow::default() },
            publications: Vec::new(),
            lagging: None,
            is_frozen: false,
            papers: None,
        };
        let intake = Mutex::new(Rate::new(limits.messages_per_second.0));
        Self { is_test, ping_ms: 0.into(), intake, state: Mutex::new(state) }
    }

    /// For a login that has come back from disk. Without what [`Self::save`] gave, it can only resume fresh.
    pub fn restored(saved: Option<&[u8]>, limits: Limits, meters: Arc<Meters>) -> Result<Self, String> {
        let stream = saved.map(Stream::from_bytes).transpose()?.flatten();
        let mut peer = Self::new(None, false);
        peer.begin_login(meters);
        peer.logged_in(limits);
        let state = peer.state.get_mut();
        state.origin.dialect = stream.as_ref().map_or(Dialect::Json, |stream| stream.dialect);
        state.outflow.stream = stream;
        Ok(peer)
    }

    /// Takes no more requests. Those that were taken are in a mailbox or the directory when it returns.
    /// The zone's lock must not be held.
    pub fn freeze(&self) {
        let _intake = self.intake.lock();
        self.state.lock().is_frozen = true;
    }

    /// Says goodbye, and gives the counts and unacknowledged messages. Every request must have its answer.
    pub fn save(&self, why: Refusal) -> Vec<u8> {
        let mut state = self.state.lock();
        state.settle_moves(true);
        state.send(Event::Bye(why));
        // A client that is still owed a view or an answer would wait for ever after an exact resume.
        let Outflow { stream, unseen, unanswered, .. } = &mut state.outflow;
        Stream::to_bytes(stream.take().filter(|_| unseen.is_empty() && *unanswered == 0).as_ref())
    }

    pub fn send(&self, event: Event) {
        self.hear(Word::Send(event));
    }

    /// For what comes from no room, and so must not overtake the reply to a login.
    pub fn send_if_logged_in(&self, outgoing: &Arc<Outgoing>, parcels: &mut Parcels) -> bool {
        let mut state = self.state.lock();
        if let Some(papers) = state.standing_in() {
            papers.pack(Source::default(), vec![outgoing.clone()], parcels);
            return true;
        }
        let is_logged_in = state.standing == Standing::LoggedIn;
        if is_logged_in {
            state.push([&**outgoing], None, None);
        }
        is_logged_in
    }

    /// One flush of one room. Returns whether the client is lagging, in which case every room of
    /// theirs will get [`Input::CaughtUp`] when it no longer is.
    pub fn deliver<'a>(
        &self,
        user: UserId,
        events: impl Iterator<Item = &'a Arc<Outgoing>>,
        source: Source,
        writes: &mut Writes,
    ) -> bool {
        let mut state = self.state.lock();
        if let Some(papers) = state.standing_in() {
            papers.pack(source, events.cloned().collect(), &mut writes.parcels);
            return false;
        }
        let is_lagging =
            state.push(events.map(|it| &**it), Some(writes), source.has_datagrams.then_some(user));
        if is_lagging {
            state.lagging = Some(user);
        }
        is_lagging
    }

    pub fn is_connected(&self) -> bool {
        self.state.lock().outflow.link.is_some()
    }

    pub fn address(&self) -> SocketAddr {
        self.state.lock().origin.address
    }

    pub fn origin(&self) -> Origin {
        self.state.lock().origin
    }

    pub fn traffic(&self) -> Traffic {
        self.state.lock().traffic
    }

    pub(super) fn standing(&self) -> Standing {
        self.state.lock().standing
    }

    pub fn begin_login(&self, meters: Arc<Meters>) {
        let mut state = self.state.lock();
        (state.standing, state.login) = (Standing::Changing, Some((SystemTime::now(), meters)));
    }

    pub fn logged_in_at(&self) -> Option<SystemTime> {
        self.state.lock().login.as_ref().map(|&(time, _)| time)
    }

    pub fn logged_in(&self, limits: Limits) {
        self.hear(Word::LoggedIn(limits));
    }

    pub fn logged_out(&self, last_word: Option<Event>) {
        self.hear(Word::LoggedOut(last_word));
    }

    /// Later requests wait for its outcome.
    pub fn begin_logout(&self) {
        self.state.lock().standing = Standing::Changing;
    }

    pub fn set_limits(&self, limits: Limits) {
        self.hear(Word::Limits(limits));
    }

    pub fn set_rights(&self, rights: OpSet) {
        self.hear(Word::Rights(rights));
    }

    /// `None` once the login is over.
    pub(super) fn badge(self: &Arc<Self>, zone: &Arc<Zone>, user: UserId) -> Option<Badge> {
        match zone.cluster() {
            Some(_) => self.state.lock().papers.as_ref()?.badge.clone(),
            None => zone.direct_for(user, self, |directory| directory.badge(user))?,
        }
    }

    pub fn set_badge(&self, badge: Badge) {
        self.hear(Word::Badge(badge));
    }

    /// For a stand-in, with what its gate has said.
    pub fn set_origin(&self, origin: Origin) {
        self.state.lock().origin = origin;
    }

    /// Likewise.
    pub fn set_traffic(&self, traffic: Traffic) {
        self.state.lock().traffic = traffic;
    }

    /// Gives the count. Time without a connection is not idleness.
    pub fn count_quiet_second(&self) -> u32 {
        let mut state = self.state.lock();
        let is_there = state.standing == Standing::LoggedIn && state.outflow.link.is_some();
        state.quiet_seconds = if is_there { state.quiet_seconds + 1 } else { 0 };
        state.quiet_seconds
    }

    pub fn ping_ms(&self) -> u32 {
        self.ping_ms.load(Ordering::Relaxed)
    }

    pub fn set_ping_ms(&self, ms: u32) {
        self.ping_ms.store(ms, Ordering::Relaxed);
    }

    pub fn add_room(&self, room: RoomId, mailbox: Mailbox) {
        let mut state = self.state.lock();
        state.rooms.retain(|(known, _)| *known != room);
        state.rooms.push((room, mailbox));
        if let Some(host) =
            state.papers.as_ref().map(|papers| papers.cluster.id).filter(|_| room != ZONE_ROOM)
        {
            state.hear(Word::Seat(room, host));
        }
    }

    pub fn remove_room(&self, room: RoomId) {
        let mut state = self.state.lock();
        state.rooms.retain(|(known, _)| *known != room);
        state.hear(Word::Unseat(room));
    }

    pub(super) fn offer(
        self: &Arc<Self>,
        room: RoomId,
        user: UserId,
        id: RequestId,
        request: RoomRequest,
    ) -> Result<(), Refusal> {
        let mut state = self.state.lock();
        if state.papers.is_some() {
            return state.tell_room(room, Input::Request { user, id, request });
        }
        let bytes = request.size();
        state.mailbox(room)?.offer(Mail::Request { peer: self.clone(), user, id, request }, bytes)
    }

    pub(super) fn tell_rooms(&self, input: impl Fn() -> Input) {
        self.state.lock().tell_rooms(input);
    }
}
