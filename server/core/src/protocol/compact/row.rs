//! An entity's patch, sorted into the kinds of cell that a table has.
//!
//! A row is read for every member who sees its entity, so a usual one lies flat, with no pointer to follow.

use smallvec::SmallVec;

use super::{MAX_EXPONENT, MAX_MILLIONTHS, MILLION, MOTION_NAMES, SHORT_NAMES};
use crate::protocol::write::write_msgpack;
use crate::value::{Text, Value};

const FLAT_CELLS: usize = 4;
const FLAT_LAYOUT_BYTES: usize = 23;
/// A layout's marks are from this up. UTF-8 never has such bytes, so they also end a name.
const FIRST_MARK: u8 = 0xfc;
/// How far from the truth a motion field with no declared precision may arrive.
const MAX_ERROR: f64 = 0.001;

/// Those of an entity's motion fields that have a declared precision, and so must arrive just as they are.
#[derive(Clone, Copy, Debug, Default)]
pub struct Precise(pub(in crate::protocol) u16);

#[derive(Debug)]
pub(in crate::protocol) struct Row {
    pub(super) layout: Layout,
    pub(super) has_decimals: bool,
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

/// What a column calls the field: 0 if it has to be spelt out.
pub(super) fn number_of(name: &[u8]) -> u8 {
    SHORT_NAMES.iter().position(|short| short.as_bytes() == name).map_or(0, |index| index as u8 + 1)
}

pub(in crate::protocol) fn is_motion(name: &str) -> bool {
    (1..=MOTION_NAMES).contains(&number_of(name.as_bytes()))
}

impl Precise {
    pub(in crate::protocol) fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn add(&mut self, name: &str) {
        self.0 |= 1 << number_of(name.as_bytes());
    }

    fn lets_round(self, name: &str) -> bool {
        let number = number_of(name.as_bytes());
        (1..=MOTION_NAMES).contains(&number) && self.0 & 1 << number == 0
    }
}

impl Row {
    /// `fields` are `None` for an entity that leaves the view.
    pub(in crate::protocol) fn of(fields: Option<&[(Text, Value)]>, precise: Precise) -> Self {
        let (mut cells, mut values, mut has_decimals) = (SmallVec::new(), Vec::new(), false);
        let Some(fields) = fields else {
            return Self { layout: Layout::Removed, has_decimals, cells, values: values.into() };
        };
        let length = fields.iter().map(|(name, _)| name.len() + 1).sum();
        let mut layout = match length {
            ..=FLAT_LAYOUT_BYTES => Layout::Short([0; FLAT_LAYOUT_BYTES]),
            _ => Layout::Long(vec![0; length].into()),
        };
        let mut places = layout.bytes_mut().iter_mut();
        cells.reserve_exact(fields.len());
        for (name, value) in fields {
            let cell = Cell::of(value, || precise.lets_round(name));
            let mark = match cell {
                Cell::Decimal { .. } => {
                    has_decimals = true;
                    FIRST_MARK
                }
                Cell::Single(_) => FIRST_MARK + 1,
                Cell::Value => {
                    write_msgpack(&mut values, value);
                    FIRST_MARK + 2
                }
            };
            name.bytes().chain([mark]).zip(&mut places).for_each(|(byte, place)| *place = byte);
            cells.push(cell);
        }
        Self { layout, has_decimals, cells, values: values.into() }
    }

    /// The cells with their names, as UTF-8.
    pub(super) fn named_cells(&self) -> impl Iterator<Item = (&[u8], Cell)> {
        let names = self.layout.bytes().split(|&byte| byte >= FIRST_MARK);
        self.cells.iter().zip(names).map(|(&cell, name)| (name, cell))
    }
}

impl Layout {
    fn bytes(&self) -> &[u8] {
        match self {
            Self::Removed => &[],
            Self::Short(bytes) => bytes,
            Self::Long(bytes) => bytes,
        }
    }

    fn bytes_mut(&mut self) -> &mut [u8] {
        match self {
            Self::Removed => &mut [],
            Self::Short(bytes) => bytes,
            Self::Long(bytes) => bytes,
        }
    }
}

impl Cell {
    fn of(value: &Value, may_round: impl FnOnce() -> bool) -> Self {
        let Some(number) = value.as_f64() else { return Self::Value };
        let error = (f64::from(number as f32) - number).abs();
        match Self::decimal(number) {
            Some(decimal) => decimal,
            None if error == 0.0 || error <= MAX_ERROR && may_round() => Self::Single(number as f32),
            None => Self::Value,
        }
    }

    /// `None` unless a reader's division gives back the same bits, as it would not for -0.
    fn decimal(number: f64) -> Option<Self> {
        let millionths = (number * MILLION + 0.5_f64.copysign(number)) as i64;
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
