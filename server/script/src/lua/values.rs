//! What a VM needs to pass values to and from its room, and the room's changes to tables in it.

use innkeep_core::id::Handle;
use innkeep_core::value::{Change, Export, Key, Value};
use mlua::{Function, IntoLua, Lua, Result, Table, Value as LuaValue};
use parking_lot::Mutex;

use super::export::{self, Outcome};
use super::slots::Slots;
use super::stack::{self, Access, Imported, Local, LocalTable};

pub struct Bridge {
    /// The metatable of a table that is a list even when it is empty.
    pub list_mark: Table,
    list_mark_address: usize,
    /// The metatable of every handle.
    pub of_handles: Table,
    pub slots: Mutex<Slots>,
    /// Lua's own, whatever a script does with the name.
    pub next: Function,
}

impl Bridge {
    pub fn new(lua: &Lua) -> Result<Self> {
        let (list_mark, of_handles) = (lua.create_table()?, lua.create_table()?);
        list_mark.set_readonly(true);
        stack::install(lua, &list_mark, &of_handles)?;
        let (list_mark_address, next) = (list_mark.to_pointer().addr(), lua.globals().raw_get("next")?);
        Ok(Self { list_mark, list_mark_address, of_handles, slots: Mutex::default(), next })
    }

    pub fn is_marked(&self, table: &Table) -> bool {
        table.metatable().is_some_and(|metatable| metatable == self.list_mark)
    }

    pub fn is_marked_local(&self, table: LocalTable) -> bool {
        table.metatable_address() == self.list_mark_address
    }

    pub fn export(&self, lua: &Lua, value: &LuaValue, export: &mut Export, old: &Value) -> Outcome {
        stack::with_local(lua, value, |value| export::export(self, value, export, old))
            .map_err(export::unreadable)?
    }

    /// Applies a merge patch to `target`, in place wherever that is a map which may be changed.
    pub fn merge(&self, lua: &Lua, target: LuaValue, patch: &Value) -> Result<LuaValue> {
        let Value::Map(changes) = patch else { return import(lua, patch, Access::Writable) };
        let table = match target {
            LuaValue::Table(table) if table.raw_len() > 0 || self.is_marked(&table) => lua.create_table()?,
            LuaValue::Table(table) if table.is_readonly() => {
                let thawed = lua.create_table()?;
                table.for_each(|key: LuaValue, value: LuaValue| thawed.raw_set(key, value))?;
                thawed
            }
            LuaValue::Table(table) => table,
            _ => lua.create_table()?,
        };
        for (key, change) in changes {
            table.raw_set(key.as_str(), self.merge(lua, table.raw_get(key.as_str())?, change)?)?;
        }
        Ok(LuaValue::Table(table))
    }

    /// Fails if a table on the path is frozen, or is not there because clients see an older value.
    pub fn change(&self, lua: &Lua, root: &LuaValue, path: &[Key], change: &Change) -> Result<()> {
        let mut table: Table = lua.convert(root)?;
        let Some((key, parents)) = path.split_last() else {
            table.clear()?;
            table.set_metatable(table.metatable().filter(|metatable| *metatable != self.list_mark))?;
            let Change::Set(map) = change else { return Ok(()) };
            return self.merge(lua, LuaValue::Table(table), map).map(drop);
        };
        let lua_key = |key: &Key| match key {
            Key::Int(index) => lua.convert::<LuaValue>(index + 1),
            Key::Text(text) | Key::Shown(text) => lua.convert(text.as_str()),
        };
        for parent in parents {
            table = table.raw_get(lua_key(parent)?)?;
        }
        match (key, change) {
            (Key::Int(_), Change::Set(Value::Null)) => table.raw_set(lua_key(key)?, LuaValue::NULL),
            (_, Change::Set(value)) => table.raw_set(lua_key(key)?, import(lua, value, Access::Writable)?),
            (Key::Int(index), Change::Remove) => {
                let length = table.raw_len() as i64;
                for at in index + 1..=length {
                    table.raw_set(at, table.raw_get::<LuaValue>(at + 1)?)?;
                }
                // Without the mark, a list that is now empty would pass for a map.
                table.set_metatable(table.metatable().or_else(|| Some(self.list_mark.clone())))
            }
            (_, Change::Remove) => table.raw_set(lua_key(key)?, LuaValue::Nil),
        }
    }
}

pub fn import(lua: &Lua, value: &Value, access: Access) -> Result<LuaValue> {
    Imported(value, access).into_lua(lua)
}

pub fn import_handle(lua: &Lua, handle: Handle) -> Result<LuaValue> {
    import(lua, &handle.into(), Access::Writable)
}

pub fn handle_of(value: &LuaValue) -> Option<Handle> {
    let lua = value.as_userdata()?.weak_lua().upgrade();
    stack::with_local(&lua, value, |value| value.handle()).ok()?
}

/// For messages such as "must be a table, not a function".
pub fn noun(value: &LuaValue) -> &'static str {
    match value {
        LuaValue::Nil => "nil",
        LuaValue::LightUserData(_) => "null",
        LuaValue::Boolean(_) => "a boolean",
        LuaValue::Integer(_) | LuaValue::Number(_) => "a number",
        LuaValue::Vector(_) => "a vector",
        LuaValue::String(_) => "text",
        LuaValue::Table(_) => "a table",
        LuaValue::Function(_) => "a function",
        LuaValue::Thread(_) => "a coroutine",
        LuaValue::Buffer(_) => "a buffer",
        _ => handle_of(value).map_or("a userdata", Handle::noun),
    }
}

pub fn noun_of(value: Local) -> &'static str {
    value.value().map_or("something that cannot be read", |value| noun(&value))
}
