//! Writing compact patches.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use bytes::Bytes;

use super::COMPACT_PATCH;
use super::table::tabulate;
use crate::protocol::Patch;
use crate::protocol::write::{write_array_head, write_bytes_head, write_map_head, write_msgpack};

/// A patch remembers its message for this many different patches before it.
const MAX_REMEMBERED: usize = 4;
/// The items of a message before its values.
const HEAD_ITEMS: usize = 6;
const MAX_HEAD_BYTES: usize = 40;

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
                [&head(patch, previous.as_deref(), ack, *values), &message[*tail..]].concat().into()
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
    let output = tabulate(patch.pieces(), previous.map_or(&[], |previous| previous.pieces()));
    let mut front = head(patch, previous.map(Arc::as_ref), ack, output.value_count);
    let tail = front.len();
    match patch.shared() {
        Some(shared) => {
            write_map_head(&mut front, shared.patch().len());
            front.extend_from_slice(shared.msgpack());
        }
        None => write_msgpack(&mut front, &()),
    }
    write_bytes_head(&mut front, output.tables.len());
    let message = [front, output.tables, output.values].concat().into();
    Written { previous: previous.map(Arc::downgrade), ack, message, tail, values: output.value_count }
}

/// A message up to its ack.
fn head(patch: &Patch, previous: Option<&Patch>, ack: Option<u64>, values: usize) -> Vec<u8> {
    let mut message = Vec::with_capacity(MAX_HEAD_BYTES);
    write_array_head(&mut message, HEAD_ITEMS + values);
    write_msgpack(&mut message, &COMPACT_PATCH);
    write_msgpack(&mut message, &previous.is_none().then_some(patch.room.0));
    write_msgpack(&mut message, &(patch.time_ms() - previous.map_or(0, Patch::time_ms)));
    write_msgpack(&mut message, &ack);
    message
}
