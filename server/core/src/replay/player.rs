//! Runs a recording: under its own script, against its checksums, and perhaps beside today's script.

use std::io::Read;
use std::time::Duration;

use super::difference::{self, Difference};
use super::effects::{checksum, checksum_of_state};
use super::entry::{Action, Entry, Outcome};
use super::rerun::{Loader, Ran, Rerun};
use super::{Blocks, Ending, Files, Label, Unreadable, describe};
use crate::config::Name;
use crate::room::{Now, RestoreError, Room};
use crate::snapshot::codec::Reader;
use crate::value::Text;

/// Gives today's files of an extension.
pub type Today<'a> = &'a dyn Fn(&Name) -> Result<Files, String>;

#[derive(Clone, Copy, Default)]
pub struct Wishes<'a> {
    /// The room time after which no step is run.
    pub until: Option<Duration>,
    /// What to run in place of every recorded version, and compare after each step.
    pub today: Option<Today<'a>>,
}

#[derive(Debug)]
pub struct Replayed {
    pub label: Label,
    /// The room times of the first and the last step.
    pub span: [Duration; 2],
    pub counts: Counts,
    pub stop: Stop,
    /// Under today's script, if that was run. Of a room that closed, as it was just before.
    pub state: Option<serde_json::Value>,
}

#[derive(Debug, Default)]
pub struct Counts {
    pub inputs: u64,
    pub ticks_and_timers: u64,
    pub versions: u64,
    /// Steps that were passed over for the snapshot after them.
    pub cut_short: u64,
    pub checksums: u64,
}

#[derive(Debug, PartialEq)]
pub enum Stop {
    Ended(Ending),
    /// By a crash, or by a disk that was slow or full.
    CutOff,
    Until,
    Parted(Point, Finding),
}

#[derive(Debug, PartialEq)]
pub struct Point {
    pub now: Duration,
    /// Such as `u.3 calls steer {"dx":1}`.
    pub step: String,
    /// The last room time at which the state had its recorded checksum.
    pub last_match: Option<Duration>,
    /// What the script logged as errors in this step.
    pub errors: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub enum Finding {
    /// Under the recorded script, the state fails its checksum.
    OtherState,
    /// Or else its messages, replies and store calls do.
    OtherEffects,
    /// A handler ran out of time or memory, as it did not in the live room.
    Overrun {
        is_today: bool,
    },
    Today(Difference),
}

#[derive(Debug, thiserror::Error)]
pub enum ReplayError {
    #[error(transparent)]
    Unreadable(#[from] Unreadable),
    #[error("the room's settings are unknown to this Innkeep, and may need a newer one: {0}")]
    UnknownSetup(String),
    #[error("the script does not load: {0}")]
    Script(String),
    #[error("the room cannot be made from its snapshot: {0}")]
    Snapshot(#[from] RestoreError),
    #[error("this recording begins later, at {:.3} s of room time", .0.as_secs_f64())]
    BeginsLater(Duration),
}

/// Call it on a stack that is deep enough for scripts.
pub fn replay(source: impl Read, loader: &dyn Loader, wishes: Wishes) -> Result<Replayed, ReplayError> {
    let (label, blocks) = Blocks::open(source)?;
    let mut player = Player {
        wishes,
        recorded: Rerun::new(loader),
        today: wishes.today.map(|_| Rerun::new(loader)),
        now: Now::default(),
        span: None,
        last_match: None,
        last_handlers: Vec::new(),
        counts: Counts::default(),
        last_state: None,
    };
    let stop = player.play(blocks)?;
    let state = player.last_state.take().or_else(|| player.state());
    Ok(Replayed { label, span: player.span.ok_or(Unreadable::Empty)?, counts: player.counts, stop, state })
}

struct Player<'a> {
    wishes: Wishes<'a>,
    recorded: Rerun<'a>,
    today: Option<Rerun<'a>>,
    now: Now,
    span: Option<[Duration; 2]>,
    last_match: Option<Duration>,
    last_handlers: Vec<Text>,
    counts: Counts,
    /// From before the step that closed the room.
    last_state: Option<serde_json::Value>,
}

impl Player<'_> {
    fn play(&mut self, mut blocks: Blocks<impl Read>) -> Result<Stop, ReplayError> {
        while let Some(block) = blocks.next()? {
            let mut entries = Reader::new(&block);
            while !entries.is_empty() {
                match entries.take().map_err(|error| Unreadable::Damaged(error.to_string()))? {
                    Entry::Version(version, files) => {
                        if let Some((today, read)) = self.today.as_mut().zip(self.wishes.today) {
                            today.learn(version, read(&files.name).map_err(ReplayError::Script)?);
                        }
                        self.recorded.learn(version, files);
                        self.counts.versions += 1;
                    }
                    Entry::Step(lapse, action, outcome) => {
                        self.now = lapse.after(self.now);
                        if let Some(stop) = self.step(&action, &outcome)? {
                            return Ok(stop);
                        }
                    }
                    Entry::End(ending) => return Ok(Stop::Ended(ending)),
                }
            }
        }
        Ok(Stop::CutOff)
    }

    fn step(&mut self, action: &Action, outcome: &Outcome) -> Result<Option<Stop>, ReplayError> {
        let now = self.now;
        if self.wishes.until.is_some_and(|until| now.room > until) {
            return self.span.map(|_| Some(Stop::Until)).ok_or(ReplayError::BeginsLater(now.room));
        }
        self.span.get_or_insert([now.room; 2])[1] = now.room;
        self.counts.inputs += u64::from(matches!(action, Action::Input(_)));
        if outcome.was_cut_short {
            self.counts.cut_short += 1;
            return Ok(None);
        }
        if outcome.closed_room {
            self.last_state = self.state();
        }

        let recorded = self.recorded.run(now, action, &outcome.answers)?;
        self.counts.ticks_and_timers +=
            u64::from(matches!(action, Action::Advance) && !recorded.handlers.is_empty());
        let is_looked_at = outcome.state.is_some() || self.today.is_some();
        let dump = self.recorded.room.as_ref().filter(|_| is_looked_at).map(Room::dump).unwrap_or_default();
        let mut parting =
            self.verify(&recorded, &dump, outcome).map(|finding| (finding, recorded.errors.clone()));
        if let Some(today) = self.today.as_mut().filter(|_| parting.is_none()) {
            let ran = today.run(now, action, &outcome.answers)?;
            let dumps = [dump, today.room.as_ref().map(Room::dump).unwrap_or_default()];
            // A room that ticks sends later, by when the step to blame has passed.
            let in_queues = || difference::in_effects(&self.recorded.queued(), &today.queued());
            parting = compare(&recorded, &ran, &dumps)
                .or_else(|| in_queues().map(Finding::Today))
                .map(|finding| (finding, ran.errors));
        }
        let stop = parting.map(|(finding, errors)| {
            let step = describe::step(action, &recorded.handlers, &self.last_handlers);
            Stop::Parted(Point { now: now.room, step, last_match: self.last_match, errors }, finding)
        });
        if !recorded.handlers.is_empty() {
            self.last_handlers = recorded.handlers;
        }
        Ok(stop)
    }

    fn verify(&mut self, ran: &Ran, dump: &str, outcome: &Outcome) -> Option<Finding> {
        if ran.was_cut_short {
            return Some(Finding::Overrun { is_today: false });
        }
        match outcome.state {
            Some(sum) if sum != checksum_of_state(dump) => return Some(Finding::OtherState),
            Some(_) => self.last_match = Some(self.now.room),
            None => {}
        }
        if outcome.effects != checksum(&ran.effects) {
            return Some(Finding::OtherEffects);
        }
        self.counts.checksums += u64::from(outcome.state.is_some()) + u64::from(outcome.effects.is_some());
        None
    }

    fn state(&self) -> Option<serde_json::Value> {
        self.today.as_ref().unwrap_or(&self.recorded).room.as_ref().map(Room::state)
    }
}

/// Store calls come first, since another call gets an answer that was not meant for it. The state
/// comes before what is sent, which mostly follows from it.
fn compare(recorded: &Ran, today: &Ran, dumps: &[String; 2]) -> Option<Finding> {
    if today.was_cut_short {
        return Some(Finding::Overrun { is_today: true });
    }
    let [recorded, today] = [recorded, today].map(|ran| ran.effects.split_at(ran.store_calls));
    difference::in_effects(recorded.0, today.0)
        .or_else(|| difference::in_state(&dumps[0], &dumps[1]))
        .or_else(|| difference::in_effects(recorded.1, today.1))
        .map(Finding::Today)
}
