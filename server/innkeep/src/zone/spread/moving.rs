//! How the lead moves rooms and logins: off a node that drains or is gone, and to the node that a client resumes on.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use futures_util::{StreamExt, stream};
use innkeep_core::directory::Order;
use innkeep_core::id::{ResumeKey, RoomId, UserId};
use innkeep_core::protocol::LeaveReason;
use innkeep_core::refusal::Refusal;
use innkeep_core::room::Input;
use innkeep_core::snapshot::{Header, Occasion};
use tokio::task::spawn_blocking;
use tokio::time::sleep;

use crate::cluster::{Ask, Cluster, NodeId, no_lead};
use crate::session::{Luggage, Peer, Settlement, expired};
use crate::zone::running::State;
use crate::zone::{Zone, Zones};

/// Each stands still until all of them are saved.
const ROOMS_AT_ONCE: usize = 32;
const LOGINS_AT_ONCE: usize = 128;
const RETRY_PAUSE: Duration = Duration::from_millis(250);

impl Zones {
    /// One pass, after which the node may have been left with what was beginning or ending.
    pub async fn clear_node(&self, node: NodeId) {
        let Some(cluster) = self.cluster() else { return };
        join_all(self.all_and_shutting().iter().map(|zone| zone.clear_node(cluster, node))).await;
    }

    pub async fn bring_login(&self, key: &ResumeKey, to: NodeId) -> Result<(), Refusal> {
        let found = self.find_in_directories(key).filter(|(.., peer)| !peer.is_test);
        let ((zone, user, peer), cluster) = found.zip(self.cluster()).ok_or_else(|| self.unknown_login())?;
        zone.move_login(cluster, user, &peer, |_| Some(to)).await
    }
}

impl State {
    /// Each with its host, unless it is moving.
    pub(super) fn rooms_of(&self, user: UserId) -> Vec<(RoomId, Option<NodeId>)> {
        let seats = self.directory.login_of(user).into_iter().flat_map(|login| &login.seats);
        let place = |room: &RoomId| {
            self.spread.hosts.get(room).map(|it| (*room, it.waiting.is_none().then_some(it.node)))
        };
        seats.filter_map(place).collect()
    }

    pub(super) fn hosts_of(&self, user: UserId) -> Vec<NodeId> {
        self.rooms_of(user).iter().map(|(room, _)| self.spread.hosts[room].node).collect()
    }

    pub(super) fn settlement(&self, user: UserId, luggage: Luggage) -> Option<Settlement> {
        let (limits, rights) = (self.directory.plan().config.limits, self.directory.rights(user));
        Some(Settlement { badge: self.directory.badge(user)?, limits, rights, luggage })
    }
}

impl Zone {
    async fn clear_node(self: &Arc<Self>, cluster: &Arc<Cluster>, node: NodeId) {
        let is_gone = cluster.is_gone(node);
        let mut logins = Vec::new();
        {
            let state = &mut *self.lock();
            for (&user, peer) in
                state.peers.iter().filter(|(_, peer)| peer.whereabouts().is_some_and(|it| it.1 == node))
            {
                match (peer.is_test, is_gone) {
                    (true, _) => state.directory.logout(user, LeaveReason::Closed, None),
                    (_, true) => state.directory.drop_link(user, true),
                    _ => {}
                }
                logins.push((user, peer.clone()));
            }
            self.carry_out_orders(state);
        }
        let logins = stream::iter(logins).for_each_concurrent(LOGINS_AT_ONCE, |(user, peer)| async move {
            self.move_login(cluster, user, &peer, |from| (from == node).then(|| cluster.next_gate()))
                .await
                .ok();
        });
        // A drain's players are on their way back, and a dead node's rooms have players who never left.
        if is_gone {
            self.move_rooms(cluster, node).await;
            logins.await;
        } else {
            logins.await;
            self.move_rooms(cluster, node).await;
        }
    }

    /// `choose` is given the present gate. The old gate has all that was sent to it before it hands the login over, and
    /// the new one keeps what comes early, so nothing is lost or out of order.
    async fn move_login(
        self: &Arc<Self>,
        cluster: &Arc<Cluster>,
        user: UserId,
        peer: &Arc<Peer>,
        choose: impl FnOnce(NodeId) -> Option<NodeId>,
    ) -> Result<(), Refusal> {
        let (login, _) = peer.whereabouts().ok_or_else(expired)?;
        let _turn = cluster.turn_to_move(login).await;
        self.direct_for(user, peer, |directory| directory.check_resume(user)).ok_or_else(expired)??;
        let (_, from) = peer.whereabouts().ok_or_else(expired)?;
        let Some(mut to) = choose(from).filter(|&to| to != from) else { return Ok(()) };

        let expect = |node| cluster.ask::<()>(node, Ask::Expect(self.name.clone(), login));
        expect(to).await.ok_or_else(no_lead)?;
        cluster.ask::<()>(from, Ask::Freeze(login)).await;
        let mut hosts = loop {
            {
                // Under the lock, so that if `to` goes, the login is found there.
                let state = self.state.lock();
                if cluster.members.get(to).is_some() {
                    peer.set_gate(to);
                    break state.hosts_of(user);
                }
            }
            to = cluster.id;
            expect(to).await;
        };
        hosts.push(cluster.id);
        hosts.sort_unstable();
        hosts.dedup();
        cluster.ask_each(hosts.clone(), || Ask::Reroute(login, to)).await;
        let luggage: Option<Luggage> = cluster.ask(from, Ask::Surrender { login, to, hosts }).await.flatten();
        let settled = {
            let state = self.state.lock();
            let is_current = state.peers.get(&user).is_some_and(|current| Arc::ptr_eq(current, peer));
            let luggage = luggage.unwrap_or_else(|| Luggage::found(None, state.rooms_of(user)));
            let settlement = state.settlement(user, luggage).filter(|_| is_current);
            cluster.ask::<()>(to, Ask::Settle(login, settlement.map(Box::new)))
        };
        settled.await.ok_or_else(no_lead)
    }

    async fn move_rooms(self: &Arc<Self>, cluster: &Arc<Cluster>, node: NodeId) {
        let is_there = |state: &State, room: &RoomId| {
            state.spread.hosts.get(room).is_some_and(|host| host.node == node && host.waiting.is_none())
        };
        let mut rooms = {
            let state = self.state.lock();
            Vec::from_iter(state.spread.hosts.keys().copied().filter(|room| is_there(&state, room)))
        };
        rooms.sort_unstable();
        for batch in rooms.chunks(ROOMS_AT_ONCE) {
            let mut taken = Vec::new();
            let evacuated = {
                let state = &mut *self.state.lock();
                for room in Vec::from_iter(batch.iter().filter(|room| is_there(state, room))) {
                    let seats =
                        state.directory.rooms().get(room).into_iter().flat_map(|listing| &listing.seats);
                    taken.push((*room, seats.filter_map(|&user| Some(state.member(user)?.login)).collect()));
                    state.spread.hosts.entry(*room).and_modify(|host| host.waiting = Some(Vec::new()));
                }
                cluster.ask::<()>(node, Ask::Evacuate(self.name.clone(), taken.clone()))
            };
            let is_clean = evacuated.await.is_some();
            join_all(taken.iter().map(|&(room, _)| self.relocate(cluster, room, is_clean))).await;
        }
    }

    /// For a room that no longer runs where it did.
    async fn relocate(self: &Arc<Self>, cluster: &Cluster, room: RoomId, is_clean: bool) {
        let header = self.saved_header(room).await;
        let state = &mut *self.lock();
        // Otherwise it has closed or fallen asleep by itself.
        let Some(mut waiting) = state.spread.hosts.get_mut(&room).and_then(|host| host.waiting.take()) else {
            return;
        };
        match header {
            Some(header) if is_clean && header.occasion == Occasion::Stopped => {
                state.directory.carry_over(header)
            }
            header => {
                state.take_host(cluster, room);
                self.unseat_all(state, waiting.iter());
                waiting.retain(|order| matches!(order, Order::Tell(_, Input::Post { .. })));
                match header {
                    Some(header) => state.directory.recover(&header),
                    None => state.directory.lose(room),
                }
            }
        }
        self.carry_out_orders(state);
        waiting.into_iter().for_each(|order| self.carry_out(state, order));
        self.finish_orders(state);
    }

    /// Waits for Valkey, if that is away.
    async fn saved_header(self: &Arc<Self>, room: RoomId) -> Option<Header> {
        while !self.is_halted() {
            let zone = self.clone();
            match spawn_blocking(move || zone.facilities.read_header(&zone.name, room)).await.ok()? {
                Ok(header) => return header.ok(),
                Err(_) => sleep(RETRY_PAUSE).await,
            }
        }
        None
    }
}
