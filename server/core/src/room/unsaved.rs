//! Which members, or pages of entities, timers or machines, have changed since the room was last saved.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

/// Entities, timers and machines are stored in pages of this many ids.
const PAGE_IDS: u64 = 64;

/// Notes nothing before the first save, so a room that is never saved pays nothing.
#[derive(Clone, Default)]
pub(super) struct Unsaved(Option<BTreeSet<u64>>);

impl Unsaved {
    pub fn note(&mut self, number: u64) {
        if let Some(numbers) = &mut self.0 {
            numbers.insert(number);
        }
    }

    pub fn take(&mut self) -> BTreeSet<u64> {
        self.0.replace(BTreeSet::new()).unwrap_or_default()
    }
}

pub(super) fn page_of(id: u64) -> u64 {
    id / PAGE_IDS
}

pub(super) fn ids_on(page: u64) -> RangeInclusive<u64> {
    page * PAGE_IDS..=page * PAGE_IDS + (PAGE_IDS - 1)
}
