//! What one seat publishes and subscribes to, kept so that it can be asked for again after a fresh resume.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;

use super::inbox::Inbox;
use crate::{Error, MediaFrame, Streams, Text, Value};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Publisher,
    Subscriber,
}

#[derive(Default)]
pub struct Roster {
    entries: BTreeMap<(Part, Text), Entry>,
}

/// It is made by the first request, since frames may overtake the reply.
pub struct Entry {
    /// Tells it from an earlier one of the same stream, which has ended.
    serial: u64,
    /// The last request that the server agreed to.
    agreed: Option<Value>,
    unanswered: usize,
    /// Whether the server holds to that now.
    pub is_live: bool,
    /// Whether a frame of ours was dropped, and no key frame has gone since.
    pub needs_key: bool,
    inbox: Option<Arc<Mutex<Inbox>>>,
}

/// What a handle on an entry holds.
#[derive(Clone)]
pub struct Claim {
    part: Part,
    pub stream: Text,
    serial: u64,
}

/// A `publish` or a `subscribe` that is under way.
pub struct Asking {
    pub claim: Claim,
    pub request: Value,
    is_again: bool,
}

impl Roster {
    pub fn ask(&mut self, part: Part, stream: &str, request: Value) -> Asking {
        static SERIALS: AtomicU64 = AtomicU64::new(0);
        let entry = self.entries.entry((part, stream.into())).or_insert_with(|| Entry {
            serial: SERIALS.fetch_add(1, Ordering::Relaxed),
            agreed: None,
            unanswered: 0,
            is_live: false,
            needs_key: false,
            inbox: (part == Part::Subscriber).then(Arc::default),
        });
        entry.unanswered += 1;
        Asking {
            claim: Claim { part, stream: stream.into(), serial: entry.serial },
            request,
            is_again: false,
        }
    }

    /// All but what the game is asking for itself.
    pub fn ask_again(&mut self) -> Vec<Asking> {
        let idle = self.entries.iter_mut().filter(|(_, entry)| entry.unanswered == 0 && !entry.is_live);
        let ask = |((part, stream), entry): (&(Part, Text), &mut Entry)| {
            let request = entry.agreed.clone()?;
            entry.unanswered += 1;
            let claim = Claim { part: *part, stream: stream.clone(), serial: entry.serial };
            Some(Asking { claim, request, is_again: true })
        };
        idle.filter_map(ask).collect()
    }

    pub fn settle(&mut self, Asking { claim, request, is_again }: Asking, refusal: Option<&Error>) {
        let Some(entry) = self.entry(&claim) else { return };
        entry.unanswered -= 1;
        match refusal {
            None => (entry.agreed, entry.is_live) = (Some(request), true),
            // Another fresh resume has come between, and will ask again.
            Some(refusal) if refusal.code() == Error::OUTCOME_UNKNOWN => {}
            Some(_) if is_again => entry.agreed = None,
            Some(_) => {}
        }
        if entry.agreed.is_none() && entry.unanswered == 0 {
            self.end(claim.part, &claim.stream);
        }
    }

    pub fn end(&mut self, part: Part, stream: &str) {
        self.entries.remove(&(part, stream.into()));
    }

    /// `None` once it has ended.
    pub fn entry(&mut self, claim: &Claim) -> Option<&mut Entry> {
        self.entries.get_mut(&(claim.part, claim.stream.clone())).filter(|entry| entry.serial == claim.serial)
    }

    /// Frames that were under way may be lost.
    pub fn note_drop(&mut self) {
        self.entries.values_mut().for_each(|entry| entry.needs_key = true);
    }

    /// The server has forgotten all of it.
    pub fn note_fresh_resume(&mut self) {
        self.entries.values_mut().for_each(|entry| entry.is_live = false);
    }

    /// A mute or a script may end a publication, which shows only in the view.
    pub fn note_streams(&mut self, streams: &Streams, own_id: &str) {
        self.entries.retain(|(part, stream), entry| {
            let is_shown = *part == Part::Publisher && entry.is_live && entry.unanswered == 0;
            !is_shown || streams.info(stream, own_id).is_some()
        });
    }

    pub fn deliver(&self, frame: MediaFrame) {
        let entry = self.entries.get(&(Part::Subscriber, frame.stream.clone()));
        if let Some(inbox) = entry.and_then(|entry| entry.inbox.as_ref()) {
            inbox.lock().push(frame);
        }
    }
}

impl Entry {
    /// For a new handle on a subscription. The one before it ends, and this takes over its unread frames.
    pub(super) fn hand_over(&mut self) -> Option<Arc<Mutex<Inbox>>> {
        let old = self.inbox.take()?;
        let unread = old.lock().close_and_move();
        Some(self.inbox.insert(Arc::new(Mutex::new(unread))).clone())
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        self.inbox.iter().for_each(|inbox| inbox.lock().close());
    }
}
