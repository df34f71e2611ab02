//! Tells the dashboard's own requests from those that another page makes an admin's browser send.
//!
//! `SameSite` ignores ports, so a game's page on this host counts as the same site; hence the check
//! of `Origin`. A hostile name that resolves to this machine is its own origin; hence that of `Host`.

use std::net::IpAddr;

use axum::http::uri::Authority;
use axum::http::{HeaderMap, Method, StatusCode};

use crate::admin::error::ApiError;

/// `localhost` and IP addresses always are. A port after a name is ignored.
pub(in crate::admin) fn is_known_host(hosts: &[String], headers: &HeaderMap) -> bool {
    let mut known = hosts.iter().map(String::as_str).chain(["localhost"]).filter_map(name_of);
    let name = text(headers, "host").and_then(name_of);
    name.is_some_and(|name| known.any(|known| known == name) || is_address(&name))
}

pub(super) fn check(hosts: &[String], method: &Method, headers: &HeaderMap) -> Result<(), ApiError> {
    let host = text(headers, "host").unwrap_or_default();
    if !is_known_host(hosts, headers) {
        let message = format!("To use the dashboard as {host}, add that name to the admin_hosts setting.");
        return Err(ApiError::new(StatusCode::FORBIDDEN, "unknown_host", message));
    }
    let is_own = match text(headers, "origin") {
        Some(origin) => {
            ["http", "https"].iter().any(|s| origin.eq_ignore_ascii_case(&format!("{s}://{host}")))
        }
        // Browsers leave `Origin` out only for a page's own reads, and for reads whose answer it cannot see.
        None => {
            method.is_safe() && matches!(text(headers, "sec-fetch-site"), None | Some("same-origin" | "none"))
        }
    };
    let message = "A login counts only in requests from the dashboard's own page.";
    is_own.then_some(()).ok_or_else(|| ApiError::new(StatusCode::FORBIDDEN, "foreign_origin", message))
}

/// Whether the browser sees the dashboard through a proxy that adds TLS.
pub(super) fn is_https(headers: &HeaderMap) -> bool {
    text(headers, "origin").is_some_and(|origin| origin.starts_with("https://"))
}

/// A header that is not text reads as empty, never as absent.
fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

fn name_of(host: &str) -> Option<String> {
    Some(host.parse::<Authority>().ok()?.host().to_ascii_lowercase())
}

fn is_address(name: &str) -> bool {
    name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_known_host_with_its_own_origin_passes() {
        let hosts = ["Admin.Example:443".into()];
        for (method, host, other, passes) in [
            (Method::POST, "127.0.0.1:8081", Some(("origin", "http://127.0.0.1:8081")), true),
            (Method::POST, "[::1]:8081", Some(("origin", "http://[::1]:8081")), true),
            (Method::POST, "admin.example", Some(("origin", "https://admin.example")), true),
            (Method::GET, "localhost:8081", None, true),
            (Method::GET, "localhost:8081", Some(("sec-fetch-site", "same-origin")), true),
            (Method::GET, "localhost:8081", Some(("sec-fetch-site", "same-site")), false),
            (Method::POST, "localhost:8081", None, false),
            (Method::POST, "localhost:8081", Some(("origin", "null")), false),
            (Method::GET, "localhost:8081", Some(("origin", "http://localhost:8080")), false),
            (Method::POST, "other.example", Some(("origin", "http://other.example")), false),
            (Method::GET, "localhost.other.example", None, false),
            (Method::GET, "", None, false),
        ] {
            let mut headers = HeaderMap::new();
            for (name, value) in other.into_iter().chain([("host", host)]) {
                headers.insert(name, value.parse().unwrap());
            }
            assert_eq!(check(&hosts, &method, &headers).is_ok(), passes, "{method} {host} {other:?}");
        }
    }
}
