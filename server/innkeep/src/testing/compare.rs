//! Finding where two values differ, and showing them.

use std::collections::BTreeSet;

use innkeep_core::value::{Step, Value};

const MAX_SHOWN_BYTES: usize = 400;

/// How a test's language sees lists.
#[derive(Clone, Copy, PartialEq)]
pub enum Lists {
    /// They count from 1, and an empty one is spelled as an empty map is.
    Lua,
    Rhai,
}

pub fn show(value: &Value) -> String {
    let json =
        if value.is_null() { "nothing".into() } else { serde_json::to_string(value).unwrap_or_default() };
    match json.floor_char_boundary(MAX_SHOWN_BYTES) {
        end if end < json.len() => format!("{}…", &json[..end]),
        _ => json,
    }
}

/// Both values and the first place at which they differ, unless they are equal. 2 equals 2.0.
pub fn mismatch(actual: &Value, expected: &Value, lists: Lists) -> Option<String> {
    let (path, actual_part, expected_part) = first_difference(actual, expected, lists)?;
    let mut words = format!("\n  actual:   {}\n  expected: {}", show(actual), show(expected));
    if !path.is_empty() {
        let path = path.trim_start_matches('.');
        words += &format!("\n  at {path}: {}, expected {}", show(actual_part), show(expected_part));
    }
    Some(words)
}

fn first_difference<'a>(a: &'a Value, b: &'a Value, lists: Lists) -> Option<(String, &'a Value, &'a Value)> {
    let below =
        |step: Step, a, b| first_difference(a, b, lists).map(|(path, a, b)| (format!("{step}{path}"), a, b));
    match (a, b) {
        (Value::Map(first), Value::Map(second)) => BTreeSet::from_iter(first.keys().chain(second.keys()))
            .into_iter()
            .find_map(|key| below(Step::Key(key.clone()), a.get(key), b.get(key))),
        (Value::List(first), Value::List(second)) => {
            let item = |items: &'a [Value], at| items.get(at).unwrap_or(&Value::Null);
            let step = |at| Step::Index(at as i64 + i64::from(lists == Lists::Lua));
            (0..first.len().max(second.len()))
                .find_map(|at| below(step(at), item(first, at), item(second, at)))
                .or_else(|| (first.len() != second.len()).then(|| (String::new(), a, b)))
        }
        (Value::List(items), Value::Map(map)) | (Value::Map(map), Value::List(items))
            if lists == Lists::Lua && items.is_empty() && map.is_empty() =>
        {
            None
        }
        _ => (!a.is_alike(b)).then(|| (String::new(), a, b)),
    }
}
