//! The ways by which players can reach the server.

use std::net::SocketAddr;
use std::sync::Arc;

use axum::extract::State;
use serde::Serialize;
use utoipa::ToSchema;

use crate::admin::Context;
use crate::admin::api::extract::Json;
use crate::session::Transport;
use crate::settings::port_of;

#[derive(Serialize, ToSchema)]
pub(super) struct TransportOffer {
    transport: Transport,
    /// The address that the server is bound to.
    listens_on: String,
    /// Where players reach it, if `tcp_public` or `webtransport_public` says so. Otherwise, at the game's host.
    #[schema(required)]
    host: Option<String>,
    /// For players.
    port: u16,
    tls: TransportTls,
}

/// `files` is the certificate that the settings name, and `own` one that the server has made.
#[derive(Clone, Copy, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum TransportTls {
    None,
    Files,
    Own,
}

impl TransportOffer {
    fn new(transport: Transport, bound: SocketAddr, public: Option<&str>, tls: TransportTls) -> Self {
        let host = public.and_then(|public| public.rsplit_once(':')).map(|(host, _)| host.to_owned());
        let port = public.and_then(port_of).unwrap_or(bound.port());
        Self { transport, listens_on: bound.to_string(), host, port, tls }
    }
}

/// List the transports that are on
///
/// `ws` and `http` always are, at the game address.
#[utoipa::path(get, path = "/api/transports", tag = "overview",
    responses((status = OK, body = Vec<TransportOffer>)))]
pub(super) async fn list_transports(State(context): State<Arc<Context>>) -> Json<Vec<TransportOffer>> {
    let (offers, settings) = (context.gateway.offers(), context.settings.current());
    let tls_or = |otherwise| if offers.certificate.is_some() { TransportTls::Files } else { otherwise };
    let (tls, udp_tls) = (tls_or(TransportTls::None), tls_or(TransportTls::Own));
    let udp = offers.webtransport.as_ref().map(|&(bound, _)| bound);
    let all = [
        (Transport::Ws, Some(offers.game), None, tls),
        (Transport::Http, Some(offers.game), None, tls),
        (Transport::Tcp, offers.tcp, settings.tcp_public.as_deref(), tls),
        (Transport::WebTransport, udp, settings.webtransport_public.as_deref(), udp_tls),
    ];
    let offer = |(transport, bound, public, tls): (_, Option<_>, _, _)| {
        Some(TransportOffer::new(transport, bound?, public, tls))
    };
    Json(all.into_iter().filter_map(offer).collect())
}
