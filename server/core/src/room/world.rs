//! The part of a room that scripts can change, apart from what lives in the VM. A reload that fails
//! puts back a copy of it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use hashlink::LinkedHashMap;
use rand::SeedableRng;
use rand::rngs::ChaCha12Rng;

use super::behaviours::Behaviours;
use super::calls::Calls;
use super::chat::History;
use super::control::Controls;
use super::door::Front;
use super::entities::Entities;
use super::media::Media;
use super::navigation::Navigation;
use super::replication::{Replication, Viewpoints};
use super::timers::{Timer, Timers};
use super::unsaved::Unsaved;
use super::{Arrival, Member, Now, Opening, Setup};
use crate::community::Persona;
use crate::community::names::folded;
use crate::config::{Limits, Name, RoomConfig, ZoneConfig};
use crate::extension::{AXES, Rules, Slot};
use crate::id::{EntityId, RoomId, UserId};
use crate::value::{Map, Text, Tracked, Value, merge};

static EMPTY: Value = Value::empty_map();

pub(crate) struct World {
    pub id: RoomId,
    pub name: Text,
    pub room_type: Option<Name>,
    pub is_zone: bool,
    pub is_locked: bool,
    pub limits: Limits,
    pub config: Arc<RoomConfig>,
    pub zone: Arc<ZoneConfig>,
    pub front: Front,
    pub calls: Calls,
    pub media: Media,
    pub(super) history: History,
    /// Whether any member has ever blocked anyone.
    pub(super) has_blocks: bool,
    /// In the zone's room, who has each folded name.
    pub(super) roll: HashMap<String, UserId>,
    /// For the replies to logins, at the next flush.
    pub(super) new_tokens: BTreeMap<UserId, Text>,
    /// Those of the script that the room runs.
    pub rules: Arc<Rules>,
    pub settings: Value,
    pub now: Now,
    /// From a tick until its flush: the time that the tick stands for, however late it ran.
    pub(super) tick_time: Option<Duration>,
    /// The time that the last flush gave to clients.
    pub(super) told_time: Duration,
    pub rng: ChaCha12Rng,
    pub vars: Tracked,
    pub members: LinkedHashMap<UserId, Member>,
    pub entities: Entities,
    pub viewpoints: Viewpoints,
    pub(super) replication: Replication,
    pub controls: Controls,
    pub navigation: Navigation,
    pub behaviours: Behaviours,
    pub timers: Timers,
    /// Whose entry in the view may have changed since the last flush, those who left included.
    pub changed_members: BTreeSet<UserId>,
    /// The dropped members whom the room waits for, by when they dropped.
    pub(super) drops: BTreeSet<(Duration, UserId)>,
    pub(super) unsaved_members: Unsaved,
    /// Slots that the VM should let go of.
    pub stale_slots: Vec<Slot>,
}

/// What `on_reload` can change in a [`World`].
pub(super) struct Backup {
    entities: Entities,
    viewpoints: Viewpoints,
    controls: Controls,
    navigation: Navigation,
    behaviours: Behaviours,
    /// The room's own machine writes here as well as in the VM.
    vars: Tracked,
    timers: Timers,
    teams: Vec<Value>,
    is_locked: bool,
    front: Front,
    media: Media,
}

impl World {
    pub fn new(opening: &Opening, seed: [u8; 32], now: Now) -> Self {
        let (config, founding) = (&opening.setup.config, &opening.founding);
        let mut vars = config.vars.0.clone();
        if !founding.vars.is_null() {
            merge(&mut vars, &founding.vars);
        }
        Self {
            id: opening.id,
            name: opening.name.clone(),
            room_type: opening.room_type.clone(),
            is_zone: opening.is_zone,
            is_locked: founding.is_locked,
            limits: opening.setup.limits,
            config: opening.setup.config.clone(),
            zone: opening.setup.zone.clone(),
            front: Front::new(founding.door.clone()),
            calls: Calls::default(),
            media: Media::default(),
            history: History::default(),
            has_blocks: false,
            roll: HashMap::new(),
            new_tokens: BTreeMap::new(),
            rules: Arc::default(),
            settings: opening.setup.config.settings.0.clone(),
            now,
            tick_time: None,
            told_time: now.room,
            rng: ChaCha12Rng::from_seed(seed),
            vars: Tracked::new(vars),
            members: LinkedHashMap::new(),
            entities: Entities::default(),
            viewpoints: Viewpoints::default(),
            replication: Replication::default(),
            controls: Controls::default(),
            navigation: Navigation::default(),
            behaviours: Behaviours::default(),
            timers: Timers::default(),
            changed_members: BTreeSet::new(),
            drops: BTreeSet::new(),
            unsaved_members: Unsaved::default(),
            stale_slots: Vec::new(),
        }
    }

    /// For trying out an extension, which is handed no room and so cannot reach this one.
    pub fn blank(limits: Limits, utc: Duration) -> Self {
        let opening = Opening { setup: Setup { limits, ..Setup::default() }, ..Opening::default() };
        Self::new(&opening, [0; 32], Now { room: Duration::ZERO, utc })
    }

    /// To clients, the zone is no room.
    pub fn id_for_clients(&self) -> Option<RoomId> {
        (!self.is_zone).then_some(self.id)
    }

    /// Finds one who is in `on_leave` too.
    pub fn member(&self, user: UserId) -> Result<&Member, String> {
        self.members.get(&user).ok_or_else(|| has_left(user))
    }

    pub fn member_mut(&mut self, user: UserId) -> Result<&mut Member, String> {
        self.unsaved_members.note(user.0);
        self.replication.note_member(user);
        self.media.doubt();
        self.members.get_mut(&user).ok_or_else(|| has_left(user))
    }

    pub fn is_present(&self, user: UserId) -> bool {
        self.members.get(&user).is_some_and(Member::is_present)
    }

    pub fn present(&self) -> impl Iterator<Item = UserId> {
        self.members.iter().filter(|(_, member)| member.is_present()).map(|(&user, _)| user)
    }

    /// The spectators, or else the players.
    pub fn seated(&self, spectates: bool) -> impl Iterator<Item = UserId> {
        let is_wanted = move |member: &Member| member.is_present() && member.is_spectator == spectates;
        self.members.iter().filter(move |(_, member)| is_wanted(member)).map(|(&user, _)| user)
    }

    pub fn persona(&self, user: UserId) -> Option<&Arc<Persona>> {
        self.members.get(&user).map(|member| &member.persona)
    }

    /// With `name`, they are renamed too.
    pub fn set_persona(&mut self, user: UserId, name: Option<Text>, persona: Arc<Persona>) {
        let Some(member) = self.members.get(&user) else { return };
        let name = name.unwrap_or_else(|| member.name.clone());
        // To other members, nothing but a name or role shows.
        let shows = name != member.name || persona.role != member.persona.role;
        if shows || persona != member.persona {
            self.strike_off(user);
            self.member_mut(user)
                .into_iter()
                .for_each(|member| (member.name, member.persona) = (name.clone(), persona.clone()));
            self.enrol(user);
            if shows || self.is_zone {
                self.relabel(user);
            }
        }
    }

    pub(super) fn relabel(&mut self, user: UserId) {
        if let Ok(member) = self.member_mut(user) {
            member.is_relabelled = true;
            self.changed_members.insert(user);
        }
    }

    /// Takes a member into what is kept about all of them.
    pub(super) fn enrol(&mut self, user: UserId) {
        let Some(member) = self.members.get(&user) else { return };
        self.has_blocks |= !member.persona.blocks.is_empty();
        if self.is_zone {
            self.roll.insert(folded(&member.name), user);
        }
    }

    fn strike_off(&mut self, user: UserId) {
        let name = self.members.get(&user).filter(|_| self.is_zone).map(|member| folded(&member.name));
        if let Some(name) = name.filter(|name| self.roll.get(name) == Some(&user)) {
            self.roll.remove(&name);
        }
    }

    pub(super) fn add_member(&mut self, arrival: &Arrival) {
        let rank = self.members.back().map_or(0, |(_, last)| last.rank + 1);
        self.members.insert(arrival.user, Member::new(arrival, rank, self.now.room));
        self.enrol(arrival.user);
        self.unsaved_members.note(arrival.user.0);
    }

    pub(super) fn end_wait_for(&mut self, user: UserId) {
        if let Some(dropped_at) = self.member_mut(user).ok().and_then(|member| member.dropped_at.take()) {
            self.drops.remove(&(dropped_at, user));
        }
    }

    /// Takes the user's entities with them.
    pub fn remove_member(&mut self, user: UserId) -> Option<Member> {
        for entity in self.entities.owned_by(user) {
            self.remove_entity(entity);
        }
        self.stale_slots
            .extend([Slot::UserVars, Slot::Secret, Slot::Profile, Slot::SeenProfile].map(|slot| slot(user)));
        self.end_wait_for(user);
        self.viewpoints.set(user, Default::default());
        self.entities.show_all_to(user);
        self.replication.forget_member(user);
        self.media.forget_member(user);
        self.strike_off(user);
        self.members.remove(&user)
    }

    pub fn set_profile(&mut self, user: UserId, profile: Value) {
        self.set_slot(&Slot::Profile(user), profile);
        self.stale_slots.push(Slot::SeenProfile(user));
    }

    /// The room's own copy of a slot, which is behind the VM's until the next flush.
    pub fn slot(&self, slot: &Slot) -> Option<&Value> {
        Some(match slot {
            Slot::State => &EMPTY,
            Slot::Settings => &self.settings,
            Slot::Vars => self.vars.get(),
            Slot::UserVars(user) => self.members.get(user)?.vars.get(),
            Slot::Secret(user) => self.members.get(user)?.secret.get(),
            Slot::Profile(user) | Slot::SeenProfile(user) => self.members.get(user)?.profile.get(),
            Slot::Field(id, name) => {
                Some(self.entities.get(*id).ok()?.field(name)).filter(|value| value.is_container())?
            }
        })
    }

    /// For every replicated slot but an entity's field.
    pub fn set_slot(&mut self, slot: &Slot, value: Value) {
        let (user, pick): (_, fn(&mut Member) -> &mut Tracked) = match *slot {
            Slot::UserVars(user) => (user, |member| &mut member.vars),
            Slot::Secret(user) => (user, |member| &mut member.secret),
            Slot::Profile(user) => (user, |member| &mut member.profile),
            Slot::Vars => {
                self.vars.set(value);
                return;
            }
            _ => return,
        };
        if self.members.get_mut(&user).is_some_and(|member| pick(member).set(value)) {
            self.changed_members.insert(user);
            self.unsaved_members.note(user.0);
        }
    }

    pub fn add_entity(&mut self, kind: Text, owner: Option<UserId>, fields: Map) -> Result<EntityId, String> {
        self.entities.add(kind, owner, fields, &self.limits)
    }

    pub fn remove_entity(&mut self, id: EntityId) -> bool {
        let Some(entity) = self.entities.remove(id) else { return false };
        self.viewpoints.lose_target(id);
        self.controls.forget_entity(id);
        self.navigation.forget_entity(id);
        self.behaviours.detach(id);
        self.stale_slots.extend(entity.table_fields().map(|name| Slot::Field(id, name.clone())));
        true
    }

    pub fn set_field(&mut self, id: EntityId, name: &str, value: Value) -> Result<(), String> {
        if AXES.contains(&name) {
            self.note_move(id);
        }
        let is_table = value.is_container();
        if self.entities.set_field(id, name, value, &self.limits)? && !is_table {
            self.stale_slots.push(Slot::Field(id, name.into()));
        }
        Ok(())
    }

    pub fn start_timer(&mut self, delay: Duration, timer: Timer) -> Result<i64, String> {
        self.timers.start(self.now.room + delay, timer, &self.limits)
    }

    pub(super) fn backup(&self) -> Backup {
        let teams = self.members.values().map(|member| member.team.clone()).collect();
        Backup {
            entities: self.entities.clone(),
            viewpoints: self.viewpoints.clone(),
            controls: self.controls.clone(),
            navigation: self.navigation.clone(),
            behaviours: self.behaviours.clone(),
            vars: self.vars.clone(),
            timers: self.timers.clone(),
            teams,
            is_locked: self.is_locked,
            front: self.front.clone(),
            media: self.media.clone(),
        }
    }

    pub(super) fn roll_back(&mut self, backup: Backup) {
        self.entities = backup.entities;
        self.viewpoints = backup.viewpoints;
        self.controls = backup.controls;
        self.navigation = backup.navigation;
        self.behaviours = backup.behaviours;
        self.vars = backup.vars;
        self.timers = backup.timers;
        self.is_locked = backup.is_locked;
        self.front = backup.front;
        self.media.roll_back(backup.media);
        self.members.values_mut().zip(backup.teams).for_each(|(member, team)| member.team = team);
    }
}

fn has_left(user: UserId) -> String {
    format!("the user {user} is gone; check `user.gone` before using one that you kept")
}
