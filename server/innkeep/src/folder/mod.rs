//! The game folder: turns its files into zones and extensions, and keeps the last good version of each.

pub mod bundle;
pub mod edit;
mod files;
mod outline;
mod selection;
mod test_files;
#[cfg(test)]
mod tests;
mod watcher;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use innkeep_core::config::{Limits, Name, Ranged, ZoneConfig, ZoneFile};
use innkeep_core::extension::{Extension, Version};
use innkeep_core::fault::Fault;
use innkeep_script::{STACK_BYTES, Source, Survey};

use crate::budget::{CpuBudget, Throttle};
use crate::wall_clock;
use bundle::Bundle;
use files::Files;
pub use files::{
    EXTENSIONS, MAX_ENTRIES, MAX_EXTENSION_BYTES, MAX_EXTENSION_ENTRIES, MAX_ZONE_BYTES, ZONES, ZoneBytes,
};
pub use outline::Outline;
pub use selection::is_ignored;
pub use test_files::{Subject, TestFolder};
pub use watcher::Watcher;

/// What should be running, and all that is wrong. What has not changed is the same `Arc` as before.
#[derive(Clone, Default)]
pub struct Scan {
    pub zones: BTreeMap<Name, Arc<ZoneConfig>>,
    /// A zone may name an extension that is not here, if no version of it has loaded.
    pub extensions: BTreeMap<Name, Arc<Extension>>,
    pub faults: Vec<Fault>,
    /// What `zones/` holds, whether or not it parses. `None` if it cannot be read.
    pub zone_files: BTreeMap<Name, Option<Arc<ZoneBytes>>>,
    /// The extensions that a zone file may name.
    pub known_extensions: Vec<Name>,
    /// What `extensions/` holds, whether or not it loads. `None` if it cannot be read as an extension.
    pub found: BTreeMap<Name, Option<Arc<Found>>>,
    /// What extensions are loaded within.
    pub limits: Limits,
}

pub struct Found {
    pub source: Arc<Source>,
    pub outline: Arc<Outline>,
}

pub struct GameFolder {
    dir: PathBuf,
    zones: BTreeMap<Name, KeptZone>,
    extensions: BTreeMap<Name, Arc<Extension>>,
    found: BTreeMap<Name, Option<Arc<Found>>>,
    /// Each extension's files as they are now, if they failed to load.
    failures: BTreeMap<Name, Failure>,
}

struct KeptZone {
    config: Arc<ZoneConfig>,
    /// False if it names an unknown extension, and runs only for want of a better version.
    is_good: bool,
}

struct Failure {
    /// Roomier limits may mend it, so it is tried again when either of these changes.
    tried: (Version, Limits),
    faults: Vec<Fault>,
}

impl GameFolder {
    pub fn new(dir: &Path) -> Self {
        Self {
            dir: dir.to_owned(),
            zones: BTreeMap::new(),
            extensions: BTreeMap::new(),
            found: BTreeMap::new(),
            failures: BTreeMap::new(),
        }
    }

    /// Reads every file, and loads the extensions whose files have changed.
    pub fn scan(&mut self) -> Scan {
        self.take_in(&Files::read(&self.dir))
    }

    fn take_in(&mut self, files: &Files) -> Scan {
        let mut faults = [files.zones.faults.as_slice(), &files.extensions.faults].concat();
        self.zones.retain(|name, _| files.zones.may_hold(name));
        self.extensions.retain(|name, _| files.extensions.may_hold(name));
        self.failures.retain(|name, _| files.extensions.found.get(name).is_some_and(Option::is_some));

        // An extension that fails to load has faults of its own, so its zones are not blamed too.
        let known: BTreeSet<_> =
            files.extensions.found.keys().chain(self.extensions.keys()).cloned().collect();
        let known_extensions = Vec::from_iter(known);
        let known: Vec<&str> = known_extensions.iter().map(Name::as_str).collect();
        for (name, read) in &files.zones.found {
            match read.as_ref().map(|read| ZoneFile::parse(&read.file, &read.bytes)) {
                Some(Ok(parsed)) => {
                    let unknown = parsed.unknown_extensions(&known);
                    self.offer_zone(name, KeptZone { config: parsed.config, is_good: unknown.is_empty() });
                    faults.extend(unknown);
                }
                Some(Err(found)) => faults.extend(found),
                None => {}
            }
        }

        let limits = self.zones.values().map(|zone| zone.config.limits).reduce(roomiest).unwrap_or_default();
        let found = files.extensions.found.iter();
        let found: BTreeMap<_, _> = found
            .map(|(name, source)| (name.clone(), source.as_ref().map(|source| self.outlined(source))))
            .collect();
        for found in found.values().flatten() {
            self.offer_extension(found, limits);
        }
        self.found.clone_from(&found);
        faults.extend(self.failures.values().flat_map(|failure| failure.faults.iter().cloned()));
        faults.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));

        let zones = self.zones.iter().map(|(name, zone)| (name.clone(), zone.config.clone())).collect();
        let (extensions, zone_files) = (self.extensions.clone(), files.zones.found.clone());
        Scan { zones, extensions, faults, zone_files, known_extensions, found, limits }
    }

    /// Hashes only what has changed.
    fn outlined(&self, source: &Arc<Source>) -> Arc<Found> {
        let known =
            self.found.get(&source.name).and_then(Option::as_ref).filter(|known| known.source == *source);
        let outline =
            known.map_or_else(|| Outline::of(&Bundle::of(source)).into(), |known| known.outline.clone());
        Arc::new(Found { source: source.clone(), outline })
    }

    fn offer_zone(&mut self, name: &Name, offered: KeptZone) {
        match self.zones.get_mut(name) {
            Some(kept) if kept.config == offered.config => kept.is_good |= offered.is_good,
            Some(kept) if kept.is_good && !offered.is_good => {}
            _ => drop(self.zones.insert(name.clone(), offered)),
        }
    }

    fn offer_extension(&mut self, Found { source, outline }: &Found, limits: Limits) {
        let (name, version) = (&source.name, outline.version);
        if self.failures.get(name).is_some_and(|failure| failure.tried == (version, limits)) {
            return;
        }
        self.failures.remove(name);
        if self.extensions.get(name).is_some_and(|extension| extension.version == version) {
            return;
        }
        match load(source, limits) {
            Ok(extension) => drop(self.extensions.insert(name.clone(), Arc::new(extension))),
            Err(faults) => {
                drop(self.failures.insert(name.clone(), Failure { tried: (version, limits), faults }))
            }
        }
    }
}

/// An extension is loaded once for all zones, so it gets the most that any of them allows a script.
fn roomiest(a: Limits, b: Limits) -> Limits {
    Limits {
        handler_ms: Ranged(a.handler_ms.0.max(b.handler_ms.0)),
        script_memory_mb: Ranged(a.script_memory_mb.0.max(b.script_memory_mb.0)),
        vars_bytes: Ranged(a.vars_bytes.0.max(b.vars_bytes.0)),
        ..a
    }
}

pub fn load(source: &Source, limits: Limits) -> Result<Extension, Vec<Fault>> {
    on_loader(source, |budget, utc| innkeep_script::load(source, limits, budget, utc))?
}

pub fn survey(source: &Source, limits: Limits) -> Result<Survey, Vec<Fault>> {
    on_loader(source, |budget, utc| innkeep_script::survey(source, limits, budget, utc))
}

/// On a thread of its own, for the deep stack that scripts need, and so that a panic is only a fault.
fn on_loader<T: Send>(
    source: &Source,
    work: impl FnOnce(&mut CpuBudget, Duration) -> T + Send,
) -> Result<T, Vec<Fault>> {
    let failed =
        |cause: String| Err(vec![Fault::new(&format!("{}{}", source.folder, source.main), 1, cause)]);
    thread::scope(|scope| {
        let loader =
            thread::Builder::new().name("loader".into()).stack_size(STACK_BYTES).spawn_scoped(scope, || {
                let utc = wall_clock::utc();
                work(&mut CpuBudget::new(Throttle::default()), utc)
            });
        match loader.map(|loader| loader.join()) {
            Ok(Ok(outcome)) => Ok(outcome),
            Ok(Err(_panic)) => failed("loading this script hit a bug in Innkeep; please report it".into()),
            Err(error) => failed(format!("cannot start a thread to load this script: {error}")),
        }
    })
}
