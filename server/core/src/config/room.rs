//! `[rooms.NAME]` and `[room_types.NAME]`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::toml_file::FreeForm;
use super::{Distance, Name, Ranged, StreamConfig};

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RoomConfig {
    /// Whether it is on offer. Turning it off is like removing it, but its keys stay in the file.
    pub enabled: bool,
    /// The room's script. Without one it is a relay room.
    #[schemars(title = "Script")]
    pub extension: Option<Name>,
    /// How many players fit in one room. Past it, a join gets `room_full`, or another room of the type.
    #[schemars(title = "Seats")]
    pub max_users: Ranged<1, 100_000>,
    /// How many more may watch.
    #[schemars(title = "Spectator seats")]
    pub max_spectators: Ranged<0, 100_000>,
    /// Ticks a second; 0 for none. Unless set, 20 if the script has `on_tick`, `on_input` or behaviours, and otherwise 0.
    pub tick_rate: Option<Ranged<0, 240>>,
    /// How long a room without ticks gathers what it has to send. With 0 it sends as soon as it is idle.
    #[schemars(title = "Flush delay")]
    pub flush_ms: Ranged<0, 10_000>,
    /// Whether clients may `set` and `relay`. Unless set, true without a script and false with one.
    #[schemars(title = "Clients may set and relay")]
    pub client_vars: Option<bool>,
    /// Whether clients may ask for a seat. If not, only scripts, invitations and matchmaking give one.
    #[schemars(title = "Clients may join")]
    pub client_join: bool,
    /// A label. A user has one seat at most among the rooms that share it.
    #[schemars(title = "Exclusive label")]
    pub exclusive: Option<Name>,
    /// A label by which clients can filter the list of rooms.
    pub group: Option<Name>,
    /// What a client must give to join.
    #[schemars(extend("writeOnly" = true))]
    pub password: Option<String>,
    /// Whether strangers are kept from knowing that the room exists.
    pub hidden: bool,
    /// Whether each room of the type has a short code to join it by. Hidden and owned ones always do.
    pub join_code: bool,
    /// Whether players may make rooms of this type with `create_room`, and own them.
    #[schemars(title = "Players may own rooms")]
    pub ownable: bool,
    /// When the owner leaves: whether another takes over, they stay the owner, or the room closes.
    pub owner_leaves: OwnerRule,
    /// When a room of a type closes by itself.
    pub remove: Removal,
    /// Who may invite others in.
    pub invitations: Inviters,
    /// The room's vars as it opens.
    #[schemars(title = "First vars")]
    pub vars: FreeForm,
    /// The vars that are shown in lists of rooms, and that match expressions can test.
    pub public_vars: Vec<String>,
    /// How many recent chat lines one who joins is given.
    pub chat_history: Ranged<0, 200>,
    /// Whether spectators may chat.
    pub spectator_chat: bool,
    /// Whether mutes stop `relay` and `set`, and blocks `relay`. Turn it off only if neither can carry words.
    pub moderate_relay: bool,
    /// How long a player may ask nothing of the room before losing their seat. Unless set, for ever.
    #[schemars(title = "Idle time-out")]
    pub idle_seconds: Option<Ranged<1, 604_800>>,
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
    /// Whether inputs and entities' moves go by datagram, for players who are on WebTransport.
    pub datagrams: bool,
    /// The media streams that members may publish, by name.
    #[schemars(title = "Media streams")]
    pub streams: BTreeMap<Name, StreamConfig>,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum OwnerRule {
    Replace,
    Stay,
    Close,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum Removal {
    WhenEmpty,
    WhenOwnerGone,
    Never,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum Inviters {
    Members,
    Owner,
    Nobody,
}

impl Default for RoomConfig {
    fn default() -> Self {
        Self {
            enabled: true,
            extension: None,
            max_users: Ranged(100),
            max_spectators: Ranged(0),
            tick_rate: None,
            flush_ms: Ranged(0),
            client_vars: None,
            client_join: true,
            exclusive: None,
            group: None,
            password: None,
            hidden: false,
            join_code: false,
            ownable: false,
            owner_leaves: OwnerRule::Replace,
            remove: Removal::WhenEmpty,
            invitations: Inviters::Members,
            vars: FreeForm::default(),
            public_vars: Vec::new(),
            chat_history: Ranged(0),
            spectator_chat: true,
            moderate_relay: true,
            idle_seconds: None,
            empty_seconds: Ranged(0),
            resume_seconds: None,
            persistent: false,
            record: false,
            view_radius: None,
            chat_radius: None,
            user_list: UserList::All,
            entity_bytes_per_second: None,
            rewind_ms: Ranged(200),
            datagrams: false,
            streams: BTreeMap::new(),
            settings: FreeForm::default(),
        }
    }
}

impl RoomConfig {
    /// How far the stream carries if it is for those nearby.
    pub fn radius_of(&self, stream: &StreamConfig) -> Option<f64> {
        stream.radius.or(self.chat_radius).or(self.view_radius).map(|radius| radius.0)
    }

    pub fn allows_client_vars(&self) -> bool {
        self.client_vars.unwrap_or(self.extension.is_none())
    }
}
