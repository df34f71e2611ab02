//! What the admin API shows of a running zone.

use innkeep_core::config::Reload;
use innkeep_core::directory::ZONE_ROOM;
use serde::Serialize;
use utoipa::ToSchema;

use super::{RoomKey, Zone};

#[derive(Serialize, ToSchema)]
pub struct ZoneSummary {
    pub name: String,
    pub users: usize,
    pub max_users: u32,
    pub rooms: usize,
    pub max_rooms: u32,
    /// Set while the zone refuses new logins. It may be empty, and players then get a default message.
    pub maintenance: Option<String>,
    /// The id under which `/api/rooms/{room}` has the zone's own script.
    pub script_id: String,
    /// The zone's own script.
    pub extension: Option<String>,
    /// The version of it that is running.
    pub version: Option<String>,
    /// Whether a newer version of it has loaded.
    pub outdated: bool,
    pub manual_reload: bool,
    /// Whether a script has been saved that the zone has not been told to take up.
    pub reload_pending: bool,
}

impl Zone {
    pub fn summary(&self) -> ZoneSummary {
        let state = self.state.lock();
        let config = &state.directory.plan().config;
        let script = state.script_row(ZONE_ROOM, config.extension.as_ref());
        ZoneSummary {
            name: self.name.to_string(),
            users: state.directory.logins().len(),
            max_users: config.max_users.0,
            rooms: state.directory.rooms().len(),
            max_rooms: config.limits.max_rooms.0,
            maintenance: config.maintenance.as_deref().map(str::to_owned),
            script_id: RoomKey::new(&self.name, ZONE_ROOM).to_string(),
            extension: config.extension.as_ref().map(ToString::to_string),
            version: script.as_ref().and_then(|script| script.version).map(|version| version.to_string()),
            outdated: script.is_some_and(|script| script.is_outdated()),
            manual_reload: config.reload == Reload::Manual,
            reload_pending: state.is_reload_pending(),
        }
    }
}
