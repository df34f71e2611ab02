//! The wire protocol: what clients ask, what the server sends, and the two dialects of both.

mod event;
mod request;

pub use event::{Event, LeaveReason, Outgoing};
pub use request::{Incoming, JoinTarget, Request, Resume, RoomFilter, RoomRequest};

/// The number that a client gave its request. Without one it wants to hear only of failure.
pub type RequestId = Option<i64>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// One object per text frame.
    Json,
    /// Any number of MessagePack values per binary frame.
    Binary,
}

/// The WebSocket subprotocol that asks for [`Dialect::Binary`].
pub const BINARY_SUBPROTOCOL: &str = "innkeep.v1";
