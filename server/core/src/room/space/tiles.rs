//! Points in tiles of one width, for the many searches of about that radius that a view radius brings.
//!
//! A search reads a few plain arrays, and a move within a tile is one write.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use hashlink::DefaultHashBuilder;

use super::{Point, distance, squared_distance};
use crate::id::EntityId;

/// The least and greatest radius that tiles suit, in their widths.
const RADII: (f64, f64) = (0.25, 2.0);

type Tile = (i64, i64, i64);

#[derive(Clone)]
pub(super) struct Tiles {
    pub width: f64,
    /// None is empty. A point's *slot* is its index here.
    tiles: HashMap<Tile, Vec<(EntityId, Point)>, DefaultHashBuilder>,
    /// How many points have a `z`. While none has, a search looks at one layer of tiles.
    raised: usize,
}

impl Tiles {
    pub fn new(width: f64) -> Self {
        Self { width, tiles: HashMap::default(), raised: 0 }
    }

    pub fn suit(&self, radius: f64) -> bool {
        (self.width * RADII.0..=self.width * RADII.1).contains(&radius)
    }

    /// Gives its slot.
    pub fn insert(&mut self, id: EntityId, point: Point) -> usize {
        self.raised += usize::from(point[2] != 0.0);
        let points = self.tiles.entry(self.tile(point)).or_default();
        points.push((id, point));
        points.len() - 1
    }

    /// Gives the entity that takes over the slot.
    pub fn remove(&mut self, slot: usize, point: Point) -> Option<EntityId> {
        self.raised -= usize::from(point[2] != 0.0);
        let tile = self.tile(point);
        let points = self.tiles.get_mut(&tile)?;
        points.swap_remove(slot);
        let heir = points.get(slot).map(|&(id, _)| id);
        if points.is_empty() {
            self.tiles.remove(&tile);
        } else if points.len() < points.capacity() / 4 {
            points.shrink_to(points.len() * 2);
        }
        heir
    }

    /// Moves a point if it can keep its slot, and gives whether it could.
    pub fn nudge(&mut self, slot: usize, from: Point, to: Point) -> bool {
        let stays = |axis: usize| from[axis] == to[axis] || self.index(from[axis]) == self.index(to[axis]);
        if !(0..3).all(stays) {
            return false;
        }
        let Some(points) = self.tiles.get_mut(&self.tile(from)) else { return false };
        points[slot].1 = to;
        self.raised = self.raised + usize::from(to[2] != 0.0) - usize::from(from[2] != 0.0);
        true
    }

    /// Only for a greatest distance that they [`suit`](Self::suit).
    pub fn at(&self, centre: Point, distances: RangeInclusive<f64>, mut visit: impl FnMut(EntityId, f64)) {
        // The margins are for rounding.
        let (hole, reach) = (distances.start().max(0.0) * (1.0 - 1e-9), distances.end() * (1.0 + 1e-9));
        let (least, most) = (hole * hole, reach * reach);
        let span = |middle: f64| self.index(middle - reach)..=self.index(middle + reach);
        let (xs, ys) = (span(centre[0]), span(centre[1]));
        for z in if self.raised == 0 { 0..=0 } else { span(centre[2]) } {
            for y in ys.clone() {
                for points in xs.clone().filter_map(|x| self.tiles.get(&(x, y, z))) {
                    for run in points.chunks(u64::BITS as usize) {
                        // A bit for each point, since a branch for each would be guessed wrong too often.
                        let mut hits = run.iter().rev().fold(0_u64, |hits, &(_, point)| {
                            let square = squared_distance(point, centre);
                            hits << 1 | u64::from((square >= least) & (square <= most))
                        });
                        while hits != 0 {
                            let (id, point) = run[hits.trailing_zeros() as usize];
                            let distance = distance(point, centre);
                            if distances.contains(&distance) {
                                visit(id, distance);
                            }
                            hits &= hits - 1;
                        }
                    }
                }
            }
        }
    }

    fn tile(&self, point: Point) -> Tile {
        point.map(|coordinate| self.index(coordinate)).into()
    }

    fn index(&self, coordinate: f64) -> i64 {
        // Rounded down, without the call that `floor` is on a plain x86-64.
        let widths = coordinate / self.width;
        (widths as i64).saturating_sub(i64::from((widths as i64) as f64 > widths))
    }
}
