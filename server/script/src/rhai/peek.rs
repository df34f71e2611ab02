//! Rhai's values as an operator looks into them.

use innkeep_core::value::{Glimpse, Key, Peek, Seen};
use rhai::Dynamic;

use super::convert::noun;
use super::handles;

pub(super) struct Peeked<'a>(pub &'a Dynamic);

impl Peek for Peeked<'_> {
    fn see(&self, max_bytes: usize) -> Seen {
        let value = self.0;
        let container = |is_list, length| Seen::Container { is_list, length: Some(length), identity: None };
        Seen::Leaf(if let Ok(number) = value.as_int() {
            Glimpse::Int(number)
        } else if let Ok(number) = value.as_float() {
            Glimpse::Float(number)
        } else if let Ok(text) = value.as_immutable_string_ref() {
            Glimpse::of_text(text.as_bytes(), max_bytes)
        } else if let Ok(flag) = value.as_bool() {
            Glimpse::Bool(flag)
        } else if let Ok(character) = value.as_char() {
            Glimpse::of_text(character.encode_utf8(&mut [0; 4]).as_bytes(), max_bytes)
        } else if value.is_unit() {
            Glimpse::Null
        } else if let Ok(items) = value.as_array_ref() {
            return container(true, items.len());
        } else if let Ok(map) = value.as_map_ref() {
            return container(false, map.len());
        } else if let Ok(bytes) = value.as_blob_ref() {
            Glimpse::of_bytes(&bytes, max_bytes)
        } else {
            handles::unwrap(value).map_or_else(|| Glimpse::Other(noun(value).into()), Glimpse::Handle)
        })
    }

    fn each(&self, skip: usize, visit: &mut dyn FnMut(Key, &dyn Peek) -> bool) {
        if let Ok(items) = self.0.as_array_ref() {
            items.iter().enumerate().skip(skip).all(|(at, item)| visit(Key::Int(at as i64), &Peeked(item)));
        } else if let Ok(map) = self.0.as_map_ref() {
            map.iter().skip(skip).all(|(key, value)| visit(Key::of_text(key.as_bytes()), &Peeked(value)));
        }
    }

    fn under(&self, key: &Key, visit: &mut dyn FnMut(&dyn Peek)) {
        let mut visit = |part: Option<&Dynamic>| part.into_iter().for_each(|part| visit(&Peeked(part)));
        match key {
            Key::Int(index) if let Ok(items) = self.0.as_array_ref() => {
                visit(usize::try_from(*index).ok().and_then(|index| items.get(index)));
            }
            Key::Text(key) if let Ok(map) = self.0.as_map_ref() => visit(map.get(key.as_str())),
            _ => {}
        }
    }
}
