//! Attaching and detaching a machine, whose actions run before the call that asked for it returns.
//!
//! The host cannot call into a VM that is calling it. So the engine runs first, and only notes the
//! actions, which the binding then fetches one by one.

use std::collections::VecDeque;
use std::sync::Arc;

use innkeep_behaviour::{Call, Driver, Event, Instance, Machine, Stop};

use super::{Errand, Handler, Reach};
use crate::id::EntityId;
use crate::room::behaviours::{Overrides, arguments};
use crate::value::{Text, Value};

/// How many attaching calls may be inside each other's actions.
const MAX_DEPTH: usize = 16;

pub(super) type Attachment = (Arc<Machine>, Overrides);

enum Task {
    /// Detaches whatever runs, again if its exit actions attach another, and then attaches.
    Replace {
        new: Option<Attachment>,
        rounds: usize,
    },
    /// An entry action has the serial of its machine, and is dropped if that has gone.
    Act {
        function: Text,
        serial: Option<u64>,
    },
    Clear {
        field: Text,
    },
}

/// What is left to do for each attaching call that has not returned, outermost first.
#[derive(Default)]
pub(super) struct Errands {
    calls: Vec<(EntityId, VecDeque<Task>)>,
    /// Whether the binding has yet to hear of the last.
    pub is_new: bool,
}

impl Errands {
    pub fn check_depth(&self) -> Result<(), String> {
        if self.calls.len() == MAX_DEPTH {
            return Err(format!("entry and exit actions may set behaviours {MAX_DEPTH} deep at most"));
        }
        Ok(())
    }

    pub fn replace(&mut self, of: EntityId, new: Option<Attachment>) {
        self.calls.push((of, [Task::Replace { new, rounds: 0 }].into()));
        self.is_new = true;
    }
}

/// Starting and stopping a machine asks nothing of the script, and takes no transition.
#[derive(Default)]
struct Actions(Vec<Text>);

impl Driver for Actions {
    fn act(&mut self, call: Call) -> Result<(), Stop> {
        self.0.push((*call.function.name).into());
        Ok(())
    }

    fn guard(&mut self, _: Call) -> Result<bool, Stop> {
        Err(Stop)
    }

    fn sense(&mut self, _: Call, _: &mut Vec<Event>) -> Result<(), Stop> {
        Err(Stop)
    }

    fn roll(&mut self) -> f64 {
        0.0
    }
}

impl Handler<'_> {
    /// Once the handler is over, the machine is still changed, without its actions.
    pub(super) fn fetch_errand(&mut self) -> Option<Errand> {
        let is_over = self.go_on().is_err();
        let Reach { world, log, .. } = &mut self.reach;
        let (of, tasks) = self.errands.calls.last_mut()?;
        let of = *of;
        while let Some(task) = tasks.pop_front().filter(|_| world.machine_of(of).is_ok()) {
            let mut actions = Actions::default();
            let patch = match task {
                Task::Act { function, serial } => {
                    if is_over || serial.is_some_and(|serial| !world.behaviours.runs(of, serial)) {
                        continue;
                    }
                    return Some(Errand::Call { function, args: arguments(of).into() });
                }
                Task::Clear { field } => world.show(of, field, Value::Null, log),
                Task::Replace { new, rounds } => match (world.behaviours.detach(of), new) {
                    (Some(mut old), new) => {
                        if rounds < MAX_DEPTH {
                            old.instance.stop(&mut actions).ok();
                        }
                        tasks.extend(
                            actions.0.into_iter().map(|function| Task::Act { function, serial: None }),
                        );
                        tasks.extend(old.field().map(|field| Task::Clear { field: field.into() }));
                        tasks.push_back(Task::Replace { new, rounds: rounds + 1 });
                        None
                    }
                    (None, Some((machine, overrides))) => {
                        let mut instance = Instance::new(&machine);
                        instance.start(world.machine_time_ms(), &mut actions).ok();
                        let serial = Some(world.behaviours.attach(of, instance, overrides));
                        tasks.extend(actions.0.into_iter().map(|function| Task::Act { function, serial }));
                        world.show_states(of, log)
                    }
                    (None, None) => None,
                },
            };
            if let Some(patch) = patch {
                return Some(Errand::PatchVars(patch));
            }
        }
        self.errands.calls.pop();
        None
    }
}
