//! Runs extensions in sandboxed Lua and Rhai. Each binding derives from the API that the core declares.

mod allocator;
mod host;
mod lua;
mod rhai;
pub mod testing;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

pub use allocator::trim_memory;
use innkeep_core::budget::Budget;
use innkeep_core::config::{Limits, Name};
use innkeep_core::extension::behaviours::{self, Format, Written};
use innkeep_core::extension::{Assets, Behaviours, Extension, Version};
use innkeep_core::fault::{Fault, text_of};
use innkeep_core::value::Text;
use sha2::{Digest, Sha256};

/// The stack of a thread that runs scripts. Rhai drops and clones deep values recursively, so this
/// must cover the deepest that fits in a room's memory. Pages that are never reached cost nothing.
pub const STACK_BYTES: usize = if cfg!(target_pointer_width = "64") { 512 << 20 } else { 32 << 20 };

/// An extension's files, as they were read from the game folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    pub name: Name,
    /// From the game folder: `extensions/tag/`, or `extensions/` for an extension of one script,
    /// whose behaviours are then in `tag/behaviours/`.
    pub folder: String,
    /// `main.lua` or `tag.lua`, say. Its ending picks the language.
    pub main: String,
    /// By path under `folder`.
    pub files: BTreeMap<String, Vec<u8>>,
}

impl Source {
    pub fn version(&self) -> Version {
        let mut hash = Sha256::new();
        for part in self.files.iter().flat_map(|(path, bytes)| [path.as_bytes(), bytes]) {
            hash.update((part.len() as u64).to_le_bytes());
            hash.update(part);
        }
        let digest = hash.finalize();
        Version(std::array::from_fn(|index| digest[index]))
    }

    fn is_behaviour(&self, path: &str) -> bool {
        let has_own_folder = self.folder.trim_end_matches('/').contains('/');
        let within = if has_own_folder { Some(path) } else { path.split_once('/').map(|(_, within)| within) };
        let split = within.and_then(|within| within.split_once('/'));
        split.is_some_and(|(folder, rest)| folder == behaviours::FOLDER && Format::is_meant(rest))
    }

    fn behaviours(&self) -> Vec<Written> {
        let files = self.files.iter().filter(|(path, _)| self.is_behaviour(path));
        files.map(|(path, bytes)| Written::in_file(&format!("{}{path}", self.folder), bytes)).collect()
    }
}

/// What can be told of an extension's behaviours, whether or not it loads.
pub struct Survey {
    pub behaviours: Behaviours,
    /// Empty if the script does not load.
    pub functions: BTreeSet<Text>,
    /// Those of scripts and data files.
    other_faults: Vec<Fault>,
}

impl Survey {
    pub fn of(extension: &Extension) -> Self {
        let (behaviours, functions) = (extension.behaviours.clone(), extension.functions().clone());
        Self { behaviours, functions, other_faults: Vec::new() }
    }

    fn without_script(source: &Source, other_faults: Vec<Fault>) -> Self {
        Self {
            behaviours: Behaviours::check(source.behaviours(), None),
            functions: BTreeSet::new(),
            other_faults,
        }
    }

    /// All that keeps the extension from loading.
    pub fn faults(&self) -> impl Iterator<Item = &Fault> {
        self.other_faults.iter().chain(self.behaviours.faults())
    }
}

/// The files of a [`Source`] that are in its language.
pub(crate) struct Scripts {
    pub folder: String,
    pub main: String,
    /// By path under `folder`. Always holds `main`.
    pub texts: BTreeMap<String, String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Language {
    Lua,
    Rhai,
}

impl Language {
    fn of(path: &str) -> Option<Self> {
        match path.rsplit_once('.')?.1 {
            "lua" | "luau" => Some(Self::Lua),
            "rhai" => Some(Self::Rhai),
            _ => None,
        }
    }
}

/// Compiles an extension and runs its top level once, so call it on a stack of [`STACK_BYTES`].
pub fn load(
    source: &Source,
    limits: Limits,
    budget: &mut dyn Budget,
    utc: Duration,
) -> Result<Extension, Vec<Fault>> {
    match try_out(source, limits, budget, utc) {
        Ok(extension) if extension.behaviours.faults().next().is_none() => Ok(extension),
        Ok(extension) => Err(extension.behaviours.faults().cloned().collect()),
        Err(faults) => Err(Survey::without_script(source, faults).faults().cloned().collect()),
    }
}

/// Does what [`load`] does, and needs the same stack.
pub fn survey(source: &Source, limits: Limits, budget: &mut dyn Budget, utc: Duration) -> Survey {
    match try_out(source, limits, budget, utc) {
        Ok(extension) => Survey::of(&extension),
        Err(faults) => Survey::without_script(source, faults),
    }
}

fn try_out(
    source: &Source,
    limits: Limits,
    budget: &mut dyn Budget,
    utc: Duration,
) -> Result<Extension, Vec<Fault>> {
    let file = |path: &str| format!("{}{path}", source.folder);
    let Some(language) = Language::of(&source.main).filter(|_| source.files.contains_key(&source.main))
    else {
        return Err(vec![Fault::new(&file(&source.main), 1, "there is no Lua or Rhai script of this name")]);
    };

    let (mut texts, mut assets, mut faults) = (BTreeMap::new(), Assets::default(), Vec::new());
    for (path, bytes) in source.files.iter().filter(|(path, _)| !source.is_behaviour(path)) {
        if Language::of(path) == Some(language) {
            // An unreadable script counts as empty, so that the faults of the others are found too.
            let text = text_of(&file(path), bytes).map_err(|fault| faults.push(fault));
            texts.insert(path.clone(), text.unwrap_or_default());
        } else if let Err(found) = assets.add(path, &file(path), bytes) {
            faults.extend(found);
        }
    }

    let scripts = Scripts { folder: source.folder.clone(), main: source.main.clone(), texts };
    let compiled = match language {
        Language::Lua => lua::compile(scripts),
        Language::Rhai => rhai::compile(scripts),
    };
    match compiled {
        Ok(code) if faults.is_empty() => {
            assets.behaviours = source.behaviours();
            Extension::try_out(source.name.clone(), source.version(), code, assets, limits, budget, utc)
                .map_err(|fault| vec![fault])
        }
        compiled => Err(faults.into_iter().chain(compiled.err().into_iter().flatten()).collect()),
    }
}
