//! A server with every transport, each behind something that can block it.

use std::time::Duration;

use super::lossy::Proxy;
use super::tunnel::Tunnel;
use super::*;

pub const TRANSPORTS: [Transport; 4] =
    [Transport::WebTransport, Transport::Tcp, Transport::Ws, Transport::Http];

pub struct Stage {
    pub server: Server,
    pub game: Tunnel,
    pub tcp: Tunnel,
    pub udp: Proxy,
}

impl Stage {
    /// All are open. `loss` is the part of the UDP packets that is lost, and also that which is held up.
    pub async fn new(files: &[(&str, &str)], loss: f64) -> Self {
        let (game, tcp, udp) = (Tunnel::closed().await, Tunnel::closed().await, Proxy::closed(loss).await);
        let flags = format!(
            "--timeout-seconds 600 --tcp 127.0.0.1:0 --webtransport 127.0.0.1:0 --tcp-public {} \
             --webtransport-public {}",
            tcp.address, udp.address
        );
        let server = Server::start_with(files, &Vec::from_iter(flags.split(' ')));
        let stage = Self { server, game, tcp, udp };
        stage.allow(&TRANSPORTS);
        stage
    }

    /// Ends every link on TCP, and lets only these through. WebTransport and `ws` meet silence, the others a close.
    pub fn allow(&self, open: &[Transport]) {
        let address = |label| self.server.wait_for_log(label).replace(label, "");
        self.game.cut();
        self.tcp.cut();
        self.udp
            .aim(open.contains(&Transport::WebTransport).then(|| address("WebTransport: ").parse().unwrap()));
        if open.contains(&Transport::Tcp) {
            self.tcp.mend(&address("TCP: "));
        }
        if !open.contains(&Transport::Ws) {
            self.game.stall("GET /ws");
        }
        if !open.contains(&Transport::Http) {
            self.game.refuse("POST /transports/http");
        }
        self.game.mend(&self.server.address);
    }

    pub fn guest(&self) -> Builder {
        Client::builder(&self.game.url, "inn").timeout(PATIENCE)
    }

    /// One who soon gives up a silent link. On a busy machine that may be a good link, so it tries until it is in.
    pub async fn hasty_guest(&self, transports: &[Transport]) -> (Client, Events) {
        let guest = self.guest().transports(transports.iter().copied()).timeout(Duration::from_secs(3));
        soon(async {
            loop {
                if let Ok(connected) = guest.clone().connect().await {
                    return connected;
                }
            }
        })
        .await
    }
}

/// Waits until requests are answered on this transport.
pub async fn settle_on(client: &Client, transport: Transport) {
    soon(async { while client.ping().await.map(|_| client.transport()).unwrap() != transport {} }).await
}
