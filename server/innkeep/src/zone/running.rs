//! One running zone: its directory, and carrying out what the directory orders.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Arguments;
use std::num::NonZeroU32;
use std::sync::Arc;

use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};

use innkeep_core::config::{Limits, Name, Reload, ZoneConfig};
use innkeep_core::directory::{Directory, Effect, Order, Plan};
use innkeep_core::extension::Extension;
use innkeep_core::id::{RoomId, UserId};
use innkeep_core::protocol::RequestId;
use innkeep_core::refusal::{Refusal, quoted};
use innkeep_core::room::Input;
use innkeep_core::value::Value;
use parking_lot::Mutex;
use tracing::{debug, info, warn};

use super::troubles::Troubles;
use super::{Facilities, Mail, Mailbox, Meters, room_task};
use crate::session::Peer;

const WARNINGS_PER_MINUTE: NonZeroU32 = NonZeroU32::new(100).unwrap();

type Extensions = BTreeMap<Name, Arc<Extension>>;

pub struct Zone {
    pub(super) name: Name,
    pub(super) facilities: Arc<Facilities>,
    pub(super) state: Mutex<State>,
    pub(crate) meters: Arc<Meters>,
    pub(super) troubles: Troubles,
    warnings: DefaultDirectRateLimiter,
}

pub(super) struct State {
    pub directory: Directory,
    pub mailboxes: HashMap<RoomId, Mailbox>,
    pub peers: HashMap<UserId, Arc<Peer>>,
    /// The newest that loaded. With `reload = "manual"` the directory's plan may be behind them.
    pub newest: Extensions,
}

/// The extensions that a zone with this config should run.
fn used_by(config: &ZoneConfig, extensions: &Extensions) -> Extensions {
    extensions
        .iter()
        .filter(|(name, _)| config.uses(name))
        .map(|(name, extension)| (name.clone(), extension.clone()))
        .collect()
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
    pub(super) fn start(
        name: &Name,
        config: &Arc<ZoneConfig>,
        extensions: &Extensions,
        facilities: Arc<Facilities>,
    ) -> Arc<Self> {
        let database = facilities.database.clone();
        let plan = Plan { config: config.clone(), extensions: used_by(config, extensions) };
        let directory = Directory::new(name.clone(), plan, Box::new(move || database.next_id()));
        let state =
            State { directory, mailboxes: HashMap::new(), peers: HashMap::new(), newest: extensions.clone() };
        let warnings = RateLimiter::direct(Quota::per_minute(WARNINGS_PER_MINUTE));
        let zone = Arc::new(Self {
            name: name.clone(),
            facilities,
            state: Mutex::new(state),
            meters: Arc::default(),
            troubles: Troubles::default(),
            warnings,
        });
        zone.carry_out_orders(&mut zone.state.lock());
        zone
    }

    pub fn name(&self) -> &Name {
        &self.name
    }

    /// The settings in force.
    pub fn config(&self) -> Arc<ZoneConfig> {
        self.state.lock().directory.plan().config.clone()
    }

    /// Puts something to the directory, and does what comes of it before anyone else gets a turn.
    pub fn direct<T>(self: &Arc<Self>, ask: impl FnOnce(&mut Directory) -> T) -> T {
        let mut state = self.state.lock();
        let answer = ask(&mut state.directory);
        self.carry_out_orders(&mut state);
        answer
    }

    pub fn login(
        self: &Arc<Self>,
        peer: &Arc<Peer>,
        id: RequestId,
        name: Option<&str>,
        data: Value,
    ) -> Result<UserId, Refusal> {
        let mut state = self.state.lock();
        let user = match peer.is_test {
            true => state.directory.login_for_testing(id, name, data),
            false => state.directory.login(id, name, data),
        };
        if let Ok(user) = user {
            peer.begin_login(self.meters.clone());
            state.peers.insert(user, peer.clone());
        }
        self.carry_out_orders(&mut state);
        user
    }

    /// For trouble that a script can cause thousands of times a second, of which a sample will do.
    pub(super) fn warn(&self, message: Arguments) {
        if self.warnings.check().is_ok() {
            warn!(zone = %self.name, "{message}");
        }
    }

    pub(super) fn limits(&self) -> Limits {
        self.state.lock().directory.plan().config.limits
    }

    /// Follows the game folder, as far as the zone's `reload` setting allows.
    pub(super) fn apply(self: &Arc<Self>, config: &Arc<ZoneConfig>, newest: &Extensions) {
        let mut state = self.state.lock();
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
        self.carry_out_orders(&mut state);
    }

    fn adopt(self: &Arc<Self>, state: &mut State, plan: Plan) {
        let current = state.directory.plan();
        if current.config != plan.config {
            state.peers.values().for_each(|peer| peer.set_limits(plan.config.limits));
        } else if same_versions(&current.extensions, &plan.extensions) {
            return;
        }
        state.directory.configure(plan);
        self.carry_out_orders(state);
    }

    fn carry_out_orders(self: &Arc<Self>, state: &mut State) {
        while let Some(order) = state.directory.poll_order() {
            self.carry_out(state, order);
        }
    }

    /// An order for a room or user that is gone by now needs no carrying out.
    fn carry_out(self: &Arc<Self>, state: &mut State, order: Order) -> Option<()> {
        match order {
            Order::Open { opening, again } => {
                state.mailboxes.insert(opening.id, room_task::spawn(self.clone(), *opening, again));
            }
            Order::Tell(room, Input::Join(mut arrival)) => {
                let (mailbox, peer) = (state.mailboxes.get(&room)?, state.peers.get(&arrival.user)?);
                arrival.ping_ms = peer.ping_ms();
                peer.add_room(room, mailbox.clone());
                mailbox.tell(Mail::Join(arrival, peer.clone()));
            }
            Order::Tell(room, Input::Post { name, data, from }) => {
                let (shown, bytes) = (quoted(&name), name.len() + data.size());
                if let Err(refusal) =
                    state.mailboxes.get(&room)?.offer(Mail::Input(Input::Post { name, data, from }), bytes)
                {
                    self.warn(format_args!(
                        "the post {shown} to {room} was not delivered: {}",
                        refusal.message
                    ));
                }
            }
            Order::Tell(room, input) => state.mailboxes.get(&room)?.tell(Mail::Input(input)),
            Order::Update(room, setup) => state.mailboxes.get(&room)?.tell(Mail::Update(setup.into())),
            Order::Forget(room) => drop(state.mailboxes.remove(&room)),
            Order::Unseat(user, room) => state.peers.get(&user)?.remove_room(room),
            Order::Send(user, event) => state.peers.get(&user)?.send(event),
            Order::LoggedIn(user) => {
                let peer = state.peers.get(&user)?;
                peer.logged_in(state.directory.plan().config.limits);
                debug!(zone = %self.name, %user, "logged in from {}", peer.address);
            }
            Order::LoggedOut(user, last_word) => {
                state.peers.remove(&user)?.logged_out(last_word);
                debug!(zone = %self.name, %user, "logged out");
            }
            Order::Warn(message) => self.warn(format_args!("{message}")),
        }
        Some(())
    }
}
