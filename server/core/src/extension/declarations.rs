//! What `describe()` returns, checked.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::shape::{entries, flag, known_keys};
use super::{Rules, Shape};
use crate::community::Role;
use crate::refusal::{Code, Refusal};
use crate::value::{Text, Value};

#[derive(Debug, Default)]
pub struct Declarations {
    pub commands: BTreeMap<Text, Command>,
    /// Without it, a client may send no options.
    pub options: Option<Shape>,
    /// Without it, any input passes.
    pub input: Option<Shape>,
    pub entities: Arc<Rules>,
    /// The `web_` handlers that need no key, without that prefix.
    pub public_web: BTreeSet<Text>,
}

#[derive(Debug)]
pub struct Command {
    /// Without it, any arguments pass.
    pub args: Option<Shape>,
    /// Calls a second from one user.
    pub rate: Option<f64>,
    /// The least that may call it.
    pub role: Role,
    pub spectators: bool,
}

impl Declarations {
    pub(super) fn parse(declared: &Value, functions: &BTreeSet<Text>) -> Result<Self, String> {
        known_keys(
            declared,
            "the result",
            &["commands", "options", "input", "entities", "behaviours", "web"],
        )?;
        let mut commands = BTreeMap::new();
        for (name, command) in entries(declared.get("commands"), "commands")? {
            let path = format!("commands.{name}");
            if !functions.contains(format!("cmd_{name}").as_str()) {
                return Err(format!("{path} is declared, but there is no function `cmd_{name}`"));
            }
            known_keys(command, &path, &["args", "rate", "role", "spectators"])?;
            let rate = match command.get("rate") {
                Value::Null => None,
                rate => Some(
                    rate.as_f64()
                        .filter(|&rate| rate > 0.0)
                        .ok_or_else(|| format!("{path}.rate must be a number of calls a second, above 0"))?,
                ),
            };
            let args = Shape::parse(command.get("args"), &format!("{path}.args"))?;
            let role = match command.get("role") {
                Value::Null => Role::Guest,
                role => role
                    .as_str()
                    .unwrap_or_default()
                    .parse()
                    .map_err(|cause| format!("{path}.role: {cause}"))?,
            };
            let spectators = flag(command, &path, "spectators")?.unwrap_or(false);
            commands.insert(name.clone(), Command { args, rate, role, spectators });
        }
        let input = Shape::parse(declared.get("input"), "input")?;
        if input.is_some() && !functions.contains("on_input") {
            return Err("input is declared, but there is no function `on_input`".into());
        }
        let options = Shape::parse(declared.get("options"), "options")?;
        let entities = Rules::parse(declared.get("entities"))?.into();
        Ok(Self {
            commands,
            options,
            input,
            entities,
            public_web: public_web(declared.get("web"), functions)?,
        })
    }

    /// Checks a client's options for a room with these declarations, or with no script.
    pub fn check_options(declarations: Option<&Self>, options: &mut Value) -> Result<(), Refusal> {
        match declarations.and_then(|declarations| declarations.options.as_ref()) {
            Some(shape) => shape.check(options, "options"),
            None if *options == Value::empty_map() => Ok(()),
            None => Err(Code::BAD_ARGUMENTS.because("this room takes no options: its script declares none")),
        }
    }
}

fn public_web(declared: &Value, functions: &BTreeSet<Text>) -> Result<BTreeSet<Text>, String> {
    let mut public = BTreeSet::new();
    for (name, handler) in entries(declared, "web")? {
        if !functions.contains(format!("web_{name}").as_str()) {
            return Err(format!("web.{name} is declared, but there is no function `web_{name}`"));
        }
        known_keys(handler, &format!("web.{name}"), &["access"])?;
        match handler.get("access").as_str() {
            Some("public") => drop(public.insert(name.clone())),
            Some("key") => {}
            _ => return Err(format!("web.{name}.access must be \"public\" or \"key\"")),
        }
    }
    Ok(public)
}
