//! A TCP connection, with TLS or without, which all transports but WebTransport run on.

use std::io;

use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;

use super::Address;
#[cfg(feature = "tls")]
pub use super::tls::Trust;

pub trait Duplex: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Duplex for T {}

/// Bytes, both ways.
pub type Socket = Box<dyn Duplex>;

/// Without the feature `tls`, no certificate is trusted.
#[cfg(not(feature = "tls"))]
#[derive(Clone, Default)]
pub struct Trust {}

#[cfg(not(feature = "tls"))]
impl Trust {
    async fn secure(&self, _: &str, _: TcpStream) -> io::Result<Socket> {
        Err(io::Error::other("it needs TLS, and this was built without the feature `tls`"))
    }
}

/// How to reach the game address.
#[derive(Clone)]
pub struct Route {
    pub address: Address,
    pub trust: Trust,
}

impl Route {
    pub async fn connect(&self) -> io::Result<Socket> {
        self.connect_to(&self.address.host, self.address.port, self.address.is_secure).await
    }

    pub async fn connect_to(&self, host: &str, port: u16, is_secure: bool) -> io::Result<Socket> {
        let stream = TcpStream::connect((bare(host), port)).await?;
        stream.set_nodelay(true)?;
        if is_secure { self.trust.secure(bare(host), stream).await } else { Ok(Box::new(stream)) }
    }
}

/// Without the brackets that an IPv6 address has in a URL.
pub fn bare(host: &str) -> &str {
    host.trim_start_matches('[').trim_end_matches(']')
}
