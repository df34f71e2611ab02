//! Reading compact patches, as a client does.

use std::collections::BTreeMap;
use std::vec;

use bytes::Buf;

use super::{COMPACT_PATCH, MAX_EXPONENT, MAX_MILLIONTHS, MILLION, SHORT_NAMES, SINGLE_TYPE, VALUE_TYPE};
use crate::id::{EntityId, RoomId};
use crate::protocol::{Event, Patch, Piece, SharedPart};
use crate::value::{MAX_INTEGER, Map, Text, Value};

/// Enough for [`MAX_INTEGER`].
const MAX_VARINT_BYTES: u32 = 8;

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
    room: RoomId,
    time_ms: u64,
    decimals: Decimals,
}

/// The millionths in a patch's decimal cells.
type Decimals = BTreeMap<(u64, Text), i64>;

struct Reader<'a> {
    tables: &'a [u8],
    values: vec::IntoIter<Value>,
    old: &'a Decimals,
    new: Decimals,
    entities: BTreeMap<u64, Value>,
}

impl Expander {
    /// The `patch` event that a MessagePack array stands for. Each must be given once, in order.
    /// One that is refused changes nothing.
    pub fn expand(&mut self, message: Vec<Value>) -> Result<Event, Malformed> {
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
        let none = Decimals::new();
        let (room, since_ms, old) = match (&room, &self.previous) {
            (Value::Null, Some(previous)) => (previous.room, previous.time_ms, &previous.decimals),
            (Value::Null, None) => return Err(Malformed("it follows a patch that was not read")),
            (room, _) => (RoomId(whole(room)?), 0, &none),
        };
        let time_ms = exact(since_ms + whole(&time)?)?;
        let ack = if ack.is_null() { None } else { Some(whole(&ack)?) };
        if !matches!(shared, Value::Null | Value::Map(_)) || !shared.get("entities").is_null() {
            return Err(Malformed("the rest of the patch is no map of other parts"));
        }

        let mut reader =
            Reader { tables: &tables, values: items, old, new: none.clone(), entities: BTreeMap::new() };
        while !reader.tables.is_empty() {
            reader.table()?;
        }
        let Reader { mut values, new: decimals, entities, .. } = reader;
        if values.next().is_some() {
            return Err(Malformed("a value is left over"));
        }
        self.previous = Some(Previous { room, time_ms, decimals });
        let pieces = entities.into_iter().map(|(id, patch)| Piece::new(EntityId(id), patch)).collect();
        Ok(Event::patch(Patch::new(room, time_ms as f64 / 1000.0, SharedPart::new(shared), pieces), ack))
    }
}

const CUT_SHORT: Malformed = Malformed("it is cut short");

fn whole(item: &Value) -> Result<u64, Malformed> {
    item.as_i64().and_then(|number| number.try_into().ok()).ok_or(Malformed("an item is no whole number"))
}

fn exact(number: u64) -> Result<u64, Malformed> {
    if number <= MAX_INTEGER as u64 { Ok(number) } else { Err(Malformed("a number is too large")) }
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
            if self.entities.insert(id, patch).is_some() {
                return Err(Malformed("an entity comes twice"));
            }
        }
        Ok(())
    }

    fn column(&mut self) -> Result<(Text, u8), Malformed> {
        let head = self.tables.try_get_u8().map_err(|_| CUT_SHORT)?;
        let name = match usize::from(head >> 4).checked_sub(1) {
            Some(index) => SHORT_NAMES.get(index).map(|&name| name.into()),
            None => self.values.next().ok_or(CUT_SHORT)?.as_str().map(Text::from),
        };
        Ok((name.ok_or(Malformed("a column has no name"))?, head & 0xf))
    }

    fn cell(&mut self, id: u64, name: &Text, cell_type: u8) -> Result<Value, Malformed> {
        match cell_type {
            0..=MAX_EXPONENT => {
                let (zigzag, key) = (self.varint()? as i64, (id, name.clone()));
                let difference = (zigzag >> 1 ^ -(zigzag & 1)).saturating_mul(10_i64.pow(cell_type.into()));
                let millionths = self.old.get(&key).unwrap_or(&0).saturating_add(difference);
                if millionths.unsigned_abs() >= MAX_MILLIONTHS as u64 {
                    return Err(Malformed("a number is too large"));
                }
                self.new.insert(key, millionths);
                Ok(Value::number(millionths as f64 / MILLION))
            }
            SINGLE_TYPE => match self.tables.try_get_f32().map_err(|_| CUT_SHORT)? {
                number if number.is_finite() => Ok(Value::Float(number.into())),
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
