//! The cells laid out in the world: what is blocked, which lines are clear, and moves among obstacles.

use super::Spot;
use super::cells::{Cell, Cells};
use super::regions::Regions;
use crate::room::space::MAX_COORDINATE;

const MIN_CELL_SIZE: f64 = 1e-3;
/// In cells. It keeps the rounding of coordinates well under [`GRAZE`].
const MAX_ORIGIN: f64 = 1e8;
/// In cells: a line that passes a corner this closely touches it.
const GRAZE: f64 = 1e-6;
/// In cells: how far short of an obstacle a move stops.
const SKIN: f64 = 1.0 / 64.0;

/// A cell has its edges of lower `x` and `y`, and not the other two.
#[derive(Clone)]
pub(crate) struct Grid {
    pub(super) cells: Cells,
    pub(super) cell_size: f64,
    pub(super) origin: Spot,
    /// Counts the changes to cells, for routes to tell that they may be out of date.
    pub(super) revision: u64,
    regions: Option<Regions>,
}

impl Grid {
    pub fn new(cells: Cells, cell_size: f64, origin: Spot) -> Result<Self, String> {
        if !(MIN_CELL_SIZE..).contains(&cell_size) {
            return Err(format!("`cell_size` must be {MIN_CELL_SIZE} or more"));
        }
        if !origin.0.iter().all(|axis| axis.abs() <= MAX_ORIGIN * cell_size) {
            return Err(format!("`origin` must be within {MAX_ORIGIN} cells of 0"));
        }
        let end = origin + Spot([cells.width as f64, cells.height as f64]) * cell_size;
        if origin != origin.in_world() || end != end.in_world() {
            return Err(format!("`cell_size` and `origin` must keep the grid within ±{MAX_COORDINATE}"));
        }
        Ok(Self { cells, cell_size, origin, revision: 0, regions: None })
    }

    pub fn is_blocked(&self, spot: Spot) -> bool {
        !self.cells.is_open(self.cell(spot))
    }

    pub fn set_blocked(&mut self, spot: Spot, is_blocked: bool) -> Result<(), String> {
        let cell = self.cell(spot);
        let index = self.cells.index(cell).ok_or("`position` is outside the grid")?;
        if self.is_blocked(spot) != is_blocked {
            self.cells.set(index, is_blocked);
            self.revision = self.revision.wrapping_add(1);
            self.regions = self.regions.take().and_then(|regions| regions.after_change(&self.cells, cell));
        }
        Ok(())
    }

    /// Whether the line touches no obstacle, not even at a corner. It is the same from either end.
    pub fn is_clear(&self, a: Spot, b: Spot) -> bool {
        if self.is_blocked(a) || self.is_blocked(b) {
            return false;
        }
        let (a, b) = (self.in_cells(a), self.in_cells(b));
        // Sweeping along the longer axis keeps the slope, and so its rounding, small.
        let along = usize::from((b[1] - a[1]).abs() > (b[0] - a[0]).abs());
        let (a, b) = if a[along] <= b[along] { (a, b) } else { (b, a) };
        let ((start, end), (first, last)) = ((a[along], b[along]), (a[1 - along], b[1 - along]));
        let slope = if start < end { (last - first) / (end - start) } else { 0.0 };
        // Both ends are in the grid, where casting rounds down.
        let (lowest, highest) = (first.min(last) as i32, first.max(last) as i32);
        (start as i32..=end as i32).all(|strip| {
            let enters = first + (f64::from(strip).max(start) - start) * slope;
            let leaves = first + (f64::from(strip + 1).min(end) - start) * slope;
            let low = ((enters.min(leaves) - GRAZE) as i32).max(lowest);
            let high = ((enters.max(leaves) + GRAZE) as i32).min(highest);
            (low..=high)
                .all(|across| self.cells.is_open(if along == 0 { [strip, across] } else { [across, strip] }))
        })
    }

    /// Whether any path leads from one to the other.
    pub(super) fn joins(&mut self, a: Spot, b: Spot) -> bool {
        let (a, b) = (self.cell(a), self.cell(b));
        self.regions.get_or_insert_with(|| Regions::of(&self.cells)).join(&self.cells, a, b)
    }

    /// Where a move from an open place ends. It crosses one edge of a cell at a time, and an obstacle
    /// stops it on that axis alone.
    pub(super) fn slide(&self, from: Spot, mut to: Spot) -> Spot {
        let (start, end) = (self.in_cells(from), self.in_cells(to));
        let (mut cell, mut last) = (self.cell(from), self.cell(to));
        while cell != last {
            let crossing = |axis: usize| {
                let edge = cell[axis] + i32::from(last[axis] > cell[axis]);
                (f64::from(edge) - start[axis]) / (end[axis] - start[axis])
            };
            let axis = usize::from(cell[0] == last[0] || (cell[1] != last[1] && crossing(1) < crossing(0)));
            let (mut next, is_rising) = (cell, last[axis] > cell[axis]);
            next[axis] += if is_rising { 1 } else { -1 };
            if self.cells.is_open(next) {
                cell = next;
                continue;
            }
            let (stop, began) = (self.nearest_in(cell, to).0[axis], from.0[axis]);
            to.0[axis] = if is_rising { stop.max(began) } else { stop.min(began) };
            last[axis] = cell[axis];
        }
        to
    }

    /// The nearest open place; of several as near, that nearest to `aim`.
    pub(super) fn way_out(&self, from: Spot, aim: Spot) -> Option<Spot> {
        let (width, height) = (self.cells.width as i32, self.cells.height as i32);
        let [column, row] = self.cell(from);
        let [column, row] = [column.clamp(0, width - 1), row.clamp(0, height - 1)];
        let mut best: Option<((f64, f64), Spot)> = None;
        for ring in 0..width.max(height) {
            if best.is_some_and(|((distance, _), _)| distance < f64::from(ring - 1) * self.cell_size) {
                break;
            }
            let sides = [column - ring, column + ring].into_iter().filter(|x| (0..width).contains(x));
            let ends = [row - ring, row + ring].into_iter().filter(|y| (0..height).contains(y));
            let span = |middle: i32, size: i32| (middle - ring).max(0)..=(middle + ring).min(size - 1);
            let sides = sides.flat_map(|x| span(row, height).map(move |y| [x, y]));
            let ends = ends.flat_map(|y| span(column, width).map(move |x| [x, y]));
            for cell in sides.chain(ends).filter(|&cell| self.cells.is_open(cell)) {
                let spot = self.nearest_in(cell, from);
                let rank = (from.distance(spot), aim.distance(spot));
                if best.is_none_or(|(best, _)| rank < best) {
                    best = Some((rank, spot));
                }
            }
        }
        best.map(|(_, spot)| spot)
    }

    pub(super) fn cell(&self, spot: Spot) -> Cell {
        let [x, y] = self.in_cells(spot);
        [x.floor() as i32, y.floor() as i32]
    }

    pub(super) fn centre(&self, cell: Cell) -> Spot {
        self.place(cell, 0.5)
    }

    fn nearest_in(&self, cell: Cell, to: Spot) -> Spot {
        let (low, high) = (self.place(cell, SKIN), self.place(cell, 1.0 - SKIN));
        Spot([0, 1].map(|axis| to.0[axis].clamp(low.0[axis], high.0[axis])))
    }

    fn place(&self, [column, row]: Cell, share: f64) -> Spot {
        self.origin + Spot([f64::from(column) + share, f64::from(row) + share]) * self.cell_size
    }

    fn in_cells(&self, spot: Spot) -> [f64; 2] {
        let Spot([x, y]) = spot - self.origin;
        [x / self.cell_size, y / self.cell_size]
    }
}
