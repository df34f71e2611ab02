//! A peer in a cluster, where its rooms, its directory and its client may each be on another node.
//!
//! A node has one peer for each login that concerns it. Where the node is not the login's gate, that peer is a
//! stand-in, which passes on all that it is told. When the login moves, the two change roles in place.

mod moving;
mod ways;
mod words;

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use innkeep_core::bucket::Bucket;
use innkeep_core::community::speech::Heard;
use innkeep_core::directory::{Badge, LiveLogin, Speaker, Verdict};
use innkeep_core::id::{ResumeKey, RoomId, UserId};
use innkeep_core::protocol::{Event, Op, RequestId};
use innkeep_core::refusal::{Code, Refusal};
pub use moving::{Luggage, Settlement};
use ways::{Debtor, Way};
pub use words::{Parcels, Source, Word};

use super::media::Publication;
use super::peer::{Peer, Standing, State};
use super::resume::not_logged_in;
use crate::cluster::{Cluster, LoginId, NodeId};
use crate::wall_clock;
use crate::zone::{Errand, Zone};

pub(super) struct Papers {
    pub cluster: Arc<Cluster>,
    zone: Arc<Zone>,
    peer: Weak<Peer>,
    pub login: LoginId,
    pub home: Home,
    /// The lead's word on it, which is ahead of `home` during a move.
    gate: NodeId,
    pub badge: Option<Badge>,
    /// To the rooms that are not on this node.
    ways: Vec<(RoomId, Way)>,
    /// Requests without an answer, so that they get one if their node goes.
    awaited: VecDeque<(i64, Debtor)>,
    /// A login or logout that is under way, with the term of the lead that has it.
    changing: Option<(RequestId, u64)>,
    /// What the login publishes in rooms on other nodes.
    relays: Vec<Arc<Publication>>,
    chatter: Bucket,
    /// Its client may be showing what a lead's crash takes away: a ticket, a party, invitations, lists or presence.
    relies_on_lead: bool,
}

pub(super) enum Home {
    Here,
    /// If that is this node, nobody has the login, and words for it are dropped.
    At(NodeId),
    /// It is moving here, and these wait for it.
    Arriving(Vec<Word>),
}

impl Papers {
    fn new(zone: &Arc<Zone>, peer: Weak<Peer>, login: LoginId, gate: NodeId, home: Home) -> Box<Self> {
        let (cluster, zone) = (zone.cluster().expect("only a cluster has papers").clone(), zone.clone());
        let (badge, ways, awaited, changing, relays, chatter, relies_on_lead) = Default::default();
        Self {
            cluster,
            zone,
            peer,
            login,
            home,
            gate,
            badge,
            ways,
            awaited,
            changing,
            relays,
            chatter,
            relies_on_lead,
        }
        .into()
    }

    pub fn is_here(&self) -> bool {
        matches!(self.home, Home::Here)
    }

    pub fn far_rooms(&self) -> impl Iterator<Item = RoomId> {
        self.ways.iter().map(|&(room, _)| room)
    }
}

impl State {
    pub(super) fn send_errand(&mut self, errand: Errand) -> Result<(), Refusal> {
        let papers = self.papers.as_mut().ok_or_else(not_logged_in)?;
        let (request, logout) =
            (errand.request(), if let Errand::Logout(id) = errand { Some(id) } else { None });
        let term = papers.cluster.send_errand(papers.login, errand)?;
        match logout {
            Some(id) => (papers.changing, self.standing) = (Some((id, term)), Standing::Changing),
            None => papers.awaited.extend(request.map(|id| (id, Debtor::Lead(term)))),
        }
        Ok(())
    }

    /// Does what a lone server's crash does: the client has to resume fresh, and so asks again for all that it shows.
    fn mourn_lead(&mut self) {
        if self.papers.as_ref().is_some_and(|papers| papers.relies_on_lead) {
            self.settle_moves(true);
            self.outflow.stream = None;
            self.send(Event::Bye(
                Code::SHUTTING_DOWN.because("the cluster has lost its lead; resume afresh"),
            ));
        }
    }

    pub(super) fn tear_up_papers(&mut self) {
        self.papers.take().inspect(|papers| papers.cluster.logins.forget(papers.login));
    }
}

impl Peer {
    /// This node's peer for the login. If it has none, that is a new stand-in for the one at `gate`.
    pub fn of_login(zone: &Arc<Zone>, login: LoginId, gate: NodeId) -> Arc<Self> {
        let stand_in = |weak: &Weak<Self>| {
            let mut peer = Self::new(None, false);
            peer.state.get_mut().papers = Some(Papers::new(zone, weak.clone(), login, gate, Home::At(gate)));
            peer
        };
        zone.cluster()
            .expect("only a cluster has stand-ins")
            .logins
            .get_or(login, || Arc::new_cyclic(stand_in))
    }

    /// For before the lead is asked to let it in.
    pub fn enrol(self: &Arc<Self>, zone: &Arc<Zone>, cluster: &Cluster, login: LoginId) {
        self.begin_login(zone.meters.clone());
        self.state.lock().papers =
            Some(Papers::new(zone, Arc::downgrade(self), login, cluster.id, Home::Here));
        cluster.logins.move_in(login, cluster.logins.get_or(login, || self.clone()));
    }

    /// With the login's request and the lead's term, if that has let it begin.
    pub fn note_admission(&self, changing: Option<(RequestId, u64)>) {
        let state = &mut *self.state.lock();
        match (&mut state.papers, changing) {
            (_, None) => state.tear_up_papers(),
            (Some(papers), _) if state.standing == Standing::Changing => papers.changing = changing,
            _ => {}
        }
    }

    pub fn send_errand(&self, errand: Errand) -> Result<(), Refusal> {
        self.state.lock().send_errand(errand)
    }

    /// On the lead.
    pub fn run_errand(self: &Arc<Self>, errand: Errand) {
        if let Some((zone, user)) = self.login_in_cluster() {
            zone.run_here(user, self, errand).ok();
        }
    }

    pub fn login_in_cluster(&self) -> Option<(Arc<Zone>, UserId)> {
        let state = self.state.lock();
        let papers = state.papers.as_ref()?;
        Some((papers.zone.clone(), papers.badge.as_ref()?.user))
    }

    /// Whether it is the login with this key, on this node, and not about to move.
    pub fn is_resident_with(&self, key: &ResumeKey) -> bool {
        let state = self.state.lock();
        let papers = state.papers.as_ref().filter(|papers| papers.is_here() && !state.is_frozen);
        papers.and_then(|papers| papers.badge.as_ref()).is_some_and(|badge| badge.key == *key)
    }

    /// The login, and its gate as the lead has it.
    pub fn whereabouts(&self) -> Option<(LoginId, NodeId)> {
        self.state.lock().papers.as_ref().map(|papers| (papers.login, papers.gate))
    }

    pub fn set_gate(&self, gate: NodeId) {
        self.state.lock().papers.iter_mut().for_each(|papers| papers.gate = gate);
    }

    /// The node to which a stand-in passes things on.
    pub fn far_gate(&self) -> Option<NodeId> {
        if let Home::At(node) = self.state.lock().papers.as_ref()?.home { Some(node) } else { None }
    }

    /// What a new lead is told of it. A login that the old one was moving is given up, for the new one to take.
    pub fn muster(&self) -> Option<LiveLogin> {
        let state = &mut *self.state.lock();
        let seats = state.seats();
        let papers = state.papers.as_mut()?;
        if !papers.is_here() || state.is_frozen {
            papers.home = Home::At(papers.cluster.id);
            papers.cluster.logins.move_out(papers.login);
            return None;
        }
        let is_connected = state.outflow.link.is_some() && !state.outflow.is_muted;
        Some(LiveLogin { badge: papers.badge.clone()?, seats, is_connected })
    }

    pub fn is_of(&self, zone: &Arc<Zone>) -> bool {
        self.state.lock().papers.as_ref().is_some_and(|papers| Arc::ptr_eq(&papers.zone, zone))
    }

    pub(super) fn note_op(&self, op: Op) {
        if matches!(op, Op::WatchRooms | Op::Invite | Op::Queue | Op::Friends) {
            self.state.lock().papers.iter_mut().for_each(|papers| papers.relies_on_lead = true);
        }
    }

    /// As [`innkeep_core::directory::Directory::screen`], so that chat needs no lead.
    pub(super) fn screen(&self, zone: &Zone, op: Op, heard: Heard) -> Result<(), Refusal> {
        let (config, now) = (zone.config(), (zone.time(), wall_clock::utc()));
        let mut state = self.state.lock();
        let Some(Papers { badge: Some(badge), chatter, .. }) = state.papers.as_deref_mut() else {
            return Err(not_logged_in());
        };
        let Verdict { outcome, offence } =
            Speaker { persona: &badge.persona, chatter }.screen(&config, now, op, heard);
        offence.map(|why| state.send_errand(Errand::Offend(why)));
        outcome
    }
}
