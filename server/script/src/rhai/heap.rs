//! Carries a VM's data over a reload or a snapshot, to and from either language.

use std::collections::HashMap;

use innkeep_core::extension::{Heap, Item, LeftBehind, Node, Slot};
use innkeep_core::value::Step;
use rhai::{Array, Dynamic, FnPtr, ImmutableString, Map};

use super::convert::noun;
use super::handles;
use super::slots::Slots;
use crate::allocator::net_bytes;

const MAX_DEPTH: usize = 1000;
const MAX_SHOWN_STEPS: usize = 12;
/// Text longer than this is kept once, however many values share it.
const SHORT_TEXT_BYTES: usize = 64;

/// Where a walk is, and what it has had to leave.
#[derive(Default)]
struct Trail {
    root: String,
    steps: Vec<Step>,
    left: LeftBehind,
}

impl Trail {
    fn leave(&mut self, what: &str) {
        self.left.add(|| {
            let path: String = self.steps.iter().take(MAX_SHOWN_STEPS).map(Step::to_string).collect();
            let cut = if self.steps.len() > MAX_SHOWN_STEPS { "…" } else { "" };
            format!("{}{path}{cut} {what}", self.root)
        });
    }

    fn leave_if_too_deep(&mut self) -> bool {
        let is_too_deep = self.steps.len() > MAX_DEPTH;
        if is_too_deep {
            self.leave(&format!("is nested more than {MAX_DEPTH} deep"));
        }
        is_too_deep
    }
}

pub(super) fn save<'a>(slots: &Slots, wanted: impl Iterator<Item = &'a Slot>) -> (Heap, LeftBehind) {
    let mut saver = Saver::default();
    for slot in wanted {
        saver.trail.root = slot.to_string();
        if let Some(item) = slots.read(slot, |value| saver.item(value)).flatten() {
            saver.heap.roots.push((slot.clone(), item));
        }
    }
    (saver.heap, saver.trail.left)
}

#[derive(Default)]
struct Saver {
    heap: Heap,
    trail: Trail,
    long_texts: HashMap<*const u8, Item>,
}

impl Saver {
    fn item(&mut self, value: &Dynamic) -> Option<Item> {
        if self.trail.leave_if_too_deep() {
            return None;
        }
        Some(if let Ok(number) = value.as_int() {
            Item::Int(number)
        } else if let Ok(number) = value.as_float() {
            Item::Float(number)
        } else if let Ok(text) = value.as_immutable_string_ref() {
            self.text(&text)
        } else if let Ok(flag) = value.as_bool() {
            Item::Bool(flag)
        } else if let Ok(character) = value.as_char() {
            Item::Char(character)
        } else if value.is_unit() {
            Item::Null
        } else if let Ok(items) = value.as_array_ref() {
            let items = (0..).zip(items.iter()).map(|(index, item)| self.part(Step::Index(index), item));
            let items = items.map(|item| item.unwrap_or(Item::Null)).collect();
            self.node(Node::List(items))
        } else if let Ok(map) = value.as_map_ref() {
            let entries = map.iter().filter_map(|(key, entry)| {
                let item = self.part(Step::Key(key.as_str().into()), entry)?;
                Some((Item::Text(key.as_str().into()), if item == Item::Null { Item::Absent } else { item }))
            });
            let entries = entries.collect();
            self.node(Node::Table { entries, is_list: false })
        } else if let Ok(bytes) = value.as_blob_ref() {
            self.node(Node::Bytes(bytes.clone()))
        } else if let Some(handle) = handles::unwrap(value) {
            Item::Handle(handle)
        } else {
            let is_closure = value.read_lock::<FnPtr>().is_some_and(|function| function.is_anonymous());
            self.trail
                .leave(&format!("is {}", if is_closure { "a function (a closure)" } else { noun(value) }));
            return None;
        })
    }

    fn part(&mut self, step: Step, value: &Dynamic) -> Option<Item> {
        self.trail.steps.push(step);
        let item = self.item(value);
        self.trail.steps.pop();
        item
    }

    fn text(&mut self, text: &str) -> Item {
        if text.len() <= SHORT_TEXT_BYTES {
            return Item::Text(text.into());
        }
        if !self.long_texts.contains_key(&text.as_ptr()) {
            let item = self.node(Node::String(text.into()));
            self.long_texts.insert(text.as_ptr(), item);
        }
        self.long_texts[&text.as_ptr()].clone()
    }

    fn node(&mut self, node: Node) -> Item {
        self.heap.nodes.push(node);
        Item::Node(self.heap.nodes.len() - 1)
    }
}

/// Fails past `limit_bytes`: a table that Lua shares becomes a copy in each place that holds it.
pub(super) fn restore(heap: &Heap, limit_bytes: usize) -> Result<(Vec<(Slot, Dynamic)>, LeftBehind), String> {
    let mut restorer = Restorer {
        heap,
        trail: Trail::default(),
        is_open: vec![false; heap.nodes.len()],
        long_texts: HashMap::new(),
        net_at_start: net_bytes(),
        limit_bytes,
        visits: 0,
    };
    let mut roots = Vec::new();
    for (slot, item) in &heap.roots {
        restorer.trail.root = slot.to_string();
        match restorer.value(item)? {
            Some(value) if value.is_map() || (value.is_array() && matches!(slot, Slot::Field(..))) => {
                roots.push((slot.clone(), value));
            }
            Some(value) if value.as_array_ref().is_ok_and(|items| items.is_empty()) => {
                roots.push((slot.clone(), Dynamic::from_map(Map::new())));
            }
            Some(value) => {
                restorer.trail.leave(&format!("is {}, and in Rhai it must be a map", noun(&value)))
            }
            None => {}
        }
    }
    Ok((roots, restorer.trail.left))
}

struct Restorer<'a> {
    heap: &'a Heap,
    trail: Trail,
    /// By node: whether the walk is inside it.
    is_open: Vec<bool>,
    long_texts: HashMap<usize, ImmutableString>,
    net_at_start: isize,
    limit_bytes: usize,
    /// Counts as a byte each, so that what is left behind, and takes no memory, is bounded too.
    visits: usize,
}

type Restored = Result<Option<Dynamic>, String>;

impl Restorer<'_> {
    fn value(&mut self, item: &Item) -> Restored {
        self.visit()?;
        Ok(Some(match item {
            Item::Null | Item::Absent => Dynamic::UNIT,
            Item::Bool(flag) => Dynamic::from_bool(*flag),
            Item::Int(number) => Dynamic::from_int(*number),
            Item::Float(number) => Dynamic::from_float(*number),
            Item::Text(text) => text.as_str().into(),
            Item::Char(character) => Dynamic::from_char(*character),
            Item::Handle(handle) => handles::wrap(*handle),
            Item::Vector(_) => return self.leave("is a vector, which Rhai does not have"),
            Item::Node(index) if self.is_open[*index] => {
                return self.leave("is a cycle, which Rhai cannot hold");
            }
            Item::Node(_) if self.trail.leave_if_too_deep() => return Ok(None),
            Item::Node(index) => {
                self.is_open[*index] = true;
                let value = self.node(*index);
                self.is_open[*index] = false;
                return value;
            }
        }))
    }

    fn visit(&mut self) -> Result<(), String> {
        self.visits += 1;
        if self.visits.saturating_add_signed(net_bytes().wrapping_sub(self.net_at_start)) > self.limit_bytes {
            return Err(format!("{} does not fit in the script's memory limit", self.trail.root));
        }
        Ok(())
    }

    fn node(&mut self, index: usize) -> Restored {
        Ok(Some(match &self.heap.nodes[index] {
            Node::Bytes(bytes) => Dynamic::from_blob(bytes.clone()),
            Node::String(_) if self.long_texts.contains_key(&index) => self.long_texts[&index].clone().into(),
            Node::String(bytes) => match str::from_utf8(bytes) {
                Ok(text) => self.long_texts.entry(index).or_insert(text.into()).clone().into(),
                Err(_) => return self.leave("is a string that is not UTF-8"),
            },
            Node::List(items) => self.list(items.iter())?,
            Node::Table { entries, is_list } => match Node::as_sequence(entries) {
                Some(items) if *is_list || !items.is_empty() => self.list(items.into_iter())?,
                _ => {
                    let mut map = Map::new();
                    entries.iter().try_for_each(|(key, item)| self.entry(&mut map, key, item))?;
                    Dynamic::from_map(map)
                }
            },
        }))
    }

    fn list<'i>(&mut self, items: impl ExactSizeIterator<Item = &'i Item>) -> Result<Dynamic, String> {
        let mut list = Array::with_capacity(items.len());
        for (index, item) in (0..).zip(items) {
            list.push(self.part(Step::Index(index), item)?.unwrap_or_default());
        }
        Ok(Dynamic::from_array(list))
    }

    fn entry(&mut self, map: &mut Map, key: &Item, item: &Item) -> Result<(), String> {
        self.visit()?;
        let text = match key {
            Item::Text(text) => Some(text.as_str()),
            Item::Node(index) => match &self.heap.nodes[*index] {
                Node::String(bytes) => str::from_utf8(bytes).ok(),
                _ => None,
            },
            _ => None,
        };
        match (text, key) {
            (Some(text), _) => {
                map.extend(self.part(Step::Key(text.into()), item)?.map(|value| (text.into(), value)))
            }
            (None, Item::Int(index)) => {
                self.trail.steps.push(Step::Index(*index));
                self.trail.leave("has a key that is not text, which Rhai cannot hold");
                self.trail.steps.pop();
            }
            (None, _) => self.trail.leave("has a key that is not text, which Rhai cannot hold"),
        }
        Ok(())
    }

    fn part(&mut self, step: Step, item: &Item) -> Restored {
        self.trail.steps.push(step);
        let value = self.value(item);
        self.trail.steps.pop();
        value
    }

    fn leave(&mut self, what: &str) -> Restored {
        self.trail.leave(what);
        Ok(None)
    }
}
