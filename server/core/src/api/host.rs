//! A handler as the [`Host`] of a binding: calls, properties and fields, each checked against the API.

use std::mem::take;

use super::handler::End;
use super::signature::Access;
use super::{
    Errand, Function, Handler, Host, Owner, Property, Read, Stop, community, entities, lobby, properties,
    room, space, user,
};
use crate::extension::Slot;
use crate::fault::{Fault, did_you_mean};
use crate::id::Handle;
use crate::value::Value;

fn properties_of(handle: Handle) -> impl Iterator<Item = &'static Property> {
    properties().filter(move |property| property.owners.contains(&Owner::of(handle)))
}

fn property(handle: Handle, key: &str) -> Option<&'static Property> {
    let (usual, rare) = match handle {
        Handle::Room | Handle::Zone => (room::PROPERTIES, lobby::PROPERTIES),
        Handle::User(_) => (user::PROPERTIES, community::PROPERTIES),
        Handle::Entity(_) => (entities::PROPERTIES, &[][..]),
    };
    usual
        .iter()
        .chain(rare)
        .find(|property| property.name == key && property.owners.contains(&Owner::of(handle)))
}

fn no_property(handle: Handle, key: &str) -> Stop {
    let methods = super::functions().filter(|function| function.owners.contains(&Owner::of(handle)));
    let names =
        properties_of(handle).map(|property| property.name).chain(methods.map(|function| function.name));
    let hint = match (did_you_mean(key, names), handle) {
        _ if super::functions().any(|it| it.name == key && it.owners.contains(&Owner::of(handle))) => {
            format!("; that is a method, so call it as `{key}(…)`")
        }
        (hint, _) if !hint.is_empty() => hint,
        (_, Handle::User(_)) => "; your own data goes in `vars` or `secret`".into(),
        _ => "; your own data goes in `vars` or `state`".into(),
    };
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

    fn begin_errands(&mut self) -> bool {
        take(&mut self.errands.is_new)
    }

    fn next_errand(&mut self) -> Option<Errand> {
        self.fetch_errand()
    }

    fn errand_failed(&mut self, fault: Fault) {
        self.reach.log.fault_once(&fault);
        self.action_fault.get_or_insert(fault);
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
