//! An extension's behaviours: read from its files and from `describe()`, and checked together.

mod gai;
mod keys;
mod tree;
mod writing;
mod xml_file;

use std::collections::BTreeSet;
use std::ops::Deref;

use innkeep_behaviour::{Definition, Diagnostic, Machines, Placed, State};

pub use writing::{rewrite, to_toml};

use super::rules::{AXES, PROPERTIES};
use super::shape::entries;
use crate::config::Name;
use crate::config::toml_file::TomlFile;
use crate::fault::Fault;
use crate::room::space::TELEPORTS;
use crate::value::{Text, Value};

/// In an extension's folder.
pub const FOLDER: &str = "behaviours";
pub const MAX_FILE_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Toml,
    Xml,
    Script,
}

impl Format {
    /// The stem and the format of a behaviour's file.
    pub fn split(file_name: &str) -> Option<(&str, Self)> {
        let (stem, ending) = file_name.rsplit_once('.')?;
        let mut formats = [("toml", Self::Toml), ("xml", Self::Xml)].into_iter();
        formats.find(|(known, _)| ending.eq_ignore_ascii_case(known)).map(|(_, format)| (stem, format))
    }

    /// Whether a file in `behaviours/` is one, or is meant as one and has had `.txt` added by an editor.
    pub fn is_meant(file_name: &str) -> bool {
        Self::split(file_name.strip_suffix(".txt").unwrap_or(file_name)).is_some()
    }
}

/// One behaviour as it is written, with all that is wrong in it.
#[derive(Clone, Debug)]
pub struct Written {
    pub name: String,
    /// From the game folder.
    pub file: String,
    pub format: Format,
    /// `None` if it could not be read.
    pub definition: Option<Definition>,
    pub faults: Vec<Fault>,
    pub warnings: Vec<Fault>,
}

/// A definition, and warnings of what it leaves out.
type Reading = Result<(Definition, Vec<Fault>), Vec<Fault>>;

impl Written {
    /// `file` is the path from the game folder.
    pub fn in_file(file: &str, bytes: &[u8]) -> Self {
        let file_name = file.rsplit('/').next().unwrap_or(file);
        let split = Format::split(file_name.strip_suffix(".txt").unwrap_or(file_name));
        let (stem, format) = split.unwrap_or((file_name, Format::Toml));
        let name = Name::new(stem);
        let refused = |cause: String| Err(vec![Fault::new(file, 1, cause)]);
        let reading = match &name {
            _ if Format::split(file_name).is_none() => {
                refused("rename this file so that it ends in `.toml` or `.xml`".into())
            }
            Ok(name) => read(name, file, format, bytes),
            Err(cause) => refused(cause.clone()),
        };
        Self::new(name.as_deref().unwrap_or(stem), file, format, reading)
    }

    /// `describe` is where that function is, which is as near as a fault in its result can be placed.
    pub(super) fn in_script(declared: &Value, describe: &Fault) -> Result<Vec<Self>, String> {
        let each = entries(declared, "behaviours")?.into_iter().map(|(name, data)| {
            let name = Name::new(name).map_err(|cause| format!("behaviours: {cause}"))?;
            let read = keys::read(&name, &describe.file, &tree::of_script(data, describe.line));
            Ok(Self::new(&name, &describe.file, Format::Script, read.map(|read| (read, Vec::new()))))
        });
        each.collect()
    }

    fn new(name: &str, file: &str, format: Format, reading: Reading) -> Self {
        let (definition, faults, warnings) = match reading {
            Ok((definition, warnings)) => (Some(definition), Vec::new(), warnings),
            Err(faults) => (None, faults, Vec::new()),
        };
        Self { name: name.to_owned(), file: file.to_owned(), format, definition, faults, warnings }
    }

    /// XML comes from Windows, where a path may be in another case than its file.
    fn respell_nested(&mut self, names: &BTreeSet<String>) {
        let states = self.definition.iter_mut().flat_map(|definition| &mut definition.states);
        for nested in
            states.filter_map(|state| state.machine.as_mut()).filter(|it| !names.contains(&it.value))
        {
            let mut alike = names.iter().filter(|name| name.eq_ignore_ascii_case(&nested.value));
            if let (Some(name), None) = (alike.next(), alike.next()) {
                nested.value.clone_from(name);
            }
        }
    }

    fn check_field(&mut self) {
        let field = self.definition.as_ref().and_then(|definition| definition.field.as_ref());
        let is_taken = |name: &str| PROPERTIES.contains(&name) || AXES.contains(&name) || name == TELEPORTS;
        if let Some(Placed { value, line }) = field.filter(|field| is_taken(&field.value)) {
            let cause = format!("`field` cannot be `{value}`, which an entity uses for something else");
            self.faults.push(Fault::new(&self.file, *line, cause));
        }
    }

    fn take_in<'a>(
        &mut self,
        errors: impl Iterator<Item = &'a Diagnostic>,
        warnings: impl Iterator<Item = &'a Diagnostic>,
    ) {
        let own = |found: &Diagnostic| {
            (found.behaviour == self.name && found.file == self.file)
                .then(|| Fault::new(&found.file, found.line, &found.message))
        };
        self.faults.extend(errors.filter_map(own));
        self.warnings.extend(warnings.filter_map(own));
        self.faults.sort_by_key(|fault| fault.line);
        self.warnings.sort_by_key(|fault| fault.line);
        if self.format == Format::Script {
            for fault in self.faults.iter_mut().chain(&mut self.warnings) {
                fault.cause = format!("describe(): behaviours.{}: {}", self.name, fault.cause);
            }
        }
    }
}

fn read(name: &str, file: &str, format: Format, bytes: &[u8]) -> Reading {
    if bytes.len() > MAX_FILE_BYTES {
        let cause = format!("a behaviour's file may be {} MiB at most", MAX_FILE_BYTES >> 20);
        return Err(vec![Fault::new(file, 1, cause)]);
    }
    if format == Format::Xml {
        return gai::read(name, file, bytes);
    }
    let top =
        TomlFile::new(file, bytes).and_then(|toml| tree::of_toml(&toml)).map_err(|fault| vec![fault])?;
    Ok((keys::read(name, file, &top)?, Vec::new()))
}

/// The machines of those that have no faults.
#[derive(Clone, Debug, Default)]
pub struct Behaviours {
    machines: Machines,
    /// By name. It is a fault if two have the same.
    pub written: Vec<Written>,
}

impl Behaviours {
    /// Without `functions`, the script does not load, and may define any function or behaviour.
    pub fn check(mut written: Vec<Written>, functions: Option<&BTreeSet<Text>>) -> Self {
        written.sort_by(|a, b| a.name.cmp(&b.name));
        let names: BTreeSet<String> = written.iter().map(|one| one.name.clone()).collect();
        written.iter_mut().filter(|one| one.format == Format::Xml).for_each(|one| one.respell_nested(&names));
        written.iter_mut().for_each(Written::check_field);

        let definitions = written
            .iter()
            .map(|one| one.definition.clone().unwrap_or_else(|| stand_in(&one.name, &one.file)));
        let mut definitions: Vec<Definition> = definitions.collect();
        if functions.is_none() {
            let nested = definitions.iter().flat_map(|one| &one.states).filter_map(|it| it.machine.as_ref());
            let unknown: BTreeSet<_> =
                nested.map(|it| it.value.clone()).filter(|it| !names.contains(it)).collect();
            definitions.extend(unknown.iter().map(|name| stand_in(name, "")));
        }
        let functions: Option<Vec<&str>> = functions.map(|all| all.iter().map(Text::as_str).collect());
        let checked = innkeep_behaviour::check(&definitions, functions.as_deref());
        written.iter_mut().for_each(|one| one.take_in(checked.errors(), checked.warnings()));
        Self { machines: checked.machines, written }
    }

    pub fn definition(&self, name: &str) -> Option<&Definition> {
        self.machines.get(name).map(|machine| machine.definition())
    }

    /// In order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.machines.iter().map(|machine| machine.name())
    }

    pub fn faults(&self) -> impl Iterator<Item = &Fault> {
        self.written.iter().flat_map(|one| &one.faults)
    }

    pub fn warnings(&self) -> impl Iterator<Item = &Fault> {
        self.written.iter().flat_map(|one| &one.warnings)
    }
}

impl Deref for Behaviours {
    type Target = Machines;

    fn deref(&self) -> &Machines {
        &self.machines
    }
}

/// For one that could not be read, so that those that nest it are not blamed too. It never runs.
fn stand_in(name: &str, file: &str) -> Definition {
    let state = State { name: Placed { value: "unread".into(), line: 1 }, initial: true, ..State::default() };
    Definition { name: name.into(), file: file.into(), line: 1, states: vec![state], ..Definition::default() }
}
