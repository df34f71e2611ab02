//! The zone file. These types are its parser, its JSON Schema and its reference page.

mod accounts;
mod distance;
mod file;
mod friends;
mod http;
mod leaderboard;
mod moderation;
mod name;
mod notice;
mod queue;
mod ranged;
mod room;
mod secret;
mod stream;
pub mod toml_edits;
pub mod toml_file;

use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use accounts::{AccountsConfig, JwtAlgorithm, Rights, RolesConfig};
pub use distance::Distance;
pub use file::ZoneFile;
pub use friends::{Circle, FriendsConfig};
pub use http::{HostConfig, KeyPlace, Origin, WebConfig};
pub use leaderboard::{BoardConfig, Keep, Reset, ScoreOrder};
pub use moderation::{ModerationConfig, WordAction};
pub use name::Name;
pub use notice::Notice;
pub use queue::QueueConfig;
pub use ranged::Ranged;
pub use room::{Inviters, OwnerRule, Removal, RoomConfig, UserList};
pub use secret::SecretName;
pub use stream::{StreamConfig, StreamReach};
use toml_file::FreeForm;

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
    /// How long a login may send nothing but `ping` before it is ended. Unless set, for ever.
    #[schemars(title = "Idle time-out")]
    pub idle_seconds: Option<Ranged<1, 604_800>>,
    /// How often, at most, those who watch a list of rooms hear of changes.
    #[schemars(title = "Room list interval")]
    pub room_list_ms: Ranged<10, 60_000>,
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
    /// How players register and log in.
    pub accounts: AccountsConfig,
    /// The requests that each role may make.
    pub roles: RolesConfig,
    /// Friends, blocks, parties and private messages.
    pub friends: FriendsConfig,
    /// Matchmaking queues, by name.
    pub queues: BTreeMap<Name, QueueConfig>,
    /// Leaderboards, by name.
    pub leaderboards: BTreeMap<Name, BoardConfig>,
    /// The word filter, flood limits and reports.
    pub moderation: ModerationConfig,
    /// The servers that scripts may call, each under a name of your choice.
    pub hosts: BTreeMap<Name, HostConfig>,
    /// Who may call the zone script's `web_` handlers.
    pub web: WebConfig,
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
            idle_seconds: None,
            room_list_ms: Ranged(500),
            reload: Reload::Auto,
            settings: FreeForm::default(),
            limits: Limits::default(),
            rooms: BTreeMap::new(),
            room_types: BTreeMap::new(),
            accounts: AccountsConfig::default(),
            roles: RolesConfig::default(),
            friends: FriendsConfig::default(),
            queues: BTreeMap::new(),
            leaderboards: BTreeMap::new(),
            moderation: ModerationConfig::default(),
            hosts: BTreeMap::new(),
            web: WebConfig::default(),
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
    /// Rooms that one user may have made with `create_room`, and still own.
    #[schemars(title = "Owned rooms per player")]
    pub owned_rooms_per_user: Ranged<0, 1000>,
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
            owned_rooms_per_user: Ranged(3),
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
