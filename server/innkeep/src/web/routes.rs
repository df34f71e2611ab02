//! `/web/ZONE/NAME`: passes a request to the zone script's `web_NAME`.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::to_bytes;
use axum::extract::{ConnectInfo, Path, Request, State};
use axum::http::header::{
    ACCESS_CONTROL_ALLOW_HEADERS, ACCESS_CONTROL_ALLOW_METHODS, ACCESS_CONTROL_ALLOW_ORIGIN, AUTHORIZATION,
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, WWW_AUTHENTICATE, X_CONTENT_TYPE_OPTIONS,
};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use axum::response::{IntoResponse, Json, Response};
use axum::routing::any;
use innkeep_core::api::{MAX_BODY_BYTES, RESPONSE_KEY};
use innkeep_core::community::address::Network;
use innkeep_core::config::ZoneConfig;
use innkeep_core::refusal::{Code, Refusal};
use innkeep_core::room::Question;
use innkeep_core::value::{Text, Value};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use tokio::time::timeout;
use tower::ServiceExt;
use url::form_urlencoded;

use super::{message, secret};
use crate::accounts::Limit;
use crate::bearer;
use crate::zone::{Zone, Zones};

const BODY_TIMEOUT: Duration = Duration::from_secs(30);

/// `files` gets whatever can be no handler, since a public folder may have a `web` of its own.
pub fn router(zones: Zones, files: Router) -> Router {
    Router::new().route("/web/{zone}/{name}", any(serve)).with_state((zones, files))
}

async fn serve(
    State((zones, files)): State<(Zones, Router)>,
    ConnectInfo(address): ConnectInfo<SocketAddr>,
    Path((zone, name)): Path<(String, Text)>,
    request: Request,
) -> Response {
    let Some(zone) = zones.get(&zone).filter(|_| name.chars().all(|c| c.is_alphanumeric() || c == '_'))
    else {
        return files.oneshot(request).await.into_response();
    };
    let mut response = match *request.method() {
        Method::OPTIONS => {
            let allowed =
                [(ACCESS_CONTROL_ALLOW_METHODS, "*"), (ACCESS_CONTROL_ALLOW_HEADERS, "*, authorization")];
            (StatusCode::NO_CONTENT, allowed).into_response()
        }
        _ => write_response(ask(&zone, name, address.ip(), request).await),
    };
    // No cookie counts here, so any page may read what it could have asked for itself.
    let always = [
        (ACCESS_CONTROL_ALLOW_ORIGIN, "*"),
        (CACHE_CONTROL, "no-store"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (CONTENT_SECURITY_POLICY, "sandbox"),
    ];
    response.headers_mut().extend(always.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

fn bears_key(headers: &HeaderMap, config: &ZoneConfig) -> bool {
    let given = bearer::token(headers).filter(|key| !key.is_empty());
    let wanted = config.web.key_env.as_ref().and_then(secret);
    given
        .zip(wanted)
        .is_some_and(|(given, wanted)| Sha256::digest(given)[..].ct_eq(&Sha256::digest(wanted)[..]).into())
}

async fn ask(zone: &Arc<Zone>, name: Text, address: IpAddr, request: Request) -> Result<Value, Refusal> {
    let ((mut head, body), config) = (request.into_parts(), zone.config());
    let has_key = bears_key(&head.headers, &config);
    match has_key {
        true => drop(head.headers.remove(AUTHORIZATION)),
        false => zone.throttle.take(Limit::Web(Network::of(address)), &config)?,
    }
    let body = timeout(BODY_TIMEOUT, to_bytes(body, MAX_BODY_BYTES)).await;
    let body = body
        .map_err(|_| Code::BAD_REQUEST.because(format!("the body did not come within {BODY_TIMEOUT:?}")))?;
    let body =
        body.map_err(|_| Code::TOO_LARGE.because(format!("a body has {MAX_BODY_BYTES} bytes at most")))?;
    let request = read_request(&head, body.into(), address)?;
    zone.ask(Question::Web { name, request, has_key }).await
}

/// What the handler gets.
pub fn read_request(head: &Parts, body: Vec<u8>, address: IpAddr) -> Result<Value, Refusal> {
    let is_json =
        head.headers.get(CONTENT_TYPE).is_some_and(|value| value.as_bytes().starts_with(b"application/json"));
    if let Some(Err(error)) = (is_json && !body.is_empty()).then(|| serde_json::from_slice::<Value>(&body)) {
        return Err(Code::BAD_REQUEST.because(format!("the body is not valid JSON: {error}")));
    }
    let query = form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes());
    Ok(message(&head.headers, body).with([
        ("method", head.method.as_str().into()),
        ("query", Value::Map(query.map(|(key, value)| (key.into(), (*value).into())).collect())),
        ("address", address.to_canonical().to_string().as_str().into()),
    ]))
}

pub fn write_response(outcome: Result<Value, Refusal>) -> Response {
    outcome.map_or_else(refuse, respond)
}

fn respond(result: Value) -> Response {
    let custom = result.get(RESPONSE_KEY);
    let mut response = match custom.get("body") {
        _ if custom.is_null() => return Json(result).into_response(),
        Value::Null => ().into_response(),
        Value::Text(text) => text.to_string().into_response(),
        Value::Bytes(bytes) => bytes.clone().into_response(),
        data => Json(data).into_response(),
    };
    let status = custom.get("status").as_i64().filter(|status| (200..600).contains(status));
    *response.status_mut() =
        status.and_then(|status| StatusCode::from_u16(status as u16).ok()).unwrap_or_default();
    let content_type = custom.get("content_type").as_str().and_then(|text| HeaderValue::try_from(text).ok());
    if let Some(content_type) = content_type {
        response.headers_mut().insert(CONTENT_TYPE, content_type);
    }
    response
}

fn refuse(refusal: Refusal) -> Response {
    let status = match &*refusal.code.0 {
        "not_logged_in" => StatusCode::UNAUTHORIZED,
        "denied" => StatusCode::FORBIDDEN,
        "not_found" => StatusCode::NOT_FOUND,
        "too_large" => StatusCode::PAYLOAD_TOO_LARGE,
        "rate_limited" => StatusCode::TOO_MANY_REQUESTS,
        "script_error" | "store_failed" => StatusCode::INTERNAL_SERVER_ERROR,
        "store_busy" | "shutting_down" | "zone_closed" => StatusCode::SERVICE_UNAVAILABLE,
        _ => StatusCode::BAD_REQUEST,
    };
    let challenge = (status == StatusCode::UNAUTHORIZED).then_some([(WWW_AUTHENTICATE, "Bearer")]);
    (status, challenge, Json(serde_json::json!({ "error": refusal }))).into_response()
}
