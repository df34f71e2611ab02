//! What an operator can see of a room. Looking changes nothing, and so is not one of the room's inputs.

use std::time::Duration;

use super::{Room, Tally};
use crate::extension::Slot;
use crate::id::{EntityId, UserId};
use crate::value::{Focus, Glimpse, Key, Text, Value};

const MAX_KINDS: usize = 100;
const MAX_SAMPLED_ENTITIES: usize = 20;
const MAX_TIMERS: usize = 50;

/// What to put in an [`Inspection`].
#[derive(Clone, Debug)]
pub struct Interest {
    /// `state`, each member's `secret`, and the timers' data.
    pub secrets: bool,
    pub members: std::ops::Range<usize>,
    /// The kind of entity to sample, if not all.
    pub kind: Option<Text>,
}

/// Replicated values are as of the last flush.
#[derive(Debug)]
pub struct Inspection {
    pub language: Option<&'static str>,
    pub memory_bytes: Option<usize>,
    pub memory_limit_bytes: usize,
    /// 0 unless the script has `on_tick`, `on_input` or behaviours.
    pub tick_rate: u32,
    pub vars: Glimpse,
    pub state: Option<Glimpse>,
    pub member_count: usize,
    /// In the order they joined.
    pub members: Vec<MemberSight>,
    pub entity_count: usize,
    pub entity_kinds: Vec<(Text, usize)>,
    /// The oldest of each kind, in turn.
    pub entities: Vec<EntitySight>,
    pub timer_count: usize,
    /// The next that are due.
    pub timers: Vec<TimerSight>,
    pub handlers: Vec<(Text, Tally)>,
}

#[derive(Debug)]
pub struct MemberSight {
    pub user: UserId,
    pub name: Text,
    pub is_spectator: bool,
    pub ping_ms: u32,
    /// `None` unless the script has `on_input`.
    pub queued_inputs: Option<usize>,
    /// `None` if there are none, and no kind has a `max_speed`.
    pub speed_violations: Option<u32>,
    pub team: Value,
    pub vars: Glimpse,
    pub profile: Glimpse,
    pub secret: Option<Glimpse>,
}

#[derive(Debug)]
pub struct EntitySight {
    pub id: EntityId,
    pub kind: Text,
    pub owner: Option<UserId>,
    pub fields: Glimpse,
}

#[derive(Debug)]
pub struct TimerSight {
    pub id: i64,
    pub function: Text,
    pub due_in: Duration,
    pub period: Option<Duration>,
    pub data: Option<Glimpse>,
}

/// Something in a room that can be looked into.
#[derive(Clone, Debug)]
pub enum Subject {
    Slot(Slot),
    Entity(EntityId),
    Timer(i64),
}

impl Room {
    /// `now` is the room's time, which a room that sleeps does not keep up.
    pub fn inspect(&self, now: Duration, interest: &Interest) -> Inspection {
        let narrow = |value: &Value| Glimpse::of(value, Focus::NARROW);
        let secret = |value: &Value| interest.secrets.then(|| narrow(value));
        let (controls, takes_input) = (&self.world.controls, !self.world.is_zone && self.defines("on_input"));
        let limits_speed = self.world.rules.kinds.values().any(|kind| kind.max_speed.is_some());
        let members = self.world.members.iter().skip(interest.members.start).take(interest.members.len());
        let members = members.map(|(&user, member)| MemberSight {
            user,
            name: member.name.clone(),
            is_spectator: member.is_spectator,
            ping_ms: member.ping_ms,
            queued_inputs: takes_input.then(|| controls.queued(user)),
            speed_violations: Some(controls.speed_violations(user))
                .filter(|&count| limits_speed || count > 0),
            team: member.team.clone(),
            vars: narrow(member.vars.get()),
            profile: narrow(member.profile.get()),
            secret: secret(member.secret.get()),
        });
        let timers = self.world.timers.soonest().take(MAX_TIMERS).map(|(id, due, timer)| TimerSight {
            id,
            function: timer.function.clone(),
            due_in: due.saturating_sub(now),
            period: timer.period,
            data: secret(&timer.data),
        });
        let period = self.tick_period().filter(|_| self.ticks());
        let kinds = self.world.entities.kinds().take(MAX_KINDS);
        Inspection {
            language: self.extension().map(|extension| extension.language()),
            memory_bytes: self.script_bytes(),
            memory_limit_bytes: self.world.limits.script_memory_bytes(),
            tick_rate: period.map_or(0, |period| period.as_secs_f64().recip().round() as u32),
            vars: Glimpse::of(self.world.vars.get(), Focus::WIDE),
            state: interest.secrets.then(|| self.look(&Subject::Slot(Slot::State), Focus::WIDE)).flatten(),
            member_count: self.world.members.len(),
            members: members.collect(),
            entity_count: self.world.entities.count(),
            entity_kinds: kinds.map(|(kind, count)| (kind.clone(), count)).collect(),
            entities: self.sample_entities(interest.kind.as_deref()),
            timer_count: self.world.timers.count(),
            timers: timers.collect(),
            handlers: self.health.handlers.clone(),
        }
    }

    /// A thousand bullets must not crowd out the one boss.
    fn sample_entities(&self, kind: Option<&str>) -> Vec<EntitySight> {
        let entities = &self.world.entities;
        let kinds: Vec<&str> = match kind {
            Some(kind) => vec![kind],
            None => entities.kinds().take(MAX_SAMPLED_ENTITIES).map(|(kind, _)| kind.as_str()).collect(),
        };
        let ranked =
            kinds.iter().flat_map(|kind| entities.ids(Some(kind)).take(MAX_SAMPLED_ENTITIES).enumerate());
        let mut ranked: Vec<_> = ranked.collect();
        ranked.sort_unstable();
        ranked.truncate(MAX_SAMPLED_ENTITIES);
        ranked.sort_unstable_by_key(|&(_, id)| id);
        let sights = ranked.into_iter().filter_map(|(_, id)| {
            let entity = entities.get(id).ok()?;
            let fields = Glimpse::of(entity, Focus::NARROW);
            Some(EntitySight { id, kind: entity.kind.clone(), owner: entity.owner, fields })
        });
        sights.collect()
    }

    /// `None` if the subject is gone, or has nothing at the path.
    pub fn look(&self, subject: &Subject, focus: Focus) -> Option<Glimpse> {
        match subject {
            Subject::Slot(slot @ Slot::State) => {
                let mut glimpse = Glimpse::at(self.world.slot(slot)?, focus);
                self.script.as_ref()?.vm.peek(slot, &mut |state| glimpse = Glimpse::at(state, focus));
                glimpse
            }
            Subject::Slot(slot) => Glimpse::at(self.world.slot(slot)?, focus),
            Subject::Entity(id) => Glimpse::at(self.world.entities.get(*id).ok()?, focus),
            Subject::Timer(id) => Glimpse::at(&self.world.timers.get(*id)?.data, focus),
        }
    }

    /// The whole of one place in the room's vars or a member's: null if there is nothing there, and
    /// `None` if there is no such member.
    pub fn var(&self, user: Option<UserId>, path: &[Key]) -> Option<Value> {
        let vars = self.world.slot(&user.map_or(Slot::Vars, Slot::UserVars))?;
        Some(vars.at(path).cloned().unwrap_or_default())
    }
}
