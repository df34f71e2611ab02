//! The transport `webtransport`: a stream like any other, a second one for media, and datagrams.

use std::future::ready;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::pin::Pin;
use std::sync::Arc;

use futures_util::StreamExt;
use futures_util::future::select_ok;
use futures_util::stream::unfold;
use tokio::net::lookup_host;
use wtransport::config::{DnsLookupFuture, DnsResolver, QuicTransportConfig};
use wtransport::stream::BiStream;
use wtransport::tls::client::ServerHashVerification;
use wtransport::tls::{Sha256Digest, WEBTRANSPORT_ALPN};
use wtransport::{ClientConfig, Connection, Endpoint};

use super::link::{Datagrams, greet, prefixed};
use super::offers::Offer;
use super::socket::{Route, bare};
use super::{Link, Transport, tls};

/// What fits on any path. The library's own figure goes up and down as it probes.
const MAX_DATAGRAM_BYTES: usize = 1100;
/// Each way. Past it the oldest are dropped.
const WAITING_DATAGRAM_BYTES: usize = 64 << 10;

/// A name that has been looked up already.
#[derive(Debug)]
struct Known(SocketAddr);

impl DnsResolver for Known {
    fn resolve(&self, _: &str) -> Pin<Box<dyn DnsLookupFuture>> {
        Box::pin(ready(Ok(Some(self.0))))
    }
}

pub async fn open(route: &Route, offer: &Offer) -> io::Result<Link> {
    let connection = connect(route, offer).await?;
    let stream = connection.open_bi().await.map_err(io::Error::other)?.await.map_err(io::Error::other)?;
    let stream = greet(BiStream::join(stream)).await?;
    let media = connection.accept_bi().await.map_err(io::Error::other)?;
    media.0.set_priority(-1);

    let receive = async |it: Connection| Some((it.receive_datagram().await.ok()?.payload(), it));
    let datagrams = Datagrams {
        max_bytes: connection.max_datagram_size().unwrap_or(0).min(MAX_DATAGRAM_BYTES),
        incoming: unfold(connection.clone(), receive).fuse().boxed(),
        send: Box::new(move |datagram| _ = connection.send_datagram(datagram)),
    };
    let media = Some(prefixed(BiStream::join(media)));
    Ok(Link { transport: Transport::WebTransport, stream, media, datagrams: Some(datagrams) })
}

/// UDP does not say when nobody listens, so IPv4 and IPv6 are tried together.
async fn connect(route: &Route, offer: &Offer) -> io::Result<Connection> {
    let host = offer.host.as_ref().unwrap_or(&route.address.host);
    let (url, tls) = (format!("https://{host}:{}/", offer.port), tls_config(route, offer)?);
    let found = Vec::from_iter(lookup_host((bare(host), offer.port)).await?);
    let addresses = [true, false].map(|is_ipv4| found.iter().find(|address| address.is_ipv4() == is_ipv4));
    let attempts = addresses.into_iter().flatten().map(|&at| Box::pin(connect_to(at, &url, tls.clone())));
    match Vec::from_iter(attempts) {
        attempts if attempts.is_empty() => Err(io::Error::other(format!("{host} has no address"))),
        attempts => Ok(select_ok(attempts).await?.0),
    }
}

async fn connect_to(address: SocketAddr, url: &str, tls: rustls::ClientConfig) -> io::Result<Connection> {
    let own: IpAddr = match address.ip() {
        IpAddr::V4(ip) if ip.is_loopback() => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V6(ip) if ip.is_loopback() => Ipv6Addr::LOCALHOST.into(),
        IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
        IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
    };
    let mut transport = QuicTransportConfig::default();
    transport
        .datagram_send_buffer_size(WAITING_DATAGRAM_BYTES)
        .datagram_receive_buffer_size(Some(WAITING_DATAGRAM_BYTES));
    let config = ClientConfig::builder()
        .with_bind_socket(UdpSocket::bind((own, 0))?)
        .with_custom_tls_and_transport(tls, transport)
        .dns_resolver(Known(address));
    Endpoint::client(config.build())?.connect(url).await.map_err(io::Error::other)
}

fn tls_config(route: &Route, offer: &Offer) -> io::Result<rustls::ClientConfig> {
    let builder = tls::config(&[&rustls::version::TLS13]);
    let mut config = if offer.certificate_hashes.is_empty() {
        builder.with_root_certificates(route.trust.roots()).with_no_client_auth()
    } else {
        let hashes: Option<Vec<_>> = offer.certificate_hashes.iter().map(|hex| digest(hex)).collect();
        let hashes = hashes.ok_or_else(|| io::Error::other("a certificate's hash is not SHA-256 in hex"))?;
        let verifier = Arc::new(ServerHashVerification::new(hashes));
        builder.dangerous().with_custom_certificate_verifier(verifier).with_no_client_auth()
    };
    config.alpn_protocols = vec![WEBTRANSPORT_ALPN.to_vec()];
    Ok(config)
}

fn digest(hex: &str) -> Option<Sha256Digest> {
    let bytes = (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(hex.get(at..at + 2)?, 16).ok());
    Some(Sha256Digest::new(bytes.collect::<Option<Vec<_>>>()?.try_into().ok()?))
}
