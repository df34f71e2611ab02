//! Makes a VM in which a script reaches nothing but its room, and cannot outlast its budget.

use std::sync::{Arc, LazyLock, Once};

use innkeep_core::api::Stop;
use mlua::chunk::{ChunkMode, Compiler};
use mlua::{Error, Function, LightUserData, Lua, Result, Table, Value as LuaValue, VmState};

use super::errors::{self, NO_MEMORY, PRELUDE};
use super::modules::Modules;
use super::values::Bridge;
use super::{api, handles};
use crate::host;

/// Without line numbers, so that Luau does not put the prelude's in front of an error.
static PRELUDE_BYTECODE: LazyLock<Result<Vec<u8>>> =
    LazyLock::new(|| Compiler::new().set_debug_level(0).compile(include_str!("prelude.luau")));

pub fn new_vm() -> Lua {
    static FLAGS: Once = Once::new();
    // Without the first, `table.move` over a vast empty range is a loop that nothing interrupts. Without the second,
    // a table that meets the memory limit as it grows loses entries, and may be freed wrongly.
    FLAGS.call_once(|| {
        for flag in ["LuauTableMoveTimeoutFix", "LuauTableRobustOom"] {
            Lua::set_fflag(flag, true).expect("the bundled Luau has this flag");
        }
    });
    let lua = Lua::new();
    // mlua's own `require` holds a third of a new VM's pages. Collected first, it leaves them to be used again.
    lua.globals().raw_remove("require").and_then(|()| lua.gc_collect()).expect("the VM has no limit yet");
    lua
}

/// Fills and freezes the libraries. Gives the table of the script's own globals.
pub fn close(lua: &Lua, bridge: &Arc<Bridge>, modules: &Arc<Modules>) -> Result<Table> {
    let libraries = lua.globals();
    let luau_time: Function = libraries.raw_get::<Table>("os")?.raw_get("time")?;
    handles::register(lua, bridge)?;
    api::install(lua, bridge, &libraries)?;
    modules.program.claimed.iter().try_for_each(|&name| libraries.raw_remove(name))?;
    libraries.raw_set("require", modules.require_function(lua)?)?;
    libraries.raw_set("null", LuaValue::NULL)?;

    let of_null = lua.create_table_from([("__tostring", lua.create_function(|_, ()| Ok("null"))?)])?;
    of_null.set_readonly(true);
    lua.set_type_metatable::<LightUserData>(Some(of_null));

    let prelude = load(lua, PRELUDE, PRELUDE_BYTECODE.as_ref().map_err(Clone::clone)?)?;
    let (random, now) = (api::of_this_room(lua, bridge, "random")?, api::of_this_room(lua, bridge, "now")?);
    let with_callback: Function =
        prelude.call((lua.create_function(caught)?, &bridge.list_mark, luau_time, random, now))?;
    lua.set_named_registry_value(api::WITH_CALLBACK, with_callback)?;

    lua.sandbox(true)?;
    lua.set_interrupt(|lua| {
        if host::with(|host| host.must_stop()) {
            return Err(errors::raise_stop(lua, Stop::Ended));
        }
        Ok(VmState::Continue)
    });
    let globals = lua.globals();
    globals.raw_set("_G", &globals)?;
    Ok(globals)
}

pub fn load(lua: &Lua, file: &str, bytecode: &[u8]) -> Result<Function> {
    lua.load(bytecode).set_name(format!("={file}")).set_mode(ChunkMode::Binary).into_function()
}

/// Sees every error before the script that caught it does.
fn caught(lua: &Lua, problem: LuaValue) -> Result<LuaValue> {
    let is_out_of_memory = match &problem {
        LuaValue::String(text) => *text == NO_MEMORY,
        LuaValue::Error(error) => errors::is_out_of_memory(error),
        _ => false,
    };
    let is_over = host::with(|host| {
        if is_out_of_memory {
            host.out_of_memory();
        }
        host.must_stop()
    });
    match problem {
        LuaValue::Error(error) if is_over => Err(*error),
        _ if is_out_of_memory => Err(Error::MemoryError(NO_MEMORY.into())),
        _ if is_over => Err(errors::raise_stop(lua, Stop::Ended)),
        LuaValue::Error(error) => lua.create_string(errors::message(&error)).map(LuaValue::String),
        _ => Ok(problem),
    }
}
