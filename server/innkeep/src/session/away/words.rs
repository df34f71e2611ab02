//! What rooms and the directory tell a peer. Only the login's gate acts on it.

use std::sync::Arc;

use innkeep_core::config::{Limits, StreamConfig};
use innkeep_core::directory::{Badge, ZONE_ROOM};
use innkeep_core::id::RoomId;
use innkeep_core::protocol::{Event, OpSet, Outgoing, Parcel};
use innkeep_core::room::Input;
use innkeep_core::value::Text;
use innkeep_core::{stored_enum, stored_struct};

use super::{Home, Papers};
use crate::cluster::{Cluster, LoginId, Message, NodeId};
use crate::session::peer::{Standing, State};
use crate::session::{Peer, Publication, Writes};

pub enum Word {
    Send(Event),
    Events(Source, Parcel<()>),
    LoggedIn(Limits),
    /// With the last event that belongs to the login.
    LoggedOut(Option<Event>),
    Limits(Limits),
    Rights(OpSet),
    Badge(Badge),
    /// From the room's host, and so ahead of the room's events.
    Seat(RoomId, NodeId),
    /// The room is about to move. What is for it waits for the next seat.
    Hold(RoomId),
    Unseat(RoomId),
    Publishes(RoomId, Text, StreamConfig),
    /// The last lead has left no handover.
    LeadCrashed,
}

/// Where events are from.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Source {
    /// Without one, they are only for a login that has had its reply.
    pub room: Option<RoomId>,
    pub has_datagrams: bool,
}

stored_enum!(Word {
    0 => Send(event),
    1 => Events(source, parcel),
    2 => LoggedIn(limits),
    3 => LoggedOut(last_word),
    4 => Limits(limits),
    5 => Rights(rights),
    6 => Badge(badge),
    7 => Seat(room, host),
    8 => Hold(room),
    9 => Unseat(room),
    10 => Publishes(room, stream, config),
    11 => LeadCrashed,
});
stored_struct!(Source { room, has_datagrams });

/// The events of one source for other nodes, in one message for each.
#[derive(Default)]
pub struct Parcels(Vec<(Arc<Cluster>, NodeId, Source, Parcel<LoginId>)>);

impl Parcels {
    pub fn send(&mut self) {
        for (cluster, gate, source, parcel) in self.0.drain(..) {
            cluster.send(gate, Message::Events(source, parcel));
        }
    }
}

impl Papers {
    fn pass_on(&mut self, word: Word) {
        match &mut self.home {
            Home::At(gate) if *gate != self.cluster.id => {
                self.cluster.send(*gate, Message::Word(self.login, word))
            }
            Home::Arriving(words) => words.push(word),
            Home::At(_) | Home::Here => {}
        }
    }

    /// For a stand-in.
    pub(in crate::session) fn pack(
        &mut self,
        source: Source,
        events: Vec<Arc<Outgoing>>,
        parcels: &mut Parcels,
    ) {
        match self.home {
            Home::At(gate) if gate != self.cluster.id => {
                let known = parcels.0.iter().position(|&(_, node, of, _)| (node, of) == (gate, source));
                let index = known.unwrap_or_else(|| {
                    parcels.0.push((self.cluster.clone(), gate, source, Parcel(Vec::new())));
                    parcels.0.len() - 1
                });
                parcels.0[index].3.0.push((self.login, events));
            }
            _ => self.pass_on(Word::Events(source, Parcel(vec![((), events)]))),
        }
    }
}

impl State {
    /// Its papers, if it is a stand-in.
    pub(in crate::session) fn standing_in(&mut self) -> Option<&mut Papers> {
        self.papers.as_deref_mut().filter(|papers| !papers.is_here())
    }

    pub(in crate::session) fn hear(&mut self, word: Word) {
        if let (Word::Badge(badge), Some(papers)) = (&word, &mut self.papers) {
            papers.badge = Some(badge.clone());
        }
        if let Some(papers) = self.standing_in() {
            return papers.pass_on(word);
        }
        match word {
            Word::Send(event) => self.send(event),
            Word::Events(source, Parcel(entries)) => {
                entries.iter().for_each(|(_, events)| self.take_events(source, events, None))
            }
            Word::LoggedIn(limits) => {
                self.papers.iter_mut().for_each(|papers| papers.changing = None);
                self.logged_in(limits);
            }
            Word::LoggedOut(last_word) => self.logged_out(last_word),
            Word::Limits(limits) => self.limits = limits,
            Word::Rights(rights) => self.rights = rights,
            Word::Badge(_) => {}
            Word::Seat(room, host) => self.find_way(room, host),
            Word::Hold(room) => self.hold(room),
            Word::Unseat(room) => self.unseat(room),
            Word::Publishes(room, stream, config) => self.relay(room, stream, config),
            Word::LeadCrashed => self.mourn_lead(),
        }
    }

    fn take_events(&mut self, source: Source, events: &[Arc<Outgoing>], writes: Option<&mut Writes>) {
        let user = self.papers.as_ref().and_then(|papers| Some(papers.badge.as_ref()?.user));
        if source.room.is_none() && self.standing != Standing::LoggedIn {
            return;
        }
        let is_lagging =
            self.push(events.iter().map(|it| &**it), writes, user.filter(|_| source.has_datagrams));
        if let Some((room, user)) = source.room.zip(user).filter(|&(room, _)| is_lagging && room != ZONE_ROOM)
        {
            self.lagging = Some(user);
            self.tell_room(room, Input::Lagging(user)).ok();
        }
    }

    fn relay(&mut self, room: RoomId, stream: Text, config: StreamConfig) {
        let Some(papers) = self.papers.as_mut().filter(|papers| papers.far_rooms().any(|far| far == room))
        else {
            return;
        };
        let Some(badge) = &papers.badge else { return };
        papers.relays.retain(|relay| !relay.is_of(room, &stream));
        let relay = Arc::new(Publication::new(room, badge.user, stream, config));
        papers.relays.push(relay.clone());
        self.keep_publication(&relay);
    }
}

impl Peer {
    pub fn hear(&self, word: Word) {
        self.state.lock().hear(word);
    }

    /// From another node.
    pub fn take_events(&self, source: Source, events: Vec<Arc<Outgoing>>, writes: &mut Writes) {
        let mut state = self.state.lock();
        match state.standing_in() {
            Some(papers) => papers.pack(source, events, &mut writes.parcels),
            None => state.take_events(source, &events, Some(writes)),
        }
    }
}
