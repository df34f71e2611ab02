//! Where entities are, and where they were a moment ago.

mod grid;
mod history;
mod nearby;
mod stored;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::time::Duration;

use grid::Grid;
pub(crate) use history::Moment;
use history::{History, Move};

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

pub(crate) fn distance(a: Point, b: Point) -> f64 {
    let [x, y, z] = [a[0] - b[0], a[1] - b[1], a[2] - b[2]];
    (x * x + y * y + z * z).sqrt()
}

/// The entities that have a position.
#[derive(Clone, Default)]
pub(crate) struct Space {
    places: BTreeMap<EntityId, (Text, Point)>,
    all: Grid,
    /// So that a search for a rare kind does not wade through the others.
    by_kind: BTreeMap<Text, Grid>,
    history: History,
    /// Whether the script has ever looked back, which makes the history worth a place in a snapshot.
    is_rewound: bool,
}

impl Space {
    /// For an entity that is new, or whose position may have changed.
    pub fn place(&mut self, id: EntityId, kind: &Text, position: Option<Point>) {
        let from = self.position(id);
        if from != position {
            self.load(id, kind, position);
            self.history.unsent.note(id, Move { from, to: position, is_jump: false });
        }
    }

    /// As [`Self::place`], for an entity that is taken to have been there all along.
    pub fn load(&mut self, id: EntityId, kind: &Text, position: Option<Point>) {
        let Some(point) = position else { return self.remove(id) };
        let of_kind = match self.by_kind.get_mut(kind) {
            Some(grid) => grid,
            None => self.by_kind.entry(kind.clone()).or_default(),
        };
        let old = self.places.insert(id, (kind.clone(), point));
        for grid in [&mut self.all, of_kind] {
            if let Some((_, old)) = old {
                grid.remove(id, old);
            }
            grid.insert(id, point);
        }
    }

    pub fn remove(&mut self, id: EntityId) {
        let Some((kind, point)) = self.places.remove(&id) else { return };
        self.all.remove(id, point);
        if let Some(of_kind) = self.by_kind.get_mut(&kind) {
            of_kind.remove(id, point);
            if of_kind.is_empty() {
                self.by_kind.remove(&kind);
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
        self.places.get(&id).map(|&(_, point)| point)
    }

    /// Oldest first.
    pub fn points(&self) -> impl Iterator<Item = (EntityId, Point)> {
        self.places.iter().map(|(&id, &(_, point))| (id, point))
    }

    /// Visits each entity at `radius` or nearer, with its distance. The order means nothing, but is
    /// the same whenever the positions and the question are.
    pub fn within(&self, centre: Point, radius: f64, visit: impl FnMut(EntityId, f64)) {
        self.all.within(centre, radius, visit);
    }

    /// Nearest first, and oldest first of those that are as near.
    pub fn near(&self, centre: Point, radius: f64, kind: Option<&str>) -> Vec<EntityId> {
        let mut found = Vec::new();
        if let Some(grid) = self.grid(kind) {
            grid.within(centre, radius, |id, distance| found.push((distance, id)));
        }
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
        let Some(grid) = self.grid(kind) else { return Vec::new() };
        let mut ids = Vec::new();
        grid.within(centre, radius, |id, _| ids.push(id));
        self.history.candidates(centre, radius, moment, |id| ids.push(id));
        ids.sort_unstable();
        ids.dedup();
        let with_distance = |id| {
            let (_, present) = self.places.get(&id).filter(|(its, _)| kind.is_none_or(|kind| kind == its))?;
            let point = if stays(id) { *present } else { self.history.position(id, *present, moment)? };
            Some((distance(point, centre), id)).filter(|&(distance, _)| distance <= radius)
        };
        nearest_first(ids.into_iter().filter_map(with_distance).collect())
    }

    fn grid(&self, kind: Option<&str>) -> Option<&Grid> {
        kind.map_or(Some(&self.all), |kind| self.by_kind.get(kind))
    }
}

fn nearest_first(mut found: Vec<(f64, EntityId)>) -> Vec<EntityId> {
    found.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    found.into_iter().map(|(_, id)| id).collect()
}
