//! What the user is told. It knows which tags were read, so that no other is dropped in silence.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use innkeep_core::fault::Fault;
use roxmltree::{Document, Node, NodeId};

use super::xml::{is_named, is_wrapper};

const MAX_FAULTS: usize = 50;
const MAX_SHOWN_TAG_BYTES: usize = 64;

/// For settings with no counterpart, what there is in their place.
const HINTS: [(&[&str], &str); 16] = [
    (&["maxUserVariablesAllowed", "maxRoomVariablesAllowed"], "vars are limited by size, in `vars_bytes`"),
    (&["minRoomNameChars", "maxRoomNameChars"], "a title has up to 64 characters"),
    (&["isEncrypted"], "TLS is up to a proxy in front of the server"),
    (&["guestUserNamePrefix"], "`on_login` can name guests"),
    (&["maxFailedLogins"], "see `attempts_per_minute` in [accounts]"),
    (&["defaultRoomGroups"], "a client asks for its lists with `watch_rooms`"),
    (&["maxFindRoomResults", "maxFindUserResults"], "each search gives its own `limit`"),
    (&["isGame"], "any room can have spectators, and `exclusive` keeps a user to one game"),
    (&["events", "disabledSystemEvents"], "members see every change to their view"),
    (&["flags"], "`on_chat` and `on_edit` can refuse chat and changes"),
    (&["lowerMapLimit", "higherMapLimit"], "the room's script keeps entities within bounds"),
    (&["proximityListUpdateMillis"], "views are sent at the room's `tick_rate`"),
    (&["banMode"], "a ban falls on the account, or on a guest's address"),
    (&["warningMessage", "kickMessage", "banMessage"], "a client gets a code, and can word it"),
    (&["hideBadWordWithCharacter"], "words are masked with *"),
    (&["buddyStates", "maxBuddyVariables", "allowOfflineBuddyVariables"], "friends see one `status` text"),
];

pub struct Report<'a> {
    file: &'a str,
    document: &'a Document<'a>,
    /// Tags that were read. What is in them may not have been.
    opened: RefCell<HashSet<NodeId>>,
    /// Tags that were dealt with as a whole.
    closed: RefCell<HashSet<NodeId>>,
    remarks: RefCell<Vec<Note>>,
    faults: RefCell<Vec<Note>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Note {
    offset: usize,
    text: String,
}

impl<'a> Report<'a> {
    pub fn new(file: &'a str, document: &'a Document<'a>) -> Self {
        let (opened, closed, remarks, faults) = Default::default();
        Self { file, document, opened, closed, remarks, faults }
    }

    pub fn open(&self, node: Node) {
        self.opened.borrow_mut().insert(node.id());
    }

    pub fn close(&self, node: Node) {
        self.closed.borrow_mut().insert(node.id());
    }

    pub fn remark(&self, node: Node, text: String) {
        self.remarks.borrow_mut().push(Note::new(node, &text));
    }

    pub fn fault(&self, node: Node, cause: String) {
        self.faults.borrow_mut().push(Note::new(node, &cause));
    }

    /// The remarks, unless there are faults.
    pub fn finish(&self) -> Result<Vec<Fault>, Vec<Fault>> {
        let mut faults = self.lines(self.faults.take());
        if !faults.is_empty() {
            faults.truncate(MAX_FAULTS);
            return Err(faults);
        }
        self.remark_on_unread(self.document.root_element());
        Ok(self.lines(self.remarks.take()))
    }

    /// It names tags and never their values, which may be secret. It goes no deeper than the readers went.
    fn remark_on_unread(&self, parent: Node) {
        for node in parent.children().filter(|it| it.is_element() && !self.closed.borrow().contains(&it.id()))
        {
            if self.opened.borrow().contains(&node.id()) {
                self.remark_on_unread(node);
            } else if node.descendants().any(says_something) {
                let hint = HINTS.iter().find(|(tags, _)| tags.iter().any(|tag| is_named(node, tag)));
                let hint = hint.map_or_else(String::new, |(_, hint)| format!("; {hint}"));
                self.remark(node, format!("has no counterpart{hint}"));
            }
        }
    }

    /// In the file's order. A note that comes again, as for each room, is given once with a count.
    fn lines(&self, mut notes: Vec<Note>) -> Vec<Fault> {
        notes.sort();
        notes.dedup();
        let mut counts = HashMap::<&str, usize>::new();
        notes.iter().for_each(|note| *counts.entry(&note.text).or_default() += 1);
        let (text, mut line, mut counted) = (self.document.input_text(), 1, 0);
        let lines = notes.iter().filter_map(|note| {
            let times = counts.remove(&*note.text)?;
            line += text[counted..note.offset].matches('\n').count();
            counted = note.offset;
            let more = if times > 1 { format!(" ({times} times)") } else { String::new() };
            Some(Fault::new(self.file, line, format!("{}{more}", note.text)))
        });
        lines.collect()
    }
}

impl Note {
    fn new(node: Node, text: &str) -> Self {
        let is_shown = |it: &Node| it.parent_element().is_some() && !is_wrapper(*it);
        let tags = node.ancestors().filter(is_shown).map(|it| it.tag_name().name());
        let mut path: Vec<_> = tags.map(|tag| &tag[..tag.floor_char_boundary(MAX_SHOWN_TAG_BYTES)]).collect();
        path.reverse();
        Self { offset: node.range().start, text: format!("{}: {text}", path.join("/")) }
    }
}

fn says_something(node: Node) -> bool {
    let is_text = node.is_text() && node.text().is_some_and(|text| !text.trim().is_empty());
    is_text || node.attributes().any(|attribute| attribute.name() != "class")
}
