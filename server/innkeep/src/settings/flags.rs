//! A flag and an `INNKEEP_*` variable for each setting, made from its schema.

use std::env;
use std::path::{Component, Path, PathBuf};

use clap::error::ErrorKind;
use clap::{Arg, ArgMatches, Command, value_parser};
use schemars::schema_for;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{FILE, Settings};
use crate::folder::edit::real_path;
use crate::folder::{EXTENSIONS, ZONES};

/// The game folder, and the settings that flags and variables give. Each of those is known to be valid.
#[derive(Clone, Debug)]
pub struct Flags {
    pub dir: PathBuf,
    pub given: Map<String, Value>,
}

impl Flags {
    /// Leaves every setting to the folder's file.
    pub fn only_dir(dir: &Path) -> Self {
        Self { dir: dir.to_owned(), given: Map::new() }
    }

    /// Whether an absolute path, links followed, can be a folder of its own inside the game folder.
    pub fn has_place_for(&self, path: &Path) -> bool {
        let (real, dir) = (real_path(path), real_path(&self.dir));
        let Ok(within) = real.strip_prefix(&dir) else { return false };
        // What is left of `..` follows a folder that does not exist yet, and so could lead anywhere.
        !within.components().any(|part| part == Component::ParentDir)
            && within.iter().next().is_some_and(|top| {
                ![ZONES, EXTENSIONS, FILE].iter().any(|ours| top.eq_ignore_ascii_case(ours))
            })
            && real.ancestors().find(|part| part.exists()).is_some_and(Path::is_dir)
    }
}

/// How a command other than `serve` finds the data folder.
#[derive(clap::Args)]
pub struct Folders {
    /// The game folder
    #[arg(long, env = "INNKEEP_DIR", default_value = ".")]
    pub dir: PathBuf,
    /// The data folder, if it is not the one that the game folder's settings name
    #[arg(long, env = "INNKEEP_DATA")]
    data: Option<PathBuf>,
    /// A cluster's Valkey, in place of the data folder. With "", the data folder even if the settings name a cluster
    #[arg(long, env = "INNKEEP_CLUSTER", value_name = "URL", hide_env_values = true)]
    cluster: Option<String>,
}

impl Folders {
    pub fn cluster(&self) -> anyhow::Result<Option<String>> {
        match (&self.cluster, Settings::load_for_command(&Flags::only_dir(&self.dir))) {
            (Some(url), _) => Ok(Some(url.trim().to_owned()).filter(|url| !url.is_empty())),
            // With the data folder named, a fault in the settings is no obstacle.
            (None, Err(_)) if self.data.is_some() => Ok(None),
            (None, settings) => Ok(settings?.cluster),
        }
    }

    pub fn data(&self) -> anyhow::Result<PathBuf> {
        match &self.data {
            Some(data) => Ok(data.clone()),
            None => Ok(Settings::load_for_command(&Flags::only_dir(&self.dir))?.data),
        }
    }
}

impl clap::Args for Flags {
    fn augment_args(command: Command) -> Command {
        let dir = Arg::new("dir").long("dir").env("INNKEEP_DIR").value_name("DIR").default_value(".");
        let dir = dir.value_parser(value_parser!(PathBuf)).help("The game folder");
        command.arg(dir).args(properties().into_iter().map(|(key, schema)| flag(key, schema)))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Flags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        if let Some(url) = matches.get_one::<Value>("cluster") {
            let refuse = |error| clap::Error::raw(ErrorKind::ValueValidation, format!("--cluster: {error}"));
            Settings::deserialize(json!({ "cluster": url })).map_err(refuse)?;
        }
        let given = properties().into_iter().filter_map(|(key, _)| {
            let value = matches.get_one::<Value>(&key).filter(|value| !value.is_null())?.clone();
            Some((key, value))
        });
        Ok(Self { dir: matches.get_one("dir").cloned().unwrap_or_default(), given: given.collect() })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

/// The schema of each setting, by its key.
pub(super) fn properties() -> Vec<(String, Value)> {
    let schema = schema_for!(Settings);
    let properties = schema.get("properties").and_then(Value::as_object).into_iter().flatten();
    properties.map(|(key, schema)| (key.clone(), schema.clone())).collect()
}

fn flag(key: String, schema: Value) -> Arg {
    let variable = format!("INNKEEP_{}", key.to_uppercase());
    let value_name = match (schema["enum"].as_array(), schema["type"].as_str()) {
        (Some(choices), _) => choices.iter().filter_map(Value::as_str).collect::<Vec<_>>().join("|"),
        (_, Some("integer")) => "NUMBER".into(),
        (_, Some("boolean")) => "true|false".into(),
        (_, Some("array")) => "A,B,...".into(),
        _ if ["data", "public"].contains(&key.as_str()) => "DIR".into(),
        _ if key.starts_with("tls_") => "FILE".into(),
        _ if key == "cluster" => "URL".into(),
        _ if key.ends_with("header") || key.ends_with("name") => "NAME".into(),
        _ => "HOST:PORT".into(),
    };
    let description = schema["description"].as_str().unwrap_or_default();
    let help = match &schema["default"] {
        Value::String(default) => format!("{description} [default: {default}]"),
        default @ (Value::Number(_) | Value::Bool(_)) => format!("{description} [default: {default}]"),
        _ => description.to_owned(),
    };
    let arg = Arg::new(&key)
        .long(key.replace('_', "-"))
        .env(&variable)
        .value_name(value_name)
        .help(help)
        .hide_env_values(key == "cluster");
    // Clap names the flag even when the value came from the variable.
    arg.value_parser(move |text: &str| match env::var(&variable).is_ok_and(|set| set == text) {
        true if text.is_empty() => Ok(Value::Null),
        // It would also repeat a faulty URL, with its password, so that is checked later.
        _ if key == "cluster" => Ok(text.into()),
        true => parse(&key, &schema, text).map_err(|error| format!("{error} (from {variable})")),
        false => parse(&key, &schema, text).map_err(|error| error.to_string()),
    })
}

/// Reads a flag's text as the kind of value that its schema names, and holds it to the file's rules.
fn parse(key: &str, schema: &Value, text: &str) -> serde_json::Result<Value> {
    let value = match schema["type"].as_str() {
        Some("integer") => text.trim().parse::<i64>().map_or_else(|_| text.into(), Value::from),
        Some("boolean") => {
            text.trim().to_lowercase().parse::<bool>().map_or_else(|_| text.into(), Value::from)
        }
        Some("array") => text.split(',').map(str::trim).filter(|item| !item.is_empty()).collect(),
        _ if schema["enum"].is_array() => text.to_lowercase().into(),
        _ => text.into(),
    };
    Settings::deserialize(json!({ key: value })).map(|_| value)
}
