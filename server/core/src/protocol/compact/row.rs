//! An entity's patch, sorted into the kinds of cell that a table has.
//!
//! A row is read for every member who sees its entity, so a usual one lies flat, with no pointer to follow.

use smallvec::SmallVec;

use super::{MAX_EXPONENT, MAX_MILLIONTHS, MILLION};
use crate::protocol::write::write_msgpack;
use crate::value::Value;

const FLAT_CELLS: usize = 4;
const FLAT_LAYOUT_BYTES: usize = 24;
/// A layout's marks are from this up. UTF-8 never has such bytes, so they also end a name.
const FIRST_MARK: u8 = 0xfc;

#[derive(Debug)]
pub(in crate::protocol) struct Row {
    pub(super) layout: Layout,
    /// In the order of their names.
    pub(super) cells: SmallVec<[Cell; FLAT_CELLS]>,
    /// Those of the value cells, as MessagePack, one after another.
    pub(super) values: Box<[u8]>,
}

/// Each cell's name, and a mark for its kind. Equal for rows that can share a table.
#[derive(Debug, PartialEq)]
pub(super) enum Layout {
    Removed,
    /// Padded with zeros, which is quicker to compare than a slice.
    Short([u8; FLAT_LAYOUT_BYTES]),
    Long(Box<[u8]>),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Cell {
    /// `zeros` is how many of them the millionths end in, up to [`MAX_EXPONENT`].
    Decimal {
        millionths: i64,
        zeros: u8,
    },
    Single(f32),
    Value,
}

impl Row {
    pub(in crate::protocol) fn of(patch: &Value) -> Self {
        let (mut cells, mut values) = (SmallVec::new(), Vec::new());
        let Value::Map(fields) = patch else {
            return Self { layout: Layout::Removed, cells, values: values.into() };
        };
        let mut layout = SmallVec::<[u8; FLAT_LAYOUT_BYTES]>::new();
        cells.reserve_exact(fields.len());
        for (name, value) in fields {
            let cell = Cell::of(value);
            layout.extend_from_slice(name.as_bytes());
            layout.push(match cell {
                Cell::Decimal { .. } => FIRST_MARK,
                Cell::Single(_) => FIRST_MARK + 1,
                Cell::Value => {
                    write_msgpack(&mut values, value);
                    FIRST_MARK + 2
                }
            });
            cells.push(cell);
        }
        Self { layout: Layout::of(&layout), cells, values: values.into() }
    }

    /// The cells with their names, as UTF-8.
    pub(super) fn named_cells(&self) -> impl Iterator<Item = (&[u8], Cell)> {
        let layout: &[u8] = match &self.layout {
            Layout::Removed => &[],
            Layout::Short(bytes) => bytes,
            Layout::Long(bytes) => bytes,
        };
        layout.split(|&byte| byte >= FIRST_MARK).zip(self.cells.iter().copied())
    }
}

impl Layout {
    fn of(bytes: &[u8]) -> Self {
        let mut padded = [0; FLAT_LAYOUT_BYTES];
        let Some(front) = padded.get_mut(..bytes.len()) else { return Self::Long(bytes.into()) };
        front.copy_from_slice(bytes);
        Self::Short(padded)
    }
}

impl Cell {
    fn of(value: &Value) -> Self {
        let Some(number) = value.as_f64() else { return Self::Value };
        match Self::decimal(number) {
            Some(decimal) => decimal,
            None if f64::from(number as f32) == number => Self::Single(number as f32),
            None => Self::Value,
        }
    }

    /// `None` unless a reader's division gives back the same bits, as it would not for -0.
    fn decimal(number: f64) -> Option<Self> {
        let millionths = (number * MILLION).round() as i64;
        let is_exact = (millionths as f64 / MILLION).to_bits() == number.to_bits();
        if !is_exact || millionths.unsigned_abs() >= MAX_MILLIONTHS as u64 {
            return None;
        }
        let (mut rest, mut zeros) = (millionths, 0);
        while zeros < MAX_EXPONENT && rest % 10 == 0 {
            (rest, zeros) = (rest / 10, zeros + 1);
        }
        Some(Self::Decimal { millionths, zeros })
    }
}
