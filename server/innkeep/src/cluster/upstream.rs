//! What a node has for the directories. It waits here while there is no lead.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use innkeep_core::config::Name;
use innkeep_core::id::RoomId;
use innkeep_core::refusal::{Code, Refusal};
use parking_lot::Mutex;
use tokio::sync::{Notify, watch};
use tokio::time::{sleep, timeout};

use super::{Cluster, LoginId, Message, NodeId, Recess};
use crate::zone::{Errand, Tiding};

/// Of errands, and of flushes' tidings. Past it, requests are refused and posts are dropped.
const MAX_WAITING: usize = 65_536;
/// For gates to show that they have a flush's events. One that takes longer is probably dead.
const GATES_PATIENCE: Duration = Duration::from_millis(250);
/// Beyond the time of a lease, for the next lead to take office.
const SUCCESSION_TIME: Duration = Duration::from_secs(10);
const EMPTYING_LOOK: Duration = Duration::from_millis(2);

#[derive(Default)]
pub struct Upstream {
    queues: Mutex<Queues>,
    has_tidings: Notify,
    /// The lead, while it takes errands.
    in_office: watch::Sender<Option<NodeId>>,
}

#[derive(Default)]
struct Queues {
    /// Counts the leads that have stopped taking errands.
    term: u64,
    errands: VecDeque<Message>,
    tidings_to: Option<NodeId>,
    /// Each with the gates that must have its flush first, lest what the directory says next overtake that.
    tidings: VecDeque<(Message, Vec<NodeId>)>,
    /// How many have left that queue.
    carried: u64,
}

pub fn no_lead() -> Refusal {
    Code::SHUTTING_DOWN.because("the cluster is changing its lead; try again")
}

impl Upstream {
    pub fn lead(&self) -> Option<NodeId> {
        *self.in_office.borrow()
    }

    pub fn term(&self) -> u64 {
        self.queues.lock().term
    }

    pub async fn opened(&self) -> NodeId {
        let mut in_office = self.in_office.subscribe();
        let lead = in_office.wait_for(Option::is_some).await.ok().and_then(|lead| *lead);
        lead.expect("its sender is here")
    }

    pub(super) fn pause(&self, recess: Recess) {
        let mut queues = self.queues.lock();
        match recess {
            Recess::Errands => queues.term += u64::from(self.in_office.send_replace(None).is_some()),
            Recess::Tidings => queues.tidings_to = None,
        }
    }

    /// Lets `revise` see and change what each of the zone's rooms has waiting.
    pub fn revise_tidings(&self, name: &Name, mut revise: impl FnMut(RoomId, &mut Vec<Tiding>)) {
        for (message, _) in &mut self.queues.lock().tidings {
            match message {
                Message::Tidings { zone, room, tidings, .. } if zone == name => revise(*room, tidings),
                _ => {}
            }
        }
    }
}

impl Cluster {
    /// Waits out a change of lead.
    pub async fn lead(&self) -> Result<NodeId, Refusal> {
        timeout(self.lease.time() + SUCCESSION_TIME, self.upstream.opened()).await.map_err(|_| no_lead())
    }

    pub(super) fn open_upstream(self: &Arc<Self>, lead: NodeId) {
        let mut queues = self.upstream.queues.lock();
        queues.tidings_to = Some(lead);
        std::mem::take(&mut queues.errands).into_iter().for_each(|errand| self.send(lead, errand));
        self.upstream.in_office.send_replace(Some(lead));
        self.upstream.has_tidings.notify_one();
    }

    /// Gives the term of the lead that gets it.
    pub fn send_errand(self: &Arc<Self>, login: LoginId, errand: Errand) -> Result<u64, Refusal> {
        let mut queues = self.upstream.queues.lock();
        match self.upstream.lead() {
            Some(lead) => self.send(lead, Message::Errand(login, errand)),
            None if queues.errands.len() >= MAX_WAITING && errand.can_be_refused() => return Err(no_lead()),
            None => queues.errands.push_back(Message::Errand(login, errand)),
        }
        Ok(queues.term)
    }

    pub fn send_tidings(self: &Arc<Self>, mut message: Message, mut gates: Vec<NodeId>) {
        let mut queues = self.upstream.queues.lock();
        gates.retain(|&gate| gate != self.id && Some(gate) != queues.tidings_to);
        match (queues.tidings_to, &mut message) {
            (Some(lead), _) if queues.tidings.is_empty() && gates.is_empty() => {
                return self.send(lead, message);
            }
            (_, Message::Tidings { tidings, .. }) if queues.tidings.len() >= MAX_WAITING => {
                tidings.retain(|tiding| !tiding.is_post());
                if tidings.is_empty() {
                    return;
                }
            }
            _ => {}
        }
        queues.tidings.push_back((message, gates));
        self.upstream.has_tidings.notify_one();
    }

    pub(super) async fn carry_tidings(self: Arc<Self>) {
        loop {
            self.upstream.has_tidings.notified().await;
            let (count, gates): (_, BTreeSet<_>) = match &*self.upstream.queues.lock() {
                Queues { tidings_to: None, .. } => continue,
                Queues { tidings, .. } => {
                    (tidings.len(), tidings.iter().flat_map(|(_, it)| it).copied().collect())
                }
            };
            let gates = gates.into_iter().filter(|&gate| self.is_in_touch(gate));
            timeout(GATES_PATIENCE, self.catch_up_with(Vec::from_iter(gates))).await.ok();
            let queues = &mut *self.upstream.queues.lock();
            if let Some(lead) = queues.tidings_to {
                queues.tidings.drain(..count).for_each(|(message, _)| self.send(lead, message));
                queues.carried += count as u64;
            }
        }
    }

    /// Waits until the lead has dealt with all that rooms have said so far, or is gone.
    pub async fn settle_tidings(self: &Arc<Self>) {
        let look = || {
            let queues = self.upstream.queues.lock();
            (queues.tidings_to, queues.carried, queues.tidings.len() as u64)
        };
        let (lead, carried, waiting) = look();
        while matches!(look(), (Some(_), by_now, _) if by_now < carried + waiting) {
            sleep(EMPTYING_LOOK).await;
        }
        self.catch_up_with(lead).await;
    }
}
