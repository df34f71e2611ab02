//! The transport `tcp`.

use std::io;

use super::link::greet;
use super::offers::Offer;
use super::socket::Route;
use super::{Link, Transport};

pub async fn open(route: &Route, offer: &Offer) -> io::Result<Link> {
    // As behind a reverse proxy that has the only certificate. Whoever asked for HTTPS wants passwords hidden.
    if route.address.is_secure && !offer.tls {
        return Err(io::Error::other("the game address has TLS, and its TCP port has none"));
    }
    let host = offer.host.as_ref().unwrap_or(&route.address.host);
    let socket = route.connect_to(host, offer.port, offer.tls).await?;
    Ok(Link::new(Transport::Tcp, greet(socket).await?))
}
