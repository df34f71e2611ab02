//! A running node: it follows the roster, takes other nodes' connections, and drains.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::ensure;
use innkeep_core::protocol::Event;
use innkeep_core::refusal::{Code, Refusal};
use innkeep_core::snapshot::codec::{decode, encode};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Semaphore, mpsc};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tracing::{debug, error, info};

use super::links::LINK;
use super::{Ask, Cluster, LOST_TOUCH, Message, Recess, View};
use crate::log::Logs;
use crate::transport::{Gateway, Stream};
use crate::zone::Zones;

/// The first byte of a connection that passes on one to the dashboard. Its client's address follows.
const VISITOR: u8 = 1;
const MAX_HANDSHAKES: usize = 64;
const MAX_WAITING_VISITORS: usize = 256;
const ACCEPT_PAUSE: Duration = Duration::from_millis(250);
const CUT_OFF_LOOK: Duration = Duration::from_millis(500);
pub(super) const DRAIN_LOOK: Duration = Duration::from_millis(50);

pub struct Node {
    pub cluster: Arc<Cluster>,
    pub(super) zones: Zones,
    pub(super) gateway: Gateway,
    pub(super) logs: Logs,
    /// Cancelled once this node has every zone's directory.
    pub in_office: CancellationToken,
    /// The lead's moves of rooms and logins. It is closed when the lead is about to go.
    pub(super) moves: TaskTracker,
    visitors: mpsc::Sender<(Stream, SocketAddr)>,
}

impl Node {
    /// Also gives the connections to the dashboard, from any node, that come once this one leads.
    pub fn new(
        cluster: Arc<Cluster>,
        zones: Zones,
        gateway: Gateway,
        logs: Logs,
    ) -> (Arc<Self>, mpsc::Receiver<(Stream, SocketAddr)>) {
        let ((visitors, visits), (in_office, moves)) =
            (mpsc::channel(MAX_WAITING_VISITORS), Default::default());
        (Arc::new(Self { cluster, zones, gateway, logs, in_office, moves, visitors }), visits)
    }

    /// Takes part in the cluster until the node's lease has been ended. `log_cursor` is where its log begins.
    pub async fn run(
        self: Arc<Self>,
        listener: TcpListener,
        mut loopback: mpsc::UnboundedReceiver<Message>,
        log_cursor: u64,
    ) {
        let node = self.clone();
        tokio::spawn(async move {
            while let Some(message) = loopback.recv().await {
                node.take(node.cluster.id, message);
            }
        });
        tokio::spawn(self.clone().accept(listener));
        tokio::spawn(self.clone().send_players_away_if_cut_off());
        tokio::spawn(self.cluster.clone().carry_tidings());
        tokio::spawn(self.clone().report_vitals(log_cursor));
        let mut roster = self.cluster.lease.roster();
        loop {
            let newest = roster.borrow_and_update().clone();
            if newest.is_over {
                return;
            }
            self.follow(View::of(newest)).await;
            roster.changed().await.ok();
        }
    }

    /// A new lead shows in the view only once the old one can be heard no more.
    async fn follow(&self, view: View) {
        let (cluster, before) = (&self.cluster, self.cluster.view());
        match (&before.outage, &view.outage) {
            (None, Some(cause)) => {
                error!("Valkey does not answer, and rooms run on while the lease lasts: {cause}")
            }
            (Some(_), None) => info!("Valkey answers again"),
            _ => {}
        }
        let has_lost_lead = before.lead.is_some() && before.lead != view.lead;
        cluster.view.send_replace(View { lead: view.lead.filter(|_| !has_lost_lead), ..view.clone() });
        if view.leases != before.leases || view.last_lease != before.last_lease {
            cluster.close_links().await;
            cluster.stop_waiting_for_the_gone();
        }
        if has_lost_lead {
            [Recess::Errands, Recess::Tidings].into_iter().for_each(|recess| cluster.upstream.pause(recess));
        }
        if before.nodes.keys().any(|&node| view.is_gone(node)) {
            cluster.logins.residents().iter().for_each(|peer| peer.write_off_the_gone());
        }
        view.nodes.keys().filter(|&&node| node != cluster.id).for_each(|&node| cluster.open_link(node));
        cluster.view.send_replace(view);
        cluster.present(|_| {});
    }

    /// While all nodes are without Valkey, their players wait where they are. If others have gone on without this one,
    /// they no longer answer it, and its players had better resume there.
    async fn send_players_away_if_cut_off(self: Arc<Self>) {
        let (cluster, mut was_cut_off) = (&self.cluster, false);
        loop {
            sleep(CUT_OFF_LOOK).await;
            let is_cut_off =
                !cluster.lease.is_valid() && cluster.view().nodes.keys().any(|&it| !cluster.is_in_touch(it));
            if std::mem::replace(&mut was_cut_off, is_cut_off) && is_cut_off {
                let bye = Event::Bye(Code::SHUTTING_DOWN.because(LOST_TOUCH));
                cluster.logins.residents().iter().for_each(|peer| peer.send(bye.clone()));
            }
        }
    }

    async fn accept(self: Arc<Self>, listener: TcpListener) {
        let handshakes = Arc::new(Semaphore::new(MAX_HANDSHAKES));
        while let Ok(permit) = handshakes.clone().acquire_owned().await {
            let Ok((stream, address)) = listener.accept().await else {
                sleep(ACCEPT_PAUSE).await;
                continue;
            };
            let node = self.clone();
            tokio::spawn(async move {
                if let Err(cause) = node.attend(stream, permit).await {
                    debug!("a connection from {address} to the cluster address has ended: {cause}");
                }
            });
        }
    }

    async fn attend(self: Arc<Self>, stream: TcpStream, handshake: impl Send) -> io::Result<()> {
        let (from, mut stream) = self.cluster.recognise(stream).await?;
        drop(handshake);
        if stream.read_u8().await? == LINK {
            return self.cluster.listen_to(from, stream, |message| _ = self.take(from, message)).await;
        }
        let mut address = vec![0; stream.read_u8().await?.into()];
        stream.read_exact(&mut address).await?;
        let visitor = (Stream::Right(Box::new(stream)), decode(&address).map_err(io::Error::other)?);
        self.visitors.try_send(visitor).map_err(|_| io::Error::other("too many wait for the dashboard"))
    }

    /// Passes a connection to this node's dashboard address on to the lead, which has the one dashboard.
    pub async fn lead_visitor(self: Arc<Self>, mut stream: Stream, address: SocketAddr) -> io::Result<()> {
        let lead = self.cluster.lead().await.map_err(|refusal| io::Error::other(refusal.message))?;
        if lead == self.cluster.id {
            return self.visitors.send((stream, address)).await.map_err(|_| io::ErrorKind::BrokenPipe.into());
        }
        let (mut tunnel, address) = (self.cluster.dial(lead).await?, encode(&address));
        tunnel.write_all(&[&[VISITOR, address.len() as u8], &address[..]].concat()).await?;
        let mut view = self.cluster.view.subscribe();
        tokio::select! {
            copied = tokio::io::copy_bidirectional(&mut stream, &mut tunnel) => copied.map(drop),
            _ = view.wait_for(|view| view.is_gone(lead)) => Ok(()),
        }
    }

    pub fn begin_draining(&self) {
        self.cluster.present(|card| card.is_draining = true);
    }

    /// For when its connections are closed. Afterwards the node owns nothing that is not saved.
    pub async fn drain(self: &Arc<Self>, why: &Refusal) -> anyhow::Result<()> {
        let cluster = &self.cluster;
        let is_empty = || cluster.logins.resident_count() == 0 && !self.zones.has_rooms_here();
        loop {
            ensure!(cluster.lease.is_valid(), "its lease has run out");
            if self.in_office.is_cancelled() {
                return self.step_down(why).await;
            }
            // One that is taking office has other nodes' answers to go through with.
            let (lead, is_elected) = (cluster.upstream.lead(), cluster.view().lead == Some(cluster.id));
            let is_relieved = match lead {
                Some(lead) => cluster.ask::<()>(lead, Ask::Drain).await.is_some(),
                None => !is_elected && self.zones.all().is_empty(),
            };
            if is_relieved && is_empty() {
                cluster.settle_tidings().await;
                self.say_last_words().await;
                return Ok(());
            }
            sleep(DRAIN_LOOK).await;
        }
    }

    pub(super) async fn say_last_words(&self) {
        let nodes = self.cluster.view().nodes.into_keys().filter(|&node| self.cluster.is_in_touch(node));
        self.cluster.catch_up_with(Vec::from_iter(nodes)).await;
    }

    /// Ends all that runs here, without a word to anyone.
    pub async fn halt(&self) {
        self.zones.abandon().await;
        self.cluster.logins.clear();
    }
}
