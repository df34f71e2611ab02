//! The zones' directories pass from one lead to the next, while rooms and logins on other nodes go on.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use futures_util::future::join_all;
use innkeep_core::config::Name;
use innkeep_core::directory::{Directory, Plan, Survivors};
use innkeep_core::id::UserId;
use innkeep_core::store::StoreError;
use tokio::task::spawn_blocking;
use tokio::time::{sleep, timeout};

use crate::cluster::{Ask, Cluster, LoginId, NodeId};
use crate::folder::Scan;
use crate::session::{Luggage, Peer, Word};
use crate::zone::loading::HANDOVER;
use crate::zone::running::State;
use crate::zone::{Phase, Zone, Zones};

const RETRY_PAUSE: Duration = Duration::from_millis(250);
/// For joins, leaves and logins that are under way. Those that take longer are answered `outcome_unknown`.
const REST_PATIENCE: Duration = Duration::from_secs(3);
const REST_LOOK: Duration = Duration::from_millis(5);

impl Zones {
    /// Takes what each node has of each zone, and the rest from Valkey.
    pub async fn take_office(&self, running: BTreeMap<Name, Vec<(NodeId, Survivors)>>) {
        let Some(cluster) = self.cluster().cloned() else { return };
        self.with_roster(move |zones, roster| {
            for (name, survivors) in running {
                if zones.take_over(&cluster, &roster.scan, &name, survivors).is_none() {
                    let close = |node| drop(cluster.ask::<()>(node, Ask::CloseZone(name.clone())));
                    cluster.members.nodes().into_iter().for_each(close);
                }
            }
            roster.phase = Phase::Open;
            zones.follow_scan(roster);
        })
        .await;
    }

    /// `None` if this node knows no such zone.
    fn take_over(
        &self,
        cluster: &Cluster,
        scan: &Scan,
        name: &Name,
        nodes: Vec<(NodeId, Survivors)>,
    ) -> Option<()> {
        let config = scan.zones.get(name).cloned().or_else(|| Some(self.get(name)?.config()))?;
        if self.get(name).is_none() {
            let plan = Plan { config: config.clone(), ..Plan::default() };
            self.add(Zone::new(name, plan, self.0.facilities.clone()));
        }
        let (zone, mut all) = (self.get(name)?, Survivors::default());
        let running =
            nodes.iter().flat_map(|(_, survivors)| &survivors.rooms).map(|room| room.header.id).collect();
        let saved = loop {
            match self.0.facilities.load(name, &running) {
                Ok(saved) => break saved,
                Err(_) if cluster.lease.is_over() => return None,
                Err(_) => thread::sleep(RETRY_PAUSE),
            }
        };
        for (node, Survivors { rooms, logins }) in nodes {
            let state = &mut *zone.state.lock();
            for header in rooms.iter().map(|room| &room.header) {
                zone.clock.catch_up(header.epoch + header.saved_at.room);
                let version = header.script.as_ref().map(|&(_, version)| version);
                state.set_host(cluster, header.id, node, (zone.time_of(header.epoch), version));
            }
            state
                .spread
                .gates
                .extend(logins.iter().map(|it| (it.badge.user, (LoginId::of(&it.badge.key), node))));
            all.rooms.extend(rooms);
            all.logins.extend(logins);
        }
        let is_crash = saved.handover.is_none();
        zone.take_over(&config, &scan.extensions, saved, all);
        if is_crash {
            zone.state.lock().peers.values().for_each(|peer| peer.hear(Word::LeadCrashed));
        }
        Some(())
    }

    /// For after an outage, in which a zone may have failed to start.
    pub async fn start_missing(&self) {
        self.with_roster(|zones, roster| zones.follow_scan(roster)).await;
    }

    pub fn has_rooms_here(&self) -> bool {
        self.all_and_shutting().iter().any(|zone| !zone.room_tasks.is_empty())
    }

    pub fn has_only_own_scripts_here(&self) -> bool {
        let here = self.cluster().map(|cluster| cluster.id);
        self.all()
            .iter()
            .all(|zone| zone.state.lock().spread.hosts.values().all(|host| Some(host.node) != here))
    }

    /// For when the nodes send no more errands.
    pub async fn come_to_rest(&self) {
        self.with_roster(|_, roster| roster.phase = Phase::Stopping).await;
        self.0.winding_up.wait().await;
        let zones = self.all();
        zones.iter().for_each(|zone| zone.direct(Directory::stop));
        let resting = async {
            while !zones.iter().all(|zone| zone.state.lock().directory.is_settled()) {
                sleep(REST_LOOK).await;
            }
        };
        timeout(REST_PATIENCE, resting).await.ok();
    }

    /// For when they send nothing more. Saves each zone's own script, and what its directory alone knows.
    pub async fn hand_over(&self) -> Result<(), StoreError> {
        let hand_over = async |zone: Arc<Zone>| {
            zone.direct(Directory::save_zone_room);
            zone.rooms_ended().await;
            zone.halt().await;
            let save = move || {
                let (database, handover) =
                    (&zone.facilities.database, zone.state.lock().directory.handover());
                database.save_login(&zone.name, HANDOVER, &handover.to_bytes()).and_then(|_| database.flush())
            };
            spawn_blocking(save).await.unwrap_or_else(|panic| Err(StoreError::Failed(panic.to_string())))
        };
        join_all(self.all().into_iter().map(hand_over)).await.into_iter().collect()
    }

    /// On a node that does not lead, for a zone that the lead has shut.
    pub fn drop_zone(&self, name: &Name) -> impl Future<Output = ()> + use<> {
        let zone = self.0.running.write().remove(name);
        async move {
            let Some((zone, cluster)) = zone.as_ref().and_then(|zone| Some((zone, zone.cluster()?))) else {
                return;
            };
            cluster
                .logins
                .residents()
                .iter()
                .filter(|peer| peer.is_of(zone))
                .for_each(|peer| peer.logged_out(None));
            zone.halt().await;
        }
    }

    /// Ends every room's task without running a handler, and lets go of the peers, which hold their zones.
    pub async fn abandon(&self) {
        for zone in self.all_and_shutting() {
            zone.halt().await;
            let state = &mut *zone.state.lock();
            (state.peers, state.seated, state.spread) = Default::default();
        }
    }
}

impl Zone {
    /// The peer of a login that a new directory has. The lead becomes the gate of those that have none.
    pub(in crate::zone) fn recall_in(
        self: &Arc<Self>,
        cluster: &Arc<Cluster>,
        state: &mut State,
        user: UserId,
    ) -> Option<Arc<Peer>> {
        if let Some((login, gate)) = state.spread.gates.remove(&user) {
            let peer = Peer::of_login(self, login, gate);
            peer.reroute(gate);
            peer.set_gate(gate);
            peer.set_limits(state.directory.plan().config.limits);
            return Some(peer);
        }
        let luggage = Luggage::found(state.streams.remove(&user), state.rooms_of(user));
        let settlement = state.settlement(user, luggage)?;
        let login = LoginId::of(&settlement.badge.key);
        let peer = Peer::of_login(self, login, cluster.id);
        peer.settle(Some(settlement));
        state
            .hosts_of(user)
            .into_iter()
            .for_each(|host| drop(cluster.ask::<()>(host, Ask::Reroute(login, cluster.id))));
        Some(peer)
    }
}
