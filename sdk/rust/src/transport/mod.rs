//! The ways to a server. Each gives the driver a `Link`, and the `Dialler` chooses among them.

mod address;
mod dialler;
mod http;
mod link;
mod offers;
mod polling;
mod socket;
mod tcp;
#[cfg(feature = "tls")]
mod tls;
mod websocket;
#[cfg(feature = "webtransport")]
mod webtransport;

use std::fmt;
use std::str::FromStr;

pub(crate) use self::address::Address;
pub(crate) use self::dialler::Dialler;
pub(crate) use self::link::{Frames, Link, prefixes};
pub(crate) use self::offers::Offers;
pub(crate) use self::socket::Trust;
use crate::{Error, Result};

/// What carries a client's messages. It is written, and parsed, as the server names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Transport {
    /// `webtransport`, on UDP: the only one with datagrams. It needs the feature of that name.
    WebTransport,
    /// `tcp`
    Tcp,
    /// `ws`, a WebSocket
    Ws,
    /// `http`, long polling
    Http,
}

impl Transport {
    /// The best first.
    const ALL: [Self; 4] = [Self::WebTransport, Self::Tcp, Self::Ws, Self::Http];

    /// The server's name for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::WebTransport => "webtransport",
            Self::Tcp => "tcp",
            Self::Ws => "ws",
            Self::Http => "http",
        }
    }

    /// Whether it has a port of its own, which only the server can tell.
    fn needs_offer(self) -> bool {
        matches!(self, Self::WebTransport | Self::Tcp)
    }

    fn is_built(self) -> bool {
        self != Self::WebTransport || cfg!(feature = "webtransport")
    }
}

impl fmt::Display for Transport {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Transport {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let unknown = || Error::new("bad_request", format!("`{name}` is not ws, tcp, webtransport or http"));
        Self::ALL.into_iter().find(|transport| transport.name() == name).ok_or_else(unknown)
    }
}
