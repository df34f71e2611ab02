#![doc = include_str!("../README.md")]
#![warn(missing_docs)]

// From the game down to the socket: `client` and `room` are handles on a `session`, which matches replies and
// keeps views. Its `channel` delivers messages once and in order over many links. None of those touches a
// socket or sets a timer: the `driver` does.

mod builder;
mod channel;
mod client;
mod driver;
mod error;
mod event;
mod reply;
mod room;
mod seat;
mod session;
mod socket;
mod value;
mod view;
mod wire;

pub use builder::Builder;
pub use channel::Traffic;
pub use client::{Client, RoomFilter, RoomListing, State, Target};
pub use error::{Error, Result};
pub use event::{Change, Chat, Departure, Event, Events, Message, Reason};
pub use reply::Reply;
pub use room::Room;
pub use value::{Map, Text, Value};
pub use view::{Entity, KindRules, Member, Rules, View};
/// For the server's tests, which hold its writer of `innkeep.v2` against this reader.
#[doc(hidden)]
pub use wire::compact;
pub use wire::{Limits, User};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/rust-sdk.md")]
struct Manual;
