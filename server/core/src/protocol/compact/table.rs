//! Sorting a patch's pieces into tables, and writing those.

use std::iter::{repeat, successors};
use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::row::{Cell, Layout, Row, number_of};
use super::{MAX_EXPONENT, SINGLE_TYPE, VALUE_TYPE};
use crate::protocol::Piece;
use crate::protocol::write::write_text;

/// A row looks for its table among this many of the latest, which keeps the work linear.
const SEARCHED_TABLES: usize = 16;
const UNITS: [f64; MAX_EXPONENT as usize + 1] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9];
/// More than a row of a position takes.
const USUAL_ROW_BYTES: usize = 12;
/// More than the kinds and owners of a few newcomers take.
const USUAL_VALUE_BYTES: usize = 64;

/// The two places that tables are written to.
#[derive(Default)]
pub(super) struct Output {
    pub tables: Vec<u8>,
    pub values: Vec<u8>,
    pub value_count: usize,
}

struct Table<'a> {
    layout: &'a Layout,
    /// For each column, the greatest that its differences allow.
    exponents: SmallVec<[u8; 16]>,
    rows: u64,
    /// The indices of its first and last lines.
    first: usize,
    last: usize,
}

/// A row with its place in a table.
struct Line<'a> {
    id: u64,
    row: &'a Row,
    /// The index of the table's next line, or 0 for none.
    next: usize,
    /// The index of its first difference.
    differences: usize,
}

/// Both lists are in the order of ids.
pub(super) fn tabulate(pieces: &[Arc<Piece>], previous: &[Arc<Piece>]) -> Output {
    let mut tables = SmallVec::<[Table; 4]>::new();
    let (mut lines, mut differences) = (Vec::<Line>::with_capacity(pieces.len()), Vec::new());
    let mut previous = previous.iter().peekable();
    for (index, piece) in pieces.iter().enumerate() {
        let row = piece.row();
        lines.push(Line { id: piece.id().0, row, next: 0, differences: differences.len() });
        let oldest = tables.len().saturating_sub(SEARCHED_TABLES);
        let table = match tables[oldest..].iter().position(|table| *table.layout == row.layout) {
            Some(place) => {
                let table = &mut tables[oldest + place];
                lines[table.last].next = index;
                (table.last, table.rows) = (index, table.rows + 1);
                table
            }
            None => {
                let (place, exponents) = (tables.len(), smallvec![MAX_EXPONENT; row.cells.len()]);
                tables.push(Table { layout: &row.layout, exponents, rows: 1, first: index, last: index });
                &mut tables[place]
            }
        };
        if row.has_decimals {
            while previous.next_if(|old| old.id() < piece.id()).is_some() {}
            let old = previous.next_if(|old| old.id() == piece.id()).map(|old| old.row());
            differences.reserve(2 * (pieces.len() - index));
            table.subtract(row, old, &mut differences);
        }
    }
    let mut output =
        Output { tables: Vec::with_capacity(USUAL_ROW_BYTES * (pieces.len() + 1)), ..Output::default() };
    tables.iter().for_each(|table| table.write(&lines, &differences, &mut output));
    output
}

impl Table<'_> {
    /// Adds the differences of the row's decimal cells from what the previous patch had of its entity.
    fn subtract(&mut self, row: &Row, old: Option<&Row>, differences: &mut Vec<i64>) {
        match old.filter(|old| old.has_decimals) {
            None => self.subtract_cells(row, repeat(None), differences),
            Some(old) if old.layout == row.layout => {
                self.subtract_cells(row, old.cells.iter().copied().map(Some), differences)
            }
            Some(old) => {
                let mut old = old.named_cells().peekable();
                let namesakes = row.named_cells().map(|(name, _)| {
                    while old.next_if(|&(other, _)| other < name).is_some() {}
                    old.next_if(|&(other, _)| other == name).map(|(_, cell)| cell)
                });
                self.subtract_cells(row, namesakes, differences);
            }
        }
    }

    /// `old` has what the previous patch had in each column. Anything but a decimal counts as 0.
    fn subtract_cells(
        &mut self,
        row: &Row,
        old: impl Iterator<Item = Option<Cell>>,
        differences: &mut Vec<i64>,
    ) {
        for ((&cell, exponent), old) in row.cells.iter().zip(self.exponents.iter_mut()).zip(old) {
            let Cell::Decimal { millionths, zeros } = cell else { continue };
            let (old_millionths, old_zeros) = match old {
                Some(Cell::Decimal { millionths, zeros }) => (millionths, zeros),
                _ => (0, MAX_EXPONENT),
            };
            *exponent = zeros.min(old_zeros).min(*exponent);
            differences.push(millionths - old_millionths);
        }
    }

    fn write(&self, lines: &[Line], differences: &[i64], output: &mut Output) {
        let (exponents, first) = (self.exponents.as_slice(), &lines[self.first]);
        output.varint(self.rows);
        output.varint(if *self.layout == Layout::Removed { 0 } else { exponents.len() as u64 + 1 });
        for ((name, cell), &exponent) in first.row.named_cells().zip(exponents) {
            let cell_type = match cell {
                Cell::Decimal { .. } => exponent,
                Cell::Single(_) => SINGLE_TYPE,
                Cell::Value => VALUE_TYPE,
            };
            let number = number_of(name);
            output.tables.push(number << 4 | cell_type);
            if number == 0 {
                write_text(&mut output.values, name);
                output.value_count += 1;
            }
        }
        let mut last_id = 0;
        for line in successors(Some(first), |line| (line.next != 0).then(|| &lines[line.next])) {
            output.varint(line.id - last_id);
            last_id = line.id;
            let mut differences = differences[line.differences..].iter().copied();
            for (cell, &exponent) in line.row.cells.iter().zip(exponents) {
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
            if !line.row.values.is_empty() {
                output.values.reserve(line.row.values.len().max(USUAL_VALUE_BYTES));
                output.values.extend_from_slice(&line.row.values);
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
