//! A store and a budget that answer as the live room's did.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::entry::Answer;
use crate::budget::Budget;
use crate::extension::Version;
use crate::id::{RoomId, UserId};
use crate::snapshot::Save;
use crate::store::{Commit, Page, Store, StoreError};
use crate::value::{Text, Value};

/// A replay may run on a slower machine, so a handler gets this many times its live limit, and the grace.
const TIME_FACTOR: u32 = 5;
const TIME_GRACE: Duration = Duration::from_secs(1);

#[derive(Clone, Default)]
pub(super) struct Playback(Arc<Mutex<Cues>>);

#[derive(Default)]
struct Cues {
    /// To `get`, `set` and `list`.
    in_order: VecDeque<Answer>,
    by_runs: Vec<Answer>,
    runs: u32,
}

impl Playback {
    pub fn store(&self) -> Box<dyn Store> {
        Box::new(self.clone())
    }

    /// `meter` only ends what would never end.
    pub fn budget(&self, meter: Box<dyn Budget>) -> Box<dyn Budget> {
        Box::new(Lenient { playback: self.clone(), meter })
    }

    /// Sets the answers for the next step.
    pub fn cue(&self, answers: &[Answer]) {
        let is_by_runs =
            |answer: &Answer| matches!(answer, Answer::CommitFailed { .. } | Answer::Skipped { .. });
        let (by_runs, in_order): (Vec<_>, Vec<_>) = answers.iter().cloned().partition(is_by_runs);
        *self.cues() = Cues { in_order: in_order.into(), by_runs, runs: 0 };
    }

    fn cues(&self) -> MutexGuard<'_, Cues> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn answer<T>(&self, pick: fn(Answer) -> Option<T>) -> Result<T, StoreError> {
        match self.cues().in_order.pop_front() {
            Some(Answer::Refused(error)) => Err(error),
            answer => answer
                .and_then(pick)
                .ok_or_else(|| StoreError::Failed("the live room made no such call".into())),
        }
    }
}

impl Store for Playback {
    fn get(&mut self, _: &str, _: &str) -> Result<Value, StoreError> {
        self.answer(|answer| if let Answer::Got(value) = answer { Some(value) } else { None })
    }

    fn set(&mut self, _: &str, _: &str, _: &Value) -> Result<(), StoreError> {
        self.answer(|answer| matches!(answer, Answer::Set).then_some(()))
    }

    fn list(&mut self, _: &str, _: Page) -> Result<Vec<(Text, Value)>, StoreError> {
        self.answer(|answer| if let Answer::Listed(entries) = answer { Some(entries) } else { None })
    }

    fn insist(&mut self) {}

    fn stage_room(&mut self, _: RoomId, _: Save) -> Result<(), StoreError> {
        Ok(())
    }

    fn commit(&mut self) -> Result<Commit, StoreError> {
        let cues = self.cues();
        let failure = cues.by_runs.iter().find_map(|answer| match answer {
            Answer::CommitFailed { runs, error } if *runs == cues.runs => Some(error.clone()),
            _ => None,
        });
        failure.map_or(Ok(Commit::default()), Err)
    }

    fn discard(&mut self) -> Commit {
        Commit::default()
    }
}

struct Lenient {
    playback: Playback,
    meter: Box<dyn Budget>,
}

impl Budget for Lenient {
    fn start(&mut self, version: Version, handler: &str, user: Option<UserId>, limit: Duration) -> bool {
        let mut cues = self.playback.cues();
        let is_skipped = cues
            .by_runs
            .iter()
            .any(|answer| matches!(answer, Answer::Skipped { runs } if *runs == cues.runs));
        cues.runs += 1;
        !is_skipped && self.meter.start(version, handler, user, limit * TIME_FACTOR + TIME_GRACE)
    }

    fn is_spent(&mut self) -> bool {
        self.meter.is_spent()
    }

    fn finish(&mut self, overran: bool) -> Duration {
        self.meter.finish(overran)
    }
}
