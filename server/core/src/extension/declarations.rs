//! What `describe()` returns, checked.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::shape::{entries, known_keys};
use super::{Rules, Shape};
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
}

#[derive(Debug)]
pub struct Command {
    /// Without it, any arguments pass.
    pub args: Option<Shape>,
    /// Calls a second from one user.
    pub rate: Option<f64>,
}

impl Declarations {
    pub(super) fn parse(declared: &Value, functions: &BTreeSet<Text>) -> Result<Self, String> {
        known_keys(declared, "the result", &["commands", "options", "input", "entities", "behaviours"])?;
        let mut commands = BTreeMap::new();
        for (name, command) in entries(declared.get("commands"), "commands")? {
            let path = format!("commands.{name}");
            if !functions.contains(format!("cmd_{name}").as_str()) {
                return Err(format!("{path} is declared, but there is no function `cmd_{name}`"));
            }
            known_keys(command, &path, &["args", "rate"])?;
            let rate = match command.get("rate") {
                Value::Null => None,
                rate => Some(
                    rate.as_f64()
                        .filter(|&rate| rate > 0.0)
                        .ok_or_else(|| format!("{path}.rate must be a number of calls a second, above 0"))?,
                ),
            };
            let args = Shape::parse(command.get("args"), &format!("{path}.args"))?;
            commands.insert(name.clone(), Command { args, rate });
        }
        let input = Shape::parse(declared.get("input"), "input")?;
        if input.is_some() && !functions.contains("on_input") {
            return Err("input is declared, but there is no function `on_input`".into());
        }
        let options = Shape::parse(declared.get("options"), "options")?;
        Ok(Self { commands, options, input, entities: Rules::parse(declared.get("entities"))?.into() })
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
