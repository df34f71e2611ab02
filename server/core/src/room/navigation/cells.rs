//! Which cells of a grid are obstacles, and reading that from rows of text.

use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

pub(super) const MAX_SIDE: usize = 4096;
pub(super) const MAX_CELLS: usize = 1 << 20;
const MAX_OBSTACLE_LETTERS: usize = 64;

/// A column and a row, which may lie outside the grid.
pub(super) type Cell = [i32; 2];

pub(super) const SIDES: [Cell; 4] = [[1, 0], [0, 1], [-1, 0], [0, -1]];

pub(super) fn beside(cell: Cell, step: Cell) -> Cell {
    [cell[0] + step[0], cell[1] + step[1]]
}

#[derive(Clone)]
pub(crate) struct Cells {
    pub(super) width: usize,
    pub(super) height: usize,
    /// One for each cell, row by row, and set for an obstacle.
    pub(super) bits: Vec<u8>,
}

impl Cells {
    /// Lines may end in any system's way.
    pub fn from_text(text: &str, obstacles: &str) -> Result<Self, String> {
        let rows = text.trim_end_matches(['\r', '\n']).lines().flat_map(|line| line.split('\r'));
        if rows.clone().nth(MAX_SIDE).is_some() {
            return Err(too_long());
        }
        Self::from_rows(&rows.collect::<Vec<_>>(), obstacles)
    }

    /// A cell is a letter as people see it, however many code points it has. What a short row lacks is
    /// open, since editors strip spaces from the ends of lines.
    pub fn from_rows(rows: &[&str], obstacles: &str) -> Result<Self, String> {
        let obstacles = Obstacles::new(obstacles)?;
        let mut rows: Vec<_> = rows.iter().map(|row| row.trim_end_matches(['\r', '\n'])).collect();
        if let Some(first) = rows.first_mut() {
            *first = first.trim_start_matches('\u{feff}');
        }
        while rows.pop_if(|row| row.is_empty()).is_some() {}
        if let Some(index) = rows.iter().position(|row| row.contains(['\r', '\n'])) {
            return Err(format!("row {} of `rows` has a line break in it", index + 1));
        }
        let width_of = |row: &&str| if row.is_ascii() { row.len() } else { row.graphemes(true).count() };
        let mut cells = Self::open(rows.iter().map(width_of).max().unwrap_or(0), rows.len())?;
        for (number, row) in rows.into_iter().enumerate() {
            let mut set = |(column, is_blocked)| cells.set(number * cells.width + column, is_blocked);
            if row.is_ascii() {
                row.bytes().map(|byte| obstacles.ascii[usize::from(byte)]).enumerate().for_each(&mut set);
            } else {
                row.graphemes(true).map(|letter| obstacles.has(letter)).enumerate().for_each(&mut set);
            }
        }
        Ok(cells)
    }

    pub(super) fn open(width: usize, height: usize) -> Result<Self, String> {
        if width == 0 || height == 0 {
            return Err("`rows` has no cells".into());
        }
        if width > MAX_SIDE || height > MAX_SIDE {
            return Err(too_long());
        }
        if width * height > MAX_CELLS {
            return Err(format!("`rows` may have {MAX_CELLS} cells at most, not {width} by {height}"));
        }
        Ok(Self { width, height, bits: vec![0; (width * height).div_ceil(8)] })
    }

    pub(super) fn index(&self, [column, row]: Cell) -> Option<usize> {
        let is_inside =
            column >= 0 && row >= 0 && (column as usize) < self.width && (row as usize) < self.height;
        if is_inside { Some(row as usize * self.width + column as usize) } else { None }
    }

    /// Nothing outside the grid is.
    pub(super) fn is_open(&self, cell: Cell) -> bool {
        matches!(self.index(cell), Some(index) if self.bits[index / 8] & (1 << (index % 8)) == 0)
    }

    pub(super) fn set(&mut self, index: usize, is_blocked: bool) {
        let (byte, bit) = (&mut self.bits[index / 8], 1 << (index % 8));
        *byte = if is_blocked { *byte | bit } else { *byte & !bit };
    }

    /// Row by row.
    pub(super) fn all(&self) -> impl Iterator<Item = Cell> + use<> {
        let width = self.width as i32;
        (0..self.height as i32).flat_map(move |row| (0..width).map(move |column| [column, row]))
    }

    pub(super) fn rows(&self) -> impl Iterator<Item = String> {
        let letter = |cell| if self.is_open(cell) { '.' } else { '#' };
        (0..self.height as i32).map(move |row| (0..self.width as i32).map(|x| letter([x, row])).collect())
    }
}

fn too_long() -> String {
    format!("`rows` may have {MAX_SIDE} rows and {MAX_SIDE} columns at most")
}

/// The letters that stand for an obstacle.
struct Obstacles {
    ascii: [bool; 128],
    others: Vec<String>,
}

impl Obstacles {
    fn new(letters: &str) -> Result<Self, String> {
        if letters.graphemes(true).nth(MAX_OBSTACLE_LETTERS).is_some() {
            return Err(format!("`obstacles` may have {MAX_OBSTACLE_LETTERS} letters at most"));
        }
        let mut obstacles = Self { ascii: [false; 128], others: Vec::new() };
        for letter in letters.graphemes(true).map(plain) {
            match letter.as_bytes() {
                &[byte] => obstacles.ascii[usize::from(byte)] = true,
                _ => obstacles.others.push(letter),
            }
        }
        Ok(obstacles)
    }

    fn has(&self, letter: &str) -> bool {
        match letter.as_bytes() {
            &[byte] => self.ascii[usize::from(byte)],
            _ => !self.others.is_empty() && self.others.contains(&plain(letter)),
        }
    }
}

/// One spelling for letters that look the same: accents composed, and no request for an emoji's style.
fn plain(letter: &str) -> String {
    letter.nfc().filter(|code| !matches!(code, '\u{fe0e}' | '\u{fe0f}')).collect()
}
