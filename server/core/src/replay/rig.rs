//! What a recorded room carries from file to file, and when it needs a snapshot or a new file.

use std::collections::VecDeque;
use std::fmt::Display;

use super::effects::Effect;
use super::entry::{Action, Blob, StoredSetup};
use super::recording::Recording;
use super::tape::Tape;
use super::{Archive, Ending, Stopped};
use crate::id::RoomId;
use crate::room::{Flush, Now, Room, Setup};
use crate::value::Text;

pub(super) struct Rig {
    id: RoomId,
    name: Text,
    pub setup: Setup,
    pub tape: Tape,
    /// Once it has ended for a fault, only turning `record` off and on begins another.
    pub recording: Option<Box<Recording>>,
    /// Taken from the room to be checksummed.
    pub flushes: VecDeque<Flush>,
    /// Why the recording has ended, for the log.
    pub complaint: Option<String>,
}

/// What a step leaves to be done.
#[derive(PartialEq)]
enum Need {
    Nothing,
    Snapshot,
    NewFile,
}

impl Rig {
    pub fn new(id: RoomId, name: Text, setup: Setup, tape: Tape) -> Box<Self> {
        Box::new(Self { id, name, setup, tape, recording: None, flushes: VecDeque::new(), complaint: None })
    }

    pub fn begin_file(&mut self, archive: &dyn Archive, now: Now) {
        let reel = archive.begin(self.id, &self.name, self.setup.config.extension.as_ref(), now.utc);
        self.recording = Some(Recording::new(reel));
    }

    pub fn end(&mut self, ending: Ending) {
        if let Some(mut recording) = self.recording.take() {
            recording.ending = ending;
        }
    }

    fn give_up(&mut self, cause: impl Display) {
        self.complaint = Some(cause.to_string());
        self.end(Ending::Broken);
    }

    pub fn begin_step(&mut self, now: Now, action: &Action) {
        self.recording.iter_mut().for_each(|recording| recording.begin_step(now, action));
    }

    pub fn begin_step_with(
        &mut self,
        setup: &Setup,
        archive: &dyn Archive,
        now: Now,
        action: impl FnOnce(StoredSetup) -> Action,
    ) {
        match self.recording.as_mut().map(|recording| recording.keep(setup, archive)) {
            Some(Some(setup)) => self.begin_step(now, &action(setup)),
            Some(None) => self.give_up("the files of its script are no longer at hand"),
            None => {}
        }
    }

    /// Ends a step, and sees to what it leaves to be done. `ending` is for if it has closed the room.
    pub fn conclude(&mut self, room: &mut Room, archive: &dyn Archive, now: Now, ending: Ending) {
        let need = self.end_step(room, ending);
        if need == Need::NewFile {
            self.end(Ending::Full);
            self.begin_file(archive, now);
        }
        if need != Need::Nothing {
            self.go_on_from_snapshot(room, archive, now);
        }
    }

    fn end_step(&mut self, room: &mut Room, ending: Ending) -> Need {
        let mut heard = self.tape.finish();
        while let Some(flush) = room.poll_flush() {
            heard.effects.extend(Effect::all_in(&flush));
            self.flushes.push_back(flush);
        }
        let Some(recording) = &mut self.recording else { return Need::Nothing };
        let need = if heard.was_cut_short { Need::Snapshot } else { Need::Nothing };
        let max_bytes = u64::from(self.setup.limits.recording_mb.0) << 20;
        match (recording.end_step(heard, room), recording.has_outgrown_its_start()) {
            _ if room.is_closed() => self.end(ending),
            (Ok(bytes), true) if bytes >= max_bytes => return Need::NewFile,
            (Ok(_), _) => return need,
            (Err(Stopped::Deleted), true) => return Need::NewFile,
            (Err(Stopped::Deleted), false) => self.give_up("there is no room for it within recordings_mb"),
            (Err(Stopped::Failed), _) => self.end(Ending::Broken),
        }
        Need::Nothing
    }

    /// The fresh VM has lost what any reload loses, so the script gets its `on_reload`.
    pub fn go_on_from_snapshot(&mut self, room: &mut Room, archive: &dyn Archive, now: Now) {
        match room.restart(now) {
            Ok(blob) => self.note_snapshot(Blob(blob), room, archive, now),
            Err(error) => return self.give_up(format_args!("it cannot go on from a snapshot: {error}")),
        }
        self.begin_step(now, &Action::Reloaded);
        self.tape.listen();
        room.run_on_reload(now);
        let was_cut_short = self.tape.was_cut_short();
        self.end_step(room, Ending::Closed);
        if was_cut_short && self.recording.is_some() {
            self.give_up("`on_reload` was cut short after a snapshot");
        }
    }

    fn note_snapshot(&mut self, blob: Blob, room: &mut Room, archive: &dyn Archive, now: Now) {
        // These are from before the snapshot, so a replay does not make them.
        self.flushes.extend(std::iter::from_fn(|| room.poll_flush()));
        let setup = Setup { extension: room.extension().cloned(), ..self.setup.clone() };
        self.begin_step_with(&setup, archive, now, |setup| Action::Snapshot { blob, setup });
        self.end_step(room, Ending::Closed);
    }
}
