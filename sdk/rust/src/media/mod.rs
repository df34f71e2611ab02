//! Voice and video: named streams of frames, which the server passes from member to member unread.

mod inbox;
mod publication;
pub(crate) mod roster;
mod subscription;

use std::ops::Deref;

pub use self::publication::Publication;
pub use self::subscription::Subscription;
use crate::{Text, Value};

/// One frame of a stream that you subscribe to.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MediaFrame {
    /// The room's id.
    pub room: Text,
    /// The stream's name.
    pub stream: Text,
    /// The publisher's id.
    pub from: Text,
    /// By the publisher's own clock, in a unit of theirs.
    pub time: u64,
    /// Whether it can be decoded alone.
    pub key: bool,
    /// As the publisher's codec made it.
    pub data: Vec<u8>,
}

/// Who publishes what in a room. It dereferences to a map by stream and then by user, or to null.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Streams(pub(crate) Value);

impl Streams {
    /// The ids of a stream's publishers, each with the `info` that they gave.
    pub fn publishers(&self, stream: &str) -> impl Iterator<Item = (&Text, &Value)> + use<'_> {
        self.0[stream].as_map().into_iter().flatten()
    }

    /// What a user gave as `info`, if they publish that stream.
    pub fn info(&self, stream: &str, user_id: &str) -> Option<&Value> {
        self.0[stream].as_map()?.get(user_id)
    }
}

impl Deref for Streams {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.0
    }
}
