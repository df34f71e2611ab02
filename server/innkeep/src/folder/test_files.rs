//! Reads the `tests/` of extensions and zones, which the server itself passes over.

use std::collections::BTreeMap;
use std::path::Path;

use innkeep_core::config::Name;
use innkeep_core::fault::Fault;

use super::files::{EXTENSIONS, Item, TESTS, ZONES, files_under, list, read_files};

pub enum Subject {
    Extension(Name),
    Zone(Name),
}

pub struct TestFolder {
    pub subject: Subject,
    /// What holds `tests/`, from the game folder: `extensions/tag/`.
    pub folder: String,
    /// By path under `folder`.
    pub files: BTreeMap<String, Vec<u8>>,
}

impl TestFolder {
    /// Each may hold as much as an extension may.
    pub fn read_all(dir: &Path) -> (Vec<Self>, Vec<Fault>) {
        let (mut folders, mut faults) = (Vec::new(), Vec::new());
        for (parent, subject) in [(EXTENSIONS, Subject::Extension as fn(_) -> _), (ZONES, Subject::Zone)] {
            // A parent that cannot be listed is a fault of the scan already.
            for item in list(dir, parent).iter().flatten().filter(|item| item.path.join(TESTS).is_dir()) {
                match Self::read(item, subject) {
                    Ok(folder) => folders.push(folder),
                    Err(fault) => faults.push(fault),
                }
            }
        }
        (folders, faults)
    }

    fn read(item: &Item, subject: fn(Name) -> Subject) -> Result<Self, Fault> {
        let name = Name::new(&item.file_name).map_err(|cause| Fault::new(&item.file, 1, cause))?;
        let tests = Item {
            path: item.path.join(TESTS),
            file_name: TESTS.into(),
            file: format!("{}/{TESTS}", item.file),
        };
        let paths = files_under(&tests, |_, _| true)?
            .into_iter()
            .map(|(within, path)| (format!("{TESTS}/{within}"), path));
        let folder = format!("{}/", item.file);
        Ok(Self { subject: subject(name), files: read_files(&folder, paths.collect())?, folder })
    }
}
