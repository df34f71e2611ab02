//! Changes a user's TOML file by key path, and leaves every other byte of it as it was.
//!
//! toml_edit's own printer regroups dotted keys, so it only reads and spells values here, and each change
//! is cut into the text at the place that the parser gives.

mod arrange;
mod encoding;
mod insert;
mod lines;
mod outline;
mod remove;
mod rename;
mod values;

use serde_json::{Map, Value as Json};

pub use encoding::encode_like;
use outline::Outline;
use values::{at, is_same, spell};
pub use values::{spell_table, values_of};

use super::toml_file::{KeyFault, TomlFile};
use crate::fault::Fault;

/// Values set or removed by one list of edits. Each has the file parsed anew.
const MAX_STEPS: usize = 1000;
const MAX_PARSED_BYTES: usize = 32 << 20;
const MAX_DEPTH: usize = 32;
/// An outline holds each value's whole path, which a long key over a long list multiplies.
const MAX_PATH_BYTES: usize = 64 << 20;

/// A path is a list of keys from the top of the file.
#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    /// Makes the tables on the way; null removes. In a table or list, only what differs is rewritten. A
    /// float stays a float, and a date a date, where the new value allows.
    Set {
        path: Vec<String>,
        value: Json,
    },
    /// Takes the comments on the key's own lines, or inside its table, and leaves those above it.
    Remove {
        path: Vec<String>,
    },
    /// `to` is a new key in the same table.
    Copy {
        path: Vec<String>,
        to: String,
    },
    Rename {
        path: Vec<String>,
        to: String,
    },
}

impl Edit {
    pub fn set(path: &[&str], value: impl Into<Json>) -> Self {
        Self::Set { path: path.iter().map(ToString::to_string).collect(), value: value.into() }
    }

    pub fn path(&self) -> &[String] {
        let (Self::Set { path, .. }
        | Self::Remove { path }
        | Self::Copy { path, .. }
        | Self::Rename { path, .. }) = self;
        path
    }
}

/// The file after `edits`, with its encoding and line ends. It is TOML, but may not be what its reader wants.
pub fn apply(file: &str, bytes: &[u8], edits: &[Edit]) -> Result<Vec<u8>, KeyFault> {
    change(file, bytes, |draft| {
        edits.iter().try_for_each(|edit| {
            draft.apply(edit).map_err(|cause| key_fault(file, edit.path().to_vec(), &cause))
        })
    })
}

/// Leaves, of the table or list under the top-level `key`, the members at the places in `order`, in that
/// order. The comments in and right above a member move with it, or go with it. Where a table's members
/// are written in different ways, those that must move are written anew instead.
pub fn arrange(file: &str, bytes: &[u8], key: &str, order: &[usize]) -> Result<Vec<u8>, KeyFault> {
    change(file, bytes, |draft| {
        draft.arrange(key, order).map_err(|cause| key_fault(file, vec![key.to_owned()], &cause))
    })
}

fn key_fault(file: &str, path: Vec<String>, cause: &str) -> KeyFault {
    KeyFault { fault: Fault::new(file, 1, format!("`{}`: {cause}", path.join("."))), path }
}

fn change(
    file: &str,
    bytes: &[u8],
    work: impl FnOnce(&mut Draft) -> Result<(), KeyFault>,
) -> Result<Vec<u8>, KeyFault> {
    let source = TomlFile::new(file, bytes)?;
    let mut draft = Draft { text: source.text().to_owned(), values: source.values()?, steps: 0, parsed: 0 };
    // With every line ended, none is a special case.
    let is_unended = !draft.text.is_empty() && !draft.text.ends_with('\n');
    draft.text.extend(is_unended.then_some('\n'));
    work(&mut draft)?;
    let text = draft.text.strip_suffix('\n').filter(|_| is_unended).unwrap_or(&draft.text);
    Ok(encode_like(bytes, text))
}

struct Draft {
    text: String,
    values: Json,
    steps: usize,
    parsed: usize,
}

fn child(path: &[String], key: impl ToString) -> Vec<String> {
    path.iter().cloned().chain([key.to_string()]).collect()
}

impl Draft {
    fn apply(&mut self, edit: &Edit) -> Result<(), String> {
        let path = edit.path();
        if !(1..=MAX_DEPTH).contains(&path.len()) {
            return Err(format!("a path has 1 to {MAX_DEPTH} keys"));
        }
        let mut above = (1..path.len()).filter_map(|depth| Some((depth, at(&self.values, &path[..depth])?)));
        if let Some((depth, _)) = above.find(|(_, value)| !value.is_object()) {
            return Err(format!("`{}` is not a table", path[..depth].join(".")));
        }
        match edit {
            Edit::Set { value, .. } => {
                values::check(value, MAX_DEPTH - path.len()).and_then(|()| self.set(path, value))
            }
            Edit::Remove { .. } => self.remove(path),
            Edit::Copy { to, .. } => {
                self.check_new_name(path, to).and_then(|()| self.step(|file| file.copy(path, to)))
            }
            Edit::Rename { to, .. } if path.last() == Some(to) => Ok(()),
            Edit::Rename { to, .. } => {
                self.check_new_name(path, to).and_then(|()| self.step(|file| file.rename(path, to)))
            }
        }
    }

    fn check_new_name(&self, path: &[String], to: &str) -> Result<(), String> {
        at(&self.values, path).ok_or("there is no such key")?;
        match at(&self.values, &child(&path[..path.len() - 1], to)) {
            Some(_) => Err(format!("there is a `{to}` already")),
            None => Ok(()),
        }
    }

    fn outline(&self) -> Result<Outline<'_>, String> {
        if values::path_bytes(&self.values, 0) > MAX_PATH_BYTES {
            return Err("this file is too intricate to change by key; save it as text".into());
        }
        Ok(Outline::of(&self.text))
    }

    fn step(&mut self, change: impl FnOnce(&Outline) -> String) -> Result<(), String> {
        self.steps += 1;
        self.parsed += self.text.len();
        if self.steps > MAX_STEPS || self.parsed > MAX_PARSED_BYTES {
            return Err("these are too many changes at once; make fewer, or save the file as text".into());
        }
        self.text = change(&self.outline()?);
        self.values = values_of(&self.text).map_err(|error| error.message().to_owned())?;
        Ok(())
    }

    fn set(&mut self, path: &[String], new: &Json) -> Result<(), String> {
        match (at(&self.values, path).cloned(), new) {
            (_, Json::Null) => self.remove(path),
            (None, _) => self.insert(path, new),
            (Some(old), _) if is_same(&old, new) => Ok(()),
            (Some(Json::Object(old)), Json::Object(new)) => {
                new.iter().try_for_each(|(key, value)| self.set(&child(path, key), value))?;
                old.keys()
                    .filter(|key| !new.contains_key(*key))
                    .try_for_each(|key| self.remove(&child(path, key)))
            }
            (Some(Json::Array(old)), Json::Array(items))
                if self.is_inline(path)? || !items.is_empty() && items.iter().all(Json::is_object) =>
            {
                self.set_items(path, &old, items)
            }
            _ if self.is_inline(path)? => self.step(|file| file.replace(path, |old| spell(new, Some(old)))),
            _ => self.step(|file| file.remove(path)).and_then(|()| self.insert(path, new)),
        }
    }

    /// Items that are the same at either end are left alone.
    fn set_items(&mut self, path: &[String], old: &[Json], new: &[Json]) -> Result<(), String> {
        let front = old.iter().zip(new).take_while(|(old, new)| is_same(old, new)).count();
        let ends = old[front..].iter().rev().zip(new[front..].iter().rev());
        let back = ends.take_while(|(old, new)| is_same(old, new)).count();
        let (old_end, new_end) = (old.len() - back, new.len() - back);
        for (index, item) in new.iter().enumerate().take(new_end).skip(front) {
            match index < old_end {
                true => self.set(&child(path, index), item)?,
                false => self.step(|file| file.insert_item(path, index, item))?,
            }
        }
        (new_end..old_end).rev().try_for_each(|index| self.step(|file| file.remove(&child(path, index))))
    }

    /// Whether it is written as one value, and not by headers or dotted keys.
    fn is_inline(&self, path: &[String]) -> Result<bool, String> {
        Ok(self.outline()?.find(path).is_some_and(|entry| !entry.is_header()))
    }

    fn insert(&mut self, path: &[String], value: &Json) -> Result<(), String> {
        let depth =
            (1..path.len()).take_while(|&depth| at(&self.values, &path[..depth]).is_some()).count() + 1;
        let wrap = |value, key: &String| Json::Object(Map::from_iter([(key.clone(), value)]));
        let value = path[depth..].iter().rev().fold(value.clone(), wrap);
        self.step(|file| file.insert(&path[..depth], &value))
    }

    fn remove(&mut self, path: &[String]) -> Result<(), String> {
        if at(&self.values, path).is_none() {
            return Ok(());
        }
        self.step(|file| file.remove(path))?;
        // A room may be written as nothing but `rooms.hall.max_users = 5`, and must outlast that line. At
        // the top of a file, an empty table means no more than an absent one.
        let table = &path[..path.len() - 1];
        if table.len() > 1 && at(&self.values, table).is_none() {
            self.insert(table, &Json::Object(Map::new()))?;
        }
        Ok(())
    }
}
