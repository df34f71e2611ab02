//! `/transports`: the ways in that this server has, for an SDK to choose from.

use std::net::SocketAddr;
use std::sync::Arc;

use serde::Serialize;
use serde_json::{Value, json};

use super::Certificate;
use crate::settings::{Settings, port_of};

/// What the server listens on.
#[derive(Clone)]
pub struct Offers {
    pub game: SocketAddr,
    pub certificate: Option<Arc<Certificate>>,
    pub tcp: Option<SocketAddr>,
    pub webtransport: Option<(SocketAddr, Arc<Certificate>)>,
}

#[derive(Serialize)]
struct Offer<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    host: Option<&'a str>,
    port: u16,
    #[serde(skip_serializing_if = "Option::is_none")]
    tls: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    certificate_hashes: Option<[String; 1]>,
}

impl<'a> Offer<'a> {
    fn at(bound: SocketAddr, public: Option<&'a str>) -> Self {
        let host = public.and_then(|public| public.rsplit_once(':')).map(|(host, _)| host);
        Self {
            host,
            port: public.and_then(port_of).unwrap_or(bound.port()),
            tls: None,
            certificate_hashes: None,
        }
    }
}

impl Offers {
    pub fn scheme(&self) -> &'static str {
        if self.certificate.is_some() { "https" } else { "http" }
    }

    pub(super) fn to_json(&self, settings: &Settings) -> Value {
        let mut offers = json!({ "ws": {}, "http": {} });
        if let Some(bound) = self.tcp {
            let tls = Some(self.certificate.is_some());
            offers["tcp"] = json!(Offer { tls, ..Offer::at(bound, settings.tcp_public.as_deref()) });
        }
        if let Some((bound, certificate)) = &self.webtransport {
            let certificate_hashes = certificate.own_hash().map(|hash| [hash]);
            // A browser tries only one of the addresses of `localhost`.
            let exact = (bound.ip().is_loopback() && certificate_hashes.is_some()).then(|| bound.to_string());
            let public = settings.webtransport_public.as_deref().or(exact.as_deref());
            offers["webtransport"] = json!(Offer { certificate_hashes, ..Offer::at(*bound, public) });
        }
        offers
    }
}
