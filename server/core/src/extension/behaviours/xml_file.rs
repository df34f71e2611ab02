//! Reads values out of hand-written XML: in any letter case, between comments and stray spaces.

use std::fmt::Display;

use encoding_rs::Encoding;
use innkeep_behaviour::Placed;
use roxmltree::{Document, Error, Node};

use crate::config::toml_file::MAX_FAULTS;
use crate::fault::{Fault, Lines, did_you_mean, text_of};
use crate::refusal::quoted;

/// An unknown tag this few edits from a known one is a slip, and not its author's own note.
const MAX_SLIP_EDITS: usize = 2;

/// With its declaration blanked: the parser takes one only at the very start, and has no use for it.
pub(super) fn decode(file: &str, bytes: &[u8]) -> Result<String, Fault> {
    let mut text = text_of(file, bytes).or_else(|fault| {
        let declared = declared_encoding(&String::from_utf8_lossy(bytes));
        let text = declared.and_then(|it| it.decode_without_bom_handling_and_without_replacement(bytes));
        text_of(file, text.ok_or(fault)?.as_bytes())
    })?;
    if let Some(range) = declaration_in(&text) {
        let line_ends = "\n".repeat(text[range.clone()].matches('\n').count());
        text.replace_range(range, &line_ends);
    }
    Ok(text)
}

fn declaration_in(text: &str) -> Option<std::ops::Range<usize>> {
    let start = text.as_bytes().windows(6).position(|part| part.eq_ignore_ascii_case(b"<?xml "))?;
    Some(start..start + text[start..].find("?>")? + 2)
}

fn declared_encoding(text: &str) -> Option<&'static Encoding> {
    let (_, rest) = text[declaration_in(text)?].split_once("encoding")?;
    // A declaration that can be read as ASCII is not in UTF-16, whatever it says.
    Encoding::for_label(rest.split(['"', '\'']).nth(1)?.as_bytes()).filter(|it| it.is_ascii_compatible())
}

/// A document type is refused, so no entity is ever expanded or fetched.
pub(super) fn parse<'a>(file: &str, text: &'a str) -> Result<Document<'a>, Fault> {
    Document::parse(text).map_err(|error| match error {
        Error::DtdDetected => {
            let cause = "a behaviour cannot have a <!DOCTYPE> or entities of its own; take it out";
            Fault::at_byte(file, text, text.find("<!DOCTYPE").unwrap_or(0), cause)
        }
        Error::UnclosedRootNode | Error::UnexpectedEndOfStream => {
            Fault::at_byte(file, text, text.trim_end().len(), "the file ends before its XML does")
        }
        error => Fault::new(file, error.pos().row as usize, format!("this is not well-formed XML: {error}")),
    })
}

pub(super) fn is_named(node: Node, tag: &str) -> bool {
    node.is_element() && node.tag_name().name().eq_ignore_ascii_case(tag)
}

pub(super) fn children<'a, 'b>(parent: Node<'a, 'b>, tag: &str) -> impl Iterator<Item = Node<'a, 'b>> {
    parent.children().filter(move |child| is_named(*child, tag))
}

/// Reads on past a fault, so that all are found at once.
pub(super) struct Reader<'a> {
    file: &'a str,
    lines: Lines,
    pub faults: Vec<Fault>,
    pub warnings: Vec<Fault>,
}

impl<'a> Reader<'a> {
    pub fn new(file: &'a str, text: &str) -> Self {
        Self { file, lines: Lines::of(text), faults: Vec::new(), warnings: Vec::new() }
    }

    pub fn line(&self, node: Node) -> usize {
        self.lines.at(node.range().start)
    }

    pub fn fault(&mut self, line: usize, cause: impl Into<String>) {
        self.faults.extend((self.faults.len() < MAX_FAULTS).then(|| Fault::new(self.file, line, cause)));
    }

    pub fn warn(&mut self, line: usize, cause: impl Into<String>) {
        self.warnings.extend((self.warnings.len() < MAX_FAULTS).then(|| Fault::new(self.file, line, cause)));
    }

    /// Reports the tags and attributes of `node` that are not among those given.
    pub fn expect(&mut self, node: Node, tags: &[&str], attributes: &[&str]) {
        for child in node.children().filter(Node::is_element) {
            let name = child.tag_name().name();
            self.expect_one(self.line(child), format_args!("tag <{name}>"), name, tags);
        }
        for name in node.attributes().filter(|it| it.namespace().is_none()).map(|it| it.name()) {
            self.expect_one(self.line(node), format_args!("attribute `{name}`"), name, attributes);
        }
    }

    fn expect_one(&mut self, line: usize, what: impl Display, name: &str, known: &[&str]) {
        if known.iter().any(|known| known.eq_ignore_ascii_case(name)) {
            return;
        }
        let edits = |known: &str| strsim::osa_distance(&known.to_lowercase(), &name.to_lowercase());
        match known.iter().min_by_key(|known| edits(known)).filter(|known| edits(known) <= MAX_SLIP_EDITS) {
            Some(meant) => self.fault(line, format!("unknown {what}; did you mean `{meant}`?")),
            None => {
                let hint = did_you_mean(name, known.iter().copied());
                self.warn(line, format!("the unknown {what} is passed over{hint}"));
            }
        }
    }

    pub fn child<'n, 't>(&mut self, parent: Node<'n, 't>, tag: &str) -> Option<Node<'n, 't>> {
        let mut found = children(parent, tag);
        let first = found.next();
        if let Some(second) = found.next() {
            self.fault(self.line(second), format!("there is a <{tag}> here already; keep one of them"));
        }
        first
    }

    /// `None` if it is absent or empty.
    pub fn word(&mut self, parent: Node, tag: &str) -> Option<Placed<String>> {
        let node = self.child(parent, tag)?;
        if let Some(inner) = node.first_element_child() {
            self.fault(self.line(inner), format!("<{tag}> holds a value, and no other tags"));
        }
        let text: String = node.children().filter(Node::is_text).filter_map(|part| part.text()).collect();
        self.placed(node, &text)
    }

    /// `None` also if it is `NULL`.
    pub fn text(&mut self, parent: Node, tag: &str) -> Option<Placed<String>> {
        self.word(parent, tag).filter(is_set)
    }

    pub fn required(&mut self, parent: Node, tag: &str) -> Placed<String> {
        self.word(parent, tag).unwrap_or_else(|| {
            let line = self.line(parent);
            self.fault(line, format!("this <{}> needs a <{tag}> with a value", parent.tag_name().name()));
            Placed { value: String::new(), line }
        })
    }

    pub fn attribute(&self, node: Node, name: &str) -> Option<Placed<String>> {
        let found = node.attributes().find(|attribute| attribute.name().eq_ignore_ascii_case(name))?;
        self.placed(node, found.value()).filter(is_set)
    }

    fn placed(&self, node: Node, text: &str) -> Option<Placed<String>> {
        let value = text.trim_matches(|c: char| c.is_whitespace() || c == '\u{200b}');
        (!value.is_empty()).then(|| Placed { value: value.to_owned(), line: self.line(node) })
    }

    /// `None` if it is not given, or is none of the `choices`.
    pub fn keyword<T: Copy>(
        &mut self,
        given: Option<Placed<String>>,
        what: &str,
        choices: &[(&str, T)],
    ) -> Option<T> {
        let Placed { value, line } = given?;
        let chosen = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(&value));
        if chosen.is_none() {
            let names: Vec<&str> = choices.iter().map(|(name, _)| *name).collect();
            let hint = did_you_mean(&value, names.iter().copied());
            self.fault(
                line,
                format!("{what} must be one of {}, not {}{hint}", names.join(", "), quoted(&value)),
            );
        }
        chosen.map(|(_, choice)| *choice)
    }

    pub fn number(&mut self, given: Option<Placed<String>>, what: &str) -> Option<Placed<f64>> {
        let Placed { value: text, line } = given?;
        let number = text.parse().ok().filter(|number: &f64| number.is_finite());
        if number.is_none() {
            let wanted = "a plain number such as 35 or 2.5, with no comma or unit";
            self.fault(line, format!("{what} must be {wanted}, not {}", quoted(&text)));
        }
        Some(Placed { value: number?, line })
    }

    pub fn whole(&mut self, given: Option<Placed<String>>, what: &str) -> Option<Placed<i64>> {
        let Placed { value: number, line } = self.number(given, what)?;
        let whole = crate::value::Value::Float(number).as_i64();
        if whole.is_none() {
            self.fault(line, format!("{what} must be a whole number, not {number}"));
        }
        Some(Placed { value: whole?, line })
    }
}

fn is_set(text: &Placed<String>) -> bool {
    !text.value.eq_ignore_ascii_case("NULL")
}
