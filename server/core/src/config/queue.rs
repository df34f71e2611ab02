//! `[queues.NAME]`: how players who wait are put into matches.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Name, Ranged};

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct QueueConfig {
    /// The type of room that a match is played in. Unless set, the one with the queue's name.
    pub room_type: Option<Name>,
    /// The fewest players of a match.
    #[schemars(title = "Fewest players")]
    pub min_users: Ranged<1, 1000>,
    /// The most players of a match. Unless set, the room's seats, up to 1,000.
    #[schemars(title = "Most players")]
    pub max_users: Option<Ranged<1, 1000>>,
    /// How many teams a match has; 0 for none.
    pub teams: Ranged<0, 1000>,
    /// How long a ticket waits for a full match before a smaller one will do.
    #[schemars(title = "Wait for a full match")]
    pub fill_seconds: Ranged<0, 3600>,
    /// How long a ticket waits at most. Unless set, for as long as the login lasts.
    pub timeout_seconds: Option<Ranged<1, 86_400>>,
    /// The key of `user.profile` that has a player's skill.
    #[schemars(title = "Skill key")]
    pub skill: Option<Name>,
    /// The skill of a player who has none.
    pub default_skill: Ranged<0, 1_000_000_000>,
    /// How far skills in a match may differ at first.
    pub skill_window: Ranged<0, 1_000_000_000>,
    /// What that grows by for each second waited.
    pub widen_per_second: Ranged<0, 1_000_000_000>,
    /// What it grows to at most. Unless set, without end.
    pub max_window: Option<Ranged<0, 1_000_000_000>>,
    /// The `properties`, such as a region, in which all tickets of a match are equal.
    pub match_on: Vec<Name>,
    /// Whether clients may `queue` here. If not, only scripts put them in.
    #[schemars(title = "Clients may queue")]
    pub client_queue: bool,
    /// Whether a client may give its own `skill`.
    #[schemars(title = "Clients may give their skill")]
    pub client_skill: bool,
}

impl Default for QueueConfig {
    fn default() -> Self {
        Self {
            room_type: None,
            min_users: Ranged(2),
            max_users: None,
            teams: Ranged(0),
            fill_seconds: Ranged(10),
            timeout_seconds: None,
            skill: None,
            default_skill: Ranged(1000),
            skill_window: Ranged(100),
            widen_per_second: Ranged(10),
            max_window: None,
            match_on: Vec::new(),
            client_queue: true,
            client_skill: false,
        }
    }
}

impl QueueConfig {
    /// The size of a full match in a room with so many seats.
    pub fn full_size(&self, seats: usize) -> usize {
        self.max_users.map_or(1000, Ranged::as_usize).min(seats)
    }

    /// The key at fault and why, if no match could ever be made in a room with so many seats.
    pub(super) fn misfit(&self, seats: usize) -> Option<(&'static str, String)> {
        let (full, teams) = (self.full_size(seats), self.teams.as_usize());
        if self.max_users.is_some_and(|most| most.as_usize() > seats) {
            Some(("max_users", format!("its rooms have only {seats} seats")))
        } else if self.min_users.as_usize() > full {
            Some(("min_users", format!("a match has {full} players at most")))
        } else if teams > 0 && full % teams != 0 {
            Some(("teams", format!("a full match of {full} does not divide into {teams} teams")))
        } else {
            None
        }
    }
}
