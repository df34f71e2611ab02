//! A short message from the operator to players.

use std::ops::Deref;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const MAX_CHARS: usize = 500;

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline, !try_from)]
pub struct Notice(#[schemars(length(max = MAX_CHARS))] String);

impl TryFrom<String> for Notice {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text.chars().count() > MAX_CHARS {
            return Err(format!("a message has {MAX_CHARS} characters at most"));
        }
        Ok(Self(text))
    }
}

impl Deref for Notice {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}
