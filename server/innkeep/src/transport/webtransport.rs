//! WebTransport: a stream like any other, a second one for media, and datagrams.

use std::net::{SocketAddr, UdpSocket};
use std::pin::Pin;
use std::sync::{Arc, Weak};
use std::task::{Context, Poll};
use std::time::Duration;

use anyhow::anyhow;
use futures_util::stream::{BoxStream, unfold};
use futures_util::{FutureExt, StreamExt};
use tokio::sync::Semaphore;
use tokio::time::{Sleep, sleep, timeout};
use wtransport::config::QuicTransportConfig;
use wtransport::datagram::Datagram;
use wtransport::endpoint::IncomingSession;
use wtransport::endpoint::endpoint_side::Server;
use wtransport::stream::BiStream;
use wtransport::tls::WEBTRANSPORT_ALPN;
use wtransport::{Endpoint, ServerConfig};

use super::addresses::allows_origin;
use super::capacity::Place;
use super::connection::Carrier;
use super::frames::{Frames, Received};
use super::socket::{Socket, Stream};
use super::{Certificate, Gateway};
use crate::session::{Datagrams, Origin, Session, Transport};

const MAX_HANDSHAKES: usize = 4096;
/// With more under way, a client must first show that its address is its own, which costs it a round trip.
const MAX_UNPROVEN: usize = 256;
/// Past this a write is stuck, which is how rooms see a client lag. Media may take half of it.
const SEND_BYTES: u64 = 512 << 10;
const RECEIVE_BYTES: u32 = 1 << 20;
const DATAGRAM_BYTES: usize = 64 << 10;
const MIN_DATAGRAM_BYTES: usize = 64;
/// HTTP/3 has a few of its own each way.
const MAX_STREAMS: u32 = 8;
/// QUIC drops a link that is silent for 30 s, and our own heartbeats may be set further apart.
const KEEP_ALIVE: Duration = Duration::from_secs(10);

pub(super) struct QuicListener {
    endpoint: Endpoint<Server>,
    pub address: SocketAddr,
    pub certificate: Arc<Certificate>,
}

/// What a connection has besides its stream.
pub(super) struct Lanes {
    pub media: Frames,
    connection: Arc<Outlet>,
    datagrams: BoxStream<'static, Datagram>,
    rest: Pin<Box<Sleep>>,
}

struct Outlet(wtransport::Connection);

impl QuicListener {
    pub fn bind(address: &str, certificate: Arc<Certificate>) -> anyhow::Result<Self> {
        let socket = UdpSocket::bind(address).map_err(|error| {
            anyhow!("cannot listen on {address}: {error}; choose another HOST:PORT with --webtransport")
        })?;
        let mut transport = QuicTransportConfig::default();
        transport
            .send_window(SEND_BYTES)
            .receive_window(RECEIVE_BYTES.into())
            .stream_receive_window((RECEIVE_BYTES / 4).into())
            .max_concurrent_bidi_streams(MAX_STREAMS.into())
            .max_concurrent_uni_streams(MAX_STREAMS.into())
            .datagram_send_buffer_size(DATAGRAM_BYTES)
            .datagram_receive_buffer_size(Some(DATAGRAM_BYTES))
            .keep_alive_interval(Some(KEEP_ALIVE));
        let config = ServerConfig::builder()
            .with_bind_socket(socket)
            .with_custom_tls_and_transport(certificate.config(Some(WEBTRANSPORT_ALPN)), transport);
        let endpoint = Endpoint::server(config.build())?;
        Ok(Self { address: endpoint.local_addr()?, endpoint, certificate })
    }

    /// Runs until it is dropped. Connections that are open by then carry on.
    pub async fn serve(&self, gateway: &Gateway) {
        let handshakes = Arc::new(Semaphore::new(MAX_HANDSHAKES));
        loop {
            let incoming = self.endpoint.accept().await;
            let is_busy = handshakes.available_permits() <= MAX_HANDSHAKES - MAX_UNPROVEN;
            match handshakes.clone().try_acquire_owned() {
                _ if is_busy && !incoming.remote_address_validated() => incoming.retry(),
                Err(_) => incoming.refuse(),
                Ok(permit) => {
                    let entering = timeout(gateway.timing().login, enter(gateway.clone(), incoming));
                    tokio::spawn(entering.map(move |_| drop(permit)));
                }
            }
        }
    }
}

async fn enter(gateway: Gateway, incoming: IncomingSession) -> Option<()> {
    let request = incoming.await.ok()?;
    let address = request.remote_address();
    // Its port is seldom that of the game's own pages.
    let is_allowed = |host: &str| allows_origin(request.origin(), host, &gateway.settings());
    let host = request.authority().rsplit_once(':').map_or(request.authority(), |(host, _)| host);
    if !is_allowed(host) && !is_allowed(&format!("{host}:{}", gateway.offers().game.port())) {
        request.forbidden().await;
        return None;
    }
    let Ok(ticket) = gateway.count_socket(address.ip()) else {
        request.too_many_requests().await;
        return None;
    };
    let connection = request.accept().await.ok()?;
    let frames = |stream, place| {
        gateway.prefixed(Socket::new(Stream::Right(Box::new(BiStream::join(stream))), place, &[]))
    };
    let (mut carrier, dialect) =
        Carrier::greet(frames(connection.accept_bi().await.ok()?, Some(Place::of(ticket)))).await;
    let media = connection.open_bi().await.ok()?.await.ok()?;
    media.0.set_priority(-1);
    let datagrams = unfold(connection.clone(), async |it| Some((it.receive_datagram().await.ok()?, it)));
    carrier.lanes = Some(Box::new(Lanes {
        media: frames(media, None),
        connection: Outlet(connection).into(),
        datagrams: datagrams.fuse().boxed(),
        rest: Box::pin(sleep(Duration::ZERO)),
    }));
    gateway.attend(carrier, Origin { address, dialect, transport: Transport::WebTransport });
    Some(())
}

impl Lanes {
    /// `None` for a client that takes no datagrams.
    pub fn outlet(&self) -> Option<Weak<dyn Datagrams>> {
        // The library takes its header off this without looking.
        let size = self.connection.0.quic_connection().max_datagram_size();
        size.filter(|&size| size >= MIN_DATAGRAM_BYTES).map(|_| Arc::downgrade(&self.connection) as _)
    }

    /// Sees to the datagrams, and gives the media stream's next frame.
    pub fn poll(&mut self, session: &mut Session, cx: &mut Context) -> Poll<Received> {
        while let Poll::Ready(Some(datagram)) = self.datagrams.poll_next_unpin(cx) {
            session.receive_datagram(&datagram);
        }
        while let Some(due) = session.settle_moves() {
            self.rest.as_mut().reset(due);
            if self.rest.as_mut().poll(cx).is_pending() {
                break;
            }
        }
        if session.is_closed() { Poll::Pending } else { self.media.poll_read(cx) }
    }
}

impl Datagrams for Outlet {
    fn max_bytes(&self) -> usize {
        self.0.max_datagram_size().unwrap_or(0).max(1)
    }

    fn send(&self, datagram: Vec<u8>) -> usize {
        let bytes = datagram.len();
        self.0.send_datagram(datagram).map_or(0, |()| bytes)
    }
}
