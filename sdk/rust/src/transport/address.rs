//! Where the game is.

use hyper::Uri;

use crate::{Error, Result};

#[derive(Clone, Debug)]
pub struct Address {
    pub is_secure: bool,
    /// With its brackets, if it is an IPv6 address.
    pub host: String,
    pub port: u16,
    /// The host, and the port if the URL has one.
    pub authority: String,
    /// What a reverse proxy wants before each path.
    prefix: String,
    query: Option<String>,
}

impl Address {
    /// Takes an http, https, ws or wss address, with or without a final `/ws`.
    pub fn parse(url: &str) -> Result<Self> {
        let refuse = |problem: &str| Error::new(Error::CONNECTION_FAILED, format!("`{url}` {problem}"));
        let malformed = || refuse("is not an http, https, ws or wss URL, such as http://127.0.0.1:8080");
        let uri: Uri = url.parse().map_err(|_| malformed())?;
        let is_secure = match uri.scheme_str() {
            Some("http" | "ws") => false,
            Some("https" | "wss") if cfg!(feature = "tls") => true,
            Some("https" | "wss") => {
                return Err(refuse("needs TLS, and this was built without the feature `tls`"));
            }
            _ => return Err(malformed()),
        };
        let authority = uri.authority().ok_or_else(malformed)?;
        // The library takes a bad port for none.
        if uri.port().is_none() && !authority.as_str().ends_with(authority.host()) {
            return Err(refuse("has a port that is not a number up to 65535"));
        }
        let (host, path) = (authority.host(), uri.path().trim_end_matches('/'));
        Ok(Self {
            is_secure,
            host: host.into(),
            port: uri.port_u16().unwrap_or(if is_secure { 443 } else { 80 }),
            authority: uri.port().map_or_else(|| host.into(), |port| format!("{host}:{port}")),
            prefix: path.strip_suffix("/ws").unwrap_or(path).into(),
            query: uri.query().map(Into::into),
        })
    }

    /// What to ask for to get this path of the game's, which may have a query of its own.
    pub fn target(&self, path: &str) -> String {
        let joint = if path.contains('?') { '&' } else { '?' };
        let query = self.query.as_ref().map(|query| format!("{joint}{query}")).unwrap_or_default();
        format!("{}{path}{query}", self.prefix)
    }

    pub fn socket_url(&self) -> String {
        format!("{}://{}{}", if self.is_secure { "wss" } else { "ws" }, self.authority, self.target("/ws"))
    }

    /// For people.
    pub fn game_url(&self) -> String {
        format!("{}://{}{}", if self.is_secure { "https" } else { "http" }, self.authority, self.prefix)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_address_of_the_game_leads_to_its_socket() {
        for (url, socket) in [
            ("http://127.0.0.1:8080", "ws://127.0.0.1:8080/ws"),
            ("ws://[::1]/ws/", "ws://[::1]/ws"),
            ("http://localhost/game/?key=1", "ws://localhost/game/ws?key=1"),
        ] {
            assert_eq!(Address::parse(url).unwrap().socket_url(), socket);
        }
        for url in
            ["", "localhost:8080", "ftp://localhost", "http://", "http://a b", "http://localhost:99999"]
        {
            assert_eq!(Address::parse(url).unwrap_err().code(), "connection_failed", "{url}");
        }
        assert_eq!(Address::parse("https://localhost").is_ok(), cfg!(feature = "tls"));
    }

    #[test]
    fn a_prefix_and_a_query_go_with_every_request() {
        let address = Address::parse("http://localhost/game/ws?key=1").unwrap();
        assert_eq!(address.target("/transports/http/a/send?at=7"), "/game/transports/http/a/send?at=7&key=1");
    }
}
