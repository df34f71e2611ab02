//! HTTP in both directions, with no network: calling `web_` handlers, and standing in for other servers.

use std::net::{IpAddr, Ipv4Addr};
use std::time::Duration;

use axum::body::to_bytes;
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, HeaderName, HeaderValue, Request};
use futures_util::FutureExt;
use innkeep_core::api::{MAX_BODY_BYTES, Type};
use innkeep_core::refusal::quoted;
use innkeep_core::room::{Call, Question};
use innkeep_core::value::Value;
use innkeep_script::testing::{Kind, Thing};
use url::form_urlencoded;

use super::logins::{ADDRESS, address};
use super::test::TEST;
use super::{DONE, Entry, MAP, NOTHING, Outcome, TEXT, fields, function, option, param, text};
use crate::testing::outside::Rule;
use crate::testing::trial::{Raised, Trial};
use crate::web;

const MAX_DELAY_SECONDS: f64 = 3600.0;
const REQUEST: Type = Type::Record(&[
    option("method", &Type::Text),
    option("query", &Type::Map),
    option("headers", &Type::Map),
    option("json", &Type::Data),
    option("body", &Type::Data),
    option("key", &Type::Boolean),
    ADDRESS,
]);
const RESPONSE: Type = Type::Record(&[
    option("status", &Type::Integer),
    option("headers", &Type::Map),
    option("json", &Type::Data),
    option("body", &Type::Data),
    option("error", &Type::Text),
    option("seconds", &Type::Number),
]);

pub(super) const CALLS: &[Entry] = &[
    function(
        (TEST, "web"),
        &[param("name", TEXT), param("request", Kind::Plain(Type::Optional(&REQUEST)))],
        MAP,
        "Calls `web_NAME` with any of `method`, `query`, `headers`, `json`, `body` and `address`, and with the \
         zone's key unless `key` is false. Gives `{status, headers, body, json?}`, also if it is refused.",
        call_handler,
    ),
    function(
        (TEST, "answer_http"),
        &[param("url", TEXT), param("response", Kind::Plain(Type::Optional(&RESPONSE)))],
        NOTHING,
        "From now on, answers the scripts' requests whose address begins with `url`: with any of `status` (200), \
         `headers`, `json` and `body`, or with an `error`, after `seconds` (0). The latest that fits counts.",
        |trial, _, args| {
            let seconds = Some(args[1].get("seconds").as_f64().unwrap_or_default());
            let seconds = seconds.filter(|seconds| (0.0..=MAX_DELAY_SECONDS).contains(seconds));
            let delay =
                Duration::from_secs_f64(seconds.ok_or("`seconds` must be from 0 to an hour's worth")?);
            let rule = Rule { start: text(&args[0]).into(), answer: answer(&args[1])?, delay };
            trial.outside().rules.push(rule);
            DONE
        },
    ),
    function(
        (TEST, "http_requests"),
        &[],
        Kind::Plain(Type::List(&Type::Map)),
        "Takes the scripts' unread requests, each `{method, url, headers}` with its `json`, `form` or `body`, and \
         without the host's key. The last 1,000 are kept.",
        |trial, _, _| Ok(Value::from_iter(trial.game()?.outside.unread.drain(..)).into()),
    ),
];

fn call_handler(trial: &mut Trial, _: Option<Thing>, args: &[Value]) -> Outcome {
    let (name, given) = (text(&args[0]).into(), &args[1]);
    let (headers, body) = content(given)?;
    let mut query = form_urlencoded::Serializer::new(String::new());
    for (key, value) in fields(given.get("query")) {
        query.append_pair(key, &as_text(&value));
    }
    let method = given.get("method").as_str().unwrap_or(if body.is_empty() { "GET" } else { "POST" });
    let request = Request::builder().method(&*method.to_uppercase()).uri(format!("/?{}", query.finish()));
    let (mut head, ()) = request.body(()).map_err(|error| error.to_string())?.into_parts();
    head.headers = headers;
    let from = address(given)?.unwrap_or(IpAddr::V4(Ipv4Addr::LOCALHOST));
    let has_key = *given.get("key") != Value::Bool(false);

    let game = trial.game()?;
    let request = web::read_request(&head, body, from).map_err(Raised::Refused);
    let outcome = match request.and_then(|request| game.ask(Question::Web { name, request, has_key })) {
        Ok(result) => Ok(result),
        Err(Raised::Refused(refusal)) => Err(refusal),
        Err(other) => return Err(other),
    };
    let (head, body) = web::write_response(outcome).into_parts();
    let body = to_bytes(body, usize::MAX).now_or_never().and_then(Result::ok).expect("it is all in memory");
    let status = ("status", u32::from(head.status.as_u16()).into());
    Ok(web::message(&head.headers, body.into()).with([status]).into())
}

/// What the script's handler is to get.
fn answer(given: &Value) -> Result<Value, String> {
    if let Some(error) = given.get("error").as_str() {
        return Ok(Call::failure(error, "the test has it so"));
    }
    let (status, (headers, body)) = (given.get("status").as_i64().unwrap_or(200), content(given)?);
    if !(200..=599).contains(&status) {
        return Err("`status` is from 200 to 599".into());
    }
    Ok(web::message(&headers, body).with([("ok", (status < 300).into()), ("status", status.into())]))
}

/// The headers and the body of a request or a response.
fn content(given: &Value) -> Result<(HeaderMap, Vec<u8>), String> {
    let mut headers = HeaderMap::new();
    let body = match (given.get("json"), given.get("body")) {
        (Value::Null, Value::Null) => Vec::new(),
        (Value::Null, Value::Text(text)) => text.as_bytes().to_vec(),
        (Value::Null, Value::Bytes(bytes)) => bytes.clone(),
        (json, Value::Null) => {
            headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
            serde_json::to_vec(json).map_err(|error| error.to_string())?
        }
        _ => return Err("give either `json`, or a `body` of text or bytes".into()),
    };
    if body.len() > MAX_BODY_BYTES {
        return Err(format!("a body has {MAX_BODY_BYTES} bytes at most"));
    }
    for (name, value) in fields(given.get("headers")) {
        let header = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(as_text(&value)).ok());
        let (name, value) = header.ok_or_else(|| format!("HTTP cannot carry the header {}", quoted(name)))?;
        headers.insert(name, value);
    }
    Ok((headers, body))
}

fn as_text(value: &Value) -> String {
    let value = value.as_i64().map_or_else(|| value.clone(), Value::Int);
    value.as_str().map_or_else(|| serde_json::to_string(&value).unwrap_or_default(), Into::into)
}
