//! The admin address: the dashboard's files, and the JSON API that is all the dashboard uses.

mod api;
mod auth;
mod error;
mod pages;

use std::net::SocketAddr;
use std::sync::Arc;

use axum::Router;
use axum::http::{HeaderName, HeaderValue, header};
use axum::middleware::map_response;
use axum::response::Response;
use innkeep_store::Database;

use crate::folder::Watcher;
use crate::log::Logs;
use crate::zone::Zones;
use auth::Auth;

/// What the API reads and commands.
pub struct Admin {
    pub zones: Zones,
    pub watcher: Watcher,
    pub logs: Logs,
    pub database: Database,
    /// Host names that the dashboard may be opened by, besides `localhost` and IP addresses.
    pub hosts: Vec<String>,
    pub address: SocketAddr,
}

struct Context {
    zones: Zones,
    watcher: Watcher,
    logs: Logs,
    auth: Auth,
}

/// Gives the router, whose requests must carry `ConnectInfo<SocketAddr>`, and, while there is no
/// account, the path of the one-time page that makes one. That path is a secret: keep it out of the log.
pub fn start(admin: Admin) -> anyhow::Result<(Router, Option<String>)> {
    let Admin { zones, watcher, logs, database, hosts, address } = admin;
    let (auth, setup_token) = Auth::open(database, hosts, address.port())?;
    let context = Arc::new(Context { zones, watcher, logs, auth });
    let router = api::router(context).fallback(pages::serve).layer(map_response(harden));
    // Browsers send no fragment to the server, so the token is in no proxy's log either.
    Ok((router, setup_token.map(|token| format!("/setup#{token}"))))
}

const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

async fn harden(mut response: Response) -> Response {
    let headers = response.headers_mut();
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        // Under `no-referrer` a browser may send `Origin: null` even to the page's own origin.
        (header::REFERRER_POLICY, "same-origin"),
        (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
    ] {
        headers.insert(name, HeaderValue::from_static(value));
    }
    headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    response
}
