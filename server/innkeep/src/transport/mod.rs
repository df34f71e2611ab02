//! Sockets. A transport knows bytes and liveness, and leaves the protocol to the session.

mod capacity;
mod cue;
mod listener;
pub mod lull;
mod websocket;

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{ConnectInfo, Request, State};
use axum::http::{Extensions, HeaderMap};
use axum::response::Response;
use axum::routing::get;
pub use capacity::Capacity;
use innkeep_core::protocol::Dialect;
use innkeep_core::refusal::{Code, Refusal};
pub use listener::Listener;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
pub use websocket::Handshake;

use crate::session::Session;
use crate::settings::{LiveSettings, Settings};
use crate::zone::Zones;

/// A frame that is too large is refused by itself up to this size, or twice the largest
/// `message_bytes`. A larger one is not read, and so costs its connection.
const MIN_FRAME_CAP_BYTES: usize = 1 << 20;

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
    connections: TaskTracker,
    stopping: CancellationToken,
}

impl Timing {
    fn of(settings: &Settings) -> Self {
        let silence = settings.timeout_seconds.as_seconds();
        Self {
            // A quiet client must have been asked before its silence is held against it.
            heartbeat: settings.heartbeat_seconds.as_seconds().min(silence / 2),
            silence,
            login: settings.login_seconds.as_seconds(),
        }
    }
}

impl Gateway {
    pub fn new(zones: Zones, settings: LiveSettings, capacity: Arc<Capacity>) -> Self {
        Self(Arc::new(Shared {
            zones,
            capacity,
            settings,
            connections: TaskTracker::new(),
            stopping: CancellationToken::new(),
        }))
    }

    pub fn routes(&self) -> Router {
        Router::new().route("/ws", get(upgrade)).with_state(self.clone())
    }

    /// Serves a WebSocket with a session from `open`, until either side ends it or `ending` gives a reason to.
    pub fn accept(
        &self,
        handshake: Handshake,
        address: SocketAddr,
        open: fn(Zones, Dialect, SocketAddr) -> Session,
        ending: impl Future<Output = Refusal> + Send + 'static,
    ) -> Response {
        let (gateway, dialect) = (self.0.clone(), handshake.dialect);
        let cap = MIN_FRAME_CAP_BYTES.max(2 * gateway.zones.largest_message_bytes());
        handshake.accept(cap, move |frames| {
            let (mut session, settings) =
                (open(gateway.zones.clone(), dialect, address), gateway.settings.current());
            session.heed(gateway.capacity.clone());
            if gateway.connections.len() >= settings.max_connections.as_usize() {
                let why = Code::SERVER_FULL.because("the server has all the connections that it can take");
                session.close(why);
            }
            let (timing, stopping) = (Timing::of(&settings), gateway.stopping.clone());
            gateway.connections.spawn(websocket::drive(frames, session, timing, stopping, ending));
        })
    }

    /// The player's, behind a proxy too. Of a list only the last counts, since a client can send the others itself.
    pub fn address_of(&self, extensions: &Extensions, headers: &HeaderMap) -> SocketAddr {
        let header = self
            .0
            .settings
            .current()
            .address_header
            .as_ref()
            .and_then(|name| headers.get_all(name).iter().next_back());
        let last = header.and_then(|header| header.to_str().ok()?.rsplit(',').next()).map(str::trim);
        let forwarded =
            last.and_then(|last| last.parse().ok().or_else(|| Some(SocketAddr::new(last.parse().ok()?, 0))));
        let own = extensions.get().map(|&ConnectInfo(address)| address);
        forwarded.or(own).unwrap_or((Ipv4Addr::UNSPECIFIED, 0).into())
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
}

async fn upgrade(State(gateway): State<Gateway>, handshake: Handshake, request: Request) -> Response {
    let address = gateway.address_of(request.extensions(), request.headers());
    gateway.accept(handshake, address, Session::new, std::future::pending())
}
