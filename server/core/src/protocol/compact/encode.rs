//! Writing compact patches.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use bytes::Bytes;

use super::row::{Cell, Decimal, Row};
use super::{COMPACT_PATCH, MAX_EXPONENT, SHORT_NAMES, SINGLE_TYPE, VALUE_TYPE};
use crate::protocol::write::{write_array_head, write_bytes_head, write_map_head, write_msgpack};
use crate::protocol::{Patch, Piece, fitted};

/// A row looks for its table among this many of the latest, which keeps the work linear.
const SEARCHED_TABLES: usize = 16;
/// A patch remembers its message for this many different patches before it.
const MAX_REMEMBERED: usize = 4;
/// The items of a message before its values.
const HEAD_ITEMS: usize = 6;
const MAX_HEAD_BYTES: usize = 40;
const UNITS: [f64; MAX_EXPONENT as usize + 1] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9];

/// Writes one login's compact patches, all of which its client must read, in order.
/// A new one may take over at any point, since its first message depends on nothing.
#[derive(Debug, Default)]
pub struct Compactor {
    previous: Option<Arc<Patch>>,
}

/// The messages that a patch has been written as, for other members who had the same patch before it.
#[derive(Debug, Default)]
pub(in crate::protocol) struct Memo(Mutex<Vec<Written>>);

#[derive(Debug)]
struct Written {
    /// Weak, or each patch would keep all earlier ones. It still keeps the address from being reused.
    previous: Option<Weak<Patch>>,
    ack: Option<u64>,
    message: Bytes,
    /// Where the items after the ack begin.
    tail: usize,
    values: usize,
}

struct Table<'a> {
    first: &'a Row,
    /// For each column, the greatest that its differences allow.
    exponents: Vec<u8>,
    rows: Vec<(u64, &'a Row)>,
    /// Of the decimal cells, row by row.
    differences: Vec<i64>,
}

/// The two places that tables are written to.
#[derive(Default)]
struct Output {
    tables: Vec<u8>,
    values: Vec<u8>,
    value_count: usize,
}

impl Compactor {
    /// A patch with no entities goes as in `innkeep.v1`, so that chatter in one room does not cost another
    /// its differences.
    pub fn encode(&mut self, patch: &Arc<Patch>, ack: Option<u64>) -> Bytes {
        if patch.pieces().is_empty() {
            return patch.to_msgpack(ack);
        }
        let previous = self.previous.replace(patch.clone());
        let previous = previous.filter(|previous| previous.room == patch.room && previous.time <= patch.time);
        let mut memo = patch.compact.0.lock().unwrap_or_else(PoisonError::into_inner);
        let address = previous.as_ref().map(Arc::as_ptr);
        match memo.iter().find(|written| written.previous.as_ref().map(Weak::as_ptr) == address) {
            Some(written) if written.ack == ack => written.message.clone(),
            Some(Written { message, tail, values, .. }) => {
                let mut head = head(patch, previous.as_deref(), ack, *values, message.len());
                head.extend_from_slice(&message[*tail..]);
                fitted(head)
            }
            None => {
                let written = write(patch, previous.as_ref(), ack);
                let message = written.message.clone();
                memo.truncate(MAX_REMEMBERED - 1);
                memo.reserve_exact(1);
                memo.push(written);
                message
            }
        }
    }
}

fn write(patch: &Patch, previous: Option<&Arc<Patch>>, ack: Option<u64>) -> Written {
    let mut output = Output { tables: Vec::with_capacity(8 * patch.pieces().len()), ..Output::default() };
    for table in tabulate(patch.pieces(), previous.map_or(&[], |previous| previous.pieces())) {
        table.write(&mut output);
    }
    let shared_bytes = patch.shared().map_or(0, |shared| shared.msgpack().len());
    let tail_bytes = shared_bytes + output.tables.len() + output.values.len();
    let mut message = head(patch, previous.map(Arc::as_ref), ack, output.value_count, tail_bytes);
    let tail = message.len();
    match patch.shared() {
        Some(shared) => {
            write_map_head(&mut message, shared.patch().len());
            message.extend_from_slice(shared.msgpack());
        }
        None => write_msgpack(&mut message, &()),
    }
    write_bytes_head(&mut message, output.tables.len());
    message.extend_from_slice(&output.tables);
    message.extend_from_slice(&output.values);
    let previous = previous.map(Arc::downgrade);
    Written { previous, ack, message: fitted(message), tail, values: output.value_count }
}

/// A message up to its ack, with room for the rest.
fn head(patch: &Patch, previous: Option<&Patch>, ack: Option<u64>, values: usize, rest: usize) -> Vec<u8> {
    let mut message = Vec::with_capacity(MAX_HEAD_BYTES + rest);
    write_array_head(&mut message, HEAD_ITEMS + values);
    write_msgpack(&mut message, &COMPACT_PATCH);
    write_msgpack(&mut message, &previous.is_none().then_some(patch.room.0));
    write_msgpack(&mut message, &(patch.time_ms() - previous.map_or(0, Patch::time_ms)));
    write_msgpack(&mut message, &ack);
    message
}

/// Both lists are in the order of ids.
fn tabulate<'a>(pieces: &'a [Arc<Piece>], mut previous: &[Arc<Piece>]) -> Vec<Table<'a>> {
    let mut tables: Vec<Table> = Vec::new();
    for piece in pieces {
        previous = &previous[previous.iter().take_while(|old| old.id() < piece.id()).count()..];
        let old = previous.first().filter(|old| old.id() == piece.id()).map(|old| old.row());
        let row = piece.row();
        match tables.iter_mut().rev().take(SEARCHED_TABLES).find(|table| table.first.layout == row.layout) {
            Some(table) => table.add(piece.id().0, row, old),
            None => {
                // The first table is most often the only one.
                let mut table = Table::new(row, if tables.is_empty() { pieces.len() } else { 1 });
                table.add(piece.id().0, row, old);
                tables.push(table);
            }
        }
    }
    tables
}

impl<'a> Table<'a> {
    fn new(first: &'a Row, expected_rows: usize) -> Self {
        Self {
            first,
            exponents: vec![MAX_EXPONENT; first.cells().len()],
            rows: Vec::with_capacity(expected_rows),
            differences: Vec::with_capacity(2 * expected_rows),
        }
    }

    fn add(&mut self, id: u64, row: &'a Row, old: Option<&Row>) {
        self.rows.push((id, row));
        let is_alike = old.is_some_and(|old| old.layout == row.layout);
        for (index, (name, cell)) in row.cells().iter().enumerate() {
            let Cell::Decimal(new) = cell else { continue };
            let old = match old
                .and_then(|old| if is_alike { Some(&old.cells()[index].1) } else { old.cell(name) })
            {
                Some(&Cell::Decimal(old)) => old,
                _ => Decimal::ZERO,
            };
            self.exponents[index] = self.exponents[index].min(new.zeros).min(old.zeros);
            self.differences.push(new.millionths - old.millionths);
        }
    }

    fn write(self, output: &mut Output) {
        output.varint(self.rows.len() as u64);
        output.varint(self.first.cells.as_ref().map_or(0, |cells| cells.len() as u64 + 1));
        for ((name, cell), &exponent) in self.first.cells().iter().zip(&self.exponents) {
            let short_name =
                SHORT_NAMES.iter().position(|short| short == name).map_or(0, |index| index as u8 + 1);
            let cell_type = match cell {
                Cell::Decimal(_) => exponent,
                Cell::Single(_) => SINGLE_TYPE,
                Cell::Value(_) => VALUE_TYPE,
            };
            output.tables.push(short_name << 4 | cell_type);
            if short_name == 0 {
                write_msgpack(&mut output.values, name);
                output.value_count += 1;
            }
        }
        let (mut last_id, mut differences) = (0, self.differences.into_iter());
        for (id, row) in self.rows {
            output.varint(id - last_id);
            last_id = id;
            for ((_, cell), &exponent) in row.cells().iter().zip(&self.exponents) {
                match cell {
                    Cell::Decimal(_) => {
                        // Exact, as it is a multiple of the unit, and quicker than dividing integers.
                        let difference = differences.next().unwrap_or_default() as f64;
                        let steps = (difference / UNITS[usize::from(exponent)]) as i64;
                        output.varint((steps << 1 ^ steps >> 63) as u64);
                    }
                    Cell::Single(number) => output.tables.extend_from_slice(&number.to_be_bytes()),
                    Cell::Value(value) => {
                        output.values.extend_from_slice(value);
                        output.value_count += 1;
                    }
                }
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
