//! Accepts TCP connections and speaks HTTP on them, without waiting for ever on a silent one.

use std::mem::replace;
use std::net::SocketAddr;
use std::time::Duration;

use anyhow::anyhow;
use axum::Router;
use axum::extract::ConnectInfo;
use futures_util::future::OptionFuture;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use socket2::SockRef;
use tokio::net::TcpListener;
use tower::ServiceExt;
use tracing::warn;

use super::Capacity;

/// For a request's head to arrive, on a new connection or an idle one.
const HEAD_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_HEAD_BYTES: usize = 64 << 10;
/// Out of files, accepting fails at once, and would spin.
const ACCEPT_PAUSE: Duration = Duration::from_millis(250);
/// Connections that the system holds until they are accepted. After a restart, every player comes at once.
const BACKLOG: i32 = 4096;

pub struct Listener {
    socket: TcpListener,
    pub address: SocketAddr,
}

impl Listener {
    /// `flag` is how the operator can choose another address.
    pub async fn bind(address: &str, flag: &str) -> anyhow::Result<Self> {
        let socket = TcpListener::bind(address).await.map_err(|error| {
            anyhow!("cannot listen on {address}: {error}; choose another HOST:PORT with {flag}")
        })?;
        SockRef::from(&socket).listen(BACKLOG)?;
        Ok(Self { address: socket.local_addr()?, socket })
    }

    /// Runs until it is dropped. Connections that are open by then carry on. With `capacity`, it holds no
    /// more sockets than that has places for.
    pub async fn serve(self, routes: Router, capacity: Option<&Capacity>) {
        let routes: Router = routes.with_state(());
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(HEAD_TIMEOUT).max_buf_size(MAX_HEAD_BYTES);
        let mut is_failing = false;
        loop {
            let place = OptionFuture::from(capacity.map(Capacity::place)).await;
            let (stream, address) = match self.socket.accept().await {
                Ok(accepted) => accepted,
                Err(error) if error.kind() == std::io::ErrorKind::ConnectionAborted => continue,
                Err(error) => {
                    if !replace(&mut is_failing, true) {
                        warn!("cannot accept a connection on {}: {error}", self.address);
                    }
                    tokio::time::sleep(ACCEPT_PAUSE).await;
                    continue;
                }
            };
            is_failing = false;
            // It fails only on a connection that is dead already, as its first read will show.
            stream.set_nodelay(true).ok();
            let routes = routes.clone();
            let service = service_fn(move |mut request| {
                request.extensions_mut().insert(ConnectInfo(address));
                if let Some(place) = &place {
                    request.extensions_mut().insert(place.clone());
                }
                routes.clone().oneshot(request)
            });
            tokio::spawn(http.serve_connection(TokioIo::new(stream), service).with_upgrades());
        }
    }
}
