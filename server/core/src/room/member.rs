//! One user's seat in a room.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use smallvec::SmallVec;

use super::Arrival;
use crate::bucket::Bucket;
use crate::community::{Persona, Role};
use crate::id::ResumeKey;
use crate::protocol::{Outgoing, RequestId};
use crate::value::{Text, Tracked, Value};

/// So many events wait for a flush without an allocation.
const FLAT_EVENTS: usize = 3;

/// How much of the room a member has been sent.
pub(super) enum Feed {
    /// Nothing yet. Holds the request to answer, unless a script moved them here.
    New(Option<RequestId>),
    /// Every patch.
    Live,
    /// Every patch, but the next is the last until their connection catches up.
    FallingBehind,
    /// This view. Merge patches do not compose, so their next patch is worked out from it.
    Behind(Box<SeenView>),
    /// As `Behind`, and the next flush makes them live again.
    CatchingUp(Box<SeenView>),
    /// Nobody knows, after a crash. They are sent nothing until they resume.
    Lost,
    /// Nothing that they still have. The next flush sends `joined`.
    Afresh,
}

/// A view in two pieces, since members who fall behind together can share nearly all of it. In a room that
/// keeps sights, it has no entities.
pub(super) struct SeenView {
    pub shared: Arc<Value>,
    pub secret: Value,
}

pub(crate) struct Member {
    pub name: Text,
    pub key: ResumeKey,
    /// Higher than that of every member who came before.
    pub(super) rank: u64,
    pub vars: Tracked,
    pub secret: Tracked,
    pub profile: Tracked,
    pub team: Value,
    pub ping_ms: u32,
    pub connected: bool,
    /// Set while the room waits for them to resume.
    pub(super) dropped_at: Option<Duration>,
    /// True during `on_leave`.
    pub is_leaving: bool,
    /// In the zone's room, while their login is deferred. Nobody sees them, and they are sent nothing.
    pub(super) is_waiting: bool,
    pub persona: Arc<Persona>,
    pub is_spectator: bool,
    /// Their [`Self::label`] may have changed since the last flush or, in the zone's room, their persona.
    pub(super) is_relabelled: bool,
    /// When they last asked anything of the room.
    pub(super) active_at: Duration,
    pub(super) feed: Feed,
    /// Messages and replies for the next flush.
    pub(super) queue: SmallVec<[Arc<Outgoing>; FLAT_EVENTS]>,
    /// By command, for those that declare a rate.
    pub(super) rates: BTreeMap<Text, Bucket>,
}

impl Member {
    pub(super) fn new(arrival: &Arrival, rank: u64, now: Duration) -> Self {
        Self {
            name: arrival.name.clone(),
            key: arrival.key,
            rank,
            vars: Tracked::new(Value::empty_map()),
            secret: Tracked::new(Value::empty_map()),
            profile: Tracked::new(arrival.profile.clone()),
            team: arrival.team.clone(),
            ping_ms: arrival.ping_ms,
            connected: true,
            dropped_at: None,
            is_leaving: false,
            is_waiting: false,
            persona: arrival.persona.clone(),
            is_spectator: arrival.is_spectator,
            is_relabelled: false,
            active_at: now,
            feed: Feed::New(arrival.request),
            queue: SmallVec::new(),
            rates: BTreeMap::new(),
        }
    }

    pub fn is_new(&self) -> bool {
        matches!(self.feed, Feed::New(_))
    }

    pub(super) fn has_view(&self) -> bool {
        !matches!(self.feed, Feed::New(_) | Feed::Afresh | Feed::Lost)
    }

    pub(super) fn is_present(&self) -> bool {
        !self.is_leaving && !self.is_waiting
    }

    /// The plain part of their entry. Null is for what it leaves out.
    pub(super) fn label(&self) -> [(&'static str, Value); 3] {
        let role = Some(self.persona.role).filter(|&role| role != Role::Guest);
        [
            ("name", self.name.clone().into()),
            ("role", role.into()),
            ("spectator", Value::flag(self.is_spectator)),
        ]
    }

    /// Their entry in everyone's view.
    pub(super) fn entry(&self) -> Value {
        let tables = [("vars", self.vars.get().clone()), ("profile", self.profile.get().clone())];
        Value::map(self.label().into_iter().chain(tables))
    }
}
