//! Reading and changing the one place in a value that a path leads to.

use super::{BYTES_KEY, Key, MAX_DEPTH, Value};

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    /// Replaces what is there, adds a key, or adds an item at a list's end. In a map, null removes.
    Set(Value),
    /// Later items of a list move up.
    Remove,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadPlace {
    #[error("there is no such place")]
    Missing,
    #[error("the key `{BYTES_KEY}` is reserved for bytes")]
    ReservedKey,
    #[error("a value is nested {MAX_DEPTH} deep at most")]
    TooDeep,
    #[error("the whole of it must be a map")]
    NotAMap,
}

impl Value {
    pub fn part(&self, key: &Key) -> Option<&Value> {
        match (self, key) {
            (Self::Map(map), Key::Text(key)) => map.get(key),
            (Self::List(items), Key::Int(index)) => items.get(usize::try_from(*index).ok()?),
            _ => None,
        }
    }

    pub fn at(&self, path: &[Key]) -> Option<&Value> {
        path.iter().try_fold(self, Self::part)
    }

    fn part_mut(&mut self, key: &Key) -> Option<&mut Value> {
        match (self, key) {
            (Self::Map(map), Key::Text(key)) => map.get_mut(key),
            (Self::List(items), Key::Int(index)) => items.get_mut(usize::try_from(*index).ok()?),
            _ => None,
        }
    }

    fn depth(&self) -> usize {
        match self {
            Self::List(items) => 1 + items.iter().map(Self::depth).max().unwrap_or(0),
            Self::Map(map) => 1 + map.values().map(Self::depth).max().unwrap_or(0),
            _ => 0,
        }
    }

    /// Equal but for the kinds of numbers, which JavaScript cannot keep apart.
    pub fn is_alike(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::List(a), Self::List(b)) => {
                a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.is_alike(b))
            }
            (Self::Map(a), Self::Map(b)) => {
                a.keys().eq(b.keys()) && a.values().zip(b.values()).all(|(a, b)| a.is_alike(b))
            }
            _ => self == other || self.as_f64().is_some_and(|number| Some(number) == other.as_f64()),
        }
    }

    /// For a map that stays one. Nothing changes on an error.
    pub fn change(&mut self, path: &[Key], change: &Change) -> Result<(), BadPlace> {
        if matches!(change, Change::Set(value) if path.len() + value.depth() > MAX_DEPTH) {
            return Err(BadPlace::TooDeep);
        }
        let Some((key, parents)) = path.split_last() else {
            let Change::Set(map @ Self::Map(_)) = change else { return Err(BadPlace::NotAMap) };
            self.clone_from(map);
            return Ok(());
        };
        let parent = parents.iter().try_fold(self, Self::part_mut).ok_or(BadPlace::Missing)?;
        match (parent, key, change) {
            (_, Key::Text(key), _) if key == BYTES_KEY => return Err(BadPlace::ReservedKey),
            (Self::Map(map), Key::Text(key), Change::Remove | Change::Set(Self::Null)) => {
                drop(map.remove(key))
            }
            (Self::Map(map), Key::Text(key), Change::Set(value)) => {
                drop(map.insert(key.clone(), value.clone()))
            }
            (Self::List(items), &Key::Int(index), _) => match (usize::try_from(index), change) {
                (Ok(index), Change::Set(value)) if index < items.len() => items[index].clone_from(value),
                (Ok(index), Change::Set(value)) if index == items.len() => items.push(value.clone()),
                (Ok(index), Change::Remove) if index < items.len() => drop(items.remove(index)),
                _ => return Err(BadPlace::Missing),
            },
            _ => return Err(BadPlace::Missing),
        }
        Ok(())
    }
}
