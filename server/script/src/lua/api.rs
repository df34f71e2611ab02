//! Binds the functions that the core declares: globals, modules such as `store`, and methods.

use std::sync::Arc;

use innkeep_core::api::{self, Owner, Param, Type};
use innkeep_core::id::Handle;
use innkeep_core::value::Value;
use mlua::{Error, Function, Lua, MultiValue, Result, Table, Value as LuaValue};

use super::errors::{raise, raise_stop};
use super::export::export;
use super::handles::variable;
use super::stack::{self, Access, Args, Imported, Local, Seen};
use super::values::{Bridge, noun};
use super::{errands, print};
use crate::host;

/// Where the registry has what the prelude returns, which finishes a method that takes a function.
pub const WITH_CALLBACK: &str = "with_callback";

pub fn install(lua: &Lua, bridge: &Arc<Bridge>, libraries: &Table) -> Result<()> {
    for function in api::functions() {
        for &owner in function.owners {
            let table = match owner {
                Owner::Global => libraries.clone(),
                Owner::Module(name) => module(lua, libraries, name)?,
                _ => continue,
            };
            let bound = match (owner, function.name) {
                (Owner::Global, "print") | (Owner::Module("log"), _) => logger(lua, function)?,
                _ => plain(lua, bridge, function, owner, table.clone())?,
            };
            table.raw_set(function.name, bound)?;
        }
    }
    Ok(())
}

/// A method of the room as a plain function, which is there at a script's top level too.
pub fn of_this_room(lua: &Lua, bridge: &Arc<Bridge>, name: &str) -> Result<Function> {
    let found =
        api::functions().find(|function| function.name == name && function.owners.contains(&Owner::Room));
    let (function, bridge) = (found.expect("rooms have this method"), bridge.clone());
    stack::function(lua, move |lua, args| call(lua, &bridge, function, Some(Handle::Room), args))
}

fn module(lua: &Lua, libraries: &Table, name: &str) -> Result<Table> {
    if !libraries.contains_key(name)? {
        libraries.raw_set(name, lua.create_table()?)?;
    }
    libraries.raw_get(name)
}

fn logger(lua: &Lua, function: &'static api::Function) -> Result<Function> {
    lua.create_function(move |lua, args: MultiValue| {
        let line = print::line(&args)?;
        let logged = host::with(|host| host.call(function, None, vec![line.as_str().into()]));
        logged.map(drop).map_err(|stop| raise_stop(lua, stop))
    })
}

fn plain(
    lua: &Lua,
    bridge: &Arc<Bridge>,
    function: &'static api::Function,
    owner: Owner,
    table: Table,
) -> Result<Function> {
    let bridge = bridge.clone();
    stack::function(lua, move |lua, args| {
        if let Some(Seen::Table(first)) = args.clone().next().map(Local::see)
            && first.address() == table.to_pointer().addr()
        {
            return Err(raise(lua, format!("call it with a dot: {}.{}(…)", variable(owner), function.name)));
        }
        call(lua, &bridge, function, None, args)
    })
}

pub fn method(
    lua: &Lua,
    bridge: &Arc<Bridge>,
    function: &'static api::Function,
    owner: Owner,
) -> Result<Function> {
    let bridge = bridge.clone();
    let Some(index) = function.callback() else {
        return stack::function(lua, move |lua, mut args| {
            let this = receiver(lua, function, owner, &mut args)?;
            call(lua, &bridge, function, Some(this), args)
        });
    };
    // Called from Rust, the script's function cannot yield and leave the host set up for it.
    // Called through `pcall`, what it raises stays a Lua value, for the prelude to raise again.
    let run = stack::function(lua, move |lua, mut args| {
        let pcall: Function = lua.convert(args.next().map(Local::value).transpose()?)?;
        let this = receiver(lua, function, owner, &mut args)?;
        let callback = args.clone().nth(index).map(Local::value).transpose()?.unwrap_or_default();
        if !callback.is_function() {
            return Err(raise(lua, function.not_a_callback(index, noun(&callback))));
        }
        call(lua, &bridge, function, Some(this), args)?;
        let outcome = pcall.call::<MultiValue>(callback);
        host::with(|host| host.end_callback());
        let outcome = outcome?;
        match outcome.get(1) {
            // The host's errors go on from here: after an overrun, the prelude would be stopped and lose its line.
            Some(LuaValue::Error(error)) => Err(Error::clone(error)),
            _ => Ok(outcome),
        }
    })?;
    lua.named_registry_value::<Function>(WITH_CALLBACK)?.call(run)
}

/// Takes the handle that a method was called on.
fn receiver(lua: &Lua, function: &api::Function, owner: Owner, args: &mut Args) -> Result<Handle> {
    let this = args.next().and_then(Local::handle);
    this.filter(|&this| function.owners.contains(&Owner::of(this)))
        .ok_or_else(|| raise(lua, format!("call it with a colon: {}:{}(…)", variable(owner), function.name)))
}

fn call(
    lua: &Lua,
    bridge: &Bridge,
    function: &api::Function,
    this: Option<Handle>,
    args: Args,
) -> Result<Imported<Value>> {
    let count = args.clone().rposition(|arg| !matches!(arg.see(), Seen::Nil)).map_or(0, |last| last + 1);
    let mut values = Vec::with_capacity(function.params.len());
    for (param, arg) in function.params.iter().zip(args.take(count)) {
        let value = argument(bridge, param, arg);
        values.push(value.map_err(|cause| raise(lua, format!("{}: {cause}", function.name)))?);
    }
    // The host refuses surplus arguments by their number alone.
    values.resize(count, Value::Null);
    let (result, has_errands) = host::with(|host| (host.call(function, this, values), host.begin_errands()));
    if has_errands {
        errands::run(lua, bridge)?;
    }
    Ok(Imported(result.map_err(|stop| raise_stop(lua, stop))?, Access::Writable))
}

fn argument(bridge: &Bridge, param: &Param, arg: Local) -> std::result::Result<Value, String> {
    if matches!(param.of, Type::Callback) {
        return Ok(Value::Null);
    }
    export(bridge, arg, &mut param.export(), &Value::Null).map_err(|unsendable| match param.of {
        Type::Text if arg.value().is_ok_and(|arg| arg.is_function()) => {
            format!("`{}` must be text, not a function; give the function's name in quotes", param.name)
        }
        _ => unsendable.describe(param.name),
    })
}
