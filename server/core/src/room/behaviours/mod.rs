//! The machines that run in a room: its own, and one at most for each entity.
//!
//! `pass` picks those that a tick steps, and `step` runs one. `api::errands` attaches and detaches them,
//! and `rebind` carries them over to new code.

mod field;
mod pass;
mod rebind;
mod step;
mod stored;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use innkeep_behaviour::{Cause, Instance, Machine, limits};

pub(crate) use self::field::check_field;
pub(crate) use self::pass::{ALL_MACHINES, is_machine_account};
use self::stored::Dormant;
use super::World;
use super::unsaved::{Unsaved, page_of};
use crate::id::{EntityId, Handle};
use crate::value::{Text, Value};

/// Where the room's own machine is kept. No entity has this id, and it comes before all of theirs.
pub(crate) const OF_ROOM: EntityId = EntityId(0);
const MAX_FIRED: usize = 64;
const MAX_HISTORY: usize = 8;

/// What a script has asked for in place of the definition's own.
#[derive(Clone, Default)]
pub(crate) struct Overrides {
    pub field: Option<Text>,
    pub rate: Option<f64>,
}

/// A transition that was taken. Only people look at these, so they are not saved.
#[derive(Clone)]
pub(crate) struct Passage {
    pub at: Duration,
    /// A nested one, if the transition was its own.
    pub machine: Arc<Machine>,
    pub from: usize,
    pub to: usize,
    /// `None` for the end of an interruption.
    pub transition: Option<usize>,
    pub cause: Cause,
}

#[derive(Clone)]
pub(crate) struct Running {
    pub instance: Instance,
    overrides: Overrides,
    /// The events for its next step.
    pub fired: Vec<Text>,
    /// Oldest first.
    pub history: VecDeque<Passage>,
    /// Set from a step that was cut short until one that is not: when it last had its turn.
    benched_at: Option<Duration>,
    /// Tells it from whatever replaces it while it is calling the script.
    pub serial: u64,
}

#[derive(Clone, Default)]
pub(crate) struct Behaviours {
    running: BTreeMap<EntityId, Running>,
    /// Read from a snapshot, and waiting for the script.
    dormant: BTreeMap<EntityId, Dormant>,
    last_serial: u64,
    /// The entity at which a tick ran out of time. The next starts after it, so that all get their turn.
    cut_at: Option<EntityId>,
    pub(super) unsaved: Unsaved,
}

impl Running {
    fn new(instance: Instance, overrides: Overrides) -> Self {
        Self { instance, overrides, fired: Vec::new(), history: VecDeque::new(), benched_at: None, serial: 0 }
    }

    pub fn rate(&self) -> Option<f64> {
        self.overrides.rate.or_else(|| self.instance.machine().rate())
    }

    pub fn field(&self) -> Option<&str> {
        self.overrides.field.as_deref().or_else(|| self.instance.machine().field())
    }

    fn remember(&mut self, passage: Passage) {
        if self.history.len() == MAX_HISTORY {
            self.history.pop_front();
        }
        self.history.push_back(passage);
    }
}

impl Behaviours {
    pub fn get(&self, of: EntityId) -> Option<&Running> {
        self.running.get(&of)
    }

    /// Oldest first.
    pub fn of_entities(&self) -> impl Iterator<Item = (EntityId, &Running)> {
        self.running.range(EntityId(OF_ROOM.0 + 1)..).map(|(&id, running)| (id, running))
    }

    /// For a change that has to be saved.
    fn change(&mut self, of: EntityId) -> Option<&mut Running> {
        let running = self.running.get_mut(&of)?;
        self.unsaved.note(page_of(of.0));
        Some(running)
    }

    /// Gives its serial.
    pub fn attach(&mut self, of: EntityId, instance: Instance, overrides: Overrides) -> u64 {
        self.insert(of, Running::new(instance, overrides))
    }

    fn insert(&mut self, of: EntityId, running: Running) -> u64 {
        self.last_serial += 1;
        self.running.insert(of, Running { serial: self.last_serial, ..running });
        self.unsaved.note(page_of(of.0));
        self.last_serial
    }

    pub fn detach(&mut self, of: EntityId) -> Option<Running> {
        let running = self.running.remove(&of)?;
        self.unsaved.note(page_of(of.0));
        Some(running)
    }

    pub fn runs(&self, of: EntityId, serial: u64) -> bool {
        self.get(of).is_some_and(|running| running.serial == serial)
    }
}

impl World {
    /// Fails for an entity that is gone.
    pub fn machine_of(&self, of: EntityId) -> Result<Option<&Running>, String> {
        if of != OF_ROOM {
            self.entities.get(of)?;
        }
        Ok(self.behaviours.get(of))
    }

    pub fn active_states(&self, of: EntityId) -> Result<Value, String> {
        let states = self.machine_of(of)?.map(|running| running.instance.view().states());
        Ok(states.into_iter().flatten().map(Value::from).collect())
    }

    /// Gives whether there is a machine to hear it.
    pub fn fire(&mut self, of: EntityId, event: &str) -> Result<bool, String> {
        if event.len() > limits::MAX_NAME_BYTES {
            return Err(format!("an event's name has {} bytes at most", limits::MAX_NAME_BYTES));
        }
        self.machine_of(of)?;
        let Some(Running { fired, .. }) = self.behaviours.change(of) else { return Ok(false) };
        if !fired.iter().any(|waiting| waiting == event) {
            if fired.len() == MAX_FIRED {
                return Err(format!(
                    "{MAX_FIRED} different events at most can wait for a machine's next step"
                ));
            }
            fired.push(event.into());
        }
        Ok(true)
    }

    /// The clock of every machine.
    pub fn machine_time_ms(&self) -> u64 {
        self.now.room.as_millis() as u64
    }
}

/// What each function of a machine is called with.
pub(crate) fn arguments(of: EntityId) -> [Value; 2] {
    [Handle::Room.into(), (of != OF_ROOM).then_some(Handle::Entity(of)).into()]
}
