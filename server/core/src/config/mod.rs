//! The zone file. These types are its parser, its JSON Schema and its reference page.

mod distance;
mod name;
mod notice;
mod ranged;
pub mod toml_edits;
pub mod toml_file;

use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use distance::Distance;
pub use name::Name;
pub use notice::Notice;
pub use ranged::Ranged;
use toml_file::{FreeForm, KeyFault, MAX_FAULTS, TomlFile, without_keys};

use crate::fault::{Fault, did_you_mean};

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ZoneConfig {
    /// Whether the zone runs. Turning it off closes its rooms and ends its logins; its store and persistent rooms stay.
    pub enabled: bool,
    /// While this is set, a new login is refused with `maintenance` and this message. Those online play on.
    #[schemars(title = "Maintenance message")]
    pub maintenance: Option<Notice>,
    /// How many users may be logged in at once. Past it, a login gets `zone_full`.
    #[schemars(title = "Players at once")]
    pub max_users: Ranged<1, 10_000_000>,
    /// Whether a name alone is enough to log in.
    #[schemars(title = "Admit guests")]
    pub guests: bool,
    /// The zone's own script, which sees logins and takes the calls that name no room.
    #[schemars(title = "Zone script")]
    pub extension: Option<Name>,
    /// Whether each extension, apart from the zone's own, is also a room type of that name.
    #[schemars(title = "Automatic room types")]
    pub auto_types: bool,
    /// How long a player whose connection is lost stays logged in, and keeps their seats. 0 ends both at once.
    pub resume_seconds: Ranged<0, 604_800>,
    /// Whether a saved script takes over at once, or only when the zone is told to reload.
    #[schemars(title = "Script reloads")]
    pub reload: Reload,
    /// Anything you like. The zone's script reads it as `zone.settings`.
    #[schemars(title = "Script settings")]
    pub settings: FreeForm,
    /// What one client, handler or room may use.
    pub limits: Limits,
    /// Rooms that are always there, by name.
    pub rooms: BTreeMap<Name, Arc<RoomConfig>>,
    /// Rooms that are made on demand and closed when empty, by the name of their type.
    pub room_types: BTreeMap<Name, Arc<RoomConfig>>,
}

impl Default for ZoneConfig {
    fn default() -> Self {
        Self {
            enabled: true,
            maintenance: None,
            max_users: Ranged(10_000),
            guests: true,
            extension: None,
            auto_types: false,
            resume_seconds: Ranged(30),
            reload: Reload::Auto,
            settings: FreeForm::default(),
            limits: Limits::default(),
            rooms: BTreeMap::new(),
            room_types: BTreeMap::new(),
        }
    }
}

impl ZoneConfig {
    /// A room that is always there, unless it is disabled.
    pub fn room(&self, name: &str) -> Option<&Arc<RoomConfig>> {
        self.rooms.get(name).filter(|room| room.enabled)
    }

    /// Whether the zone, or any room in it, would run this extension.
    pub fn uses(&self, extension: &Name) -> bool {
        let rooms = self.rooms.values().chain(self.room_types.values());
        let of_rooms = rooms.filter(|room| room.enabled).map(|room| &room.extension);
        self.auto_types || of_rooms.chain([&self.extension]).any(|name| name.as_ref() == Some(extension))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum Reload {
    Auto,
    Manual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// Messages from one connection. Bursts of twice this pass.
    pub messages_per_second: Ranged<1, 100_000>,
    /// The size of one frame from a client.
    #[schemars(title = "Message size")]
    pub message_bytes: Ranged<256, { 16 << 20 }>,
    /// Processor time for one handler call.
    #[schemars(title = "Handler time")]
    pub handler_ms: Ranged<1, 10_000>,
    /// Memory for one room's script. Its entities and timers may take as much again.
    #[schemars(title = "Script memory")]
    pub script_memory_mb: Ranged<1, 4096>,
    /// Rooms open or asleep at once. Past it, making one more gets `zone_full`.
    #[schemars(title = "Rooms at once")]
    pub max_rooms: Ranged<1, 1_000_000>,
    /// Rooms that one user may be in at once.
    #[schemars(title = "Rooms per player")]
    pub rooms_per_user: Ranged<1, 1000>,
    /// The size of a room's vars, of one user's vars, secret or profile, and of one entity field.
    #[schemars(title = "Size of vars")]
    pub vars_bytes: Ranged<256, { 16 << 20 }>,
    /// Entities in one room.
    pub entities_per_room: Ranged<1, 1_000_000>,
    /// What is kept for one client until it acknowledges it. Past it, that client cannot resume without fresh views.
    pub resume_bytes: Ranged<1024, { 64 << 20 }>,
    /// The size of one file of a room's recording. Past it, a new one begins.
    pub recording_mb: Ranged<1, 4096>,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            messages_per_second: Ranged(120),
            message_bytes: Ranged(65_536),
            handler_ms: Ranged(100),
            script_memory_mb: Ranged(64),
            max_rooms: Ranged(20_000),
            rooms_per_user: Ranged(32),
            vars_bytes: Ranged(1 << 20),
            entities_per_room: Ranged(50_000),
            resume_bytes: Ranged(1 << 20),
            recording_mb: Ranged(32),
        }
    }
}

impl Limits {
    pub fn script_memory_bytes(&self) -> usize {
        self.script_memory_mb.as_usize() << 20
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RoomConfig {
    /// Whether it is on offer. Turning it off is like removing it, but its keys stay in the file.
    pub enabled: bool,
    /// The room's script. Without one it is a relay room.
    #[schemars(title = "Script")]
    pub extension: Option<Name>,
    /// How many users fit in one room. Past it, a join gets `room_full`, or another room of the type.
    #[schemars(title = "Seats")]
    pub max_users: Ranged<1, 100_000>,
    /// Ticks a second; 0 for none. Unless set, 20 if the script has `on_tick`, `on_input` or behaviours, and otherwise 0.
    pub tick_rate: Option<Ranged<0, 240>>,
    /// How long a room without ticks gathers what it has to send. With 0 it sends as soon as it is idle.
    #[schemars(title = "Flush delay")]
    pub flush_ms: Ranged<0, 10_000>,
    /// Whether clients may `set` and `relay`. Unless set, true without a script and false with one.
    #[schemars(title = "Clients may set and relay")]
    pub client_vars: Option<bool>,
    /// Whether clients may ask for a seat. If not, only `move_to` gives one.
    #[schemars(title = "Clients may join")]
    pub client_join: bool,
    /// A label. A user has one seat at most among the rooms that share it.
    #[schemars(title = "Exclusive label")]
    pub exclusive: Option<Name>,
    /// A label by which clients can filter the list of rooms.
    pub group: Option<Name>,
    /// How long a room keeps running once it is empty, before one of a type closes or a persistent one sleeps.
    #[schemars(title = "Stay open when empty")]
    pub empty_seconds: Ranged<0, 604_800>,
    /// How long a player whose connection is lost keeps their seat here. Unless set, as the zone has it.
    pub resume_seconds: Option<Ranged<0, 604_800>>,
    /// Whether the room outlives being empty, and a crash. While it is empty, it sleeps on disk.
    pub persistent: bool,
    /// Whether the room's inputs are kept, for `innkeep replay`.
    pub record: bool,
    /// How far a member sees from the entities they own, or from their viewpoint. Unless set, all see every entity.
    pub view_radius: Option<Distance>,
    /// How far chat that is sent to those nearby carries. Unless set, `view_radius`.
    pub chat_radius: Option<Distance>,
    /// Who is in a member's `users`: `all`, or with `visible`, only they and the owners of the entities they see.
    pub user_list: UserList,
    /// What each member may be sent of entities. Past it, far and minor ones change less often. Unless set, no limit.
    #[schemars(title = "Entity bytes a second")]
    pub entity_bytes_per_second: Option<Ranged<100, 100_000_000>>,
    /// How far back `room:rewind` may go for a player.
    #[schemars(title = "Longest rewind")]
    pub rewind_ms: Ranged<0, 2_000>,
    /// Anything you like. The script reads it as `room.settings`.
    #[schemars(title = "Script settings")]
    pub settings: FreeForm,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum UserList {
    All,
    Visible,
}

impl Default for RoomConfig {
    fn default() -> Self {
        Self {
            enabled: true,
            extension: None,
            max_users: Ranged(100),
            tick_rate: None,
            flush_ms: Ranged(0),
            client_vars: None,
            client_join: true,
            exclusive: None,
            group: None,
            empty_seconds: Ranged(0),
            resume_seconds: None,
            persistent: false,
            record: false,
            view_radius: None,
            chat_radius: None,
            user_list: UserList::All,
            entity_bytes_per_second: None,
            rewind_ms: Ranged(200),
            settings: FreeForm::default(),
        }
    }
}

impl RoomConfig {
    pub fn allows_client_vars(&self) -> bool {
        self.client_vars.unwrap_or(self.extension.is_none())
    }
}

/// A zone file that parsed.
#[derive(Debug)]
pub struct ZoneFile {
    pub config: Arc<ZoneConfig>,
    source: TomlFile,
}

impl ZoneFile {
    pub fn parse(file: &str, bytes: &[u8]) -> Result<Self, Vec<Fault>> {
        Self::parse_keyed(file, bytes).map_err(without_keys)
    }

    pub fn parse_keyed(file: &str, bytes: &[u8]) -> Result<Self, Vec<KeyFault>> {
        let source = TomlFile::new(file, bytes).map_err(|fault| vec![fault.into()])?;
        Ok(Self { config: source.read_keyed()?, source })
    }

    pub fn unknown_extensions(&self, known: &[&str]) -> Vec<Fault> {
        without_keys(self.unknown_extensions_keyed(known))
    }

    /// A fault for each `extension` key that names none of `known`, unless its room or zone is disabled.
    pub fn unknown_extensions_keyed(&self, known: &[&str]) -> Vec<KeyFault> {
        let tables = [("rooms", &self.config.rooms), ("room_types", &self.config.room_types)];
        let of_rooms = tables.into_iter().flat_map(|(table, rooms)| {
            let enabled = rooms.iter().filter(|(_, room)| room.enabled);
            enabled.map(move |(name, room)| (vec![table, name.as_str(), "extension"], &room.extension))
        });
        let uses = [(vec!["extension"], &self.config.extension)].into_iter().chain(of_rooms);
        let unknown = uses.filter(|_| self.config.enabled).filter_map(|(path, name)| {
            let name = name.as_ref().filter(|name| !known.contains(&name.as_str()))?;
            let hint = did_you_mean(name, known.iter().copied());
            let fault =
                self.source.fault_at(&path, format!("there is no extension `{name}` in extensions/{hint}"));
            Some(KeyFault { fault, path: path.into_iter().map(Into::into).collect() })
        });
        unknown.take(MAX_FAULTS).collect()
    }
}
