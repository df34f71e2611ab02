//! Reads a user's TOML file into a type, and finds every fault in it, each with its line.

use schemars::JsonSchema;
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize};
use toml::de::{DeTable, DeValue};

use crate::fault::{Fault, did_you_mean, text_of};
use crate::value::Value;

const MAX_FAULTS: usize = 50;

#[derive(Debug)]
pub struct TomlFile {
    file: String,
    text: String,
}

impl TomlFile {
    pub fn new(file: &str, bytes: &[u8]) -> Result<Self, Fault> {
        Ok(Self { file: file.to_owned(), text: text_of(file, bytes)? })
    }

    /// Serde stops at its first error, so each bad key is taken out and the rest is tried again.
    pub fn read<T: DeserializeOwned>(&self) -> Result<T, Vec<Fault>> {
        let mut document = DeTable::parse(&self.text).map_err(|error| vec![self.syntax_fault(&error)])?;
        let mut faults = Vec::new();
        while faults.len() < MAX_FAULTS {
            let error = match T::deserialize(toml::Deserializer::from(document.clone())) {
                Ok(value) if faults.is_empty() => return Ok(value),
                Ok(_) => break,
                Err(error) => error,
            };
            let offset = error.span().map_or(0, |span| span.start);
            let key = remove_key_at(document.get_mut(), offset);
            faults.push(Fault::at_byte(
                &self.file,
                &self.text,
                offset,
                explain(error.message(), key.as_deref()),
            ));
            if key.is_none() {
                break;
            }
        }
        faults.sort_by_key(|fault| fault.line);
        Err(faults)
    }

    /// A fault on the line of the key at `path`.
    pub fn fault_at(&self, path: &[&str], cause: String) -> Fault {
        let offset = DeTable::parse(&self.text).ok().and_then(|document| {
            let (last, tables) = path.split_last()?;
            let table = tables
                .iter()
                .try_fold(document.get_ref(), |table, key| table.get(*key)?.get_ref().as_table())?;
            Some(table.get(*last)?.span().start)
        });
        Fault::at_byte(&self.file, &self.text, offset.unwrap_or(0), cause)
    }

    fn syntax_fault(&self, error: &toml::de::Error) -> Fault {
        let offset = error.span().map_or(0, |span| span.start);
        let mut fault = Fault::at_byte(&self.file, &self.text, offset, error.message());
        let line = self.text.lines().nth(fault.line - 1).unwrap_or_default();
        if line.contains(['“', '”', '‘', '’']) {
            fault.cause.push_str("; this line has curly quotes, and TOML needs straight ones");
        } else if line.contains(|c: char| c.is_whitespace() && !c.is_ascii() || c == '\u{200b}') {
            fault.cause.push_str("; this line has a no-break or invisible space, and TOML needs plain ones");
        }
        fault
    }
}

/// Removes the innermost key that stands at `offset`, or whose value does, and gives its name.
fn remove_key_at(table: &mut DeTable, offset: usize) -> Option<String> {
    let within = table.iter_mut().find_map(|(_, value)| match value.get_mut() {
        DeValue::Table(inner) => remove_key_at(inner, offset),
        _ => None,
    });
    within.or_else(|| {
        let mut entries = table.iter();
        let (key, _) =
            entries.find(|(key, value)| key.span().contains(&offset) || value.span().contains(&offset))?;
        let key = key.get_ref().to_string();
        table.remove(key.as_str());
        Some(key)
    })
}

/// Puts serde's message in a user's words.
fn explain(message: &str, key: Option<&str>) -> String {
    let Some(key) = key else { return message.to_owned() };
    let Some((_, expected)) =
        message.strip_prefix("unknown field").and_then(|rest| rest.rsplit_once(", expected"))
    else {
        let message = message
            .split_once(", expected struct")
            .map_or(message.to_owned(), |(found, _)| format!("{found}, expected a table"));
        return format!("`{key}`: {message}");
    };
    let known: Vec<&str> = expected.split('`').skip(1).step_by(2).collect();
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
