//! One run of script code: what it can reach, what it has asked for so far, and how it ended.

use std::time::Duration;

use super::signature::Access;
use super::space::{self, Rewind};
use super::{Function, Host, Owner, Property, Read, Stop, entities, properties, room, user};
use crate::budget::{Budget, LAST_RITES};
use crate::extension::{Extension, LOAD_TIME_FACTOR, Slot, TOP_LEVEL, Vm};
use crate::fault::{Fault, did_you_mean};
use crate::id::{Handle, UserId};
use crate::protocol::Event;
use crate::refusal::Refusal;
use crate::room::{Log, Report, World};
use crate::store::Store;
use crate::value::{Export, Text, Value};

const MAX_STAGED: usize = 100_000;
const MAX_STAGED_BYTES: usize = 16 << 20;

pub(crate) struct Reach<'a> {
    pub world: &'a mut World,
    pub extension: &'a Extension,
    /// `None` at the top level and in `describe()`, which run in no transaction.
    pub store: Option<&'a mut dyn Store>,
    pub budget: &'a mut dyn Budget,
    pub log: &'a mut Log,
}

pub(crate) enum Recipients {
    AllBut(Vec<UserId>),
    Only(Vec<UserId>),
}

/// Something that happens only if the handler returns well.
pub(crate) enum Staged {
    Send(Recipients, Event),
    Report(Report),
    Kick(UserId, Option<Text>),
    Close,
}

/// What a handler has done that its end must settle.
#[derive(Default)]
pub(crate) struct Effects {
    pub staged: Vec<Staged>,
    pub used_store: bool,
    pub wrote_store: bool,
    pub wants_save: bool,
}

#[derive(Debug)]
pub(crate) enum Failure {
    /// By `fail` or by the store. The client is told this.
    Refused(Refusal),
    /// An error or an overrun. The log is told this.
    Broke(Fault),
    /// Not run, because it overran too often.
    Throttled,
}

/// What the budget measured of a run.
#[derive(Clone, Copy, Default)]
pub(crate) struct Ran {
    pub time: Duration,
    pub overran: bool,
}

enum End {
    Refused(Refusal),
    OutOfTime,
    OutOfMemory,
}

pub(crate) struct Handler<'a> {
    pub(super) reach: Reach<'a>,
    pub effects: Effects,
    staged_bytes: usize,
    pub ran: Ran,
    pub(super) insists: bool,
    pub(super) rewind: Option<Rewind>,
    ended: Option<End>,
}

impl<'a> Handler<'a> {
    pub fn new(reach: Reach<'a>) -> Self {
        Self {
            reach,
            effects: Effects::default(),
            staged_bytes: 0,
            ran: Ran::default(),
            insists: false,
            rewind: None,
            ended: None,
        }
    }

    pub fn start_vm(&mut self) -> Result<Box<dyn Vm>, Fault> {
        let (code, memory_bytes) =
            (&self.reach.extension.code, self.reach.world.limits.script_memory_bytes());
        self.at_load(|handler| code.start(handler, memory_bytes))
    }

    pub fn describe(&mut self, vm: &mut dyn Vm) -> Result<Value, Fault> {
        self.at_load(|handler| vm.call(handler, "describe", &[], Some(Export::strict())))
    }

    fn at_load<T>(&mut self, run: impl FnOnce(&mut Self) -> Result<T, Fault>) -> Result<T, Fault> {
        let limit = self.reach.world.limits.handler_ms.as_millis() * LOAD_TIME_FACTOR;
        self.reach.budget.start(self.reach.extension.version, TOP_LEVEL, None, limit);
        let outcome = run(self);
        self.ran = Ran { time: self.reach.budget.finish(self.overran()), overran: self.overran() };
        outcome.map_err(|fault| match self.ended.take() {
            Some(End::Refused(refusal)) => {
                Fault { cause: format!("failed while loading: {}", refusal.message), ..fault }
            }
            Some(End::OutOfTime) => Fault { cause: format!("loading ran for more than {limit:?}"), ..fault },
            Some(End::OutOfMemory) => Fault { cause: self.memory_cause("loading"), ..fault },
            None => fault,
        })
    }

    pub fn run(
        &mut self,
        vm: &mut dyn Vm,
        name: &str,
        args: &[Value],
        export: Option<Export>,
    ) -> Result<Value, Failure> {
        self.metered(name, vm, |handler, vm| vm.call(handler, name, args, export))
    }

    /// Runs script code on the budget of one handler.
    pub fn metered<T>(
        &mut self,
        name: &str,
        vm: &mut dyn Vm,
        run: impl FnOnce(&mut Self, &mut dyn Vm) -> Result<T, Fault>,
    ) -> Result<T, Failure> {
        let limit = self.reach.world.limits.handler_ms.as_millis();
        if !self.reach.budget.start(self.reach.extension.version, name, self.reach.log.user, limit) {
            return Err(Failure::Throttled);
        }
        self.insists = LAST_RITES.contains(&name);
        let outcome = run(self, vm);
        // A panic in the VM skips `end_callback`.
        self.rewind = None;
        self.ran = Ran { time: self.reach.budget.finish(self.overran()), overran: self.overran() };
        let cause = match self.ended.take() {
            None => return outcome.map_err(Failure::Broke),
            Some(End::Refused(refusal)) => return Err(Failure::Refused(refusal)),
            Some(End::OutOfTime) => format!("`{name}` ran out of time (handler_ms is {})", limit.as_millis()),
            Some(End::OutOfMemory) => self.memory_cause(&format!("`{name}`")),
        };
        Err(Failure::Broke(Fault { cause, ..outcome.err().unwrap_or_else(|| vm.locate(name)) }))
    }

    fn overran(&self) -> bool {
        matches!(self.ended, Some(End::OutOfTime | End::OutOfMemory))
    }

    fn memory_cause(&self, what: &str) -> String {
        format!(
            "{what} ran out of memory (script_memory_mb is {})",
            self.reach.world.limits.script_memory_mb.0
        )
    }

    pub(super) fn refuse(&mut self, refusal: Refusal) -> Stop {
        self.ended.get_or_insert(End::Refused(refusal));
        Stop::Ended
    }

    pub(super) fn stage(&mut self, bytes: usize, staged: Staged) -> Result<Value, Stop> {
        if self.effects.staged.len() == MAX_STAGED || self.staged_bytes + bytes > MAX_STAGED_BYTES {
            let limit = format!("{MAX_STAGED} messages and {} MiB", MAX_STAGED_BYTES >> 20);
            return Err(format!("one handler may send {limit} at most").into());
        }
        self.staged_bytes += bytes;
        self.effects.staged.push(staged);
        Ok(Value::Null)
    }

    fn go_on(&self) -> Result<(), Stop> {
        self.ended.as_ref().map_or(Ok(()), |_| Err(Stop::Ended))
    }
}

fn properties_of(handle: Handle) -> impl Iterator<Item = &'static Property> {
    properties().filter(move |property| property.owners.contains(&Owner::of(handle)))
}

fn property(handle: Handle, key: &str) -> Option<&'static Property> {
    let table = match handle {
        Handle::Room | Handle::Zone => room::PROPERTIES,
        Handle::User(_) => user::PROPERTIES,
        Handle::Entity(_) => entities::PROPERTIES,
    };
    table.iter().find(|property| property.name == key && property.owners.contains(&Owner::of(handle)))
}

fn no_property(handle: Handle, key: &str) -> Stop {
    let methods = super::functions().filter(|function| function.owners.contains(&Owner::of(handle)));
    let names =
        properties_of(handle).map(|property| property.name).chain(methods.map(|function| function.name));
    let hint = Some(did_you_mean(key, names)).filter(|hint| !hint.is_empty());
    let hint = hint.unwrap_or_else(|| "; your own data goes in `vars` or `state`".into());
    Stop::Error(format!("{} has no `{key}`{hint}", handle.noun()))
}

impl Host for Handler<'_> {
    fn call(
        &mut self,
        function: &Function,
        this: Option<Handle>,
        mut args: Vec<Value>,
    ) -> Result<Value, Stop> {
        self.go_on()?;
        let checked = function.check(&mut args).map_err(Stop::Error);
        checked.and_then(|()| (function.run)(self, this, &mut args)).map_err(|stop| match stop {
            Stop::Error(cause) => Stop::Error(format!("{}: {cause}", function.name)),
            Stop::Ended => Stop::Ended,
        })
    }

    fn end_callback(&mut self) {
        self.rewind = None;
    }

    fn get(&mut self, handle: Handle, key: &str) -> Result<Read, Stop> {
        self.go_on()?;
        match (property(handle, key).map(|property| &property.access), handle) {
            (Some(Access::Read(get) | Access::ReadWrite(get, _)), _) => get(self, handle).map(Read::Value),
            (Some(Access::Table(slot)), _) => slot(self, handle).map(Read::Slot),
            (None, Handle::Entity(id)) => Ok(match self.reach.world.entities.get(id)?.field(key) {
                value if value.is_container() => Read::Slot(Slot::Field(id, key.into())),
                value => {
                    let past = self.rewind.and_then(|rewind| rewind.field(self.reach.world, id, key));
                    Read::Value(past.unwrap_or_else(|| value.clone()))
                }
            }),
            (None, _) => Err(no_property(handle, key)),
        }
    }

    fn table_slot(&mut self, handle: Handle, key: &str) -> Result<Option<Slot>, Stop> {
        self.go_on()?;
        let Some(Access::Table(slot)) = property(handle, key).map(|property| &property.access) else {
            return Ok(None);
        };
        match slot(self, handle)? {
            slot if slot.is_read_only() => Err(format!("`{key}` cannot be changed from here").into()),
            slot => Ok(Some(slot)),
        }
    }

    fn set(&mut self, handle: Handle, key: &str, value: Value) -> Result<Option<Slot>, Stop> {
        self.go_on()?;
        match (property(handle, key), handle) {
            (Some(Property { access: Access::ReadWrite(_, set), of, .. }), _) => {
                of.check(key, &value)?;
                set(self, handle, value).map(|()| None)
            }
            (Some(_), _) => Err(format!("the `{key}` of {} cannot be changed", handle.noun()).into()),
            (None, Handle::Entity(id)) => {
                space::check_write(self, key)?;
                let slot = value.is_container().then(|| Slot::Field(id, key.into()));
                self.reach.world.set_field(id, key, value)?;
                Ok(slot)
            }
            (None, _) => Err(no_property(handle, key)),
        }
    }

    fn slot_value(&self, slot: &Slot) -> &Value {
        self.reach.world.slot(slot).unwrap_or(&Value::Null)
    }

    fn population(&self) -> usize {
        self.reach.world.population()
    }

    fn must_stop(&mut self) -> bool {
        if self.ended.is_none() && self.reach.budget.is_spent() {
            self.ended = Some(End::OutOfTime);
        }
        self.ended.is_some()
    }

    fn out_of_memory(&mut self) {
        self.ended.get_or_insert(End::OutOfMemory);
    }
}
