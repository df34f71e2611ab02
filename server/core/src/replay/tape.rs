//! Listens in on a room's store and budget.

use std::mem::replace;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::effects::Effect;
use super::entry::Answer;
use super::playback::Playback;
use crate::budget::Budget;
use crate::extension::Version;
use crate::id::{RoomId, UserId};
use crate::room::Room;
use crate::snapshot::Save;
use crate::store::{Commit, Page, Store, StoreError};
use crate::value::{Text, Value};

/// What was heard within one step.
#[derive(Default)]
pub(super) struct Heard {
    pub effects: Vec<Effect>,
    pub answers: Vec<Answer>,
    /// Each run of script code, even one that was skipped.
    pub handlers: Vec<Text>,
    pub was_cut_short: bool,
}

impl Heard {
    fn runs(&self) -> u32 {
        self.handlers.len() as u32
    }
}

/// It is deaf between steps, and so once a recording is over.
#[derive(Clone, Default)]
pub(super) struct Tape(Arc<Mutex<Option<Heard>>>);

impl Tape {
    pub fn store(&self, inner: Box<dyn Store>) -> Box<dyn Store> {
        Box::new(Tapped { inner, tape: self.clone() })
    }

    pub fn budget(&self, inner: Box<dyn Budget>) -> Box<dyn Budget> {
        Box::new(Tapped { inner, tape: self.clone() })
    }

    /// For a room that is running already.
    pub fn put_into(room: &mut Room) -> Self {
        let (tape, (store, budget)) = (Self::default(), room.swap_parts());
        *store = tape.store(replace(store, Playback::default().store()));
        *budget = tape.budget(replace(budget, Box::new(Spent)));
        tape
    }

    pub fn listen(&self) {
        *self.heard() = Some(Heard::default());
    }

    pub fn finish(&self) -> Heard {
        self.heard().take().unwrap_or_default()
    }

    pub fn was_cut_short(&self) -> bool {
        self.heard().as_ref().is_some_and(|heard| heard.was_cut_short)
    }

    fn heard(&self) -> MutexGuard<'_, Option<Heard>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn note(&self, note: impl FnOnce(&mut Heard)) {
        self.heard().as_mut().map(note);
    }

    fn note_call<T>(
        &self,
        call: impl FnOnce() -> Effect,
        result: &Result<T, StoreError>,
        answer: fn(&T) -> Answer,
    ) {
        self.note(|heard| {
            heard.effects.push(call());
            heard.answers.push(result.as_ref().map_or_else(|error| Answer::Refused(error.clone()), answer));
        });
    }

    fn note_failed_commit(&self, error: &StoreError) {
        self.note(|heard| {
            heard.answers.push(Answer::CommitFailed { runs: heard.runs(), error: error.clone() })
        });
    }
}

struct Tapped<T> {
    inner: T,
    tape: Tape,
}

impl Store for Tapped<Box<dyn Store>> {
    fn get(&mut self, collection: &str, key: &str) -> Result<Value, StoreError> {
        let result = self.inner.get(collection, key);
        let call = || Effect::call("store.get", [("collection", collection.into()), ("key", key.into())]);
        self.tape.note_call(call, &result, |value| Answer::Got(value.clone()));
        result
    }

    fn set(&mut self, collection: &str, key: &str, value: &Value) -> Result<(), StoreError> {
        let result = self.inner.set(collection, key, value);
        let arguments = || [("collection", collection.into()), ("key", key.into()), ("value", value.clone())];
        self.tape.note_call(|| Effect::call("store.set", arguments()), &result, |()| Answer::Set);
        result
    }

    fn list(&mut self, collection: &str, page: Page) -> Result<Vec<(Text, Value)>, StoreError> {
        let result = self.inner.list(collection, page);
        let arguments = || {
            [
                ("collection", collection.into()),
                ("prefix", page.prefix.into()),
                ("after", page.after.into()),
                ("limit", Value::Int(page.limit as i64)),
            ]
        };
        let call = || Effect::call("store.list", arguments());
        self.tape.note_call(call, &result, |entries| Answer::Listed(entries.clone()));
        result
    }

    fn insist(&mut self) {
        self.inner.insist();
    }

    fn stage_room(&mut self, room: RoomId, save: Save) -> Result<(), StoreError> {
        self.inner.stage_room(room, save).inspect_err(|error| self.tape.note_failed_commit(error))
    }

    fn commit(&mut self) -> Result<Commit, StoreError> {
        self.inner.commit().inspect_err(|error| self.tape.note_failed_commit(error))
    }

    fn discard(&mut self) -> Commit {
        self.inner.discard()
    }
}

impl Budget for Tapped<Box<dyn Budget>> {
    fn start(&mut self, version: Version, handler: &str, user: Option<UserId>, limit: Duration) -> bool {
        let may_run = self.inner.start(version, handler, user, limit);
        self.tape.note(|heard| {
            heard.answers.extend((!may_run).then_some(Answer::Skipped { runs: heard.runs() }));
            heard.handlers.push(handler.into());
        });
        may_run
    }

    fn is_spent(&mut self) -> bool {
        self.inner.is_spent()
    }

    fn finish(&mut self, overran: bool) -> Duration {
        if overran {
            self.tape.note(|heard| heard.was_cut_short = true);
        }
        self.inner.finish(overran)
    }
}

/// Holds a budget's place while it is being wrapped.
struct Spent;

impl Budget for Spent {
    fn start(&mut self, _: Version, _: &str, _: Option<UserId>, _: Duration) -> bool {
        false
    }

    fn is_spent(&mut self) -> bool {
        true
    }

    fn finish(&mut self, _: bool) -> Duration {
        Duration::ZERO
    }
}
