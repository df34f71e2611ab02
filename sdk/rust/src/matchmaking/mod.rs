//! Finding a game: by a search, an invitation, a party or a queue.

mod expression;
mod invitation;
mod party;
mod queue;
mod search;

pub use expression::{Expression, Field};
pub use invitation::{Accepted, Invitation, InvitationEnd, Invite, Outcome};
pub use party::Party;
pub use queue::{MatchStatus, Place, QueueChange, QueueState, QueueTicket, RosterEntry};
pub use search::{FoundUser, QuickJoin};
