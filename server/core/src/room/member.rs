//! One user's seat in a room.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Arrival;
use crate::bucket::Bucket;
use crate::protocol::{Outgoing, RequestId};
use crate::value::{Text, Tracked, Value};

/// How much of the room a member has been sent.
pub(super) enum Feed {
    /// Nothing yet. Holds the request to answer, unless a script moved them here.
    New(Option<RequestId>),
    /// Every patch.
    Live,
    /// Every patch, but the next is the last until their connection catches up.
    FallingBehind,
    /// This view. Merge patches do not compose, so their next patch is worked out from it.
    Behind(Box<Value>),
    /// As `Behind`, and the next flush makes them live again.
    CatchingUp(Box<Value>),
}

pub(crate) struct Member {
    pub name: Text,
    pub vars: Tracked,
    pub secret: Tracked,
    pub profile: Tracked,
    pub team: Value,
    pub ping_ms: u32,
    pub connected: bool,
    /// True during `on_leave`.
    pub is_leaving: bool,
    pub(super) feed: Feed,
    /// Messages and replies for the next flush.
    pub(super) queue: Vec<Arc<Outgoing>>,
    /// By command, for those that declare a rate.
    pub(super) rates: BTreeMap<Text, Bucket>,
}

impl Member {
    pub(super) fn new(arrival: &Arrival) -> Self {
        Self {
            name: arrival.name.clone(),
            vars: Tracked::new(Value::empty_map()),
            secret: Tracked::new(Value::empty_map()),
            profile: Tracked::new(arrival.profile.clone()),
            team: Value::Null,
            ping_ms: arrival.ping_ms,
            connected: true,
            is_leaving: false,
            feed: Feed::New(arrival.request),
            queue: Vec::new(),
            rates: BTreeMap::new(),
        }
    }

    pub(super) fn is_new(&self) -> bool {
        matches!(self.feed, Feed::New(_))
    }

    /// Their entry in everyone's view.
    pub(super) fn entry(&self) -> Value {
        Value::map([
            ("name", self.name.clone().into()),
            ("vars", self.vars.get().clone()),
            ("profile", self.profile.get().clone()),
        ])
    }
}
