//! Copies a room's tables out of one VM and into the next.
//!
//! Neither direction recurses, since a script's data may be of any depth. Tables wait in a Lua
//! table, because mlua can hold only so many references at once.

use std::collections::VecDeque;
use std::collections::hash_map::{Entry, HashMap};
use std::ffi::c_void;

use innkeep_core::extension::{Heap, Item, LeftBehind, Node, Slot};
use innkeep_core::value::{MAX_INTEGER, Step};
use mlua::{Lua, Result, Table, Value as LuaValue, Vector};

use super::values::{Bridge, handle_of, import_handle, noun};

/// A longer string is saved once, however many tables hold it.
const MAX_COPIED_TEXT_BYTES: usize = 64;
const MAX_SHOWN_STEPS: usize = 12;

/// Something that did not make it: at `key` in a node, or about the node itself.
struct Loss {
    node: usize,
    key: Option<Item>,
    what: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Roots {
    All,
    /// And the profiles that it holds, so that they stay one table with it.
    State,
}

pub fn save(lua: &Lua, bridge: &Bridge, wanted: Roots) -> Result<(Heap, LeftBehind)> {
    let mut saver = Saver { nodes: Vec::new(), by_address: HashMap::new(), tables: lua.create_table()? };
    let (slots, mut roots) = (bridge.slots.lock(), Vec::new());
    let state = slots.get(&Slot::State).filter(|_| wanted == Roots::State).map(|state| (&Slot::State, state));
    for (slot, value) in (wanted == Roots::All).then(|| slots.writable()).into_iter().flatten().chain(state) {
        roots.extend(saver.item(value)?.map(|item| (slot.clone(), item)));
    }

    let mut losses = Vec::new();
    let mut node = 0;
    while node < saver.nodes.len() {
        if let Some(table) = saver.tables.raw_get::<Option<Table>>(node + 1)? {
            if wanted == Roots::State {
                roots.extend(slots.profiles_at(&table).map(|slot| (slot, Item::Node(node))));
            }
            let is_list = bridge.is_marked(&table);
            if !is_list && table.metatable().is_some() {
                losses.push(Loss { node, key: None, what: "has a metatable".into() });
            }
            let entries = saver.entries(&table, |key, what| losses.push(Loss { node, key, what }))?;
            saver.nodes[node] = Node::Table { entries, is_list };
        }
        node += 1;
    }
    let heap = Heap { roots, nodes: saver.nodes };
    let left_behind = report(&heap, &losses);
    Ok((heap, left_behind))
}

struct Saver {
    nodes: Vec<Node>,
    by_address: HashMap<*const c_void, usize>,
    /// The table of each node that is one, at its index plus 1.
    tables: Table,
}

impl Saver {
    fn entries(
        &mut self,
        table: &Table,
        mut lose: impl FnMut(Option<Item>, String),
    ) -> Result<Vec<(Item, Item)>> {
        let mut entries = Vec::new();
        table.for_each(|key: LuaValue, value: LuaValue| {
            match self.item(&key)? {
                None => lose(None, format!("has {} as a key", noun(&key))),
                Some(key) => match self.item(&value)? {
                    None => lose(Some(key), format!("is {}", noun(&value))),
                    Some(value) => entries.push((key, value)),
                },
            }
            Ok(())
        })?;
        Ok(entries)
    }

    /// `None` for what cannot leave the VM.
    fn item(&mut self, value: &LuaValue) -> Result<Option<Item>> {
        Ok(Some(match value {
            LuaValue::Nil | LuaValue::LightUserData(_) => Item::Null,
            LuaValue::Boolean(flag) => Item::Bool(*flag),
            LuaValue::Integer(number) => match *number as f64 {
                exact if exact.abs() <= MAX_INTEGER as f64 => Item::Int(exact as i64),
                large => Item::Float(large),
            },
            LuaValue::Number(number) => Item::Float(*number),
            LuaValue::Vector(vector) => Item::Vector([vector.x(), vector.y(), vector.z()]),
            LuaValue::String(text) => {
                let bytes = text.as_bytes();
                match (bytes.len() <= MAX_COPIED_TEXT_BYTES).then(|| str::from_utf8(&bytes)) {
                    Some(Ok(short)) => Item::Text(short.into()),
                    _ => Item::Node(self.node(value, || Node::String(bytes.to_vec()))),
                }
            }
            LuaValue::Buffer(buffer) => Item::Node(self.node(value, || Node::Bytes(buffer.to_vec()))),
            LuaValue::Table(table) => {
                let node = self.node(value, || Node::List(Vec::new()));
                self.tables.raw_set(node + 1, table)?;
                Item::Node(node)
            }
            _ => return Ok(handle_of(value).map(Item::Handle)),
        }))
    }

    fn node(&mut self, value: &LuaValue, make: impl FnOnce() -> Node) -> usize {
        *self.by_address.entry(value.to_pointer()).or_insert_with(|| {
            self.nodes.push(make());
            self.nodes.len() - 1
        })
    }
}

pub fn restore(lua: &Lua, bridge: &Bridge, heap: &Heap) -> Result<LeftBehind> {
    let made = lua.create_table_with_capacity(heap.nodes.len(), 0)?;
    for (index, node) in heap.nodes.iter().enumerate() {
        made.raw_seti(index + 1, empty(lua, bridge, node)?)?;
    }
    let value = |item: &Item| match item {
        Item::Null => Ok(LuaValue::NULL),
        Item::Absent => Ok(LuaValue::Nil),
        Item::Bool(flag) => Ok(LuaValue::Boolean(*flag)),
        Item::Int(number) => Ok(LuaValue::Number(*number as f64)),
        Item::Float(number) => Ok(LuaValue::Number(*number)),
        Item::Text(text) => lua.create_string(text).map(LuaValue::String),
        Item::Char(letter) => lua.create_string(letter.to_string()).map(LuaValue::String),
        Item::Vector([x, y, z]) => Ok(LuaValue::Vector(Vector::new(*x, *y, *z))),
        Item::Handle(handle) => import_handle(lua, *handle),
        Item::Node(node) => made.raw_get(node + 1),
    };

    let mut losses = Vec::new();
    for (node, contents) in heap.nodes.iter().enumerate() {
        let LuaValue::Table(table) = made.raw_get(node + 1)? else { continue };
        for (key, item) in entries(contents) {
            match item {
                Item::Int(number) if number.unsigned_abs() > MAX_INTEGER as u64 => {
                    if matches!(contents, Node::List(_)) {
                        table.raw_set(value(&key)?, LuaValue::NULL)?;
                    }
                    let what = format!("is {number}, and Lua's integers are exact only to ±2^53");
                    losses.push(Loss { node, key: Some(key), what });
                }
                _ => table.raw_set(value(&key)?, value(item)?)?,
            }
        }
    }
    for (slot, item) in &heap.roots {
        let root = value(item)?;
        bridge.slots.lock().keep(slot.clone(), root);
    }
    Ok(report(heap, &losses))
}

/// A string or buffer in full; a table with room for its entries.
fn empty(lua: &Lua, bridge: &Bridge, node: &Node) -> Result<LuaValue> {
    let (items, keys, is_list) = match node {
        Node::String(bytes) => return lua.create_string(bytes).map(LuaValue::String),
        Node::Bytes(bytes) => return lua.create_buffer(bytes).map(LuaValue::Buffer),
        Node::List(items) => (items.len(), 0, true),
        Node::Table { entries, is_list } => {
            let items =
                entries.iter().zip(1..).take_while(|((key, _), index)| *key == Item::Int(*index)).count();
            (items, entries.len() - items, *is_list)
        }
    };
    let table = lua.create_table_with_capacity(items, keys)?;
    table.set_metatable(is_list.then(|| bridge.list_mark.clone()))?;
    Ok(LuaValue::Table(table))
}

/// With keys as Lua has them.
fn entries(node: &Node) -> impl Iterator<Item = (Item, &Item)> {
    let (items, keyed): (&[_], &[_]) = match node {
        Node::List(items) => (items, &[]),
        Node::Table { entries, .. } => (&[], entries),
        Node::Bytes(_) | Node::String(_) => (&[], &[]),
    };
    (1..).map(Item::Int).zip(items).chain(keyed.iter().map(|(key, value)| (key.clone(), value)))
}

/// How a node is reached on a shortest path from a slot.
enum Origin<'a> {
    Root(&'a Slot),
    Under(usize, Item),
}

fn report(heap: &Heap, losses: &[Loss]) -> LeftBehind {
    let mut left_behind = LeftBehind::default();
    let origins = if losses.is_empty() { HashMap::new() } else { origins(heap) };
    for loss in losses {
        left_behind.add(|| format!("{} {}", path(&origins, loss), loss.what));
    }
    left_behind
}

fn origins(heap: &Heap) -> HashMap<usize, Origin<'_>> {
    let mut origins = HashMap::new();
    let mut waiting: VecDeque<_> =
        heap.roots.iter().map(|(slot, item)| (item.clone(), Origin::Root(slot))).collect();
    while let Some((item, origin)) = waiting.pop_front() {
        let Item::Node(node) = item else { continue };
        let Entry::Vacant(unseen) = origins.entry(node) else { continue };
        unseen.insert(origin);
        for (key, value) in entries(&heap.nodes[node]) {
            let nodes = [value, &key].into_iter().filter(|item| matches!(item, Item::Node(_)));
            waiting.extend(nodes.map(|item| (item.clone(), Origin::Under(node, key.clone()))));
        }
    }
    origins
}

fn path(origins: &HashMap<usize, Origin>, loss: &Loss) -> String {
    let mut keys: Vec<_> = loss.key.iter().collect();
    let mut node = loss.node;
    let root = loop {
        match origins.get(&node) {
            Some(Origin::Root(slot)) => break slot.to_string(),
            Some(Origin::Under(parent, key)) => {
                keys.push(key);
                node = *parent;
            }
            None => break "a table used as a key".to_owned(),
        }
    };
    let steps: String = keys.iter().rev().take(MAX_SHOWN_STEPS).map(|key| step(key)).collect();
    format!("{root}{steps}{}", if keys.len() > MAX_SHOWN_STEPS { "…" } else { "" })
}

fn step(key: &Item) -> String {
    match key {
        Item::Text(text) => Step::Key(text.clone()).to_string(),
        Item::Int(index) => Step::Index(*index).to_string(),
        Item::Float(number) => format!("[{number}]"),
        Item::Bool(flag) => format!("[{flag}]"),
        Item::Handle(handle) => format!("[{handle}]"),
        _ => "[…]".to_owned(),
    }
}
