//! A zone's figures and troubles on their way to the lead, which shows them as its own.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use innkeep_core::config::Name;
use innkeep_core::extension::Version;
use innkeep_core::id::RoomId;
use innkeep_core::room::Symptom;
use innkeep_core::stored_struct;
use innkeep_core::value::Text;
use tokio::time::timeout;

use crate::cluster::{Ask, Message, NodeId};
use crate::session::{Peer, Traffic};
use crate::zone::troubles::Patient;
use crate::zone::{Totals, Zone, Zones};

const TRAFFIC_PATIENCE: Duration = Duration::from_millis(500);

pub struct ZoneVitals {
    pub zone: Name,
    /// Since the last.
    totals: Totals,
    /// Each with its script's version, and its time in handlers.
    rooms: Vec<(RoomId, Option<Version>, Duration)>,
}

pub struct Complaint {
    pub room: RoomId,
    pub name: Text,
    pub extension: Option<Name>,
    pub symptom: Symptom,
}

stored_struct!(ZoneVitals { zone, totals, rooms });
stored_struct!(Complaint { room, name, extension, symptom });

impl Zone {
    pub fn take_vitals(&self) -> ZoneVitals {
        let state = self.state.lock();
        let rooms =
            state.mailboxes.iter().map(|(&room, it)| (room, it.version(), it.handler_time())).collect();
        ZoneVitals { zone: self.name.clone(), totals: self.meters.take(), rooms }
    }

    pub fn add_vitals(&self, from: NodeId, vitals: &ZoneVitals) {
        self.meters.add(&vitals.totals);
        let state = self.state.lock();
        for &(room, version, handler_time) in &vitals.rooms {
            let host = state.spread.hosts.get(&room).filter(|host| host.node == from);
            if let Some(inbox) = host.and_then(|host| host.inbox.as_ref()) {
                inbox.show_version(version);
                inbox.show_handler_time(handler_time);
            }
        }
    }

    pub(in crate::zone) fn complain(&self, complaint: Complaint) {
        match self
            .cluster()
            .and_then(|cluster| Some((cluster, cluster.upstream.lead().filter(|&it| it != cluster.id)?)))
        {
            Some((cluster, lead)) => {
                cluster.send(lead, Message::Complaint(self.name.clone(), complaint.into()))
            }
            None => self.take_complaint(complaint),
        }
    }

    pub fn take_complaint(&self, Complaint { room, name, extension, symptom }: Complaint) {
        let patient = Patient { zone: &self.name, room, name: &name, extension: extension.as_ref() };
        self.troubles.note(patient, symptom, tokio::time::Instant::now().into_std());
    }
}

impl Zones {
    /// Asks the gates what has gone to and from the logins that these peers stand in for.
    pub async fn update_traffic(&self, peers: Vec<Arc<Peer>>) {
        let Some(cluster) = self.cluster() else { return };
        let mut gates = BTreeMap::<NodeId, (Vec<_>, Vec<_>)>::new();
        for peer in peers {
            if let Some((login, gate)) = peer.whereabouts().filter(|&(_, gate)| gate != cluster.id) {
                let (logins, peers) = gates.entry(gate).or_default();
                logins.push(login);
                peers.push(peer);
            }
        }
        let updates = gates.into_iter().map(|(gate, (logins, peers))| async move {
            let all: Vec<Option<Traffic>> = cluster.ask(gate, Ask::Traffic(logins)).await.unwrap_or_default();
            for (peer, traffic) in peers.iter().zip(all).filter(|(peer, _)| peer.far_gate().is_some()) {
                traffic.inspect(|traffic| peer.set_traffic(*traffic));
            }
        });
        timeout(TRAFFIC_PATIENCE, join_all(updates)).await.ok();
    }
}
