//! Which open cells are joined, so that a place that cannot be reached costs no search.

use super::cells::{Cell, Cells, SIDES, beside};

/// The eight neighbours in order, so that each touches the next by a side.
const RING: [Cell; 8] = [[1, 0], [1, 1], [0, 1], [-1, 1], [-1, 0], [-1, -1], [0, -1], [1, -1]];

/// A label for each cell, and 0 for an obstacle. Only whether two are equal may reach a result, since
/// the labels themselves depend on when they were worked out.
#[derive(Clone)]
pub(super) struct Regions {
    labels: Vec<u32>,
}

impl Regions {
    /// Paths cut no corners, so cells are joined through their sides alone.
    pub fn of(cells: &Cells) -> Self {
        let (mut labels, mut last, mut edge) = (vec![0; cells.width * cells.height], 0, Vec::new());
        for seed in cells.all() {
            let mut claim = |cell, label, edge: &mut Vec<Cell>| {
                if let Some(index) = cells.index(cell).filter(|&index| labels[index] == 0)
                    && cells.is_open(cell)
                {
                    labels[index] = label;
                    edge.push(cell);
                }
            };
            last += 1;
            claim(seed, last, &mut edge);
            while let Some(cell) = edge.pop() {
                SIDES.iter().for_each(|&side| claim(beside(cell, side), last, &mut edge));
            }
        }
        Self { labels }
    }

    pub fn join(&self, cells: &Cells, a: Cell, b: Cell) -> bool {
        let label = self.label(cells, a);
        label != 0 && label == self.label(cells, b)
    }

    /// Follows a change to one cell. Gives nothing if that may have split or merged regions.
    pub fn after_change(mut self, cells: &Cells, cell: Cell) -> Option<Self> {
        let label = if cells.is_open(cell) {
            let around = SIDES.iter().map(|&side| self.label(cells, beside(cell, side)));
            let mut around = around.filter(|&label| label != 0);
            around.next().filter(|&first| around.all(|label| label == first))?
        } else {
            let is_open = RING.map(|step| cells.is_open(beside(cell, step)));
            let stretches = (0..RING.len()).filter(|&at| is_open[at] && !is_open[(at + 1) % RING.len()]);
            (stretches.count() <= 1).then_some(0)?
        };
        self.labels[cells.index(cell)?] = label;
        Some(self)
    }

    fn label(&self, cells: &Cells, cell: Cell) -> u32 {
        cells.index(cell).map_or(0, |index| self.labels[index])
    }
}
