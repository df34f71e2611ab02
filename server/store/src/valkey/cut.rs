//! Valkey's side of a cut: while one exists, every node's writes keep the old value of each key, once.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::Arc;

use innkeep_core::store::StoreError;
use sled::IVec;

use super::Valkey;
use super::entries::{MAX_PAGE_KEYS, Page, spell_bound};
use crate::cut::Stride;
use crate::key::Key;
use crate::locks::Holder;

pub struct ValkeyCut {
    valkey: Arc<Valkey>,
    name: String,
}

impl ValkeyCut {
    /// `Busy` while another exists.
    pub fn begin(valkey: &Arc<Valkey>, holder: Holder) -> Result<Self, StoreError> {
        let name = valkey.spell(holder);
        let has_begun: bool = valkey.connections.ask("begin_cut", &name)?;
        has_begun.then(|| Self { valkey: valkey.clone(), name }).ok_or(StoreError::Busy)
    }

    pub fn read_from(&self, start: &Bound<Key>) -> Result<Stride, StoreError> {
        let arguments = (&self.name, spell_bound(start, b"-"), MAX_PAGE_KEYS);
        let pages: Option<(Page, Page)> = self.valkey.connections.ask("read_cut", arguments)?;
        let (now, past) = pages.ok_or_else(|| {
            StoreError::TooLarge(
                "over 256 MiB of the store changed, or a minute passed, before it was read".into(),
            )
        })?;
        // Beyond the page that ends first, only one of the two is known.
        let ends =
            [&now, &past].into_iter().filter(|(has_more, _)| *has_more).filter_map(|(_, page)| page.last());
        let last = ends.map(|(key, _)| Key(key[..].into())).min();
        let mut then: BTreeMap<_, _> =
            now.1.into_iter().map(|(key, value)| (key, IVec::from(value))).collect();
        for (key, old) in past.1 {
            match old.strip_prefix(b"+") {
                Some(value) => then.insert(key, value.into()),
                None => then.remove(&key),
            };
        }
        let entries = then.into_iter().map(|(key, value)| (Key(key.into()), value));
        let entries = entries.take_while(|(key, _)| last.as_ref().is_none_or(|last| key <= last)).collect();
        Ok(Stride { entries, last })
    }
}

impl Drop for ValkeyCut {
    fn drop(&mut self) {
        self.valkey.connections.ask::<()>("end_cut", &self.name).ok();
    }
}
