//! What a zone knows of its players apart from any room: accounts, friends, sanctions and scores.
//!
//! All of it is in the zone's store, and is reached through an [`Office`]. Only the zone's own room changes
//! anything there but scores, since it has every login as a member, and so can tell whoever is concerned.

pub mod accounts;
pub mod address;
mod boards;
mod claims;
pub mod expression;
pub mod names;
mod office;
mod persona;
mod ranking;
mod reports;
mod sanctions;
pub mod speech;
mod ties;
pub mod words;

pub(crate) use boards::Score;
pub use claims::{NO_IDENTITY, Offered};
pub use office::is_reserved;
pub(crate) use office::{Office, Outcome, Snag, to_value};
pub use persona::{Persona, Role};
pub(crate) use reports::Complaint;
pub(crate) use sanctions::{FOR_GOOD, Penalty, Sanction};
pub(crate) use ties::Tie;

use crate::id::UserId;
use crate::value::Value;

/// How events and replies name a user.
pub(crate) fn mention(user: UserId, name: impl Into<Value>) -> Value {
    Value::map([("id", user.into()), ("name", name.into())])
}
