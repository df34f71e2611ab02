//! A member's whole view of the entities, and of the users who own them.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use compact_str::ToCompactString;

use super::face::Face;
use super::published::{Access, Viewer};
use super::sight::Sight;
use super::{Sights, Update};
use crate::id::{EntityId, UserId};
use crate::room::World;
use crate::room::entities::Team;
use crate::room::member::Feed;
use crate::value::{Map, Value};

impl Sights {
    /// For a member who is about to be sent a whole view. What they had in range stays so.
    pub(super) fn start(&mut self, world: &World, user: UserId) {
        let mut range = self.members.remove(&user).unwrap_or_default().range;
        let eyes = world.eyes(user);
        let old_eyes = std::mem::take(&mut range.eyes);
        self.lookouts.iter_mut().for_each(|lookouts| lookouts.replace(user, &old_eyes, &eyes));
        range.look(eyes, &world.entities.space, &[]);
        let team = world.members.get(&user).and_then(|member| Team::of(&member.team));
        let mut sight = Sight { team, range, ..Sight::default() };
        let midway = self.faces(world, user, &sight, true).filter(|(id, _)| self.drifting.contains(id));
        let quirks =
            midway.map(|(id, face)| (id, face.step_from(None, None, id, world.time_for_clients()).quirks));
        sight.quirks = quirks.filter(|(_, quirks)| !quirks.is_empty()).collect();
        sight.owners = self.owners(world, user, &sight, true);
        self.backlogged.remove(&user);
        self.members.insert(user, sight);
    }

    /// What the member has, or without `is_as_sent`, what they would have if nothing were held back.
    fn faces<'a>(
        &'a self,
        world: &World,
        user: UserId,
        sight: &'a Sight,
        is_as_sent: bool,
    ) -> impl Iterator<Item = (EntityId, Face<'a>)> + use<'a> {
        let mut ids = world.entities.owned_by(user);
        ids.extend(sight.range.ids.iter().chain(&self.global).chain(sight.held.keys()));
        ids.sort_unstable();
        ids.dedup();
        ids.into_iter().filter_map(move |id| match sight.held.get(&id).filter(|_| is_as_sent) {
            Some(held) => Some((id, held.face()?)),
            None => Some((id, sight.face(user, id, self.published.get(&id))?)),
        })
    }

    fn owners(
        &self,
        world: &World,
        user: UserId,
        sight: &Sight,
        is_as_sent: bool,
    ) -> BTreeMap<UserId, usize> {
        let mut counts = BTreeMap::new();
        if self.lists_visible {
            let owners = self.faces(world, user, sight, is_as_sent).filter_map(|(_, face)| face.owner());
            owners.filter(|&owner| owner != user).for_each(|owner| *counts.entry(owner).or_default() += 1);
        }
        counts
    }
}

impl World {
    /// As things stand now, so it is what the next flush would find. A budget may yet keep the entity waiting.
    pub fn sees(&self, user: UserId, id: EntityId) -> bool {
        self.sight_of(user)(id)
    }

    /// As [`Self::sees`], for asking about many entities.
    pub fn sight_of(&self, user: UserId) -> impl Fn(EntityId) -> bool {
        let (team, eyes) = (self.members.get(&user).map(|member| Team::of(&member.team)), OnceCell::new());
        move |id| {
            let (Some(team), Ok(entity)) = (&team, self.entities.get(id)) else { return false };
            let access = Access::of(self, id, entity);
            let was_in_range = self.sight(user).is_some_and(|(_, sight)| sight.range.has(id));
            let is_near = access.is_local
                && eyes.get_or_init(|| self.eyes(user)).reach(entity.position(), was_in_range);
            access.admits(Viewer { user, team: team.as_ref() }, is_near)
        }
    }

    /// `None` in a room where all see all. One who is behind is given what they would catch up to.
    pub(in crate::room) fn entities_seen_by(&self, user: UserId) -> Option<Value> {
        self.replication.sights.as_ref()?;
        let Some((sights, sight)) = self.sight(user) else { return Some(Value::empty_map()) };
        let is_as_sent = !self.is_behind(user);
        let entries = sights.faces(self, user, sight, is_as_sent).map(|(id, face)| {
            let quirks = sight.quirks.get(&id);
            let caught_up = sight.held.get(&id).filter(|_| !is_as_sent);
            let step = caught_up.map(|held| face.step_from(held.face(), quirks, id, self.time_for_clients()));
            (id.to_compact_string(), face.entry(step.as_ref().map(|step| &step.quirks).or(quirks)))
        });
        Some(Value::Map(entries.collect()))
    }

    /// `None` unless the room lists only visible users.
    pub(in crate::room) fn users_seen_by(&self, user: UserId) -> Option<BTreeSet<UserId>> {
        let mut users = self.lists_visible().then(|| BTreeSet::from([user]))?;
        match self.sight(user) {
            Some((sights, sight)) if self.is_behind(user) => {
                users.extend(sights.owners(self, user, sight, false).into_keys());
            }
            Some((_, sight)) => users.extend(sight.owners.keys()),
            None => {}
        }
        Some(users)
    }

    /// A live member's patch to a list of visible users, given the patches to all users' entries.
    pub(in crate::room) fn patch_to_users(
        &self,
        user: UserId,
        update: &Update,
        changed: &BTreeMap<UserId, Value>,
    ) -> Map {
        let sight = (!changed.is_empty() || !update.relisted.is_empty()).then(|| self.sight(user));
        let Some((_, Sight { owners, .. })) = sight.flatten() else { return Map::new() };
        let listed = match changed.len() < owners.len() {
            true => changed.keys().filter(|other| owners.contains_key(other)).collect::<Vec<_>>(),
            false => owners.keys().collect(),
        };
        let stayed = listed.into_iter().chain([&user]).filter(|other| !update.relisted.contains(other));
        let stayed = stayed.filter_map(|other| Some((other, changed.get(other)?.clone())));
        let entry = |other| {
            self.members.get(other).filter(|_| owners.contains_key(other)).map(|member| member.entry())
        };
        let relisted = update.relisted.iter().map(|other| (other, entry(other).into()));
        stayed.chain(relisted).map(|(other, patch)| (other.to_compact_string(), patch)).collect()
    }

    pub(in crate::room) fn lists_visible(&self) -> bool {
        self.replication.sights.as_ref().is_some_and(|sights| sights.lists_visible)
    }

    /// Only when no change is pending.
    pub(in crate::room) fn set_lists_visible(&mut self, lists_visible: bool) {
        self.with_sights(|sights, world| {
            sights.lists_visible = lists_visible;
            let counts = sights.members.iter().map(|(&user, sight)| sights.owners(world, user, sight, true));
            let counts: Vec<_> = counts.collect();
            sights.members.values_mut().zip(counts).for_each(|(sight, owners)| sight.owners = owners);
        });
    }

    fn sight(&self, user: UserId) -> Option<(&Sights, &Sight)> {
        let sights = self.replication.sights.as_deref()?;
        Some((sights, sights.members.get(&user)?))
    }

    fn is_behind(&self, user: UserId) -> bool {
        self.members
            .get(&user)
            .is_some_and(|member| matches!(member.feed, Feed::Behind(_) | Feed::CatchingUp(_)))
    }
}
