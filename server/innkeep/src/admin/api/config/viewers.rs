//! What a viewer may see of a zone file: only what the schema knows to be no secret.

use std::sync::LazyLock;

use innkeep_core::config::{Origin, SecretName, ZoneConfig};
use serde_json::Value;

use crate::admin::error::FileFault;

pub(super) static SCHEMA: LazyLock<Value> = LazyLock::new(|| schemars::schema_for!(ZoneConfig).to_value());

/// Causes that repeat keys and names, but no values.
const PLAIN_CAUSES: [&str; 2] = ["unknown key", "there is no extension"];

pub(super) fn values(written: &Value) -> Option<Value> {
    visible(&SCHEMA, &SCHEMA, written)
}

pub(super) fn fault(fault: FileFault) -> FileFault {
    if PLAIN_CAUSES.iter().any(|start| fault.cause.starts_with(start)) {
        return fault;
    }
    // Below `settings`, even the keys are the script's own.
    let field =
        fault.field.map(|field| field.split_inclusive("settings").next().unwrap_or_default().to_owned());
    FileFault { field, cause: "this is not valid; operators can see why".into(), ..fault }
}

/// Text that is refused where a variable's name or a bare address belongs may be the key itself.
fn is_misplaced_key(key: &str, value: &Value) -> bool {
    value.as_str().is_some_and(|text| match key {
        "key_env" | "jwt_key_env" => SecretName::try_from(text.to_owned()).is_err(),
        "url" => Origin::try_from(text.to_owned()).is_err(),
        _ => false,
    })
}

/// Leaves out `writeOnly` keys and free-form tables, and also unknown keys and values of the wrong kind,
/// either of which may be a misplaced password.
fn visible(root: &Value, schema: &Value, value: &Value) -> Option<Value> {
    if schema["writeOnly"] == true {
        return None;
    }
    if let Some(reference) = schema["$ref"].as_str() {
        return visible(root, root.pointer(reference.strip_prefix('#')?)?, value);
    }
    if let Some(choices) = schema["anyOf"].as_array().or(schema["oneOf"].as_array()) {
        return choices.iter().find_map(|choice| visible(root, choice, value));
    }
    let allows = |kind: &str| {
        schema["type"] == kind || schema["type"].as_array().is_some_and(|all| all.contains(&kind.into()))
    };
    let is_plain = match value {
        Value::Object(table) => {
            let (named, others) = (&schema["properties"], &schema["additionalProperties"]);
            let seen = table.iter().filter(|(key, value)| !is_misplaced_key(key, value)).filter_map(
                |(key, value)| Some((key, visible(root, named.get(key).unwrap_or(others), value)?)),
            );
            return (named.is_object() || others.is_object()).then(|| seen.collect());
        }
        Value::Array(items) if allows("array") => {
            return items.iter().map(|item| visible(root, &schema["items"], item)).collect();
        }
        Value::String(_) => {
            allows("string") && schema["enum"].as_array().is_none_or(|all| all.contains(value))
        }
        Value::Number(_) => allows("integer") || allows("number"),
        Value::Bool(_) => allows("boolean"),
        _ => false,
    };
    is_plain.then(|| value.clone())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_write_only_key_is_left_out_at_any_depth() {
        #[derive(schemars::JsonSchema)]
        #[expect(dead_code)]
        struct Door {
            seats: u32,
            #[schemars(extend("writeOnly" = true))]
            password: Option<String>,
        }
        let schema = schemars::schema_for!(std::collections::BTreeMap<String, Door>).to_value();
        let written = json!({ "front": { "seats": 2, "password": "open sesame" } });
        assert_eq!(visible(&schema, &schema, &written), Some(json!({ "front": { "seats": 2 } })));
    }
}
