//! The room, the zone, users and entities as scripts hold them: userdata that asks the host.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, LazyLock};

use foldhash::fast::RandomState;
use innkeep_core::api::{self, Owner, Read};
use innkeep_core::extension::Slot;
use innkeep_core::id::Handle;
use innkeep_core::value::{Export, Step, Text, Value};
use mlua::{Function, Lua, MetaMethod, Result, UserDataMethods, Value as LuaValue};
use parking_lot::Mutex;

use super::errors::{raise, raise_stop};
use super::values::{Access, Bridge, noun};
use crate::host;

/// The API's functions by name, each with its place in the API.
type ByName = HashMap<&'static str, Vec<(usize, &'static api::Function)>, RandomState>;

static BY_NAME: LazyLock<ByName> = LazyLock::new(|| {
    let mut by_name = ByName::default();
    for (place, function) in api::functions().enumerate() {
        by_name.entry(function.name).or_default().push((place, function));
    }
    by_name
});

/// The methods that a script has asked for, by their place in the API.
type Bound = Mutex<BTreeMap<usize, Function>>;

pub fn register(lua: &Lua, bridge: &Arc<Bridge>) -> Result<()> {
    let (reader, writer, bound) = (bridge.clone(), bridge.clone(), Bound::default());
    lua.register_userdata_type::<Handle>(|handles| {
        handles.add_meta_method(MetaMethod::ToString, |_, handle, ()| Ok(handle.to_string()));
        handles.add_meta_method(MetaMethod::Index, move |lua, &handle, key: LuaValue| {
            let key = name(lua, &reader, handle, &key)?;
            match method(lua, &reader, &bound, handle, &key)? {
                Some(method) => Ok(LuaValue::Function(method)),
                None => get(lua, &reader, handle, &key),
            }
        });
        handles.add_meta_method(MetaMethod::NewIndex, move |lua, &handle, (key, value): (LuaValue, _)| {
            set(lua, &writer, handle, &name(lua, &writer, handle, &key)?, value)
        });
    })
}

/// What scripts usually call the variable that holds it.
pub fn variable(owner: Owner) -> &'static str {
    match owner {
        Owner::Room => "room",
        Owner::Zone => "zone",
        Owner::User => "user",
        Owner::Entity => "entity",
        Owner::Module(name) => name,
        Owner::Global => "_G",
    }
}

fn name(lua: &Lua, bridge: &Bridge, handle: Handle, key: &LuaValue) -> Result<Text> {
    let text = key.as_string().and_then(|key| bridge.known.lock().name(key));
    text.ok_or_else(|| raise(lua, format!("the keys of {} are names, not {}", handle.noun(), noun(key))))
}

fn method(
    lua: &Lua,
    bridge: &Arc<Bridge>,
    bound: &Bound,
    handle: Handle,
    key: &str,
) -> Result<Option<Function>> {
    let mut named = BY_NAME.get(key).into_iter().flatten();
    let Some(&(place, function)) = named.find(|(_, function)| function.owners.contains(&Owner::of(handle)))
    else {
        return Ok(None);
    };
    let mut bound = bound.lock();
    if let Some(method) = bound.get(&place) {
        return Ok(Some(method.clone()));
    }
    let method = super::api::method(lua, bridge, function, Owner::of(handle))?;
    bound.insert(place, method.clone());
    Ok(Some(method))
}

fn get(lua: &Lua, bridge: &Bridge, handle: Handle, key: &str) -> Result<LuaValue> {
    let slot = match host::with(|host| host.get(handle, key)).map_err(|stop| raise_stop(lua, stop))? {
        Read::Value(value) => return bridge.import(lua, &value, Access::Writable),
        Read::Slot(slot) => slot,
    };
    if let Some(table) = bridge.slots.lock().fetch(&slot) {
        return Ok(table);
    }
    let access = if slot.is_read_only() { Access::Frozen } else { Access::Writable };
    let table = host::with(|host| bridge.import(lua, host.slot_value(&slot), access))?;
    bridge.slots.lock().keep(slot, table.clone());
    Ok(table)
}

fn set(lua: &Lua, bridge: &Bridge, handle: Handle, key: &str, value: LuaValue) -> Result<()> {
    let stopped = |stop| raise_stop(lua, stop);
    if let Some(slot) = host::with(|host| host.table_slot(handle, key)).map_err(stopped)? {
        if !value.is_table() {
            return Err(raise(lua, format!("{slot} must be a table, not {}", noun(&value))));
        }
        bridge.slots.lock().keep(slot, value);
        return Ok(());
    }

    // Whether a property takes a handle is for the host to say. None takes a table with one inside.
    let mut export = if value.is_table() { Export::strict() } else { Export::local() };
    let exported = bridge.export(&value, &mut export, &Value::Null).map_err(|unsendable| {
        raise(lua, unsendable.describe(&format!("{}{}", variable(Owner::of(handle)), Step::Key(key.into()))))
    })?;
    match (host::with(|host| host.set(handle, key, exported)).map_err(stopped)?, handle) {
        (Some(slot), _) => bridge.slots.lock().keep(slot, value),
        (None, Handle::Entity(id)) => bridge.slots.lock().forget(&Slot::Field(id, key.into())),
        (None, _) => {}
    }
    Ok(())
}
