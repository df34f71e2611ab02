//! The running zones. Each drives a directory under one lock, and a task for each of its rooms.

mod census;
mod clock;
mod dozing;
mod driver;
mod ending;
mod errands;
mod loading;
mod mailbox;
mod meters;
mod orders;
mod placement;
mod questions;
mod room_key;
mod room_task;
mod running;
mod spread;
mod summary;
#[cfg(test)]
mod tests;
mod tidings;
mod troubles;
mod versions;
mod visit;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

pub use census::{RoomRow, UserRow};
pub use errands::{Errand, unknown_zone};
use innkeep_core::config::Name;
use innkeep_core::id::{ResumeKey, UserId};
use innkeep_core::refusal::{Code, Refusal};
use innkeep_core::store::StoreError;
use innkeep_store::Database;
pub use loading::SetAside;
pub use mailbox::{Mail, Mailbox};
pub use meters::{Meters, Totals};
use parking_lot::{Condvar, Mutex, RwLock};
pub use placement::{note_handler_time, note_overrun, script_thread_count};
pub use room_key::RoomKey;
pub use running::Zone;
pub use spread::{Complaint, Duty, SharedPlan, ZoneVitals};
pub use summary::ZoneSummary;
pub use tidings::Tiding;
use tokio::runtime::Handle;
use tokio::task::{JoinSet, spawn_blocking};
use tokio::time::timeout;
use tokio_util::task::TaskTracker;
use tracing::{error, warn};
pub use troubles::RoomTrouble;
pub use versions::VersionUse;
pub use visit::{Door, Unreached};

use crate::budget::Throttle;
use crate::cluster::{Cluster, LoginId};
use crate::folder::Scan;
use crate::replay::Recorder;
use crate::session::{Peer, expired};

/// How long a scan waits for a zone that it wants to finish shutting. Past it, the zone starts later.
const SHUTTING_PATIENCE: Duration = Duration::from_secs(1);
/// Past it the server opens all the same, and requests wait in the mailboxes of rooms that are not back.
const RESTORING_PATIENCE: Duration = Duration::from_secs(30);

/// What the rooms of every zone run on.
struct Facilities {
    database: Database,
    recorder: Recorder,
    throttle: Throttle,
    network: Handle,
    /// Threads apart from the sockets', where a slow script cannot hold them up: see [`placement`].
    scripts: Handle,
    /// Counts the rooms that are on their way back from disk.
    restoring: TaskTracker,
    set_aside: Mutex<Vec<SetAside>>,
    cluster: Option<Arc<Cluster>>,
}

impl Facilities {
    /// Always, outside a cluster.
    fn holds_lease(&self) -> bool {
        self.cluster.as_ref().is_none_or(|cluster| cluster.lease.is_valid())
    }
}

#[derive(Clone)]
pub struct Zones(Arc<Shared>);

struct Shared {
    facilities: Arc<Facilities>,
    running: RwLock<BTreeMap<Name, Arc<Zone>>>,
    /// Those that are no longer running, and whose rooms may still have something to say.
    shutting: RwLock<Vec<Arc<Zone>>>,
    /// Held while zones are started and shut, which `running` is not.
    roster: Mutex<Roster>,
    has_shut: Condvar,
    winding_up: TaskTracker,
    has_zone_waiting: AtomicBool,
}

#[derive(Default)]
struct Roster {
    scan: Scan,
    phase: Phase,
    /// None of these can start until it has let go of its rooms on disk.
    shutting: Vec<Name>,
}

#[derive(Default, PartialEq)]
enum Phase {
    #[default]
    Open,
    /// The lead of the cluster says which zones there are.
    Following,
    Suspended,
    Stopping,
}

/// It can be waited for whenever it is empty, and goes on taking tasks.
fn closed_tracker() -> TaskTracker {
    let tracker = TaskTracker::new();
    tracker.close();
    tracker
}

impl Zones {
    pub fn new(database: Database, recorder: Recorder, network: Handle, scripts: Handle) -> Self {
        Self::in_cluster(database, recorder, network, scripts, None)
    }

    pub fn in_cluster(
        database: Database,
        recorder: Recorder,
        network: Handle,
        scripts: Handle,
        cluster: Option<Arc<Cluster>>,
    ) -> Self {
        let phase = if cluster.is_some() { Phase::Following } else { Phase::Open };
        let (throttle, restoring, set_aside) = (Throttle::default(), closed_tracker(), Mutex::default());
        let facilities =
            Facilities { database, recorder, throttle, network, scripts, restoring, set_aside, cluster };
        let ((running, shutting, has_shut), roster) =
            (Default::default(), Roster { phase, ..Roster::default() }.into());
        Self(Arc::new(Shared {
            facilities: facilities.into(),
            running,
            shutting,
            roster,
            has_shut,
            winding_up: closed_tracker(),
            has_zone_waiting: false.into(),
        }))
    }

    pub fn get(&self, name: &str) -> Option<Arc<Zone>> {
        self.0.running.read().get(name).cloned()
    }

    pub fn all(&self) -> Vec<Arc<Zone>> {
        self.0.running.read().values().cloned().collect()
    }

    /// As [`Self::get`], or one that is shutting.
    pub fn find(&self, name: &Name) -> Option<Arc<Zone>> {
        self.get(name).or_else(|| self.0.shutting.read().iter().find(|zone| zone.name == *name).cloned())
    }

    fn all_and_shutting(&self) -> Vec<Arc<Zone>> {
        [self.all(), self.0.shutting.read().clone()].concat()
    }

    fn add(&self, zone: Arc<Zone>) {
        self.0.running.write().insert(zone.name.clone(), zone);
    }

    pub fn cluster(&self) -> Option<&Arc<Cluster>> {
        self.0.facilities.cluster.as_ref()
    }

    /// Always, outside a cluster.
    pub fn holds_lease(&self) -> bool {
        self.0.facilities.holds_lease()
    }

    pub fn recorder(&self) -> &Recorder {
        &self.0.facilities.recorder
    }

    /// In a cluster, only one that this node is the gate of.
    pub fn find_login(&self, key: &ResumeKey) -> Option<(Arc<Zone>, UserId, Arc<Peer>)> {
        let Some(cluster) = self.cluster() else { return self.find_in_directories(key) };
        let peer = cluster.logins.get(LoginId::of(key)).filter(|peer| peer.is_resident_with(key))?;
        peer.login_in_cluster().map(|(zone, user)| (zone, user, peer))
    }

    fn find_in_directories(&self, key: &ResumeKey) -> Option<(Arc<Zone>, UserId, Arc<Peer>)> {
        self.0.running.read().values().find_map(|zone| {
            let state = zone.state.lock();
            let user = state.directory.find_login(key)?;
            Some((zone.clone(), user, state.peers.get(&user)?.clone()))
        })
    }

    /// A zone with saved rooms, and so perhaps with logins, may be unable to start until its file is mended.
    pub fn unknown_login(&self) -> Refusal {
        match self.0.has_zone_waiting.load(Ordering::Relaxed) {
            true => Code::SHUTTING_DOWN
                .because("a zone has not started yet, and the login may be there; try again"),
            false => expired(),
        }
    }

    pub fn largest_message_bytes(&self) -> usize {
        self.0.running.read().values().map(|zone| zone.limits().message_bytes.as_usize()).max().unwrap_or(0)
    }

    /// Makes the running zones match the game folder. It blocks while a zone that starts reads the disk.
    pub fn apply(&self, scan: &Scan) {
        self.recorder().note(scan);
        let mut roster = self.0.roster.lock();
        roster.scan.clone_from(scan);
        let is_in_the_way = |roster: &mut Roster| roster.shutting.iter().any(|name| roster.wants(name));
        self.0.has_shut.wait_while_for(&mut roster, is_in_the_way, SHUTTING_PATIENCE);
        self.follow_scan(&mut roster);
    }

    fn follow_scan(&self, roster: &mut Roster) {
        if roster.phase != Phase::Open {
            return;
        }
        for zone in self.all() {
            let why = match roster.scan.zones.get(&zone.name) {
                Some(config) if config.enabled => continue,
                Some(_) => "the zone has been turned off",
                None => "the zone has been removed",
            };
            self.shut(roster, zone, Code::ZONE_CLOSED.because(why));
        }
        let Roster { scan: Scan { zones, extensions, .. }, shutting, .. } = roster;
        for (name, config) in zones.iter().filter(|(name, config)| config.enabled && !shutting.contains(name))
        {
            match self.get(name) {
                Some(zone) => zone.apply(config, extensions),
                None => match Zone::start(name, config, extensions, self.0.facilities.clone()) {
                    Ok(zone) => self.add(zone),
                    Err(cause) => error!(zone = %name, "the zone cannot start: {cause}"),
                },
            }
        }
        let Scan { zones, zone_files, .. } = &roster.scan;
        let is_broken = |zone: &str| zone_files.contains_key(zone) && !zones.contains_key(zone);
        let saved = self.0.facilities.database.zones_with_rooms().unwrap_or_default();
        self.0.has_zone_waiting.store(saved.iter().any(|zone| is_broken(zone)), Ordering::Relaxed);
    }

    fn shut(&self, roster: &mut Roster, zone: Arc<Zone>, why: Refusal) {
        self.0.shutting.write().push(zone.clone());
        self.0.running.write().remove(&zone.name);
        roster.shutting.push(zone.name.clone());
        zone.direct(|directory| directory.shut(why.clone()));
        let zones = self.clone();
        let winding_up = async move {
            zone.wind_up(why).await;
            zones
                .with_roster(move |zones, roster| {
                    zones.0.shutting.write().retain(|other| !Arc::ptr_eq(other, &zone));
                    roster.shutting.retain(|name| *name != zone.name);
                    zones.0.has_shut.notify_all();
                    if roster.wants(&zone.name) {
                        zones.follow_scan(roster);
                    }
                })
                .await;
        };
        self.0.winding_up.spawn_on(winding_up, &self.0.facilities.network);
    }

    async fn with_roster(&self, change: impl FnOnce(&Self, &mut Roster) + Send + 'static) {
        let zones = self.clone();
        spawn_blocking(move || change(&zones, &mut zones.0.roster.lock())).await.ok();
    }

    /// Waits for the rooms that are coming back from disk.
    pub async fn restored(&self) {
        if timeout(RESTORING_PATIENCE, self.0.facilities.restoring.wait()).await.is_err() {
            warn!("some rooms are not back from disk after {RESTORING_PATIENCE:?}");
        }
    }

    /// Ends every zone as if it were turned off. When this returns none of them writes to the store, and
    /// none starts before [`Self::restart`].
    pub async fn suspend(&self, why: &Refusal) {
        let why = why.clone();
        self.with_roster(move |zones, roster| {
            if roster.phase == Phase::Open {
                roster.phase = Phase::Suspended;
                zones.all().into_iter().for_each(|zone| zones.shut(roster, zone, why.clone()));
            }
        })
        .await;
        self.0.winding_up.wait().await;
    }

    /// Starts the zones from what is on disk now, unless the server is stopping.
    pub async fn restart(&self) {
        self.with_roster(|zones, roster| {
            if roster.phase == Phase::Suspended {
                roster.phase = Phase::Open;
                zones.follow_scan(roster);
            }
        })
        .await;
        self.restored().await;
    }

    /// Saves every room and login for the next start, and says `why` to every client that is logged in.
    pub async fn stop(&self, why: &Refusal) -> Result<(), StoreError> {
        self.with_roster(|_, roster| roster.phase = Phase::Stopping).await;
        let stops: JoinSet<_> = self.all().into_iter().map(|zone| zone.stop(why.clone())).collect();
        let (outcomes, ()) = tokio::join!(stops.join_all(), self.0.winding_up.wait());
        outcomes.into_iter().collect()
    }
}

impl Roster {
    fn wants(&self, zone: &Name) -> bool {
        self.phase == Phase::Open && self.scan.zones.get(zone).is_some_and(|config| config.enabled)
    }
}
