//! `[friends]`: the sizes of players' lists, and who may reach whom.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Ranged;

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct FriendsConfig {
    /// Friends of one account.
    #[schemars(title = "Friends per account")]
    pub max_friends: Ranged<1, 2000>,
    /// Users whom one user may block.
    #[schemars(title = "Blocks per user")]
    pub max_blocks: Ranged<1, 2000>,
    /// Whom a user may write to. A moderator may write to anyone.
    pub private_messages: Circle,
    /// Whom a user may invite to a room or a party.
    pub invitations: Circle,
    /// Private messages that may wait for one who is offline.
    pub kept_messages: Ranged<0, 200>,
    /// Members of one party.
    #[schemars(title = "Party size")]
    pub max_party: Ranged<2, 100>,
}

impl Default for FriendsConfig {
    fn default() -> Self {
        Self {
            max_friends: Ranged(500),
            max_blocks: Ranged(500),
            private_messages: Circle::Anyone,
            invitations: Circle::Anyone,
            kept_messages: Ranged(100),
            max_party: Ranged(8),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum Circle {
    Anyone,
    Friends,
    Nobody,
}
