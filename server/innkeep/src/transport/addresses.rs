//! Whose a connection is: its address behind proxies, how many that has open, and the page that it is from.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::http::HeaderMap;
use innkeep_core::community::address::Network;
use parking_lot::Mutex;

use crate::settings::{Settings, Subnet};

/// How many of something each address has.
#[derive(Clone, Default)]
pub(super) struct Tally(Arc<Mutex<HashMap<Network, usize>>>);

/// One of those, until it is dropped.
pub(super) struct Ticket(#[expect(dead_code, reason = "it is held to be dropped")] Box<Counted>);

struct Counted(Tally, Network);

/// The address has all that it may.
pub(super) struct TooMany;

impl Tally {
    /// Allows an address `share` times `connections_per_address`. One that is exempt needs no ticket.
    pub fn take(
        &self,
        address: IpAddr,
        settings: &Settings,
        share: usize,
    ) -> Result<Option<Ticket>, TooMany> {
        if is_among(address, &settings.exempt_addresses) || is_among(address, &settings.trusted_proxies) {
            return Ok(None);
        }
        let (network, mut counts) = (Network::of(address), self.0.lock());
        let count = counts.entry(network).or_default();
        if *count >= share * settings.connections_per_address.as_usize() {
            return Err(TooMany);
        }
        *count += 1;
        Ok(Some(Ticket(Counted(self.clone(), network).into())))
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        if let Entry::Occupied(mut count) = self.0.0.lock().entry(self.1) {
            *count.get_mut() -= 1;
            if *count.get() == 0 {
                count.remove();
            }
        }
    }
}

fn is_among(address: IpAddr, subnets: &[Subnet]) -> bool {
    subnets.iter().any(|subnet| subnet.contains(address))
}

/// Each proxy adds the address that it was reached from, so only what a trusted one has added can be believed.
pub(super) fn behind_proxies(peer: SocketAddr, headers: &HeaderMap, settings: &Settings) -> SocketAddr {
    let lists = headers.get_all(settings.address_header.as_str()).iter().rev();
    let mut hops = lists.flat_map(|list| list.as_bytes().rsplit(|&byte| byte == b','));
    let mut address = peer;
    while is_among(address.ip(), &settings.trusted_proxies) {
        let hop = hops.next().and_then(|hop| str::from_utf8(hop.trim_ascii()).ok());
        match hop.and_then(|hop| hop.parse().ok().or_else(|| Some(SocketAddr::new(hop.parse().ok()?, 0)))) {
            Some(before) => address = before,
            None => break,
        }
    }
    address
}

/// `host` is the one that the page has asked for. It may always connect to its own.
pub(super) fn allows_origin(origin: Option<&str>, host: &str, settings: &Settings) -> bool {
    let Some(origin) = origin.filter(|_| !settings.allowed_origins.is_empty()) else { return true };
    origin.split_once("://").is_some_and(|(_, own)| own.eq_ignore_ascii_case(host))
        || settings.allowed_origins.iter().any(|allowed| allowed.matches(origin))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn settings(keys: serde_json::Value) -> Settings {
        serde_json::from_value(keys).unwrap()
    }

    #[test]
    fn an_address_is_believed_only_from_a_trusted_proxy() {
        let settings = settings(json!({"trusted_proxies": ["10.0.0.0/8", "::1"]}));
        for (peer, lists, expected) in [
            ("192.0.2.1:5", &["198.51.100.7"][..], "192.0.2.1"),
            ("10.0.0.1:5", &["203.0.113.9, 198.51.100.7"], "198.51.100.7"),
            ("[::ffff:10.0.0.1]:5", &["203.0.113.9", "198.51.100.7:80 , 10.1.1.1"], "198.51.100.7"),
            ("[::1]:5", &["2001:db8::1"], "2001:db8::1"),
            ("10.0.0.1:5", &["198.51.100.7, unknown"], "10.0.0.1"),
            ("10.0.0.1:5", &[], "10.0.0.1"),
        ] {
            let mut headers = HeaderMap::new();
            lists.iter().for_each(|list| _ = headers.append("x-forwarded-for", list.parse().unwrap()));
            assert_eq!(behind_proxies(peer.parse().unwrap(), &headers, &settings).ip().to_string(), expected);
        }
    }

    #[test]
    fn a_subscriber_s_addresses_share_a_count_which_is_given_back() {
        let (tally, settings) = (Tally::default(), settings(json!({"connections_per_address": 1})));
        let take = |address: &str| tally.take(address.parse().unwrap(), &settings, 1);
        let ticket = take("2001:db8::1");
        assert!(take("2001:db8::2").is_err() && take("2001:db8:1::2").is_ok());
        assert!(matches!([take("127.0.0.1"), take("192.168.1.1")], [Ok(None), Ok(None)]));
        drop(ticket);
        assert!(tally.0.lock().is_empty());
    }

    #[test]
    fn a_page_must_be_listed_or_the_server_s_own() {
        let settings =
            settings(json!({"allowed_origins": ["HTTPS://Play.Example:443/", "https://*.games.example"]}));
        for (origin, is_allowed) in [
            (None, true),
            (Some("http://inn.example:8080"), true),
            (Some("https://play.example"), true),
            (Some("https://a.b.games.example"), true),
            (Some("http://play.example"), false),
            (Some("https://play.example.other.example"), false),
            (Some("https://badgames.example"), false),
            (Some("null"), false),
        ] {
            assert_eq!(allows_origin(origin, "inn.example:8080", &settings), is_allowed, "{origin:?}");
        }
    }
}
