//! Turns an HTTP request into a WebSocket. axum's own upgrade would keep the socket to itself.

use axum::body::Body;
use axum::extract::FromRequestParts;
use axum::http::header::{CONNECTION, HeaderName, SEC_WEBSOCKET_PROTOCOL, SEC_WEBSOCKET_VERSION};
use axum::http::request::Parts;
use axum::http::{HeaderValue, Request, StatusCode};
use axum::response::Response;
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use innkeep_core::protocol::Dialect;
use tungstenite::handshake::server::create_response_with_body;

use super::capacity::Place;
use super::socket::{Socket, Stream};

/// A request for a WebSocket that is in order.
pub struct Handshake {
    pub(super) dialect: Dialect,
    response: Response,
    upgrade: OnUpgrade,
    place: Option<Place>,
}

pub type NoHandshake = (StatusCode, [(HeaderName, &'static str); 1], String);

impl<S: Sync> FromRequestParts<S> for Handshake {
    type Rejection = NoHandshake;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Self::Rejection> {
        let refusal = |cause| {
            (
                StatusCode::BAD_REQUEST,
                [(SEC_WEBSOCKET_VERSION, "13")],
                format!("this address takes only WebSockets: {cause}"),
            )
        };
        let mut request = Request::from_parts(parts.clone(), ());
        // It may come in several lines, of which the library reads the first.
        let lines = Vec::from_iter(parts.headers.get_all(CONNECTION).iter().map(HeaderValue::as_bytes));
        HeaderValue::from_bytes(&lines.join(&b','))
            .map(|all| request.headers_mut().insert(CONNECTION, all))
            .ok();
        let mut response =
            create_response_with_body(&request, Body::empty).map_err(|error| refusal(error.to_string()))?;
        let upgrade = parts.extensions.remove().ok_or_else(|| refusal("it cannot be upgraded".into()))?;

        let lists =
            parts.headers.get_all(SEC_WEBSOCKET_PROTOCOL).iter().filter_map(|list| list.to_str().ok());
        let offered: Vec<_> = lists.flat_map(|list| list.split(',')).map(str::trim).collect();
        let dialect = Dialect::newest_of(&offered);
        if let Some(name) = dialect.subprotocol() {
            response.headers_mut().insert(SEC_WEBSOCKET_PROTOCOL, HeaderValue::from_static(name));
        }
        Ok(Self { dialect, response, upgrade, place: parts.extensions.remove() })
    }
}

impl Handshake {
    /// Gives the answer. Once that is sent, `then` gets the socket.
    pub(super) fn accept(self, then: impl FnOnce(Socket) + Send + 'static) -> Response {
        let Self { response, upgrade, place, .. } = self;
        tokio::spawn(async move {
            let Ok(upgraded) = upgrade.await else { return };
            let parts = upgraded.downcast::<TokioIo<Stream>>().expect("the listener serves only these");
            then(Socket::new(parts.io.into_inner(), place, &parts.read_buf));
        });
        response
    }
}
