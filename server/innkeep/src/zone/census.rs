//! Who and what is in a zone, copied out quickly so that searching and sorting need no lock.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use innkeep_core::community::Persona;
use innkeep_core::config::{Name, RoomConfig};
use innkeep_core::directory::{Listing, Login, Presence};
use innkeep_core::extension::Version;
use innkeep_core::id::{RoomId, UserId};
use innkeep_core::value::{Focus, Glimpse, Text};

use super::running::State;
use super::{RoomTrouble, Zone, Zones};
use crate::cluster::NodeId;
use crate::session::Peer;

pub struct RoomRow {
    pub zone: Name,
    pub id: RoomId,
    pub name: Text,
    pub room_type: Option<Name>,
    pub config: Arc<RoomConfig>,
    pub users: usize,
    /// Of those.
    pub spectators: usize,
    pub sign: Sign,
    pub is_locked: bool,
    pub is_listed: bool,
    pub is_asleep: bool,
    /// It is on disk, and cannot come back.
    pub is_stranded: bool,
    pub script: ScriptRow,
    /// In a cluster, where it runs.
    pub node: Option<NodeId>,
}

/// What the zone file, an owner or a script has put on a room's door.
#[derive(Default)]
pub struct Sign {
    pub title: Option<Text>,
    pub owner: Option<UserId>,
    /// While they are logged in.
    pub owner_name: Option<Text>,
    pub code: Option<Text>,
    pub seats: usize,
    pub is_hidden: bool,
    pub has_password: bool,
}

/// What a room's task shows without being asked.
pub struct ScriptRow {
    pub version: Option<Version>,
    /// Of the same extension.
    pub newest: Option<Version>,
    pub opened_at: SystemTime,
    pub handler_time: Duration,
}

pub struct UserRow {
    pub zone: Arc<Zone>,
    pub id: UserId,
    pub name: Text,
    pub persona: Arc<Persona>,
    pub is_test: bool,
    pub is_connected: bool,
    pub peer: Arc<Peer>,
}

impl ScriptRow {
    pub fn is_outdated(&self) -> bool {
        self.version.zip(self.newest).is_some_and(|(running, newest)| running != newest)
    }
}

impl State {
    pub(super) fn script_row(&self, room: RoomId, extension: Option<&Name>) -> Option<ScriptRow> {
        let mailbox = self.mailboxes.get(&room)?;
        Some(ScriptRow {
            version: mailbox.version(),
            newest: extension.and_then(|name| self.newest.get(name)).map(|newest| newest.version),
            opened_at: mailbox.opened_at(),
            handler_time: mailbox.handler_time(),
        })
    }

    fn room_row(&self, zone: &Zone, id: RoomId, listing: &Listing) -> Option<RoomRow> {
        let saved = match &listing.presence {
            Presence::Asleep(header) => Some(&**header),
            Presence::Stranded(stranding) => Some(&stranding.header),
            Presence::Awake | Presence::Drowsy(_) => None,
        };
        // It is not outdated, since it takes the newest version as it comes back.
        let script = saved.map(|header| ScriptRow {
            version: header.script.as_ref().map(|&(_, version)| version),
            newest: None,
            opened_at: zone.time_of(header.epoch),
            handler_time: Duration::ZERO,
        });
        let Listing { door, config, .. } = listing;
        let sign = Sign {
            title: door.title.clone(),
            owner: door.owner,
            owner_name: door.owner.and_then(|owner| Some(self.directory.login_of(owner)?.name.clone())),
            code: door.code.clone(),
            seats: door.seats(config),
            is_hidden: door.is_hidden(config),
            has_password: door.has_password(config),
        };
        Some(RoomRow {
            zone: zone.name.clone(),
            id,
            name: listing.name.clone(),
            room_type: listing.room_type.clone(),
            config: config.clone(),
            users: listing.seats.len(),
            spectators: listing.spectators.len(),
            sign,
            is_locked: listing.is_locked,
            is_listed: self.directory.is_listed(id),
            is_asleep: listing.is_asleep(),
            is_stranded: listing.stranding().is_some(),
            script: script.or_else(|| self.script_row(id, listing.config.extension.as_ref()))?,
            node: self.spread.hosts.get(&id).map(|host| host.node),
        })
    }

    fn user_row(&self, zone: &Arc<Zone>, id: UserId, login: &Login) -> Option<UserRow> {
        let peer = self.peers.get(&id)?.clone();
        let (name, is_test, is_connected) = (login.name.clone(), login.is_test, login.is_connected());
        Some(UserRow {
            zone: zone.clone(),
            id,
            name,
            persona: login.persona.clone(),
            is_test,
            is_connected,
            peer,
        })
    }
}

impl Zone {
    pub fn room_rows(&self) -> Vec<RoomRow> {
        let state = self.state.lock();
        state
            .directory
            .rooms()
            .iter()
            .filter_map(|(&id, listing)| state.room_row(self, id, listing))
            .collect()
    }

    pub fn room_row(&self, room: RoomId) -> Option<RoomRow> {
        let state = self.state.lock();
        state.room_row(self, room, state.directory.rooms().get(&room)?)
    }

    /// The zone's own script, dressed as a room whose members are the logins.
    pub fn script_row(&self) -> Option<RoomRow> {
        let state = self.state.lock();
        let (zone, id) = (&state.directory.plan().config, innkeep_core::directory::ZONE_ROOM);
        let (extension, persistent) = (zone.extension.clone(), zone.extension.is_some());
        Some(RoomRow {
            zone: self.name.clone(),
            id,
            name: self.name.as_str().into(),
            room_type: None,
            config: RoomConfig { extension, persistent, ..RoomConfig::default() }.into(),
            users: state.directory.logins().len(),
            spectators: 0,
            sign: Sign { seats: zone.max_users.as_usize(), ..Sign::default() },
            is_locked: false,
            is_listed: true,
            is_asleep: false,
            is_stranded: false,
            script: state.script_row(id, zone.extension.as_ref())?,
            node: self.cluster().map(|cluster| cluster.id),
        })
    }

    /// Every login, or those with a seat in `room`.
    pub fn user_rows(self: &Arc<Self>, room: Option<RoomId>) -> Vec<UserRow> {
        let state = self.state.lock();
        let Some(room) = room else {
            return state
                .directory
                .logins()
                .filter_map(|(&id, login)| state.user_row(self, id, login))
                .collect();
        };
        let seats = state.directory.rooms().get(&room).into_iter().flat_map(|listing| &listing.seats);
        seats.filter_map(|&id| state.user_row(self, id, state.directory.login_of(id)?)).collect()
    }

    pub fn troubles_of(&self, room: RoomId) -> Vec<RoomTrouble> {
        self.troubles.of_room(room, std::time::Instant::now())
    }
}

impl Zones {
    pub fn user_row(&self, user: UserId) -> Option<UserRow> {
        self.all().iter().find_map(|zone| {
            let state = zone.state.lock();
            state.user_row(zone, user, state.directory.login_of(user)?)
        })
    }
}

impl UserRow {
    /// In a cluster, the login's gate.
    pub fn node(&self) -> Option<NodeId> {
        self.peer.whereabouts().map(|(_, gate)| gate)
    }

    /// Each with its name.
    pub fn rooms(&self) -> Vec<(RoomId, Text)> {
        let directory = &self.zone.state.lock().directory;
        let seats = directory.login_of(self.id).into_iter().flat_map(|login| &login.seats);
        seats.filter_map(|room| Some((*room, directory.rooms().get(room)?.name.clone()))).collect()
    }

    pub fn profile(&self) -> Option<Glimpse> {
        Some(Glimpse::of(&self.zone.state.lock().directory.login_of(self.id)?.profile, Focus::WIDE))
    }
}
