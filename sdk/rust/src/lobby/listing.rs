//! A room as strangers see it, and asking for a list of those once.

use serde::Deserialize;

use crate::fields::Fields;
use crate::{Client, Expression, Reply, Text, Value};

/// Which rooms to list. The default is the oldest 1,000.
#[derive(Clone, Copy, Debug, Default)]
pub struct RoomFilter<'a> {
    /// Only those of this group.
    pub group: Option<&'a str>,
    /// Only those of this type.
    pub room_type: Option<&'a str>,
    /// The id of the last room on the page before.
    pub after: Option<&'a str>,
    /// From 1 to 1,000.
    pub limit: Option<u32>,
}

/// A room in a list of them.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct RoomListing {
    /// To join it by.
    pub id: Text,
    /// Its name.
    pub name: Text,
    /// A room that is always there has none.
    #[serde(rename = "type")]
    pub room_type: Option<Text>,
    /// As the zone file gives it.
    pub group: Option<Text>,
    /// What its owner or its script calls it.
    pub title: Option<Text>,
    /// The id of the user who owns it.
    pub owner: Option<Text>,
    /// How many seats are taken, by players.
    pub users: u32,
    /// How many there are.
    pub max_users: u32,
    /// How many watch.
    #[serde(default)]
    pub spectators: u32,
    /// How many may.
    #[serde(default)]
    pub max_spectators: u32,
    /// Whether it takes no new players just now.
    #[serde(default)]
    pub locked: bool,
    /// Only a moderator, or one who is invited, is shown such a room.
    #[serde(default)]
    pub hidden: bool,
    /// Whether a join needs one.
    #[serde(default)]
    pub has_password: bool,
    /// Its `public_vars`; null if it has none.
    #[serde(default)]
    pub vars: Value,
}

/// No value that is read from the wire is NaN.
impl Eq for RoomListing {}

impl RoomFilter<'_> {
    fn fields(self) -> Fields {
        Fields::of("group", self.group)
            .with("type", self.room_type)
            .with("after", self.after)
            .with("limit", self.limit)
    }
}

/// Listing rooms.
impl Client {
    /// Lists the zone's rooms, oldest first.
    pub fn list_rooms(&self, filter: RoomFilter) -> Reply<Vec<RoomListing>> {
        self.ask("rooms", filter.fields())
    }

    /// The same, of those for which `wanted` is true.
    pub fn find_rooms(&self, wanted: Expression, filter: RoomFilter) -> Reply<Vec<RoomListing>> {
        self.ask("rooms", filter.fields().with_value("where", wanted.into_value()))
    }
}
