//! Where each header, pair and list item of a TOML text stands.

use std::collections::HashMap;
use std::ops::Range;

use toml_parser::Source;
use toml_parser::parser::{Event, EventKind, parse_document};

/// Every line of the text ends in `\n`. The methods that change it give the new text.
pub(super) struct Outline<'a> {
    pub text: &'a str,
    /// In the order in which they begin.
    pub entries: Vec<Entry>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    Header,
    /// A pair that begins a line, outside any brackets.
    Line,
    /// Within the inline table or list that has this index.
    Inside(usize),
}

pub(super) struct Entry {
    pub place: Place,
    /// From the top of the file. An item of a list, or of an array of tables, goes by its index.
    pub path: Vec<String>,
    /// Where the entry itself spells each key of `path`.
    pub keys: Vec<Option<Range<usize>>>,
    /// How many keys of `path` lead to the table or list that it is written in.
    pub base: usize,
    pub span: Range<usize>,
    pub value_start: usize,
    /// The one that follows it within brackets.
    pub comma: Option<usize>,
}

impl Entry {
    pub fn is_header(&self) -> bool {
        self.place == Place::Header
    }

    /// Whether it is `path` or lies below it, and is not merely inside something that does.
    pub fn writes(&self, path: &[String]) -> bool {
        self.path.starts_with(path) && self.base < path.len()
    }
}

impl<'a> Outline<'a> {
    /// The text must be valid TOML.
    pub fn of(text: &'a str) -> Self {
        let source = Source::new(text);
        let mut events = Vec::<Event>::new();
        parse_document(&source.lex().into_vec(), &mut events, &mut ());
        let mut reader = Reader::default();
        events.iter().for_each(|event| reader.take(source, event));
        Self { text, entries: reader.entries }
    }

    pub fn find(&self, path: &[String]) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.path == path)
    }

    pub fn splice(&self, range: Range<usize>, with: &str) -> String {
        [&self.text[..range.start], with, &self.text[range.end..]].concat()
    }

    pub fn replace(&self, path: &[String], with: impl FnOnce(&str) -> String) -> String {
        let Some(entry) = self.find(path) else { return self.text.to_owned() };
        let value = entry.value_start..entry.span.end;
        self.splice(value.clone(), &with(&self.text[value]))
    }

    /// Whole lines, from a header to the last pair under it.
    pub fn section(&self, header: &Entry) -> Range<usize> {
        let after = self.entries.partition_point(|entry| entry.span.start <= header.span.start);
        let pairs = self.entries[after..].iter().take_while(|entry| !entry.is_header());
        let end = pairs.map(|entry| entry.span.end).max().unwrap_or(header.span.end);
        self.line_start(header.span.start)..self.line_end(end)
    }
}

#[derive(Default)]
struct Reader {
    entries: Vec<Entry>,
    /// The path of the latest header.
    table: Vec<String>,
    /// Of each array of tables.
    lengths: HashMap<Vec<String>, usize>,
    header_start: usize,
    keys: Vec<(String, Range<usize>)>,
    /// The inline tables and lists that are open, each with how many members it has.
    open: Vec<(usize, usize)>,
    last_ended: usize,
}

impl Reader {
    fn take(&mut self, source: Source, event: &Event) {
        let span = event.span().start()..event.span().end();
        match event.kind() {
            EventKind::SimpleKey => {
                let mut key = String::new();
                source.get(event).inspect(|raw| raw.decode_key(&mut key, &mut ()));
                self.keys.push((key, span));
            }
            EventKind::StdTableOpen | EventKind::ArrayTableOpen => self.header_start = span.start,
            EventKind::StdTableClose => self.header(span.end, false),
            EventKind::ArrayTableClose => self.header(span.end, true),
            EventKind::Scalar => self.last_ended = self.value(span),
            EventKind::InlineTableOpen | EventKind::ArrayOpen => {
                let index = self.value(span);
                self.open.push((index, 0));
            }
            EventKind::InlineTableClose | EventKind::ArrayClose => {
                if let Some((index, _)) = self.open.pop() {
                    self.entries[index].span.end = span.end;
                    self.last_ended = index;
                }
            }
            EventKind::ValueSep => self.entries[self.last_ended].comma = Some(span.start),
            _ => {}
        }
    }

    fn header(&mut self, end: usize, is_item: bool) {
        let (mut path, mut keys) = (Vec::new(), Vec::new());
        let count = self.keys.len();
        for (position, (key, span)) in self.keys.drain(..).enumerate() {
            path.push(key);
            keys.push(Some(span));
            if is_item && position + 1 == count {
                *self.lengths.entry(path.clone()).or_default() += 1;
            }
            if let Some(length) = self.lengths.get(&path) {
                path.push((length - 1).to_string());
                keys.push(None);
            }
        }
        self.table.clone_from(&path);
        let span = self.header_start..end;
        self.entries.push(Entry {
            place: Place::Header,
            path,
            keys,
            base: 0,
            span,
            value_start: end,
            comma: None,
        });
    }

    fn value(&mut self, value: Range<usize>) -> usize {
        let (place, mut path, position) = match self.open.last_mut() {
            Some((index, members)) => {
                *members += 1;
                (Place::Inside(*index), self.entries[*index].path.clone(), *members - 1)
            }
            None => (Place::Line, self.table.clone(), 0),
        };
        let (base, start) = (path.len(), self.keys.first().map_or(value.start, |(_, span)| span.start));
        let mut keys = vec![None; base];
        if self.keys.is_empty() {
            path.push(position.to_string());
            keys.push(None);
        }
        for (key, span) in self.keys.drain(..) {
            path.push(key);
            keys.push(Some(span));
        }
        let span = start..value.end;
        self.entries.push(Entry { place, path, keys, base, span, value_start: value.start, comma: None });
        self.entries.len() - 1
    }
}
