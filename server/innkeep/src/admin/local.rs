//! How a command reaches the server that holds its data folder.
//!
//! The server leaves its admin address there. The command leaves the hash of a token that it has just
//! made up, and the server takes that token for an owner's: whoever can write there owns the data anyway.

use std::fs;
use std::io::Read;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, bail};
use serde_json::Value;
use ureq::Body;
use ureq::http::Request;

use super::auth::{Fingerprint, new_token};

const ADDRESS_FILE: &str = "admin-address";
/// For one request, and so for a ticket that a killed command has left behind.
const PATIENCE: Duration = Duration::from_secs(30);

/// Where this machine reaches a listener, which may be on the address that stands for all.
pub fn reachable(mut address: SocketAddr) -> SocketAddr {
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() {
            Ipv4Addr::LOCALHOST.into()
        } else {
            Ipv6Addr::LOCALHOST.into()
        });
    }
    address
}

pub(super) fn announce(data: &Path, address: SocketAddr) -> anyhow::Result<()> {
    let address = reachable(address);
    let file = data.join(ADDRESS_FILE);
    fs::write(&file, format!("{address}\n")).with_context(|| format!("cannot write {}", file.display()))
}

pub(super) fn has_ticket(data: &Path, token: &Fingerprint) -> bool {
    let made = fs::metadata(ticket(data, token)).and_then(|ticket| ticket.modified());
    made.is_ok_and(|made| made.elapsed().unwrap_or_else(|ahead| ahead.duration()) < PATIENCE)
}

fn ticket(data: &Path, token: &Fingerprint) -> PathBuf {
    data.join(format!("ticket-{}", token.as_str()))
}

/// One request to the API, as an owner. A null `body` is none.
pub fn ask(data: &Path, method: &str, path: &str, body: &Value) -> anyhow::Result<Value> {
    let text = send(data, method, path, body, Some(PATIENCE))?.read_to_string()?;
    Ok(if text.is_empty() { Value::Null } else { serde_json::from_str(&text)? })
}

/// As [`ask`], for a file of any size. Also gives its length.
pub fn download(data: &Path, path: &str) -> anyhow::Result<(Option<u64>, impl Read + use<>)> {
    let body = send(data, "GET", path, &Value::Null, None)?;
    Ok((body.content_length(), body.into_reader()))
}

fn send(
    data: &Path,
    method: &str,
    path: &str,
    body: &Value,
    limit: Option<Duration>,
) -> anyhow::Result<Body> {
    let address = fs::read_to_string(data.join(ADDRESS_FILE)).ok();
    let address: SocketAddr = address
        .and_then(|text| text.trim().parse().ok())
        .with_context(|| format!("{} is in use, but by no server that is ready", data.display()))?;
    let token = new_token();
    let request = Request::builder()
        .method(method)
        .uri(format!("http://{address}{path}"))
        .header("authorization", format!("Bearer {token}"))
        .header("content-type", "application/json")
        .body(if body.is_null() { String::new() } else { body.to_string() })?;
    let config = ureq::config::Config::builder().proxy(None).http_status_as_error(false);

    let ticket = ticket(data, &Fingerprint::of(&token));
    fs::write(&ticket, "").with_context(|| format!("cannot write to {}", data.display()))?;
    let response =
        config.timeout_connect(Some(PATIENCE)).timeout_global(limit).build().new_agent().run(request);
    fs::remove_file(&ticket).ok();

    let mut response = response.with_context(|| format!("the server at {address} does not answer"))?;
    if !response.status().is_success() {
        let answer: Value = serde_json::from_reader(response.body_mut().as_reader())?;
        bail!("{}", answer["message"].as_str().unwrap_or("the server refused"));
    }
    Ok(response.into_body())
}
