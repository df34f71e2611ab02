//! A login's move from one gate to another, as the nodes see it. The lead takes them through the steps.

use std::mem::{replace, take};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use innkeep_core::bucket::Bucket;
use innkeep_core::config::{Limits, StreamConfig};
use innkeep_core::directory::{Badge, ZONE_ROOM};
use innkeep_core::id::RoomId;
use innkeep_core::protocol::OpSet;
use innkeep_core::refusal::Code;
use innkeep_core::stored_struct;
use innkeep_core::value::Text;

use super::{Debtor, Home, Way, Word};
use crate::cluster::NodeId;
use crate::session::outflow::Outflow;
use crate::session::stream::Stream;
use crate::session::{Peer, Traffic};
use crate::zone::Errand;

/// For the client that has asked for a move to take the login over.
const RESUME_TIME: Duration = Duration::from_secs(1);

/// All that only the old gate has.
#[derive(Default)]
pub struct Luggage {
    /// Empty if the login can only resume fresh.
    stream: Bytes,
    unseen: Vec<RoomId>,
    unanswered: u32,
    awaited: Vec<(i64, Debtor)>,
    ways: Vec<(RoomId, Way)>,
    publishes: Vec<(RoomId, Text, StreamConfig)>,
    traffic: Traffic,
    chatter: Bucket,
    relies_on_lead: bool,
}

/// What the new gate gets.
pub struct Settlement {
    pub badge: Badge,
    pub limits: Limits,
    pub rights: OpSet,
    pub luggage: Luggage,
}

stored_struct!(Luggage {
    stream,
    unseen,
    unanswered,
    awaited,
    ways,
    publishes,
    traffic,
    chatter,
    relies_on_lead
});
stored_struct!(Settlement { badge, limits, rights, luggage });
stored_struct!(Traffic { messages_in, bytes_in, messages_out, bytes_out });

impl Luggage {
    /// For a login whose gate is gone. Each room comes with its host, unless it is moving.
    pub fn found(stream: Option<Vec<u8>>, rooms: Vec<(RoomId, Option<NodeId>)>) -> Self {
        let ways = rooms.into_iter().map(|(room, host)| (room, Way::to(host))).collect();
        Self {
            relies_on_lead: stream.is_some(),
            stream: stream.unwrap_or_default().into(),
            ways,
            ..Self::default()
        }
    }
}

impl Peer {
    pub fn expect_arrival(self: &Arc<Self>) {
        if let Some(papers) =
            self.state.lock().papers.as_mut().filter(|papers| matches!(papers.home, Home::At(_)))
        {
            papers.home = Home::Arriving(Vec::new());
            papers.cluster.logins.move_in(papers.login, self.clone());
        }
    }

    /// Every request that it has counted is on its way when this returns, and it takes no more.
    pub fn freeze_for_move(&self) {
        self.freeze();
        let mut state = self.state.lock();
        state.settle_moves(true);
        state
            .outflow
            .link
            .take()
            .inspect(|link| link.close(Code::REPLACED.because("another connection has resumed this login")));
    }

    /// It changes nothing on the old gate or the new one.
    pub fn reroute(&self, to: NodeId) {
        if let Some(Home::At(gate)) = self.state.lock().papers.as_mut().map(|papers| &mut papers.home) {
            *gate = to;
        }
    }

    /// For once all that was sent to the old gate has come.
    pub fn surrender(&self, to: NodeId) -> Option<Luggage> {
        let state = &mut *self.state.lock();
        state.settle_moves(true);
        let papers = state.papers.as_mut().filter(|papers| papers.is_here())?;
        let here = papers.cluster.id;
        papers.home = if to == here { Home::Arriving(Vec::new()) } else { Home::At(to) };
        if to != here {
            papers.cluster.logins.move_out(papers.login);
        }
        let Outflow { stream, unseen, unanswered, .. } = take(&mut state.outflow);
        let near =
            state.rooms.iter().filter(|(room, _)| *room != ZONE_ROOM).map(|&(room, _)| (room, Way::At(here)));
        let publications = state.publications.iter().filter_map(std::sync::Weak::upgrade);
        let publishes = publications.map(|it| (it.room, it.stream.clone(), it.config)).collect();
        (papers.relays, state.lagging) = Default::default();
        Some(Luggage {
            stream: Stream::to_bytes(stream.as_ref()).into(),
            unseen,
            unanswered,
            awaited: take(&mut papers.awaited).into(),
            ways: take(&mut papers.ways).into_iter().chain(near).collect(),
            publishes,
            traffic: state.traffic,
            chatter: papers.chatter,
            relies_on_lead: papers.relies_on_lead,
        })
    }

    /// Makes this node the login's gate. Without a settlement, the login has ended on the way.
    pub fn settle(self: &Arc<Self>, settlement: Option<Settlement>) {
        let state = &mut *self.state.lock();
        let Some(papers) = &mut state.papers else { return };
        let (cluster, login) = (papers.cluster.clone(), papers.login);
        let Some(Settlement { badge, limits, rights, luggage }) = settlement else {
            papers.home = Home::At(cluster.id);
            return cluster.logins.move_out(login);
        };
        let Luggage {
            stream,
            unseen,
            unanswered,
            awaited,
            mut ways,
            publishes,
            traffic,
            chatter,
            relies_on_lead,
        } = luggage;
        let words = if let Home::Arriving(words) = replace(&mut papers.home, Home::Here) {
            words
        } else {
            Vec::new()
        };
        cluster.logins.move_in(login, self.clone());
        ways.retain(|(_, way)| !matches!(way, Way::At(host) if *host == cluster.id));
        // Each node counts terms by itself.
        let ours = |debtor| {
            if let Debtor::Lead(_) = debtor { Debtor::Lead(cluster.upstream.term()) } else { debtor }
        };
        papers.awaited = awaited.into_iter().map(|(id, debtor)| (id, ours(debtor))).collect();
        (papers.ways, papers.chatter, papers.badge, papers.gate) = (ways, chatter, Some(badge), cluster.id);
        papers.relies_on_lead = relies_on_lead;
        state.login.get_or_insert_with(|| (SystemTime::now(), papers.zone.meters.clone()));
        state.rooms.retain(|(_, mailbox)| !mailbox.is_closed());
        let stream = Stream::from_bytes(&stream).ok().flatten();
        state.outflow = Outflow { stream, unseen, unanswered, ..Outflow::default() };
        (state.traffic, state.rights, state.is_frozen) = (traffic, rights, false);
        state.logged_in(limits);
        let publishes =
            publishes.into_iter().map(|(room, stream, config)| Word::Publishes(room, stream, config));
        publishes.chain(words).for_each(|word| state.hear(word));
        state.write_off_the_gone();
    }

    /// A move cuts off a connection that the directory still counts on.
    pub async fn drop_unless_resumed(self: Arc<Self>) {
        tokio::time::sleep(RESUME_TIME).await;
        let mut state = self.state.lock();
        if state.outflow.link.is_none() && !state.is_frozen && state.standing_in().is_none() {
            state.send_errand(Errand::Drop { on_purpose: false }).ok();
        }
    }
}
