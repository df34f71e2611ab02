//! The rules for turning a script's data into a [`Value`], shared by both languages.
//!
//! A binding walks its own tables and maps, and calls an [`Export`] at each step. That keeps count
//! of size and depth, builds the path of whatever cannot be sent, and at a flush puts the last good
//! value in its place.

use std::fmt;

use super::{BYTES_KEY, ITEM_BYTES, MAX_DEPTH, MAX_INTEGER, MAX_VALUE_BYTES, Map, Text, Value};
use crate::id::Handle;
use crate::refusal::quoted;

/// A flush retries past this many oversized keys of one value, since each costs a whole walk.
const MAX_OVERSIZED_KEYS: usize = 8;
const MAX_REPORTED: usize = 16;
const MAX_SHOWN_STEPS: usize = 12;

/// One step of a path, such as `.board` or `[3]`.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Key(Text),
    Index(i64),
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let is_word =
            |key: &str| (1..=64).contains(&key.len()) && key.chars().all(|c| c.is_alphanumeric() || c == '_');
        match self {
            Self::Key(key) if is_word(key) => write!(f, ".{key}"),
            Self::Key(key) => write!(f, "[{}]", quoted(key)),
            Self::Index(index) => write!(f, "[{index}]"),
        }
    }
}

/// Something that is not a value, and where it was found.
#[derive(Clone, Debug)]
pub struct Unsendable {
    /// Innermost first, since it is built on the way out.
    path: Vec<Step>,
    cause: String,
    /// Too large or too deep: no one part is to blame.
    oversized: bool,
}

impl Unsendable {
    /// `cause` follows the path in a sentence: "is a function".
    pub fn new(cause: impl Into<String>) -> Self {
        Self { path: Vec::new(), cause: cause.into(), oversized: false }
    }

    fn oversized(cause: String) -> Self {
        Self { path: Vec::new(), cause, oversized: true }
    }

    /// The whole sentence, given the name of the value that was walked.
    pub fn describe(&self, root: &str) -> String {
        let shown = if self.oversized { 1 } else { MAX_SHOWN_STEPS };
        let path: String = self.path.iter().rev().take(shown).map(Step::to_string).collect();
        let cut = if !self.oversized && self.path.len() > shown { "…" } else { "" };
        format!("{root}{path}{cut} {}", self.cause)
    }
}

type Outcome = Result<Value, Unsendable>;

#[derive(Debug)]
pub struct Export {
    limit_bytes: usize,
    used_bytes: usize,
    depth: usize,
    allows_handles: bool,
    /// At a flush, what was passed over. `None` if any fault fails the whole value.
    skipped: Option<Vec<Unsendable>>,
    oversized_keys: usize,
}

impl Export {
    /// For a value that is sent or stored.
    pub fn strict() -> Self {
        Self {
            limit_bytes: MAX_VALUE_BYTES,
            used_bytes: 0,
            depth: 0,
            allows_handles: false,
            skipped: None,
            oversized_keys: 0,
        }
    }

    /// For a value that stays in the room, and so may hold users and entities.
    pub fn local() -> Self {
        Self { allows_handles: true, ..Self::strict() }
    }

    /// For a flush, where what cannot be sent keeps its last good value.
    pub fn lenient(limit_bytes: usize) -> Self {
        Self { limit_bytes, skipped: Some(Vec::new()), ..Self::strict() }
    }

    pub fn into_skipped(self) -> Vec<Unsendable> {
        self.skipped.unwrap_or_default()
    }

    fn charge(&mut self, bytes: usize) -> Result<(), Unsendable> {
        self.used_bytes += ITEM_BYTES + bytes;
        if self.used_bytes > self.limit_bytes {
            return Err(Unsendable::oversized(format!("goes past the limit of {} bytes", self.limit_bytes)));
        }
        Ok(())
    }

    /// Null, a boolean or a number.
    pub fn scalar(&mut self, value: Value) -> Outcome {
        match value {
            Value::Int(number) if number.unsigned_abs() > MAX_INTEGER as u64 => {
                Err(Unsendable::new(format!("is {number}, and integers are exact only to ±2^53")))
            }
            Value::Float(number) if number.is_nan() => Err(Unsendable::new("is NaN")),
            Value::Float(number) if number.is_infinite() => Err(Unsendable::new("is infinite")),
            _ => self.charge(0).map(|()| value),
        }
    }

    pub fn text(&mut self, text: &str) -> Outcome {
        self.charge(text.len()).map(|()| text.into())
    }

    /// `bytes` is called only if `length` fits.
    pub fn bytes(&mut self, length: usize, bytes: impl FnOnce() -> Vec<u8>) -> Outcome {
        self.charge(length).map(|()| Value::Bytes(bytes()))
    }

    pub fn handle(&mut self, handle: Handle) -> Outcome {
        if !self.allows_handles {
            return Err(Unsendable::new(format!(
                "is {}, which stays on the server; use its id",
                handle.noun()
            )));
        }
        self.charge(0).map(|()| handle.into())
    }

    /// Wraps the walk of one list or map.
    pub fn container(&mut self, walk: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        if self.depth == MAX_DEPTH {
            return Err(Unsendable::oversized(format!("is nested more than {MAX_DEPTH} deep")));
        }
        self.charge(0)?;
        self.depth += 1;
        let outcome = walk(self);
        self.depth -= 1;
        outcome
    }

    /// Adds the next item of a list. `first_index` is how the language counts: 0 or 1.
    /// `old` is what clients last saw in place of the list, and `walk` gets the item's part of it.
    pub fn item(
        &mut self,
        list: &mut Vec<Value>,
        first_index: i64,
        old: &Value,
        walk: impl FnOnce(&mut Self, &Value) -> Outcome,
    ) -> Result<(), Unsendable> {
        let old = match old {
            Value::List(items) => items.get(list.len()).unwrap_or(&Value::Null),
            _ => &Value::Null,
        };
        let index = first_index + list.len() as i64;
        list.push(self.part(|| Step::Index(index), old, false, walk)?);
        Ok(())
    }

    /// Adds an entry to a map, as [`Self::item`] does to a list.
    pub fn entry(
        &mut self,
        map: &mut Map,
        key: &str,
        old: &Value,
        walk: impl FnOnce(&mut Self, &Value) -> Outcome,
    ) -> Result<(), Unsendable> {
        let value = self.part(
            || Step::Key(key.into()),
            old.get(key),
            self.depth == 1,
            |export, old| {
                export.charge(key.len())?;
                if key == BYTES_KEY {
                    return Err(Unsendable::new("is a reserved key"));
                }
                walk(export, old)
            },
        )?;
        if !value.is_null() {
            map.insert(key.into(), value);
        }
        Ok(())
    }

    /// A bad part gives way to its old value. An oversized one does so only as a whole top-level
    /// key, since half a list would be worse than an old one.
    fn part(
        &mut self,
        step: impl Fn() -> Step,
        old: &Value,
        is_top_key: bool,
        walk: impl FnOnce(&mut Self, &Value) -> Outcome,
    ) -> Outcome {
        let used_before = self.used_bytes;
        let skipped_before = self.skipped.as_ref().map_or(0, Vec::len);
        let outcome = walk(self, old);
        for fault in self.skipped.iter_mut().flat_map(|skipped| &mut skipped[skipped_before..]) {
            fault.path.push(step());
        }
        let Err(mut fault) = outcome else { return outcome };
        fault.path.push(step());

        let Some(skipped) = &mut self.skipped else { return Err(fault) };
        if fault.oversized {
            if !is_top_key || self.oversized_keys == MAX_OVERSIZED_KEYS {
                return Err(fault);
            }
            self.oversized_keys += 1;
            self.used_bytes = used_before;
        }
        if skipped.len() < MAX_REPORTED {
            skipped.push(fault);
        }
        self.charge(old.size() - ITEM_BYTES).map(|()| old.clone())
    }
}
