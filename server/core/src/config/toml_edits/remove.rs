//! Takes a key or a list item out of the text, with the punctuation and space that it leaves over.

use std::ops::Range;

use super::outline::{Entry, Outline, Place};

impl Outline<'_> {
    pub fn remove(&self, path: &[String]) -> String {
        let doomed: Vec<&Entry> = self.entries.iter().filter(|entry| entry.writes(path)).collect();
        let mut cuts: Vec<Range<usize>> = doomed.iter().flat_map(|entry| self.cuts(entry)).collect();
        if let Some(&&Entry { place: place @ Place::Inside(brackets), .. }) = doomed.first() {
            cuts.extend(self.left_over(&self.entries[brackets], place, path));
        }
        cuts.sort_by_key(|cut| cut.start);

        let (mut text, mut from) = (String::new(), 0);
        for cut in cuts {
            text += &self.text[from..cut.start.max(from)];
            from = from.max(cut.end);
            // Blank lines above and below would add up.
            if self.text[..from].ends_with('\n') && (text.is_empty() || text.ends_with("\n\n")) {
                from = self.text.len() - self.text[from..].trim_start_matches('\n').len();
                if from == self.text.len() {
                    text.pop();
                }
            }
        }
        text + &self.text[from..]
    }

    fn cuts(&self, entry: &Entry) -> Vec<Range<usize>> {
        let Range { start, end } = entry.span;
        let comma = entry.comma.map(|comma| comma..comma + 1);
        let near_comma =
            comma.clone().filter(|comma| self.text[end..comma.start].trim_matches([' ', '\t']).is_empty());
        let end = near_comma.map_or(end, |comma| comma.end);
        let own = match entry.place {
            Place::Header => self.section(entry),
            _ if self.indent(entry).is_some() && self.ends_line(end) => {
                self.line_start(start)..self.line_end(end)
            }
            _ if entry.comma.is_some() => {
                start..self.text.len() - self.text[end..].trim_start_matches(' ').len()
            }
            _ => self.text[..start].trim_end_matches(' ').len()..end,
        };
        [own].into_iter().chain(comma).collect()
    }

    /// The comma before a last member that goes, or the space between brackets that are left empty.
    fn left_over(&self, brackets: &Entry, inside: Place, path: &[String]) -> Option<Range<usize>> {
        let members = || self.entries.iter().filter(|entry| entry.place == inside);
        let within = brackets.value_start + 1..brackets.span.end - 1;
        match members().rfind(|entry| !entry.writes(path)) {
            Some(kept) => {
                kept.comma.filter(|_| members().any(|entry| entry.comma.is_none())).map(|at| at..at + 1)
            }
            None => Some(within).filter(|within| !self.text[within.clone()].contains('\n')),
        }
    }
}
