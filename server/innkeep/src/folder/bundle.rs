//! An extension's files as they lie in the game folder, whether or not they make an extension.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use innkeep_core::config::Name;
use innkeep_core::extension::Version;
use innkeep_core::extension::behaviours::FOLDER as BEHAVIOURS;
use innkeep_core::fault::Fault;
use innkeep_script::Source;

use super::files::{self, EXTENSIONS, MAX_EXTENSION_BYTES, MAX_EXTENSION_ENTRIES, SCRIPT_ENDINGS};
use super::selection::{is_ignored, is_read};

/// Of a path within an extension's folder, for a file that the server is asked to make.
const MAX_PATH_BYTES: usize = 200;

#[derive(Clone, Debug, PartialEq)]
pub struct Bundle {
    pub name: Name,
    /// By path from the game folder. Empty if there is no such extension.
    pub files: BTreeMap<String, Vec<u8>>,
}

impl Bundle {
    pub fn empty(name: &Name) -> Self {
        Self { name: name.clone(), files: BTreeMap::new() }
    }

    pub fn of(source: &Source) -> Self {
        let files =
            source.files.iter().map(|(path, bytes)| (format!("{}{path}", source.folder), bytes.clone()));
        Self { name: source.name.clone(), files: files.collect() }
    }

    pub fn read(dir: &Path, name: &Name) -> Result<Self, Fault> {
        Ok(Self { name: name.clone(), files: files::read_named(dir, name)? })
    }

    /// What the folder's reader would make of these files.
    pub fn source(&self) -> Result<Source, Fault> {
        let has_single = self.files.keys().any(|path| item_of(path) == path);
        let paths = self.files.keys().filter(|path| !(has_single && is_behaviour(path)));
        let items: BTreeSet<&str> = paths.map(|path| item_of(path)).collect();
        let item = match Vec::from_iter(items)[..] {
            [item] => item,
            [] => return Err(Fault::new(EXTENSIONS, 1, "an extension needs a script")),
            [first, second, ..] => return Err(files::twin_fault(first, second, &self.name)),
        };
        let is_single = self.files.contains_key(item);
        let folder = format!("{}/", if is_single { EXTENSIONS } else { item });
        let files =
            self.files.iter().map(|(path, bytes)| (path[folder.len()..].to_owned(), bytes.clone())).collect();
        let main = if is_single { item[folder.len()..].to_owned() } else { files::main_of(item, &files)? };
        Ok(Source { name: self.name.clone(), folder, main, files })
    }

    /// The version that it has if it loads. Any other set of files has one too.
    pub fn version(&self) -> Version {
        let unsorted = |_| Source {
            name: self.name.clone(),
            folder: String::new(),
            main: String::new(),
            files: self.files.clone(),
        };
        self.source().unwrap_or_else(unsorted).version()
    }

    /// Where its folder is or would be, with a final slash. A file system may spell the name decomposed.
    pub fn folder(&self) -> String {
        let inside = self.files.keys().find(|path| item_of(path) != *path).map(|path| item_of(path));
        let found = inside.or_else(|| Some(split_script(self.files.keys().next()?)?.0));
        found.map_or_else(|| format!("{EXTENSIONS}/{}/", self.name), |folder| format!("{folder}/"))
    }

    /// Moves a lone `tag.lua` to `tag/main.lua`, once the folder has more than behaviours, and no main script.
    pub fn gather(&mut self) {
        let (singles, inside): (Vec<_>, Vec<_>) =
            self.files.keys().cloned().partition(|path| item_of(path) == path);
        if let [single] = &singles[..]
            && !inside.iter().all(|path| is_behaviour(path))
            && !inside.iter().any(|path| is_main(path))
            && let Some((_, ending)) = single.rsplit_once('.')
            && let Some(bytes) = self.files.remove(single)
        {
            self.files.insert(format!("{}main.{ending}", self.folder()), bytes);
        }
    }

    /// Whether the server may make a file here: it must be one that the reader would take as part of this extension.
    pub fn check_new_path(&self, path: &str) -> Result<(), String> {
        if SCRIPT_ENDINGS.iter().any(|ending| path == format!("{EXTENSIONS}/{}.{ending}", self.name)) {
            return Ok(());
        }
        let folder = self.folder();
        let within =
            path.strip_prefix(&folder).ok_or_else(|| format!("The path must begin with {folder}"))?;
        check_spelling(within)?;
        if is_passed_over(within) {
            return Err(format!(
                "The server would not read {within}: it passes over hidden and backup files, tests/, \
                 and what is neither TOML nor XML in behaviours/."
            ));
        }
        let is_under =
            |inner: &str, outer: &str| inner.strip_prefix(outer).is_some_and(|rest| rest.starts_with('/'));
        match self.files.keys().find(|other| is_under(other, path) || is_under(path, other)) {
            Some(other) => {
                Err(format!("{other} is in the way: one name cannot be both a file and a folder."))
            }
            None => Ok(()),
        }
    }

    pub fn check_size(&self) -> Result<(), String> {
        if self.files.values().map(Vec::len).sum::<usize>() > MAX_EXTENSION_BYTES {
            return Err(format!("An extension's files may total {} MiB at most.", MAX_EXTENSION_BYTES >> 20));
        }
        let folders =
            self.files.keys().flat_map(|path| path.match_indices('/').skip(2).map(|(at, _)| &path[..at]));
        if self.files.len() + folders.collect::<BTreeSet<_>>().len() > MAX_EXTENSION_ENTRIES {
            return Err(format!("An extension may hold {MAX_EXTENSION_ENTRIES} files and folders at most."));
        }
        Ok(())
    }
}

/// Refuses what one of the systems that a game folder may be copied to could not hold.
fn check_spelling(within: &str) -> Result<(), String> {
    if within.len() > MAX_PATH_BYTES {
        return Err(format!("A path within an extension may be {MAX_PATH_BYTES} bytes long at most."));
    }
    if within.contains(|c: char| c.is_control() || "\\:*?\"<>|".contains(c)) {
        return Err("A file's name cannot hold a control character or any of \\ : * ? \" < > |".into());
    }
    if within.split('/').any(|part| part.is_empty() || part.trim() != part || part.ends_with('.')) {
        return Err("No part of a path can be empty, begin with a space, or end in a space or a dot.".into());
    }
    Ok(())
}

/// Whether the reader leaves out this path within an extension's folder.
pub fn is_passed_over(within: &str) -> bool {
    let is_litter = |part: &str| !matches!(part, "." | "..") && is_ignored(part);
    within.split('/').any(is_litter) || !is_read(within)
}

/// Whether this path from the game folder is in an extension's `behaviours/`.
pub fn is_behaviour(path: &str) -> bool {
    path.split('/').nth(2) == Some(BEHAVIOURS)
}

/// The file or folder directly in `extensions/` that a path is or is in.
fn item_of(path: &str) -> &str {
    path.match_indices('/').nth(1).map_or(path, |(at, _)| &path[..at])
}

/// The name and the ending of a Lua or Rhai file.
pub fn split_script(file_name: &str) -> Option<(&str, &str)> {
    file_name.rsplit_once('.').filter(|(_, ending)| SCRIPT_ENDINGS.contains(ending))
}

/// Whether this path from the game folder is the script that an extension starts with.
pub fn is_main(path: &str) -> bool {
    let within = &path[item_of(path).len()..];
    within.is_empty() || split_script(within).is_some_and(|(stem, _)| stem == "/main")
}

/// The extension that a path from the game folder belongs to.
pub fn owner_of(path: &str) -> Option<Name> {
    let item = item_of(path).strip_prefix(EXTENSIONS)?.strip_prefix('/')?;
    Name::new(split_script(item).map_or(item, |(stem, _)| stem)).ok()
}
