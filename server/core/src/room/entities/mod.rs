//! A room's entities: records that Rust owns and marks as they change, so that an idle one costs nothing.

mod changes;
mod hiding;
mod pages;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use compact_str::ToCompactString;
use hashlink::DefaultHashBuilder;

use self::hiding::Hiding;
pub(crate) use self::hiding::{Parties, Party, Team};
use super::space::{MAX_COORDINATE, Space, TELEPORTS};
use super::unsaved::{Unsaved, page_of};
use crate::config::Limits;
use crate::extension::AXES;
use crate::id::{EntityId, UserId};
use crate::value::{BYTES_KEY, Key, Map, Peek, Seen, Text, Tracked, Value};

const MAX_FIELDS: usize = 256;
const MAX_NAME_BYTES: usize = 256;
/// What a field takes in memory besides its name and value.
const FIELD_BYTES: usize = size_of::<(Text, Tracked)>();

/// For what is looked up at every write or for every viewer. Its order must reach no output.
pub(super) type ByEntity<T> = HashMap<EntityId, T, DefaultHashBuilder>;

#[derive(Clone)]
pub(crate) struct Entity {
    pub kind: Text,
    pub owner: Option<UserId>,
    /// A field that was cleared stays, as null, until the flush has sent that.
    fields: Vec<(Text, Tracked)>,
    is_new: bool,
    is_marked: bool,
    /// The owner that clients know of, if that has been changed since.
    sent_owner: Option<Option<UserId>>,
}

/// From whatever has `x`, `y` and perhaps `z`.
pub(crate) fn position<'a>(field: impl Fn(&str) -> &'a Value) -> Option<[f64; 3]> {
    Some([field("x").as_f64()?, field("y").as_f64()?, field("z").as_f64().unwrap_or(0.0)])
}

fn field_bytes(name: &str, value: &Value) -> usize {
    if value.is_null() { 0 } else { FIELD_BYTES + name.len() + value.size() }
}

fn check_field(name: &str, value: &Value, limits: &Limits) -> Result<(), String> {
    let is_coordinate = |value: &Value| value.as_f64().is_some_and(|number| number.abs() <= MAX_COORDINATE);
    match name {
        "x" | "y" | "z" if !value.is_null() && !is_coordinate(value) => {
            Err(format!("`{name}` is part of the position, so it must be a number within ±{MAX_COORDINATE}"))
        }
        BYTES_KEY => Err(format!("`{name}` is a reserved key")),
        _ if matches!(value, Value::Handle(_)) => {
            Err(format!("the field `{name}` is {}, which stays on the server; use its id", value.noun()))
        }
        _ if name.len() > MAX_NAME_BYTES => Err(format!("a field's name has {MAX_NAME_BYTES} bytes at most")),
        _ if value.size() > limits.vars_bytes.as_usize() => {
            Err(format!("the field `{name}` is larger than vars_bytes ({})", limits.vars_bytes.0))
        }
        _ => Ok(()),
    }
}

fn check_memory(bytes: usize, limits: &Limits) -> Result<(), String> {
    if bytes > limits.script_memory_bytes() {
        return Err(format!(
            "this room's entities would take more than script_memory_mb ({})",
            limits.script_memory_mb.0
        ));
    }
    Ok(())
}

fn too_many_fields() -> String {
    format!("an entity has {MAX_FIELDS} fields at most")
}

fn is_gone(id: EntityId) -> String {
    format!("the entity {id} is gone; check `entity.gone` before using one that you kept")
}

impl Entity {
    pub fn field(&self, name: &str) -> &Value {
        self.fields.iter().find(|(known, _)| known == name).map_or(&Value::Null, |(_, value)| value.get())
    }

    pub fn position(&self) -> Option<[f64; 3]> {
        let [mut x, mut y, mut z] = [None; 3];
        for (name, value) in &self.fields {
            match name.as_bytes() {
                b"x" => x = value.get().as_f64(),
                b"y" => y = value.get().as_f64(),
                b"z" => z = value.get().as_f64(),
                _ => {}
            }
        }
        Some([x?, y?, z.unwrap_or(0.0)])
    }

    pub fn table_fields(&self) -> impl Iterator<Item = &Text> {
        self.fields.iter().filter(|(_, value)| value.get().is_container()).map(|(name, _)| name)
    }

    fn bytes(&self) -> usize {
        size_of::<Self>()
            + self.fields.iter().map(|(name, value)| field_bytes(name, value.get())).sum::<usize>()
    }

    pub(super) fn entry(&self) -> Value {
        let fields = self.fields.iter().map(|(name, value)| (name.as_str(), value.get().clone()));
        Value::map(fields.chain([("kind", self.kind.clone().into()), ("owner", self.owner.into())]))
    }
}

/// As the map of its fields.
impl Peek for Entity {
    fn see(&self, _: usize) -> Seen {
        let length = self.fields.iter().filter(|(_, value)| !value.get().is_null()).count();
        Seen::Container { is_list: false, length: Some(length), identity: None }
    }

    fn each(&self, skip: usize, visit: &mut dyn FnMut(Key, &dyn Peek) -> bool) {
        let fields = self.fields.iter().filter(|(_, value)| !value.get().is_null());
        fields.skip(skip).all(|(name, value)| visit(Key::Text(name.clone()), value.get()));
    }

    fn under(&self, key: &Key, visit: &mut dyn FnMut(&dyn Peek)) {
        match key {
            Key::Text(name) if !self.field(name).is_null() => visit(self.field(name)),
            _ => {}
        }
    }
}

#[derive(Clone, Default)]
pub(crate) struct Entities {
    records: ByEntity<Entity>,
    ids: BTreeSet<EntityId>,
    by_kind: BTreeMap<Text, BTreeSet<EntityId>>,
    by_owner: BTreeSet<(UserId, EntityId)>,
    /// Changed or added since the last flush.
    marked: Vec<EntityId>,
    /// Removed since the last flush, and known to clients.
    removed: Vec<EntityId>,
    pub(super) last_id: u64,
    bytes: usize,
    pub(super) unsaved: Unsaved,
    pub space: Space,
    hiding: Hiding,
}

impl Entities {
    pub fn get(&self, id: EntityId) -> Result<&Entity, String> {
        self.records.get(&id).ok_or_else(|| is_gone(id))
    }

    pub(super) fn count(&self) -> usize {
        self.records.len()
    }

    /// By name, each with how many there are of it.
    pub(super) fn kinds(&self) -> impl Iterator<Item = (&Text, usize)> {
        self.by_kind.iter().map(|(kind, ids)| (kind, ids.len()))
    }

    /// Oldest first.
    pub fn ids(&self, kind: Option<&str>) -> impl Iterator<Item = EntityId> {
        let of_kind = kind.and_then(|kind| self.by_kind.get(kind)).into_iter().flatten();
        let all = kind.is_none().then_some(&self.ids).into_iter().flatten();
        of_kind.chain(all).copied()
    }

    pub fn owned_by(&self, user: UserId) -> Vec<EntityId> {
        self.each_owned_by(user).collect()
    }

    pub(super) fn each_owned_by(&self, user: UserId) -> impl Iterator<Item = EntityId> {
        let onward = self.by_owner.range((user, EntityId(0))..);
        onward.take_while(move |&&(owner, _)| owner == user).map(|&(_, id)| id)
    }

    pub(super) fn add(
        &mut self,
        kind: Text,
        owner: Option<UserId>,
        fields: Map,
        limits: &Limits,
    ) -> Result<EntityId, String> {
        if self.records.len() >= limits.entities_per_room.as_usize() {
            return Err(format!("the room has reached entities_per_room ({})", limits.entities_per_room.0));
        }
        if !(1..=MAX_NAME_BYTES).contains(&kind.len()) {
            return Err(format!("a kind has 1 to {MAX_NAME_BYTES} bytes"));
        }
        if fields.len() > MAX_FIELDS {
            return Err(too_many_fields());
        }
        fields.iter().try_for_each(|(name, value)| check_field(name, value, limits))?;
        let fields = fields.into_iter().map(|(name, value)| (name, Tracked::new(value))).collect();
        let entity = Entity { kind, owner, fields, is_new: true, is_marked: true, sent_owner: None };
        check_memory(self.bytes + entity.bytes(), limits)?;

        self.last_id += 1;
        let id = EntityId(self.last_id);
        self.marked.push(id);
        self.space.place(id, &entity.kind, entity.position());
        self.insert(id, entity);
        Ok(id)
    }

    fn insert(&mut self, id: EntityId, entity: Entity) {
        self.bytes += entity.bytes();
        self.unsaved.note(page_of(id.0));
        self.by_kind.entry(entity.kind.clone()).or_default().insert(id);
        self.by_owner.extend(entity.owner.map(|owner| (owner, id)));
        self.ids.insert(id);
        self.records.insert(id, entity);
    }

    pub(super) fn remove(&mut self, id: EntityId) -> Option<Entity> {
        let entity = self.records.remove(&id)?;
        self.ids.remove(&id);
        if self.by_kind.get_mut(&entity.kind).is_some_and(|ids| ids.remove(&id) && ids.is_empty()) {
            self.by_kind.remove(&entity.kind);
        }
        if let Some(owner) = entity.owner {
            self.by_owner.remove(&(owner, id));
        }
        if !entity.is_new {
            self.removed.push(id);
        }
        self.space.remove(id);
        self.forget_hiding(id);
        self.bytes -= entity.bytes();
        self.unsaved.note(page_of(id.0));
        Some(entity)
    }

    /// Returns whether the field held a list or map before.
    pub(super) fn set_field(
        &mut self,
        id: EntityId,
        name: &str,
        value: Value,
        limits: &Limits,
    ) -> Result<bool, String> {
        let entity = self.records.get_mut(&id).ok_or_else(|| is_gone(id))?;
        check_field(name, &value, limits)?;
        let index = entity.fields.iter().position(|(known, _)| known == name);
        let old = index.map_or(&Value::Null, |index| entity.fields[index].1.get());
        let was_table = old.is_container();
        if *old == value {
            return Ok(was_table);
        }
        let bytes = self.bytes - field_bytes(name, old) + field_bytes(name, &value);
        if bytes > self.bytes {
            check_memory(bytes, limits)?;
        }
        if index.is_none() && entity.fields.len() == MAX_FIELDS {
            return Err(too_many_fields());
        }
        let index = index.unwrap_or_else(|| {
            entity.fields.push((name.into(), Tracked::default()));
            entity.fields.len() - 1
        });
        entity.fields[index].1.set(value);
        if AXES.contains(&name) {
            self.space.place(id, &entity.kind, entity.position());
        } else if name == TELEPORTS {
            self.space.jumped(id);
        }
        self.bytes = bytes;
        self.unsaved.note(page_of(id.0));
        mark(id, entity, &mut self.marked);
        Ok(was_table)
    }

    pub fn set_owner(&mut self, id: EntityId, owner: Option<UserId>) -> Result<(), String> {
        let entity = self.records.get_mut(&id).ok_or_else(|| is_gone(id))?;
        if entity.owner != owner {
            if let Some(old) = entity.owner {
                self.by_owner.remove(&(old, id));
            }
            self.by_owner.extend(owner.map(|owner| (owner, id)));
            entity.sent_owner.get_or_insert(entity.owner);
            entity.owner = owner;
            self.unsaved.note(page_of(id.0));
            mark(id, entity, &mut self.marked);
        }
        Ok(())
    }

    pub(super) fn view(&self) -> Value {
        Value::Map(self.ids.iter().map(|id| (id.to_compact_string(), self.records[id].entry())).collect())
    }
}

fn mark(id: EntityId, entity: &mut Entity, marked: &mut Vec<EntityId>) {
    if !entity.is_marked {
        entity.is_marked = true;
        marked.push(id);
    }
}
