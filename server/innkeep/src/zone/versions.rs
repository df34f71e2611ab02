//! Which versions of the extensions are running, and where.

use std::collections::HashMap;

use innkeep_core::config::Name;
use innkeep_core::directory::ZONE_ROOM;
use innkeep_core::extension::Version;

use super::{Zone, Zones};

/// One version of one extension in one zone.
#[derive(Clone, Debug, PartialEq)]
pub struct VersionUse {
    pub extension: Name,
    pub version: Version,
    pub zone: Name,
    pub rooms: usize,
    /// Seats taken in those rooms.
    pub users: usize,
    /// Whether the zone's own script runs it.
    pub is_zone_script: bool,
}

impl Zones {
    /// By extension, zone and version.
    pub fn version_usage(&self) -> Vec<VersionUse> {
        let mut uses: Vec<_> = self.all().iter().flat_map(|zone| zone.version_usage()).collect();
        uses.sort_by_cached_key(|used| (used.extension.clone(), used.zone.clone(), used.version.0));
        uses
    }
}

impl Zone {
    fn version_usage(&self) -> Vec<VersionUse> {
        let state = self.state.lock();
        let rooms = state.directory.rooms().iter();
        let rooms = rooms.map(|(&id, listing)| (id, &listing.config.extension, listing.seats.len()));
        let mut uses = HashMap::new();
        for (id, extension, users) in rooms.chain([(ZONE_ROOM, &state.directory.plan().config.extension, 0)])
        {
            let Some(extension) = extension else { continue };
            let Some(version) = state.mailboxes.get(&id).and_then(|mailbox| mailbox.version()) else {
                continue;
            };
            let used = uses.entry((extension, version)).or_insert_with(|| VersionUse {
                extension: extension.clone(),
                version,
                zone: self.name.clone(),
                rooms: 0,
                users: 0,
                is_zone_script: false,
            });
            used.rooms += usize::from(id != ZONE_ROOM);
            used.users += users;
            used.is_zone_script |= id == ZONE_ROOM;
        }
        uses.into_values().collect()
    }
}
