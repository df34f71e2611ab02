//! JSON for `parse_json` and `to_json`. Rhai's own run the text as a script, and write escapes that JSON lacks.

use rhai::{Dynamic, FnPtr};
use serde::{Serialize, Serializer};
use serde_json::Value as Json;

use super::handles;
use super::running::Outcome;

/// About what one item takes while it is read.
const ITEM_BYTES: usize = 100;

pub(super) fn bytes_to_parse(text: &str) -> usize {
    2 * text.len() + text.matches([',', '[', '{']).count() * ITEM_BYTES
}

pub(super) fn parse(text: &str) -> Outcome {
    serde_json::from_str(text).map(import).map_err(|error| format!("parse_json: {error}").into())
}

fn import(json: Json) -> Dynamic {
    match json {
        Json::Null => Dynamic::UNIT,
        Json::Bool(flag) => flag.into(),
        Json::Number(number) if let Some(whole) = number.as_i64() => whole.into(),
        Json::Number(number) => number.as_f64().unwrap_or_default().into(),
        Json::String(text) => text.into(),
        Json::Array(items) => Dynamic::from_array(items.into_iter().map(import).collect()),
        Json::Object(map) => {
            Dynamic::from_map(map.into_iter().map(|(key, item)| (key.into(), import(item))).collect())
        }
    }
}

/// The caller has bounded its depth.
pub(super) fn write(value: &Dynamic) -> Outcome {
    serde_json::to_string(&Written(value)).map(Into::into).map_err(|error| format!("to_json: {error}").into())
}

struct Written<'a>(&'a Dynamic);

impl Serialize for Written<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            value if value.is_unit() => out.serialize_unit(),
            value if let Ok(flag) = value.as_bool() => out.serialize_bool(flag),
            value if let Ok(number) = value.as_int() => out.serialize_i64(number),
            value if let Ok(number) = value.as_float() => out.serialize_f64(number),
            value if let Ok(bytes) = value.as_blob_ref() => out.collect_seq(bytes.iter()),
            value if let Ok(items) = value.as_array_ref() => out.collect_seq(items.iter().map(Written)),
            value if let Ok(map) = value.as_map_ref() => {
                out.collect_map(map.iter().map(|(key, item)| (key.as_str(), Written(item))))
            }
            value if let Some(function) = value.read_lock::<FnPtr>() => out.serialize_str(function.fn_name()),
            value if let Some(handle) = handles::unwrap(value) => out.collect_str(&handle),
            value => out.collect_str(value),
        }
    }
}
