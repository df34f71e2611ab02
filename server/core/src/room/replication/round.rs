//! One flush's changes to the entities: publishing them, and finding whom they can concern.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::mem::take;
use std::rc::Rc;
use std::sync::Arc;

use super::Sights;
use super::face::{Face, Step};
use super::lookouts::Lookouts;
use super::published::{Class, Published};
use super::routine::Routine;
use crate::id::{EntityId, UserId};
use crate::protocol::Piece;
use crate::room::World;
use crate::room::entities::{ByEntity, Team};
use crate::room::space::Point;

/// With a change for every so many members, asking each member costs less than asking about each change.
const MEMBERS_PER_CHANGE: usize = 4;

/// A step from one class to another, which is `None` if the faces are the same.
type SharedStep = ((Option<Class>, Class), Option<Rc<Step>>);

pub(super) struct Change {
    pub old: Option<Arc<Published>>,
    pub new: Option<Arc<Published>>,
    steps: RefCell<Vec<SharedStep>>,
}

pub(in crate::room) struct Round {
    /// Of the changes, rising.
    pub(super) ids: Vec<EntityId>,
    pub(super) changes: Vec<Change>,
    indices: ByEntity<usize>,
    /// One for each change, made for the first member who asks. On their own they fit in the cache.
    routines: Vec<OnceCell<Option<Routine>>>,
    /// The indices of the changes that reach any distance.
    pub(super) global: Vec<usize>,
    /// Those of the changes to what a member owns or owned, by member.
    owned: Vec<(UserId, usize)>,
    pub(super) moved: Vec<(EntityId, Option<Point>)>,
    /// `None` stands for every member.
    pub concerned: Option<BTreeSet<UserId>>,
    /// The pieces for all who have just what they are meant to, if those are the same for each of them.
    pub common: Option<Vec<Arc<Piece>>>,
}

impl Change {
    /// For all who have `had` without quirks, and are to have `wanted`. `None` if nobody has anything to learn.
    pub fn step(&self, had: Option<Face>, wanted: Face, id: EntityId, time: f64) -> Option<Rc<Step>> {
        let classes = (had.map(Face::widest_class), wanted.widest_class());
        let mut steps = self.steps.borrow_mut();
        if let Some((_, step)) = steps.iter().find(|(known, _)| *known == classes) {
            return step.clone();
        }
        let differs = had.is_none_or(|had| !wanted.is_same_as(had));
        let step = differs.then(|| Rc::new(wanted.step_from(had, None, id, time)));
        steps.push((classes, step.clone()));
        step
    }

    fn states(&self) -> impl Iterator<Item = &Published> {
        self.old.as_deref().into_iter().chain(self.new.as_deref())
    }
}

impl Round {
    fn with_capacity(changes: usize) -> Self {
        Self {
            ids: Vec::with_capacity(changes),
            changes: Vec::with_capacity(changes),
            indices: ByEntity::with_capacity_and_hasher(changes, Default::default()),
            routines: Vec::with_capacity(changes),
            global: Vec::new(),
            owned: Vec::new(),
            moved: Vec::with_capacity(changes),
            concerned: None,
            common: None,
        }
    }

    pub(super) fn index_of(&self, id: EntityId) -> Option<usize> {
        self.indices.get(&id).copied()
    }

    pub(super) fn routine(&self, index: usize, time: f64) -> Option<&Routine> {
        self.routines[index].get_or_init(|| Routine::of(&self.changes[index], self.ids[index], time)).as_ref()
    }

    fn common_pieces(&self, time: f64) -> Option<Vec<Arc<Piece>>> {
        let mut pieces = Vec::with_capacity(self.changes.len());
        for index in 0..self.changes.len() {
            pieces.extend(self.routine(index, time).filter(|routine| routine.is_for_all())?.piece.clone());
        }
        Some(pieces)
    }

    pub fn concerns(&self, user: UserId) -> bool {
        self.concerned.as_ref().is_none_or(|users| users.contains(&user))
    }

    pub(super) fn owned_by(&self, user: UserId) -> impl Iterator<Item = usize> {
        let first = self.owned.partition_point(|&(owner, _)| owner < user);
        self.owned[first..].iter().take_while(move |&&(owner, _)| owner == user).map(|&(_, index)| index)
    }

    fn add(&mut self, id: EntityId, old: Option<Arc<Published>>, new: Option<Arc<Published>>) {
        let (change, index) = (Change { old, new, steps: RefCell::default() }, self.changes.len());
        if change.states().any(|state| state.access.is_global()) {
            self.global.push(index);
        }
        let [had, has] = [&change.old, &change.new].map(|state| state.as_ref()?.access.owner);
        self.owned.extend(had.into_iter().chain(has.filter(|_| has != had)).map(|owner| (owner, index)));
        let [from, to] =
            [&change.old, &change.new].map(|state| state.as_ref().and_then(|state| state.position));
        if from != to {
            self.moved.push((id, to));
        }
        self.ids.push(id);
        self.changes.push(change);
        self.indices.insert(id, index);
        self.routines.push(OnceCell::new());
    }
}

impl Sights {
    /// `listed` are the users whose entry has changed, if only those who see them are to hear of it.
    pub(super) fn publish(&mut self, world: &mut World, listed: impl Iterator<Item = UserId>) -> Round {
        let is_same_rules = !take(&mut self.has_new_rules);
        let mut stirred = world.viewpoints.take_changed();
        let mut ids = world.entities.take_changed();
        for user in take(&mut self.touched) {
            let team = world.members.get(&user).and_then(|member| Team::of(&member.team));
            if self.members.get(&user).is_none_or(|sight| sight.team != team) {
                ids.extend(world.entities.owned_by(user));
                stirred.insert(user);
            }
        }
        match is_same_rules {
            true => ids.extend(self.drifting.iter().filter(|&&id| self.is_off_course(world, id))),
            false => ids.extend(world.entities.ids(None)),
        }
        ids.sort_unstable();
        ids.dedup();

        let mut round = Round::with_capacity(ids.len());
        for id in ids {
            let before = self.published.get(&id).map(Arc::as_ref);
            let entity = world.entities.get(id).ok();
            let new = entity.map(|entity| Arc::new(Published::new(world, id, entity, before, is_same_rules)));
            world.entities.settle(id);
            let old = self.file(id, new.clone());
            round.add(id, old, new);
        }
        round.owned.sort_unstable();
        if is_same_rules {
            round.concerned = self.concerned_by(&round, world, stirred, listed);
            if !world.has_use_for_eyes() && !self.members.is_empty() {
                round.common = round.common_pieces(world.time_for_clients());
            }
        }
        if round.concerned.is_none() {
            self.lookouts = None;
        }
        round
    }

    /// Gives the state that it replaces.
    pub(super) fn file(&mut self, id: EntityId, state: Option<Arc<Published>>) -> Option<Arc<Published>> {
        let traits = |state: Option<&Published>| {
            let is_drifting =
                |state: &Published| state.course.as_ref().is_some_and(|course| course.is_moving());
            state.map_or([false; 2], |state| [state.access.is_global(), is_drifting(state)])
        };
        let new = traits(state.as_deref());
        let replaced = match state {
            Some(state) => self.published.insert(id, state),
            None => self.published.remove(&id),
        };
        let old = traits(replaced.as_deref());
        for (index, set) in [&mut self.global, &mut self.drifting].into_iter().enumerate() {
            match (old[index], new[index]) {
                (false, true) => set.insert(id),
                (true, false) => set.remove(&id),
                _ => false,
            };
        }
        replaced
    }

    fn is_off_course(&self, world: &World, id: EntityId) -> bool {
        let holds = self.published.get(&id).and_then(|state| {
            let tolerance = world.rules.of(&state.kind).reckoning.as_ref()?.tolerance;
            Some(state.course.as_ref()?.holds(state.position?, world.time_for_clients(), tolerance))
        });
        holds == Some(false)
    }

    /// Whoever has an entity in range had an eye near its old place at the last flush, and whoever gets it in
    /// range has one near its new place, unless their eyes have changed, which concerns them in any case.
    fn concerned_by(
        &mut self,
        round: &Round,
        world: &World,
        mut users: BTreeSet<UserId>,
        listed: impl Iterator<Item = UserId>,
    ) -> Option<BTreeSet<UserId>> {
        if !round.global.is_empty() || round.changes.len() * MEMBERS_PER_CHANGE > self.members.len() {
            return None;
        }
        let mut states: Vec<_> = round.changes.iter().flat_map(Change::states).collect();
        for user in listed {
            users.insert(user);
            let owned = world.entities.owned_by(user).into_iter().filter_map(|id| self.published.get(&id));
            states.extend(owned.map(|state| &**state));
        }
        let eyes = self.members.iter().map(|(&user, sight)| (user, &sight.range.eyes));
        let lookouts = self.lookouts.get_or_insert_with(|| Lookouts::of(eyes));
        for state in states {
            if state.access.is_global() {
                return None;
            }
            users.extend(state.access.owner);
            if let Some(point) = state.position {
                lookouts.around(point, |user| _ = users.insert(user));
            }
        }
        users.extend(round.moved.iter().flat_map(|&(id, _)| world.viewpoints.followers_of(id)));
        users.extend(&self.backlogged);
        Some(users)
    }
}
