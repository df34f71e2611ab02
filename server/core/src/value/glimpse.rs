//! A bounded look at any data, for people. Its cost depends on its own size, and not on the data's.

use compact_str::format_compact;

use super::{Text, Value};
use crate::id::Handle;

/// How far into a map one can page, or search for a key that is neither text nor an integer.
pub const MAX_SCANNED_ENTRIES: usize = 50_000;
const MAX_TOP_ENTRIES: usize = 100;
const MAX_INNER_TEXT_BYTES: usize = 200;
/// The depth, and the entries of each inner list or map, that are tried in turn until all fits.
const CUTS: [(usize, usize); 5] = [(12, 100), (4, 30), (3, 10), (2, 10), (1, 0)];

#[derive(Clone, Debug, PartialEq)]
pub enum Glimpse {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    /// `length` is the bytes of the whole.
    Text {
        start: String,
        length: usize,
        is_cut: bool,
    },
    Bytes {
        start: Vec<u8>,
        length: usize,
    },
    Handle(Handle),
    /// What has no counterpart outside its VM, in words.
    Other(String),
    /// A table that this place is inside of.
    Cycle,
    /// A Lua map that is cut has no `length`, since that would take counting.
    Container {
        is_list: bool,
        length: Option<usize>,
        entries: Vec<(Key, Glimpse)>,
        is_cut: bool,
    },
}

/// One step into a list or map.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Key {
    /// Counted as the data's own language does.
    Int(i64),
    Text(Text),
    /// Any other key, by the words that it is shown in.
    Shown(Text),
}

pub enum Seen {
    Leaf(Glimpse),
    /// `identity` is for what may contain itself.
    Container {
        is_list: bool,
        length: Option<usize>,
        identity: Option<usize>,
    },
}

/// Data that can be looked into without running script code or copying it.
pub trait Peek {
    /// Text and bytes are cut at `max_bytes`.
    fn see(&self, max_bytes: usize) -> Seen;

    /// Visits the entries after the first `skip`, for as long as `visit` returns true.
    fn each(&self, skip: usize, visit: &mut dyn FnMut(Key, &dyn Peek) -> bool);

    /// Visits the entry with this text or integer key, if there is one.
    fn under(&self, key: &Key, visit: &mut dyn FnMut(&dyn Peek));
}

/// Which part to look at.
#[derive(Clone, Copy, Debug)]
pub struct Focus<'a> {
    pub path: &'a [Key],
    /// Entries of that part to pass over.
    pub offset: usize,
    /// Entries to show, at all depths together.
    pub entries: usize,
}

impl Focus<'_> {
    /// For data that has a page to itself.
    pub const WIDE: Self = Self { path: &[], offset: 0, entries: 1000 };
    /// For data in one row of many.
    pub const NARROW: Self = Self { path: &[], offset: 0, entries: 40 };
}

impl Key {
    pub fn of_text(bytes: &[u8]) -> Self {
        match Glimpse::of_text(bytes, MAX_INNER_TEXT_BYTES) {
            Glimpse::Text { start, is_cut: false, .. } if start.as_bytes() == bytes => {
                Self::Text(start.into())
            }
            _ => {
                let start = &bytes[..bytes.len().min(MAX_INNER_TEXT_BYTES)];
                Self::Shown(format_compact!("{:?}… of {} bytes", String::from_utf8_lossy(start), bytes.len()))
            }
        }
    }
}

impl Glimpse {
    /// `None` if there is nothing at the path.
    pub fn at(data: &dyn Peek, focus: Focus) -> Option<Self> {
        Self::follow(data, focus, MAX_SCANNED_ENTRIES)
    }

    /// `left` is how many entries the rest of the path may still search.
    fn follow(data: &dyn Peek, focus: Focus, mut left: usize) -> Option<Self> {
        let Some((key, path)) = focus.path.split_first() else { return Some(Self::of(data, focus)) };
        let (focus, mut found) = (Focus { path, ..focus }, None);
        if let Key::Shown(_) = key {
            data.each(0, &mut |other, part| {
                left = left.saturating_sub(1);
                if other == *key {
                    found = Self::follow(part, focus, left);
                }
                other != *key && left > 0
            });
        } else {
            data.under(key, &mut |part| found = Self::follow(part, focus, left));
        }
        found
    }

    /// Of all of `data`, whatever the path of `focus`.
    pub fn of(data: &dyn Peek, focus: Focus) -> Self {
        let mut tries = CUTS.into_iter().filter_map(|(depth, width)| {
            Walk { focus, depth, width, left: focus.entries, enclosing: Vec::new() }.part(data)
        });
        tries.next().expect("the last cut shows no more than the top entries, and those fit")
    }

    /// What is not UTF-8 is shown as U+FFFD.
    pub fn of_text(bytes: &[u8], max_bytes: usize) -> Self {
        let is_boundary = |&end: &usize| bytes.get(end).is_none_or(|byte| byte & 0xc0 != 0x80);
        let most = bytes.len().min(max_bytes);
        let end = (most.saturating_sub(3)..=most).rev().find(is_boundary).unwrap_or(most);
        let start = String::from_utf8_lossy(&bytes[..end]).into_owned();
        Self::Text { start, length: bytes.len(), is_cut: end < bytes.len() }
    }

    pub fn of_bytes(bytes: &[u8], max_bytes: usize) -> Self {
        Self::Bytes { start: bytes[..bytes.len().min(max_bytes)].to_vec(), length: bytes.len() }
    }
}

struct Walk<'a> {
    focus: Focus<'a>,
    depth: usize,
    width: usize,
    left: usize,
    enclosing: Vec<Option<usize>>,
}

impl Walk<'_> {
    /// `None` if it does not fit.
    fn part(&mut self, data: &dyn Peek) -> Option<Glimpse> {
        let is_top = self.enclosing.is_empty();
        let max_bytes =
            if is_top { (self.focus.entries * 16).max(MAX_INNER_TEXT_BYTES) } else { MAX_INNER_TEXT_BYTES };
        let (is_list, length, identity) = match data.see(max_bytes) {
            Seen::Leaf(glimpse) => return Some(glimpse),
            Seen::Container { identity, .. } if identity.is_some() && self.enclosing.contains(&identity) => {
                return Some(Glimpse::Cycle);
            }
            Seen::Container { is_list, length, identity } => (is_list, length, identity),
        };
        let (skip, width) = match self.enclosing.len() {
            0 => (self.focus.offset, MAX_TOP_ENTRIES.min(self.focus.entries)),
            depth if depth < self.depth => (0, self.width),
            _ => (0, 0),
        };
        if !is_list && skip > MAX_SCANNED_ENTRIES {
            return Some(Glimpse::Container { is_list, length, entries: Vec::new(), is_cut: true });
        }

        let (mut entries, mut is_cut, mut fits) = (Vec::new(), false, true);
        self.enclosing.push(identity);
        data.each(skip, &mut |key, part| {
            is_cut = entries.len() == width;
            if !is_cut {
                let glimpse = self.left.checked_sub(1).and_then(|left| {
                    self.left = left;
                    self.part(part)
                });
                fits = glimpse.is_some();
                entries.extend(glimpse.map(|glimpse| (key, glimpse)));
            }
            fits && !is_cut
        });
        self.enclosing.pop();
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        let length = length.or((!is_cut && (skip == 0 || !entries.is_empty())).then(|| skip + entries.len()));
        fits.then_some(Glimpse::Container { is_list, length, entries, is_cut })
    }
}

/// Lists count from 0, as clients do.
impl Peek for Value {
    fn see(&self, max_bytes: usize) -> Seen {
        let container = |is_list, length| Seen::Container { is_list, length: Some(length), identity: None };
        Seen::Leaf(match self {
            Self::Null => Glimpse::Null,
            Self::Bool(flag) => Glimpse::Bool(*flag),
            Self::Int(number) => Glimpse::Int(*number),
            Self::Float(number) => Glimpse::Float(*number),
            Self::Text(text) => Glimpse::of_text(text.as_bytes(), max_bytes),
            Self::Bytes(bytes) => Glimpse::of_bytes(bytes, max_bytes),
            Self::Handle(handle) => Glimpse::Handle(*handle),
            Self::List(items) => return container(true, items.len()),
            Self::Map(map) => return container(false, map.len()),
        })
    }

    fn each(&self, skip: usize, visit: &mut dyn FnMut(Key, &dyn Peek) -> bool) {
        match self {
            Self::List(items) => {
                items.iter().enumerate().skip(skip).all(|(at, item)| visit(Key::Int(at as i64), item))
            }
            Self::Map(map) => {
                map.iter().skip(skip).all(|(key, value)| visit(Key::of_text(key.as_bytes()), value))
            }
            _ => true,
        };
    }

    fn under(&self, key: &Key, visit: &mut dyn FnMut(&dyn Peek)) {
        self.part(key).into_iter().for_each(|part| visit(part));
    }
}
