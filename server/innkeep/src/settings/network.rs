//! The settings' values that name other machines and pages.

use std::fmt;
use std::net::IpAddr;

use ipnet::IpNet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::{Position, Url};

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(inline)]
pub struct Subnet(#[schemars(with = "String")] IpNet);

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline)]
pub struct PageOrigin(String);

impl Subnet {
    /// Loopback and the private networks, where one address is often a proxy or a whole class.
    pub(super) fn near() -> Vec<Self> {
        let near = ["127.0.0.0/8", "::1", "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7"];
        near.into_iter().flat_map(|text| text.to_owned().try_into()).collect()
    }

    pub fn contains(&self, address: IpAddr) -> bool {
        self.0.contains(&address.to_canonical())
    }
}

impl TryFrom<String> for Subnet {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let subnet = text.trim().parse().or_else(|_| text.trim().parse::<IpAddr>().map(IpNet::from));
        subnet.map(Self).map_err(|_| expected(&text, "an IP address, or a range such as \"10.0.0.0/8\""))
    }
}

impl From<Subnet> for String {
    fn from(Subnet(subnet): Subnet) -> Self {
        if subnet.prefix_len() == subnet.max_prefix_len() {
            subnet.addr().to_string()
        } else {
            subnet.to_string()
        }
    }
}

impl PageOrigin {
    /// `origin` is as a browser sends it.
    pub fn matches(&self, origin: &str) -> bool {
        match self.0.split_once("://*.") {
            Some((scheme, domain)) => origin
                .strip_suffix(domain)
                .and_then(|start| start.strip_prefix(scheme)?.strip_prefix("://"))
                .is_some_and(|names| names.ends_with('.')),
            None => self.0 == origin,
        }
    }
}

impl TryFrom<String> for PageOrigin {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let is_bare = |url: &Url| url.has_host() && matches!(&url[Position::BeforePath..], "" | "/");
        let url = Url::parse(&text).ok().filter(is_bare);
        let url =
            url.ok_or_else(|| expected(&text, "a scheme and a host, such as \"https://play.example\""))?;
        Ok(Self(url[..Position::BeforePath].to_owned()))
    }
}

fn expected(text: &str, wanted: impl fmt::Display) -> String {
    format!("{} is not {wanted}", innkeep_core::refusal::quoted(text))
}
