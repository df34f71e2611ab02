//! A sorted set in the store that knows each key's place: a B-tree whose branches count what is below them.
//!
//! Every use reads the head first, so transactions take turns and cannot wait for each other in a circle.
//! Nodes are split when full and deleted when empty, but never merged.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::office::damaged;
use super::{Office, Outcome};
use crate::value::Value;

const FANOUT: usize = 64;

pub(super) type Key = [u8; 24];

pub(super) struct Ranking<'a, 'b> {
    pub office: &'a mut Office<'b>,
    collection: &'static str,
    prefix: String,
    head: Head,
}

#[derive(Default, Deserialize, Serialize)]
struct Head {
    root: u64,
    /// The last that was given to a node or by [`Ranking::next_number`].
    last_number: u64,
    total: u64,
}

/// In a leaf, one key. In a branch, a child with nothing below `key`, unless it is the first.
#[derive(Clone, Copy)]
struct Slot {
    key: Key,
    child: u64,
    count: u64,
}

/// Stored as a byte that is 1 for a branch, and then each slot: its key, and in a branch two big-endian numbers.
#[derive(Default)]
struct Node {
    is_branch: bool,
    slots: Vec<Slot>,
}

impl Node {
    fn read(bytes: &[u8]) -> Option<Self> {
        let (&is_branch, bytes) = bytes.split_first()?;
        let slot = |bytes: &[u8]| {
            let (&key, rest) = bytes.split_first_chunk()?;
            match rest.as_chunks().0 {
                [child, count] => {
                    Some(Slot { key, child: u64::from_be_bytes(*child), count: u64::from_be_bytes(*count) })
                }
                _ => Some(Slot { key, child: 0, count: 1 }),
            }
        };
        let slots =
            bytes.chunks(size_of::<Key>() + 16 * usize::from(is_branch)).map(slot).collect::<Option<_>>()?;
        Some(Self { is_branch: is_branch == 1, slots })
    }

    fn to_value(&self) -> Value {
        let mut bytes = vec![u8::from(self.is_branch)];
        for slot in &self.slots {
            bytes.extend(slot.key);
            if self.is_branch {
                bytes.extend([slot.child, slot.count].into_iter().flat_map(u64::to_be_bytes));
            }
        }
        if self.slots.is_empty() { Value::Null } else { Value::Bytes(bytes) }
    }

    /// The slot of a branch that leads to the key, or the place of the key in a leaf.
    fn place(&self, key: &Key) -> usize {
        match self.is_branch {
            true => self.slots[1..].partition_point(|slot| slot.key <= *key),
            false => self.slots.partition_point(|slot| slot.key < *key),
        }
    }
}

impl<'a, 'b> Ranking<'a, 'b> {
    /// All its keys in the store begin with `prefix`.
    pub fn open(office: &'a mut Office<'b>, collection: &'static str, prefix: String) -> Outcome<Self> {
        let head = office.load(collection, &prefix)?.unwrap_or_default();
        Ok(Self { office, collection, prefix, head })
    }

    pub fn prefix(&self) -> &str {
        &self.prefix
    }

    pub fn total(&self) -> u64 {
        self.head.total
    }

    /// Higher each time. It is saved with the next change.
    pub fn next_number(&mut self) -> u64 {
        self.head.last_number += 1;
        self.head.last_number
    }

    fn node(&mut self, number: u64) -> Outcome<Node> {
        match self.office.store.get(self.collection, &format!("{}n{number}", self.prefix))? {
            Value::Null => Ok(Node::default()),
            Value::Bytes(bytes) if let Some(node) = Node::read(&bytes) => Ok(node),
            _ => Err(damaged(&"a leaderboard has a node that cannot be read").into()),
        }
    }

    /// Gives its slot in its parent, unless it is empty and so deleted.
    fn put(&mut self, child: u64, node: &Node) -> Outcome<Option<Slot>> {
        self.office.store.set(self.collection, &format!("{}n{child}", self.prefix), &node.to_value())?;
        let count = node.slots.iter().map(|slot| slot.count).sum();
        Ok(node.slots.first().map(|first| Slot { key: first.key, child, count }))
    }

    /// Puts a key in, or takes it out.
    pub fn set(&mut self, key: &Key, is_in: bool) -> Outcome<()> {
        let slots = self.set_below(self.head.root, key, is_in)?;
        self.head.total = slots.iter().map(|slot| slot.count).sum();
        if slots.len() > 1 {
            self.head.root = self.next_number();
            self.put(self.head.root, &Node { is_branch: true, slots })?;
        }
        self.office.save(self.collection, &self.prefix, &self.head)
    }

    /// Gives the slots that stand for the node now: none, one, or two after a split.
    fn set_below(&mut self, number: u64, key: &Key, is_in: bool) -> Outcome<Vec<Slot>> {
        let mut node = self.node(number)?;
        let at = node.place(key);
        let (end, slots) = match node.is_branch {
            true => (at + 1, self.set_below(node.slots[at].child, key, is_in)?),
            false => (
                at + usize::from(node.slots.get(at).is_some_and(|slot| slot.key == *key)),
                Vec::from_iter(is_in.then_some(Slot { key: *key, child: 0, count: 1 })),
            ),
        };
        node.slots.splice(at..end, slots);
        let mut upper = None;
        if node.slots.len() > FANOUT {
            let (half, number) =
                (Node { slots: node.slots.split_off(FANOUT / 2), ..node }, self.next_number());
            upper = self.put(number, &half)?;
        }
        Ok(self.put(number, &node)?.into_iter().chain(upper).collect())
    }

    /// How many keys are below this one.
    pub fn place(&mut self, key: &Key) -> Outcome<u64> {
        let (mut number, mut below) = (self.head.root, 0);
        loop {
            let node = self.node(number)?;
            let at = node.place(key);
            below += node.slots[..at].iter().map(|slot| slot.count).sum::<u64>();
            match node.is_branch {
                true => number = node.slots[at].child,
                false => return Ok(below),
            }
        }
    }

    /// The keys at these places, in order.
    pub fn keys(&mut self, places: Range<u64>) -> Outcome<Vec<Key>> {
        let mut keys = Vec::new();
        self.collect(self.head.root, 0, &places, &mut keys).map(|()| keys)
    }

    fn collect(
        &mut self,
        number: u64,
        mut first: u64,
        places: &Range<u64>,
        keys: &mut Vec<Key>,
    ) -> Outcome<()> {
        let node = self.node(number)?;
        for slot in node.slots {
            if first < places.end && places.start < first + slot.count {
                match node.is_branch {
                    true => self.collect(slot.child, first, places, keys)?,
                    false => keys.push(slot.key),
                }
            }
            first += slot.count;
        }
        Ok(())
    }
}
