//! Bringing one member's sight up to a round, and working out the pieces of their patch.

use std::collections::BTreeSet;
use std::mem::{replace, take};
use std::sync::Arc;

use super::face::{Face, Step};
use super::published::{Published, Viewer};
use super::round::{Change, Round};
use super::sight::{Held, Sight, face_for};
use super::{Eyes, Sights};
use crate::id::{EntityId, UserId};
use crate::protocol::Piece;
use crate::room::World;
use crate::room::entities::{ByEntity, Team};

/// An entity at a member's eye gains on one at the edge of their view this many times as fast.
const NEARNESS: f64 = 4.0;
/// A claim also grows by this factor at each flush, so that the least priority overtakes the greatest in time.
const INTEREST: f64 = 1.02;

#[derive(Default)]
pub(in crate::room) struct Update {
    pub pieces: Vec<Arc<Piece>>,
    /// Whether the member gets the pieces that are common to all, in place of those.
    pub is_common: bool,
    /// The users who have come into the member's list or gone from it.
    pub relisted: BTreeSet<UserId>,
}

/// One member's turn in a round.
struct Turn<'a> {
    user: UserId,
    world: &'a World,
    published: &'a ByEntity<Arc<Published>>,
    sight: &'a mut Sight,
    update: Update,
    time: f64,
    is_sent: bool,
    rate: Option<f64>,
    counts_owners: bool,
}

impl Sights {
    /// Must be called once for each member whom the round concerns. Unless `is_sent`, all is held for later.
    pub(super) fn update(&mut self, world: &World, user: UserId, round: &Round, is_sent: bool) -> Update {
        let Some(sight) = self.members.get_mut(&user) else { return Update::default() };
        let team = world.members.get(&user).and_then(|member| Team::of(&member.team));
        if is_sent && round.common.is_some() && sight.is_plain() && sight.team == team {
            return Update { is_common: true, ..Update::default() };
        }
        let rate = world.config.entity_bytes_per_second.map(|rate| f64::from(rate.0));
        let (published, time, counts_owners) =
            (&self.published, world.time_for_clients(), self.lists_visible);
        let update = Update::default();
        let mut turn = Turn { user, world, published, sight, update, time, is_sent, rate, counts_owners };
        if round.concerns(user) {
            let eyes = if world.has_use_for_eyes() { world.eyes(user) } else { Eyes::default() };
            let range = &mut turn.sight.range;
            if let Some(lookouts) = self.lookouts.as_mut().filter(|_| eyes != range.eyes) {
                lookouts.replace(user, &range.eyes, &eyes);
            }
            let crossed = range.look(eyes, &world.entities.space, &round.moved);
            turn.follow(round, team, &crossed, &self.global);
        }
        if is_sent {
            turn.send_held();
        }
        match is_sent && !turn.sight.held.is_empty() {
            true => self.backlogged.insert(user),
            false => self.backlogged.remove(&user),
        };
        turn.update
    }
}

impl Turn<'_> {
    /// Goes through every entity of which the member may now be meant to have something else.
    fn follow(
        &mut self,
        round: &Round,
        team: Option<Team>,
        crossed: &[EntityId],
        global: &BTreeSet<EntityId>,
    ) {
        let old_team = replace(&mut self.sight.team, team.clone());
        let near = take(&mut self.sight.range.ids);
        let indices = round.global.iter().copied().chain(round.owned_by(self.user));
        let mut others = Vec::with_capacity(round.global.len() + crossed.len() + 1);
        others.extend(indices.map(|index| (round.ids[index], Some(index))));
        let with_index = |id: &EntityId| (*id, round.index_of(*id));
        others.extend(crossed.iter().map(with_index));
        if team != old_team {
            others.extend(near.iter().chain(global).map(with_index));
        }
        others.sort_unstable_by_key(|&(id, _)| id);
        others.dedup();
        let changed = changed_among(&near, round);

        self.update.pieces.reserve(if self.is_sent { changed.len() + others.len() } else { 0 });
        let viewers = [&old_team, &team].map(|team| Viewer { user: self.user, team: team.as_ref() });
        let follow_other = |turn: &mut Self, (id, index): (EntityId, Option<usize>)| {
            let is_near = near.binary_search(&id).is_ok();
            let was_near = is_near != crossed.binary_search(&id).is_ok();
            if !index.is_some_and(|index| turn.take_routine(round, id, index, was_near && is_near)) {
                turn.compare(id, index.map(|index| &round.changes[index]), viewers, [was_near, is_near]);
            }
        };
        // The two lists are merged, so that the pieces come out in order.
        let mut others = others.into_iter().peekable();
        for (id, index) in changed {
            let mut is_done = false;
            while let Some(other) = others.next_if(|&(other, _)| other <= id) {
                is_done = other.0 == id;
                follow_other(self, other);
            }
            if !is_done && !self.take_routine(round, id, index, true) {
                self.compare(id, Some(&round.changes[index]), viewers, [true; 2]);
            }
        }
        others.for_each(|other| follow_other(self, other));
        self.sight.range.ids = near;
    }

    /// The short way to what [`Self::compare`] would do. Gives whether it applied.
    #[inline]
    fn take_routine(&mut self, round: &Round, id: EntityId, index: usize, stays_near: bool) -> bool {
        if self.holds_back() || self.sight.held.contains_key(&id) {
            return false;
        }
        let routine = round.routine(index, self.time).filter(|routine| routine.is_for(self.user, stays_near));
        match routine.map(|routine| &routine.piece) {
            Some(Some(piece)) if !self.sight.quirks.contains_key(&id) => {
                self.update.pieces.push(piece.clone())
            }
            Some(None) => {}
            _ => return false,
        }
        true
    }

    /// Each pair is for before the round and after it.
    fn compare(&mut self, id: EntityId, change: Option<&Change>, viewers: [Viewer; 2], is_near: [bool; 2]) {
        let (old, new) = match change {
            Some(change) => (change.old.as_ref(), change.new.as_ref()),
            None => self.published.get(&id).map_or((None, None), |state| (Some(state), Some(state))),
        };
        self.take_in(
            id,
            face_for(old, viewers[0], is_near[0]),
            face_for(new, viewers[1], is_near[1]),
            change,
        );
    }

    fn holds_back(&self) -> bool {
        !self.is_sent || self.rate.is_some()
    }

    fn take_in(&mut self, id: EntityId, had: Option<Face>, wanted: Option<Face>, change: Option<&Change>) {
        if let Some(held) = self.sight.held.get(&id) {
            if held.has.is_none() && wanted.is_none() {
                self.sight.held.remove(&id);
            }
            return;
        }
        let shared = match (wanted, change) {
            (Some(wanted), Some(change)) => match change.step(had, wanted, id, self.time) {
                None => return,
                step => step,
            },
            (Some(wanted), None) if had.is_some_and(|had| had.class == wanted.class) => return,
            (None, _) if had.is_none() => return,
            _ => None,
        };
        if self.holds_back() {
            self.sight.held.insert(id, Held::new(had));
        } else if let Some(step) = shared.filter(|_| !self.sight.quirks.contains_key(&id)) {
            self.send(id, had, wanted, &step);
        } else {
            self.send(id, had, wanted, &self.step(id, had, wanted));
        }
    }

    /// Sends what cannot wait, and then by their claims as many of the others as the budget allows.
    fn send_held(&mut self) {
        if self.sight.held.is_empty() {
            return;
        }
        let (now, allowance) = (self.world.now.room, &mut self.sight.allowance);
        self.rate.into_iter().for_each(|rate| allowance.earn(now, rate));
        let (mut all_held, mut queue) = (take(&mut self.sight.held), Vec::new());
        all_held.retain(|&id, held| {
            let (had, wanted) = (held.face(), self.sight.face(self.user, id, self.published.get(&id)));
            let can_wait = |wanted: &Face| {
                self.rate.is_some()
                    && !wanted.class.is_owner
                    && had.is_none_or(|had| !wanted.takes_from(had) && !wanted.is_same_as(had))
            };
            let Some(waiting) = wanted.filter(can_wait) else {
                let step = self.step(id, had, wanted);
                self.sight.allowance.owed += self.cost(&step);
                self.send(id, had, wanted, &step);
                return false;
            };
            held.claim = held.claim * INTEREST
                + waiting.priority(had, self.world.rules.of(&waiting.of.kind)) * self.nearness(waiting);
            queue.push((held.claim, id, waiting));
            true
        });
        queue.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (_, id, wanted) in queue {
            if !self.rate.is_some_and(|rate| self.sight.allowance.has_any(rate)) {
                break;
            }
            let held = all_held.remove(&id);
            let had = held.as_ref().and_then(Held::face);
            let step = self.step(id, had, Some(wanted));
            self.sight.allowance.spent += self.cost(&step);
            self.send(id, had, Some(wanted), &step);
        }
        self.sight.held = all_held;
    }

    /// From 1 at the edge of the view and beyond it, up to [`NEARNESS`]. A room without a radius has no scale,
    /// so there it goes by the order of magnitude of the distance.
    fn nearness(&self, face: Face) -> f64 {
        let eyes = &self.sight.range.eyes;
        let Some(point) = face.of.position.filter(|_| !eyes.points.is_empty()) else { return NEARNESS };
        let distance = eyes.distance_to(point);
        match eyes.radius {
            Some(radius) => NEARNESS / (1.0 + (NEARNESS - 1.0) * (distance / radius).min(1.0)),
            None => (NEARNESS / (1.0 + distance).log10().max(1.0)).max(1.0),
        }
    }

    fn cost(&self, step: &Step) -> f64 {
        self.rate.and(step.piece.as_ref()).map_or(0.0, |piece| piece.size() as f64)
    }

    fn step(&self, id: EntityId, had: Option<Face>, wanted: Option<Face>) -> Step {
        match wanted {
            Some(wanted) => wanted.step_from(had, self.sight.quirks.get(&id), id, self.time),
            None => Step { piece: had.map(|_| Piece::removal(id)), ..Step::default() },
        }
    }

    fn send(&mut self, id: EntityId, had: Option<Face>, wanted: Option<Face>, step: &Step) {
        self.update.pieces.extend(step.piece.clone());
        self.sight.set_quirks(id, step.quirks.clone());
        let [old, new] = [had.and_then(Face::owner), wanted.and_then(Face::owner)];
        if !self.counts_owners || old == new {
            return;
        }
        for (owner, has_one_more) in [(old, false), (new, true)] {
            if let Some(owner) = owner.filter(|&owner| owner != self.user)
                && self.sight.count(owner, has_one_more)
                && !self.update.relisted.remove(&owner)
            {
                self.update.relisted.insert(owner);
            }
        }
    }
}

/// Each with its index in the round. Walks the shorter of the two lists.
fn changed_among(ids: &[EntityId], round: &Round) -> Vec<(EntityId, usize)> {
    let mut found = Vec::with_capacity(ids.len().min(round.ids.len()));
    if ids.len() < round.ids.len() {
        found.extend(ids.iter().filter_map(|&id| Some((id, round.index_of(id)?))));
    } else {
        let changed = round.ids.iter().enumerate().filter(|(_, id)| ids.binary_search(id).is_ok());
        found.extend(changed.map(|(index, &id)| (id, index)));
    }
    found
}
