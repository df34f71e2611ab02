//! One entry of the log, and the escaping that keeps it to one line.

use std::fmt::{self, Write};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[schema(as = LogSeverity)]
pub enum Level {
    #[default]
    Debug,
    Info,
    Warn,
    Error,
}

/// One entry of the log. Control characters in its texts are spelled out, as in `\n`.
#[derive(Clone, Debug, Default, Deserialize, Serialize, ToSchema)]
#[schema(as = LogRecord)]
pub struct Record {
    // Searches count on a line of the file opening with these three fields, in this order.
    /// Grows by one with each record, and jumps ahead at a restart.
    pub seq: u64,
    /// UTC, to the millisecond.
    #[schema(format = DateTime)]
    pub time: String,
    pub level: Level,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub zone: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub room: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub user: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub extension: Option<String>,
    /// Relative to the game folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub line: Option<u64>,
    /// In a cluster, the node that it is from, unless that is the lead.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub node: Option<String>,
}

/// A record's place in the log.
#[derive(Clone, Copy)]
pub(super) struct Stamp<'a> {
    pub seq: u64,
    pub time: &'a str,
}

/// Times that are spelled this way sort as texts.
pub(super) fn spell_time(time: Timestamp) -> String {
    format!("{time:.3}")
}

impl Record {
    /// Trouble in a file, a zone or a room is worded with whatever values led to it.
    pub fn may_quote_data(&self) -> bool {
        self.level >= Level::Warn && (self.file.is_some() || self.zone.is_some())
    }

    pub fn json_line(&self) -> String {
        serde_json::to_string(self).expect("a record is texts and numbers") + "\n"
    }

    pub(super) fn stamp(&self) -> Stamp<'_> {
        Stamp { seq: self.seq, time: &self.time }
    }

    /// The fields that say whom the record is about, by name.
    pub(super) fn labels(&self) -> impl Iterator<Item = (&'static str, &str)> {
        [
            ("node", &self.node),
            ("zone", &self.zone),
            ("room", &self.room),
            ("user", &self.user),
            ("extension", &self.extension),
        ]
        .into_iter()
        .filter_map(|(name, value)| Some((name, value.as_deref()?)))
    }
}

/// Formats `text` with nothing in it that could end a line, drive a terminal or reorder what is
/// shown. Past `max_bytes` it is cut, and ends in `…`.
pub(super) fn one_line(text: fmt::Arguments, max_bytes: usize) -> String {
    let mut line = Line { text: String::new(), max_bytes, cut: false };
    // `Line` never fails, and of a `Display` that does, what it wrote so far is still worth having.
    let _ = line.write_fmt(text);
    if line.cut {
        line.text.push('…');
    }
    line.text
}

struct Line {
    text: String,
    max_bytes: usize,
    cut: bool,
}

impl Write for Line {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for c in text.chars() {
            if self.text.len() >= self.max_bytes {
                self.cut = true;
                break;
            }
            let separates_or_reorders = matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
            if c.is_control() || separates_or_reorders {
                self.text.extend(c.escape_default());
            } else {
                self.text.push(c);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_could_forge_a_line_is_escaped() {
        for (text, shown) in [
            ("a\r\nb", r"a\r\nb"),
            ("\u{1b}[2J\0", r"\u{1b}[2J\u{0}"),
            ("\u{85}\u{2028}\u{202e}", r"\u{85}\u{2028}\u{202e}"),
            ("Zoë says \"你好\"", "Zoë says \"你好\""),
        ] {
            assert_eq!(one_line(format_args!("{text}"), 100), shown);
        }
    }

    #[test]
    fn long_text_is_cut_between_characters() {
        assert_eq!(one_line(format_args!("{}", "é".repeat(9)), 5), "ééé…");
        assert_eq!(one_line(format_args!("{}", "e".repeat(5)), 5), "eeeee");
    }
}
