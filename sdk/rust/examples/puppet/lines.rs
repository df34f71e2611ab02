//! The puppet's JSON, to and from the SDK's values and events.

use base64::prelude::{BASE64_STANDARD, Engine};
use innkeep_client::{Event, MediaFrame, Value};
use serde_json::{Value as Json, json};

pub fn write(line: Json) {
    println!("{line}");
}

pub fn to_value(json: &Json) -> Value {
    match json {
        Json::Object(map) => match map.get("$bytes").and_then(Json::as_str) {
            Some(text) => Value::Bytes(BASE64_STANDARD.decode(text).expect("bytes are in base64")),
            None => Value::Map(map.iter().map(|(key, item)| (key.into(), to_value(item))).collect()),
        },
        Json::Array(items) => Value::List(items.iter().map(to_value).collect()),
        Json::String(text) => text.as_str().into(),
        Json::Number(number) => number.as_i64().map_or_else(|| number.as_f64().into(), Value::Int),
        Json::Bool(flag) => Value::Bool(*flag),
        Json::Null => Value::Null,
    }
}

pub fn to_json(value: &Value) -> Json {
    match value {
        Value::Bytes(bytes) => json!({ "$bytes": BASE64_STANDARD.encode(bytes) }),
        Value::Map(map) => map.iter().map(|(key, item)| (key.as_str(), to_json(item))).collect(),
        Value::List(items) => items.iter().map(to_json).collect(),
        plain => json!(plain),
    }
}

pub fn write_event(client: &str, event: Event) {
    let write = |mut line: Json| {
        line["client"] = client.into();
        write(line);
    };
    match event {
        Event::Message(it) => write(json!({
            "event": "message", "room": it.room, "name": it.name, "data": to_json(&it.data), "from": it.from,
        })),
        Event::Chat(it) => write(json!({
            "event": "chat", "room": it.room, "from": { "id": it.from.id, "name": it.from.name }, "text": it.text,
        })),
        Event::Left(it) => write(
            json!({ "event": "left", "room": it.room, "reason": format!("{:?}", it.reason).to_lowercase() }),
        ),
        Event::Reconnecting(_) => write(json!({ "event": "drop" })),
        Event::Resumed { missed } => {
            write(json!({ "event": "resume" }));
            if missed {
                write(json!({ "event": "missed" }));
            }
        }
        Event::Error(error) => write(json!({ "event": "error", "code": error.code() })),
        Event::Closed(cause) => {
            write(json!({ "event": "close", "code": cause.as_ref().map(|it| it.code()) }))
        }
        _ => {}
    }
}

pub fn write_frame(client: &str, frame: MediaFrame) {
    write(json!({
        "client": client, "event": "media", "room": frame.room, "stream": frame.stream, "from": frame.from,
        "time": frame.time, "key": frame.key, "data": to_json(&Value::Bytes(frame.data)),
    }));
}
