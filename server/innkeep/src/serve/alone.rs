//! A server by itself, on sled.

use anyhow::Context;
use innkeep_store::Database;
use tokio::runtime::Handle;
use tracing::{info, warn};

use super::{
    CLIENTS_GRACE, Runtimes, banner, follow_settings, game_routes, print, setup_link, start_log, stop_signal,
    stopping,
};
use crate::admin::{self, Admin};
use crate::backup;
use crate::folder::Watcher;
use crate::history::History;
use crate::log::Logs;
use crate::metrics::Metrics;
use crate::replay::Recorder;
use crate::settings::{Flags, LiveSettings, Settings, Watch};
use crate::transport::{Attendant, Gateway, Listeners};
use crate::zone::Zones;

pub fn run(flags: Flags, settings: Settings) -> anyhow::Result<()> {
    let Runtimes { network, scripts } = Runtimes::start(1)?;
    let database = Database::open(&settings.data, u64::from(settings.store_cache_mb.0) << 20)?;
    let (settings, logs, _log_guard) = start_log(flags, settings)?;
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
        let (offers, dashboard) = (&listeners.offers, listeners.dashboard_address());
print(&[banner(offers, dashboard), setup_link(offers, dashboard, setup_path)].concat());
        tokio::select! {
            () = listeners.serve(&gateway, game_routes(&zones, &gateway, &database, &settings.public), Attendant::http(admin_routes, &live)) => {}
            () = follow_settings(&live), if settings.watch != Watch::Off => {}
            () = stop => {}
        }
        anyhow::Ok(metrics)
    }
    .await;

    info!("stopping");
    let saved = zones.stop(&stopping()).await;
    tokio::time::timeout(CLIENTS_GRACE, gateway.shut()).await.ok();
    zones.recorder().sync();
    served?.save();
    saved
        .and_then(|()| database.flush())
        .context("the stop was not saved, so the next start will see a crash")
}
