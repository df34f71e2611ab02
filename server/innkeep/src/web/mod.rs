//! HTTP between scripts and the outside, in both directions.

mod fetch;
mod routes;

use axum::http::HeaderMap;
pub use fetch::Fetcher;
use innkeep_core::config::SecretName;
use innkeep_core::value::{Map, Value};
pub use routes::{read_request, router, write_response};

/// `None` also if it is empty. A key that was pasted or read from a file often has a line end behind it.
pub fn secret(variable: &SecretName) -> Option<String> {
    Some(std::env::var(&**variable).ok()?.trim().to_owned()).filter(|key| !key.is_empty())
}

/// What a script gets of a request's or a response's headers and body. It has `json` if the body is that.
pub fn message(headers: &HeaderMap, body: Vec<u8>) -> Value {
    let joined = |name| {
        let values: Vec<_> =
            headers.get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes())).collect();
        values.join(", ").as_str().into()
    };
    let headers: Map = headers.keys().map(|name| (name.as_str().into(), joined(name))).collect();
    let mut json = serde_json::from_slice::<Value>(&body).unwrap_or_default();
    json.drop_nulls();
    let body = String::from_utf8(body)
        .map_or_else(|raw| Value::Bytes(raw.into_bytes()), |text| Value::Text(text.into()));
    Value::map([("headers", Value::Map(headers)), ("body", body), ("json", json)])
}
