//! The links between nodes. Each carries messages one way, and outlives its connections.
//!
//! A message follows its length. The receiver answers with how many bytes of the link it has dealt with: first, so
//! that the sender knows where to go on, and then again and again, so that it can forget them.

use std::collections::HashMap;
use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use bytes::{Buf, BufMut, Bytes, BytesMut};
use futures_util::StreamExt;
use innkeep_core::snapshot::codec::{decode, encode};
use parking_lot::{Mutex, RwLock};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::runtime::Handle;
use tokio::sync::Notify;
use tokio::task::spawn_blocking;
use tokio::time::{Instant, MissedTickBehavior, interval, sleep, timeout};
use tokio_util::codec::LengthDelimitedCodec;
use tokio_util::sync::CancellationToken;
use tracing::error;

use super::{Cluster, Message, NodeId};

/// The first byte of a connection that carries a link.
pub(super) const LINK: u8 = 0;
/// A node for which more is waiting has to leave the cluster.
const MAX_WAITING_BYTES: usize = 256 << 20;
/// Media is not sent behind more than this.
const MAX_MEDIA_BACKLOG_BYTES: usize = 4 << 20;
const MAX_WRITE_BYTES: usize = 256 << 10;
const LENGTH_BYTES: usize = size_of::<u32>();
const RECEIPT_GAP: Duration = Duration::from_millis(200);
/// A node that has sent no receipt for this long gets no new rooms or logins.
const DOUBT_TIME: Duration = Duration::from_secs(1);
/// After this long, the connection is made again.
const SILENCE_TIME: Duration = Duration::from_secs(4);
const REDIAL_PAUSE: Duration = Duration::from_millis(100);

pub(super) struct Links {
    outboxes: RwLock<HashMap<NodeId, Arc<Outbox>>>,
    inlets: Mutex<HashMap<NodeId, Inlet>>,
    network: Handle,
}

#[derive(Default)]
struct Outbox {
    unconfirmed: Mutex<Unconfirmed>,
    filled: Notify,
    closed: CancellationToken,
}

#[derive(Default)]
struct Unconfirmed {
    bytes: BytesMut,
    /// How many bytes of the link came before those.
    start: u64,
    written: u64,
    /// When the last receipt came on the present connection.
    heard_at: Option<Instant>,
    has_overflowed: bool,
}

#[derive(Clone, Default)]
struct Inlet {
    /// Held by the connection that carries the link.
    taken: Arc<tokio::sync::Mutex<u64>>,
    replaced: CancellationToken,
}

impl Links {
    pub fn new() -> Self {
        Self { outboxes: RwLock::default(), inlets: Mutex::default(), network: Handle::current() }
    }
}

impl Unconfirmed {
    fn confirm(&mut self, count: u64) -> io::Result<()> {
        let news = count.checked_sub(self.start).filter(|news| *news <= self.bytes.len() as u64);
        self.bytes.advance(news.ok_or_else(|| io::Error::other("its receipt is for other bytes"))? as usize);
        if self.bytes.is_empty() {
            self.bytes = BytesMut::new();
        }
        (self.start, self.written, self.heard_at) = (count, self.written.max(count), Some(Instant::now()));
        Ok(())
    }

    fn unwritten(&self) -> &[u8] {
        &self.bytes[(self.written - self.start) as usize..]
    }

    fn take_unwritten(&mut self) -> Bytes {
        let unwritten = self.unwritten();
        let chunk = Bytes::copy_from_slice(&unwritten[..unwritten.len().min(MAX_WRITE_BYTES)]);
        self.written += chunk.len() as u64;
        chunk
    }
}

impl Cluster {
    pub(super) fn send_by_link(self: &Arc<Self>, to: NodeId, message: &Message) {
        let Some(outbox) = self.outbox(to) else { return };
        let bytes = encode(message);
        let mut unconfirmed = outbox.unconfirmed.lock();
        if message.is_media() && unconfirmed.unwritten().len() > MAX_MEDIA_BACKLOG_BYTES {
            return;
        }
        unconfirmed.has_overflowed |= unconfirmed.bytes.len() + bytes.len() > MAX_WAITING_BYTES;
        if !unconfirmed.has_overflowed {
            unconfirmed.bytes.put_u32(bytes.len() as u32);
            unconfirmed.bytes.put_slice(&bytes);
        }
        drop(unconfirmed);
        outbox.filled.notify_one();
    }

    pub fn is_in_touch(&self, node: NodeId) -> bool {
        let heard_at = || self.links.outboxes.read().get(&node)?.unconfirmed.lock().heard_at;
        node == self.id || heard_at().is_some_and(|time| time.elapsed() < DOUBT_TIME)
    }

    pub(super) fn open_link(self: &Arc<Self>, to: NodeId) {
        self.outbox(to);
    }

    fn outbox(self: &Arc<Self>, to: NodeId) -> Option<Arc<Outbox>> {
        if let Some(outbox) = self.links.outboxes.read().get(&to) {
            return Some(outbox.clone());
        }
        let mut outboxes = self.links.outboxes.write();
        let open = || {
            let outbox = Arc::<Outbox>::default();
            let keeping = self.clone().keep_link(to, outbox.clone());
            self.links.network.spawn(outbox.closed.clone().run_until_cancelled_owned(keeping));
            outbox
        };
        (!self.is_gone(to)).then(|| outboxes.entry(to).or_insert_with(open).clone())
    }

    /// Of the nodes that are gone. Nothing more is heard from them once this returns.
    pub(super) async fn close_links(&self) {
        let outboxes: Vec<_> =
            self.links.outboxes.write().extract_if(|&node, _| self.is_gone(node)).collect();
        outboxes.iter().for_each(|(_, outbox)| outbox.closed.cancel());
        let inlets: Vec<_> = self.links.inlets.lock().extract_if(|&node, _| self.is_gone(node)).collect();
        for (_, inlet) in inlets {
            inlet.replaced.cancel();
            drop(inlet.taken.lock().await);
        }
    }

    /// Two nodes that both have Valkey and not each other cannot go on, so the newer one has to leave.
    async fn keep_link(self: Arc<Self>, to: NodeId, outbox: Arc<Outbox>) {
        let mut well_at = Instant::now();
        loop {
            let Err(cause) = self.carry(to, &outbox).await;
            let (heard_at, has_overflowed) = {
                let mut unconfirmed = outbox.unconfirmed.lock();
                (unconfirmed.heard_at.take(), unconfirmed.has_overflowed)
            };
            well_at = if self.lease.is_valid() { heard_at.unwrap_or(well_at) } else { Instant::now() };
            if has_overflowed || well_at.elapsed() > 2 * self.lease.time() {
                let (lease, loser) = (self.lease.clone(), if has_overflowed { to } else { to.max(self.id) });
                let [name, losers_name] = [to, loser].map(|node| self.name_of(node).unwrap_or_default());
                error!(
                    "the link to the node {name} has failed, so {losers_name} has to leave the cluster: {cause}"
                );
                spawn_blocking(move || lease.condemn(loser.0)).await.ok();
                sleep(self.lease.time()).await;
            }
            self.lease.poke();
            sleep(REDIAL_PAUSE).await;
        }
    }

    async fn carry(&self, to: NodeId, outbox: &Outbox) -> io::Result<Infallible> {
        let (mut reader, mut writer) = tokio::io::split(self.dial(to).await?);
        writer.write_u8(LINK).await.and(writer.flush().await)?;
        let taken = timeout(SILENCE_TIME, reader.read_u64()).await??;
        outbox.unconfirmed.lock().written = taken;
        outbox.unconfirmed.lock().confirm(taken)?;
        let reading = async {
            loop {
                let taken = timeout(SILENCE_TIME, reader.read_u64()).await??;
                let mut unconfirmed = outbox.unconfirmed.lock();
                unconfirmed.confirm(taken)?;
                if unconfirmed.has_overflowed {
                    return Err(io::Error::other(format!(
                        "over {} MiB was waiting",
                        MAX_WAITING_BYTES >> 20
                    )));
                }
            }
        };
        let writing = async {
            loop {
                let chunk = outbox.unconfirmed.lock().take_unwritten();
                match chunk.is_empty() {
                    true => outbox.filled.notified().await,
                    false => writer.write_all(&chunk).await.and(writer.flush().await)?,
                }
            }
        };
        tokio::select! { outcome = reading => outcome, outcome = writing => outcome }
    }

    /// Gives each message to `take`, until the connection is lost or replaced.
    pub(super) async fn listen_to(
        &self,
        from: NodeId,
        stream: impl AsyncRead + AsyncWrite,
        take: impl Fn(Message),
    ) -> io::Result<()> {
        let inlet = {
            let mut inlets = self.links.inlets.lock();
            if self.is_gone(from) {
                return Ok(());
            }
            let inlet = inlets.entry(from).or_default();
            std::mem::take(&mut inlet.replaced).cancel();
            inlet.clone()
        };
        let mut taken = inlet.taken.lock().await;
        let (reader, mut writer) = tokio::io::split(stream);
        let mut frames = LengthDelimitedCodec::builder().max_frame_length(MAX_WAITING_BYTES).new_read(reader);
        let mut receipts = interval(RECEIPT_GAP);
        receipts.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let listening = async {
            loop {
                tokio::select! {
                    biased;
                    _ = receipts.tick() => writer.write_u64(*taken).await.and(writer.flush().await)?,
                    frame = frames.next() => {
                        let Some(frame) = frame.transpose()? else { return Ok(()) };
                        *taken += (LENGTH_BYTES + frame.len()) as u64;
                        match decode(&frame) {
                            Ok(message) => take(message),
                            Err(cause) => error!("a message from the node {from} cannot be read: {cause}"),
                        }
                    }
                }
            }
        };
        inlet.replaced.run_until_cancelled(listening).await.unwrap_or(Ok(()))
    }
}
