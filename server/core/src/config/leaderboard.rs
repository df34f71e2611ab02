//! `[leaderboards.NAME]`: which score counts, and for how long.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Ranged;

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct BoardConfig {
    /// Which of a player's scores counts: the best, the latest, or their total.
    pub keep: Keep,
    /// Whether high or low scores are better.
    pub order: ScoreOrder,
    /// How often the board begins anew.
    pub reset: Reset,
    /// The hour, in UTC, at which it does.
    pub reset_hour: Ranged<0, 23>,
    /// How many past days or weeks can still be read.
    pub keep_periods: Ranged<0, 400>,
    /// Whether clients may `submit_score`, and so give themselves any score.
    #[schemars(title = "Clients may submit")]
    pub client_submit: bool,
}

impl Default for BoardConfig {
    fn default() -> Self {
        Self {
            keep: Keep::Best,
            order: ScoreOrder::High,
            reset: Reset::Never,
            reset_hour: Ranged(0),
            keep_periods: Ranged(4),
            client_submit: false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum Keep {
    Best,
    Latest,
    Total,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum ScoreOrder {
    High,
    Low,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum Reset {
    Never,
    Daily,
    Weekly,
}
