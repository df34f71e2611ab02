//! A UDP relay in front of the server, which loses and reorders packets.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use tokio::net::UdpSocket;
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;

const SEED: u64 = 9;
/// Longer than a tick of the tests' rooms, so that later packets overtake.
const HOLD_MS: std::ops::Range<u64> = 25..80;

struct State {
    /// `None` while nothing passes.
    server: Option<SocketAddr>,
    loss: f64,
    rng: StdRng,
    lost: u64,
    held: u64,
}

pub struct Proxy {
    pub address: SocketAddr,
    state: Arc<Mutex<State>>,
    _relaying: AbortOnDropHandle<()>,
}

impl Proxy {
    /// Each way, this part of the packets is lost, and as many are held up.
    pub async fn closed(loss: f64) -> Self {
        let (front, rng) = (bind().await, StdRng::seed_from_u64(SEED));
        let state = Arc::new(Mutex::new(State { server: None, loss, rng, lost: 0, held: 0 }));
        let address = front.local_addr().unwrap();
        Self { address, _relaying: AbortOnDropHandle::new(tokio::spawn(relay(front, state.clone()))), state }
    }

    pub fn aim(&self, server: Option<SocketAddr>) {
        self.state.lock().server = server;
    }

    /// How many packets were lost, and how many held up.
    pub fn harm(&self) -> [u64; 2] {
        let state = self.state.lock();
        [state.lost, state.held]
    }
}

async fn bind() -> Arc<UdpSocket> {
    UdpSocket::bind("127.0.0.1:0").await.unwrap().into()
}

/// Each client has a socket of its own towards the server.
async fn relay(front: Arc<UdpSocket>, state: Arc<Mutex<State>>) {
    let (mut backs, mut returning, mut buffer) = (HashMap::new(), JoinSet::new(), [0; 2048]);
    loop {
        let Ok((length, client)) = front.recv_from(&mut buffer).await else { continue };
        let back = match backs.get(&client).cloned() {
            Some(back) => back,
            None => {
                let back = bind().await;
                returning.spawn(relay_back(back.clone(), front.clone(), client, state.clone()));
                backs.entry(client).or_insert(back).clone()
            }
        };
        pass(&buffer[..length], back, None, &state).await;
    }
}

async fn relay_back(
    back: Arc<UdpSocket>,
    front: Arc<UdpSocket>,
    client: SocketAddr,
    state: Arc<Mutex<State>>,
) {
    let mut buffer = [0; 2048];
    loop {
        if let Ok(length) = back.recv(&mut buffer).await {
            pass(&buffer[..length], front.clone(), Some(client), &state).await;
        }
    }
}

/// Without a `client`, it is for the server.
async fn pass(packet: &[u8], socket: Arc<UdpSocket>, client: Option<SocketAddr>, state: &Mutex<State>) {
    let Some((server, delay)) = state.lock().fate() else { return };
    let packet = packet.to_vec();
    let send = async move { socket.send_to(&packet, client.unwrap_or(server)).await.ok() };
    match delay {
        None => drop(send.await),
        Some(delay) => drop(tokio::spawn(async move {
            tokio::time::sleep(delay).await;
            send.await
        })),
    }
}

impl State {
    /// `None` if the next packet is lost.
    fn fate(&mut self) -> Option<(SocketAddr, Option<Duration>)> {
        let (server, draw) = (self.server?, self.rng.random::<f64>());
        if draw < self.loss {
            self.lost += 1;
            return None;
        }
        let is_held = draw < 2.0 * self.loss;
        self.held += u64::from(is_held);
        Some((server, is_held.then(|| Duration::from_millis(self.rng.random_range(HOLD_MS)))))
    }
}
