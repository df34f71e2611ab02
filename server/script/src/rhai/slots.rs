//! The maps and lists that belong to the room but live in the VM, such as `room.state`.
//!
//! Each is a shared cell, so that a script changes it in place. Rhai locks a cell for the whole of
//! an expression such as `room.state.xs.filter(|x| x > room.state.min)`. Where it can be seen that
//! a closure will come back like that, a read-only copy is made first, and the closure reads that.

use std::collections::HashMap;
use std::sync::{Arc, PoisonError, RwLock};

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};
use innkeep_core::extension::Slot;
use rhai::{Array, Dynamic, FnPtr, Map};

use super::memory::Tally;

type Cell = Arc<RwLock<Dynamic>>;

/// What the expression that asks for a slot will do with it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Plain,
    /// Assign to something inside it.
    Write,
    /// Hold it while a closure runs that may read it too.
    Lend,
}

#[derive(Default)]
pub(super) struct Slots {
    cells: IndexMap<Slot, Cell, RandomState>,
    /// One for each level of closures that may be reading a locked slot. Empty between calls.
    copies: HashMap<Slot, Vec<Cell>, RandomState>,
    touched: IndexSet<Slot, RandomState>,
}

impl Slots {
    pub fn contains(&self, slot: &Slot) -> bool {
        self.cells.contains_key(slot)
    }

    /// The cell of a slot that is there, as a shared value.
    pub fn open(&mut self, slot: &Slot, purpose: Purpose) -> Result<Dynamic, String> {
        if purpose == Purpose::Write && slot.is_read_only() {
            return Err(format!("{slot} is read-only"));
        }
        let cell = Arc::clone(&self.cells[slot]);
        let Ok(mut value) = cell.try_write() else { return self.open_copy(slot, purpose) };
        // `room.state.take()` leaves nothing behind.
        if value.is_unit() {
            *value = Dynamic::from_map(Map::new());
        }
        if purpose == Purpose::Lend {
            self.copies.insert(slot.clone(), vec![read_only_copy(&value)]);
        } else if !self.copies.is_empty() {
            self.copies.remove(slot);
        }
        drop(value);
        self.touch(slot);
        Ok(cell.into())
    }

    fn open_copy(&mut self, slot: &Slot, purpose: Purpose) -> Result<Dynamic, String> {
        if purpose == Purpose::Write {
            return Err(cannot_change(slot));
        }
        let in_use = || {
            format!(
                "{slot} is in use by the expression that called this function; \
                 copy what that works on into a variable first, with `let`"
            )
        };
        let copies = self.copies.get_mut(slot).ok_or_else(in_use)?;
        let free = copies.iter().position(|copy| copy.try_write().is_ok()).ok_or_else(in_use)?;
        if purpose == Purpose::Lend && free + 1 == copies.len() {
            let next = read_only_copy(&copies[free].read().unwrap_or_else(PoisonError::into_inner));
            copies.push(next);
        }
        Ok(Arc::clone(&copies[free]).into())
    }

    /// Whether a script may replace the whole of a slot just now.
    pub fn check_replaceable(&self, slot: &Slot) -> Result<(), String> {
        match self.cells.get(slot) {
            _ if slot.is_read_only() => Err(format!("{slot} is read-only")),
            Some(cell) if cell.try_write().is_err() => Err(cannot_change(slot)),
            _ => Ok(()),
        }
    }

    pub fn put(&mut self, slot: Slot, value: Dynamic) {
        let value = if slot.is_read_only() { value.into_read_only() } else { value };
        self.touch(&slot);
        self.cells.insert(slot, Arc::new(RwLock::new(value)));
    }

    fn touch(&mut self, slot: &Slot) {
        if slot.is_replicated() && !self.touched.contains(slot) {
            self.touched.insert(slot.clone());
        }
    }

    pub fn take_touched(&mut self) -> Vec<Slot> {
        self.touched.drain(..).collect()
    }

    pub fn forget(&mut self, slot: &Slot) {
        if self.cells.swap_remove(slot).is_some() {
            self.touched.swap_remove(slot);
        }
    }

    pub fn end_call(&mut self) {
        self.copies.clear();
    }

    pub fn recover_from_panic(&self) {
        self.cells.values().for_each(|cell| cell.clear_poison());
    }

    /// Only between calls, when no cell is locked. So too the methods below.
    pub fn read<R>(&self, slot: &Slot, read: impl FnOnce(&Dynamic) -> R) -> Option<R> {
        let value = self.cells.get(slot)?.read().unwrap_or_else(PoisonError::into_inner);
        Some(if value.is_unit() { read(&Dynamic::from_map(Map::new())) } else { read(&value) })
    }

    pub fn change(&mut self, slot: &Slot, change: impl FnOnce(&mut Dynamic)) {
        if let Some(cell) = self.cells.get(slot) {
            let mut value = cell.write().unwrap_or_else(PoisonError::into_inner);
            change(&mut value);
            if slot.is_read_only() {
                *value = value.take().into_read_only();
            }
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &Slot> {
        self.cells.keys()
    }

    pub fn bytes(&self) -> usize {
        let mut tally = Tally::default();
        for slot in self.all() {
            self.read(slot, |value| tally.add(value, 0));
        }
        tally.bytes_with_stack()
    }
}

/// Takes values apart level by level, since a VM may be dropped on a thread with a small stack.
impl Drop for Slots {
    fn drop(&mut self) {
        let mut pending: Vec<Dynamic> = self.cells.drain(..).map(|(_, cell)| cell.into()).collect();
        while let Some(mut value) = pending.pop() {
            if value.is_shared() {
                pending.extend(value.write_lock::<Dynamic>().map(|mut inner| inner.take()));
            } else if let Some(mut items) = value.write_lock::<Array>() {
                pending.append(&mut items);
            } else if let Some(mut map) = value.write_lock::<Map>() {
                pending.extend(map.values_mut().map(Dynamic::take));
            } else if let Some(mut function) = value.write_lock::<FnPtr>() {
                pending.extend(function.iter_curry_mut().map(Dynamic::take));
            }
        }
    }
}

fn read_only_copy(value: &Dynamic) -> Cell {
    Arc::new(RwLock::new(value.clone().into_read_only()))
}

fn cannot_change(slot: &Slot) -> String {
    format!(
        "{slot} cannot be changed here, since the expression that called this function is using it; use a `for` loop"
    )
}
