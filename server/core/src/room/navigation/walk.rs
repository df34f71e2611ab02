//! Walking along a path to a target that may move, with few searches.
//!
//! A route decides where an entity goes next, so it is part of the room and no cache.

use std::time::Duration;

use super::search::{MAX_SEARCHED, NoPath};
use super::{Grid, Navigation, Spot, leave_obstacle};
use crate::budget::Budget;
use crate::id::EntityId;

/// No walker starts a search at a time when walkers have already visited this many cells. One that
/// still has a route gives way at half of it.
const MAX_SEARCHED_AT_ONCE: u32 = MAX_SEARCHED;
/// The share of the way left by which a target may move before the route is looked for again.
const DRIFT: f64 = 0.25;
/// A route is kept for this many steps, while it can be followed, however the grid changes.
const MIN_STEPS: u32 = 10;
/// The same after a search that met its bound, since each such takes all that walkers have for a tick.
const MIN_STEPS_IN_VAIN: u32 = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Progress {
    Arrived,
    Walking,
    Stuck(NoPath),
}

/// One step of an entity.
#[derive(Clone, Copy)]
pub(crate) struct Step {
    pub entity: EntityId,
    pub from: Spot,
    pub distance: f64,
    pub now: Duration,
}

#[derive(Clone)]
pub(super) struct Route {
    /// The next is last.
    pub waypoints: Vec<Spot>,
    /// Where the target was.
    pub goal: Spot,
    /// What is left to walk.
    pub length: f64,
    /// Where the walker stood, if its search met the bound.
    pub gave_up_at: Option<Spot>,
    pub revision: u64,
    pub steps: u32,
}

impl Route {
    /// `None` stands for a search that met its bound.
    fn new(grid: &Grid, from: Spot, goal: Spot, path: Option<Vec<Spot>>) -> Self {
        let legs = |path: &Vec<Spot>| [from].iter().chain(path).zip(path).map(|(a, b)| a.distance(*b)).sum();
        Self {
            length: path.as_ref().map_or(from.distance(goal), legs),
            gave_up_at: path.is_none().then_some(from),
            waypoints: path.into_iter().flatten().rev().collect(),
            goal,
            revision: grid.revision,
            steps: 0,
        }
    }

    fn is_usable(&self, grid: &Grid, at: Spot) -> bool {
        self.gave_up_at.is_some() || self.waypoints.last().is_some_and(|&next| grid.is_clear(at, next))
    }

    fn is_stale(&self, grid: &Grid, at: Spot, target: Spot) -> bool {
        let slack = grid.cell_size.max(self.length * DRIFT);
        let patience = if self.gave_up_at.is_some() { MIN_STEPS_IN_VAIN } else { MIN_STEPS };
        self.goal.distance(target) > slack
            || self.gave_up_at.is_some_and(|then| then.distance(at) > slack)
            || (self.revision != grid.revision && self.steps >= patience)
    }

    /// The first leg is known to be clear. A later one may have been blocked since the search.
    fn follow(&mut self, grid: &Grid, mut at: Spot, mut left: f64) -> Spot {
        self.steps = self.steps.saturating_add(1);
        while let Some(&next) = self.waypoints.last() {
            let (leg, end) = (at.distance(next), at.towards(next, left));
            self.length -= leg.min(left);
            if end != next {
                return end;
            }
            (at, left) = (next, (left - leg).max(0.0));
            self.waypoints.pop();
            if !self.is_usable(grid, at) {
                break;
            }
        }
        at
    }
}

impl Navigation {
    /// Gives where the step ends.
    pub fn walk(&mut self, step: Step, target: Spot, budget: &mut dyn Budget) -> (Spot, Progress) {
        let progress = |end: Spot| (end, if end == target { Progress::Arrived } else { Progress::Walking });
        let Some(grid) = &mut self.grid else { return progress(step.from.towards(target, step.distance)) };
        let Some((at, left)) = leave_obstacle(grid, step.from, target, step.distance) else {
            return (step.from, Progress::Stuck(NoPath::Unreachable));
        };
        if grid.is_blocked(at) {
            return (at, Progress::Walking);
        }
        let kept = self.routes.remove(&step.entity);
        if grid.is_clear(at, target) {
            return progress(at.towards(target, left));
        }
        if !grid.joins(at, target) {
            return (at, Progress::Stuck(NoPath::Unreachable));
        }

        let (time, searched) = &mut self.searched;
        if std::mem::replace(time, step.now) != step.now {
            *searched = 0;
        }
        let mut route = match kept.filter(|route| route.is_usable(grid, at)) {
            Some(route) if *searched >= MAX_SEARCHED_AT_ONCE / 2 || !route.is_stale(grid, at, target) => {
                route
            }
            None if *searched >= MAX_SEARCHED_AT_ONCE => return (at, Progress::Walking),
            _ => match grid.find_path(at, target, budget, searched) {
                Ok(path) => Route::new(grid, at, target, Some(path)),
                Err(NoPath::TooFar) => Route::new(grid, at, target, None),
                Err(cause) => return (at, Progress::Stuck(cause)),
            },
        };
        let end = route.follow(grid, at, left);
        let outcome =
            if route.gave_up_at.is_some() { (at, Progress::Stuck(NoPath::TooFar)) } else { progress(end) };
        self.routes.insert(step.entity, route);
        outcome
    }
}
