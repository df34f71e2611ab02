#![doc = include_str!("../README.md")]
#![warn(missing_docs)]

// From the game down to the socket: `client` and `room` are handles on a `session`, which matches replies and
// keeps views. Its `channel` delivers messages once and in order over many links. None of those touches a
// socket or sets a timer: the `driver` does, on a link of some `transport`. Each feature around the match, from
// `accounts` to `moderation`, adds its own calls to the two handles.

mod accounts;
mod builder;
mod channel;
mod client;
mod driver;
mod error;
mod event;
mod fields;
mod friends;
mod fuzz;
mod identity;
mod leaderboards;
mod lobby;
mod matchmaking;
mod media;
mod moderation;
mod moves;
mod paging;
mod reply;
mod room;
mod seat;
mod session;
mod transport;
mod value;
mod view;
mod wire;

pub use accounts::{Account, PastLogin};
pub use builder::Builder;
pub use channel::Traffic;
pub use client::{Client, State};
pub use error::{Error, Result};
pub use event::{Change, Chat, Departure, Event, Events, Message, Reason};
pub use friends::{Contact, Friend, Friends, Friendship, Tie};
/// For the fuzzer.
#[doc(hidden)]
pub use fuzz::fuzz;
pub use identity::{Role, Standing};
pub use leaderboards::{Leaderboard, Ranks, Score};
pub use lobby::{Join, ListChange, NewRoom, RoomEdit, RoomFilter, RoomList, RoomListing, Target};
pub use matchmaking::{
    Accepted, Expression, Field, FoundUser, Invitation, InvitationEnd, Invite, MatchStatus, Outcome, Party,
    Place, QueueChange, QueueState, QueueTicket, QuickJoin, RosterEntry,
};
pub use media::{MediaFrame, Publication, Streams, Subscription};
pub use moderation::{Penalty, Report, Reported, Sanction, SanctionKind, Subject, Warning};
pub use paging::{Page, Paging};
pub use reply::Reply;
pub use room::Room;
pub use transport::Transport;
pub use value::{Map, Text, Value};
pub use view::{Entity, KindRules, Member, RoomInfo, Rules, View};
/// For the server's tests, which hold its writer of `innkeep.v2` against this reader.
#[doc(hidden)]
pub use wire::compact;
pub use wire::{Limits, User};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/rust-sdk.md")]
struct Manual;
