//! Does what a call into the room has left for the VM, before that call returns to the script.

use std::sync::Arc;

use innkeep_core::api::{Errand, Stop};
use innkeep_core::extension::Slot;
use innkeep_core::value::Value;
use mlua::{Function, Lua, Result};

use super::stack::Arguments;
use super::values::Bridge;
use super::{Program, errors};
use crate::host;

pub fn run(lua: &Lua, bridge: &Bridge) -> Result<()> {
    let mut fatal = None;
    while let Some(errand) = host::with(|host| host.next_errand()) {
        let (outcome, function) = match &errand {
            Errand::Call { function, args } => (call(lua, function, args), function.as_str()),
            Errand::PatchVars(patch) => (patch_vars(lua, bridge, patch), ""),
        };
        let Err(error) = outcome else { continue };
        if errors::is_out_of_memory(&error) {
            host::with(|host| host.out_of_memory());
        }
        if host::with(|host| host.must_stop()) {
            fatal.get_or_insert(error);
            continue;
        }
        let program = lua.app_data_ref::<Arc<Program>>().expect("every VM has its program").clone();
        let fault = errors::fault(&program, &error, || errors::locate(&program, &lua.globals(), function));
        host::with(|host| host.errand_failed(fault));
    }
    match fatal {
        Some(error) => Err(error),
        None if host::with(|host| host.must_stop()) => Err(errors::raise_stop(lua, Stop::Ended)),
        None => Ok(()),
    }
}

fn call(lua: &Lua, function: &str, args: &[Value]) -> Result<()> {
    lua.globals().raw_get::<Function>(function)?.call(Arguments(args))
}

fn patch_vars(lua: &Lua, bridge: &Bridge, patch: &Value) -> Result<()> {
    let Some(vars) = bridge.slots.lock().fetch(&Slot::Vars) else { return Ok(()) };
    let merged = bridge.merge(lua, vars, patch)?;
    bridge.slots.lock().keep(Slot::Vars, merged);
    Ok(())
}
