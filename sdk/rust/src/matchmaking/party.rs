//! Players who queue together.

use serde::Deserialize;

use crate::fields::Fields;
use crate::{Client, Reply, Text, User};

/// Players whom a queue never splits. One begins with [an invitation](crate::Invite::to_party).
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct Party {
    /// As a match's roster names it.
    pub id: Text,
    /// The id of the one who invites and queues.
    pub leader: Text,
    /// The leader too.
    pub members: Vec<User>,
}

/// Parties.
impl Client {
    /// Leaves your party. If you led it, the next member does.
    pub fn leave_party(&self) -> Reply<()> {
        self.tell("leave_party", Fields::default())
    }

    /// Puts a member out of the party that you lead.
    pub fn remove_from_party(&self, user_id: &str) -> Reply<()> {
        self.tell("leave_party", Fields::of("user", user_id))
    }
}
