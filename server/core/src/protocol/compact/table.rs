//! Sorting a patch's pieces into tables, and writing those.

use std::iter::repeat;
use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::row::{Cell, Layout, Row};
use super::{MAX_EXPONENT, SHORT_NAMES, SINGLE_TYPE, VALUE_TYPE};
use crate::protocol::Piece;
use crate::protocol::write::write_text;

/// A row looks for its table among this many of the latest, which keeps the work linear.
const SEARCHED_TABLES: usize = 16;
const UNITS: [f64; MAX_EXPONENT as usize + 1] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9];
/// More than a row of a position takes.
const USUAL_ROW_BYTES: usize = 12;

/// The two places that tables are written to.
#[derive(Default)]
pub(super) struct Output {
    pub tables: Vec<u8>,
    pub values: Vec<u8>,
    pub value_count: usize,
}

struct Table<'a> {
    first: &'a Row,
    /// For each column, the greatest that its differences allow.
    exponents: SmallVec<[u8; 16]>,
    rows: Vec<(u64, &'a Row)>,
    /// Of the decimal cells, row by row.
    differences: Vec<i64>,
}

/// Both lists are in the order of ids.
pub(super) fn tabulate(pieces: &[Arc<Piece>], previous: &[Arc<Piece>]) -> Output {
    let mut tables = SmallVec::<[Table; 4]>::new();
    let mut previous = previous.iter().peekable();
    for (index, piece) in pieces.iter().enumerate() {
        while previous.next_if(|old| old.id() < piece.id()).is_some() {}
        let old = previous.next_if(|old| old.id() == piece.id()).map(|old| old.row());
        let row = piece.row();
        match tables.iter_mut().rev().take(SEARCHED_TABLES).find(|table| table.first.layout == row.layout) {
            Some(table) => table.add(piece.id().0, row, old),
            None => {
                // Most rows go to one of the first two, as a newcomer's may be the very first.
                let mut table = Table::new(row, if tables.len() < 2 { pieces.len() - index } else { 4 });
                table.add(piece.id().0, row, old);
                tables.push(table);
            }
        }
    }
    let mut output =
        Output { tables: Vec::with_capacity(USUAL_ROW_BYTES * pieces.len()), ..Output::default() };
    tables.iter().for_each(|table| table.write(&mut output));
    output
}

impl<'a> Table<'a> {
    fn new(first: &'a Row, expected_rows: usize) -> Self {
        Self {
            first,
            exponents: smallvec![MAX_EXPONENT; first.cells.len()],
            rows: Vec::with_capacity(expected_rows),
            differences: Vec::with_capacity(first.cells.len().min(4) * expected_rows),
        }
    }

    fn add(&mut self, id: u64, row: &'a Row, old: Option<&Row>) {
        self.rows.push((id, row));
        match old {
            None => self.subtract(row, repeat(None)),
            Some(old) if old.layout == row.layout => self.subtract(row, old.cells.iter().copied().map(Some)),
            Some(old) => {
                let mut old = old.named_cells().peekable();
                let namesakes = row.named_cells().map(|(name, _)| {
                    while old.next_if(|&(other, _)| other < name).is_some() {}
                    old.next_if(|&(other, _)| other == name).map(|(_, cell)| cell)
                });
                self.subtract(row, namesakes);
            }
        }
    }

    /// `old` has what the previous patch had in each column. Anything but a decimal counts as 0.
    fn subtract(&mut self, row: &Row, old: impl Iterator<Item = Option<Cell>>) {
        for ((&cell, exponent), old) in row.cells.iter().zip(self.exponents.iter_mut()).zip(old) {
            let Cell::Decimal { millionths, zeros } = cell else { continue };
            let (old_millionths, old_zeros) = match old {
                Some(Cell::Decimal { millionths, zeros }) => (millionths, zeros),
                _ => (0, MAX_EXPONENT),
            };
            *exponent = zeros.min(old_zeros).min(*exponent);
            self.differences.push(millionths - old_millionths);
        }
    }

    fn write(&self, output: &mut Output) {
        let exponents = self.exponents.as_slice();
        output.varint(self.rows.len() as u64);
        output.varint(if self.first.layout == Layout::Removed { 0 } else { exponents.len() as u64 + 1 });
        for ((name, cell), &exponent) in self.first.named_cells().zip(exponents) {
            let short_name = SHORT_NAMES.iter().position(|short| short.as_bytes() == name);
            let short_name = short_name.map_or(0, |index| index as u8 + 1);
            let cell_type = match cell {
                Cell::Decimal { .. } => exponent,
                Cell::Single(_) => SINGLE_TYPE,
                Cell::Value => VALUE_TYPE,
            };
            output.tables.push(short_name << 4 | cell_type);
            if short_name == 0 {
                write_text(&mut output.values, name);
                output.value_count += 1;
            }
        }
        let (mut last_id, mut differences) = (0, self.differences.iter().copied());
        for &(id, row) in &self.rows {
            output.varint(id - last_id);
            last_id = id;
            for (cell, &exponent) in row.cells.iter().zip(exponents) {
                match cell {
                    Cell::Decimal { .. } => {
                        // Exact, as it is a multiple of the unit, and quicker than dividing integers.
                        let difference = differences.next().unwrap_or_default() as f64;
                        let steps = (difference / UNITS[usize::from(exponent)]) as i64;
                        output.varint((steps << 1 ^ steps >> 63) as u64);
                    }
                    Cell::Single(number) => output.tables.extend_from_slice(&number.to_be_bytes()),
                    Cell::Value => output.value_count += 1,
                }
            }
            if !row.values.is_empty() {
                output.values.extend_from_slice(&row.values);
            }
        }
    }
}

impl Output {
    fn varint(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.tables.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.tables.push(number as u8);
    }
}
