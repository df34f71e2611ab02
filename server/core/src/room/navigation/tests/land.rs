//! A seeded grid, and the slow and plain answers to questions about it.

use std::collections::btree_map::{BTreeMap, Entry};

use rand::rngs::ChaCha12Rng;
use rand::{RngExt, SeedableRng};

use crate::room::navigation::cells::Cell;
use crate::room::navigation::{Cells, Grid, Navigation, Spot};

pub struct Land {
    pub rng: ChaCha12Rng,
    pub navigation: Navigation,
    rows: Vec<Vec<bool>>,
    pub size: f64,
    pub origin: Spot,
}

impl Land {
    pub fn new(seed: u64) -> Self {
        let mut rng = ChaCha12Rng::seed_from_u64(seed);
        let (width, height) = (rng.random_range(1..12), rng.random_range(1..12));
        let rock = rng.random_range(0.05..0.45);
        let rows: Vec<Vec<_>> =
            (0..height).map(|_| (0..width).map(|_| rng.random_bool(rock)).collect()).collect();
        let line =
            |row: &Vec<bool>| row.iter().map(|&rock| if rock { '#' } else { '.' }).chain(['\n']).collect();
        let text = rows.iter().map(line).collect::<Vec<String>>().concat();
        let size = [1.0, 32.0, 0.1, 0.001, 7e5][seed as usize % 5];
        let origin = Spot([[0.0, 0.0], [-3.0, -1000.0], [123.456, -0.7]][seed as usize % 3]) * size;
        let mut navigation = Navigation::default();
        navigation.set_grid(Some(Grid::new(Cells::from_text(&text, "#").unwrap(), size, origin).unwrap()));
        Self { rng, navigation, rows, size, origin }
    }

    /// In eighths of a cell, so that many lines go right through corners.
    pub fn eighths(&mut self, parts: &[i32]) -> [i32; 2] {
        [self.rows[0].len(), self.rows.len()].map(|cells| {
            self.rng.random_range(0..cells as i32) * 8 + parts[self.rng.random_range(0..parts.len())]
        })
    }

    pub fn at(&self, eighths: [i32; 2]) -> Spot {
        self.origin + Spot(eighths.map(f64::from)) * (self.size / 8.0)
    }

    /// Often on an edge or a corner, and at times outside the grid.
    pub fn anywhere(&mut self) -> Spot {
        let eighths = self.eighths(&[-4, 0, 0, 0, 1, 4, 4, 7, 8]);
        self.at(eighths)
    }

    pub fn cell(&self, spot: Spot) -> Cell {
        (spot - self.origin).0.map(|axis| (axis / self.size).floor() as i32)
    }

    pub fn is_open(&self, [x, y]: Cell) -> bool {
        self.rows.get(y as usize).and_then(|row| row.get(x as usize)) == Some(&false)
    }

    pub fn cells(&self) -> impl Iterator<Item = Cell> {
        (0..self.rows.len() as i32).flat_map(|y| (0..self.rows[0].len() as i32).map(move |x| [x, y]))
    }

    pub fn toggle_a_cell(&mut self) {
        let [x, y] = self.eighths(&[4]);
        let cell = &mut self.rows[y as usize / 8][x as usize / 8];
        *cell = !*cell;
        let is_blocked = *cell;
        self.navigation.set_blocked(self.at([x, y]), is_blocked).unwrap();
    }

    /// In whole numbers, against the closed square of every obstacle.
    pub fn sees(&self, a: [i32; 2], b: [i32; 2]) -> bool {
        self.cells().filter(|&cell| !self.is_open(cell)).all(|cell| {
            let low = cell.map(|axis| axis * 8);
            let is_apart =
                |axis: usize| a[axis].max(b[axis]) < low[axis] || a[axis].min(b[axis]) > low[axis] + 8;
            let sides = [[0, 0], [0, 8], [8, 0], [8, 8]]
                .map(|[x, y]| (b[0] - a[0]) * (low[1] + y - a[1]) - (b[1] - a[1]) * (low[0] + x - a[0]));
            is_apart(0)
                || is_apart(1)
                || sides.iter().all(|&side| side > 0)
                || sides.iter().all(|&side| side < 0)
        })
    }

    /// In cells, from centre to centre, through those that `may_use` allows.
    pub fn shortest(&self, from: Cell, to: Cell, may_use: impl Fn(Cell) -> bool) -> Option<f64> {
        let is_open = |cell| self.is_open(cell) && may_use(cell);
        let (mut best, mut queue) = (BTreeMap::new(), std::collections::VecDeque::from([(from, 0.0)]));
        while let Some(([x, y], length)) = queue.pop_front() {
            match best.entry([x, y]) {
                Entry::Occupied(known) if *known.get() <= length + 1e-9 => continue,
                entry => *entry.or_default() = length,
            }
            for (across, down) in (-1..=1).flat_map(|across| (-1..=1).map(move |down| (across, down))) {
                if [[x + across, y + down], [x + across, y], [x, y + down]].into_iter().all(is_open) {
                    let step = f64::from(across * across + down * down).sqrt();
                    queue.push_back(([x + across, y + down], length + step));
                }
            }
        }
        best.get(&to).copied().filter(|_| is_open(to))
    }

    pub fn is_joined(&self, a: Spot, b: Spot) -> bool {
        self.shortest(self.cell(a), self.cell(b), |_| true).is_some()
    }
}
