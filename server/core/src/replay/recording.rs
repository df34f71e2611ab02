//! One file of a live room, as it is being written.

use std::collections::VecDeque;
use std::time::Duration;

use super::effects::{checksum, checksum_of_state};
use super::entry::{Action, Checksum, Entry, KEPT_VERSIONS, Lapse, Outcome, StoredSetup};
use super::tape::Heard;
use super::{Archive, Ending, Reel, Stopped};
use crate::extension::Version;
use crate::room::{Now, Room, Setup};
use crate::snapshot::codec::Stored;

/// The state gets a checksum after every step, for as long as that dumps no more than this.
const CHECKED_BYTES_PER_SECOND: f64 = 131_072.0;
/// What a dump counts for, besides its length.
const CHECK_BYTES: usize = 512;
/// How far the dumps may get ahead of that rate.
const CHECK_BURST: Duration = Duration::from_secs(2);
/// A larger dump would cost the room a tick, so the first is the file's last.
const MAX_CHECKED_BYTES: usize = 512 << 10;
const KEPT_BUFFER_BYTES: usize = 4096;

pub(super) struct Recording {
    reel: Box<dyn Reel>,
    /// The step at hand, after any version that it is the first to name.
    buffer: Vec<u8>,
    versions: VecDeque<Version>,
    last_step_at: Now,
    /// The room time by which the dumps so far are within their rate.
    checks_paid_at: Duration,
    /// Before compression: the first step with its files, and all after it.
    start_bytes: Option<usize>,
    later_bytes: usize,
    /// What is written when this is dropped.
    pub ending: Ending,
}

impl Recording {
    pub fn new(reel: Box<dyn Reel>) -> Box<Self> {
        Box::new(Self {
            reel,
            buffer: Vec::new(),
            versions: VecDeque::new(),
            last_step_at: Now::default(),
            checks_paid_at: Duration::ZERO,
            start_bytes: None,
            later_bytes: 0,
            ending: Ending::ServerStopped,
        })
    }

    /// Makes sure that the file has the setup's version. `None` if the archive does not.
    pub fn keep(&mut self, setup: &Setup, archive: &dyn Archive) -> Option<StoredSetup> {
        if let Some(extension) = setup.extension.as_ref().filter(|it| !self.versions.contains(&it.version)) {
            Entry::Version(extension.version, archive.files(extension)?).write(&mut self.buffer);
            if self.versions.len() == KEPT_VERSIONS {
                self.versions.pop_front();
            }
            self.versions.push_back(extension.version);
        }
        Some(StoredSetup::of(setup))
    }

    pub fn begin_step(&mut self, now: Now, action: &Action) {
        Entry::begin_step(Lapse::between(self.last_step_at, now), action, &mut self.buffer);
        self.last_step_at = now;
    }

    /// Gives the size of the file.
    pub fn end_step(&mut self, heard: Heard, room: &Room) -> Result<u64, Stopped> {
        let Heard { effects, answers, was_cut_short, handlers } = heard;
        let answers = if was_cut_short { Vec::new() } else { answers };
        let is_worth_a_look = (!handlers.is_empty() || room.extension().is_none()) && !was_cut_short;
        let state = if is_worth_a_look { self.check(room) } else { None };
        let outcome = Outcome {
            answers,
            was_cut_short,
            closed_room: room.is_closed(),
            effects: checksum(&effects),
            state,
        };
        outcome.write(&mut self.buffer);
        match self.start_bytes {
            None => self.start_bytes = Some(self.buffer.len()),
            Some(_) => self.later_bytes += self.buffer.len(),
        }
        let written = self.reel.write(&self.buffer);
        self.buffer.clear();
        self.buffer.shrink_to(KEPT_BUFFER_BYTES);
        written
    }

    fn check(&mut self, room: &Room) -> Option<Checksum> {
        let now = self.last_step_at.room;
        let dump = (now + CHECK_BURST >= self.checks_paid_at).then(|| room.dump())?;
        let cost = Duration::from_secs_f64((dump.len() + CHECK_BYTES) as f64 / CHECKED_BYTES_PER_SECOND);
        self.checks_paid_at = match dump.len() {
            ..=MAX_CHECKED_BYTES => self.checks_paid_at.max(now) + cost,
            _ => Duration::MAX,
        };
        Some(checksum_of_state(&dump))
    }

    /// Until it has, a new file would soon be no better off, and the room would do little but begin files.
    pub fn has_outgrown_its_start(&self) -> bool {
        self.start_bytes.is_some_and(|start_bytes| self.later_bytes >= start_bytes)
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        if self.start_bytes.is_some() {
            self.reel.write(&self.ending.entry()).ok();
        }
    }
}
