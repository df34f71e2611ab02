//! What the admin API shows of a running zone.

use innkeep_core::config::Reload;
use innkeep_core::directory::ZONE_ROOM;
use serde::Serialize;
use utoipa::ToSchema;

use super::Zone;

#[derive(Serialize, ToSchema)]
pub struct ZoneSummary {
    pub name: String,
    pub users: usize,
    pub max_users: u32,
    pub rooms: usize,
    /// The zone's own script.
    pub extension: Option<String>,
    /// The version of it that is running.
    pub version: Option<String>,
    pub manual_reload: bool,
    /// Whether a script has been saved that the zone has not been told to take up.
    pub reload_pending: bool,
}

#[derive(Serialize, ToSchema)]
pub struct RoomSummary {
    pub id: String,
    pub name: String,
    pub room_type: Option<String>,
    pub users: usize,
    pub max_users: u32,
    pub extension: Option<String>,
    /// The version of the extension that this room runs.
    pub version: Option<String>,
    /// Whether a newer version has loaded.
    pub outdated: bool,
}

#[derive(Serialize, ToSchema)]
pub struct UserSummary {
    pub id: String,
    pub name: String,
    /// The names of the rooms that the user is in.
    pub rooms: Vec<String>,
    pub ping_ms: u32,
    pub address: String,
}

impl Zone {
    pub fn summary(&self) -> ZoneSummary {
        let state = self.state.lock();
        let config = &state.directory.plan().config;
        ZoneSummary {
            name: self.name.to_string(),
            users: state.directory.logins().len(),
            max_users: config.max_users.0,
            rooms: state.directory.rooms().len(),
            extension: config.extension.as_ref().map(ToString::to_string),
            version: state
                .mailboxes
                .get(&ZONE_ROOM)
                .and_then(|mailbox| mailbox.version())
                .map(|version| version.to_string()),
            manual_reload: config.reload == Reload::Manual,
            reload_pending: state.is_reload_pending(),
        }
    }

    /// Oldest first.
    pub fn rooms(&self, offset: usize, limit: usize) -> Vec<RoomSummary> {
        let state = self.state.lock();
        let summaries = state.directory.rooms().iter().skip(offset).take(limit).map(|(id, listing)| {
            let extension = listing.config.extension.as_ref();
            let version = state.mailboxes.get(id).and_then(|mailbox| mailbox.version());
            let newest = extension.and_then(|name| state.newest.get(name)).map(|newest| newest.version);
            RoomSummary {
                id: id.to_string(),
                name: listing.name.to_string(),
                room_type: listing.room_type.as_ref().map(ToString::to_string),
                users: listing.seats.len(),
                max_users: listing.config.max_users.0,
                extension: extension.map(ToString::to_string),
                version: version.map(|version| version.to_string()),
                outdated: version.zip(newest).is_some_and(|(running, newest)| running != newest),
            }
        });
        summaries.collect()
    }

    /// In the order they logged in.
    pub fn users(&self, offset: usize, limit: usize) -> Vec<UserSummary> {
        let state = self.state.lock();
        let summaries = state.directory.logins().skip(offset).take(limit).filter_map(|(id, login)| {
            let peer = state.peers.get(id)?;
            let rooms = login.seats.iter().filter_map(|room| state.directory.rooms().get(room));
            Some(UserSummary {
                id: id.to_string(),
                name: login.name.to_string(),
                rooms: rooms.map(|listing| listing.name.to_string()).collect(),
                ping_ms: peer.ping_ms(),
                address: peer.address.to_string(),
            })
        });
        summaries.collect()
    }
}
