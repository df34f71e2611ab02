//! One running copy of a machine.
//!
//! Every kind of machine is run as a game of credits. A plain machine has one, which a transition moves. A
//! stackable event makes a state *lend* one, and the state that gets it owes it back. A state is entered while
//! it holds or has lent a credit, and active while it holds one.

mod choose;
mod run;
mod saved;
mod view;

use std::sync::Arc;

pub use saved::{Interruption, Misfit, Restored, Saved, SavedState};
pub use view::View;

use crate::{Driver, Event, Machine, Stop};
use run::{Level, Run};

#[derive(Debug)]
pub struct Instance {
    machine: Arc<Machine>,
    seats: Box<[Seat]>,
    changes: u32,
    /// A driver cut a step short.
    halted: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Seat {
    entered_ms: u64,
    state: u16,
    credits: u16,
    lent: u16,
    debt: Option<Debt>,
}

/// What makes a state an interruption. It is always to a lower priority, so debts form no circle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Debt {
    lender: u16,
    event: Event,
}

impl Seat {
    fn is_active(&self) -> bool {
        self.credits > 0
    }

    fn is_entered(&self) -> bool {
        self.credits > 0 || self.lent > 0
    }

    /// Whether the state is left once it gives up one credit, held or lent.
    fn is_on_last_credit(&self) -> bool {
        self.credits + self.lent == 1
    }
}

impl Instance {
    /// In no state until it is started. This is the only memory that it ever takes.
    pub fn new(machine: &Arc<Machine>) -> Self {
        let seats = vec![Seat::default(); machine.size].into();
        Self { machine: machine.clone(), seats, changes: 0, halted: false }
    }

    pub fn machine(&self) -> &Arc<Machine> {
        &self.machine
    }

    pub fn view(&self) -> View<'_> {
        View { machine: &self.machine, seats: &self.seats, changes: self.changes }
    }

    /// Enters the initial states of whatever is not running: the whole of a new instance, or the nested
    /// machines that a restored one lacks. It calls only entry actions.
    pub fn start(&mut self, now_ms: u64, driver: &mut impl Driver) -> Result<(), Stop> {
        self.unless_halted(now_ms, driver, |run, top| run.start(top))
    }

    /// Takes one step, starting first whatever is not running. `events` are those fired since the last step.
    /// Callbacks add to the list, and it is handed back empty, so one list can serve every instance.
    pub fn step(
        &mut self,
        now_ms: u64,
        events: &mut Vec<Event>,
        driver: &mut impl Driver,
    ) -> Result<(), Stop> {
        let outcome = self.unless_halted(now_ms, driver, |run, top| run.step(top, events, None));
        events.clear();
        outcome
    }

    /// Leaves every state, active or suspended, and is then as new. It calls only exit actions.
    pub fn stop(&mut self, driver: &mut impl Driver) -> Result<(), Stop> {
        self.halted = false;
        self.unless_halted(0, driver, |run, top| run.stop(top))
    }

    fn unless_halted<D: Driver>(
        &mut self,
        now_ms: u64,
        driver: &mut D,
        work: impl FnOnce(&mut Run<D>, Level) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        if self.halted {
            return Err(Stop);
        }
        let Self { machine, seats, changes, halted } = self;
        let outcome = work(&mut Run { root: machine, seats, changes, now_ms, driver }, Level::top(machine));
        *halted = outcome.is_err();
        outcome
    }
}

impl Clone for Instance {
    fn clone(&self) -> Self {
        Self { halted: self.halted, ..self.view().to_instance() }
    }

    fn clone_from(&mut self, source: &Self) {
        if !Arc::ptr_eq(&self.machine, &source.machine) {
            self.machine = source.machine.clone();
        }
        self.seats.clone_from(&source.seats);
        (self.changes, self.halted) = (source.changes, source.halted);
    }
}

/// Equal instances are of one compiled machine, and would behave alike from here on.
impl PartialEq for Instance {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.machine, &other.machine) && self.seats == other.seats && self.halted == other.halted
    }
}
