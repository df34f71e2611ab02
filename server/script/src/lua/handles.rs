//! The room, the zone, users and entities as scripts hold them: userdata that asks the host.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, LazyLock};

use foldhash::fast::RandomState;
use innkeep_core::api::{self, Owner, Read};
use innkeep_core::extension::Slot;
use innkeep_core::id::Handle;
use innkeep_core::value::{Export, Step, Value};
use mlua::{Either, Error, Function, Lua, MetaMethod, Result, Value as LuaValue};
use parking_lot::Mutex;

use super::errors::{raise, raise_stop};
use super::export::export;
use super::stack::{self, Access, Args, Imported, Local, Seen};
use super::values::{Bridge, import, noun_of};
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

/// One of the room's values, or what the VM has already.
type Got = Either<Imported<Value>, LuaValue>;

pub fn register(lua: &Lua, bridge: &Arc<Bridge>) -> Result<()> {
    let (reader, writer, bound) = (bridge.clone(), bridge.clone(), Bound::default());
    let to_string = stack::function(lua, |_, mut args| Ok(this(&mut args)?.to_string()))?;
    let index = stack::function(lua, move |lua, mut args| {
        let (handle, key) = property(lua, &mut args)?;
        match method(lua, &reader, &bound, handle, key)? {
            Some(method) => Ok(Got::Right(LuaValue::Function(method))),
            None => get(lua, &reader, handle, key),
        }
    })?;
    let new_index = stack::function(lua, move |lua, mut args| {
        let (handle, key) = property(lua, &mut args)?;
        set(lua, &writer, handle, key, args.next().ok_or_else(misused)?)
    })?;
    let metatable = &bridge.of_handles;
    metatable.raw_set(MetaMethod::Index.name(), index)?;
    metatable.raw_set(MetaMethod::NewIndex.name(), new_index)?;
    metatable.raw_set(MetaMethod::ToString.name(), to_string)?;
    metatable.raw_set(MetaMethod::Type.name(), "Handle")?;
    metatable.raw_set("__metatable", false)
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

/// Scripts cannot get at the metatable, so only Luau calls what is in it.
fn misused() -> Error {
    Error::runtime("a metamethod of handles was called with other arguments")
}

fn this(args: &mut Args) -> Result<Handle> {
    args.next().and_then(Local::handle).ok_or_else(misused)
}

fn property<'a>(lua: &Lua, args: &mut Args<'a>) -> Result<(Handle, &'a str)> {
    let (handle, key) = (this(args)?, args.next().ok_or_else(misused)?);
    let no_name = || raise(lua, format!("the keys of {} are names, not {}", handle.noun(), noun_of(key)));
    Ok((handle, key.text().ok_or_else(no_name)?))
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

fn get(lua: &Lua, bridge: &Bridge, handle: Handle, key: &str) -> Result<Got> {
    let slot = match host::with(|host| host.get(handle, key)).map_err(|stop| raise_stop(lua, stop))? {
        Read::Value(value) => return Ok(Got::Left(Imported(value, Access::Writable))),
        Read::Slot(slot) => slot,
    };
    if let Some(table) = bridge.slots.lock().fetch(&slot) {
        return Ok(Got::Right(table));
    }
    let access = if slot.is_read_only() { Access::Frozen } else { Access::Writable };
    let table = host::with(|host| import(lua, host.slot_value(&slot), access))?;
    bridge.slots.lock().keep(slot, table.clone());
    Ok(Got::Right(table))
}

fn set(lua: &Lua, bridge: &Bridge, handle: Handle, key: &str, value: Local) -> Result<()> {
    let is_table = matches!(value.see(), Seen::Table(_));
    let stopped = |stop| raise_stop(lua, stop);
    if let Some(slot) = host::with(|host| host.table_slot(handle, key)).map_err(stopped)? {
        if !is_table {
            return Err(raise(lua, format!("{slot} must be a table, not {}", noun_of(value))));
        }
        bridge.slots.lock().keep(slot, value.value()?);
        return Ok(());
    }

    // Whether a property takes a handle is for the host to say. None takes a table with one inside.
    let mut rules = if is_table { Export::strict() } else { Export::local() };
    let exported = export(bridge, value, &mut rules, &Value::Null).map_err(|unsendable| {
        raise(lua, unsendable.describe(&format!("{}{}", variable(Owner::of(handle)), Step::Key(key.into()))))
    })?;
    match (host::with(|host| host.set(handle, key, exported)).map_err(stopped)?, handle) {
        (Some(slot), _) => bridge.slots.lock().keep(slot, value.value()?),
        (None, Handle::Entity(id)) => bridge.slots.lock().forget(&Slot::Field(id, key.into())),
        (None, _) => {}
    }
    Ok(())
}
