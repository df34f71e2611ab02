//! The lead's work on the cluster as a whole: taking office, seeing nodes in and out, and stepping down.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::ensure;
use futures_util::future::join_all;
use innkeep_core::config::Name;
use innkeep_core::directory::Survivors;
use innkeep_core::refusal::Refusal;
use tokio::time::sleep;
use tracing::{info, warn};

use super::node::DRAIN_LOOK;
use super::{Ask, Node, NodeId, Recess, View};

impl Node {
    pub async fn elected(&self) {
        self.sees_as_lead(self.cluster.id).await;
    }

    /// False if that node has gone first.
    pub(super) async fn sees_as_lead(&self, node: NodeId) -> bool {
        let mut view = self.cluster.view.subscribe();
        let view = view.wait_for(|view| view.lead == Some(node) || view.is_gone(node)).await;
        view.is_ok_and(|view| view.lead == Some(node))
    }

    /// For once it is elected. A node that neither answers nor is gone may still run rooms, so all are waited for.
    pub async fn take_office(&self) {
        let (cluster, view) = (&self.cluster, self.cluster.view());
        let muster = async |&node: &NodeId| {
            Some((node, cluster.ask::<Vec<(Name, Survivors)>>(node, Ask::Muster).await?))
        };
        let mut zones = BTreeMap::<Name, Vec<_>>::new();
        for (node, answer) in join_all(view.nodes.keys().map(muster)).await.into_iter().flatten() {
            cluster.members.add(node, true);
            cluster.members.change(node, |member| member.is_draining = view.nodes[&node].is_draining);
            answer
                .into_iter()
                .for_each(|(zone, survivors)| zones.entry(zone).or_default().push((node, survivors)));
        }
        self.zones.take_office(zones).await;
        cluster.members.nodes().into_iter().for_each(|node| drop(cluster.ask::<()>(node, Ask::Welcome)));
        info!("this node leads the cluster");
        self.in_office.cancel();
    }

    /// Follows the roster for as long as this node leads.
    pub async fn lead(self: Arc<Self>) {
        let (mut views, mut before) = (self.cluster.view.subscribe(), self.cluster.view());
        while !self.moves.is_closed() {
            let view = views.borrow_and_update().clone();
            for node in self.cluster.members.nodes().into_iter().filter(|&node| view.is_gone(node)) {
                self.see_out(node, &before);
            }
            for (&node, card) in &view.nodes {
                if self.cluster.members.get(node).is_none() {
                    self.cluster.members.add(node, false);
                    tokio::spawn(self.clone().see_in(node));
                }
                self.cluster.members.change(node, |member| member.is_draining |= card.is_draining);
            }
            if before.outage.is_some() && view.outage.is_none() {
                self.zones.start_missing().await;
            }
            before = view;
            views.changed().await.ok();
        }
    }

    async fn see_in(self: Arc<Self>, node: NodeId) {
        self.zones.share_plans_with(node).await;
        self.cluster.members.change(node, |member| member.is_ready = true);
        if self.cluster.ask::<()>(node, Ask::Welcome).await.is_some() {
            info!("the node {} has joined", self.cluster.name_of(node).unwrap_or_default());
        }
    }

    fn see_out(&self, node: NodeId, before: &View) {
        let name = before.nodes.get(&node).map_or_else(|| node.to_string(), |card| card.name.clone());
        match self.cluster.members.get(node).filter(|member| member.rooms > 0 || !member.is_draining) {
            Some(member) => warn!("the node {name} is lost, with {} rooms", member.rooms),
            None => info!("the node {name} has left"),
        }
        self.cluster.members.remove(node);
        let zones = self.zones.clone();
        self.moves.spawn(async move { zones.clear_node(node).await });
    }

    /// The last node of a cluster stops as a lone server does. Others that drain leave everything to it first.
    pub(super) async fn step_down(self: &Arc<Self>, why: &Refusal) -> anyhow::Result<()> {
        let cluster = &self.cluster;
        cluster.members.change(cluster.id, |member| member.is_draining = true);
        loop {
            ensure!(cluster.lease.is_valid(), "its lease has run out");
            if cluster.view().outage.is_some() {
                // A handover would be lost.
            } else if cluster.has_shelter() {
                self.zones.clear_node(cluster.id).await;
                let is_empty = cluster.logins.resident_count() == 0 && self.zones.has_only_own_scripts_here();
                if is_empty && cluster.view().outage.is_none() {
                    break;
                }
            } else if cluster.members.nodes() == [cluster.id] && self.moves.is_empty() {
                self.moves.close();
                return Ok(self.zones.stop(why).await?);
            }
            sleep(DRAIN_LOOK).await;
        }
        self.moves.close();
        self.moves.wait().await;
        cluster.ask_each(cluster.members.nodes(), || Ask::Recess(Recess::Errands)).await;
        self.zones.come_to_rest().await;
        cluster.ask_each(cluster.members.nodes(), || Ask::Recess(Recess::Tidings)).await;
        self.zones.hand_over().await?;
        self.say_last_words().await;
        Ok(())
    }
}
