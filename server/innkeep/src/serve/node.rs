//! A node of a cluster. One whose lease has been ended drops all that it had, and joins again as a new node.

use std::net::SocketAddr;
use std::sync::mpsc::sync_channel;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use innkeep_core::store::StoreError;
use innkeep_store::{Database, claim_folder, without_password};
use tokio::net::TcpListener;
use tokio::runtime::{Builder, Handle};
use tokio::sync::mpsc::Receiver;
use tokio::task::block_in_place;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tracing::{error, info, warn};

use super::{
    CLIENTS_GRACE, Runtimes, banner, follow_settings, game_routes, print, setup_link, start_log, stop_signal,
    stopping,
};
use crate::admin::{self, Admin};
use crate::backup;
use crate::cluster::{self, Cluster, Mirror, Node};
use crate::folder::Watcher;
use crate::history::History;
use crate::log::Logs;
use crate::metrics::Metrics;
use crate::replay::Recorder;
use crate::settings::{Flags, LiveSettings, Settings, Watch, port_of};
use crate::transport::{Attendant, Gateway, Listeners, Stream};
use crate::zone::Zones;

/// A handler keeps its thread while it waits for Valkey.
const SCRIPT_THREADS_PER_CORE: usize = 4;
const DRAIN_PATIENCE: Duration = Duration::from_secs(120);
/// For the sockets of a node that has lost its lease to be closed.
const CLOSING_TIME: Duration = Duration::from_secs(2);
const RETRY_PAUSE: Duration = Duration::from_millis(500);

/// What outlasts a lease.
struct Process {
    live: LiveSettings,
    logs: Logs,
    /// With the ports that were picked for the first.
    addresses: Settings,
    stop: CancellationToken,
    has_announced: bool,
}

enum End {
    Stopped,
    LeaseLost,
}

pub fn run(flags: Flags, settings: Settings, url: &str) -> anyhow::Result<()> {
    let _claim = claim_folder(&settings.data)?;
    let (lease_time, addresses) = (settings.lease_seconds.as_seconds(), settings.clone());
    let (signals, stop) =
        (Builder::new_multi_thread().worker_threads(1).enable_io().build()?, CancellationToken::new());
    let (signal, stopper) =
        (signals.block_on(async { stop_signal() }).context("cannot listen for signals")?, stop.clone());
    signals.spawn(async move {
        signal.await;
        stopper.cancel();
    });
    let mut database = cluster::connect(url, lease_time)?;
    let (live, logs, _log_guard) = start_log(flags, settings)?;
    let mut process = Process { live, logs, addresses, stop, has_announced: false };
    if Database::exists(&process.addresses.data) {
        warn!(
            "what the data folder has stored is not used with --cluster; `innkeep backup` and `restore` move it"
        );
    }
    for setting in database.risky_settings() {
        warn!("Valkey may lose writes that players were told of, since {setting}");
    }
    loop {
        let Runtimes { network, scripts } = Runtimes::start(SCRIPT_THREADS_PER_CORE)?;
        let end = network.block_on(process.serve(&database, scripts.handle().clone()));
        scripts.shutdown_background();
        network.shutdown_timeout(CLOSING_TIME);
        database.lease().inspect(|lease| lease.resign());
        if let End::Stopped = end? {
            return Ok(());
        }
        error!("this node's lease has been ended, so it has dropped its rooms and logins, and joins again");
        if !process.has_announced {
            error!(
                "the lead has never reached it: see to --cluster-listen, --cluster-public and any firewall"
            );
        }
        database = loop {
            match cluster::connect(url, lease_time) {
                _ if process.stop.is_cancelled() => return Ok(()),
                Ok(database) => break database,
                Err(_) => std::thread::sleep(RETRY_PAUSE),
            }
        };
    }
}

impl Process {
    /// For one lease.
    async fn serve(&mut self, database: &Database, scripts: Handle) -> anyhow::Result<End> {
        let (live, settings, log_cursor) = (self.live.clone(), self.live.current(), self.logs.newest_seq());
        let listeners = Listeners::bind(&self.addresses).await?;
        listeners.pin(&mut self.addresses);
        let (link_listener, address) = self.listen_for_nodes().await?;
        let name = settings
            .node_name
            .clone()
            .filter(|name| !name.trim().is_empty())
            .unwrap_or_else(|| address.clone());
        let lease = database.lease().context("a cluster's store has a lease")?.clone();
        let (cluster, loopback) = Cluster::new(lease, name.clone(), address)?;
        let recorder = Recorder::start(live.clone())?;
        let zones =
            Zones::in_cluster(database.clone(), recorder, Handle::current(), scripts, Some(cluster.clone()));
        let gateway = Gateway::new(zones.clone(), live.clone(), listeners.offers.clone());
        let (node, visitors) = Node::new(cluster.clone(), zones.clone(), gateway.clone(), self.logs.clone());
        let (history, (scanned, scans)) = (History::new(database.clone()), sync_channel(1));
        history.spare_versions_in(&zones);
        let watcher = Watcher::start(&live.flags().dir, settings.watch, {
            let (zones, history, in_office) = (zones.clone(), history.clone(), node.in_office.clone());
            move |scan| {
                zones.apply(scan);
                if in_office.is_cancelled() {
                    history.record(scan);
                }
                scanned.try_send(()).ok();
            }
        })?;
        let mirror =
            Mirror::start(cluster.clone(), database.clone(), (&live.flags().dir, watcher.clone()), scans)?;
        info!(
            "joining the cluster at {} as {name}",
            without_password(settings.cluster.as_deref().unwrap_or_default())
        );

        let (address, commands_address) = (listeners.dashboard_address(), listeners.commands_address());
        let (logs, metrics) = (self.logs.clone(), Arc::<OnceLock<Metrics>>::default());
        let admin = {
            let (zones, database, settings, gateway) =
                (zones.clone(), database.clone(), live.clone(), gateway.clone());
            move |metrics| Admin {
                zones,
                watcher,
                logs,
                database,
                history,
                metrics,
                settings,
                gateway,
                address,
                commands_address,
            }
        };
        let office = Office {
            node: node.clone(),
            zones: zones.clone(),
            database: database.clone(),
            live: live.clone(),
            mirror: mirror.clone(),
        };
        let office = tokio::spawn(office.hold(admin, metrics.clone(), visitors));
        let mut following = tokio::spawn(node.clone().run(link_listener, loopback, log_cursor));
        let serving = async {
            cluster.upstream.opened().await;
            if !std::mem::replace(&mut self.has_announced, true) {
                print(&banner(&listeners.offers, address));
            }
            let node = node.clone();
            let admin =
                Attendant::of(move |stream, from| _ = tokio::spawn(node.clone().lead_visitor(stream, from)));
            listeners.serve(&gateway, game_routes(&zones, &gateway, database, &settings.public), admin).await;
        };
        let served = tokio::select! {
            _ = &mut following => {
                node.halt().await;
                return Ok(End::LeaseLost);
            }
            Ok(Err(error)) = office => {
                node.halt().await;
                return Err(error);
            }
            () = serving => End::Stopped,
            () = follow_settings(&live), if settings.watch != Watch::Off => End::Stopped,
            () = self.stop.cancelled() => End::Stopped,
            () = cluster.dismissed.cancelled() => End::Stopped,
        };

        info!("draining");
        node.begin_draining();
        timeout(CLIENTS_GRACE, gateway.shut()).await.ok();
        if node.in_office.is_cancelled() {
            // If Valkey is away, the drain says so.
            block_in_place(|| mirror.catch_up()).ok();
        }
        let drained = timeout(DRAIN_PATIENCE, node.drain(&stopping())).await;
        node.halt().await;
        zones.recorder().sync();
        metrics.get().inspect(|metrics| metrics.save());
        let drained = drained.unwrap_or_else(|_| Err(anyhow!("it took over {DRAIN_PATIENCE:?}")));
        drained
            .and_then(|()| Ok(database.flush()?))
            .context("this node has not drained, so the cluster sees it crash")
            .map(|()| served)
    }

    /// Also gives the address for the others.
    async fn listen_for_nodes(&mut self) -> anyhow::Result<(TcpListener, String)> {
        let Settings { cluster_listen, cluster_public, .. } = &mut self.addresses;
        let listener = TcpListener::bind(&*cluster_listen).await.map_err(|error| {
            anyhow!(
                "cannot listen on {cluster_listen}: {error}; choose another HOST:PORT with --cluster-listen"
            )
        })?;
        let bound = listener.local_addr()?;
        *cluster_listen = bound.to_string();
        ensure!(
            cluster_public.is_some() || !bound.ip().is_unspecified(),
            "other nodes cannot connect to {bound}; say where they reach this one with --cluster-public HOST:PORT"
        );
        let address = match cluster_public.as_deref().unwrap_or(cluster_listen) {
            address if port_of(address) == Some(0) => {
                format!("{}{}", address.trim_end_matches('0'), bound.port())
            }
            address => address.to_owned(),
        };
        Ok((listener, address))
    }
}

/// What a node does if it becomes the lead.
struct Office {
    node: Arc<Node>,
    zones: Zones,
    database: Database,
    live: LiveSettings,
    mirror: Mirror,
}

impl Office {
    async fn hold(
        self,
        admin: impl FnOnce(Metrics) -> Admin + Clone,
        kept_metrics: Arc<OnceLock<Metrics>>,
        mut visitors: Receiver<(Stream, SocketAddr)>,
    ) -> anyhow::Result<()> {
        let data = self.live.current().data.clone();
        self.node.elected().await;
        self.despite_outages(|| backup::finish_restore(&self.database, &data)).await.context(
            "the last lead went in the middle of a restore; start that node first, or copy its backups/ to this one",
        )?;
        self.despite_outages(|| self.mirror.catch_up()).await?;
        self.node.take_office().await;
        tokio::spawn(self.node.clone().lead());
        if self.zones.all().is_empty() {
            warn!("there is no zone to log in to yet: an empty file such as zones/game.toml is one");
        }
        let metrics = block_in_place(|| Metrics::start(self.zones.clone(), self.database.clone(), &data))?;
        kept_metrics.get_or_init(|| metrics.clone());
        let routes = self
            .despite_outages(|| {
                let admin = admin.clone()(metrics.clone());
                admin.history.record(&admin.watcher.scan());
                let (offers, address) = (admin.gateway.offers().clone(), admin.address);
                let (routes, setup_path) = admin::start(admin)?;
                print(&setup_link(&offers, address, setup_path));
                Ok(routes)
            })
            .await?;
        let dashboard = Attendant::http(routes, &self.live);
        while let Some((stream, from)) = visitors.recv().await {
            dashboard.attend(stream, from);
        }
        Ok(())
    }

    async fn despite_outages<T>(&self, attempt: impl Fn() -> anyhow::Result<T>) -> anyhow::Result<T> {
        loop {
            match block_in_place(&attempt) {
                Err(error) if error.chain().any(|cause| cause.is::<StoreError>()) => sleep(RETRY_PAUSE).await,
                outcome => return outcome,
            }
        }
    }
}
