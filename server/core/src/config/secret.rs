//! The name of an environment variable that holds a key.

use std::ops::Deref;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Whoever can edit a zone can send such a variable anywhere, so it must be one that was meant for zones.
const PREFIX: &str = "INNKEEP_SECRET_";

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline, !try_from)]
pub struct SecretName(String);

impl TryFrom<String> for SecretName {
    type Error = String;

    /// The text is not repeated, since it may be the key itself.
    fn try_from(name: String) -> Result<Self, String> {
        let is_plain =
            |rest: &str| !rest.is_empty() && rest.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        match name.strip_prefix(PREFIX).is_some_and(is_plain) {
            true => Ok(Self(name)),
            false => Err(format!(
                "expected the name of an environment variable such as {PREFIX}SHOP, not the key itself"
            )),
        }
    }
}

impl Deref for SecretName {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}
