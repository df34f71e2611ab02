//! The game address's ways in, and the pages that may use them.

use std::future::pending;
use std::net::SocketAddr;

use axum::extract::{ConnectInfo, Request, State};
use axum::http::header::{ACCESS_CONTROL_ALLOW_ORIGIN, CACHE_CONTROL, HOST, ORIGIN, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};

use super::addresses::allows_origin;
use super::{Gateway, Handshake, polling};
use crate::session::Session;

impl Gateway {
    pub fn routes(&self) -> Router {
        Router::new()
            .route("/ws", get(upgrade))
            .route(
                "/transports",
                get(async |State(it): State<Self>| Json(it.offers().to_json(&it.settings()))),
            )
            .with_state(self.clone())
            .merge(polling::routes(self.clone()))
            .route_layer(from_fn_with_state(self.clone(), guard))
    }
}

async fn upgrade(
    State(gateway): State<Gateway>,
    ConnectInfo(address): ConnectInfo<SocketAddr>,
    handshake: Handshake,
) -> Response {
    gateway.accept(handshake, address, Session::new, pending())
}

async fn guard(State(gateway): State<Gateway>, request: Request, next: Next) -> Response {
    let is_allowed = {
        let text = |name| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
        allows_origin(text(ORIGIN), text(HOST).unwrap_or_default(), &gateway.settings())
    };
    let mut response = match is_allowed {
        true => next.run(request).await,
        false => {
            (StatusCode::FORBIDDEN, "this page is not among the server's `allowed_origins`").into_response()
        }
    };
    // No cookie counts here, and a page that is refused may as well read why.
    let always = [
        (ACCESS_CONTROL_ALLOW_ORIGIN, "*"),
        (CACHE_CONTROL, "no-store"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    response.headers_mut().extend(always.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}
