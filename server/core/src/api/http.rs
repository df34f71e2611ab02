//! `http`: requests to the zone's listed hosts, and answers of a `web_` handler that are not JSON.

use url::Url;

use super::Handler;
use super::calls::{DEFER, HANDLER, KEPT, options, start};
use super::lobby::{MAP, TEXT};
use super::signature::{Function, Owner, Type, param};
use crate::refusal::quoted;
use crate::room::Call;
use crate::value::Value;

pub const MAX_BODY_BYTES: usize = 1 << 20;
/// The one key of the map that `http.response` gives.
pub const RESPONSE_KEY: &str = "$response";

const MAX_URL_BYTES: usize = 16 << 10;
const MAX_HEADER_BYTES: usize = 32 << 10;
const METHODS: [&str; 6] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD"];
/// They say where a request goes and how it is framed, which is for the server to say.
const OWN_HEADERS: [&str; 6] =
    ["host", "content-length", "transfer-encoding", "connection", "upgrade", "expect"];

const HTTP: &[Owner] = &[Owner::Module("http")];

pub(super) const FUNCTIONS: &[Function] = &[
    Function {
        owners: HTTP,
        name: "request",
        params: &[
            param(
                "options",
                Type::Record(&[
                    param("url", Type::Text),
                    param("method", TEXT),
                    param("query", MAP),
                    param("headers", MAP),
                    param("json", Type::Data),
                    param("form", MAP),
                    param("body", Type::Data),
                    DEFER,
                ]),
            ),
            HANDLER,
            KEPT,
        ],
        returns: Type::Nothing,
        doc: "Sends a request to one of the zone's `hosts` once this handler has returned. The global function of that \
              name is called with the room, the response and `data`.",
        run: |handler, _, args| {
            let request = checked(handler, options(&mut args[0])?)?;
            start(handler, Call::Http, request, &mut args[1..])
        },
    },
    Function {
        owners: HTTP,
        name: "response",
        params: &[param(
            "options",
            Type::Record(&[
                param("status", Type::Optional(&Type::Integer)),
                param("content_type", TEXT),
                param("body", Type::Data),
            ]),
        )],
        returns: Type::Map,
        doc: "For a `web_` handler to return. A `body` of text or bytes goes out as it is, and any other as JSON.",
        run: |_, _, args| {
            let response = options(&mut args[0])?;
            if response.get("status").as_i64().is_some_and(|status| !(200..=599).contains(&status)) {
                return Err("`status` is from 200 to 599".to_owned().into());
            }
            response
                .get("content_type")
                .as_str()
                .map_or(Ok(()), |value| check_header("content-type", value))?;
            Ok(Value::map([(RESPONSE_KEY, response)]))
        },
    },
];

/// With the query in the address, a method, and only text in `headers` and `form`.
fn checked(handler: &Handler, options: Value) -> Result<Value, String> {
    let written = options.get("url").as_str().unwrap_or_default();
    let mut url =
        Url::parse(written).map_err(|cause| format!("{} is no address: {cause}", quoted(written)))?;
    if handler.reach.world.zone.host(&url).is_none() {
        return Err(format!("{} is not on one of the zone file's `hosts`", quoted(written)));
    }
    for (key, value) in texts(&options, "query")? {
        url.query_pairs_mut().append_pair(key, &value);
    }
    let (headers, form) = (texts(&options, "headers")?, texts(&options, "form")?);
    headers.iter().try_for_each(|(name, value)| check_header(name, value))?;
    let bodies =
        ["json", "form", "body"].map(|key| options.get(key)).into_iter().filter(|body| !body.is_null());
    let method = match (options.get("method").as_str(), &Vec::from_iter(bodies)[..]) {
        (_, [_, _, ..]) => return Err("give only one of `json`, `form` and `body`".into()),
        (_, [body]) if body.size() > MAX_BODY_BYTES => {
            return Err(format!("a body has {MAX_BODY_BYTES} bytes at most"));
        }
        (Some(method), bodies) => {
            match METHODS.into_iter().find(|known| known.eq_ignore_ascii_case(method)) {
                Some("GET" | "HEAD") if !bodies.is_empty() => return Err(format!("a {method} has no body")),
                known => known.ok_or_else(|| format!("`method` is one of {}", METHODS.join(", ")))?,
            }
        }
        (None, []) => "GET",
        (None, _) => "POST",
    };
    if !matches!(options.get("body"), Value::Null | Value::Text(_) | Value::Bytes(_)) {
        return Err("`body` is text or bytes; use `json` for anything else".into());
    }
    if url.as_str().len() > MAX_URL_BYTES || options.get("headers").size() > MAX_HEADER_BYTES {
        return Err(format!("an address has {MAX_URL_BYTES} bytes at most, and headers {MAX_HEADER_BYTES}"));
    }
    let as_map = |pairs: Vec<(&str, String)>| {
        Value::map(pairs.into_iter().map(|(key, text)| (key, text.as_str().into())))
    };
    let form = if options.get("form").is_null() { Value::Null } else { as_map(form) };
    let plain = [
        ("url", url.as_str().into()),
        ("method", method.into()),
        ("headers", as_map(headers)),
        ("form", form),
    ];
    Ok(options.clone().with(plain).with([("query", Value::Null)]))
}

fn texts<'a>(options: &'a Value, key: &str) -> Result<Vec<(&'a str, String)>, String> {
    let Value::Map(map) = options.get(key) else { return Ok(Vec::new()) };
    let text = |name: &str, value: &Value| match value {
        Value::Text(text) => Ok(text.to_string()),
        Value::Bool(flag) => Ok(flag.to_string()),
        _ => value.as_f64().map(|number| number.to_string()).ok_or_else(|| {
            format!("{} in `{key}` must be text, a number or a boolean, not {}", quoted(name), value.noun())
        }),
    };
    map.iter().map(|(name, value)| Ok((name.as_str(), text(name, value)?))).collect()
}

fn check_header(name: &str, value: &str) -> Result<(), String> {
    let is_token =
        !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    if !is_token || OWN_HEADERS.iter().any(|own| own.eq_ignore_ascii_case(name)) {
        return Err(format!("a script cannot set the header {}", quoted(name)));
    }
    match value.contains(char::is_control) {
        true => {
            Err(format!("the header {} cannot hold a line break or other control character", quoted(name)))
        }
        false => Ok(()),
    }
}
