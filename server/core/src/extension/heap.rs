//! A script's data outside any VM: what one version of the code hands to the next.
//!
//! It is a graph, so it holds what a wire value cannot: shared references, cycles, keys of any
//! type, infinities and handles.

use super::Slot;
use crate::id::Handle;
use crate::value::Text;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Heap {
    pub roots: Vec<(Slot, Item)>,
    pub nodes: Vec<Node>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Item {
    Null,
    /// Rhai's `()` under a map's key, which in Lua is no entry at all.
    Absent,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(Text),
    Char(char),
    Vector([f32; 3]),
    Handle(Handle),
    /// An index into [`Heap::nodes`].
    Node(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    List(Vec<Item>),
    /// `is_list` says what the table counts as when it is empty.
    Table {
        entries: Vec<(Item, Item)>,
        is_list: bool,
    },
    Bytes(Vec<u8>),
    /// A string that is long, and so kept once however often it is used, or that is not UTF-8.
    String(Vec<u8>),
}

impl Heap {
    /// By node: whether more than one place holds it.
    pub(crate) fn shared_nodes(&self) -> Vec<bool> {
        let mut holders = vec![0_u8; self.nodes.len()];
        let mut count = |item: &Item| {
            if let Item::Node(node) = *item {
                holders[node] = holders[node].saturating_add(1);
            }
        };
        self.roots.iter().for_each(|(_, item)| count(item));
        for node in &self.nodes {
            match node {
                Node::List(items) => items.iter().for_each(&mut count),
                Node::Table { entries, .. } => {
                    entries.iter().flat_map(|(key, value)| [key, value]).for_each(&mut count)
                }
                Node::Bytes(_) | Node::String(_) => {}
            }
        }
        holders.into_iter().map(|count| count > 1).collect()
    }
}

impl Node {
    /// The values of a Lua table in order, if its keys are just the integers from 1 to its size.
    pub fn as_sequence(entries: &[(Item, Item)]) -> Option<Vec<&Item>> {
        let mut items = vec![&Item::Null; entries.len()];
        for (key, item) in entries {
            let Item::Int(key) = key else { return None };
            *items.get_mut(usize::try_from(*key).ok()?.checked_sub(1)?)? = item;
        }
        Some(items)
    }
}

/// What a reload could not carry over, each as a sentence that starts with its path.
#[derive(Debug, Default)]
pub struct LeftBehind {
    pub named: Vec<String>,
    pub unnamed: usize,
}

impl LeftBehind {
    const MAX_NAMED: usize = 20;

    pub(crate) fn sentences(self) -> impl Iterator<Item = String> {
        self.named.into_iter().chain((self.unnamed > 0).then(|| format!("{} more like these", self.unnamed)))
    }

    pub fn add(&mut self, describe: impl FnOnce() -> String) {
        if self.named.len() < Self::MAX_NAMED {
            self.named.push(describe());
        } else {
            self.unnamed += 1;
        }
    }
}
