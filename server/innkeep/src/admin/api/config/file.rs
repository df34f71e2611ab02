//! One zone's file: finding it as the folder's reader does, judging new content, and putting that in place.

use std::sync::Arc;

use innkeep_core::config::toml_edits::{self, Edit};
use innkeep_core::config::toml_file::KeyFault;
use innkeep_core::config::{Name, ZoneConfig, ZoneFile};
use innkeep_core::fault::Fault;

use crate::admin::Context;
use crate::admin::error::ApiError;
use crate::folder::edit::{EditError, Revision};
use crate::folder::{MAX_ZONE_BYTES, Scan, ZONES};

/// Its methods block.
pub(super) struct OpenZone {
    pub name: Name,
    /// From the game folder. It may spell the name in another Unicode form.
    pub file: String,
    pub bytes: Vec<u8>,
    /// Why the file can be read from here, but not changed.
    pub obstacle: Option<String>,
}

pub(super) fn path_for(name: &Name) -> String {
    format!("{ZONES}/{name}.toml")
}

/// The zone that a file in `zones/` is, by its name.
pub(super) fn zone_of(file: &str) -> Option<Name> {
    Name::new(file.strip_prefix(ZONES)?.strip_prefix('/')?.strip_suffix(".toml")?).ok()
}

/// As the folder's reader would judge it, were it saved.
pub(super) fn judge(scan: &Scan, file: &str, bytes: &[u8]) -> Result<Arc<ZoneConfig>, Vec<KeyFault>> {
    if bytes.len() > MAX_ZONE_BYTES {
        let cause = format!("a zone file may be {} MiB at most", MAX_ZONE_BYTES >> 20);
        return Err(vec![Fault::new(file, 1, cause).into()]);
    }
    let parsed = ZoneFile::parse_keyed(file, bytes)?;
    let known: Vec<&str> = scan.known_extensions.iter().map(Name::as_str).collect();
    Some(parsed.unknown_extensions_keyed(&known))
        .filter(|unknown| !unknown.is_empty())
        .map_or(Ok(parsed.config), Err)
}

impl OpenZone {
    /// What is on disk now, which the latest scan may not have seen.
    pub fn open(context: &Context, zone: &str) -> Result<Self, ApiError> {
        let absent = || ApiError::not_found("There is no such zone file.");
        let (name, scan) = (Name::new(zone).map_err(|_| absent())?, context.watcher.scan());
        let scanned = scan.zone_files.get(&name);
        let refused = scanned
            .is_some_and(Option::is_none)
            .then(|| scan.faults.iter().find(|fault| zone_of(&fault.file).as_ref() == Some(&name)));
        let (scanned, refused) = (scanned.and_then(Option::as_ref), refused.flatten());
        let file = scanned.map(|read| &read.file).or(refused.map(|fault| &fault.file)).cloned();
        let file = file.unwrap_or_else(|| path_for(&name));

        let read = context.files.lock().read(&file);
        let (bytes, obstacle) = match (read, scanned) {
            (Ok(bytes), _) => (bytes.ok_or_else(absent)?, refused.map(ToString::to_string)),
            // The reader follows links that the editor will not.
            (Err(outside @ EditError::Outside(_)), Some(read)) => {
                (read.bytes.clone(), Some(outside.to_string()))
            }
            (Err(error), _) if refused.is_some() => (Vec::new(), Some(error.to_string())),
            (Err(error), _) => return Err(error.into()),
        };
        Ok(Self { name, file, bytes, obstacle })
    }

    pub fn revision(&self) -> Revision {
        Revision::of(&self.bytes)
    }

    pub fn expect(&self, revision: &Revision) -> Result<(), EditError> {
        (self.revision() == *revision).then_some(()).ok_or_else(|| EditError::Changed(self.file.clone()))
    }

    pub fn edited(&self, edits: &[Edit]) -> Result<Vec<u8>, Vec<KeyFault>> {
        match self.bytes.len() > MAX_ZONE_BYTES {
            true => Ok(self.bytes.clone()),
            false => toml_edits::apply(&self.file, &self.bytes, edits).map_err(|fault| vec![fault]),
        }
    }

    /// Returns once the zone runs what was saved.
    pub fn save(&mut self, context: &Context, bytes: Vec<u8>) -> Result<(), ApiError> {
        if let Some(obstacle) = &self.obstacle {
            return Err(ApiError::bad_request(obstacle));
        }
        judge(&context.watcher.scan(), &self.file, &bytes).map_err(ApiError::faults)?;
        if bytes != self.bytes {
            context.files.lock().write(&self.file, &bytes, Some(&self.revision()))?;
        }
        context.watcher.rescan();
        self.bytes = bytes;
        Ok(())
    }
}
