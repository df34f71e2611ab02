//! How a script's data is stored, so that a small change to it changes few bytes.
//!
//! A node is written where it is first met, and nothing is numbered by position: a list's items have
//! no keys, and a node that is met again has a label made from the text keys on the way to it.
//! Neither direction recurses, since a script's data may be of any depth.

use std::collections::HashMap;

use super::Unreadable;
use super::codec::{Reader, Stored, encode, unknown_tag, write_bytes};
use super::values::tagged;
use crate::extension::{Heap, Item, Node};

const NULL: u8 = 0;
const ABSENT: u8 = 1;
const FALSE: u8 = 2;
const TRUE: u8 = 3;
const INT: u8 = 4;
const FLOAT: u8 = 5;
const TEXT: u8 = 6;
const CHAR: u8 = 7;
const VECTOR: u8 = 8;
const HANDLE: u8 = 9;
const LIST: u8 = 10;
/// Then how many entries have the keys 1, 2, 3 and so on, and how many others follow.
const TABLE: u8 = 11;
const LIST_TABLE: u8 = 12;
const BYTES: u8 = 13;
const STRING: u8 = 14;
/// Then a label, and the node that bears it.
const LABELLED: u8 = 15;
const SAME_AS: u8 = 16;

/// A hash of a path, and how many nodes had that hash before.
type Label = (u32, u32);

impl Stored for Heap {
    fn write(&self, out: &mut Vec<u8>) {
        let mut writer = Writer {
            heap: self,
            is_shared: self.shared_nodes(),
            labels: HashMap::new(),
            counts: HashMap::new(),
            waiting: Vec::new(),
        };
        let mut roots: Vec<_> = self.roots.iter().collect();
        roots.sort_by_key(|(slot, _)| slot);
        roots.len().write(out);
        for (slot, root) in roots {
            slot.write(out);
            writer.waiting.push((root, extended(0, &encode(slot))));
            while let Some((item, path)) = writer.waiting.pop() {
                writer.item(item, path, out);
            }
        }
    }

    fn read(from: &mut Reader) -> Result<Self, Unreadable> {
        let (mut builder, mut roots) = (Builder::default(), Vec::new());
        for _ in 0..from.take::<usize>()? {
            roots.push((from.take()?, builder.item(from)?));
            builder.fill_open_nodes(from)?;
        }
        Ok(Self { roots, nodes: builder.nodes })
    }
}

fn extended(path: u32, step: &[u8]) -> u32 {
    let hash = step.iter().fold(path, |hash, &byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
    // Three bytes when written.
    hash % (1 << 21)
}

struct Writer<'a> {
    heap: &'a Heap,
    is_shared: Vec<bool>,
    labels: HashMap<usize, Label>,
    counts: HashMap<u32, u32>,
    /// Last first, each with the hash of its path.
    waiting: Vec<(&'a Item, u32)>,
}

impl Writer<'_> {
    fn item(&mut self, item: &Item, path: u32, out: &mut Vec<u8>) {
        match item {
            Item::Null => out.push(NULL),
            Item::Absent => out.push(ABSENT),
            Item::Bool(flag) => out.push(if *flag { TRUE } else { FALSE }),
            Item::Int(number) => tagged(INT, number, out),
            Item::Float(number) => tagged(FLOAT, number, out),
            Item::Text(text) => tagged(TEXT, text, out),
            Item::Char(letter) => tagged(CHAR, letter, out),
            Item::Vector([x, y, z]) => tagged(VECTOR, &(*x, *y, *z), out),
            Item::Handle(handle) => tagged(HANDLE, handle, out),
            Item::Node(node) if !self.is_shared[*node] => self.node(*node, path, out),
            Item::Node(node) => {
                if let Some(label) = self.labels.get(node) {
                    return tagged(SAME_AS, label, out);
                }
                let count = self.counts.entry(path).or_default();
                tagged(LABELLED, &(path, *count), out);
                self.labels.insert(*node, (path, *count));
                *count += 1;
                self.node(*node, path, out);
            }
        }
    }

    fn node(&mut self, node: usize, path: u32, out: &mut Vec<u8>) {
        match &self.heap.nodes[node] {
            node @ (Node::Bytes(bytes) | Node::String(bytes)) => {
                out.push(if matches!(node, Node::Bytes(_)) { BYTES } else { STRING });
                write_bytes(bytes, out);
            }
            Node::List(items) => {
                tagged(LIST, &items.len(), out);
                self.waiting.extend(items.iter().rev().map(|item| (item, path)));
            }
            Node::Table { entries, is_list } => {
                let in_order =
                    entries.iter().zip(1..).take_while(|((key, _), index)| *key == Item::Int(*index));
                let (listed, keyed) = entries.split_at(in_order.count());
                tagged(if *is_list { LIST_TABLE } else { TABLE }, &(listed.len(), keyed.len()), out);
                for (key, value) in keyed.iter().rev() {
                    let step = if let Item::Text(text) = key { text.as_bytes() } else { &[] };
                    self.waiting.extend([(value, extended(path, step)), (key, path)]);
                }
                self.waiting.extend(listed.iter().rev().map(|(_, value)| (value, path)));
            }
        }
    }
}

/// A node that waits for this many more items, and then this many entries.
struct Open {
    node: usize,
    listed: usize,
    keyed: usize,
    key: Option<Item>,
}

#[derive(Default)]
struct Builder {
    nodes: Vec<Node>,
    labels: HashMap<Label, usize>,
    open: Vec<Open>,
}

impl Builder {
    fn fill_open_nodes(&mut self, from: &mut Reader) -> Result<(), Unreadable> {
        while let Some(open) = self.open.last() {
            if open.listed == 0 && open.keyed == 0 {
                self.open.pop();
                continue;
            }
            let depth = self.open.len() - 1;
            let item = self.item(from)?;
            let open = &mut self.open[depth];
            match (&mut self.nodes[open.node], open.key.take()) {
                (Node::List(items), _) => {
                    items.push(item);
                    open.listed -= 1;
                }
                (Node::Table { entries, .. }, _) if open.listed > 0 => {
                    entries.push((Item::Int(entries.len() as i64 + 1), item));
                    open.listed -= 1;
                }
                (Node::Table { entries, .. }, Some(key)) => {
                    entries.push((key, item));
                    open.keyed -= 1;
                }
                _ => open.key = Some(item),
            }
        }
        Ok(())
    }

    /// A list or table is left open.
    fn item(&mut self, from: &mut Reader) -> Result<Item, Unreadable> {
        Ok(match from.take::<u8>()? {
            NULL => Item::Null,
            ABSENT => Item::Absent,
            FALSE => Item::Bool(false),
            TRUE => Item::Bool(true),
            INT => Item::Int(from.take()?),
            FLOAT => Item::Float(from.take()?),
            TEXT => Item::Text(from.take()?),
            CHAR => Item::Char(from.take()?),
            VECTOR => Item::Vector([from.take()?, from.take()?, from.take()?]),
            HANDLE => Item::Handle(from.take()?),
            SAME_AS => match self.labels.get(&from.take()?) {
                Some(&node) => Item::Node(node),
                None => return Err(Unreadable::because("a label is unknown")),
            },
            LABELLED => {
                self.labels.insert(from.take()?, self.nodes.len());
                self.node(from.take()?, from)?
            }
            tag => self.node(tag, from)?,
        })
    }

    fn node(&mut self, tag: u8, from: &mut Reader) -> Result<Item, Unreadable> {
        let (contents, (listed, keyed)) = match tag {
            BYTES => (Node::Bytes(from.bytes()?.to_vec()), (0, 0)),
            STRING => (Node::String(from.bytes()?.to_vec()), (0, 0)),
            LIST => (Node::List(Vec::new()), (from.take()?, 0)),
            TABLE | LIST_TABLE => {
                (Node::Table { entries: Vec::new(), is_list: tag == LIST_TABLE }, from.take()?)
            }
            _ => return Err(unknown_tag(tag, "item")),
        };
        let node = self.nodes.len();
        self.nodes.push(contents);
        self.open.push(Open { node, listed, keyed, key: None });
        Ok(Item::Node(node))
    }
}
