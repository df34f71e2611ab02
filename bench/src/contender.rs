//! What is measured against what.

use std::fmt;

use clap::ValueEnum;
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Contender {
    /// Innkeep, with scripts in Lua
    Lua,
    /// Innkeep, with scripts in Rhai
    Rhai,
    /// Innkeep's relay rooms, which have no script
    Plain,
    /// Colyseus, on Node.js
    Colyseus,
    /// A bare axum server that only reads and writes
    Floor,
}

impl Contender {
    /// The zone of `game/` that this contender plays in, if it is Innkeep.
    pub fn zone(self) -> Option<&'static str> {
        match self {
            Self::Lua => Some("lua"),
            Self::Rhai => Some("rhai"),
            Self::Plain => Some("plain"),
            Self::Colyseus | Self::Floor => None,
        }
    }
}

impl fmt::Display for Contender {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::Lua => "Innkeep, Lua",
            Self::Rhai => "Innkeep, Rhai",
            Self::Plain => "Innkeep, no script",
            Self::Colyseus => "Colyseus",
            Self::Floor => "Floor",
        })
    }
}
