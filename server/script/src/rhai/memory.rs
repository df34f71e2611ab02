//! A VM's memory account.
//!
//! While a script runs, what its thread allocates is added to what the VM held before. That also
//! counts what the room allocates on the script's behalf and frees later, so from time to time the
//! estimate is set right by walking the VM's data.

use std::collections::HashSet;

use rhai::{Array, Blob, Dynamic, FnPtr, ImmutableString, Map};

use crate::allocator::net_bytes;

/// What a handler may use in a full room, so that the script can still make space.
const SCRATCH_BYTES: usize = 256 << 10;
/// Rhai copies and drops values recursively, so each level of the deepest is charged as stack.
const LEVEL_BYTES: usize = 1 << 10;
pub(super) const ITEM_BYTES: usize = size_of::<Dynamic>();
/// Longer text lies outside its own header.
const INLINE_TEXT_BYTES: usize = 23;
const TEXT_HEADER_BYTES: usize = 40;
/// A map is a B-tree, whose nodes have room for 11 entries and are about 7 full.
const MAP_NODE_BYTES: usize = 456;
const ENTRIES_PER_NODE: usize = 7;

pub(super) struct Account {
    pub limit: usize,
    /// The top level's constants and modules.
    fixed: usize,
    /// The estimate as the current call began.
    held: usize,
    measured: usize,
    net_at_start: isize,
    ceiling: usize,
}

impl Account {
    pub fn new(limit: usize) -> Self {
        Self { limit, fixed: 0, held: 0, measured: 0, net_at_start: 0, ceiling: limit }
    }

    pub fn open(&mut self) {
        self.net_at_start = net_bytes();
        self.ceiling = self.limit.max(self.held.min(self.most_held()).saturating_add(SCRATCH_BYTES));
    }

    /// One step can double a list, so a full room may hold twice its limit. Past that it gets no scratch.
    pub fn most_held(&self) -> usize {
        self.limit.saturating_mul(2)
    }

    /// Between calls.
    pub fn held(&self) -> usize {
        self.held
    }

    fn used(&self) -> usize {
        self.held.saturating_add_signed(net_bytes().wrapping_sub(self.net_at_start))
    }

    /// What the current call may still allocate; `None` if it has gone too far already.
    pub fn spare(&self) -> Option<usize> {
        self.ceiling.checked_sub(self.used())
    }

    pub fn is_far_exceeded(&self) -> bool {
        self.used() > self.ceiling.saturating_add(self.ceiling / 4)
    }

    /// Ends a call. `false` if it left the VM both larger than it was and over the limit.
    pub fn close(&mut self, measure: impl FnOnce() -> usize) -> bool {
        let (before, after) = (self.held, self.used());
        self.held = after;
        let grew_past_limit = after > self.limit && after > before;
        if grew_past_limit || after.abs_diff(self.measured) > self.limit / 8 {
            self.set_measured(measure());
        }
        // The walk is coarser than the count, so growth has to show in both.
        !(grew_past_limit && self.held > self.limit && self.held > before)
    }

    /// Everything held now stays for the VM's life.
    pub fn fix(&mut self) {
        self.fixed = self.used();
        self.set_measured(0);
    }

    pub fn set_measured(&mut self, data_bytes: usize) {
        self.measured = self.fixed.saturating_add(data_bytes);
        self.held = self.measured;
    }
}

/// Adds up about how many bytes values hold. Text that is shared counts once among its holders.
#[derive(Default)]
pub(super) struct Tally {
    bytes: usize,
    deepest: usize,
    /// Variables that closures captured, which may lead back to themselves.
    cells: HashSet<*const Dynamic>,
}

impl Tally {
    pub fn bytes_of(value: &Dynamic) -> usize {
        let mut tally = Self::default();
        tally.add(value, 0);
        tally.bytes
    }

    pub fn bytes_with_stack(&self) -> usize {
        self.bytes + self.deepest * LEVEL_BYTES
    }

    /// `depth` is 0 for a whole value.
    pub fn add(&mut self, value: &Dynamic, depth: usize) {
        self.deepest = self.deepest.max(depth);
        if value.is_shared() {
            if let Some(inner) =
                value.read_lock::<Dynamic>().filter(|inner| self.cells.insert(&raw const **inner))
            {
                self.bytes += TEXT_HEADER_BYTES;
                self.add(&inner, depth + 1);
            }
        } else if let Some(text) = value.read_lock::<ImmutableString>() {
            self.bytes += (TEXT_HEADER_BYTES + outside_header(&text)).div_ceil(text.strong_count());
        } else if let Some(items) = value.read_lock::<Array>() {
            self.bytes += size_of::<Array>() + items.capacity() * ITEM_BYTES;
            items.iter().for_each(|item| self.add(item, depth + 1));
        } else if let Some(map) = value.read_lock::<Map>() {
            self.bytes += size_of::<Map>() + map.len().div_ceil(ENTRIES_PER_NODE) * MAP_NODE_BYTES;
            for (key, item) in map.iter() {
                self.bytes += outside_header(key);
                self.add(item, depth + 1);
            }
        } else if let Some(bytes) = value.read_lock::<Blob>() {
            self.bytes += size_of::<Blob>() + bytes.capacity();
        } else if let Some(function) = value.read_lock::<FnPtr>() {
            self.bytes += size_of::<FnPtr>() + function.curry().len() * ITEM_BYTES;
            function.iter_curry().for_each(|item| self.add(item, depth + 1));
        } else if value.is_variant() {
            self.bytes += 2 * ITEM_BYTES;
        }
    }
}

fn outside_header(text: &str) -> usize {
    if text.len() > INLINE_TEXT_BYTES { text.len() } else { 0 }
}
