//! The room's tables that live in the VM, such as `room.vars`.

use std::collections::BTreeSet;
use std::mem;

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};
use innkeep_core::extension::Slot;
use innkeep_core::id::UserId;
use mlua::{Table, Value as LuaValue};

/// How many profiles a flush compares, besides those that a script has just asked for.
const PROFILES_PER_FLUSH: usize = 256;

/// A script may keep a slot's table and write to it at any time, unseen. So every slot that it has
/// ever held counts as touched, except profiles: a zone has thousands, and they take turns.
#[derive(Default)]
pub struct Slots {
    others: IndexMap<Slot, LuaValue, RandomState>,
    profiles: IndexMap<Slot, LuaValue, RandomState>,
    /// Whose profile the table at an address is.
    owners: BTreeSet<(usize, UserId)>,
    fetched_profiles: IndexSet<Slot, RandomState>,
    next_profile: usize,
}

impl Slots {
    pub fn get(&self, slot: &Slot) -> Option<&LuaValue> {
        if matches!(slot, Slot::Profile(_)) { self.profiles.get(slot) } else { self.others.get(slot) }
    }

    /// As `get`, for a script.
    pub fn fetch(&mut self, slot: &Slot) -> Option<LuaValue> {
        let value = self.get(slot)?.clone();
        if matches!(slot, Slot::Profile(_)) {
            self.fetched_profiles.insert(slot.clone());
        }
        Some(value)
    }

    pub fn keep(&mut self, slot: Slot, value: LuaValue) {
        if let Slot::Profile(user) = slot {
            self.fetched_profiles.insert(slot.clone());
            let address = value.to_pointer().addr();
            if let Some(old) = self.profiles.insert(slot, value) {
                self.owners.remove(&(old.to_pointer().addr(), user));
            }
            self.owners.insert((address, user));
        } else {
            self.others.insert(slot, value);
        }
    }

    pub fn forget(&mut self, slot: &Slot) {
        if let Slot::Profile(user) = *slot {
            self.fetched_profiles.swap_remove(slot);
            if let Some(old) = self.profiles.swap_remove(slot) {
                self.owners.remove(&(old.to_pointer().addr(), user));
            }
        } else {
            self.others.swap_remove(slot);
        }
    }

    pub fn touched(&mut self) -> Vec<Slot> {
        let mut profiles = mem::take(&mut self.fetched_profiles);
        for _ in 0..self.profiles.len().min(PROFILES_PER_FLUSH) {
            self.next_profile = (self.next_profile + 1) % self.profiles.len();
            profiles.extend(self.profiles.get_index(self.next_profile).map(|(slot, _)| slot.clone()));
        }
        self.others.keys().filter(|slot| slot.is_replicated()).cloned().chain(profiles).collect()
    }

    pub fn profiles_at(&self, table: &Table) -> impl Iterator<Item = Slot> {
        let address = table.to_pointer().addr();
        self.owners
            .range((address, UserId(0))..=(address, UserId(u64::MAX)))
            .map(|&(_, user)| Slot::Profile(user))
    }

    pub fn writable(&self) -> impl Iterator<Item = (&Slot, &LuaValue)> {
        self.others.iter().chain(&self.profiles).filter(|(slot, _)| !slot.is_read_only())
    }
}
