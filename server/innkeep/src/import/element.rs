//! One setting or block of the file. Any may be absent or empty: it then gives no value, and takes no remark.

use std::fmt::Display;

use innkeep_core::config::{Name, Ranged};
use innkeep_core::refusal::quoted;
use roxmltree::{Document, Node};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::report::Report;
use super::xml::{self, is_named, is_wrapper};

/// Leaves room for the number that tells two equal names apart.
const MAX_MADE_NAME_CHARS: usize = 56;

#[derive(Clone, Copy)]
pub struct Element<'a> {
    node: Option<Node<'a, 'a>>,
    report: &'a Report<'a>,
}

impl<'a> Element<'a> {
    pub fn root(document: &'a Document<'a>, report: &'a Report<'a>) -> Self {
        Self { node: Some(document.root_element()), report }
    }

    pub fn is_present(self) -> bool {
        self.node.is_some()
    }

    pub fn child(self, tag: &str) -> Self {
        let mut found = self.children().filter(|child| is_named(*child, tag));
        let first = found.next();
        if let Some(second) = found.next() {
            self.report.fault(second, "this is here twice; keep one of them".into());
        }
        first.map_or(Self { node: None, ..self }, |node| self.open(node))
    }

    /// Those of a list, whether or not it is wrapped.
    pub fn items(self, tag: &str) -> Vec<Self> {
        let wrappers = self.children().filter(|child| is_wrapper(*child)).map(|wrapper| self.open(wrapper));
        let children = self.children().chain(wrappers.flat_map(Self::children));
        children.filter(|child| is_named(*child, tag)).map(|item| self.open(item)).collect()
    }

    pub fn attribute(self, name: &str) -> Option<&'a str> {
        let found = self.node?.attributes().find(|attribute| attribute.name().eq_ignore_ascii_case(name))?;
        Some(trim(found.value()))
    }

    /// With the spaces around it.
    pub fn exact_text(self) -> String {
        self.children().filter(Node::is_text).filter_map(|part| part.text()).collect()
    }

    pub fn text(self) -> Option<String> {
        Some(trim(&self.exact_text()).to_owned()).filter(|text| !text.is_empty())
    }

    /// The parts between its commas.
    pub fn parts(self) -> Vec<String> {
        self.exact_text().split(',').map(trim).filter(|part| !part.is_empty()).map(Into::into).collect()
    }

    /// Whether it is this word, in any case.
    pub fn is(self, word: &str) -> bool {
        self.text().is_some_and(|text| text.eq_ignore_ascii_case(word))
    }

    pub fn flag(self) -> Option<bool> {
        self.flag_of(&self.text()?)
    }

    /// What a block's attribute `active` or `isActive` says. A block that has neither is off.
    pub fn is_active(self) -> bool {
        let switch = self.attribute("active").or(self.attribute("isActive")).filter(|text| !text.is_empty());
        switch.and_then(|text| self.flag_of(text)).unwrap_or(false)
    }

    /// The block, if it is active. One that is not is remarked on as a whole, and is then as if absent.
    pub fn if_active(self) -> Self {
        if self.is_active() {
            return self;
        }
        self.dismiss("is switched off, so its settings are not carried over");
        Self { node: None, ..self }
    }

    pub fn whole(self) -> Option<i64> {
        let text = self.text()?;
        let wanted = "a whole number with no separator or unit";
        text.parse().inspect_err(|_| self.fault(format!("expected {wanted}, not {}", quoted(&text)))).ok()
    }

    /// The nearest number that the key takes.
    pub fn ranged<const MIN: u32, const MAX: u32>(self) -> Option<Ranged<MIN, MAX>> {
        self.whole().map(|number| self.fit(number))
    }

    pub fn fit<const MIN: u32, const MAX: u32>(self, number: i64) -> Ranged<MIN, MAX> {
        let nearest = number.clamp(MIN.into(), MAX.into());
        if nearest != number {
            self.remark(format!("{number} is not within {MIN} to {MAX}, so it is {nearest} now"));
        }
        Ranged(nearest as u32)
    }

    /// Leaves the key as it is if this setting is not given.
    pub fn set<const MIN: u32, const MAX: u32>(self, key: &mut Ranged<MIN, MAX>) {
        *key = self.ranged().unwrap_or(*key);
    }

    /// Its text as a name, or `otherwise` if it has none.
    pub fn name(self, otherwise: &str) -> Name {
        self.name_from(self.text().as_deref().unwrap_or(otherwise), otherwise)
    }

    /// The nearest name to `text`, which is all or part of this setting.
    pub fn name_from(self, text: &str, otherwise: &str) -> Name {
        Name::new(text).unwrap_or_else(|_| {
            let composed: String = text.nfc().collect();
            let is_kept = |c: char| c.is_alphanumeric() || is_combining_mark(c) || "_-".contains(c);
            let words: Vec<_> = composed.split(|c| !is_kept(c)).filter(|word| !word.is_empty()).collect();
            let joined: String = words.join(" ").chars().take(MAX_MADE_NAME_CHARS).collect();
            let name =
                Name::new(joined.trim()).or_else(|_| Name::new(otherwise)).expect("the fallback is a name");
            self.remark(format!("{} cannot be a name here, so it is `{name}` now", quoted(text)));
            name
        })
    }

    /// Something that the user should know. The import goes on.
    pub fn remark(self, text: impl Display) {
        self.node.inspect(|&node| self.report.remark(node, text.to_string()));
    }

    /// One remark that stands for all that is in it.
    pub fn dismiss(self, text: impl Display) {
        self.remark(text);
        self.skip();
    }

    /// Nothing more in it is worth a remark.
    pub fn skip(self) {
        self.node.inspect(|&node| self.report.close(node));
    }

    /// Nothing will be written.
    pub fn fault(self, cause: impl Display) {
        self.node.inspect(|&node| self.report.fault(node, cause.to_string()));
    }

    fn children(self) -> impl Iterator<Item = Node<'a, 'a>> {
        self.node.into_iter().flat_map(|node| node.children())
    }

    fn open(self, node: Node<'a, 'a>) -> Self {
        self.report.open(node);
        let Some(reference) = node.attribute("reference") else { return Self { node: Some(node), ..self } };
        let original = xml::follow(node, reference).filter(|it| it.tag_name() == node.tag_name());
        if original.is_none() {
            self.report.fault(node, "its `reference` leads to no such tag; write the values out".into());
        }
        Self { node: original, ..self }
    }

    fn flag_of(self, text: &str) -> Option<bool> {
        let flag = text.to_ascii_lowercase().parse();
        flag.inspect_err(|_| self.fault(format!("expected true or false, not {}", quoted(text)))).ok()
    }
}

pub fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || c == '\u{200b}')
}
