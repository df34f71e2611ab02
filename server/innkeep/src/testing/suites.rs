//! A game folder's tests, compiled, each folder of them with the zone that it runs in.

use std::path::Path;
use std::sync::Arc;
use std::thread;

use innkeep_core::config::{Name, RoomConfig, ZoneConfig};
use innkeep_core::extension::Assets;
use innkeep_core::fault::Fault;
use innkeep_script::testing::Suite;
use innkeep_script::{STACK_BYTES, Source};

use crate::folder::bundle::split_script;
use crate::folder::{EXTENSIONS, Scan, Subject, TestFolder, ZONES};

/// Handlers that only a zone's script has.
const OF_ZONES: [&str; 3] = ["on_start", "on_login", "on_logout"];

pub struct Compiled {
    pub tests: TestFolder,
    pub suite: Suite,
    /// The test files that compiled, by path under the folder.
    pub paths: Vec<String>,
}

/// The faults are those of the tests alone. Call it through [`on_script_stack`].
pub fn compile(dir: &Path, scan: &Scan) -> (Vec<Compiled>, Vec<Fault>) {
    let (folders, mut faults) = TestFolder::read_all(dir);
    let mut all = Vec::new();
    for tests in folders {
        let (is_there, what) = match &tests.subject {
            Subject::Extension(name) => (scan.found.contains_key(name), format!("extension `{name}`")),
            Subject::Zone(name) => (scan.zone_files.contains_key(name), format!("{ZONES}/{name}.toml")),
        };
        if !is_there {
            faults.push(Fault::new(
                &format!("{}tests", tests.folder),
                1,
                format!("there is no {what} to test"),
            ));
            continue;
        }
        // A test may load the extension's modules.
        let modules = source_of(scan, &tests).filter(|source| source.folder != format!("{EXTENSIONS}/"));
        let files = modules.into_iter().flat_map(|source| &source.files).chain(&tests.files);
        let (suite, mut found) = Suite::compile(&tests.folder, files);
        let mut paths = Vec::new();
        for path in tests.files.keys().filter(|path| split_script(path).is_some()) {
            match found.remove(path) {
                Some(fault) => faults.push(fault),
                None => paths.push(path.clone()),
            }
        }
        all.push(Compiled { tests, suite, paths });
    }
    (all, faults)
}

/// Rhai's parser and its values need a deep stack.
pub fn on_script_stack<R: Send>(work: impl FnOnce() -> R + Send) -> std::io::Result<R> {
    thread::scope(|scope| {
        let worker =
            thread::Builder::new().name("tests".into()).stack_size(STACK_BYTES).spawn_scoped(scope, work)?;
        Ok(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

fn source_of<'a>(scan: &'a Scan, tests: &TestFolder) -> Option<&'a Source> {
    let Subject::Extension(name) = &tests.subject else { return None };
    Some(&scan.found.get(name)?.as_ref()?.source)
}

/// The extension's data files, and those among the tests.
pub fn assets(scan: &Scan, tests: &TestFolder) -> (Assets, Vec<Fault>) {
    let (mut assets, mut faults) = (Assets::default(), Vec::new());
    let files = source_of(scan, tests).into_iter().flat_map(|source| &source.files).chain(&tests.files);
    for (path, bytes) in files.filter(|(path, _)| split_script(path).is_none()) {
        let found = assets.add(path, &format!("{}{path}", tests.folder), bytes).err();
        faults.extend(found.filter(|_| tests.files.contains_key(path)).into_iter().flatten());
    }
    (assets, faults)
}

/// For an extension: the first zone that names it, of its own name if there is one, and else a zone made for it.
pub fn zone(scan: &Scan, subject: &Subject) -> Result<(Name, Arc<ZoneConfig>), String> {
    let name = match subject {
        Subject::Extension(name) => name,
        Subject::Zone(name) => {
            let config = scan.zones.get(name).ok_or_else(|| format!("the zone `{name}` does not load"))?;
            return Ok((name.clone(), config.clone()));
        }
    };
    let extension =
        scan.extensions.get(name).ok_or_else(|| format!("the extension `{name}` does not load"))?;
    let users = scan.zones.iter().filter(|(_, zone)| zone.uses(name));
    let is_unnamed = |zone: &ZoneConfig| !ZoneConfig { auto_types: false, ..zone.clone() }.uses(name);
    if let Some((zone, config)) = users.min_by_key(|&(zone, config)| (is_unnamed(config), zone != name)) {
        return Ok((zone.clone(), config.clone()));
    }
    let mut config = ZoneConfig::default();
    if OF_ZONES.iter().any(|handler| extension.defines(handler)) {
        (config.extension, config.auto_types) = (Some(name.clone()), true);
    } else {
        let room = RoomConfig { extension: Some(name.clone()), ..RoomConfig::default() };
        config.room_types.insert(name.clone(), room.into());
    }
    Ok((name.clone(), config.into()))
}
