//! `[hosts.NAME]` and `[web]`: whom scripts may call, and who may call them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use super::{Ranged, SecretName, ZoneConfig};

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct HostConfig {
    /// The scheme, host and perhaps port, such as `https://api.example.com`.
    #[schemars(title = "Address")]
    pub url: Option<Origin>,
    /// The environment variable with this host's key.
    #[schemars(title = "Key variable")]
    pub key_env: Option<SecretName>,
    /// Where the key goes: in a header, in the query, or in a `json` or `form` body.
    pub key_in: KeyPlace,
    /// The name of that header or field. Unless set, `Authorization` or `key`.
    pub key_name: Option<String>,
    /// What goes before the key. Unless set, `Bearer ` in the header `Authorization`, and otherwise nothing.
    pub key_prefix: Option<String>,
    /// For a whole request, with its redirects.
    pub timeout_ms: Ranged<1, 60_000>,
}

impl Default for HostConfig {
    fn default() -> Self {
        let (url, key_env, key_name, key_prefix) = Default::default();
        Self { url, key_env, key_in: KeyPlace::Header, key_name, key_prefix, timeout_ms: Ranged(10_000) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum KeyPlace {
    Header,
    Query,
    Body,
}

/// As a browser would spell it, so that equal ones are equal text.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline, !try_from, description = "")]
pub struct Origin(String);

impl TryFrom<String> for Origin {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let url = Url::parse(&text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or("expected an address that begins with https:// or http://")?;
        let origin = url.origin().ascii_serialization();
        if url.as_str().strip_suffix('/') != Some(&origin) || origin.contains('*') {
            return Err("expected one scheme, host and port, with no path, query, password or `*`".into());
        }
        Ok(Self(origin))
    }
}

impl ZoneConfig {
    /// The listed host that an address is on.
    pub fn host(&self, url: &Url) -> Option<&HostConfig> {
        let origin = Some(Origin(url.origin().ascii_serialization()));
        let is_plain =
            matches!(url.scheme(), "http" | "https") && url.username().is_empty() && url.password().is_none();
        self.hosts.values().find(|host| is_plain && host.url == origin)
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct WebConfig {
    /// The environment variable with the key that callers must bear. Unless set, only public handlers can be called.
    #[schemars(title = "Key variable")]
    pub key_env: Option<SecretName>,
    /// Requests from one address without the key. Bursts of twice this pass.
    pub requests_per_second: Ranged<1, 100_000>,
}

impl Default for WebConfig {
    fn default() -> Self {
        Self { key_env: None, requests_per_second: Ranged(20) }
    }
}
