//! Turns the room's values into Lua's, and back.

use std::ffi::c_void;

use innkeep_core::id::Handle;
use innkeep_core::value::{Change, Export, Key, Map, Unsendable, Value};
use mlua::{AnyUserData, Error, Function, Lua, Result, Table, Value as LuaValue};
use parking_lot::Mutex;

use super::known::Known;
use super::slots::Slots;

type Outcome<T = Value> = std::result::Result<T, Unsendable>;

/// What one VM needs in order to convert values.
pub struct Bridge {
    /// The metatable of a table that is a list even when it is empty.
    pub list_mark: Table,
    /// Weak. One userdata for each handle, so that `==` and table keys work.
    handles: Table,
    pub known: Mutex<Known>,
    pub slots: Mutex<Slots>,
    /// Lua's own, whatever a script does with the name.
    pub next: Function,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Writable,
    Frozen,
}

impl Bridge {
    pub fn new(lua: &Lua) -> Result<Self> {
        let (list_mark, handles) = (lua.create_table()?, lua.create_table()?);
        list_mark.set_readonly(true);
        handles.set_metatable(Some(lua.create_table_from([("__mode", "v")])?))?;
        let next = lua.globals().raw_get("next")?;
        Ok(Self { list_mark, handles, known: Mutex::default(), slots: Mutex::default(), next })
    }

    pub fn is_marked(&self, table: &Table) -> bool {
        table.metatable().is_some_and(|metatable| metatable == self.list_mark)
    }

    pub fn string(&self, lua: &Lua, text: &str) -> Result<LuaValue> {
        self.known.lock().string(lua, text)
    }

    pub fn handle(&self, lua: &Lua, handle: Handle) -> Result<LuaValue> {
        self.known.lock().handle(handle, || self.userdata(lua, handle))
    }

    fn userdata(&self, lua: &Lua, handle: Handle) -> Result<LuaValue> {
        let (kind, id) = match handle {
            Handle::Room => (0, 0),
            Handle::Zone => (1, 0),
            Handle::User(id) => (2, id.0),
            Handle::Entity(id) => (3, id.0),
        };
        // A number is the quicker key, while it is exact.
        let key = if id < 1 << 50 {
            LuaValue::Number((id * 4 + kind) as f64)
        } else {
            LuaValue::String(lua.create_string(handle.to_string())?)
        };
        if let Some(known) = self.handles.raw_get::<Option<AnyUserData>>(&key)? {
            return Ok(LuaValue::UserData(known));
        }
        let made = lua.create_any_userdata(handle)?;
        self.handles.raw_set(key, &made)?;
        Ok(LuaValue::UserData(made))
    }

    /// Null is `nil` on its own, and `null` inside a list or a merge patch.
    pub fn import(&self, lua: &Lua, value: &Value, access: Access) -> Result<LuaValue> {
        let part = |value: &Value| match value {
            Value::Null => Ok(LuaValue::NULL),
            _ => self.import(lua, value, access),
        };
        let table = match value {
            Value::Null => return Ok(LuaValue::Nil),
            Value::Bool(flag) => return Ok(LuaValue::Boolean(*flag)),
            Value::Int(number) => return Ok(LuaValue::Number(*number as f64)),
            Value::Float(number) => return Ok(LuaValue::Number(*number)),
            Value::Text(text) => return self.string(lua, text),
            Value::Bytes(bytes) => return lua.create_buffer(bytes).map(LuaValue::Buffer),
            Value::Handle(handle) => return self.handle(lua, *handle),
            Value::List(items) => {
                let table = lua.create_table_with_capacity(items.len(), 0)?;
                for (index, item) in items.iter().enumerate() {
                    table.raw_seti(index + 1, part(item)?)?;
                }
                table.set_metatable(Some(self.list_mark.clone()))?;
                table
            }
            Value::Map(map) => {
                let table = lua.create_table_with_capacity(0, map.len())?;
                for (key, value) in map {
                    table.raw_set(self.string(lua, key)?, part(value)?)?;
                }
                table
            }
        };
        if access == Access::Frozen {
            table.set_readonly(true);
        }
        Ok(LuaValue::Table(table))
    }

    /// Runs no script code: metatables are passed over.
    pub fn export(&self, value: &LuaValue, export: &mut Export, old: &Value) -> Outcome {
        Walk { bridge: self, enclosing: Vec::new() }.value(value, export, old)
    }

    /// Applies a merge patch to `target`, in place wherever that is a map which may be changed.
    pub fn merge(&self, lua: &Lua, target: LuaValue, patch: &Value) -> Result<LuaValue> {
        let Value::Map(changes) = patch else { return self.import(lua, patch, Access::Writable) };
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
            (_, Change::Set(value)) => {
                table.raw_set(lua_key(key)?, self.import(lua, value, Access::Writable)?)
            }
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

pub fn handle_of(value: &LuaValue) -> Option<Handle> {
    value.as_userdata()?.borrow::<Handle>().ok().map(|handle| *handle)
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

struct Walk<'a> {
    bridge: &'a Bridge,
    /// The tables that the walk is inside of.
    enclosing: Vec<*const c_void>,
}

impl Walk<'_> {
    fn value(&mut self, value: &LuaValue, export: &mut Export, old: &Value) -> Outcome {
        match value {
            LuaValue::Nil | LuaValue::LightUserData(_) => export.scalar(Value::Null),
            LuaValue::Boolean(flag) => export.scalar(Value::Bool(*flag)),
            LuaValue::Integer(number) => export.scalar(Value::number(*number as f64)),
            LuaValue::Number(number) => export.scalar(Value::number(*number)),
            LuaValue::String(text) => match text.to_str() {
                Ok(text) => export.text(&text),
                Err(_) => Err(Unsendable::new("is a string that is not UTF-8; use a buffer for bytes")),
            },
            LuaValue::Buffer(buffer) => export.bytes(buffer.len(), || buffer.to_vec()),
            LuaValue::Table(table) => self.table(table, export, old),
            _ => match handle_of(value) {
                Some(handle) => export.handle(handle),
                None => Err(Unsendable::new(format!("is {}", noun(value)))),
            },
        }
    }

    fn table(&mut self, table: &Table, export: &mut Export, old: &Value) -> Outcome {
        let address = table.to_pointer();
        if self.enclosing.contains(&address) {
            return Err(Unsendable::new("is a table that contains itself"));
        }
        self.enclosing.push(address);
        let outcome = export.container(|export| match table.raw_len() {
            0 if self.bridge.is_marked(table) && table.is_empty() => Ok(Value::List(Vec::new())),
            0 => self.map(table, export, old),
            length => self.list(table, length, export, old),
        });
        self.enclosing.pop();
        outcome
    }

    fn list(&mut self, table: &Table, length: usize, export: &mut Export, old: &Value) -> Outcome {
        let mut items = Vec::new();
        each(table, |key, value| {
            let index = key.as_usize().filter(|index| (1..=length).contains(index));
            let index = index.ok_or_else(|| stray_key(&key))?;
            if index == items.len() + 1 {
                return export.item(&mut items, 1, old, |export, old| self.value(&value, export, old));
            }
            // The keys have stopped coming in order, so the rest are asked for.
            for index in items.len() + 1..=length {
                let value: LuaValue = table.raw_get(index).map_err(unreadable)?;
                if value.is_nil() {
                    return Err(Unsendable::new(format!(
                        "is a list with a gap at {index}; fill it with `null`"
                    )));
                }
                export.item(&mut items, 1, old, |export, old| self.value(&value, export, old))?;
            }
            Ok(())
        })?;
        Ok(Value::List(items))
    }

    fn map(&mut self, table: &Table, export: &mut Export, old: &Value) -> Outcome {
        let mut map = Map::new();
        each(table, |key, value| {
            let text = key.as_string().ok_or_else(|| stray_key(&key))?.to_str();
            let text = text.map_err(|_| Unsendable::new("has a key that is not UTF-8"))?;
            export.entry(&mut map, &text, old, |export, old| self.value(&value, export, old))
        })?;
        Ok(Value::Map(map))
    }
}

fn each(table: &Table, mut visit: impl FnMut(LuaValue, LuaValue) -> Outcome<()>) -> Outcome<()> {
    let mut fault = None;
    let walked = table.for_each(|key, value| {
        visit(key, value).map_err(|found| {
            fault = Some(found);
            Error::runtime("")
        })
    });
    walked.map_err(|error| fault.unwrap_or_else(|| unreadable(error)))
}

fn unreadable(error: Error) -> Unsendable {
    Unsendable::new(format!("cannot be read: {error}"))
}

fn stray_key(key: &LuaValue) -> Unsendable {
    let has = match key {
        LuaValue::Integer(number) => format!("the key {number}"),
        LuaValue::Number(number) => format!("the key {number}"),
        LuaValue::String(_) => "both items and text keys".to_owned(),
        _ => format!("{} as a key", noun(key)),
    };
    Unsendable::new(format!("is neither a list (keys 1, 2, 3…) nor a map (text keys): it has {has}"))
}
