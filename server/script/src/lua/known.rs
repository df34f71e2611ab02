//! The handles and short strings that pass between a room and its VM again and again.
//!
//! Whatever Rust allocates in a VM with a memory limit takes a protected call, and is garbage soon
//! after. Holding on to the Lua value costs a lookup. Nothing depends on what is held.

use std::collections::HashMap;
use std::hash::Hash;

use foldhash::fast::RandomState;
use innkeep_core::id::Handle;
use innkeep_core::value::Text;
use mlua::{Lua, LuaString, Result, Value as LuaValue};

/// Enough for ids and most names, and what a [`Text`] holds without allocating.
const MAX_TEXT_BYTES: usize = 24;
/// What a room with nobody in it may hold of each sort.
const MIN_ENTRIES: usize = 64;
/// An entry keeps about 100 bytes of the VM alive, and must have this much that is free behind it.
const SPARE_BYTES_PER_ENTRY: usize = 4096;

#[derive(Default)]
pub struct Known {
    /// Of each map. One that is full starts again.
    capacity: usize,
    handles: HashMap<Handle, LuaValue, RandomState>,
    strings: HashMap<Text, LuaValue, RandomState>,
    /// By the string's address, which no other can take while it is held here.
    names: HashMap<usize, (Text, LuaString), RandomState>,
}

impl Known {
    /// Lets it grow with the room's members and entities, as long as the VM has memory to spare.
    pub fn fit(&mut self, population: usize, spare_bytes: usize) {
        self.capacity = (MIN_ENTRIES + 2 * population).min(spare_bytes / SPARE_BYTES_PER_ENTRY);
        if self.handles.len().max(self.strings.len()).max(self.names.len()) > 2 * self.capacity {
            self.clear();
        }
    }

    pub fn clear(&mut self) {
        *self = Self { capacity: self.capacity, ..Self::default() };
    }

    pub fn handle(&mut self, handle: Handle, make: impl FnOnce() -> Result<LuaValue>) -> Result<LuaValue> {
        if let Some(known) = self.handles.get(&handle) {
            return Ok(known.clone());
        }
        let made = make()?;
        hold(&mut self.handles, self.capacity, || (handle, made.clone()));
        Ok(made)
    }

    pub fn string(&mut self, lua: &Lua, text: &str) -> Result<LuaValue> {
        if text.len() > MAX_TEXT_BYTES {
            return lua.create_string(text).map(LuaValue::String);
        }
        if let Some(known) = self.strings.get(text) {
            return Ok(known.clone());
        }
        let made = LuaValue::String(lua.create_string(text)?);
        hold(&mut self.strings, self.capacity, || (text.into(), made.clone()));
        Ok(made)
    }

    /// The text of a key, if that is UTF-8.
    pub fn name(&mut self, key: &LuaString) -> Option<Text> {
        let address = key.to_pointer().addr();
        if let Some((name, _)) = self.names.get(&address) {
            return Some(name.clone());
        }
        let name = Text::from(&*key.to_str().ok()?);
        if name.len() <= MAX_TEXT_BYTES {
            hold(&mut self.names, self.capacity, || (address, (name.clone(), key.clone())));
        }
        Some(name)
    }
}

fn hold<K: Eq + Hash, V>(
    map: &mut HashMap<K, V, RandomState>,
    capacity: usize,
    entry: impl FnOnce() -> (K, V),
) {
    if map.len() >= capacity {
        map.clear();
    }
    if capacity > 0 {
        map.extend([entry()]);
    }
}
