//! Reads the bytes of a game folder's zone files and extensions, within limits. It parses nothing.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use innkeep_core::config::Name;
use innkeep_core::extension::behaviours::FOLDER as BEHAVIOURS;
use innkeep_core::fault::Fault;
use innkeep_script::Source;
use walkdir::{DirEntry, WalkDir};

use super::selection::{is_ignored, is_read, stands_beside_a_script};

pub const ZONES: &str = "zones";
pub const EXTENSIONS: &str = "extensions";
pub const TESTS: &str = "tests";

/// Entries in `zones/`, and in `extensions/`.
pub const MAX_ENTRIES: usize = 1000;
pub const MAX_ZONE_BYTES: usize = 1 << 20;
/// Files and folders in one extension.
pub const MAX_EXTENSION_ENTRIES: usize = 1000;
pub const MAX_EXTENSION_BYTES: usize = 16 << 20;

pub const SCRIPT_ENDINGS: [&str; 3] = ["lua", "luau", "rhai"];

/// All that the server reads of a game folder, at one moment.
#[derive(PartialEq)]
pub struct Files {
    pub zones: Listing<Arc<ZoneBytes>>,
    pub extensions: Listing<Arc<Source>>,
}

#[derive(PartialEq)]
pub struct ZoneBytes {
    pub file: String,
    pub bytes: Vec<u8>,
}

/// What `zones/` or `extensions/` holds.
#[derive(PartialEq)]
pub struct Listing<T> {
    /// `None` for a name that is there and could not be read.
    pub found: BTreeMap<Name, Option<T>>,
    /// If the folder could not be listed, a name that is not found may still be there.
    pub is_whole: bool,
    pub faults: Vec<Fault>,
}

impl Files {
    pub fn read(dir: &Path) -> Self {
        Self {
            zones: Listing::read(dir, ZONES, zone_stem, read_zone),
            extensions: Listing::read(dir, EXTENSIONS, extension_stem, read_extension),
        }
    }
}

/// A file or folder directly in `zones/` or `extensions/`.
pub struct Item {
    pub path: PathBuf,
    pub file_name: String,
    /// As faults name it.
    pub file: String,
}

impl Item {
    fn fault(&self, cause: impl Into<String>) -> Fault {
        Fault::new(&self.file, 1, cause)
    }
}

impl<T> Listing<T> {
    fn read(
        dir: &Path,
        folder: &str,
        stem_of: fn(&Item) -> Result<Option<&str>, Fault>,
        read: fn(&Name, &Item) -> Result<T, Fault>,
    ) -> Self {
        let mut listing = Self { found: BTreeMap::new(), is_whole: true, faults: Vec::new() };
        let items = list(dir, folder).unwrap_or_else(|error| {
            listing.is_whole = false;
            listing.faults.push(unlisted(folder, &error));
            Vec::new()
        });

        let mut named = BTreeMap::new();
        for item in &items {
            let name = stem_of(item)
                .and_then(|stem| stem.map(Name::new).transpose().map_err(|cause| item.fault(cause)));
            match name.map(|name| name.map(|name| named.entry(name))) {
                Ok(None) => {}
                Ok(Some(Entry::Vacant(vacant))) => drop(vacant.insert((item, true))),
                Ok(Some(Entry::Occupied(mut taken))) => {
                    listing.faults.push(twin_fault(&taken.get().0.file, &item.file, taken.key()));
                    taken.get_mut().1 = false;
                }
                Err(fault) => listing.faults.push(fault),
            }
        }
        for (name, (item, is_alone)) in named {
            let content =
                is_alone.then(|| read(&name, item).map_err(|fault| listing.faults.push(fault)).ok());
            listing.found.insert(name, content.flatten());
        }
        listing
    }

    pub fn may_hold(&self, name: &Name) -> bool {
        !self.is_whole || self.found.contains_key(name)
    }
}

fn unlisted(folder: &str, error: &io::Error) -> Fault {
    Fault::new(folder, 1, format!("cannot read this folder: {error}"))
}

pub fn twin_fault(first: &str, second: &str, name: &Name) -> Fault {
    Fault::new(second, 1, format!("{first} is also named `{name}`; keep one of them"))
}

/// In name order. A folder that is absent is an empty one.
pub fn list(dir: &Path, folder: &str) -> io::Result<Vec<Item>> {
    let entries = match fs::read_dir(dir.join(folder)) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?,
    };
    let mut items = Vec::new();
    for entry in entries {
        let entry = entry?;
        let file_name = entry.file_name().to_string_lossy().into_owned();
        if !is_ignored(&file_name) {
            items.push(Item { path: entry.path(), file: format!("{folder}/{file_name}"), file_name });
        }
        if items.len() > MAX_ENTRIES {
            return Err(io::Error::other(format!("it holds more than {MAX_ENTRIES} entries")));
        }
    }
    items.sort_by(|a, b| a.file_name.cmp(&b.file_name));
    Ok(items)
}

fn zone_stem(item: &Item) -> Result<Option<&str>, Fault> {
    stem_before(item, &["toml"])
}

fn extension_stem(item: &Item) -> Result<Option<&str>, Fault> {
    if !item.path.is_dir() {
        return stem_before(item, &SCRIPT_ENDINGS);
    }
    if !stands_beside_a_script(&item.path) {
        return Ok(Some(&item.file_name));
    }
    let is_there = |ending| item.path.with_file_name(format!("{}.{ending}", item.file_name)).exists();
    if item.path.join(BEHAVIOURS).is_dir() && !SCRIPT_ENDINGS.into_iter().any(is_there) {
        return Err(item.fault("these behaviours have no script; add a main.lua or a main.rhai"));
    }
    Ok(None)
}

/// `None` for a file of another kind, such as a README. A near miss is a fault, lest it go unnoticed.
fn stem_before<'a>(item: &'a Item, endings: &[&str]) -> Result<Option<&'a str>, Fault> {
    let lowercase = item.file_name.to_lowercase();
    let meant = lowercase.strip_suffix(".txt").unwrap_or(&lowercase).rsplit_once('.');
    let Some((_, ending)) = meant.filter(|(_, ending)| endings.contains(ending)) else { return Ok(None) };
    let stem = item.file_name.strip_suffix(&format!(".{ending}"));
    stem.map(Some).ok_or_else(|| item.fault(format!("rename this file so that it ends in `.{ending}`")))
}

fn read_zone(_: &Name, item: &Item) -> Result<Arc<ZoneBytes>, Fault> {
    let bytes = read_file(&item.path, &item.file, MAX_ZONE_BYTES)?;
    let too_large = || item.fault(format!("a zone file may be {} MiB at most", MAX_ZONE_BYTES >> 20));
    Ok(Arc::new(ZoneBytes { file: item.file.clone(), bytes: bytes.ok_or_else(too_large)? }))
}

fn read_extension(name: &Name, item: &Item) -> Result<Arc<Source>, Fault> {
    let (folder, paths) = paths_of(item)?;
    let main = if item.path.is_dir() { main_of(&item.file, &paths)? } else { item.file_name.clone() };
    let files = read_files(&folder, paths)?;
    Ok(Arc::new(Source { name: name.clone(), folder, main, files }))
}

/// The files of everything in `extensions/` that has this name, by path from the game folder.
pub fn read_named(dir: &Path, name: &Name) -> Result<BTreeMap<String, Vec<u8>>, Fault> {
    let items = list(dir, EXTENSIONS).map_err(|error| unlisted(EXTENSIONS, &error))?;
    let is_named =
        |item: &&Item| matches!(extension_stem(item), Ok(Some(stem)) if Name::new(stem).as_ref() == Ok(name));
    let mut all = BTreeMap::new();
    for item in items.iter().filter(is_named) {
        let (folder, paths) = paths_of(item)?;
        all.extend(paths.into_iter().map(|(within, path)| (format!("{folder}{within}"), path)));
    }
    read_files("", all)
}

/// An extension's folder, and its files by path within that.
fn paths_of(item: &Item) -> Result<(String, BTreeMap<String, PathBuf>), Fault> {
    let is_part = |within: &str, is_folder| if is_folder { within != TESTS } else { is_read(within) };
    if item.path.is_dir() {
        return Ok((format!("{}/", item.file), files_under(item, is_part)?));
    }
    let mut paths = BTreeMap::from([(item.file_name.clone(), item.path.clone())]);
    let stem = item.file_name.rsplit_once('.').map_or("", |(stem, _)| stem);
    let beside = Item {
        path: item.path.with_file_name(stem),
        file_name: stem.into(),
        file: format!("{EXTENSIONS}/{stem}"),
    };
    if stands_beside_a_script(&beside.path) {
        let is_behaviour = |within: &str, is_folder| {
            within.split('/').next() == Some(BEHAVIOURS) && is_part(within, is_folder)
        };
        let behaviours = files_under(&beside, is_behaviour)?;
        paths.extend(behaviours.into_iter().map(|(within, path)| (format!("{stem}/{within}"), path)));
    }
    Ok((format!("{EXTENSIONS}/"), paths))
}

pub fn read_files(
    folder: &str,
    paths: BTreeMap<String, PathBuf>,
) -> Result<BTreeMap<String, Vec<u8>>, Fault> {
    let (mut files, mut bytes_left) = (BTreeMap::new(), MAX_EXTENSION_BYTES);
    for (within, path) in paths {
        let file = format!("{folder}{within}");
        let bytes = read_file(&path, &file, bytes_left)?.ok_or_else(|| {
            Fault::new(
                &file,
                1,
                format!("an extension's files may total {} MiB at most", MAX_EXTENSION_BYTES >> 20),
            )
        })?;
        bytes_left -= bytes.len();
        files.insert(within, bytes);
    }
    Ok(files)
}

/// By path within the folder, with forward slashes. `takes` gets such a path, and whether it is a folder's.
pub fn files_under(
    item: &Item,
    takes: impl Fn(&str, bool) -> bool,
) -> Result<BTreeMap<String, PathBuf>, Fault> {
    let within = |path: &Path| {
        let parts = path.strip_prefix(&item.path).unwrap_or(path).iter().map(|part| part.to_string_lossy());
        parts.collect::<Vec<_>>().join("/")
    };
    let is_part = |entry: &DirEntry| {
        !is_ignored(&entry.file_name().to_string_lossy())
            && takes(&within(entry.path()), entry.file_type().is_dir())
    };
    let mut paths = BTreeMap::new();
    let walk = WalkDir::new(&item.path).min_depth(1).follow_links(true).into_iter().filter_entry(is_part);
    for (count, entry) in walk.enumerate() {
        if count == MAX_EXTENSION_ENTRIES {
            return Err(item.fault(format!("an extension may hold {MAX_EXTENSION_ENTRIES} files at most")));
        }
        match entry {
            Ok(entry) if entry.file_type().is_dir() => {}
            Ok(entry) => drop(paths.insert(within(entry.path()), entry.into_path())),
            // Emacs marks a file that is being edited with a hidden link to nowhere.
            Err(error)
                if error
                    .path()
                    .and_then(Path::file_name)
                    .is_some_and(|n| is_ignored(&n.to_string_lossy())) => {}
            Err(error) => {
                let file = format!("{}/{}", item.file, error.path().map(within).unwrap_or_default());
                let cause =
                    error.io_error().map_or("it links to a folder above it".into(), io::Error::to_string);
                return Err(Fault::new(&file, 1, format!("cannot read this: {cause}")));
            }
        }
    }
    Ok(paths)
}

pub fn main_of<T>(folder: &str, paths: &BTreeMap<String, T>) -> Result<String, Fault> {
    let mut mains =
        SCRIPT_ENDINGS.iter().map(|ending| format!("main.{ending}")).filter(|main| paths.contains_key(main));
    match (mains.next(), mains.next()) {
        (Some(main), None) => Ok(main),
        (Some(first), Some(second)) => {
            Err(Fault::new(folder, 1, format!("there is both {first} and {second}; keep one of them")))
        }
        (None, _) => Err(Fault::new(folder, 1, "an extension's folder needs a main.lua or a main.rhai")),
    }
}

/// `None` if the file is longer than `max_bytes`.
fn read_file(path: &Path, file: &str, max_bytes: usize) -> Result<Option<Vec<u8>>, Fault> {
    let read = || {
        // Opening a named pipe would wait for ever.
        if !fs::metadata(path)?.is_file() {
            return Err(io::Error::other("it is not a plain file"));
        }
        let mut bytes = Vec::new();
        File::open(path)?.take(max_bytes as u64 + 1).read_to_end(&mut bytes)?;
        Ok((bytes.len() <= max_bytes).then_some(bytes))
    };
    read().map_err(|error| Fault::new(file, 1, format!("cannot read this file: {error}")))
}
