//! An entity's patch, sorted into the kinds of cell that a table has.

use super::{MAX_EXPONENT, MAX_MILLIONTHS, MILLION};
use crate::value::codec::to_msgpack;
use crate::value::{Text, Value};

#[derive(Debug)]
pub(in crate::protocol) struct Row {
    /// Equal for rows that can share a table.
    pub(super) layout: Box<[u8]>,
    /// In the order of their names. `None` if the entity is removed.
    pub(super) cells: Option<Box<[(Text, Cell)]>>,
}

#[derive(Debug)]
pub(super) enum Cell {
    Decimal(Decimal),
    Single(f32),
    /// As MessagePack.
    Value(Box<[u8]>),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Decimal {
    pub millionths: i64,
    /// How many zeros those end in, up to [`MAX_EXPONENT`].
    pub zeros: u8,
}

impl Row {
    pub(in crate::protocol) fn of(patch: &Value) -> Self {
        let Value::Map(fields) = patch else { return Self { layout: [u8::MAX].into(), cells: None } };
        let cells: Box<[_]> = fields.iter().map(|(name, value)| (name.clone(), Cell::of(value))).collect();
        let mut layout = Vec::with_capacity(cells.iter().map(|(name, _)| name.len() + 1).sum());
        for (name, cell) in &cells {
            layout.extend_from_slice(name.as_bytes());
            // Bytes that UTF-8 never has, so that they also end the name.
            layout.push(match cell {
                Cell::Decimal(_) => 0xfc,
                Cell::Single(_) => 0xfd,
                Cell::Value(_) => 0xfe,
            });
        }
        Self { layout: layout.into(), cells: Some(cells) }
    }

    pub(super) fn cells(&self) -> &[(Text, Cell)] {
        self.cells.as_deref().unwrap_or_default()
    }

    pub(super) fn cell(&self, name: &Text) -> Option<&Cell> {
        let cells = self.cells();
        cells.binary_search_by(|(other, _)| other.cmp(name)).ok().map(|index| &cells[index].1)
    }
}

impl Cell {
    fn of(value: &Value) -> Self {
        let number = value.as_f64();
        if let Some(decimal) = number.and_then(Decimal::exactly) {
            return Self::Decimal(decimal);
        }
        match number {
            Some(number) if f64::from(number as f32) == number => Self::Single(number as f32),
            _ => Self::Value(to_msgpack(value).into()),
        }
    }
}

impl Decimal {
    pub const ZERO: Self = Self { millionths: 0, zeros: MAX_EXPONENT };

    /// `None` unless a reader's division gives back the same bits, as it would not for -0.
    fn exactly(number: f64) -> Option<Self> {
        let millionths = (number * MILLION).round() as i64;
        let is_exact = (millionths as f64 / MILLION).to_bits() == number.to_bits();
        if !is_exact || millionths.unsigned_abs() >= MAX_MILLIONTHS as u64 {
            return None;
        }
        let (mut rest, mut zeros) = (millionths, 0);
        while zeros < MAX_EXPONENT && rest % 10 == 0 {
            (rest, zeros) = (rest / 10, zeros + 1);
        }
        Some(Self { millionths, zeros })
    }
}
