//! Writes the manual's tables of keys from the JSON Schema of the types that read those keys.

use schemars::{JsonSchema, schema_for};
use serde_json::Value;

/// Replaces what stands between `<!-- keys: NAME -->` and the next `<!-- end -->` with the keys of `T`.
pub(super) fn fill<T: JsonSchema>(page: &str, name: &str) -> String {
    const END: &str = "<!-- end -->";
    let start = format!("<!-- keys: {name} -->");
    let (before, rest) = page.split_once(&start).unwrap_or_else(|| panic!("the page has no {start}"));
    let (_, after) = rest.split_once(END).unwrap_or_else(|| panic!("{start} has no {END}"));
    format!("{before}{start}\n\n{}\n{END}{after}", table::<T>())
}

fn table<T: JsonSchema>() -> String {
    let schema = schema_for!(T);
    let mut table = "| Key | Value | Default | Meaning |\n|---|---|---|---|\n".to_owned();
    for (key, of) in schema.get("properties").and_then(Value::as_object).expect("a struct has properties") {
        let meaning = of["description"].as_str().unwrap_or_else(|| panic!("`{key}` needs a doc comment"));
        let meaning =
            meaning.replace('\n', " ") + if of["x-restart"] == true { " Takes a restart." } else { "" };
        table += &format!("| `{key}` | {} | {} | {meaning} |\n", kind(of), default(of));
    }
    table
}

fn kind(schema: &Value) -> String {
    // An optional key lists null last, and TOML has no null.
    if let Some(first) = schema["anyOf"].get(0) {
        return kind(first);
    }
    if let Some(choices) = schema["enum"].as_array() {
        return choices.iter().map(|choice| format!("`{choice}`")).collect::<Vec<_>>().join(", ");
    }
    match schema["type"].as_str().or(schema["type"][0].as_str()) {
        Some("integer" | "number") => format!("{} to {}", schema["minimum"], schema["maximum"]),
        Some("boolean") => "`true`, `false`".into(),
        Some("string") if schema["format"] == "name" => "name".into(),
        Some("string") => "text".into(),
        Some("array") => format!("list of {}", kind(&schema["items"])),
        _ => "table".into(),
    }
}

fn default(schema: &Value) -> String {
    match &schema["default"] {
        Value::Null | Value::Object(_) => String::new(),
        value => format!("`{value}`"),
    }
}
