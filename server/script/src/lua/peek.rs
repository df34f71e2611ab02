//! Lua's values as an operator looks into them. Metatables are passed over.

use innkeep_core::value::{Glimpse, Key, Peek, Seen, Value};
use mlua::{Table, Value as LuaValue};

use super::values::{Bridge, handle_of, noun};

pub struct Peeked<'a>(pub &'a Bridge, pub LuaValue);

impl Peeked<'_> {
    /// `None` for a map. Luau keeps the keys up to the length in an array, and walks that first.
    fn list_length(&self, table: &Table) -> Option<usize> {
        let length = table.raw_len();
        let is_list = match length {
            0 => self.0.is_marked(table) && table.is_empty(),
            _ => self.0.next.call::<LuaValue>((table, length)).is_ok_and(|key| key.is_nil()),
        };
        is_list.then_some(length)
    }
}

fn number(number: f64) -> Glimpse {
    if let Value::Int(whole) = Value::number(number) { Glimpse::Int(whole) } else { Glimpse::Float(number) }
}

fn leaf(value: &LuaValue, max_bytes: usize) -> Glimpse {
    match value {
        LuaValue::Nil | LuaValue::LightUserData(_) => Glimpse::Null,
        LuaValue::Boolean(flag) => Glimpse::Bool(*flag),
        LuaValue::Integer(whole) => number(*whole as f64),
        LuaValue::Number(fraction) => number(*fraction),
        LuaValue::String(text) => Glimpse::of_text(&text.as_bytes(), max_bytes),
        LuaValue::Buffer(buffer) => {
            let mut start = vec![0; buffer.len().min(max_bytes)];
            std::io::Read::read_exact(&mut buffer.clone().cursor(), &mut start).ok();
            Glimpse::Bytes { start, length: buffer.len() }
        }
        LuaValue::Vector(vector) => Glimpse::Other(vector.to_string()),
        _ => handle_of(value).map_or_else(|| Glimpse::Other(noun(value).into()), Glimpse::Handle),
    }
}

fn key_of(key: &LuaValue) -> Key {
    if let LuaValue::String(text) = key {
        return Key::of_text(&text.as_bytes());
    }
    let shown = match leaf(key, 0) {
        Glimpse::Int(whole) => return Key::Int(whole),
        Glimpse::Float(fraction) => fraction.to_string(),
        Glimpse::Bool(flag) => flag.to_string(),
        Glimpse::Handle(handle) => handle.to_string(),
        Glimpse::Null => "null".into(),
        Glimpse::Other(words) if key.is_vector() => words,
        _ => format!("{} at {:p}", noun(key), key.to_pointer()),
    };
    Key::Shown(shown.into())
}

impl Peek for Peeked<'_> {
    fn see(&self, max_bytes: usize) -> Seen {
        let LuaValue::Table(table) = &self.1 else { return Seen::Leaf(leaf(&self.1, max_bytes)) };
        let length = self.list_length(table);
        Seen::Container { is_list: length.is_some(), length, identity: Some(table.to_pointer().addr()) }
    }

    fn each(&self, skip: usize, visit: &mut dyn FnMut(Key, &dyn Peek) -> bool) {
        let LuaValue::Table(table) = &self.1 else { return };
        let mut visit = |key, value| visit(key, &Peeked(self.0, value));
        match self.list_length(table) {
            Some(length) => (skip.saturating_add(1)..=length)
                .all(|index| visit(Key::Int(index as i64), table.raw_get(index).unwrap_or(LuaValue::Nil))),
            None => table.pairs().flatten().skip(skip).all(|(key, value)| visit(key_of(&key), value)),
        };
    }

    fn under(&self, key: &Key, visit: &mut dyn FnMut(&dyn Peek)) {
        let part: Option<LuaValue> = self.1.as_table().and_then(|table| match key {
            Key::Int(index) => table.raw_get(*index as f64).ok(),
            Key::Text(text) => table.raw_get(text.as_str()).ok(),
            Key::Shown(_) => None,
        });
        if let Some(part) = part.filter(|part| !part.is_nil()) {
            visit(&Peeked(self.0, part));
        }
    }
}
