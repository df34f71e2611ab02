//! Where the server is, and opening a WebSocket to it.

use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::http::Uri;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{self, ClientRequestBuilder};
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream};

use crate::wire::SUBPROTOCOL;
use crate::{Error, Result};

/// The library clears this much at every read, and its default is 128 KiB.
const READ_BUFFER_BYTES: usize = 4 << 10;
const MAX_FRAME_BYTES: usize = 64 << 20;

pub type Socket = WebSocketStream<MaybeTlsStream<TcpStream>>;

/// Takes an http, https, ws or wss address, with or without the final `/ws`.
pub fn address(url: &str) -> Result<Uri> {
    let refuse = |problem: &str| Error::new(Error::CONNECTION_FAILED, format!("`{url}` {problem}"));
    let malformed = || refuse("is not an http, https, ws or wss URL, such as http://127.0.0.1:8080");
    let uri: Uri = url.parse().map_err(|_| malformed())?;
    let scheme = match uri.scheme_str() {
        Some("http" | "ws") => "ws",
        Some("https" | "wss") if cfg!(feature = "tls") => "wss",
        Some("https" | "wss") => {
            return Err(refuse("needs TLS, and this was built without the feature `tls`"));
        }
        _ => return Err(malformed()),
    };
    let authority = uri.authority().ok_or_else(malformed)?;
    // The library would take a bad port for none, and dial the default one.
    if uri.port().is_none() && !authority.as_str().ends_with(authority.host()) {
        return Err(refuse("has a port that is not a number up to 65535"));
    }
    let path = uri.path().trim_end_matches('/');
    let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
    let url = format!("{scheme}://{authority}{}/ws{query}", path.strip_suffix("/ws").unwrap_or(path));
    url.parse().map_err(|_| malformed())
}

pub async fn dial(address: Uri) -> Result<Socket> {
    let request = ClientRequestBuilder::new(address.clone()).with_sub_protocol(SUBPROTOCOL);
    let config = WebSocketConfig::default()
        .read_buffer_size(READ_BUFFER_BYTES)
        .max_frame_size(Some(MAX_FRAME_BYTES))
        .max_message_size(Some(MAX_FRAME_BYTES));
    let disable_nagle = true;
    #[cfg(not(feature = "tls"))]
    let dialling = tokio_tungstenite::connect_async_with_config(request, Some(config), disable_nagle);
    #[cfg(feature = "tls")]
    let dialling = {
        let connector = (address.scheme_str() == Some("wss")).then(connector);
        tokio_tungstenite::connect_async_tls_with_config(request, Some(config), disable_nagle, connector)
    };
    dialling.await.map(|(socket, _)| socket).map_err(|cause| {
        let cause = match cause {
            tungstenite::Error::Io(cause) => cause.to_string(),
            tungstenite::Error::Http(response) => {
                format!("it answered {}, and not with a game's WebSocket", response.status())
            }
            other => other.to_string(),
        };
        Error::new(Error::CONNECTION_FAILED, format!("cannot connect to {address}: {cause}"))
    })
}

/// Reads the system's certificates once. It names its provider, as rustls panics if a program has two and no choice.
#[cfg(feature = "tls")]
fn connector() -> tokio_tungstenite::Connector {
    use std::sync::{Arc, LazyLock};

    static CONFIG: LazyLock<Arc<rustls::ClientConfig>> = LazyLock::new(|| {
        let mut roots = rustls::RootCertStore::empty();
        roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        let builder =
            rustls::ClientConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
        let builder =
            builder.with_safe_default_protocol_versions().expect("the provider has the default versions");
        builder.with_root_certificates(roots).with_no_client_auth().into()
    });
    tokio_tungstenite::Connector::Rustls(CONFIG.clone())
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
            assert_eq!(address(url).unwrap(), socket);
        }
        for url in
            ["", "localhost:8080", "ftp://localhost", "http://", "http://a b", "http://localhost:99999"]
        {
            assert_eq!(address(url).unwrap_err().code(), "connection_failed", "{url}");
        }
        assert_eq!(address("https://localhost").is_ok(), cfg!(feature = "tls"));
    }
}
