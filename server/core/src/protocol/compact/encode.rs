//! Writing compact patches.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use bytes::Bytes;

use super::COMPACT_PATCH;
use super::table::tabulate;
use crate::protocol::write::{write_array_head, write_bytes_head, write_count, write_map_head};
use crate::protocol::{Patch, SharedPart};

/// A patch remembers its message for this many different patches before it.
const MAX_REMEMBERED: usize = 4;
/// The items of a message before its values.
const HEAD_ITEMS: usize = 6;
const USUAL_HEAD_BYTES: usize = 10;
/// What MessagePack puts before `rest` and `tables`.
const MAX_MARK_BYTES: usize = 6;

/// Writes one login's compact patches, all of which its client must read, in order.
/// A new one may take over at any point, since its first message depends on nothing.
#[derive(Debug, Default)]
pub struct Compactor {
    previous: Option<Arc<Patch>>,
}

/// The messages that a patch has been written as, for other members who had the same patch before it.
/// That one is held weakly, or each patch would keep all earlier ones. Its address still cannot be reused.
#[derive(Debug, Default)]
pub(in crate::protocol) struct Memo(Mutex<Vec<(Option<Weak<Patch>>, Written)>>);

#[derive(Debug)]
struct Written {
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
        // An event with an ack is for one member, so nobody else can come to write a patch that it alone holds.
        let is_private = ack.is_some() && Arc::strong_count(patch) == 1;
        let previous = self.previous.replace(patch.clone());
        let previous = previous.filter(|previous| previous.room == patch.room && previous.time <= patch.time);
        if is_private {
            return write(patch, previous.as_deref(), ack).message;
        }
        let mut memo = patch.compact.0.lock().unwrap_or_else(PoisonError::into_inner);
        let address = previous.as_ref().map(Arc::as_ptr);
        match memo.iter().find(|(previous, _)| previous.as_ref().map(Weak::as_ptr) == address) {
            Some((_, written)) if written.ack == ack => written.message.clone(),
            Some((_, Written { message, tail, values, .. })) => {
                let tail = &message[*tail..];
                let mut message = begin(patch, previous.as_deref(), ack, *values, tail.len());
                message.extend_from_slice(tail);
                message.into()
            }
            None => {
                let written = write(patch, previous.as_deref(), ack);
                let message = written.message.clone();
                memo.truncate(MAX_REMEMBERED - 1);
                memo.reserve_exact(1);
                memo.push((previous.as_ref().map(Arc::downgrade), written));
                message
            }
        }
    }
}

fn write(patch: &Patch, previous: Option<&Patch>, ack: Option<u64>) -> Written {
    let output = tabulate(patch.pieces(), previous.map_or(&[], Patch::pieces));
    let shared = patch.shared().map(SharedPart::msgpack).unwrap_or_default();
    let length = MAX_MARK_BYTES + shared.len() + output.tables.len() + output.values.len();
    let mut message = begin(patch, previous, ack, output.value_count, length);
    let tail = message.len();
    match patch.shared() {
        Some(part) => write_map_head(&mut message, part.patch().len()),
        None => write_count(&mut message, None),
    }
    message.extend_from_slice(shared);
    write_bytes_head(&mut message, output.tables.len());
    message.extend_from_slice(&output.tables);
    message.extend_from_slice(&output.values);
    Written { ack, message: message.into(), tail, values: output.value_count }
}

/// A message up to its ack, with room for `more` bytes.
fn begin(patch: &Patch, previous: Option<&Patch>, ack: Option<u64>, values: usize, more: usize) -> Vec<u8> {
    let mut message = Vec::with_capacity(USUAL_HEAD_BYTES + more);
    write_array_head(&mut message, HEAD_ITEMS + values);
    write_count(&mut message, Some(COMPACT_PATCH as u64));
    write_count(&mut message, previous.is_none().then_some(patch.room.0));
    write_count(&mut message, Some(patch.time_ms() - previous.map_or(0, Patch::time_ms)));
    write_count(&mut message, ack);
    message.reserve_exact(more);
    message
}
