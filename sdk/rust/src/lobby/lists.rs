//! The session's side of the lists that it watches: keeps each one current.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::Deserialize;
use tokio::sync::watch;

use crate::{RoomListing, Text};

/// `None` stands for all rooms.
pub(crate) type Group = Option<Text>;
pub(crate) type Entries = Arc<Vec<RoomListing>>;

/// A change to a watched list. [`RoomList::rooms`](crate::RoomList::rooms) has it already, and perhaps later ones.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct ListChange {
    /// As given to `watch_rooms`.
    pub group: Option<Text>,
    /// The rooms that are new, or differ.
    #[serde(default)]
    pub changed: Vec<RoomListing>,
    /// The ids of those that closed or were hidden.
    #[serde(default)]
    pub removed: Vec<Text>,
}

#[derive(Default)]
pub(crate) struct Lists(BTreeMap<Group, watch::Sender<Entries>>);

impl Lists {
    pub fn groups(&self) -> impl Iterator<Item = &Group> {
        self.0.keys()
    }

    /// Takes a whole list. If it was watched already, this also gives how it differs.
    pub fn renew(
        &mut self,
        group: Group,
        rooms: Vec<RoomListing>,
    ) -> (watch::Receiver<Entries>, Option<ListChange>) {
        let rooms = Arc::new(rooms);
        let list = self.0.entry(group.clone()).or_insert_with(|| watch::Sender::new(rooms.clone()));
        let before = list.send_replace(rooms.clone());
        let mut old: BTreeMap<_, _> = before.iter().map(|room| (&room.id, room)).collect();
        let changed: Vec<_> =
            rooms.iter().filter(|room| old.remove(&room.id) != Some(room)).cloned().collect();
        let removed: Vec<_> = old.into_keys().cloned().collect();
        let differs = !changed.is_empty() || !removed.is_empty();
        (list.subscribe(), differs.then_some(ListChange { group, changed, removed }))
    }

    pub fn apply(&self, change: &ListChange) {
        let Some(list) = self.0.get(&change.group) else { return };
        let removed: BTreeSet<_> = change.removed.iter().collect();
        let mut unplaced: BTreeMap<_, _> = change.changed.iter().map(|room| (&room.id, room)).collect();
        list.send_modify(|rooms| {
            let rooms = Arc::make_mut(rooms);
            rooms.retain(|room| !removed.contains(&room.id));
            for room in rooms.iter_mut() {
                if let Some(new) = unplaced.remove(&room.id) {
                    room.clone_from(new);
                }
            }
            rooms.extend(change.changed.iter().filter(|room| unplaced.contains_key(&room.id)).cloned());
        });
    }

    pub fn forget(&mut self, group: &Group) {
        self.0.remove(group);
    }
}
