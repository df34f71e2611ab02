//! What has become of the entities since the last flush.

use std::sync::Arc;

use super::{Entities, Entity};
use crate::id::EntityId;
use crate::protocol::{Fields, Piece, Precise};
use crate::value::{Text, Tracked, Value};

impl Entity {
    /// One that was cleared since the last flush is still among them, as null.
    pub(in crate::room) fn fields(&self) -> impl ExactSizeIterator<Item = (&Text, &Tracked)> {
        self.fields.iter().map(|(name, value)| (name, value))
    }

    pub(in crate::room) fn has_changed(&self, field: &str) -> bool {
        self.fields().any(|(name, value)| value.is_changed() && name == field)
    }

    fn take_piece(&mut self, id: EntityId) -> Option<Arc<Piece>> {
        if self.is_new {
            self.settle();
            return Some(Piece::new(id, self.entry()));
        }
        let mut patch = Fields::new();
        for (name, value) in &mut self.fields {
            if let Some(change) = value.take_patch() {
                patch.push((name.clone(), change));
            }
        }
        if self.sent_owner.is_some() {
            patch.push(("owner".into(), self.owner.into()));
        }
        self.settle();
        (!patch.is_empty()).then(|| Piece::of_change(id, patch, Precise::default(), self.owner))
    }

    fn settle(&mut self) {
        self.fields.retain_mut(|(_, value)| {
            value.settle();
            !value.get().is_null()
        });
        (self.is_new, self.is_marked, self.sent_owner) = (false, false, None);
    }

    fn last_sent(&self) -> Value {
        let fields = self.fields().map(|(name, value)| (name.as_str(), value.last_sent().clone()));
        let owner = self.sent_owner.unwrap_or(self.owner);
        Value::map(fields.chain([("kind", self.kind.clone().into()), ("owner", owner.into())]))
    }
}

impl Entities {
    pub(in crate::room) fn has_changes(&self) -> bool {
        !self.marked.is_empty() || !self.removed.is_empty()
    }

    /// The patch to [`Self::view`] since this was last called.
    pub(in crate::room) fn take_patch(&mut self) -> Vec<Arc<Piece>> {
        let mut pieces = Vec::with_capacity(self.marked.len() + self.removed.len());
        self.marked.sort_unstable();
        pieces.extend(self.marked.drain(..).filter_map(|id| self.records.get_mut(&id)?.take_piece(id)));
        pieces.extend(self.removed.drain(..).map(Piece::removal));
        pieces
    }

    /// In place of [`Self::take_patch`]. Each goes on telling which of its fields changed until it is settled.
    pub(in crate::room) fn take_changed(&mut self) -> Vec<EntityId> {
        self.marked.drain(..).chain(self.removed.drain(..)).collect()
    }

    pub(in crate::room) fn settle(&mut self, id: EntityId) {
        self.records.get_mut(&id).into_iter().for_each(Entity::settle);
    }

    /// The entries of [`Self::view`] as of the last flush, but empty for those that have been removed since.
    pub(in crate::room) fn last_sent(&self) -> impl Iterator<Item = (EntityId, Value)> {
        let known = self.ids.iter().map(|id| (id, &self.records[id])).filter(|(_, entity)| !entity.is_new);
        let removed = self.removed.iter().map(|&id| (id, Value::empty_map()));
        known.map(|(&id, entity)| (id, entity.last_sent())).chain(removed)
    }
}
