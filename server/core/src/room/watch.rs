//! A room's machines as they run, for an operator. As with `inspect`, looking changes nothing.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use hashlink::LinkedHashMap;
use innkeep_behaviour::{Cause, Instance, Machine, Saved};

use super::Room;
use super::behaviours::{OF_ROOM, Passage, Running};
use crate::id::EntityId;
use crate::value::Text;

const MAX_BEHAVIOURS: usize = 100;
/// Of one behaviour, with those that it nests.
const MAX_COUNTED_STATES: usize = 256;

/// Which machines to list in a [`Census`].
#[derive(Clone, Debug)]
pub struct MachineInterest {
    pub behaviour: Option<String>,
    /// Active at any depth.
    pub state: Option<String>,
    /// Among those that match.
    pub page: Range<usize>,
}

#[derive(Debug)]
pub struct Census {
    pub machine_count: usize,
    /// By name, whatever the interest.
    pub behaviours: Vec<BehaviourCount>,
    pub match_count: usize,
    /// The room's own, then those of entities, oldest first.
    pub lines: Vec<MachineLine>,
}

#[derive(Debug)]
pub struct BehaviourCount {
    pub name: String,
    pub count: usize,
    /// Its own in file order, then the nested ones, each with the number of machines in which it is active.
    pub states: Vec<(String, usize)>,
}

#[derive(Debug)]
pub struct MachineLine {
    /// With its kind. `None` for the room's own machine.
    pub entity: Option<(EntityId, Text)>,
    pub behaviour: String,
    /// As a machine's field has it.
    pub state: String,
}

#[derive(Debug)]
pub struct MachineSight {
    pub line: MachineLine,
    pub is_placed: bool,
    pub rate: Option<f64>,
    pub field: Option<String>,
    /// Its own, then all that it can nest.
    pub machines: Vec<Arc<Machine>>,
    /// Outer before nested.
    pub levels: Vec<LevelSight>,
    /// Newest first.
    pub transitions: Vec<TransitionSight>,
}

/// A machine, or one that runs inside it.
#[derive(Debug)]
pub struct LevelSight {
    pub behaviour: String,
    /// The states around it, outermost first.
    pub within: Vec<String>,
    pub active: Vec<StateSight>,
    /// From the top of the stack down, each with the event that interrupted it.
    pub suspended: Vec<(String, String)>,
}

#[derive(Debug)]
pub struct StateSight {
    pub name: String,
    pub for_ms: u64,
    pub latency_left_ms: u64,
    /// `None` unless the machine is concurrent.
    pub credits: Option<u16>,
}

#[derive(Debug)]
pub struct TransitionSight {
    pub ago_ms: u64,
    pub behaviour: String,
    /// In the definition. `None` for a resumption.
    pub index: Option<usize>,
    pub from: String,
    pub to: String,
    pub cause: CauseSight,
}

/// A [`Cause`] with its event by name.
#[derive(Debug)]
pub enum CauseSight {
    Event(String),
    Interruption(String),
    Resumption,
    TimeOut,
    Guard,
    Always,
}

#[derive(Clone, Copy, Debug)]
pub enum NoMachine {
    NoEntity,
    NoBehaviour,
}

/// Machines by name, the outermost first.
type Family<'a> = LinkedHashMap<&'a str, &'a Arc<Machine>>;

struct Counter<'a> {
    count: usize,
    states: BTreeMap<&'a str, usize>,
    machine: &'a Arc<Machine>,
}

impl Room {
    /// Passes once over the machines.
    pub fn census(&self, interest: &MachineInterest) -> Census {
        let mut counters = BTreeMap::new();
        let (mut machine_count, mut match_count, mut lines) = (0, 0, Vec::new());
        for (entity, Running { instance, .. }) in self.machines_in_order() {
            let (machine, mut states) = (instance.machine(), instance.view().states());
            // A nested state may have the name of an outer one.
            states.sort_unstable();
            states.dedup();
            let counter = counters.entry(machine.name());
            let counter = counter.or_insert(Counter { count: 0, states: BTreeMap::new(), machine });
            counter.count += 1;
            for &state in &states {
                *counter.states.entry(state).or_default() += 1;
            }
            machine_count += 1;

            if interest.behaviour.as_deref().is_none_or(|wanted| wanted == machine.name())
                && interest.state.as_deref().is_none_or(|wanted| states.contains(&wanted))
            {
                if interest.page.contains(&match_count) {
                    lines.push(self.machine_line(entity, instance));
                }
                match_count += 1;
            }
        }
        let behaviours = counters.values().take(MAX_BEHAVIOURS).map(|counter| self.sum_up(counter));
        Census { machine_count, behaviours: behaviours.collect(), match_count, lines }
    }

    /// The machine of `entity`, or the room's own. `now` is the room's time.
    pub fn watch(&self, now: Duration, entity: Option<EntityId>) -> Result<MachineSight, NoMachine> {
        let holder =
            entity.map(|id| self.world.entities.get(id)).transpose().map_err(|_| NoMachine::NoEntity)?;
        let running = self.world.behaviours.get(entity.unwrap_or(OF_ROOM)).ok_or(NoMachine::NoBehaviour)?;
        let (instance, now_ms) = (&running.instance, now.as_millis() as u64);
        let machines = self.with_nested(instance.machine());
        let mut levels = Vec::new();
        add_levels(&mut levels, &instance.view().save(), Vec::new(), &machines, now_ms);
        let transitions = running.history.iter().rev().map(|passage| TransitionSight::new(passage, now_ms));
        Ok(MachineSight {
            line: self.machine_line(entity, instance),
            is_placed: holder.is_some_and(|entity| entity.position().is_some()),
            rate: running.rate(),
            field: running.field().map(Into::into),
            levels,
            transitions: transitions.collect(),
            machines: machines.values().copied().cloned().collect(),
        })
    }

    pub fn machine_count(&self) -> usize {
        self.machines_in_order().count()
    }

    fn machines_in_order(&self) -> impl Iterator<Item = (Option<EntityId>, &Running)> {
        let behaviours = &self.world.behaviours;
        let own = behaviours.get(OF_ROOM).map(|running| (None, running));
        own.into_iter().chain(behaviours.of_entities().map(|(id, running)| (Some(id), running)))
    }

    fn machine_line(&self, entity: Option<EntityId>, instance: &Instance) -> MachineLine {
        MachineLine {
            entity: entity.and_then(|id| Some((id, self.world.entities.get(id).ok()?.kind.clone()))),
            behaviour: instance.machine().name().to_owned(),
            state: instance.view().field(),
        }
    }

    /// States that no machine is in are there too, so that a list of them holds still.
    fn sum_up(&self, Counter { count, states, machine }: &Counter) -> BehaviourCount {
        let machines = self.with_nested(machine);
        let mut counted = LinkedHashMap::new();
        for state in machines.values().flat_map(|machine| &machine.definition().states) {
            if counted.len() == MAX_COUNTED_STATES {
                break;
            }
            let name = state.name.value.as_str();
            counted.replace(name, states.get(name).copied().unwrap_or(0));
        }
        let states = counted.into_iter().map(|(name, count)| (name.to_owned(), count));
        BehaviourCount { name: machine.name().to_owned(), count: *count, states: states.collect() }
    }

    /// `outer` and all that it can nest at any depth, each once.
    fn with_nested<'a>(&'a self, outer: &'a Arc<Machine>) -> Family<'a> {
        let (mut family, mut waiting) = (Family::new(), VecDeque::from([outer]));
        while let Some(machine) = waiting.pop_front() {
            if family.replace(machine.name(), machine).is_none() {
                let names = machine.definition().states.iter().filter_map(|state| state.machine.as_ref());
                waiting.extend(
                    names.filter_map(|name| self.script.as_ref()?.extension.behaviours.get(&name.value)),
                );
            }
        }
        family
    }
}

fn add_levels(
    levels: &mut Vec<LevelSight>,
    saved: &Saved,
    within: Vec<String>,
    family: &Family,
    now_ms: u64,
) {
    let Some(definition) = family.get(saved.machine.as_str()).map(|machine| machine.definition()) else {
        return;
    };
    let active = || saved.states.iter().filter(|state| state.credits > 0);
    let sights = active().map(|state| {
        let written = definition.states.iter().find(|written| written.name.value == state.name);
        let latency = written.and_then(|written| written.latency_ms.as_ref());
        let for_ms = now_ms.saturating_sub(state.entered_ms);
        StateSight {
            name: state.name.clone(),
            for_ms,
            latency_left_ms: latency.map_or(0, |ms| ms.value.ceil() as u64).saturating_sub(for_ms),
            credits: definition.max_active.as_ref().map(|_| state.credits),
        }
    });
    let interruptions = saved.states.iter().rev().filter_map(|state| state.interrupts.clone());
    levels.push(LevelSight {
        behaviour: saved.machine.clone(),
        within: within.clone(),
        active: sights.collect(),
        suspended: interruptions.map(|interruption| (interruption.state, interruption.event)).collect(),
    });
    for state in active() {
        if let Some(nested) = &state.nested {
            add_levels(levels, nested, within.iter().chain([&state.name]).cloned().collect(), family, now_ms);
        }
    }
}

impl TransitionSight {
    fn new(Passage { at, machine, from, to, transition, cause }: &Passage, now_ms: u64) -> Self {
        Self {
            ago_ms: now_ms.saturating_sub(at.as_millis() as u64),
            behaviour: machine.name().to_owned(),
            index: *transition,
            from: machine.state_name(*from).to_owned(),
            to: machine.state_name(*to).to_owned(),
            cause: match *cause {
                Cause::Event(event) => CauseSight::Event(machine.event_name(event).to_owned()),
                Cause::Interrupt(event) => CauseSight::Interruption(machine.event_name(event).to_owned()),
                Cause::Resumed => CauseSight::Resumption,
                Cause::Timeout => CauseSight::TimeOut,
                Cause::Guard => CauseSight::Guard,
                Cause::Always => CauseSight::Always,
            },
        }
    }
}
