//! An extension's data files, parsed when it loads so that a broken one never reaches a room.

use std::collections::BTreeMap;

use super::behaviours::Written;
use crate::config::toml_file::{FreeForm, TomlFile};
use crate::fault::{Fault, did_you_mean, text_of};
use crate::refusal::quoted;
use crate::value::Value;

#[derive(Debug, Default)]
pub struct Assets {
    /// By path within the extension. A file that is not text is a fault only if a script asks for it.
    data: BTreeMap<String, Result<Value, Fault>>,
    /// They wait here until the script's functions are known, and they can be checked.
    pub behaviours: Vec<Written>,
}

impl Assets {
    /// `file` is the path from the game folder, for faults.
    pub fn add(&mut self, path: &str, file: &str, bytes: &[u8]) -> Result<(), Vec<Fault>> {
        let ending = path.rsplit_once('.').map(|(_, ending)| ending.to_ascii_lowercase());
        let asset = match ending.as_deref() {
            Some("json") => Ok(parse_json(file, bytes).map_err(|fault| vec![fault])?),
            Some("toml") => {
                Ok(TomlFile::new(file, bytes).map_err(|fault| vec![fault])?.read::<FreeForm>()?.0)
            }
            _ => text_of(file, bytes).map(|text| Value::Text(text.into())),
        };
        self.data.insert(path.to_owned(), asset);
        Ok(())
    }

    pub fn get(&self, path: &str) -> Result<&Value, String> {
        match self.data.get(path.trim_start_matches("./")) {
            Some(asset) => asset.as_ref().map_err(Fault::to_string),
            None => {
                let hint = did_you_mean(path, self.data.keys().map(String::as_str));
                Err(format!("there is no data file {} in this extension's folder{hint}", quoted(path)))
            }
        }
    }
}

fn parse_json(file: &str, bytes: &[u8]) -> Result<Value, Fault> {
    serde_json::from_str(&text_of(file, bytes)?).map_err(|error| {
        let hint = if error.is_data() { "" } else { "; this must be plain JSON, with no comments or NaN" };
        Fault::new(file, error.line(), format!("{error}{hint}"))
    })
}
