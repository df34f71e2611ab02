//! TOML values as JSON, and JSON values as TOML text.

use serde_json::Value as Json;
use toml_edit::{Datetime, Document, Item, Key, Table, TomlError, Value};

/// In the file's order. Dates, and floats that JSON lacks, become their text.
pub fn values_of(text: &str) -> Result<Json, TomlError> {
    Ok(of_table(Document::parse(text)?.as_table()))
}

fn of_table(table: &Table) -> Json {
    let of_item = |item: &Item| match item {
        Item::None => Json::Null,
        Item::Value(value) => of_value(value),
        Item::Table(table) => of_table(table),
        Item::ArrayOfTables(tables) => tables.iter().map(of_table).collect(),
    };
    table.iter().map(|(key, item)| (key, of_item(item))).collect()
}

fn of_value(value: &Value) -> Json {
    match value {
        Value::String(text) => text.value().as_str().into(),
        Value::Integer(number) => (*number.value()).into(),
        Value::Float(number) if number.value().is_finite() => (*number.value()).into(),
        Value::Float(number) => number.value().to_string().to_lowercase().into(),
        Value::Boolean(flag) => (*flag.value()).into(),
        Value::Datetime(date) => date.value().to_string().into(),
        Value::Array(items) => items.iter().map(of_value).collect(),
        Value::InlineTable(table) => table.iter().map(|(key, value)| (key, of_value(value))).collect(),
    }
}

/// An item of a list goes by its index.
pub(super) fn at<'a>(values: &'a Json, path: &[String]) -> Option<&'a Json> {
    path.iter().try_fold(values, |value, key| match value {
        Json::Array(items) => items.get(key.parse::<usize>().ok()?),
        _ => value.get(key),
    })
}

/// The size of the paths of `value` and of all in it. `own` is that of its own.
pub(super) fn path_bytes(value: &Json, own: usize) -> usize {
    let below = |key: &str, value| path_bytes(value, own + size_of::<String>() + key.len());
    own + match value {
        Json::Array(items) => items.iter().map(|item| below("", item)).sum(),
        Json::Object(table) => table.iter().map(|(key, value)| below(key, value)).sum(),
        _ => 0,
    }
}

/// JavaScript cannot tell 5 from 5.0, so neither does this.
pub(super) fn is_same(a: &Json, b: &Json) -> bool {
    match (a, b) {
        (Json::Number(a), Json::Number(b)) if a.is_f64() || b.is_f64() => a.as_f64() == b.as_f64(),
        (Json::Array(a), Json::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b)),
        (Json::Object(a), Json::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| is_same(a, b)))
        }
        _ => a == b,
    }
}

/// Refuses what TOML cannot hold.
pub(super) fn check(value: &Json, depth_left: usize) -> Result<(), String> {
    let inside = |value| check(value, depth_left.checked_sub(1).ok_or("this is nested too deeply")?);
    match value {
        Json::Number(number) if number.is_u64() && !number.is_i64() => Err("this number is too large".into()),
        Json::Array(items) if items.contains(&Json::Null) => Err("a list in TOML cannot hold null".into()),
        Json::Array(items) => items.iter().try_for_each(inside),
        Json::Object(table) => table.values().try_for_each(inside),
        _ => Ok(()),
    }
}

/// `old` is the text of the value that this one replaces.
pub(super) fn spell(value: &Json, old: Option<&str>) -> String {
    match (value, old.and_then(|old| old.parse().ok())) {
        (Json::String(text), Some(Value::Datetime(_))) if is_date(text) => text.clone(),
        (Json::String(text), _) => Value::from(text).to_string(),
        (Json::Number(number), old) => match number.as_i64() {
            Some(whole) if !matches!(old, Some(Value::Float(_))) || whole.unsigned_abs() > 1 << 53 => {
                whole.to_string()
            }
            _ => Value::from(number.as_f64().unwrap_or_default()).to_string(),
        },
        (Json::Array(items), _) => {
            format!("[{}]", items.iter().map(|item| spell(item, None)).collect::<Vec<_>>().join(", "))
        }
        (Json::Object(_), _) => match pairs(value).collect::<Vec<_>>().join(", ") {
            pairs if pairs.is_empty() => "{}".into(),
            pairs => format!("{{ {pairs} }}"),
        },
        (Json::Bool(_) | Json::Null, _) => value.to_string(),
    }
}

fn is_date(text: &str) -> bool {
    text.parse::<Datetime>().is_ok_and(|date| date.to_string() == text)
}

/// `key = value` for each key of a table.
pub(super) fn pairs(table: &Json) -> impl Iterator<Item = String> {
    let present = table.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    present.map(|(key, value)| format!("{} = {}", spell_key(key), spell(value, None)))
}

pub(super) fn spell_key(key: &str) -> String {
    Key::new(key).display_repr().into_owned()
}

pub(super) fn spell_path(path: &[String]) -> String {
    path.iter().map(|key| spell_key(key)).collect::<Vec<_>>().join(".")
}

/// A line for each key of a table.
pub fn spell_table(table: &Json) -> String {
    pairs(table).map(|pair| pair + "\n").collect()
}
