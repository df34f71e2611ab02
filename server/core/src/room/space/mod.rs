//! Where entities are, and where they were a moment ago.

mod grid;
mod grids;
mod history;
mod nearby;
mod stored;
#[cfg(test)]
mod tests;
mod tiles;

use std::cell::{Cell, RefCell};
use std::ops::RangeInclusive;
use std::time::Duration;

use grids::Grids;
pub(crate) use history::Moment;
use history::{History, Move};
use tiles::Tiles;

use super::entities::ByEntity;
use crate::id::EntityId;
use crate::value::Text;

/// `x`, `y` and `z`, which is 0 in a flat world.
pub(crate) type Point = [f64; 3];

/// No coordinate of a position is farther from 0.
pub(crate) const MAX_COORDINATE: f64 = 1e9;
/// The field that counts an entity's teleports.
pub(crate) const TELEPORTS: &str = "teleports";
/// How long clients take a move from rest to have lasted, in a room that does not tick.
const STEP_WITHOUT_TICKS: Duration = Duration::from_millis(100);

#[inline]
pub(crate) fn distance(a: Point, b: Point) -> f64 {
    squared_distance(a, b).sqrt()
}

#[inline]
fn squared_distance(a: Point, b: Point) -> f64 {
    let [x, y, z] = [a[0] - b[0], a[1] - b[1], a[2] - b[2]];
    x * x + y * y + z * z
}

#[derive(Clone)]
struct Place {
    kind: Text,
    point: Point,
    /// In its tile, if there are tiles.
    slot: usize,
    /// Whether the grids know that it is not where they have it.
    is_stray: Cell<bool>,
}

/// The entities that have a position.
#[derive(Clone, Default)]
pub(crate) struct Space {
    places: ByEntity<Place>,
    grids: RefCell<Grids>,
    tiles: Option<Tiles>,
    history: History,
    /// Whether the script has ever looked back, which makes the history worth a place in a snapshot.
    is_rewound: bool,
}

impl Space {
    /// For an entity that is new, or whose position may have changed.
    pub fn place(&mut self, id: EntityId, kind: &Text, position: Option<Point>) {
        let from = self.load(id, kind, position);
        if from != position {
            self.history.unsent.note(id, Move { from, to: position, is_jump: false });
        }
    }

    /// As [`Self::place`], for an entity that is taken to have been there all along. Gives where it was.
    pub fn load(&mut self, id: EntityId, kind: &Text, position: Option<Point>) -> Option<Point> {
        let Some(point) = position else { return self.remove(id) };
        let Some(place) = self.places.get_mut(&id) else {
            let slot = self.tiles.as_mut().map_or(0, |tiles| tiles.insert(id, point));
            self.places.insert(id, Place { kind: kind.clone(), point, slot, is_stray: true.into() });
            self.grids.get_mut().note_move(id, None);
            return None;
        };
        let (from, slot) = (place.point, place.slot);
        if from == point {
            return Some(from);
        }
        place.point = point;
        if !place.is_stray.replace(true) {
            self.grids.get_mut().note_move(id, Some(from));
        }
        if let Some(tiles) = &mut self.tiles
            && !tiles.nudge(slot, from, point)
        {
            place.slot = tiles.insert(id, point);
            self.vacate(slot, from);
        }
        Some(from)
    }

    /// Gives where it was.
    pub fn remove(&mut self, id: EntityId) -> Option<Point> {
        let place = self.places.remove(&id)?;
        self.grids.get_mut().remove(id, &place);
        self.vacate(place.slot, place.point);
        Some(place.point)
    }

    fn vacate(&mut self, slot: usize, point: Point) {
        let heir = self.tiles.as_mut().and_then(|tiles| tiles.remove(slot, point));
        if let Some(place) = heir.and_then(|heir| self.places.get_mut(&heir)) {
            place.slot = slot;
        }
    }

    /// Makes searches of about this radius cheaper. It changes no answer.
    pub fn favour(&mut self, radius: Option<f64>) {
        if radius != self.tiles.as_ref().map(|tiles| tiles.width) {
            self.tiles = radius.map(Tiles::new);
            if let Some(tiles) = &mut self.tiles {
                self.places.iter_mut().for_each(|(&id, place)| place.slot = tiles.insert(id, place.point));
            }
        }
    }

    /// For a change of [`TELEPORTS`]: whatever way the entity goes in this flush, it does not glide.
    pub fn jumped(&mut self, id: EntityId) {
        let position = self.position(id);
        self.history.unsent.note(id, Move { from: position, to: position, is_jump: true });
    }

    /// `time` is that of the flush's patches, and `rewind` how far back a script may look.
    pub fn flushed(&mut self, time: f64, tick: Option<Duration>, rewind: Duration) {
        self.history.flushed(time, tick.unwrap_or(STEP_WITHOUT_TICKS).as_secs_f64(), rewind.as_secs_f64());
    }

    pub fn position(&self, id: EntityId) -> Option<Point> {
        self.places.get(&id).map(|place| place.point)
    }

    /// In an order that must reach no output.
    pub fn points(&self) -> impl Iterator<Item = (EntityId, Point)> {
        self.places.iter().map(|(&id, place)| (id, place.point))
    }

    /// Visits each entity at `radius` or nearer, with its distance. The order depends on the index's past, so
    /// it must not reach an output.
    pub fn within(&self, centre: Point, radius: f64, visit: impl FnMut(EntityId, f64)) {
        self.search(centre, 0.0..=radius, None, visit);
    }

    /// As [`Self::within`], for a ring.
    pub fn at(&self, centre: Point, distances: RangeInclusive<f64>, visit: impl FnMut(EntityId, f64)) {
        self.search(centre, distances, None, visit);
    }

    /// Nearest first, and oldest first of those that are as near.
    pub fn near(&self, centre: Point, radius: f64, kind: Option<&str>) -> Vec<EntityId> {
        let mut found = Vec::new();
        self.search(centre, 0.0..=radius, kind, |id, distance| found.push((distance, id)));
        nearest_first(found)
    }

    pub fn note_rewind(&mut self) {
        self.is_rewound = true;
    }

    /// `None` for an entity that had no position then, or has none now.
    pub fn position_at(&self, id: EntityId, moment: Moment) -> Option<Point> {
        self.history.position(id, self.position(id)?, moment)
    }

    /// As [`Self::near`] was at a moment, but for the entities that `stays` keeps in the present.
    pub fn near_at(
        &self,
        centre: Point,
        radius: f64,
        kind: Option<&str>,
        moment: Moment,
        stays: impl Fn(EntityId) -> bool,
    ) -> Vec<EntityId> {
        let mut ids = Vec::new();
        self.search(centre, 0.0..=radius, kind, |id, _| ids.push(id));
        self.history.candidates(centre, radius, moment, |id| ids.push(id));
        ids.sort_unstable();
        ids.dedup();
        let with_distance = |id| {
            let present =
                self.places.get(&id).filter(|place| kind.is_none_or(|kind| kind == place.kind))?.point;
            let point = if stays(id) { present } else { self.history.position(id, present, moment)? };
            Some((distance(point, centre), id)).filter(|&(distance, _)| distance <= radius)
        };
        nearest_first(ids.into_iter().filter_map(with_distance).collect())
    }

    fn search(
        &self,
        centre: Point,
        distances: RangeInclusive<f64>,
        kind: Option<&str>,
        mut visit: impl FnMut(EntityId, f64),
    ) {
        let radius = *distances.end();
        if let Some(tiles) = self.tiles.as_ref().filter(|tiles| kind.is_none() && tiles.suit(radius)) {
            return tiles.at(centre, distances, visit);
        }
        if self.grids.borrow().are_behind() {
            self.grids.borrow_mut().catch_up(&self.places);
        }
        if let Some(grid) = self.grids.borrow().of(kind) {
            grid.within(centre, radius, |id, distance| {
                if distance >= *distances.start() {
                    visit(id, distance);
                }
            });
        }
    }
}

fn nearest_first(mut found: Vec<(f64, EntityId)>) -> Vec<EntityId> {
    found.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    found.into_iter().map(|(_, id)| id).collect()
}
