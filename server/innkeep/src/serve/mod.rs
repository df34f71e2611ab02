//! `innkeep serve`: starts each part in order, and stops them cleanly on a signal.

mod alone;
mod node;

use std::io::{self, Write};
use std::net::SocketAddr;
use std::path::Path;
use std::time::Duration;

use anyhow::ensure;
use axum::Router;
use axum::http::StatusCode;
use axum::http::header::{ACCESS_CONTROL_ALLOW_ORIGIN, CACHE_CONTROL, CONTENT_TYPE};
use axum::routing::get;
use innkeep_core::refusal::{Code, Refusal};
use innkeep_store::Database;
use tokio::runtime::{Builder, Runtime};

use crate::admin;
use crate::log::{self, Logs};
use crate::settings::{Flags, LiveSettings, Settings};
use crate::transport::{Gateway, Offers, lull};
use crate::zone::{Zones, script_thread_count};
use crate::{public, web};

/// For clients to be told.
const CLIENTS_GRACE: Duration = Duration::from_secs(1);
const SETTINGS_POLL_TIME: Duration = Duration::from_secs(1);
const TRIM_TIME: Duration = Duration::from_secs(10);

pub fn run(flags: Flags, settings: Settings) -> anyhow::Result<()> {
    let dir = &flags.dir;
    ensure!(dir.is_dir(), "there is no game folder at {}; `innkeep new DIR` makes one", dir.display());
    match settings.cluster.clone() {
        Some(url) => node::run(flags, settings, &url),
        None => alone::run(flags, settings),
    }
}

struct Runtimes {
    network: Runtime,
    scripts: Runtime,
}

impl Runtimes {
    fn start(script_threads_per_core: usize) -> io::Result<Self> {
        let network = Builder::new_multi_thread()
            .thread_name("network")
            .thread_stack_size(innkeep_script::STACK_BYTES)
            .on_thread_park(lull::nap)
            .enable_all()
            .build()?;
        let scripts = Builder::new_multi_thread()
            .thread_name("script")
            .worker_threads(script_threads_per_core * script_thread_count())
            .thread_stack_size(innkeep_script::STACK_BYTES)
            .build()?;
        network.spawn(keep_memory_trim());
        Ok(Self { network, scripts })
    }
}

async fn keep_memory_trim() {
    loop {
        tokio::time::sleep(TRIM_TIME).await;
        tokio::task::spawn_blocking(innkeep_script::trim_memory).await.ok();
    }
}

/// For once the data folder is locked.
fn start_log(flags: Flags, settings: Settings) -> anyhow::Result<(LiveSettings, Logs, log::Guard)> {
    let (logs, guard) = log::start(&settings)?;
    let followed = logs.clone();
    Ok((
        LiveSettings::new(flags, settings, move |settings| followed.set_level(settings.log_level)),
        logs,
        guard,
    ))
}

fn stopping() -> Refusal {
    Code::SHUTTING_DOWN.because("the server is stopping")
}

fn banner(offers: &Offers, dashboard: SocketAddr) -> String {
    let scheme = offers.scheme();
    let mut banner = format!("Game: {scheme}://{}\nDashboard: {scheme}://{dashboard}\n", offers.game);
    banner.extend(offers.tcp.map(|address| format!("TCP: {address}\n")));
    banner.extend(offers.webtransport.as_ref().map(|(address, _)| format!("WebTransport: {address}\n")));
    banner
}

fn setup_link(offers: &Offers, dashboard: SocketAddr, path: Option<String>) -> String {
    let dashboard = admin::reachable(dashboard);
    let line = |path| {
        format!("Set the admin password with this one-time link: {}://{dashboard}{path}\n", offers.scheme())
    };
    path.map(line).unwrap_or_default()
}

/// On stdout alone, which keeps a link out of every log. Nobody need be reading it.
fn print(text: &str) {
    io::stdout().write_all(text.as_bytes()).ok();
}

async fn follow_settings(settings: &LiveSettings) {
    loop {
        tokio::time::sleep(SETTINGS_POLL_TIME).await;
        let settings = settings.clone();
        tokio::task::spawn_blocking(move || settings.refresh()).await.ok();
    }
}

fn game_routes(zones: &Zones, gateway: &Gateway, database: &Database, public: &Path) -> Router {
    // Any page may import the SDK, such as one on a studio's own development server.
    let sdk_headers = [
        (CONTENT_TYPE, "text/javascript; charset=utf-8"),
        (ACCESS_CONTROL_ALLOW_ORIGIN, "*"),
        (CACHE_CONTROL, "no-cache"),
    ];
    let (durable, watched, door) = (database.durable(), zones.clone(), gateway.clone());
    let health = move || {
        std::future::ready(match durable.borrow().failed {
            true => (StatusCode::SERVICE_UNAVAILABLE, "the store has failed\n"),
            false if !watched.holds_lease() => (StatusCode::SERVICE_UNAVAILABLE, "the lease has run out\n"),
            false if door.is_shut() => (StatusCode::SERVICE_UNAVAILABLE, "the server is stopping\n"),
            false => (StatusCode::OK, "ok\n"),
        })
    };
    let files = public::router(public);
    Router::new()
        .route("/healthz", get(health))
        .route("/sdk/innkeep.js", get((sdk_headers, innkeep_sdk_typescript::BROWSER_MODULE)))
        .merge(gateway.routes())
        .merge(web::router(zones.clone(), files.clone()))
        .merge(files)
}

/// Listens from the moment it is called, so that a signal during start-up is not fatal.
#[cfg(unix)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(windows)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}
