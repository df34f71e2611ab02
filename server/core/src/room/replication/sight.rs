//! What one member has of the entities. It lists only where that differs from what they are meant to have,
//! so it is small however many entities all members see.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::allowance::Allowance;
use super::face::{Face, Quirks};
use super::published::{Class, Published, Viewer};
use super::range::Range;
use crate::id::{EntityId, UserId};
use crate::room::entities::Team;

#[derive(Default)]
pub(super) struct Sight {
    /// As of the last flush, like all of this.
    pub team: Option<Team>,
    pub range: Range,
    /// The entities whose changes lag or the budget has kept from them.
    pub held: BTreeMap<EntityId, Held>,
    pub quirks: BTreeMap<EntityId, Quirks>,
    /// How many entities of each owner they have. Counted only with `user_list = "visible"`.
    pub owners: BTreeMap<UserId, usize>,
    pub allowance: Allowance,
}

/// Merge patches do not compose, so the next one is worked out from what the member has.
pub(super) struct Held {
    pub has: Option<(Arc<Published>, Class)>,
    /// Grows while it waits, by its priority and nearness.
    pub claim: f64,
}

impl Held {
    pub fn new(has: Option<Face>) -> Self {
        Self { has: has.map(|face| (face.of.clone(), face.class)), claim: 0.0 }
    }

    pub fn face(&self) -> Option<Face<'_>> {
        self.has.as_ref().map(|(of, class)| Face { of, class: *class })
    }
}

pub(super) fn face_for<'a>(
    state: Option<&'a Arc<Published>>,
    viewer: Viewer,
    is_near: bool,
) -> Option<Face<'a>> {
    state.and_then(|of| Some(Face { of, class: of.class_of(viewer, is_near)? }))
}

impl Sight {
    /// What the member is meant to have of an entity.
    pub fn face<'a>(
        &self,
        user: UserId,
        id: EntityId,
        state: Option<&'a Arc<Published>>,
    ) -> Option<Face<'a>> {
        face_for(state, Viewer { user, team: self.team.as_ref() }, self.range.has(id))
    }

    /// Whether the member has all that they are meant to, just as everyone else has it, and nothing by distance.
    pub fn is_plain(&self) -> bool {
        self.held.is_empty() && self.quirks.is_empty() && self.range.ids.is_empty()
    }

    pub fn set_quirks(&mut self, id: EntityId, quirks: Quirks) {
        match quirks.is_empty() {
            true => self.quirks.remove(&id),
            false => self.quirks.insert(id, quirks),
        };
    }

    /// Gives whether that owner has come into the list or gone from it.
    pub fn count(&mut self, owner: UserId, has_one_more: bool) -> bool {
        let count = self.owners.entry(owner).or_default();
        *count = if has_one_more { *count + 1 } else { count.saturating_sub(1) };
        match *count {
            0 => self.owners.remove(&owner).is_some(),
            count => has_one_more && count == 1,
        }
    }
}
