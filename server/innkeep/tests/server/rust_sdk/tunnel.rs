//! A TCP relay in front of the server, to lose and cut a client's link.

use std::net::SocketAddr;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{JoinHandle, JoinSet};

#[derive(Clone, Copy, PartialEq)]
pub enum Way {
    Up,
    Down,
}

#[derive(Default)]
struct State {
    /// `None` while new links are turned away.
    server: Option<String>,
    lost: Vec<Way>,
    /// How the requests begin that get no answer, and those whose link is closed.
    stalled: Vec<&'static str>,
    refused: Vec<&'static str>,
    links: JoinSet<()>,
}

pub struct Tunnel {
    pub url: String,
    pub address: SocketAddr,
    state: Arc<Mutex<State>>,
    accepting: JoinHandle<()>,
}

impl Tunnel {
    pub async fn to(server: &str) -> Self {
        let tunnel = Self::closed().await;
        tunnel.mend(server);
        tunnel
    }

    /// It leads nowhere until `mend`.
    pub async fn closed() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (address, state) = (listener.local_addr().unwrap(), Arc::<Mutex<State>>::default());
        let shared = state.clone();
        let accepting = tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                let mut state = shared.lock();
                if let Some(server) = state.server.clone() {
                    state.links.spawn(link(client, server, shared.clone()));
                }
            }
        });
        Self { url: format!("ws://{address}"), address, state, accepting }
    }

    /// From now until the cut, what goes this way vanishes.
    pub fn lose(&self, way: Way) {
        self.state.lock().lost.push(way);
    }

    /// From now until the cut, a new link whose first request begins so hears nothing.
    pub fn stall(&self, request: &'static str) {
        self.state.lock().stalled.push(request);
    }

    /// From now until the cut, a new link whose first request begins so is closed.
    pub fn refuse(&self, request: &'static str) {
        self.state.lock().refused.push(request);
    }

    /// Ends the present link, and lets no other through until `mend`.
    pub fn cut(&self) {
        let old = std::mem::take(&mut *self.state.lock());
        drop(old);
    }

    pub fn mend(&self, server: &str) {
        self.state.lock().server = Some(server.into());
    }
}

impl Drop for Tunnel {
    fn drop(&mut self) {
        self.accepting.abort();
        self.cut();
    }
}

async fn link(mut client: TcpStream, server: String, state: Arc<Mutex<State>>) {
    // The client writes a request's head at once.
    let mut head = [0; 32];
    client.peek(&mut head).await.ok();
    let is_among = |requests: &[&str]| requests.iter().any(|request| head.starts_with(request.as_bytes()));
    if is_among(&state.lock().refused) {
        return;
    }
    if is_among(&state.lock().stalled) {
        return std::future::pending().await;
    }
    let Ok(mut server) = TcpStream::connect(server).await else { return };
    client.set_nodelay(true).and(server.set_nodelay(true)).ok();
    let ((from_client, to_client), (from_server, to_server)) = (client.split(), server.split());
    tokio::select! {
        () = carry(from_client, to_server, Way::Up, &state) => {}
        () = carry(from_server, to_client, Way::Down, &state) => {}
    }
}

async fn carry(
    mut from: impl AsyncRead + Unpin,
    mut to: impl AsyncWrite + Unpin,
    way: Way,
    state: &Mutex<State>,
) {
    let mut buffer = [0; 4096];
    while let Ok(length @ 1..) = from.read(&mut buffer).await {
        let is_lost = state.lock().lost.contains(&way);
        if !is_lost && to.write_all(&buffer[..length]).await.is_err() {
            return;
        }
    }
}
