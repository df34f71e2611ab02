//! Between Rhai's values and the room's.

use innkeep_core::value::{self, Change, Export, Key, Unsendable, Value};
use rhai::{Array, Blob, Dynamic, ImmutableString, Map};

use super::handles;

pub(super) fn import(value: &Value) -> Dynamic {
    match value {
        Value::Null => Dynamic::UNIT,
        Value::Bool(flag) => Dynamic::from_bool(*flag),
        Value::Int(number) => Dynamic::from_int(*number),
        Value::Float(number) => Dynamic::from_float(*number),
        Value::Text(text) => text.as_str().into(),
        Value::Bytes(bytes) => Dynamic::from_blob(bytes.clone()),
        Value::List(items) => Dynamic::from_array(items.iter().map(import).collect()),
        Value::Map(map) => {
            Dynamic::from_map(map.iter().map(|(key, value)| (key.as_str().into(), import(value))).collect())
        }
        Value::Handle(handle) => handles::wrap(*handle),
    }
}

/// `old` is what clients last saw in this place, if the export is for a flush.
pub(super) fn export(value: &Dynamic, rules: &mut Export, old: &Value) -> Result<Value, Unsendable> {
    if let Ok(number) = value.as_int() {
        rules.scalar(Value::Int(number))
    } else if let Ok(number) = value.as_float() {
        rules.scalar(Value::Float(number))
    } else if let Some(text) = value.read_lock::<ImmutableString>() {
        rules.text(&text)
    } else if let Ok(flag) = value.as_bool() {
        rules.scalar(Value::Bool(flag))
    } else if value.is_unit() {
        rules.scalar(Value::Null)
    } else if let Some(entries) = value.read_lock::<Map>() {
        rules.container(|rules| {
            let mut map = value::Map::new();
            for (key, entry) in entries.iter() {
                rules.entry(&mut map, key, old, |rules, old| export(entry, rules, old))?;
            }
            Ok(Value::Map(map))
        })
    } else if let Some(items) = value.read_lock::<Array>() {
        rules.container(|rules| {
            let mut list = Vec::new();
            for item in items.iter() {
                rules.item(&mut list, 0, old, |rules, old| export(item, rules, old))?;
            }
            Ok(Value::List(list))
        })
    } else if let Some(bytes) = value.read_lock::<Blob>() {
        rules.bytes(bytes.len(), || bytes.clone())
    } else if let Ok(character) = value.as_char() {
        rules.text(character.encode_utf8(&mut [0; 4]))
    } else if let Some(handle) = handles::unwrap(value) {
        rules.handle(handle)
    } else {
        Err(Unsendable::new(format!("is {}", noun(value))))
    }
}

/// For messages such as "must be a map, not a function".
pub(super) fn noun(value: &Dynamic) -> &'static str {
    match value.type_name() {
        "()" => "nothing",
        "bool" => "a boolean",
        "i64" => "an integer",
        "f64" => "a fractional number",
        "string" | "char" => "text",
        "blob" => "bytes",
        "array" => "a list",
        "map" => "a map",
        "Fn" => "a function",
        _ => handles::unwrap(value).map_or("a range or an iterator", |handle| handle.noun()),
    }
}

/// `None` if the path is not there, because clients see an older value.
pub(super) fn change(target: &mut Dynamic, path: &[Key], change: &Change) -> Option<()> {
    match (path, change) {
        ([], Change::Set(value)) => *target = import_in_place_of(target, value),
        ([Key::Text(key)], Change::Remove | Change::Set(Value::Null)) => {
            target.as_map_mut().ok()?.remove(key.as_str());
        }
        ([Key::Text(key), rest @ ..], _) => {
            self::change(target.as_map_mut().ok()?.entry(key.as_str().into()).or_default(), rest, change)?;
        }
        ([Key::Int(index), rest @ ..], _) => {
            let (mut items, index) = (target.as_array_mut().ok()?, usize::try_from(*index).ok()?);
            match (rest, change) {
                ([], Change::Set(value)) if index == items.len() => items.push(import(value)),
                ([], Change::Remove) if index < items.len() => drop(items.remove(index)),
                _ => self::change(items.get_mut(index)?, rest, change)?,
            }
        }
        _ => return None,
    }
    Some(())
}

/// A float stays one, since JavaScript writes 2.0 as 2 and Rhai would then divide it as an integer.
fn import_in_place_of(old: &Dynamic, value: &Value) -> Dynamic {
    let part = |old: Option<&Dynamic>, value| import_in_place_of(old.unwrap_or(&Dynamic::UNIT), value);
    match value {
        Value::Int(number) if old.is_float() => Dynamic::from_float(*number as f64),
        Value::List(items) if let Ok(old) = old.as_array_ref() => Dynamic::from_array(
            items.iter().enumerate().map(|(index, item)| part(old.get(index), item)).collect(),
        ),
        Value::Map(map) if let Ok(old) = old.as_map_ref() => Dynamic::from_map(
            map.iter()
                .map(|(key, value)| (key.as_str().into(), part(old.get(key.as_str()), value)))
                .collect(),
        ),
        _ => import(value),
    }
}

/// Applies an RFC 7386 merge patch.
pub(super) fn merge(target: &mut Dynamic, patch: &Value) {
    let Value::Map(changes) = patch else {
        *target = import(patch);
        return;
    };
    if !target.is_map() {
        *target = Dynamic::from_map(Map::new());
    }
    if let Ok(mut map) = target.as_map_mut() {
        for (key, change) in changes {
            if change.is_null() {
                map.remove(key.as_str());
            } else {
                merge(map.entry(key.as_str().into()).or_default(), change);
            }
        }
    }
}
