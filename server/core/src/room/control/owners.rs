//! What becomes of a member's entities and controls when they go.

use crate::extension::OwnerLeaves;
use crate::id::{EntityId, UserId};
use crate::room::{Member, World};

impl World {
    /// Removes a member, and of their entities those that are not declared to stay.
    pub(in crate::room) fn dismiss(&mut self, user: UserId) -> Option<Member> {
        let mut heir = None;
        for id in self.entities.owned_by(user) {
            let Ok(entity) = self.entities.get(id) else { continue };
            let owner = match self.rules.of(&entity.kind).owner_leaves {
                OwnerLeaves::Remove => continue,
                OwnerLeaves::Keep => None,
                OwnerLeaves::Pass => *heir.get_or_insert_with(|| self.heir_of(user)),
            };
            self.entities.set_owner(id, owner).ok();
        }
        self.controls.forget_member(user);
        self.remove_member(user)
    }

    /// For one whose join was refused. Nothing stays of what was made for them, which is all after `newest`.
    pub(in crate::room) fn turn_away(&mut self, user: UserId, newest: EntityId) {
        for id in self.entities.owned_by(user).into_iter().filter(|&id| id > newest) {
            self.remove_entity(id);
        }
        self.dismiss(user);
    }

    /// Whoever has been here longest. One who is dropped can steer nothing, and so comes last.
    pub(in crate::room) fn heir_of(&self, leaver: UserId) -> Option<UserId> {
        let others = || self.seated(false).filter(|&user| user != leaver);
        others().find(|user| self.members[user].connected).or_else(|| others().next())
    }
}
