//! Earlier versions of each extension, kept in the server's own records. Every method blocks.

mod contents;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use anyhow::Context;
use innkeep_core::config::Name;
use innkeep_core::value::Value;
use innkeep_store::Database;
use jiff::Timestamp;
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tracing::error;
use utoipa::ToSchema;

use crate::folder::Scan;
use crate::folder::bundle::Bundle;
use crate::zone::Zones;
use contents::{Batch, Blob, Contents, Manifest};

/// Each is followed by an extension's name. `NEWEST` repeats the last entry, so that a list of all is quick.
const ENTRIES: &str = "history/1/entries/";
const NEWEST: &str = "history/1/newest/";
const CONTENTS: &str = "history/1/contents/";

/// For one extension. Past either, its oldest versions make way.
const MAX_VERSIONS: usize = 100;
const MAX_BYTES: usize = 64 << 20;
/// Extensions that are no longer in the game folder. Past this, the one saved longest ago is forgotten.
const MAX_DELETED: usize = 200;

/// How a version came to be.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = VersionOrigin)]
pub enum Origin {
    /// It was found in the game folder.
    Folder,
    Created,
    Edited,
    Uploaded,
    RolledBack,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Entry {
    /// From 1. A version that comes back gets a new one.
    pub number: u64,
    pub version: String,
    pub time: String,
    pub by: Option<String>,
    pub origin: Origin,
    /// Whether the server has ever loaded it.
    pub has_loaded: bool,
    manifest: Blob,
}

#[derive(Clone)]
pub struct History(Arc<Shared>);

struct Shared {
    database: Database,
    /// Held while records are changed, or several are read that must agree.
    turn: Mutex<()>,
    zones: OnceLock<Zones>,
}

impl History {
    pub fn new(database: Database) -> Self {
        Self(Arc::new(Shared { database, turn: Mutex::default(), zones: OnceLock::new() }))
    }

    /// From now on, a version that any room of these zones still runs does not make way.
    pub fn spare_versions_in(&self, zones: &Zones) {
        self.0.zones.get_or_init(|| zones.clone());
    }

    /// Runs on the watcher's thread, after each scan is applied.
    pub fn record(&self, scan: &Scan) {
        if let Err(error) = self.record_loaded(scan) {
            error!("cannot keep the history of the extensions: {error:#}");
        }
    }

    /// Adds a version, unless it is the newest already. It is on disk when this returns.
    pub fn keep(
        &self,
        bundle: &Bundle,
        origin: Origin,
        by: Option<&str>,
        has_loaded: bool,
    ) -> anyhow::Result<()> {
        let _turn = self.0.turn.lock();
        let (name, version) = (&bundle.name, bundle.version().to_string());
        let (contents, mut entries, mut batch) = (self.contents(name), self.entries(name)?, Batch::new());

        if entries.last().is_none_or(|newest| newest.version != version) {
            let mut needs = needs_of(&contents, &entries)?;
            let stored: BTreeSet<Blob> = needs.iter().flatten().cloned().collect();
            let mut needed = BTreeSet::new();
            let mut add = |content: &[u8]| {
                let blob = Blob::of(content);
                if !stored.contains(&blob) {
                    contents.add(&mut batch, &blob, content);
                }
                needed.insert(blob.clone());
                blob
            };
            let manifest: Manifest =
                bundle.files.iter().map(|(path, bytes)| (path.clone(), add(bytes))).collect();
            let manifest = add(&serde_json::to_vec(&manifest)?);
            needs.push(needed);
            entries.push(Entry {
                number: entries.last().map_or(1, |newest| newest.number + 1),
                version: version.clone(),
                time: format!("{:.3}", Timestamp::now()),
                by: by.map(str::to_owned),
                origin,
                has_loaded: entries.iter().any(|entry| entry.version == version && entry.has_loaded),
                manifest,
            });
            let left = prune(&mut entries, needs, &self.versions_in_rooms(name));
            stored.difference(&left).for_each(|blob| contents.remove(&mut batch, blob));
        }
        for entry in entries.iter_mut().filter(|entry| entry.version == version) {
            entry.has_loaded |= has_loaded;
        }
        batch.insert(format!("{ENTRIES}{name}"), encode(&entries)?);
        batch.insert(format!("{NEWEST}{name}"), encode(&entries.last())?);
        self.write(&batch)
    }

    /// Oldest first.
    pub fn entries(&self, name: &Name) -> anyhow::Result<Vec<Entry>> {
        Ok(decode(&self.0.database.record(&format!("{ENTRIES}{name}"))?)?.unwrap_or_default())
    }

    pub fn newest(&self, name: &Name) -> anyhow::Result<Option<Entry>> {
        decode(&self.0.database.record(&format!("{NEWEST}{name}"))?)
    }

    /// Deleted extensions are among them.
    pub fn newest_of_each(&self) -> anyhow::Result<BTreeMap<Name, Entry>> {
        let mut newest = BTreeMap::new();
        for (key, value) in self.0.database.records(NEWEST)? {
            let name = Name::new(&key[NEWEST.len()..]).map_err(anyhow::Error::msg)?;
            newest.extend(decode(&value)?.map(|entry| (name, entry)));
        }
        Ok(newest)
    }

    /// `None` if that version is not kept.
    pub fn bundle(&self, name: &Name, version: &str) -> anyhow::Result<Option<Bundle>> {
        let _turn = self.0.turn.lock();
        let Some(entry) = self.entries(name)?.into_iter().rfind(|entry| entry.version == version) else {
            return Ok(None);
        };
        let (contents, mut bundle) = (self.contents(name), Bundle::empty(name));
        for (path, blob) in contents.manifest(&entry.manifest)? {
            bundle.files.insert(path, contents.read(&blob)?);
        }
        Ok(Some(bundle))
    }

    fn record_loaded(&self, scan: &Scan) -> anyhow::Result<()> {
        let newest = self.newest_of_each()?;
        let mut has_grown = false;
        for (name, extension) in &scan.extensions {
            let version = extension.version.to_string();
            let is_kept = newest.get(name).is_some_and(|entry| entry.version == version && entry.has_loaded);
            if let Some(Some(found)) = scan.found.get(name)
                && found.outline.version == extension.version
                && !is_kept
            {
                self.keep(&Bundle::of(&found.source), Origin::Folder, None, true)?;
                has_grown = true;
            }
        }
        // Only then, so that a game folder which is away for a moment costs no history.
        if has_grown {
            let is_gone = |name: &Name| !scan.found.contains_key(name) && !scan.extensions.contains_key(name);
            let mut deleted: Vec<_> = newest.iter().filter(|(name, _)| is_gone(name)).collect();
            deleted.sort_by_key(|(_, entry)| &entry.time);
            deleted.iter().rev().skip(MAX_DELETED).try_for_each(|(name, _)| self.forget(name))?;
        }
        Ok(())
    }

    fn forget(&self, name: &Name) -> anyhow::Result<()> {
        let _turn = self.0.turn.lock();
        let contents = self.contents(name);
        let mut batch = Batch::from([ENTRIES, NEWEST].map(|prefix| (format!("{prefix}{name}"), Value::Null)));
        needs_of(&contents, &self.entries(name)?)?
            .iter()
            .flatten()
            .for_each(|blob| contents.remove(&mut batch, blob));
        self.write(&batch)
    }

    fn versions_in_rooms(&self, name: &Name) -> Vec<String> {
        let uses = self.0.zones.get().into_iter().flat_map(Zones::version_usage);
        uses.filter(|used| used.extension == *name).map(|used| used.version.to_string()).collect()
    }

    fn contents(&self, name: &Name) -> Contents<'_> {
        Contents { database: &self.0.database, prefix: format!("{CONTENTS}{name}/") }
    }

    fn write(&self, batch: &Batch) -> anyhow::Result<()> {
        let changes: Vec<_> = batch.iter().map(|(key, value)| (key.as_str(), value)).collect();
        Ok(self.0.database.put_records(&changes)?)
    }
}

/// The blobs of each entry.
fn needs_of(contents: &Contents, entries: &[Entry]) -> anyhow::Result<Vec<BTreeSet<Blob>>> {
    entries.iter().map(|entry| contents.needed_by(&entry.manifest)).collect()
}

/// Drops the oldest entries until the rest are within the limits, and gives the blobs that those need. It spares
/// the newest, the one that this replaced, the last that loaded, and the versions in `running`.
fn prune(entries: &mut Vec<Entry>, mut needs: Vec<BTreeSet<Blob>>, running: &[String]) -> BTreeSet<Blob> {
    let newest_first = || entries.iter().rev();
    let in_rooms =
        running.iter().filter_map(|version| newest_first().find(|entry| entry.version == *version));
    let spared = newest_first().take(2).chain(newest_first().find(|entry| entry.has_loaded)).chain(in_rooms);
    let spared: BTreeSet<u64> = spared.map(|entry| entry.number).collect();
    loop {
        let needed: BTreeSet<&Blob> = needs.iter().flatten().collect();
        let fits =
            entries.len() <= MAX_VERSIONS && needed.iter().map(|blob| blob.bytes).sum::<usize>() <= MAX_BYTES;
        match entries.iter().position(|entry| !fits && !spared.contains(&entry.number)) {
            Some(oldest) => drop((entries.remove(oldest), needs.remove(oldest))),
            None => return needed.into_iter().cloned().collect(),
        }
    }
}

fn encode(value: &impl Serialize) -> anyhow::Result<Value> {
    Ok(Value::Text(serde_json::to_string(value)?.into()))
}

fn decode<T: DeserializeOwned>(record: &Value) -> anyhow::Result<Option<T>> {
    record
        .as_str()
        .map(serde_json::from_str)
        .transpose()
        .context("a record of an extension's history is damaged")
}
