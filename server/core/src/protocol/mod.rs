//! The wire protocol: what clients ask, what the server sends, and the dialects of both.

mod compact;
mod event;
mod form;
mod op;
mod parcel;
mod patch;
mod piece;
mod request;
mod side;
mod write;

use bytes::Bytes;
pub use compact::{COMPACT_PATCH, Compactor, Expander, Malformed, Precise};
pub use event::{Event, LeaveReason, Outgoing};
pub use op::{Op, OpSet};
pub use parcel::Parcel;
pub use patch::Patch;
pub use piece::{Fields, Piece, SharedPart};
pub use request::{Incoming, JoinTarget, Pass, Proof, Request, Resume, RoomFilter, RoomRequest};
pub use side::{MediaFrame, Side, datagram};

/// The number that a client gave its request. Without one it wants to hear only of failure.
pub type RequestId = Option<i64>;

/// The oldest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dialect {
    /// One object per text frame.
    Json,
    /// Any number of MessagePack values per binary frame.
    Binary,
    /// [`Self::Binary`], to which a [`Compactor`] adds compact patches. Inputs may be short too.
    Compact,
}

impl Dialect {
    pub fn subprotocol(self) -> Option<&'static str> {
        match self {
            Self::Json => None,
            Self::Binary => Some(BINARY_SUBPROTOCOL),
            Self::Compact => Some(COMPACT_SUBPROTOCOL),
        }
    }

    pub fn newest_of(subprotocols: &[&str]) -> Self {
        let is_offered =
            |dialect: &Self| dialect.subprotocol().is_some_and(|name| subprotocols.contains(&name));
        [Self::Compact, Self::Binary].into_iter().find(is_offered).unwrap_or(Self::Json)
    }

    /// Whether a client of this dialect can read messages that were written in that one.
    pub fn reads(self, written: Self) -> bool {
        self == written || (self, written) == (Self::Compact, Self::Binary)
    }
}

/// The WebSocket subprotocol that asks for [`Dialect::Binary`].
pub const BINARY_SUBPROTOCOL: &str = "innkeep.v1";
/// The one for [`Dialect::Compact`].
pub const COMPACT_SUBPROTOCOL: &str = "innkeep.v2";

/// A message may be kept for a resume, where it should cost no more than its length.
/// It is copied, since an allocator that is asked to shrink a block may leave it as it is.
fn fitted(message: Vec<u8>) -> Bytes {
    Bytes::copy_from_slice(&message)
}
