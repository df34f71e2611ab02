//! Makes a script's request. Redirects are followed here, so that each is held to the zone's list of hosts.

use std::sync::{Arc, LazyLock};
use std::time::Instant;

use axum::http::header::{CONTENT_TYPE, LOCATION};
use axum::http::{HeaderName, HeaderValue, Request, Response};
use innkeep_core::api::MAX_BODY_BYTES;
use innkeep_core::config::{HostConfig, KeyPlace, ZoneConfig};
use innkeep_core::room::Call;
use innkeep_core::value::Value;
use tokio::sync::Semaphore;
use tokio::task::spawn_blocking;
use ureq::{Agent, Body, Error};
use url::{Url, form_urlencoded};

use super::{message, secret};

const MAX_UNDER_WAY: usize = 64;
const MAX_WAITING: usize = 1024;
const MAX_WAITING_BYTES: usize = 64 << 20;
const MAX_REDIRECTS: usize = 5;

static AGENT: LazyLock<Agent> = LazyLock::new(|| {
    let config = Agent::config_builder().max_redirects(0).http_status_as_error(false).proxy(None);
    config.user_agent(concat!("innkeep/", env!("CARGO_PKG_VERSION"))).build().into()
});

/// One zone's requests.
pub struct Fetcher {
    places: Arc<Semaphore>,
    turns: Arc<Semaphore>,
}

impl Default for Fetcher {
    fn default() -> Self {
        Self {
            places: Semaphore::new(MAX_UNDER_WAY + MAX_WAITING).into(),
            turns: Semaphore::new(MAX_UNDER_WAY).into(),
        }
    }
}

impl Fetcher {
    /// Gives what the script's handler is to get. `request` is as `http.request` has checked it.
    pub fn fetch(&self, config: Arc<ZoneConfig>, request: Value) -> impl Future<Output = Value> + use<> {
        // A large one takes the places of several.
        let size = request.size().div_ceil(MAX_WAITING_BYTES / MAX_WAITING) as u32;
        let (place, turns) = (self.places.clone().try_acquire_many_owned(size), self.turns.clone());
        async move {
            let Ok(_place) = place else {
                return Call::failure("rate_limited", "the zone has too many requests waiting");
            };
            let _turn = turns.acquire().await;
            let outcome = spawn_blocking(move || follow(&config, request)).await;
            outcome.map_or_else(|_| Call::interrupted(), |outcome| outcome.unwrap_or_else(|failure| failure))
        }
    }
}

fn follow(config: &ZoneConfig, mut request: Value) -> Result<Value, Value> {
    let unlisted = || Call::failure("denied", "the request led to a host that the zone does not list");
    let mut url = Url::parse(request.get("url").as_str().unwrap_or_default()).map_err(|_| unlisted())?;
    let deadline = Instant::now() + config.host(&url).ok_or_else(unlisted)?.timeout_ms.as_millis();
    for _ in 0..=MAX_REDIRECTS {
        let outgoing = build(&request, url.clone(), config.host(&url).ok_or_else(unlisted)?)?;
        let time_left = deadline.saturating_duration_since(Instant::now());
        let response = AGENT
            .run(AGENT.configure_request(outgoing).timeout_global(Some(time_left)).build())
            .map_err(failure)?;
        let (status, location) = (response.status().as_u16(), response.headers().get(LOCATION));
        let Some(location) = location.filter(|_| matches!(status, 301..=303 | 307 | 308)) else {
            return read(response);
        };
        let next = url.join(&String::from_utf8_lossy(location.as_bytes())).map_err(|_| unlisted())?;
        if next.origin() != url.origin() {
            request = request.with([("headers", Value::Null)]);
        }
        let method = request.get("method").as_str();
        if status == 303 && method != Some("HEAD") || status < 303 && method == Some("POST") {
            request = request
                .with(["json", "form", "body"].map(|key| (key, Value::Null)))
                .with([("method", "GET".into())]);
        }
        url = next;
    }
    Err(Call::failure("denied", &format!("there were more than {MAX_REDIRECTS} redirects")))
}

fn pairs(map: &Value) -> impl Iterator<Item = (&str, &str)> {
    let entries = if let Value::Map(map) = map { Some(map) } else { None };
    entries.into_iter().flatten().filter_map(|(key, value)| Some((key.as_str(), value.as_str()?)))
}

/// With the host's key in its place.
fn build(request: &Value, mut url: Url, host: &HostConfig) -> Result<Request<Vec<u8>>, Value> {
    let (mut json, mut form) = (request.get("json").clone(), request.get("form").clone());
    let no_key = |cause: &str| Call::failure("no_key", cause);
    let mut key_header = None;
    if let Some(variable) = &host.key_env {
        let key = secret(variable).ok_or_else(|| no_key(&format!("{} is not set", &**variable)))?;
        let name = host.key_name.as_deref().unwrap_or(if host.key_in == KeyPlace::Header {
            "Authorization"
        } else {
            "key"
        });
        let is_bearer = host.key_in == KeyPlace::Header && name.eq_ignore_ascii_case("authorization");
        let key =
            format!("{}{key}", host.key_prefix.as_deref().unwrap_or(if is_bearer { "Bearer " } else { "" }));
        match host.key_in {
            KeyPlace::Header => key_header = Some((name, key)),
            KeyPlace::Query => drop(url.query_pairs_mut().append_pair(name, &key)),
            KeyPlace::Body => {
                [json, form] = [json, form].map(|body| body.with([(name, key.as_str().into())]))
            }
        }
    }
    let (content_type, body) = match (request.get("body"), json.is_null(), form.is_null()) {
        (_, false, _) => (Some("application/json"), serde_json::to_vec(&json).unwrap_or_default()),
        (_, _, false) => {
            let encoded = form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs(&form)).finish();
            (Some("application/x-www-form-urlencoded"), encoded.into_bytes())
        }
        (Value::Text(text), ..) => (Some("text/plain; charset=utf-8"), text.as_bytes().to_vec()),
        (Value::Bytes(bytes), ..) => (Some("application/octet-stream"), bytes.clone()),
        _ => (None, Vec::new()),
    };
    url.set_fragment(None);
    let outgoing =
        Request::builder().method(request.get("method").as_str().unwrap_or_default()).uri(url.as_str());
    let mut outgoing =
        outgoing.body(body).map_err(|_| Call::failure("unreachable", "that address cannot be requested"))?;
    let all = content_type
        .map(|value| (CONTENT_TYPE.as_str(), value))
        .into_iter()
        .chain(pairs(request.get("headers")));
    for (name, value) in all.chain(key_header.as_ref().map(|(name, key)| (*name, key.as_str()))) {
        let header = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
        let (name, value) =
            header.ok_or_else(|| no_key("the host's key, or its key_name, does not fit in a header"))?;
        outgoing.headers_mut().insert(name, value);
    }
    Ok(outgoing)
}

fn read(mut response: Response<Body>) -> Result<Value, Value> {
    // The reader may refuse a body of just its limit, so it is given one byte more.
    let body =
        response.body_mut().with_config().limit(MAX_BODY_BYTES as u64 + 1).read_to_vec().map_err(failure)?;
    if body.len() > MAX_BODY_BYTES {
        return Err(failure(Error::BodyExceedsLimit(MAX_BODY_BYTES as u64)));
    }
    let status = response.status();
    Ok(message(response.headers(), body)
        .with([("ok", status.is_success().into()), ("status", u32::from(status.as_u16()).into())]))
}

/// Of the library's own words, only those are passed on that cannot hold the address, which may have the key.
fn failure(error: Error) -> Value {
    match error {
        Error::Timeout(_) => Call::failure("timeout", "no whole answer came within timeout_ms"),
        Error::BodyExceedsLimit(_) => {
            Call::failure("too_large", &format!("the body is over {MAX_BODY_BYTES} bytes"))
        }
        Error::Io(_) | Error::Rustls(_) | Error::HostNotFound | Error::ConnectionFailed => {
            Call::failure("unreachable", &error.to_string())
        }
        _ => Call::failure("unreachable", "the other side did not answer in HTTP"),
    }
}
