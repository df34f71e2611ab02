//! How entities get about: the room's grid of obstacles, and the way that each entity is going.
//!
//! Entities are points. Nothing here changes one: each move gives the place where it ends.

mod cells;
mod grid;
mod plane;
mod regions;
mod search;
mod stored;
#[cfg(test)]
mod tests;
mod walk;
mod wander;

use std::collections::BTreeMap;
use std::time::Duration;

pub(crate) use cells::Cells;
pub(crate) use grid::Grid;
pub(crate) use plane::Spot;
pub(crate) use search::{MAX_SEARCHED, NoPath};
pub(crate) use walk::{Progress, Step};
pub(crate) use wander::Range;

use crate::budget::Budget;
use crate::id::EntityId;

#[derive(Clone, Default)]
pub(crate) struct Navigation {
    /// Without one, nothing is in the way.
    grid: Option<Grid>,
    routes: BTreeMap<EntityId, walk::Route>,
    headings: BTreeMap<EntityId, Spot>,
    /// Where those who wander within a radius alone began to.
    homes: BTreeMap<EntityId, Spot>,
    /// A room time, and the cells that walkers' searches visited at it.
    searched: (Duration, u32),
}

impl Navigation {
    pub fn set_grid(&mut self, grid: Option<Grid>) {
        self.grid = grid;
        self.routes.clear();
        self.searched = Default::default();
    }

    pub fn set_blocked(&mut self, spot: Spot, is_blocked: bool) -> Result<(), String> {
        self.grid.as_mut().ok_or("the room has no grid; call `set_grid` first")?.set_blocked(spot, is_blocked)
    }

    pub fn is_blocked(&self, spot: Spot) -> bool {
        self.grid.as_ref().is_some_and(|grid| grid.is_blocked(spot))
    }

    pub fn is_clear(&self, a: Spot, b: Spot) -> bool {
        self.grid.as_ref().is_none_or(|grid| grid.is_clear(a, b))
    }

    /// The places to go to in turn, of which the last is `to`.
    pub fn find_path(&mut self, from: Spot, to: Spot, budget: &mut dyn Budget) -> Result<Vec<Spot>, NoPath> {
        self.grid.as_mut().map_or(Ok(vec![to]), |grid| grid.find_path(from, to, budget, &mut 0))
    }

    /// Where a straight move of up to `distance` ends, which slides along obstacles.
    pub fn advance(&self, from: Spot, aim: Spot, distance: f64) -> Spot {
        let Some(grid) = &self.grid else { return from.towards(aim, distance) };
        match leave_obstacle(grid, from, aim, distance) {
            None => from,
            Some((at, _)) if grid.is_blocked(at) => at,
            Some((at, left)) => grid.slide(at, at.towards(aim, left)),
        }
    }

    pub fn forget_entity(&mut self, entity: EntityId) {
        self.routes.remove(&entity);
        self.headings.remove(&entity);
        self.homes.remove(&entity);
    }
}

/// A move from inside an obstacle takes the shortest way out first, so that it cannot travel through
/// walls. Gives where that ends and the distance left, or nothing if no cell is open.
fn leave_obstacle(grid: &Grid, from: Spot, aim: Spot, distance: f64) -> Option<(Spot, f64)> {
    if !grid.is_blocked(from) {
        return Some((from, distance));
    }
    let out = grid.way_out(from, aim)?;
    Some((from.towards(out, distance), (distance - from.distance(out)).max(0.0)))
}
