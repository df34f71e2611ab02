//! Turns an HTTP request into a WebSocket. axum's own upgrade would keep the socket to itself.

use axum::body::Body;
use axum::extract::FromRequestParts;
use axum::http::header::SEC_WEBSOCKET_PROTOCOL;
use axum::http::request::Parts;
use axum::http::{HeaderValue, Request, StatusCode};
use axum::response::Response;
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use innkeep_core::protocol::{BINARY_SUBPROTOCOL, COMPACT_SUBPROTOCOL, Dialect};
use tokio::net::TcpStream;
use tungstenite::handshake::server::create_response_with_body;

use super::Frames;
use crate::transport::capacity::Place;

/// Newest first.
const SUBPROTOCOLS: [(&str, Dialect); 2] =
    [(COMPACT_SUBPROTOCOL, Dialect::Compact), (BINARY_SUBPROTOCOL, Dialect::Binary)];

/// A request for a WebSocket that is in order.
pub struct Handshake {
    pub(in crate::transport) dialect: Dialect,
    response: Response,
    upgrade: OnUpgrade,
    place: Option<Place>,
}

impl<S: Sync> FromRequestParts<S> for Handshake {
    type Rejection = (StatusCode, String);

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Self::Rejection> {
        let refusal =
            |cause| (StatusCode::BAD_REQUEST, format!("this address takes only WebSockets: {cause}"));
        let mut response = create_response_with_body(&Request::from_parts(parts.clone(), ()), Body::empty)
            .map_err(|error| refusal(error.to_string()))?;
        let upgrade = parts.extensions.remove().ok_or_else(|| refusal("it cannot be upgraded".into()))?;

        let lists =
            parts.headers.get_all(SEC_WEBSOCKET_PROTOCOL).iter().filter_map(|list| list.to_str().ok());
        let offered: Vec<_> = lists.flat_map(|list| list.split(',')).map(str::trim).collect();
        let chosen = SUBPROTOCOLS.into_iter().find(|(name, _)| offered.contains(name));
        if let Some((name, _)) = chosen {
            response.headers_mut().insert(SEC_WEBSOCKET_PROTOCOL, HeaderValue::from_static(name));
        }
        let dialect = chosen.map_or(Dialect::Json, |(_, dialect)| dialect);
        Ok(Self { dialect, response, upgrade, place: parts.extensions.remove() })
    }
}

impl Handshake {
    /// Gives the answer. Once that is sent, `then` gets the socket, on which no frame may pass `max_bytes`.
    pub(in crate::transport) fn accept(
        self,
        max_bytes: usize,
        then: impl FnOnce(Frames) + Send + 'static,
    ) -> Response {
        let Self { response, upgrade, place, .. } = self;
        tokio::spawn(async move {
            let Ok(upgraded) = upgrade.await else { return };
            let parts = upgraded.downcast::<TokioIo<TcpStream>>().expect("the listener serves only these");
            then(Frames::new(parts.io.into_inner(), place, &parts.read_buf, max_bytes));
        });
        response
    }
}
