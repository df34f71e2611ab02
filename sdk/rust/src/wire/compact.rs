//! Reading the compact patches of `innkeep.v2`, whose entities are rows of tables.
//!
//! docs/protocol.md has the layout. Numbers come as differences from the previous compact patch.

use std::vec;

use bytes::Buf;
use compact_str::ToCompactString;

pub use super::Patch;
use crate::value::{MAX_INTEGER, Map, Text, Value};

/// The first item of a compact patch.
pub const COMPACT_PATCH: i64 = 3;

/// The fields that a column names by number, counting from 1. With 0, the name is the next value.
const SHORT_NAMES: [&str; 9] = ["x", "y", "z", "vx", "vy", "vz", "angle", "kind", "owner"];
/// A column's type up to this is the power of ten that its differences count, in millionths.
const MAX_EXPONENT: u8 = 9;
const SINGLE_TYPE: u8 = 10;
const VALUE_TYPE: u8 = 11;
const MILLION: f64 = 1e6;
const MAX_MILLIONTHS: u64 = (1 << 31) * 1_000_000;
/// Enough for [`MAX_INTEGER`].
const MAX_VARINT_BYTES: u32 = 8;

/// Why a compact patch cannot be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a compact patch is malformed: {0}")]
pub struct Malformed(&'static str);

/// Reads one login's compact patches. Keep it across resumes; it never needs a reset.
#[derive(Clone, Debug, Default)]
pub struct Expander {
    previous: Option<Previous>,
}

#[derive(Clone, Debug)]
struct Previous {
    room: Text,
    time_ms: u64,
    /// In the order of their keys.
    decimals: Vec<Decimal>,
}

/// A decimal cell's entity and field, and its millionths.
type Decimal = ((u64, Text), i64);

struct Reader<'a> {
    tables: &'a [u8],
    values: vec::IntoIter<Value>,
    old: &'a [Decimal],
    new: Vec<Decimal>,
    entities: Map,
}

impl Expander {
    /// The `patch` event that a MessagePack array stands for. Each must be given once, in order.
    /// One that is refused changes nothing.
    pub fn expand(&mut self, message: Vec<Value>) -> Result<Patch, Malformed> {
        let mut items = message.into_iter();
        let [
            Some(Value::Int(COMPACT_PATCH)),
            Some(room),
            Some(time),
            Some(ack),
            Some(shared),
            Some(Value::Bytes(tables)),
        ] = std::array::from_fn(|_| items.next())
        else {
            return Err(Malformed("an item is missing"));
        };
        let (room, since_ms, old) = match (&room, &self.previous) {
            (Value::Null, Some(previous)) => (previous.room.clone(), previous.time_ms, &*previous.decimals),
            (Value::Null, None) => return Err(Malformed("it follows a patch that was not read")),
            (room, _) => (spell("r.", whole(room)?), 0, &[][..]),
        };
        let time_ms = exact(since_ms + whole(&time)?)?;
        let ack = if ack.is_null() { None } else { Some(whole(&ack)?) };
        if !matches!(shared, Value::Null | Value::Map(_)) || !shared["entities"].is_null() {
            return Err(Malformed("the rest of the patch is no map of other parts"));
        }

        let new = Vec::with_capacity(old.len());
        let mut reader = Reader { tables: &tables, values: items, old, new, entities: Map::new() };
        while !reader.tables.is_empty() {
            reader.table()?;
        }
        let Reader { mut values, new: mut decimals, entities, .. } = reader;
        if values.next().is_some() {
            return Err(Malformed("a value is left over"));
        }
        decimals.sort_unstable();
        self.previous = Some(Previous { room: room.clone(), time_ms, decimals });
        let mut parts = if let Value::Map(parts) = shared { parts } else { Map::new() };
        if !entities.is_empty() {
            parts.insert("entities".into(), Value::Map(entities));
        }
        Ok(Patch { room, time: time_ms as f64 / 1000.0, patch: Value::Map(parts), ack })
    }
}

const CUT_SHORT: Malformed = Malformed("it is cut short");

fn spell(prefix: &str, number: u64) -> Text {
    Text::from(prefix) + &*number.to_compact_string()
}

fn whole(item: &Value) -> Result<u64, Malformed> {
    item.as_u64().ok_or(Malformed("an item is no whole number"))
}

fn exact(number: u64) -> Result<u64, Malformed> {
    if number <= MAX_INTEGER { Ok(number) } else { Err(Malformed("a number is too large")) }
}

impl Reader<'_> {
    /// Every column and row takes at least a byte, so a false count soon runs out of them.
    fn table(&mut self) -> Result<(), Malformed> {
        let (rows, width) = (self.varint()?, self.varint()?);
        let columns = (1..width).map(|_| self.column()).collect::<Result<Vec<_>, _>>()?;
        let mut id = 0;
        for _ in 0..rows {
            id = exact(id + self.varint()?)?;
            let mut fields = Map::new();
            for (name, cell_type) in &columns {
                if fields.insert(name.clone(), self.cell(id, name, *cell_type)?).is_some() {
                    return Err(Malformed("a field comes twice"));
                }
            }
            let patch = if width == 0 { Value::Null } else { Value::Map(fields) };
            if self.entities.insert(spell("e.", id), patch).is_some() {
                return Err(Malformed("an entity comes twice"));
            }
        }
        Ok(())
    }

    fn column(&mut self) -> Result<(Text, u8), Malformed> {
        let head = self.tables.try_get_u8().map_err(|_| CUT_SHORT)?;
        let name = match usize::from(head >> 4).checked_sub(1) {
            Some(index) => SHORT_NAMES.get(index).map(|&name| name.into()),
            None => self.values.next().ok_or(CUT_SHORT)?.into_text(),
        };
        Ok((name.ok_or(Malformed("a column has no name"))?, head & 0xf))
    }

    fn cell(&mut self, id: u64, name: &Text, cell_type: u8) -> Result<Value, Malformed> {
        match cell_type {
            0..=MAX_EXPONENT => {
                let (zigzag, key) = (self.varint()? as i64, (id, name.clone()));
                let difference = (zigzag >> 1 ^ -(zigzag & 1)).saturating_mul(10_i64.pow(cell_type.into()));
                let place = self.old.binary_search_by(|(other, _)| other.cmp(&key));
                let millionths = place.map_or(0, |place| self.old[place].1).saturating_add(difference);
                if millionths.unsigned_abs() >= MAX_MILLIONTHS {
                    return Err(Malformed("a number is too large"));
                }
                self.new.push((key, millionths));
                Ok((millionths as f64 / MILLION).into())
            }
            SINGLE_TYPE => match self.tables.try_get_f32().map_err(|_| CUT_SHORT)? {
                number if number.is_finite() => Ok(f64::from(number).into()),
                _ => Err(Malformed("a number is not finite")),
            },
            VALUE_TYPE => self.values.next().ok_or(CUT_SHORT),
            _ => Err(Malformed("a column has no known type")),
        }
    }

    fn varint(&mut self) -> Result<u64, Malformed> {
        let mut number = 0;
        for index in 0..MAX_VARINT_BYTES {
            let byte = self.tables.try_get_u8().map_err(|_| CUT_SHORT)?;
            number |= u64::from(byte & 0x7f) << (7 * index);
            if byte < 0x80 {
                return exact(number);
            }
        }
        Err(Malformed("a number is too large"))
    }
}
