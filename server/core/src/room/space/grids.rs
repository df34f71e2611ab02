//! The grids for searches of any radius. They catch up with moves at the next search, so an entity is filed
//! once however often it was written, and not at all in a room that never searches them.

use std::collections::BTreeMap;
use std::mem::take;

use super::grid::Grid;
use super::{Place, Point};
use crate::id::EntityId;
use crate::room::entities::ByEntity;
use crate::value::Text;

#[derive(Clone, Default)]
pub(super) struct Grids {
    all: Grid,
    /// So that a search for a rare kind does not wade through the others.
    by_kind: BTreeMap<Text, Grid>,
    /// The entities that have moved since they were filed, each with where the grids have it.
    strays: ByEntity<Option<Point>>,
}

impl Grids {
    /// For its first move since it was filed.
    pub fn note_move(&mut self, id: EntityId, from: Option<Point>) {
        self.strays.insert(id, from);
    }

    pub fn remove(&mut self, id: EntityId, place: &Place) {
        let Some(filed) = self.strays.remove(&id).unwrap_or(Some(place.point)) else { return };
        self.all.remove(id, filed);
        if let Some(of_kind) = self.by_kind.get_mut(&place.kind) {
            of_kind.remove(id, filed);
            if of_kind.is_empty() {
                self.by_kind.remove(&place.kind);
            }
        }
    }

    pub fn are_behind(&self) -> bool {
        !self.strays.is_empty()
    }

    pub fn catch_up(&mut self, places: &ByEntity<Place>) {
        for (id, filed) in take(&mut self.strays) {
            let Some(Place { kind, point, is_stray, .. }) = places.get(&id) else { continue };
            is_stray.set(false);
            let of_kind = match self.by_kind.get_mut(kind) {
                Some(grid) => grid,
                None => self.by_kind.entry(kind.clone()).or_default(),
            };
            for grid in [&mut self.all, of_kind] {
                filed.into_iter().for_each(|filed| grid.remove(id, filed));
                grid.insert(id, *point);
            }
        }
    }

    pub fn of(&self, kind: Option<&str>) -> Option<&Grid> {
        kind.map_or(Some(&self.all), |kind| self.by_kind.get(kind))
    }

    #[cfg(test)]
    pub fn are_empty(&self) -> bool {
        self.all.is_empty() && self.by_kind.is_empty() && self.strays.is_empty()
    }
}
