//! Accepts TCP connections, with TLS or without, and speaks HTTP on them or hands them on. It waits for ever on none.

use std::mem::replace;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::anyhow;
use axum::Router;
use axum::extract::ConnectInfo;
use futures_util::future::OptionFuture;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use socket2::SockRef;
use tokio::net::{TcpListener, TcpStream};
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;
use tower::ServiceExt;
use tracing::warn;

use super::addresses::behind_proxies;
use super::capacity::Place;
use super::socket::{Socket, Stream};
use super::{Certificate, Gateway};
use crate::settings::LiveSettings;

/// For a TLS handshake, and for a request's head to arrive on a new connection or an idle one.
const HEAD_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_HEAD_BYTES: usize = 64 << 10;
/// Out of files, accepting fails at once, and would spin.
const ACCEPT_PAUSE: Duration = Duration::from_millis(250);
/// Connections that the system holds until they are accepted. After a restart, every player comes at once.
const BACKLOG: i32 = 4096;

pub(super) struct Listener {
    socket: TcpListener,
    pub address: SocketAddr,
    certificate: Option<Arc<Certificate>>,
}

/// What is done with each connection. It must not wait.
#[derive(Clone)]
pub struct Attendant(Arc<dyn Fn(Stream, SocketAddr, Option<Place>) + Send + Sync>);

impl Attendant {
    pub fn http(routes: Router, settings: &LiveSettings) -> Self {
        let (routes, settings): (Router, _) = (routes.with_state(()), settings.clone());
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(HEAD_TIMEOUT).max_buf_size(MAX_HEAD_BYTES);
        let serve = move |stream, peer, place: Option<Place>| {
            let (routes, settings) = (routes.clone(), settings.clone());
            let service = service_fn(move |mut request| {
                let address = behind_proxies(peer, request.headers(), &settings.current());
                request.extensions_mut().insert(ConnectInfo(address));
                if let Some(place) = &place {
                    request.extensions_mut().insert(place.clone());
                }
                routes.clone().oneshot(request)
            });
            tokio::spawn(http.serve_connection(TokioIo::new(stream), service).with_upgrades());
        };
        Self(Arc::new(serve))
    }

    pub fn of(attend: impl Fn(Stream, SocketAddr) + Send + Sync + 'static) -> Self {
        Self(Arc::new(move |stream, peer, _| attend(stream, peer)))
    }

    pub fn attend(&self, stream: Stream, peer: SocketAddr) {
        self.0(stream, peer, None);
    }
}

impl Listener {
    /// `flag` is how the operator can choose another address.
    pub async fn bind(
        address: &str,
        flag: &str,
        certificate: Option<Arc<Certificate>>,
    ) -> anyhow::Result<Self> {
        let socket = TcpListener::bind(address).await.map_err(|error| {
            anyhow!("cannot listen on {address}: {error}; choose another HOST:PORT with {flag}")
        })?;
        SockRef::from(&socket).listen(BACKLOG)?;
        Ok(Self { address: socket.local_addr()?, socket, certificate })
    }

    /// Runs until it is dropped. Connections that are open by then carry on. With `gateway`, it holds no
    /// more sockets than that has places for.
    pub async fn serve_http(self, attendant: Attendant, gateway: Option<&Gateway>) {
        self.accept(Some(b"http/1.1"), gateway, attendant).await;
    }

    /// Likewise, for frames straight on TCP.
    pub async fn serve_frames(self, gateway: &Gateway) {
        let serve = {
            let gateway = gateway.clone();
            move |stream, peer, place| {
                _ = tokio::spawn(gateway.clone().accept_tcp(Socket::new(stream, place, &[]), peer))
            }
        };
        self.accept(None, Some(gateway), Attendant(Arc::new(serve))).await;
    }

    async fn accept(self, protocol: Option<&[u8]>, gateway: Option<&Gateway>, Attendant(serve): Attendant) {
        let tls = self.certificate.as_ref().map(|it| TlsAcceptor::from(Arc::new(it.config(protocol))));
        loop {
            let permit = OptionFuture::from(gateway.map(|gateway| gateway.capacity().place())).await;
            let (stream, peer) = self.next().await;
            let Ok(ticket) = gateway.map(|gateway| gateway.count_socket(peer.ip())).transpose() else {
                continue;
            };
            let place = permit.map(|permit| Place::of((permit, ticket)));
            // It fails only on a connection that is dead already, as its first read will show.
            stream.set_nodelay(true).ok();
            let Some(tls) = &tls else {
                serve(Stream::Left(stream), peer, place);
                continue;
            };
            let (handshake, serve) = (timeout(HEAD_TIMEOUT, tls.accept(stream)), serve.clone());
            tokio::spawn(async move {
                if let Ok(Ok(stream)) = handshake.await {
                    serve(Stream::Right(Box::new(stream)), peer, place);
                }
            });
        }
    }

    async fn next(&self) -> (TcpStream, SocketAddr) {
        let mut is_failing = false;
        loop {
            match self.socket.accept().await {
                Ok(accepted) => return accepted,
                Err(error) if error.kind() == std::io::ErrorKind::ConnectionAborted => {}
                Err(error) => {
                    if !replace(&mut is_failing, true) {
                        warn!("cannot accept a connection on {}: {error}", self.address);
                    }
                    tokio::time::sleep(ACCEPT_PAUSE).await;
                }
            }
        }
    }
}
