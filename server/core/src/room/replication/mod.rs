//! Which entities each member sees, and what they are sent of them.
//!
//! A room in which all see all keeps none of this, and makes one patch for everyone. Any other has
//! [`Sights`]. At each flush, `round` publishes the entities that changed and finds whom that can concern;
//! for each of those, `range` says what is near, `update` what differs from what they have, and `face` what
//! the patch for that is. Members who had and get the same share the piece, and so its encoding.
//! Most changes are the same to all who see them, and `routine` is the short way for those.

mod allowance;
mod face;
mod lookouts;
mod onset;
mod published;
mod range;
mod reckoning;
mod round;
mod rounding;
mod routine;
mod seeing;
mod shown;
mod sight;
mod stored;
mod terms;
mod update;
mod viewpoints;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use lookouts::Lookouts;
use published::Published;
pub(super) use round::Round;
use sight::Sight;
pub(super) use update::Update;
pub(crate) use viewpoints::{Eyes, Lookout, Viewpoint, Viewpoints};

use super::World;
use super::entities::ByEntity;
use crate::id::{EntityId, UserId};
use crate::value::Value;

/// An entity leaves a view this many times as far out as it enters, so that one at the edge does not flicker.
pub(crate) const LEAVE_FACTOR: f64 = 1.15;

/// What members have been sent. Scripts cannot change it, so a failed reload has nothing here to put back.
#[derive(Default)]
pub(super) struct Replication {
    sights: Option<Box<Sights>>,
    /// The `rules` that members were last told.
    pub announced: Value,
    /// Whether the script and the zone file are as they were at the last flush.
    pub is_reviewed: bool,
}

/// All of it is as of the last flush.
#[derive(Default)]
struct Sights {
    published: ByEntity<Arc<Published>>,
    /// Those that members may see from anywhere.
    global: BTreeSet<EntityId>,
    /// Those that clients take to be moving.
    drifting: BTreeSet<EntityId>,
    /// For those who have a view.
    members: BTreeMap<UserId, Sight>,
    /// Made when a round needs it, and dropped by one that concerns every member.
    lookouts: Option<Lookouts>,
    /// The members whose budget keeps something waiting.
    backlogged: BTreeSet<UserId>,
    /// The members whose team may have changed since.
    touched: BTreeSet<UserId>,
    /// Whether every entity has to be published again.
    has_new_rules: bool,
    lists_visible: bool,
}

impl Replication {
    pub fn has_sights(&self) -> bool {
        self.sights.is_some()
    }

    pub fn note_new_rules(&mut self) {
        self.is_reviewed = false;
        self.sights.iter_mut().for_each(|sights| sights.has_new_rules = true);
    }

    pub fn note_member(&mut self, user: UserId) {
        self.sights.iter_mut().for_each(|sights| _ = sights.touched.insert(user));
    }

    pub fn forget_member(&mut self, user: UserId) {
        let Some(sights) = &mut self.sights else { return };
        if let Some((sight, lookouts)) = sights.members.remove(&user).zip(sights.lookouts.as_mut()) {
            lookouts.replace(user, &sight.range.eyes, &Eyes::default());
        }
        sights.backlogged.remove(&user);
    }

    /// Whether the mere passing of time can give members something to be sent.
    pub fn is_restless(&self) -> bool {
        self.sights.as_ref().is_some_and(|sights| {
            !(sights.backlogged.is_empty() && (sights.drifting.is_empty() || sights.members.is_empty()))
        })
    }
}

impl World {
    /// Whether members may be meant to have something else, though no entity has changed.
    pub(super) fn has_new_terms(&self) -> bool {
        match &self.replication.sights {
            Some(sights) => sights.has_new_rules,
            None => !self.replication.is_reviewed && self.needs_sights(),
        }
    }

    /// Starts a flush. A room keeps its sights until it is empty, so that a script that hides something now and
    /// then does not pay each time for publishing everything.
    pub(super) fn review_sights(&mut self) {
        let is_needed = || self.needs_sights();
        match self.replication.sights {
            Some(_) if self.members.is_empty() && !is_needed() => self.replication.sights = None,
            None if (!self.replication.is_reviewed || self.entities.hides_any()) && is_needed() => {
                self.begin_sights()
            }
            _ => {}
        }
    }

    /// `None` in a room where all see all.
    pub(super) fn publish(&mut self, listed: impl Iterator<Item = UserId>) -> Option<Round> {
        self.entities.space.favour(self.config.view_radius.map(|radius| radius.0 * LEAVE_FACTOR));
        let round = self.with_sights(|sights, world| sights.publish(world, listed));
        self.viewpoints.take_changed();
        round
    }

    pub(super) fn update_sight(&mut self, user: UserId, round: &Round, is_sent: bool) -> Update {
        self.with_sights(|sights, world| sights.update(world, user, round, is_sent)).unwrap_or_default()
    }

    pub(super) fn start_sight(&mut self, user: UserId) {
        self.with_sights(|sights, world| sights.start(world, user));
    }

    fn with_sights<T>(&mut self, work: impl FnOnce(&mut Sights, &mut Self) -> T) -> Option<T> {
        let mut sights = self.replication.sights.take()?;
        let result = work(&mut sights, self);
        self.replication.sights = Some(sights);
        Some(result)
    }
}
