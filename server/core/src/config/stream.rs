//! `[rooms.NAME.streams.NAME]`: a media stream that members may publish.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Distance, Ranged};

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct StreamConfig {
    /// Which subscribers get a publisher's frames: all in the room, those nearby, or those with the same `user.team`.
    pub reach: StreamReach,
    /// How far `nearby` is. Unless set, the room's `chat_radius`, or else its `view_radius`.
    pub radius: Option<Distance>,
    /// How many members may publish it at once.
    pub max_publishers: Ranged<1, 1000>,
    /// What each of them may send.
    #[schemars(title = "Bytes a second")]
    pub bytes_per_second: Ranged<1000, 10_000_000>,
    /// On a link that cannot carry all streams, the higher goes first.
    pub priority: Ranged<0, 9>,
    /// How long a frame may wait for a subscriber's link before it is dropped.
    #[schemars(title = "Longest wait")]
    pub late_ms: Ranged<10, 5000>,
    /// Whether spectators may publish. They may always subscribe.
    #[schemars(title = "Spectators may publish")]
    pub spectators: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum StreamReach {
    Room,
    Nearby,
    Team,
}

impl Default for StreamConfig {
    fn default() -> Self {
        Self {
            reach: StreamReach::Room,
            radius: None,
            max_publishers: Ranged(32),
            bytes_per_second: Ranged(131_072),
            priority: Ranged(0),
            late_ms: Ranged(200),
            spectators: false,
        }
    }
}
