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

/// What a reload could not carry over, each as a sentence that starts with its path.
#[derive(Debug, Default)]
pub struct LeftBehind {
    pub named: Vec<String>,
    pub unnamed: usize,
}

impl LeftBehind {
    const MAX_NAMED: usize = 20;

    pub fn add(&mut self, describe: impl FnOnce() -> String) {
        if self.named.len() < Self::MAX_NAMED {
            self.named.push(describe());
        } else {
            self.unnamed += 1;
        }
    }
}
