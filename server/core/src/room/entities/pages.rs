//! Entities as they are stored: in pages by id, each of which spells a kind or a field's name once.

use std::collections::HashMap;

use super::{Entities, Entity};
use crate::id::EntityId;
use crate::room::unsaved::ids_on;
use crate::snapshot::Unreadable;
use crate::snapshot::codec::{Reader, Stored};
use crate::value::{Text, Tracked};

impl Entities {
    pub(in crate::room) fn pack_page(&self, page: u64) -> Vec<u8> {
        let (ids, mut names, mut out) = (ids_on(page), HashMap::new(), Vec::new());
        for id in self.ids.range(EntityId(*ids.start())..=EntityId(*ids.end())) {
            let entity = &self.records[id];
            let fields = entity.fields.iter().filter(|(_, value)| !value.get().is_null());
            (*id, entity.owner, fields.clone().count()).write(&mut out);
            write_name(&entity.kind, &mut names, &mut out);
            for (name, value) in fields {
                write_name(name, &mut names, &mut out);
                value.get().write(&mut out);
            }
        }
        out
    }

    /// Members are taken to have been sent these.
    pub(in crate::room) fn unpack_page(&mut self, page: &[u8]) -> Result<(), Unreadable> {
        let (mut from, mut names) = (Reader::new(page), Vec::new());
        while !from.is_empty() {
            let (id, owner, count): (EntityId, _, usize) = from.take()?;
            if id.0 > self.last_id || self.records.contains_key(&id) {
                return Err(Unreadable::because("an entity's id makes no sense"));
            }
            let kind = read_name(&mut from, &mut names)?;
            let fields =
                (0..count).map(|_| Ok((read_name(&mut from, &mut names)?, Tracked::new(from.take()?))));
            let fields = fields.collect::<Result<_, Unreadable>>()?;
            let entity = Entity { kind, owner, fields, is_new: false, is_marked: false, sent_owner: None };
            self.space.load(id, &entity.kind, entity.position());
            self.insert(id, entity);
        }
        Ok(())
    }
}

/// A name's number, and its text if that number is the next.
fn write_name<'a>(name: &'a Text, numbers: &mut HashMap<&'a str, usize>, out: &mut Vec<u8>) {
    let next = numbers.len();
    let number = *numbers.entry(name).or_insert(next);
    number.write(out);
    if number == next {
        name.write(out);
    }
}

fn read_name(from: &mut Reader, names: &mut Vec<Text>) -> Result<Text, Unreadable> {
    let number: usize = from.take()?;
    if number == names.len() {
        names.push(from.take()?);
    }
    let name = names.get(number).filter(|name| name.len() <= super::MAX_NAME_BYTES);
    name.cloned().ok_or_else(|| Unreadable::because("an entity's name makes no sense"))
}
