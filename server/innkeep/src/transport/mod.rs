//! Sockets. A transport knows bytes and liveness, and leaves the protocol to the session.

mod addresses;
mod capacity;
mod certificate;
mod connection;
mod cue;
mod drive;
mod frames;
mod listener;
mod listeners;
pub mod lull;
mod offers;
mod polling;
mod routes;
mod socket;
mod websocket;
mod webtransport;

use std::future::pending;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use addresses::{Tally, Ticket, TooMany};
use axum::response::Response;
pub use capacity::Capacity;
pub use certificate::Certificate;
use connection::{Carrier, Connection};
use frames::Frames;
use innkeep_core::refusal::{Code, Refusal};
pub use listener::Attendant;
pub use listeners::Listeners;
pub use offers::Offers;
use socket::Socket;
pub use socket::Stream;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
pub use websocket::{Handshake, NoHandshake};

use crate::session::{Origin, Session, Transport};
use crate::settings::{LiveSettings, Settings};
use crate::zone::Zones;

/// A frame that is too large is refused by itself up to this size, or twice the largest
/// `message_bytes`. A larger one is not read, and so costs its connection.
const MIN_FRAME_CAP_BYTES: usize = 1 << 20;
/// Long polling counts as a socket itself, and has two more.
const SOCKETS_PER_CONNECTION: usize = 3;

#[derive(Clone, Copy)]
struct Timing {
    heartbeat: Duration,
    silence: Duration,
    login: Duration,
}

/// Where game connections come in.
#[derive(Clone)]
pub struct Gateway(Arc<Shared>);

struct Shared {
    zones: Zones,
    settings: LiveSettings,
    capacity: Arc<Capacity>,
    offers: Offers,
    connections: TaskTracker,
    connections_by_address: Tally,
    sockets_by_address: Tally,
    stopping: CancellationToken,
}

impl Gateway {
    pub fn new(zones: Zones, settings: LiveSettings, offers: Offers) -> Self {
        Self(Arc::new(Shared {
            zones,
            capacity: Capacity::start(settings.clone()),
            settings,
            offers,
            connections: TaskTracker::new(),
            connections_by_address: Tally::default(),
            sockets_by_address: Tally::default(),
            stopping: CancellationToken::new(),
        }))
    }

    /// Serves a WebSocket with a session from `open`, until either side ends it or `ending` gives a reason to.
    pub fn accept(
        &self,
        handshake: Handshake,
        address: SocketAddr,
        open: fn(Zones, Origin) -> Session,
        ending: impl Future<Output = Refusal> + Send + 'static,
    ) -> Response {
        let (gateway, origin) =
            (self.clone(), Origin { address, dialect: handshake.dialect, transport: Transport::Ws });
        handshake.accept(move |socket| {
            gateway.spawn(Carrier::of(Frames::websocket(socket, gateway.frame_cap())), origin, open, ending)
        })
    }

    async fn accept_tcp(self, socket: Socket, address: SocketAddr) {
        if let Ok((carrier, dialect)) =
            timeout(self.timing().login, Carrier::greet(self.prefixed(socket))).await
        {
            self.attend(carrier, Origin { address, dialect, transport: Transport::Tcp });
        }
    }

    fn attend(&self, carrier: Carrier, origin: Origin) {
        self.spawn(carrier, origin, Session::new, pending());
    }

    fn spawn(
        &self,
        carrier: Carrier,
        origin: Origin,
        open: fn(Zones, Origin) -> Session,
        ending: impl Future<Output = Refusal> + Send + 'static,
    ) {
        let (Self(gateway), settings, timing) = (self, self.settings(), self.timing());
        let mut session = open(gateway.zones.clone(), origin);
        session.heed(gateway.capacity.clone());
        let ticket = gateway.connections_by_address.take(origin.address.ip(), &settings, 1);
        if gateway.connections.len() >= settings.max_connections.as_usize() {
            session.close(Code::SERVER_FULL.because("the server has all the connections that it can take"));
        } else if ticket.is_err() {
            let most = settings.connections_per_address.0;
            session.close(Code::SERVER_FULL.because(format!("one address may have {most} connections")));
        }
        let connection = Connection::new(carrier, session, timing, ticket.ok().flatten());
        gateway.connections.spawn(drive::drive(connection, timing, gateway.stopping.clone(), ending));
    }

    fn count_socket(&self, address: IpAddr) -> Result<Option<Ticket>, TooMany> {
        self.0.sockets_by_address.take(address, &self.settings(), SOCKETS_PER_CONNECTION)
    }

    fn prefixed(&self, socket: Socket) -> Frames {
        Frames::prefixed(socket, self.frame_cap())
    }

    fn frame_cap(&self) -> usize {
        MIN_FRAME_CAP_BYTES.max(2 * self.0.zones.largest_message_bytes())
    }

    fn settings(&self) -> Arc<Settings> {
        self.0.settings.current()
    }

    fn timing(&self) -> Timing {
        let settings = self.settings();
        let silence = settings.timeout_seconds.as_seconds();
        Timing {
            // A quiet client must have been asked before its silence is held against it.
            heartbeat: settings.heartbeat_seconds.as_seconds().min(silence / 2),
            silence,
            login: settings.login_seconds.as_seconds(),
        }
    }

    pub fn connection_count(&self) -> usize {
        self.0.connections.len()
    }

    pub fn offers(&self) -> &Offers {
        &self.0.offers
    }

    pub fn capacity(&self) -> &Arc<Capacity> {
        &self.0.capacity
    }

    /// Says goodbye to every connection that is left, and waits for them to close.
    pub async fn shut(&self) {
        self.0.stopping.cancel();
        self.0.connections.close();
        self.0.connections.wait().await;
    }

    pub fn is_shut(&self) -> bool {
        self.0.stopping.is_cancelled()
    }
}
