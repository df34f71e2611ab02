//! Gives a key another name, in place or in a copy of all that is written under it.

use std::ops::Range;

use super::outline::{Entry, Outline};
use super::values::spell_key;

impl Outline<'_> {
    pub fn rename(&self, path: &[String], to: &str) -> String {
        self.renamed(0..self.text.len(), path, to)
    }

    pub fn copy(&self, path: &[String], to: &str) -> String {
        let (headers, pairs): (Vec<&Entry>, Vec<&Entry>) =
            self.entries.iter().filter(|entry| entry.writes(path)).partition(|entry| entry.is_header());
        let copies: Vec<_> = pairs.iter().map(|pair| self.renamed(pair.span.clone(), path, to)).collect();
        let text = pairs.last().map_or(self.text.to_owned(), |last| self.add_after(last, &copies));
        if headers.is_empty() {
            return text;
        }
        let sections: Vec<_> =
            headers.iter().map(|header| self.renamed(self.section(header), path, to)).collect();
        Outline::of(&text).add_section(&path[..(path.len() - 1).max(1)], &sections.join("\n"))
    }

    fn renamed(&self, range: Range<usize>, path: &[String], to: &str) -> String {
        let below =
            self.entries.iter().filter(|entry| range.contains(&entry.span.start) && entry.writes(path));
        let (mut text, mut from) = (String::new(), range.start);
        for key in below.filter_map(|entry| entry.keys[path.len() - 1].as_ref()) {
            text += &self.text[from..key.start];
            text += &spell_key(to);
            from = key.end;
        }
        text + &self.text[from..range.end]
    }
}
