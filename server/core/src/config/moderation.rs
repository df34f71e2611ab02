//! `[moderation]`: the word filter, flood limits, and what reports lead to.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Ranged;
use crate::community::words::{AllowedWords, Words};

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ModerationConfig {
    /// Up to 20,000 words and phrases to filter. A `*` at either end also matches longer words.
    #[schemars(title = "Filtered words")]
    pub words: Words,
    /// Words that the filter leaves alone. Case does not count here, but accents do.
    pub allowed_words: AllowedWords,
    /// Whether a caught word is masked with `*`, gets its line refused, or is masked and an offence.
    pub word_action: WordAction,
    /// Chat lines, invitations and friend requests from one login. Unless set, only `messages_per_second` limits them.
    pub chat_per_minute: Option<Ranged<1, 100_000>>,
    /// How many of those may come at once.
    pub chat_burst: Ranged<1, 1000>,
    /// Whether it is an offence to go on sending past `messages_per_second` until the connection is closed.
    pub punish_request_floods: bool,
    /// Offences that bring a warning, before one brings a kick.
    pub warnings: Ranged<0, 100>,
    /// Kicks before a ban.
    pub kicks: Ranged<0, 100>,
    /// How long that ban lasts; 0 for no bans.
    pub ban_minutes: Ranged<0, 10_000_000>,
    /// Offences this close together count as one.
    pub grace_seconds: Ranged<0, 60>,
    /// How long offences are remembered.
    pub forget_minutes: Ranged<1, 100_000>,
    /// So many distinct reporters mute a player. Unless set, reports only wait for a moderator.
    pub reports_to_mute: Option<Ranged<1, 1000>>,
    /// How long that mute lasts.
    pub report_mute_minutes: Ranged<1, 10_000_000>,
    /// Whether this machine is exempt from sanctions and limits by address.
    pub trust_loopback: bool,
}

impl Default for ModerationConfig {
    fn default() -> Self {
        Self {
            words: Words::default(),
            allowed_words: AllowedWords::default(),
            word_action: WordAction::Mask,
            chat_per_minute: None,
            chat_burst: Ranged(5),
            punish_request_floods: false,
            warnings: Ranged(2),
            kicks: Ranged(2),
            ban_minutes: Ranged(60),
            grace_seconds: Ranged(2),
            forget_minutes: Ranged(60),
            reports_to_mute: None,
            report_mute_minutes: Ranged(60),
            trust_loopback: true,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum WordAction {
    Mask,
    Refuse,
    Warn,
}
