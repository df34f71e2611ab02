//! How the admin API names a room of any zone, or a zone's own script.

use std::fmt;
use std::str::FromStr;

use innkeep_core::config::Name;
use innkeep_core::directory::ZONE_ROOM;
use innkeep_core::id::RoomId;

/// Written `r.12`, as clients write it, or `z.NAME`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RoomKey {
    /// No two zones share an id.
    Room(RoomId),
    ZoneScript(Name),
}

impl RoomKey {
    pub fn new(zone: &Name, room: RoomId) -> Self {
        if room == ZONE_ROOM { Self::ZoneScript(zone.clone()) } else { Self::Room(room) }
    }
}

impl fmt::Display for RoomKey {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Room(room) => room.fmt(f),
            Self::ZoneScript(zone) => write!(f, "z.{zone}"),
        }
    }
}

impl FromStr for RoomKey {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        match text.strip_prefix("z.") {
            Some(zone) => Name::new(zone).map(Self::ZoneScript).map_err(drop),
            None => text.parse().map(Self::Room),
        }
    }
}
