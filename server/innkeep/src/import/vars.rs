//! A room's variables.

use std::collections::{BTreeMap, HashSet};

use innkeep_core::config::RoomConfig;
use innkeep_core::refusal::quoted;
use innkeep_core::value::Value;

use super::element::Element;

const MAX_DEPTH: usize = 32;

pub fn convert(list: Element, config: &mut RoomConfig) {
    let (mut shown, mut hidden, mut names) = (BTreeMap::new(), BTreeMap::new(), HashSet::new());
    for variable in list.items("variable") {
        let Some(name) = variable.child("name").text() else {
            variable.dismiss("has no name, and is left out");
            continue;
        };
        if !names.insert(name.clone()) {
            variable.fault(format!("the room has a variable {} already; keep one of them", quoted(&name)));
        }
        let is = |tag| variable.child(tag).flag().unwrap_or(false);
        let (is_hidden, is_global) = (is("isHidden"), is("isGlobal"));
        if is_hidden {
            variable.remark(format!("{} is hidden, so it is in the room's `settings` now", quoted(&name)));
        } else if is_global {
            config.public_vars.push(name.clone());
        }
        if is("isPrivate") && !is_hidden {
            let hint = "members can change any var, unless `client_vars = false` or `on_set` refuses";
            variable.child("isPrivate").remark(format!("has no counterpart; {hint}"));
        }
        if is("isStorable") {
            variable.child("isStorable").remark("has no counterpart; a `persistent` room keeps all its vars");
        }
        // A variable of the file has no owner whose leaving could take it away.
        variable.child("isPersistent").skip();
        let place = if is_hidden { &mut hidden } else { &mut shown };
        place.extend(value_of(variable, &name).map(|value| (name, value)));
    }
    let to_map =
        |values: BTreeMap<String, Value>| Value::map(values.iter().map(|(name, it)| (&**name, it.clone())));
    (config.vars.0, config.settings.0) = (to_map(shown), to_map(hidden));
}

fn value_of(variable: Element, name: &str) -> Option<Value> {
    let (kind, given) = (variable.child("type"), variable.child("value"));
    let kind_name = kind.text().map_or("STRING".into(), |text| text.to_ascii_uppercase());
    let left_out = |why| variable.remark(format!("{} is left out: {why}", quoted(name)));
    let value = match (&*kind_name, given.text()) {
        ("STRING", _) => Ok(given.exact_text().as_str().into()),
        ("NULL", _) | (_, None) => Ok(Value::Null),
        ("BOOL", _) => Ok(given.flag()?.into()),
        ("INT", _) => from_json(&given.whole()?.to_string()),
        ("DOUBLE", Some(text)) => match text.parse() {
            Ok(number) if f64::is_finite(number) => Ok(Value::Float(number)),
            _ => Err(format!("expected a number such as 2.5, not {}", quoted(&text))),
        },
        ("OBJECT" | "ARRAY", Some(text)) => from_json(&text),
        _ => {
            kind.fault(format!(
                "expected NULL, BOOL, INT, DOUBLE, STRING, OBJECT or ARRAY, not {}",
                quoted(&kind_name)
            ));
            return None;
        }
    };
    let value = value.map_err(|cause| given.fault(cause)).ok()?;
    misfit(&value, MAX_DEPTH).map(left_out).is_none().then_some(value)
}

fn from_json(text: &str) -> Result<Value, String> {
    let mut value: Value = serde_json::from_str(text)
        .map_err(|cause| format!("this is no JSON value that a var can hold: {cause}"))?;
    value.drop_nulls();
    Ok(value)
}

/// Why a zone file cannot hold it.
fn misfit(value: &Value, depth_left: usize) -> Option<&'static str> {
    match value {
        Value::Null => Some("a zone file cannot hold null"),
        Value::List(_) | Value::Map(_) if depth_left == 0 => Some("it is nested too deeply"),
        Value::List(items) => items.iter().find_map(|item| misfit(item, depth_left - 1)),
        Value::Map(map) => map.values().find_map(|item| misfit(item, depth_left - 1)),
        _ => None,
    }
}
