//! One node's part in a cluster: who the others are, and talking to them.
//!
//! One node is the *lead*, which has every zone's directory and script, and the dashboard. Any node is the *host* of
//! some rooms and the *gate* of some logins. `docs/architecture.md` says what goes between the three.

mod asking;
mod card;
mod dispatch;
mod files;
mod leading;
mod links;
mod logins;
mod members;
mod message;
mod node;
mod tls;
mod upstream;
mod vitals;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use anyhow::ensure;
use asking::Asks;
pub use card::{Card, NodeId};
pub use files::Mirror;
use innkeep_store::{Database, Lease, OpenError, Roster};
use links::Links;
pub use logins::{LoginId, Logins};
pub use members::Members;
pub use message::{Ask, Message, Recess};
pub use node::Node;
use parking_lot::{Mutex, RwLock};
use tls::Identity;
use tokio::sync::{mpsc, watch};
use tokio_util::sync::CancellationToken;
pub use upstream::{Upstream, no_lead};
pub use vitals::Load;

/// Of a command such as `innkeep backup`, which owns nothing that another must take over.
pub const COMMAND_LEASE: Duration = Duration::from_secs(30);

/// What players are told once a node's lease has run out.
pub const LOST_TOUCH: &str = "the server has lost touch with its cluster, and stands still";

pub struct Cluster {
    pub id: NodeId,
    pub lease: Arc<Lease>,
    pub logins: Logins,
    pub upstream: Upstream,
    /// Empty unless this node leads.
    pub members: Members,
    /// Read from when a room looks where a member is until their events are on the link. So whoever has held it
    /// for writing knows that nothing more is on its way to where they were.
    pub delivering: RwLock<()>,
    /// An operator has asked this node to drain and stop.
    pub dismissed: CancellationToken,
    /// With whether this node has offered to lead.
    card: Mutex<(Card, bool)>,
    identity: Identity,
    view: watch::Sender<View>,
    links: Links,
    asks: Asks,
    /// For what this node says to itself.
    loopback: mpsc::UnboundedSender<Message>,
}

/// The roster, as far as this node has acted on it.
#[derive(Clone, Default)]
pub struct View {
    pub nodes: BTreeMap<NodeId, Arc<Card>>,
    pub lead: Option<NodeId>,
    pub outage: Option<String>,
    leases: BTreeSet<u64>,
    last_lease: u64,
}

/// The store of the cluster at `url`.
pub fn connect(url: &str, lease_time: Duration) -> Result<Database, OpenError> {
    prepare_tls();
    Database::connect(url, lease_time)
}

/// The client for `rediss://` takes the process's default, and two are compiled in.
pub fn prepare_tls() {
    rustls::crypto::aws_lc_rs::default_provider().install_default().ok();
}

impl View {
    fn of(Roster { leases, last_lease, cards, lead, outage, .. }: Roster) -> Self {
        let nodes =
            cards.iter().filter_map(|(&number, card)| Some((NodeId(number), Card::read(card)?.into())));
        Self { nodes: nodes.collect(), lead: lead.map(NodeId), outage, leases, last_lease }
    }

    /// One that is not known yet may be newer than the view.
    fn is_gone(&self, NodeId(number): NodeId) -> bool {
        number <= self.last_lease && !self.leases.contains(&number)
    }
}

impl Cluster {
    /// `address` is where the others reach this node. Also gives what it will say to itself.
    pub fn new(
        lease: Arc<Lease>,
        name: String,
        address: String,
    ) -> anyhow::Result<(Arc<Self>, mpsc::UnboundedReceiver<Message>)> {
        let (id, view) = (NodeId(lease.number()), View::of(lease.roster().borrow().clone()));
        let identity = Identity::new(id)?;
        let card = Card::new(name, address, &identity);
        for other in view.nodes.values() {
            ensure!(
                other.link_format == card.link_format,
                "the node {} runs Innkeep {}, which cannot be in one cluster with {}; stop all nodes to change",
                other.name,
                other.version,
                card.version
            );
        }
        let (loopback, looped) = mpsc::unbounded_channel();
        let (logins, upstream, members, delivering, dismissed, view, asks) = Default::default();
        let (card, links) = (Mutex::new((card, false)), Links::new());
        let cluster = Self {
            id,
            lease,
            logins,
            upstream,
            members,
            delivering,
            dismissed,
            card,
            identity,
            view,
            links,
            asks,
            loopback,
        };
        Ok((cluster.into(), looped))
    }

    pub fn view(&self) -> View {
        self.view.borrow().clone()
    }

    pub fn name_of(&self, node: NodeId) -> Option<String> {
        self.view.borrow().nodes.get(&node).map(|card| card.name.clone())
    }

    pub fn is_gone(&self, node: NodeId) -> bool {
        self.view.borrow().is_gone(node)
    }

    /// Messages to one node arrive once and in order, unless either node's lease is ended first.
    pub fn send(self: &Arc<Self>, to: NodeId, message: Message) {
        match to == self.id {
            true => drop(self.loopback.send(message)),
            false => self.send_by_link(to, &message),
        }
    }

    /// Tells the others of a change to this node's card. It offers to lead unless another is fitter.
    pub fn present(&self, change: impl FnOnce(&mut Card)) {
        let mut guard = self.card.lock();
        let before = guard.clone();
        change(&mut guard.0);
        let is_fitter =
            |(&node, other): (_, &Arc<Card>)| node != self.id && other.handicap() < guard.0.handicap();
        guard.1 = !self.view.borrow().nodes.iter().any(is_fitter);
        if *guard != before {
            self.lease.present(guard.0.to_bytes(), guard.1);
        }
    }
}
