//! Reads a user's TOML file into a type, and finds every fault in it, each with its line and its key.

use std::ops::Range;

use schemars::JsonSchema;
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize};
use toml::de::{DeTable, DeValue};

use super::toml_edits::values_of;
use crate::fault::{Fault, did_you_mean, text_of};
use crate::value::Value;

pub(crate) const MAX_FAULTS: usize = 50;

/// A fault, and the keys that lead to it from the top of the file. One of syntax has none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KeyFault {
    pub fault: Fault,
    pub path: Vec<String>,
}

impl KeyFault {
    /// Such as `rooms.lobby.max_users`.
    pub fn field(&self) -> Option<String> {
        (!self.path.is_empty()).then(|| self.path.join("."))
    }
}

impl From<Fault> for KeyFault {
    fn from(fault: Fault) -> Self {
        Self { fault, path: Vec::new() }
    }
}

pub(super) fn without_keys(faults: Vec<KeyFault>) -> Vec<Fault> {
    faults.into_iter().map(|keyed| keyed.fault).collect()
}

#[derive(Debug)]
pub struct TomlFile {
    file: String,
    text: String,
}

impl TomlFile {
    pub fn new(file: &str, bytes: &[u8]) -> Result<Self, Fault> {
        Ok(Self { file: file.to_owned(), text: text_of(file, bytes)? })
    }

    /// With `\n` line ends, and no byte order mark.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// What is written, whether or not it is what the file's reader wants.
    pub fn values(&self) -> Result<serde_json::Value, Fault> {
        values_of(&self.text).map_err(|error| self.syntax_fault(error.span(), error.message()))
    }

    /// As parsed, for a reader that needs to know where each value stands in the text.
    pub(crate) fn spanned(&self) -> Result<DeTable<'_>, Fault> {
        let parsed = DeTable::parse(&self.text).map(toml::Spanned::into_inner);
        parsed.map_err(|error| self.syntax_fault(error.span(), error.message()))
    }

    pub fn read<T: DeserializeOwned>(&self) -> Result<T, Vec<Fault>> {
        self.read_keyed().map_err(without_keys)
    }

    /// Serde stops at its first error, so each bad key is taken out and the rest is tried again.
    pub fn read_keyed<T: DeserializeOwned>(&self) -> Result<T, Vec<KeyFault>> {
        let mut document = DeTable::parse(&self.text)
            .map_err(|error| vec![self.syntax_fault(error.span(), error.message()).into()])?;
        let mut faults = Vec::new();
        while faults.len() < MAX_FAULTS {
            let error = match T::deserialize(toml::Deserializer::from(document.clone())) {
                Ok(value) if faults.is_empty() => return Ok(value),
                Ok(_) => break,
                Err(error) => error,
            };
            let offset = error.span().map_or(0, |span| span.start);
            let path = remove_key_at(document.get_mut(), offset).unwrap_or_default();
            let cause = explain(error.message(), path.last().map(String::as_str));
            let is_stuck = path.is_empty();
            faults.push(KeyFault { fault: Fault::at_byte(&self.file, &self.text, offset, cause), path });
            if is_stuck {
                break;
            }
        }
        faults.sort_by_key(|keyed| keyed.fault.line);
        Err(faults)
    }

    /// A fault on the line of the key at `path`.
    pub fn fault_at(&self, path: &[&str], cause: String) -> Fault {
        Fault::at_byte(&self.file, &self.text, self.offset_of(path).unwrap_or(0), cause)
    }

    pub(super) fn has(&self, path: &[&str]) -> bool {
        self.offset_of(path).is_some()
    }

    fn offset_of(&self, path: &[&str]) -> Option<usize> {
        let (document, (last, tables)) = (DeTable::parse(&self.text).ok()?, path.split_last()?);
        let table =
            tables.iter().try_fold(document.get_ref(), |table, key| table.get(*key)?.get_ref().as_table())?;
        Some(table.get(*last)?.span().start)
    }

    fn syntax_fault(&self, span: Option<Range<usize>>, message: &str) -> Fault {
        let mut fault = Fault::at_byte(&self.file, &self.text, span.map_or(0, |span| span.start), message);
        let line = self.text.lines().nth(fault.line - 1).unwrap_or_default();
        if line.contains(['“', '”', '‘', '’']) {
            fault.cause.push_str("; this line has curly quotes, and TOML needs straight ones");
        } else if line.contains(|c: char| c.is_whitespace() && !c.is_ascii() || c == '\u{200b}') {
            fault.cause.push_str("; this line has a no-break or invisible space, and TOML needs plain ones");
        }
        fault
    }
}

/// Removes the innermost key that stands at `offset`, or whose value does, and gives its path.
fn remove_key_at(table: &mut DeTable, offset: usize) -> Option<Vec<String>> {
    let within = table.iter_mut().find_map(|(key, value)| match value.get_mut() {
        DeValue::Table(inner) => {
            remove_key_at(inner, offset).map(|below| [vec![key.get_ref().to_string()], below].concat())
        }
        _ => None,
    });
    within.or_else(|| {
        let mut entries = table.iter();
        let (key, _) =
            entries.find(|(key, value)| key.span().contains(&offset) || value.span().contains(&offset))?;
        let key = key.get_ref().to_string();
        table.remove(key.as_str());
        Some(vec![key])
    })
}

/// Puts serde's message in a user's words.
fn explain(message: &str, key: Option<&str>) -> String {
    let Some(key) = key else { return message.to_owned() };
    let Some((_, expected)) =
        message.strip_prefix("unknown field").and_then(|rest| rest.rsplit_once(", expected"))
    else {
        // What belongs in a text or a table may be a password, so it is not repeated.
        let wanted = message.strip_prefix("invalid type").and_then(|rest| rest.rsplit_once(", expected "));
        return match wanted.map(|(_, wanted)| wanted) {
            Some("a string") => format!("`{key}`: expected text, in quotes"),
            Some(wanted) if wanted == "a map" || wanted.starts_with("struct") => {
                format!("`{key}`: expected a table")
            }
            _ => format!("`{key}`: {message}"),
        };
    };
    let known: Vec<&str> = expected.split('`').skip(1).step_by(2).collect();
    unknown_key(key, &known)
}

pub(crate) fn unknown_key(key: &str, known: &[&str]) -> String {
    match did_you_mean(key, known.iter().copied()) {
        hint if hint.is_empty() => format!("unknown key `{key}`; the keys here are {}", known.join(", ")),
        hint => format!("unknown key `{key}`{hint}"),
    }
}

/// A TOML table of anything, as a map value. Dates and times become their text.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[schemars(inline)]
pub struct FreeForm(#[schemars(with = "serde_json::Map<String, serde_json::Value>")] pub Value);

impl Default for FreeForm {
    fn default() -> Self {
        Self(Value::empty_map())
    }
}

impl<'de> Deserialize<'de> for FreeForm {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut table = toml::Value::Table(toml::Table::deserialize(deserializer)?);
        spell_out_dates(&mut table);
        Value::deserialize(table).map(Self).map_err(|error| D::Error::custom(error.message()))
    }
}

fn spell_out_dates(value: &mut toml::Value) {
    match value {
        toml::Value::Datetime(date) => *value = date.to_string().into(),
        toml::Value::Array(items) => items.iter_mut().for_each(spell_out_dates),
        toml::Value::Table(table) => table.iter_mut().for_each(|(_, value)| spell_out_dates(value)),
        _ => {}
    }
}
