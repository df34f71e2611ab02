//! `innkeep serve`: starts each part in order, and stops them cleanly on a signal.

use std::io::{self, Write};
use std::net::SocketAddr;
use std::path::Path;
use std::thread::available_parallelism;
use std::time::Duration;

use anyhow::{Context, ensure};
use axum::Router;
use axum::http::StatusCode;
use axum::http::header::{ACCESS_CONTROL_ALLOW_ORIGIN, CACHE_CONTROL, CONTENT_TYPE};
use axum::routing::get;
use innkeep_core::refusal::Code;
use innkeep_store::Database;
use tokio::runtime::{Builder, Handle};
use tracing::{info, warn};

use crate::admin::{self, Admin};
use crate::folder::Watcher;
use crate::history::History;
use crate::log::{self, Logs};
use crate::metrics::Metrics;
use crate::replay::Recorder;
use crate::settings::{Flags, LiveSettings, Settings, Watch};
use crate::transport::{Gateway, Listeners, Offers, lull};
use crate::zone::Zones;
use crate::{backup, public, web};

/// More than a small machine has cores, so that the system can take turns between a slow script
/// and the others.
const MIN_SCRIPT_THREADS: usize = 4;
/// For clients to be told.
const CLIENTS_GRACE: Duration = Duration::from_secs(1);
const SETTINGS_POLL_TIME: Duration = Duration::from_secs(1);

pub fn run(flags: Flags, settings: Settings) -> anyhow::Result<()> {
    let dir = &flags.dir;
    ensure!(dir.is_dir(), "there is no game folder at {}; `innkeep new DIR` makes one", dir.display());
    let network = Builder::new_multi_thread()
        .thread_name("network")
        .thread_stack_size(innkeep_script::STACK_BYTES)
        .on_thread_park(lull::nap)
        .enable_all()
        .build()?;
    let scripts = Builder::new_multi_thread()
        .thread_name("script")
        .worker_threads(available_parallelism().map_or(1, usize::from).max(MIN_SCRIPT_THREADS))
        .thread_stack_size(innkeep_script::STACK_BYTES)
        .build()?;

    let database = Database::open(&settings.data, u64::from(settings.store_cache_mb.0) << 20)?;
    let (logs, _log_guard) = log::start(&settings)?;
    let settings = LiveSettings::new(flags, settings, {
        let logs = logs.clone();
        move |settings| logs.set_level(settings.log_level)
    });
    let outcome = network.block_on(serve(settings, database, logs, scripts.handle().clone()));
    scripts.shutdown_background();
    network.shutdown_background();
    outcome
}

async fn serve(live: LiveSettings, database: Database, logs: Logs, scripts: Handle) -> anyhow::Result<()> {
    let (dir, settings) = (&live.flags().dir, live.current());
    let stop = stop_signal().context("cannot listen for signals")?;
    let listeners = Listeners::bind(&settings).await?;

    backup::finish_restore(&database, &settings.data)?;
    let zones = Zones::new(database.clone(), Recorder::start(live.clone())?, Handle::current(), scripts);
    let gateway = Gateway::new(zones.clone(), live.clone(), listeners.offers.clone());
    let history = History::new(database.clone());
    history.spare_versions_in(&zones);
    let watcher = Watcher::start(dir, settings.watch, {
        let (zones, history) = (zones.clone(), history.clone());
        move |scan| {
            zones.apply(scan);
            history.record(scan);
        }
    })?;
    if zones.all().is_empty() {
        warn!("there is no zone to log in to yet: an empty file such as zones/game.toml is one");
    }
    zones.restored().await;
    // The rooms are off the disk by now, so even a start that fails has to end in a clean stop.
    let served = async {
        let metrics = Metrics::start(zones.clone(), database.clone(), &settings.data)?;
        let admin = Admin {
            zones: zones.clone(),
            watcher,
            logs,
            database: database.clone(),
            history,
            metrics: metrics.clone(),
            settings: live.clone(),
            gateway: gateway.clone(),
            address: listeners.dashboard_address(),
            commands_address: listeners.commands_address(),
        };
        let (admin_routes, setup_path) = admin::start(admin)?;
        print_banner(&listeners.offers, listeners.dashboard_address(), setup_path);
        tokio::select! {
            () = listeners.serve(&gateway, game_routes(&zones, &gateway, &database, &settings.public), admin_routes) => {}
            () = follow_settings(&live), if settings.watch != Watch::Off => {}
            () = stop => {}
        }
        anyhow::Ok(metrics)
    }
    .await;

    info!("stopping");
    let saved = zones.stop(&Code::SHUTTING_DOWN.because("the server is stopping")).await;
    tokio::time::timeout(CLIENTS_GRACE, gateway.shut()).await.ok();
    zones.recorder().sync();
    served?.save();
    saved
        .and_then(|()| database.flush())
        .context("the stop was not saved, so the next start will see a crash")
}

/// On stdout alone, which keeps the link out of every log. Nobody need be reading it.
fn print_banner(offers: &Offers, dashboard: SocketAddr, setup_path: Option<String>) {
    let scheme = offers.scheme();
    let mut banner = format!("Game: {scheme}://{}\nDashboard: {scheme}://{dashboard}\n", offers.game);
    banner.extend(offers.tcp.map(|address| format!("TCP: {address}\n")));
    banner.extend(offers.webtransport.as_ref().map(|(address, _)| format!("WebTransport: {address}\n")));
    if let Some(path) = setup_path {
        banner += &format!("Set the admin password with this one-time link: {scheme}://{dashboard}{path}\n");
    }
    io::stdout().write_all(banner.as_bytes()).ok();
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
    let durable = database.durable();
    let health = move || {
        std::future::ready(match durable.borrow().failed {
            true => (StatusCode::SERVICE_UNAVAILABLE, "the store has failed\n"),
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
