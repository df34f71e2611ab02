//! Turns Lua's values into the room's. It runs no script code: metatables are passed over.

use innkeep_core::value::{Export, Map, Unsendable, Value};
use mlua::{Error, Value as LuaValue};

use super::stack::{Local, LocalTable, Seen};
use super::values::{Bridge, noun, noun_of};

pub type Outcome<T = Value> = Result<T, Unsendable>;

/// The tables that a walk is inside of, innermost first.
struct Enclosing<'a> {
    address: usize,
    outer: Option<&'a Enclosing<'a>>,
}

#[derive(Clone, Copy)]
struct Walk<'a> {
    bridge: &'a Bridge,
    enclosing: Option<&'a Enclosing<'a>>,
}

pub fn export(bridge: &Bridge, value: Local, export: &mut Export, old: &Value) -> Outcome {
    Walk { bridge, enclosing: None }.value(value, export, old)
}

/// Whether [`export`] would give `old` again and pass over nothing. In doubt, it says no.
pub fn is_same(bridge: &Bridge, value: Local, old: &Value) -> bool {
    match (value.see(), old) {
        (Seen::Null, Value::Null) => true,
        (Seen::Bool(flag), Value::Bool(old)) => flag == *old,
        (Seen::Number(number), _) => Value::number(number) == *old,
        (Seen::String(bytes), Value::Text(old)) => bytes == old.as_bytes(),
        (Seen::Table(table), Value::List(items)) => {
            (!items.is_empty() || bridge.is_marked_local(table))
                && has_only(table, items.len(), |index, key, value| {
                    matches!(key.see(), Seen::Number(key) if key == (index + 1) as f64)
                        && is_same(bridge, value, &items[index])
                })
        }
        (Seen::Table(table), Value::Map(map)) => {
            (!map.is_empty() || !bridge.is_marked_local(table))
                && has_only(table, map.len(), |_, key, value| {
                    key.text().and_then(|key| map.get(key)).is_some_and(|old| is_same(bridge, value, old))
                })
        }
        (Seen::Other, Value::Bytes(old)) => {
            matches!(value.value(), Ok(LuaValue::Buffer(new)) if new.len() == old.len() && new.to_vec() == *old)
        }
        _ => false,
    }
}

/// Whether there are just `count` entries, each of which passes `check`. That also gets their index.
fn has_only(table: LocalTable, count: usize, check: impl Fn(usize, Local, Local) -> bool) -> bool {
    let mut indices = 0..count;
    let walked =
        table.each(|key, value| indices.next().filter(|&index| check(index, key, value)).map(drop).ok_or(()));
    matches!(walked, Ok(Ok(()))) && indices.is_empty()
}

impl Walk<'_> {
    fn value(self, value: Local, export: &mut Export, old: &Value) -> Outcome {
        match value.see() {
            Seen::Nil | Seen::Null => export.scalar(Value::Null),
            Seen::Bool(flag) => export.scalar(Value::Bool(flag)),
            Seen::Number(number) => export.scalar(Value::number(number)),
            Seen::String(bytes) => match str::from_utf8(bytes) {
                Ok(text) => export.text(text),
                Err(_) => Err(Unsendable::new("is a string that is not UTF-8; use a buffer for bytes")),
            },
            Seen::Table(table) => self.table(table, export, old),
            Seen::Handle(handle) => export.handle(handle),
            Seen::Other => match value.value().map_err(unreadable)? {
                LuaValue::Buffer(buffer) => export.bytes(buffer.len(), || buffer.to_vec()),
                other => Err(Unsendable::new(format!("is {}", noun(&other)))),
            },
        }
    }

    fn table(self, table: LocalTable, export: &mut Export, old: &Value) -> Outcome {
        let address = table.address();
        if std::iter::successors(self.enclosing, |inner| inner.outer).any(|outer| outer.address == address) {
            return Err(Unsendable::new("is a table that contains itself"));
        }
        let walk = Walk { enclosing: Some(&Enclosing { address, outer: self.enclosing }), ..self };
        export.container(|export| match table.length() {
            0 if self.bridge.is_marked_local(table) && has_only(table, 0, |_, _, _| false) => {
                Ok(Value::List(Vec::new()))
            }
            0 => walk.map(table, export, old),
            length => walk.list(table, length, export, old),
        })
    }

    fn list(self, table: LocalTable, length: usize, export: &mut Export, old: &Value) -> Outcome {
        let mut items = Vec::new();
        let walked = table.each(|key, value| {
            let position = match key.see() {
                Seen::Number(key) if key.fract() == 0.0 && (1.0..=length as f64).contains(&key) => {
                    key as usize
                }
                _ => return Err(stray_key(key)),
            };
            if position == items.len() + 1 {
                return export.item(&mut items, 1, old, |export, old| self.value(value, export, old));
            }
            // The keys have stopped coming in order, so the rest are asked for.
            for position in items.len() + 1..=length {
                let added = table.item(position as _, |value| match value.see() {
                    Seen::Nil => Err(Unsendable::new(format!(
                        "is a list with a gap at {position}; fill it with `null`"
                    ))),
                    _ => export.item(&mut items, 1, old, |export, old| self.value(value, export, old)),
                });
                added.map_err(unreadable)??;
            }
            Ok(())
        });
        walked.map_err(unreadable)?.map(|()| Value::List(items))
    }

    fn map(self, table: LocalTable, export: &mut Export, old: &Value) -> Outcome {
        let mut map = Map::new();
        let walked = table.each(|key, value| {
            let Seen::String(key) = key.see() else { return Err(stray_key(key)) };
            let key = str::from_utf8(key).map_err(|_| Unsendable::new("has a key that is not UTF-8"))?;
            export.entry(&mut map, key, old, |export, old| self.value(value, export, old))
        });
        walked.map_err(unreadable)?.map(|()| Value::Map(map))
    }
}

pub fn unreadable(error: Error) -> Unsendable {
    Unsendable::new(format!("cannot be read: {error}"))
}

fn stray_key(key: Local) -> Unsendable {
    let has = match key.see() {
        Seen::Number(number) => format!("the key {number}"),
        Seen::String(_) => "both items and text keys".to_owned(),
        _ => format!("{} as a key", noun_of(key)),
    };
    Unsendable::new(format!("is neither a list (keys 1, 2, 3…) nor a map (text keys): it has {has}"))
}
