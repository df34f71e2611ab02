//! Finds the lines and comments around an entry, and puts new text among them.

use super::outline::{Entry, Outline, Place};

pub(super) fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with('#')
}

impl Outline<'_> {
    pub fn line_start(&self, offset: usize) -> usize {
        self.text[..offset].rfind('\n').map_or(0, |end| end + 1)
    }

    /// Past the `\n`.
    pub fn line_end(&self, offset: usize) -> usize {
        self.text[offset..].find('\n').map_or(self.text.len(), |end| offset + end + 1)
    }

    /// `None` unless the entry is the first thing on its line.
    pub fn indent(&self, entry: &Entry) -> Option<&str> {
        Some(&self.text[self.line_start(entry.span.start)..entry.span.start])
            .filter(|before| before.trim().is_empty())
    }

    /// Whether only space or a comment follows on the line.
    pub fn ends_line(&self, offset: usize) -> bool {
        let rest = &self.text[offset..self.line_end(offset)];
        rest.trim().is_empty() || is_comment(rest)
    }

    /// Where the comments begin that stand right above the line at `start`.
    pub fn comments_start(&self, start: usize) -> usize {
        // The last line of a long string may look like a comment.
        let earlier = self.entries.iter().map(|entry| entry.span.end).filter(|&end| end < start);
        let floor = earlier.max().map_or(0, |end| self.line_end(end));
        let above = self.text[floor..start].split_inclusive('\n').rev().take_while(|line| is_comment(line));
        start - above.map(str::len).sum::<usize>()
    }

    /// Before a header, and before the comments right above it.
    pub fn add_before(&self, header: &Entry, lines: &str) -> String {
        let start = self.comments_start(self.line_start(header.span.start));
        self.splice(start..start, &format!("{lines}\n"))
    }

    /// After the last table that is `kin` or below it, and failing that at the end.
    pub fn add_section(&self, kin: &[String], lines: &str) -> String {
        let last = self.entries.iter().rfind(|entry| entry.is_header() && entry.path.starts_with(kin));
        let mut end = last.map_or(self.text.len(), |header| self.section(header).end);
        // Comments that run on from a table are its own, unless they lead straight to the next header.
        let comments = self.text[end..].split_inclusive('\n').take_while(|line| is_comment(line));
        let past_comments = end + comments.map(str::len).sum::<usize>();
        if self.ends_line(past_comments) {
            end = past_comments;
        }
        let gap_above = if end == 0 || self.text[..end].ends_with("\n\n") { "" } else { "\n" };
        let gap_below = if self.text[end..self.line_end(end)].trim().is_empty() { "" } else { "\n" };
        self.splice(end..end, &format!("{gap_above}{lines}{gap_below}"))
    }

    /// Pairs or items, laid out as `entry` is.
    pub fn add_after(&self, entry: &Entry, members: &[String]) -> String {
        let end = entry.comma.map_or(entry.span.end, |comma| comma + 1);
        let Some(indent) = self.indent(entry).filter(|_| self.ends_line(end)) else {
            return self.splice(entry.span.end..entry.span.end, &format!(", {}", members.join(", ")));
        };
        let (lacking, between, last) = match (entry.place, entry.comma) {
            (Place::Inside(_), None) => (",", ",", ""),
            (Place::Inside(_), Some(_)) => ("", ",", ","),
            _ => ("", "", ""),
        };
        let (line_end, members) = (self.line_end(end), members.join(&format!("{between}\n{indent}")));
        self.splice(
            end..line_end,
            &format!("{lacking}{}{indent}{members}{last}\n", &self.text[end..line_end]),
        )
    }
}
