//! Writes a new key or list item, in the manner of those around it.

use serde_json::Value as Json;

use super::outline::{Entry, Outline};
use super::values::{pairs, spell, spell_key, spell_path};

/// New tables down to `[rooms.NAME]` get headers, and deeper ones are inline.
const MAX_HEADER_KEYS: usize = 2;

impl Outline<'_> {
    /// The table that `path` ends in exists, and the key does not.
    pub fn insert(&self, path: &[String], value: &Json) -> String {
        let table = &path[..path.len() - 1];
        let written = self.find(table);
        if value.is_object() && path.len() <= MAX_HEADER_KEYS && written.is_none_or(Entry::is_header) {
            return self.add_section(&path[..1], &sections(path, value));
        }
        let pair = |base: usize| format!("{} = {}", spell_path(&path[base..]), spell(value, None));
        let is_sibling = |entry: &&Entry| {
            !entry.is_header()
                && entry.path.len() > table.len()
                && entry.path.starts_with(table)
                && entry.base <= table.len()
        };
        if let Some(sibling) = self.entries.iter().rfind(is_sibling) {
            return self.add_after(sibling, &[pair(sibling.base)]);
        }
        let pair = pair(table.len());
        let first_below = self.entries.iter().find(|entry| entry.path.starts_with(table));
        match (written, first_below) {
            (Some(header), _) if header.is_header() => self.add_after(header, &[pair]),
            (Some(inline), _) => self.fill(inline, &format!(" {pair} ")),
            (None, Some(below)) if table.is_empty() => self.add_before(below, &format!("{pair}\n")),
            (None, Some(below)) => {
                self.add_before(below, &format!("[{}]\n{pair}\n", self.header_keys(below, table.len())))
            }
            (None, None) => format!("{}{pair}\n", self.text),
        }
    }

    /// `index` is at most the list's length. In an array of tables, the item is a table.
    pub fn insert_item(&self, list: &[String], index: usize, item: &Json) -> String {
        let item_at = |index| self.find(&super::child(list, index));
        let (previous, next) = (index.checked_sub(1).and_then(item_at), item_at(index));
        let section = |header| lines(format!("[[{}]]", self.header_keys(header, list.len())), item);
        match (previous, next) {
            (_, Some(next)) if next.is_header() => self.add_before(next, &section(next)),
            (Some(previous), _) if previous.is_header() => self.add_section(list, &section(previous)),
            (Some(previous), _) => self.add_after(previous, &[spell(item, None)]),
            (None, Some(next)) => {
                let gap = self.indent(next).map_or(" ".into(), |indent| format!("\n{indent}"));
                self.splice(next.span.start..next.span.start, &format!("{},{gap}", spell(item, None)))
            }
            (None, None) => {
                self.find(list).map_or(self.text.into(), |list| self.fill(list, &spell(item, None)))
            }
        }
    }

    /// Puts the first member between empty brackets.
    fn fill(&self, brackets: &Entry, member: &str) -> String {
        let (start, end) = (brackets.value_start + 1, brackets.span.end - 1);
        self.splice(start..if self.text[start..end].trim().is_empty() { end } else { start }, member)
    }

    /// The header's text for the first `depth` keys of its path.
    fn header_keys(&self, header: &Entry, depth: usize) -> String {
        let keys = header.keys[..depth].iter().flatten().map(|span| &self.text[span.clone()]);
        keys.collect::<Vec<_>>().join(".")
    }
}

fn lines(header: String, table: &Json) -> String {
    [header].into_iter().chain(pairs(table)).map(|line| line + "\n").collect()
}

/// A table of tables, as `rooms` is, needs no header of its own.
fn sections(path: &[String], table: &Json) -> String {
    let name = spell_path(path);
    match table.as_object().filter(|inner| !inner.is_empty() && inner.values().all(Json::is_object)) {
        Some(inner) if path.len() < MAX_HEADER_KEYS => {
            let each = inner.iter().map(|(key, table)| lines(format!("[{name}.{}]", spell_key(key)), table));
            each.collect::<Vec<_>>().join("\n")
        }
        _ => lines(format!("[{name}]"), table),
    }
}
