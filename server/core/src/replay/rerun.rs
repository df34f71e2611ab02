//! A room that is fed recorded steps.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use super::effects::Effect;
use super::entry::{Action, After, Answer, Birth, KEPT_VERSIONS, StoredSetup};
use super::playback::Playback;
use super::tape::Tape;
use super::{Files, ReplayError, Unreadable};
use crate::budget::Budget;
use crate::config::Limits;
use crate::extension::{Extension, Version};
use crate::room::{Comeback, Level, Now, Opening, RestoreError, Room, Setup};
use crate::snapshot;
use crate::store::Store;
use crate::value::Text;

/// What a replay needs of the script languages and of the machine.
pub trait Loader {
    fn load(&self, files: &Files, limits: Limits, utc: Duration) -> Result<Extension, String>;

    /// It must end a handler that runs past its limit.
    fn meter(&self) -> Box<dyn Budget>;
}

pub(super) struct Rerun<'a> {
    loader: &'a dyn Loader,
    /// Each is loaded when a step first names it, which one that was cut short does not count as.
    versions: VecDeque<(Version, Files, Option<Arc<Extension>>)>,
    playback: Playback,
    tape: Tape,
    pub room: Option<Room>,
}

pub(super) struct Ran {
    /// Store calls come first.
    pub effects: Vec<Effect>,
    pub store_calls: usize,
    pub handlers: Vec<Text>,
    pub was_cut_short: bool,
    pub errors: Vec<String>,
}

impl<'a> Rerun<'a> {
    pub fn new(loader: &'a dyn Loader) -> Self {
        Self {
            loader,
            versions: VecDeque::new(),
            playback: Playback::default(),
            tape: Tape::default(),
            room: None,
        }
    }

    /// `files` stand for that version, whatever they are, so that other files are reloaded at the same steps.
    pub fn learn(&mut self, version: Version, files: Files) {
        if self.versions.len() == KEPT_VERSIONS {
            self.versions.pop_front();
        }
        self.versions.push_back((version, files, None));
    }

    pub fn run(&mut self, now: Now, action: &Action, answers: &[Answer]) -> Result<Ran, ReplayError> {
        self.playback.cue(answers);
        self.tape.listen();
        self.act(now, action)?;
        let heard = self.tape.finish();
        let (store_calls, mut effects, room) = (heard.effects.len(), heard.effects, self.room()?);
        while let Some(flush) = room.poll_flush() {
            effects.extend(Effect::all_in(&flush));
        }
        while room.poll_symptom().is_some() {}
        let errors = std::iter::from_fn(|| room.poll_log()).filter(|line| line.level == Level::Error);
        let errors = errors.map(|line| line.message).collect();
        Ok(Ran { effects, store_calls, handlers: heard.handlers, was_cut_short: heard.was_cut_short, errors })
    }

    /// What waits for the next flush.
    pub fn queued(&self) -> Vec<Effect> {
        let queued = self.room.iter().flat_map(Room::queued);
        queued.map(|(user, outgoing)| Effect::Delivery(user, outgoing.clone())).collect()
    }

    fn act(&mut self, now: Now, action: &Action) -> Result<(), ReplayError> {
        match action {
            Action::Open { birth, setup, seed } => {
                let (Birth { id, name, room_type, is_zone, options, data, epoch, founding }, setup) =
                    (Birth::clone(birth), self.setup(setup, now)?);
                let opening = Opening { id, name, room_type, is_zone, setup, options, data, epoch, founding };
                self.room = Some(Room::open(opening, self.store(), self.budget(), *seed, now));
            }
            Action::Restore { parts, setup, seed, after, epoch } => {
                let (crashed, is_moved) = (*after == After::Crash, *after == After::Move);
                let comeback = Comeback { setup: self.setup(setup, now)?, crashed, is_moved, epoch: *epoch };
                let parts = snapshot::from_blob(&parts.0).map_err(RestoreError::Unreadable)?;
                self.room = Some(Room::restore(&parts, comeback, self.store(), self.budget(), *seed, now)?);
            }
            Action::Snapshot { blob, setup } => {
                let setup = self.setup(setup, now)?;
                self.room = Some(Room::from_blob(&blob.0, setup, self.store(), self.budget(), now)?);
            }
            Action::Reloaded => self.room()?.run_on_reload(now),
            Action::Input(input) => self.room()?.handle(now, input.clone()),
            Action::Advance => drop(self.room()?.advance(now)),
            Action::Update(setup) => {
                let setup = self.setup(setup, now)?;
                self.room()?.update(now, setup);
            }
        }
        Ok(())
    }

    fn room(&mut self) -> Result<&mut Room, Unreadable> {
        self.room.as_mut().ok_or_else(|| Unreadable::Damaged("it does not begin with a room".into()))
    }

    fn store(&self) -> Box<dyn Store> {
        self.tape.store(self.playback.store())
    }

    fn budget(&self) -> Box<dyn Budget> {
        self.tape.budget(self.playback.budget(self.loader.meter()))
    }

    fn setup(&mut self, stored: &StoredSetup, now: Now) -> Result<Setup, ReplayError> {
        let mut setup = stored.setup().map_err(|error| ReplayError::UnknownSetup(error.to_string()))?;
        let Some(wanted) = stored.version else { return Ok(setup) };
        let (_, files, loaded) = (self.versions.iter_mut().find(|(version, ..)| *version == wanted))
            .ok_or_else(|| Unreadable::Damaged(format!("it lacks version {wanted} of the script")))?;
        if loaded.is_none() {
            let mut extension =
                self.loader.load(files, setup.limits, now.utc).map_err(ReplayError::Script)?;
            extension.version = wanted;
            *loaded = Some(extension.into());
        }
        setup.extension.clone_from(loaded);
        Ok(setup)
    }
}
