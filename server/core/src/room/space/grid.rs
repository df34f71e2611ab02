//! Points in Z-order, where each cell of a grid of any power-of-two size is one run of keys.
//!
//! A search picks the cell size that suits its radius, so nothing is tuned to a game's units, and
//! a move takes logarithmic time however the points are spread.

use std::collections::BTreeMap;

use super::{Point, distance};
use crate::id::EntityId;

/// Of each coordinate, so that three fit in a key.
const BITS: u32 = 42;
/// The smallest cells are 1/2048 wide, which makes the grid span ±2³⁰: more than any position.
const CELLS_PER_UNIT: f64 = 2048.0;
const MIDDLE: i64 = 1 << (BITS - 1);

#[derive(Clone, Default)]
pub(super) struct Grid {
    points: BTreeMap<(u128, EntityId), Point>,
    /// How many have a `z`. While none has, a search looks at one layer of cells.
    raised: usize,
}

impl Grid {
    pub fn is_empty(&self) -> bool {
        self.points.is_empty()
    }

    pub fn insert(&mut self, id: EntityId, point: Point) {
        self.points.insert((key(point.map(cell)), id), point);
        self.raised += usize::from(point[2] != 0.0);
    }

    /// `point` is as it was inserted.
    pub fn remove(&mut self, id: EntityId, point: Point) {
        if self.points.remove(&(key(point.map(cell)), id)).is_some() {
            self.raised -= usize::from(point[2] != 0.0);
        }
    }

    /// Looks at 4 cells along each axis at most, and as a rule at 3.
    pub fn within(&self, centre: Point, radius: f64, mut visit: impl FnMut(EntityId, f64)) {
        if self.is_empty() || radius.is_nan() || radius < 0.0 {
            return;
        }
        // The margin is for rounding, here and in `distance`.
        let reach = radius * (1.0 + 1e-9) + 1.0 / CELLS_PER_UNIT;
        let level = ((reach * CELLS_PER_UNIT * 1.5) as u64).max(1).ilog2().min(BITS);
        let [xs, ys, mut zs] =
            centre.map(|middle| cell(middle - reach) >> level..=cell(middle + reach) >> level);
        if self.raised == 0 {
            zs = cell(0.0) >> level..=cell(0.0) >> level;
        }
        for z in zs {
            for y in ys.clone() {
                let row = key([0, y << level, z << level]);
                for x in xs.clone() {
                    let first = row | spread(x << level);
                    let end = first + (1 << (3 * level));
                    let run =
                        self.points.range((first, EntityId(0))..).take_while(|((key, _), _)| *key < end);
                    for (&(_, id), &point) in run {
                        let distance = distance(point, centre);
                        if distance <= radius {
                            visit(id, distance);
                        }
                    }
                }
            }
        }
    }
}

/// The smallest cell that a coordinate is in, or the nearest to it.
fn cell(coordinate: f64) -> u64 {
    (((coordinate * CELLS_PER_UNIT).floor() as i64).clamp(-MIDDLE, MIDDLE - 1) + MIDDLE) as u64
}

fn key([x, y, z]: [u64; 3]) -> u128 {
    spread(x) | spread(y) << 1 | spread(z) << 2
}

/// Puts two zeros after each of a cell's bits.
fn spread(cell: u64) -> u128 {
    const HALF: u32 = BITS / 2;
    let half = |bits: u64| {
        let steps = [
            (32, 0x001f_0000_0000_ffff),
            (16, 0x001f_0000_ff00_00ff),
            (8, 0x100f_00f0_0f00_f00f),
            (4, 0x10c3_0c30_c30c_30c3),
            (2, 0x1249_2492_4924_9249),
        ];
        u128::from(steps.into_iter().fold(bits, |bits, (shift, mask)| (bits | bits << shift) & mask))
    };
    half(cell & ((1 << HALF) - 1)) | half(cell >> HALF) << (3 * HALF)
}
