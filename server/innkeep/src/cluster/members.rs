//! What the lead knows of each node, and so where the next room or login goes.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::sleep;

use super::{Cluster, Load, LoginId, NodeId};

/// A node that uses more of its processors gets a room only if all do.
const BUSY_PERCENT: u32 = 75;
const TURN_LOOK: Duration = Duration::from_millis(5);

#[derive(Default)]
pub struct Members {
    all: Mutex<BTreeMap<NodeId, Member>>,
    moving: Mutex<HashSet<LoginId>>,
}

#[derive(Clone, Default)]
pub struct Member {
    /// It has every zone's plan.
    pub is_ready: bool,
    pub is_draining: bool,
    pub rooms: usize,
    pub load: Load,
}

/// The right to move one login.
pub struct Turn(Arc<Cluster>, LoginId);

impl Drop for Turn {
    fn drop(&mut self) {
        self.0.members.moving.lock().remove(&self.1);
    }
}

impl Members {
    pub fn nodes(&self) -> Vec<NodeId> {
        self.all.lock().keys().copied().collect()
    }

    pub fn get(&self, node: NodeId) -> Option<Member> {
        self.all.lock().get(&node).cloned()
    }

    pub(super) fn add(&self, node: NodeId, is_ready: bool) {
        self.all.lock().insert(node, Member { is_ready, ..Member::default() });
    }

    pub(super) fn remove(&self, node: NodeId) {
        self.all.lock().remove(&node);
    }

    pub fn change(&self, node: NodeId, change: impl FnOnce(&mut Member)) {
        self.all.lock().get_mut(&node).map(change);
    }
}

impl Cluster {
    /// The one with the fewest rooms.
    pub fn next_host(&self) -> NodeId {
        self.pick(|member| member.rooms).unwrap_or(self.id)
    }

    /// For a login that has to leave its gate.
    pub fn next_gate(&self) -> NodeId {
        let node = self.pick(|member| member.load.logins).unwrap_or(self.id);
        self.members.change(node, |member| member.load.logins += 1);
        node
    }

    /// Whether any node takes new rooms and logins.
    pub(super) fn has_shelter(&self) -> bool {
        self.pick(|_| 0).is_some()
    }

    fn pick(&self, burden: impl Fn(&Member) -> usize) -> Option<NodeId> {
        let all = self.members.all.lock();
        let open = all
            .iter()
            .filter(|&(&node, member)| member.is_ready && !member.is_draining && self.is_in_touch(node));
        open.min_by_key(|(_, member)| (member.load.cpu_percent > BUSY_PERCENT, burden(member)))
            .map(|(&node, _)| node)
    }

    pub async fn turn_to_move(self: &Arc<Self>, login: LoginId) -> Turn {
        while !self.members.moving.lock().insert(login) {
            sleep(TURN_LOOK).await;
        }
        Turn(self.clone(), login)
    }
}
