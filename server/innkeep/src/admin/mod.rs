//! The admin address: the dashboard's files, and the JSON API that is all the dashboard uses.

mod api;
mod audit;
mod auth;
mod error;
pub mod local;
mod pages;
pub mod reset_password;
mod table;

use std::net::SocketAddr;
use std::ops::Deref;
use std::sync::Arc;

use anyhow::Context as _;
use axum::Router;
use axum::middleware::map_response;
use innkeep_store::Database;

use crate::backup::Backups;
use crate::folder::Watcher;
use crate::folder::edit::GameFiles;
use crate::history::History;
use crate::log::Logs;
use crate::metrics::Metrics;
use crate::settings::LiveSettings;
use crate::transport::Gateway;
use crate::zone::Zones;
pub use api::{answer_for_recordings, answer_visit};
use audit::Audit;
use auth::Auth;
pub use local::reachable;

/// What the API reads and commands.
pub struct Admin {
    pub zones: Zones,
    pub watcher: Watcher,
    pub logs: Logs,
    pub database: Database,
    pub history: History,
    pub metrics: Metrics,
    pub settings: LiveSettings,
    pub gateway: Gateway,
    pub address: SocketAddr,
    /// Where this machine's `innkeep` commands reach the API, without TLS.
    pub commands_address: SocketAddr,
}

/// The server's parts, and the API's own.
struct Context {
    server: Admin,
    files: GameFiles,
    auth: Auth,
    audit: Audit,
    backups: Backups,
}

impl Deref for Context {
    type Target = Admin;

    fn deref(&self) -> &Admin {
        &self.server
    }
}

/// Gives the router, whose requests must carry `ConnectInfo<SocketAddr>`, and, while there is no
/// account, the path of the one-time page that makes one. That path is a secret: keep it out of the log.
pub fn start(server: Admin) -> anyhow::Result<(Router, Option<String>)> {
    let (auth, setup_token) =
        Auth::open(server.database.clone(), server.settings.clone(), server.address.port())?;
    let audit = Audit::open(server.database.clone())?;
    let files = GameFiles::new(&server.settings.flags().dir).context("cannot open the game folder")?;
    local::announce(&server.settings.current().data, server.commands_address)?;
    let backups = Backups::start(&server)?;
    let context = Arc::new(Context { server, files, auth, audit, backups });
    let router = api::router(context).fallback(pages::serve).layer(map_response(pages::harden));
    // Browsers send no fragment to the server, so the token is in no proxy's log either.
    Ok((router, setup_token.map(|token| format!("/setup#{token}"))))
}
