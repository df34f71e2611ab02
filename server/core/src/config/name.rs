//! The names that an operator gives to zones, rooms, room types, labels and extensions.

use std::borrow::{Borrow, Cow};
use std::fmt;
use std::ops::Deref;

use caseless::Caseless;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::refusal::quoted;
use crate::value::Text;

const MAX_CHARS: usize = 64;

/// Has no dot or slash, so it is never an id or a path.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(try_from = "String")]
pub struct Name(Text);

impl Name {
    pub fn new(text: &str) -> Result<Self, String> {
        // Some file systems hand names back decomposed.
        let name: Text = text.nfc().collect();
        let is_allowed = |c: char| c.is_alphanumeric() || is_combining_mark(c) || "_- ".contains(c);
        if (1..=MAX_CHARS).contains(&name.chars().count())
            && name.chars().all(is_allowed)
            && name.trim() == name
        {
            return Ok(Self(name));
        }
        Err(format!(
            "{} is not a name: use 1 to {MAX_CHARS} letters, digits, `_`, `-` and inner spaces, with no file ending",
            quoted(text)
        ))
    }

    /// Equal for names that a file system, or a reader, may take for one.
    pub fn folded(&self) -> String {
        self.0.nfkd().default_case_fold().nfkc().collect()
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for Name {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Self::new(&text)
    }
}

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for Name {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl JsonSchema for Name {
    fn schema_name() -> Cow<'static, str> {
        "Name".into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "format": "name", "minLength": 1, "maxLength": MAX_CHARS })
    }
}
