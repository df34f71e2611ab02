//! Reading leaderboards, and submitting to those that let clients.

use serde::Deserialize;

use crate::fields::Fields;
use crate::{Client, Reply, Text, Value};

/// Which part of which board to read, for [`Client::leaderboard`].
#[derive(Clone)]
#[must_use = "it does nothing until it is given to `Client::leaderboard`"]
pub struct Ranks(Fields);

impl Ranks {
    /// The best.
    pub fn top(board: &str) -> Self {
        Self(Fields::of("board", board))
    }

    /// Those around you, with you in the middle. There are none if you have no score.
    pub fn around_me(board: &str) -> Self {
        Self(Fields::of("board", board).with("view", "around"))
    }

    /// You and your friends, each with their rank on the whole board.
    pub fn among_friends(board: &str) -> Self {
        Self(Fields::of("board", board).with("view", "friends"))
    }

    /// How many: 10 by default, and up to 100.
    pub fn limit(self, limit: u32) -> Self {
        Self(self.0.with("limit", limit))
    }

    /// How many of the best, or of your friends, to skip.
    pub fn offset(self, offset: u32) -> Self {
        Self(self.0.with("offset", offset))
    }

    /// 1 is the last day or week, of a board that resets.
    pub fn periods_ago(self, periods: u32) -> Self {
        Self(self.0.with("periods_ago", periods))
    }
}

/// Part of a board.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct Leaderboard {
    /// Best first.
    pub entries: Vec<Score>,
    /// How many the whole board has.
    pub total: u64,
    /// Yours, wherever it ranks.
    pub own: Option<Score>,
    /// When the board begins anew, in seconds since 1970.
    pub resets_at: Option<u64>,
}

/// A player's entry on a board.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct Score {
    /// From 1. Of two equal scores, the earlier ranks higher.
    pub rank: u64,
    /// The player's.
    pub id: Text,
    /// As it was at their last submit.
    pub name: Text,
    /// Their best, latest or total, as the board keeps it.
    pub score: f64,
    /// In seconds since 1970.
    pub at: u64,
    /// What the script gave with it; null if nothing.
    #[serde(default)]
    pub data: Value,
}

/// Leaderboards.
impl Client {
    /// Reads part of a board.
    pub fn leaderboard(&self, ranks: Ranks) -> Reply<Leaderboard> {
        self.ask("leaderboard", ranks.0)
    }

    /// Gives your entry as it is afterwards. The board must have `client_submit`.
    pub fn submit_score(&self, board: &str, score: f64) -> Reply<Score> {
        self.ask("submit_score", Fields::of("board", board).with("score", score))
    }
}
