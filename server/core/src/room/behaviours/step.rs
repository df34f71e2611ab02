//! One step of one machine, which is one transaction on the store.
//!
//! The engine steps a copy. The room's own instance follows it before each call of the script, so that
//! an action can read its states, replace its machine or remove its entity like any other code.

use std::mem::take;
use std::time::Duration;

use innkeep_behaviour::{Call, Driver, Event, Instance, Stop, Taken, View};
use rand::RngExt;

use super::{Passage, arguments};
use crate::api::{Failure, Handler, Reach};
use crate::extension::{Slot, Vm};
use crate::fault::Fault;
use crate::id::EntityId;
use crate::store::Commit;
use crate::value::{Export, Value};

#[derive(Clone, Copy)]
pub(super) enum Work {
    /// It stands for this much time.
    Step(Duration),
    /// Only the entry actions that are owed, after a reload.
    Start,
}

/// What the steps of a pass share, so that one allocates nothing.
#[derive(Default)]
pub(super) struct Scratch {
    instance: Option<Instance>,
    events: Vec<Event>,
}

#[derive(Default)]
pub(super) struct Stepped {
    /// The first error, or else the overrun.
    pub fault: Option<Fault>,
    /// It ran out of time or memory.
    pub overran: bool,
    /// The newest commit that was read by a function whose writes were discarded.
    pub read: Commit,
}

struct Stepper<'a, 'b> {
    handler: &'a mut Handler<'b>,
    vm: &'a mut dyn Vm,
    of: EntityId,
    serial: u64,
    /// [`View::changes`] when the room's instance last followed the copy.
    followed: u32,
    stepped: Stepped,
}

pub(super) fn run(
    handler: &mut Handler,
    vm: &mut dyn Vm,
    of: EntityId,
    work: Work,
    Scratch { instance, events }: &mut Scratch,
) -> Stepped {
    let world = &mut *handler.reach.world;
    let Some(running) = world.behaviours.get(of) else { return Stepped::default() };
    let copy = instance.get_or_insert_with(|| running.instance.clone());
    copy.clone_from(&running.instance);
    let (serial, has_events, now_ms) = (running.serial, !running.fired.is_empty(), world.machine_time_ms());
    events.clear();
    if let Work::Step(dt) = work {
        handler.dt = Some(dt);
        if has_events && let Some(running) = world.behaviours.change(of) {
            events.extend(take(&mut running.fired).iter().filter_map(|name| copy.machine().event(name)));
        }
    }
    let followed = copy.view().changes();
    let mut stepper = Stepper { handler, vm, of, serial, followed, stepped: Stepped::default() };
    let outcome = match work {
        Work::Step(_) => copy.step(now_ms, events, &mut stepper),
        Work::Start => copy.start(now_ms, &mut stepper),
    };
    if outcome.is_ok() {
        stepper.follow(copy.view());
        // An entry action may have started over with `room.vars = {}`.
        if stepper.followed != followed {
            stepper.show();
        }
    }
    stepper.stepped
}

impl Stepper<'_, '_> {
    fn follow(&mut self, view: View) {
        if view.changes() == self.followed {
            return;
        }
        self.followed = view.changes();
        let Some(running) = self.handler.reach.world.behaviours.change(self.of) else { return };
        running.instance = view.to_instance();
        self.show();
    }

    fn show(&mut self) {
        let Reach { world, log, .. } = &mut self.handler.reach;
        if let Some(patch) = world.show_states(self.of, log) {
            self.vm.merge(&Slot::Vars, &patch);
        }
    }

    /// A function that fails gives null.
    fn call(&mut self, call: Call, export: Option<Export>) -> Result<Value, Stop> {
        self.follow(call.instance);
        if self.stepped.overran {
            return Ok(Value::Null);
        }
        let (outcome, overran) =
            self.handler.call_within(self.vm, &call.function.name, &arguments(self.of), export);
        self.stepped.overran = overran;
        let result = outcome.unwrap_or_else(|failure| {
            self.fail(call, failure);
            Value::Null
        });
        self.handler.reach.world.behaviours.runs(self.of, self.serial).then_some(result).ok_or(Stop)
    }

    /// As [`Self::call`], but without an answer the machine must not move on, so an overrun ends the step.
    fn ask(&mut self, call: Call) -> Result<Value, Stop> {
        let answer = self.call(call, Some(Export::local()))?;
        if self.stepped.overran { Err(Stop) } else { Ok(answer) }
    }

    fn fail(&mut self, call: Call, failure: Failure) {
        self.stepped.read = self.stepped.read.max(self.handler.discard());
        let name = &call.function.name;
        let fault = match failure {
            Failure::Broke(fault) => fault,
            Failure::Refused(refusal) => {
                let cause = format!("`{name}` failed with {}: {}", refusal.code.0, refusal.message);
                return self.handler.reach.log.refusal_once(name, &refusal.code.0, cause);
            }
            Failure::Throttled => return,
        };
        self.report(fault);
    }

    fn report(&mut self, fault: Fault) {
        match self.stepped.overran {
            true => self.handler.reach.log.overrun_once(&fault),
            false => self.handler.reach.log.fault_once(&fault),
        }
        if self.stepped.overran || self.stepped.fault.is_none() {
            self.stepped.fault = Some(fault);
        }
    }

    fn refuse_result(&mut self, call: Call, wanted: &str, given: &Value) {
        let name = &call.function.name;
        let cause = format!("`{name}` must return {wanted}, not {}", given.noun());
        self.report(Fault { cause, ..self.vm.locate(name) });
    }
}

impl Driver for Stepper<'_, '_> {
    /// After an overrun, the transition that is under way is completed without its other actions.
    fn act(&mut self, call: Call) -> Result<(), Stop> {
        self.call(call, None).map(drop)
    }

    fn guard(&mut self, call: Call) -> Result<bool, Stop> {
        match self.ask(call)? {
            Value::Bool(is_open) => return Ok(is_open),
            Value::Null => {}
            other => self.refuse_result(call, "true or false", &other),
        }
        Ok(false)
    }

    fn sense(&mut self, call: Call, events: &mut Vec<Event>) -> Result<(), Stop> {
        let answer = self.ask(call)?;
        let items = match &answer {
            Value::List(items) => items.as_slice(),
            // Lua has one spelling for an empty list and an empty map.
            Value::Map(map) if map.is_empty() => &[],
            one => std::slice::from_ref(one),
        };
        for item in items {
            match item {
                Value::Text(name) => events.extend(call.machine.event(name)),
                // As from `is_near and "seen"`.
                Value::Null | Value::Bool(_) => {}
                other => self.refuse_result(call, "nothing, an event's name or a list of them", other),
            }
        }
        Ok(())
    }

    fn roll(&mut self) -> f64 {
        self.handler.reach.world.rng.random()
    }

    fn taken(&mut self, Taken { machine, from, to, transition, cause }: Taken) {
        let Reach { world, extension, .. } = &mut self.handler.reach;
        let (at, machine) = (world.now.room, extension.behaviours.get(machine.name()).cloned());
        if let Some((running, machine)) = world.behaviours.running.get_mut(&self.of).zip(machine) {
            running.remember(Passage { at, machine, from, to, transition, cause });
        }
    }
}
