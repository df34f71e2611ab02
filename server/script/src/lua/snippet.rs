//! An operator's code, which reads the script's globals and has globals of its own to write.

use innkeep_core::extension::SNIPPET;
use innkeep_core::fault::Fault;
use innkeep_core::id::Handle;
use mlua::chunk::{ChunkMode, Compiler};
use mlua::{Lua, MultiValue, Result, Table, Value as LuaValue};

use super::errors;
use super::values::import_handle;

/// As an expression if it is one, and otherwise as statements.
pub fn compile(code: &str) -> std::result::Result<Vec<u8>, Fault> {
    let compile = |code: &str| Compiler::new().compile(code);
    let compiled = compile(&format!("return {code}")).or_else(|_| compile(code));
    compiled.map_err(|error| errors::syntax_fault(SNIPPET, code, &error))
}

/// Several results come as a list.
pub fn run(lua: &Lua, globals: &Table, bytecode: &[u8], this: Handle) -> Result<LuaValue> {
    let own = lua.create_table()?;
    own.raw_set(this.to_string(), import_handle(lua, this)?)?;
    own.raw_set("_G", &own)?;
    own.set_metatable(Some(lua.create_table_from([("__index", globals)])?))?;
    let chunk = lua.load(bytecode).set_name(format!("={SNIPPET}")).set_mode(ChunkMode::Binary);
    let mut results: MultiValue = chunk.set_environment(own).call(())?;
    if results.len() <= 1 {
        return Ok(results.pop_front().unwrap_or(LuaValue::Nil));
    }
    let items = results.into_iter().map(|result| if result.is_nil() { LuaValue::NULL } else { result });
    lua.create_sequence_from(items).map(LuaValue::Table)
}
