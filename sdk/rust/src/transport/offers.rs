//! What `/transports` says of the transports that have ports of their own.

use std::io;

use bytes::Bytes;
use hyper::Method;
use serde::Deserialize;

use super::Transport;
use super::http::Caller;
use super::socket::Route;

#[derive(Deserialize)]
pub struct Offers {
    tcp: Option<Offer>,
    webtransport: Option<Offer>,
}

#[derive(Clone, Deserialize)]
pub struct Offer {
    /// Without it, the game's.
    pub host: Option<String>,
    pub port: u16,
    #[serde(default)]
    pub tls: bool,
    /// SHA-256, in hex.
    #[cfg(feature = "webtransport")]
    #[serde(default)]
    pub certificate_hashes: Vec<String>,
}

impl Offers {
    pub(super) async fn ask(route: &Route) -> io::Result<Self> {
        Self::read(&Caller::new(route.clone()).fetch(Method::GET, "/transports", Bytes::new()).await?)
    }

    pub fn read(body: &[u8]) -> io::Result<Self> {
        serde_json::from_slice(body)
            .map_err(|cause| io::Error::other(format!("its list of transports cannot be read: {cause}")))
    }

    pub(super) fn of(&self, transport: Transport) -> Option<&Offer> {
        match transport {
            Transport::WebTransport => self.webtransport.as_ref(),
            Transport::Tcp => self.tcp.as_ref(),
            Transport::Ws | Transport::Http => None,
        }
    }
}
