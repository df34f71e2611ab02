//! Whom a script has hidden each entity from.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::{Entities, check_memory, is_gone, mark};
use crate::config::Limits;
use crate::id::{EntityId, UserId};
use crate::room::unsaved::{ids_on, page_of};
use crate::snapshot::Unreadable;
use crate::snapshot::codec::{decode, encode, stored_enum};
use crate::value::{Text, Value};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Team {
    Numbered(i64),
    Named(Text),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Party {
    User(UserId),
    Team(Team),
}

pub(crate) type Parties = BTreeSet<Party>;

stored_enum!(Team { 0 => Numbered(number), 1 => Named(name) });
stored_enum!(Party { 0 => User(user), 1 => Team(team) });

#[derive(Clone, Default)]
pub(super) struct Hiding {
    by_entity: BTreeMap<EntityId, Arc<Parties>>,
    by_user: BTreeSet<(UserId, EntityId)>,
}

impl Team {
    pub fn of(value: &Value) -> Option<Self> {
        value.as_str().map(|name| Self::Named(name.into())).or_else(|| value.as_i64().map(Self::Numbered))
    }
}

impl Party {
    /// What hiding an entity from it takes in memory.
    fn bytes(&self) -> usize {
        2 * size_of::<Self>() + if let Self::Team(Team::Named(name)) = self { name.len() } else { 0 }
    }
}

impl Entities {
    pub fn hide(&mut self, id: EntityId, party: Party, limits: &Limits) -> Result<(), String> {
        let entity = self.records.get_mut(&id).ok_or_else(|| is_gone(id))?;
        if !self.hiding.by_entity.get(&id).is_some_and(|parties| parties.contains(&party)) {
            check_memory(self.bytes + party.bytes(), limits)?;
            mark(id, entity, &mut self.marked);
            self.add_party(id, party);
        }
        Ok(())
    }

    pub fn show(&mut self, id: EntityId, party: &Party) -> Result<(), String> {
        let entity = self.records.get_mut(&id).ok_or_else(|| is_gone(id))?;
        if self.hiding.by_entity.get(&id).is_some_and(|parties| parties.contains(party)) {
            mark(id, entity, &mut self.marked);
            self.remove_party(id, party);
        }
        Ok(())
    }

    pub(in crate::room) fn hidden_from(&self, id: EntityId) -> Option<&Arc<Parties>> {
        self.hiding.by_entity.get(&id)
    }

    pub(in crate::room) fn hides_any(&self) -> bool {
        !self.hiding.by_entity.is_empty()
    }

    /// For one who leaves, and may come back with the same id.
    pub(in crate::room) fn show_all_to(&mut self, user: UserId) {
        let hidden = self.hiding.by_user.range((user, EntityId(0))..=(user, EntityId(u64::MAX)));
        for id in hidden.map(|&(_, id)| id).collect::<Vec<_>>() {
            self.show(id, &Party::User(user)).ok();
        }
    }

    pub(super) fn forget_hiding(&mut self, id: EntityId) {
        let parties = self.hiding.by_entity.get(&id).cloned();
        parties.iter().flat_map(|parties| parties.iter()).for_each(|party| self.remove_party(id, party));
    }

    fn add_party(&mut self, id: EntityId, party: Party) {
        if let Party::User(user) = party {
            self.hiding.by_user.insert((user, id));
        }
        self.bytes += party.bytes();
        self.unsaved.note(page_of(id.0));
        Arc::make_mut(self.hiding.by_entity.entry(id).or_default()).insert(party);
    }

    fn remove_party(&mut self, id: EntityId, party: &Party) {
        if let Party::User(user) = *party {
            self.hiding.by_user.remove(&(user, id));
        }
        self.bytes -= party.bytes();
        self.unsaved.note(page_of(id.0));
        let parties = self.hiding.by_entity.get_mut(&id).map(Arc::make_mut);
        if parties.is_some_and(|parties| parties.remove(party) && parties.is_empty()) {
            self.hiding.by_entity.remove(&id);
        }
    }

    /// For the entities of one page. Empty if none of them is hidden.
    pub(in crate::room) fn pack_hiding(&self, page: u64) -> Vec<u8> {
        let ids = ids_on(page);
        let hidden = self.hiding.by_entity.range(EntityId(*ids.start())..=EntityId(*ids.end()));
        let hidden: Vec<_> = hidden.map(|(&id, parties)| (id, parties.clone())).collect();
        if hidden.is_empty() { Vec::new() } else { encode(&hidden) }
    }

    /// After the entities themselves.
    pub(in crate::room) fn unpack_hiding(&mut self, page: &[u8]) -> Result<(), Unreadable> {
        for (id, parties) in decode::<Vec<(EntityId, Parties)>>(page)? {
            if !self.records.contains_key(&id) || self.hiding.by_entity.contains_key(&id) {
                return Err(Unreadable::because("a hidden entity's id makes no sense"));
            }
            parties.into_iter().for_each(|party| self.add_party(id, party));
        }
        Ok(())
    }

    /// For a room's state as people read it.
    pub(in crate::room) fn hiding_state(&self) -> Option<Json> {
        let party = |party: &Party| match party {
            Party::User(user) => json!(user),
            Party::Team(Team::Named(name)) => json!({"team": name}),
            Party::Team(Team::Numbered(number)) => json!({"team": number}),
        };
        let hidden = self.hiding.by_entity.iter();
        let hidden =
            hidden.map(|(id, parties)| (id.to_string(), parties.iter().map(party).collect::<Json>()));
        self.hides_any().then(|| hidden.collect())
    }
}
