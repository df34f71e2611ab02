//! Paths: A* over the cells, then pulled straight.

use pathfinding::prelude::astar;
use smallvec::SmallVec;

use super::cells::{Cell, Cells, SIDES, beside};
use super::{Grid, Spot};
use crate::budget::Budget;

/// The cells that one search may visit.
pub(crate) const MAX_SEARCHED: u32 = 1 << 16;
/// Their ratio is √2 to within 0.01%.
const STRAIGHT: u32 = 70;
const DIAGONAL: u32 = 99;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NoPath {
    Unreachable,
    /// There is one, but finding it would take more than [`MAX_SEARCHED`].
    TooFar,
    OutOfTime,
}

impl Grid {
    /// The places to go to in turn, of which the last is `to`. `searched` grows by the cells visited.
    pub(super) fn find_path(
        &mut self,
        from: Spot,
        to: Spot,
        budget: &mut dyn Budget,
        searched: &mut u32,
    ) -> Result<Vec<Spot>, NoPath> {
        if self.is_blocked(from) {
            let out = self.way_out(from, to).ok_or(NoPath::Unreachable)?;
            return Ok([vec![out], self.find_path(out, to, budget, searched)?].concat());
        }
        if self.is_clear(from, to) {
            return Ok(vec![to]);
        }
        if !self.joins(from, to) {
            return Err(NoPath::Unreachable);
        }
        let cells = shortest(&self.cells, self.cell(from), self.cell(to), budget, searched)?;
        let mut path = vec![from];
        for spot in turns(&cells).map(|cell| self.centre(cell)).chain([to]) {
            while matches!(path[..], [.., before, _] if self.is_clear(before, spot)) {
                path.pop();
            }
            path.push(spot);
        }
        path.remove(0);
        Ok(path)
    }
}

fn shortest(
    cells: &Cells,
    start: Cell,
    goal: Cell,
    budget: &mut dyn Budget,
    searched: &mut u32,
) -> Result<Vec<Cell>, NoPath> {
    let (mut visited, mut failure) = (0, None);
    let estimate = |cell: &Cell| {
        let (across, down) = (cell[0].abs_diff(goal[0]), cell[1].abs_diff(goal[1]));
        across.max(down) * STRAIGHT + across.min(down) * (DIAGONAL - STRAIGHT)
    };
    // The library has no way to give up, other than to take a cell for the goal.
    let is_over = |cell: &Cell| {
        visited += 1;
        if visited > MAX_SEARCHED {
            failure = Some(NoPath::TooFar);
        } else if budget.is_spent() {
            failure = Some(NoPath::OutOfTime);
        }
        *cell == goal || failure.is_some()
    };
    let found = astar(&start, |&cell| steps(cells, cell), estimate, is_over);
    *searched += visited;
    failure.map_or_else(|| found.map(|(path, _)| path).ok_or(NoPath::Unreachable), Err)
}

/// A diagonal step needs both cells beside it to be open.
fn steps(cells: &Cells, from: Cell) -> SmallVec<[(Cell, u32); 8]> {
    let mut steps = SmallVec::new();
    let is_open = SIDES.map(|side| cells.is_open(beside(from, side)));
    for side in (0..SIDES.len()).filter(|&side| is_open[side]) {
        let (straight, next_side) = (beside(from, SIDES[side]), (side + 1) % SIDES.len());
        steps.push((straight, STRAIGHT));
        let diagonal = beside(straight, SIDES[next_side]);
        if is_open[next_side] && cells.is_open(diagonal) {
            steps.push((diagonal, DIAGONAL));
        }
    }
    steps
}

/// The ends of a path, and the cells in which it changes direction.
fn turns(path: &[Cell]) -> impl Iterator<Item = Cell> {
    let is_turn = |three: &&[Cell]| beside(three[0], three[2]) != beside(three[1], three[1]);
    let between = path.windows(3).filter(is_turn).map(|three| &three[1]);
    path.first().into_iter().chain(between).chain(path.last()).copied()
}
