//! One running zone: its directory, its clock, and following the game folder.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Arguments;
use std::num::NonZeroU32;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use innkeep_core::config::{Limits, Name, Reload, ZoneConfig};
use innkeep_core::directory::{Directory, Effect, Plan, Survivors};
use innkeep_core::extension::Extension;
use innkeep_core::id::{RoomId, UserId};
use innkeep_core::replay::Archive;
use innkeep_core::store::StoreError;
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tracing::{info, warn};

use super::clock::Clock;
use super::loading::Saved;
use super::questions::Askers;
use super::spread::Spread;
use super::troubles::Troubles;
use super::{Facilities, Mailbox, Meters};
use crate::accounts::Throttle;
use crate::cluster::Cluster;
use crate::session::Peer;
use crate::wall_clock;
use crate::web::Fetcher;

const WARNINGS_PER_MINUTE: NonZeroU32 = NonZeroU32::new(100).unwrap();

type Extensions = BTreeMap<Name, Arc<Extension>>;

pub struct Zone {
    pub(super) name: Name,
    pub(super) facilities: Arc<Facilities>,
    pub(super) state: Mutex<State>,
    pub(crate) meters: Arc<Meters>,
    pub(crate) throttle: Throttle,
    /// Notified as each login ends.
    pub(crate) logouts: Notify,
    pub(super) fetcher: Fetcher,
    pub(super) troubles: Troubles,
    pub(super) archive: Arc<dyn Archive>,
    pub(super) clock: Clock,
    pub(super) alarm_changed: Notify,
    pub(super) room_tasks: TaskTracker,
    pub(super) timekeeper: TaskTracker,
    /// Tells the timekeeper to finish.
    pub(super) ending: CancellationToken,
    pub(super) is_halted: AtomicBool,
    warnings: DefaultDirectRateLimiter,
}

pub(super) struct State {
    pub directory: Directory,
    pub mailboxes: HashMap<RoomId, Mailbox>,
    pub peers: HashMap<UserId, Arc<Peer>>,
    pub askers: Askers,
    /// The members of rooms that are being restored, until their tasks fetch them.
    pub seated: HashMap<RoomId, HashMap<UserId, Arc<Peer>>>,
    /// Those of saved logins, while the zone starts.
    pub streams: HashMap<UserId, Vec<u8>>,
    /// The directory's next alarm, as the timekeeper has been told it.
    pub alarm: Option<Duration>,
    /// How many orders have given a room something to do.
    pub told: u64,
    /// The newest that loaded. With `reload = "manual"` the directory's plan may be behind them.
    pub newest: Extensions,
    /// False on a node of a cluster that is not the lead.
    pub leads: bool,
    pub spread: Spread,
}

/// The extensions that a zone with this config should run.
fn used_by(config: &ZoneConfig, extensions: &Extensions) -> Extensions {
    extensions
        .iter()
        .filter(|(name, _)| config.uses(name))
        .map(|(name, extension)| (name.clone(), extension.clone()))
        .collect()
}

/// A directory that only keeps a plan.
pub(super) fn dormant(name: &Name, plan: Plan) -> Directory {
    Directory::empty(name.clone(), plan, Box::new(|| Err(StoreError::Busy)))
}

fn same_versions(left: &Extensions, right: &Extensions) -> bool {
    left.keys().eq(right.keys())
        && left.values().zip(right.values()).all(|(left, right)| left.version == right.version)
}

impl State {
    fn plan_for(&self, config: &Arc<ZoneConfig>) -> Plan {
        let mut extensions = used_by(config, &self.newest);
        if config.reload == Reload::Manual {
            extensions.extend(used_by(config, &self.directory.plan().extensions));
        }
        Plan { config: config.clone(), extensions }
    }

    pub fn is_reload_pending(&self) -> bool {
        let plan = self.directory.plan();
        !same_versions(&plan.extensions, &used_by(&plan.config, &self.newest))
    }
}

impl Zone {
    /// Brings back what the zone has on disk. It blocks while it reads that, but not for the rooms.
    pub(super) fn start(
        name: &Name,
        config: &Arc<ZoneConfig>,
        extensions: &Extensions,
        facilities: Arc<Facilities>,
    ) -> Result<Arc<Self>, StoreError> {
        let saved = facilities.load(name, &BTreeSet::new())?;
        let zone = Self::new(name, Plan { config: config.clone(), ..Plan::default() }, facilities);
        zone.take_over(config, extensions, saved, Survivors::default());
        Ok(zone)
    }

    /// It has no rooms or logins of its own until [`Self::take_over`].
    pub(super) fn new(name: &Name, plan: Plan, facilities: Arc<Facilities>) -> Arc<Self> {
        let state = State {
            directory: dormant(name, plan),
            mailboxes: HashMap::new(),
            peers: HashMap::new(),
            askers: Askers::default(),
            seated: HashMap::new(),
            streams: HashMap::new(),
            alarm: None,
            told: 0,
            newest: Extensions::new(),
            leads: false,
            spread: Spread::default(),
        };
        let zone = Arc::new(Self {
            name: name.clone(),
            state: Mutex::new(state),
            meters: Arc::default(),
            throttle: Throttle::default(),
            logouts: Notify::new(),
            fetcher: Fetcher::default(),
            troubles: Troubles::default(),
            archive: facilities.recorder.archive(name),
            clock: Clock::new(),
            alarm_changed: Notify::new(),
            room_tasks: TaskTracker::new(),
            timekeeper: TaskTracker::new(),
            ending: CancellationToken::new(),
            is_halted: false.into(),
            warnings: RateLimiter::direct(Quota::per_minute(WARNINGS_PER_MINUTE)),
            facilities,
        });
        zone.timekeeper.spawn_on(zone.clone().keep_time(), &zone.facilities.network);
        zone.timekeeper.close();
        zone
    }

    pub(super) fn take_over(
        self: &Arc<Self>,
        config: &Arc<ZoneConfig>,
        extensions: &Extensions,
        Saved { headers, handover, streams, time }: Saved,
        survivors: Survivors,
    ) {
        let (name, database) = (&self.name, self.facilities.database.clone());
        self.clock.catch_up(time);
        if !headers.is_empty() {
            info!(zone = %name, snapshots = headers.len(), clean = handover.is_some(), "zone comes back from disk");
        }
        let state = &mut *self.state.lock();
        (state.newest, state.streams, state.leads) = (extensions.clone(), streams, true);
        let wanted = state.plan_for(config);
        // A saved room may need a script that the zone has dropped, if only to close.
        let mut plan = wanted.clone();
        for (name, extension) in
            headers.iter().filter_map(|header| extensions.get_key_value(&header.script.as_ref()?.0))
        {
            plan.extensions.entry(name.clone()).or_insert_with(|| extension.clone());
        }
        let ids = Box::new(move || database.next_id());
        state.directory = Directory::take_over(name.clone(), plan, ids, (headers, handover), survivors);
        self.share_plan(state);
        self.carry_out_orders(state);
        state.streams = HashMap::new();
        self.adopt(state, wanted);
    }

    pub(super) fn is_halted(&self) -> bool {
        self.is_halted.load(Ordering::Relaxed)
    }

    /// The date at which the clock read `epoch`, had the server never been down since.
    pub(super) fn time_of(&self, epoch: Duration) -> SystemTime {
        SystemTime::now()
            .checked_sub(self.clock.now().saturating_sub(epoch))
            .unwrap_or(SystemTime::UNIX_EPOCH)
    }

    pub fn name(&self) -> &Name {
        &self.name
    }

    pub fn cluster(&self) -> Option<&Arc<Cluster>> {
        self.facilities.cluster.as_ref()
    }

    /// The settings in force.
    pub fn config(&self) -> Arc<ZoneConfig> {
        self.state.lock().directory.plan().config.clone()
    }

    /// With the directory told the time.
    pub(super) fn lock(&self) -> MutexGuard<'_, State> {
        let mut state = self.state.lock();
        state.directory.set_time(self.clock.now(), wall_clock::utc());
        state
    }

    /// Puts something to the directory, and does what comes of it before anyone else gets a turn.
    pub fn direct<T>(self: &Arc<Self>, ask: impl FnOnce(&mut Directory) -> T) -> T {
        let mut state = self.lock();
        let answer = ask(&mut state.directory);
        self.carry_out_orders(&mut state);
        answer
    }

    /// As [`Self::direct`], unless the peer's login is over: an account's id may belong to a newer one by now.
    pub fn direct_for<T>(
        self: &Arc<Self>,
        user: UserId,
        peer: &Arc<Peer>,
        ask: impl FnOnce(&mut Directory) -> T,
    ) -> Option<T> {
        let mut state = self.lock();
        let is_theirs = state.peers.get(&user).is_some_and(|current| Arc::ptr_eq(current, peer));
        let answer = is_theirs.then(|| ask(&mut state.directory));
        self.carry_out_orders(&mut state);
        answer
    }

    /// For trouble that a script can cause thousands of times a second, of which a sample will do.
    pub fn warn(&self, message: Arguments) {
        if self.warnings.check().is_ok() {
            warn!(zone = %self.name, "{message}");
        }
    }

    pub(super) fn limits(&self) -> Limits {
        self.state.lock().directory.plan().config.limits
    }

    /// Follows the game folder, as far as the zone's `reload` setting allows.
    pub(super) fn apply(self: &Arc<Self>, config: &Arc<ZoneConfig>, newest: &Extensions) {
        let mut state = self.lock();
        state.newest.clone_from(newest);
        let plan = state.plan_for(config);
        self.adopt(&mut state, plan);
    }

    /// What these settings would do to the zone as it is now. `None` stands for deleting its file.
    pub fn impact(&self, config: Option<&Arc<ZoneConfig>>) -> Vec<Effect> {
        let state = self.state.lock();
        state.directory.impact(config.map(|config| state.plan_for(config)).as_ref())
    }

    /// Hands the newest scripts to every room, and has those try again whose last reload failed.
    pub fn reload(self: &Arc<Self>) {
        let mut state = self.state.lock();
        let config = state.directory.plan().config.clone();
        let plan = Plan { extensions: used_by(&config, &state.newest), config };
        info!(zone = %self.name, "zone told to reload");
        state.directory.configure(plan);
        self.share_plan(&mut state);
        self.carry_out_orders(&mut state);
    }

    fn adopt(self: &Arc<Self>, state: &mut State, plan: Plan) {
        let current = state.directory.plan();
        if current.config != plan.config {
            for (&user, peer) in &state.peers {
                peer.set_limits(plan.config.limits);
                let role = state.directory.login_of(user).map(|login| login.persona.role);
                peer.set_rights(plan.config.roles.allowed(role.unwrap_or_default()));
            }
        } else if same_versions(&current.extensions, &plan.extensions) {
            return;
        }
        state.directory.configure(plan);
        self.share_plan(state);
        self.carry_out_orders(state);
    }
}
