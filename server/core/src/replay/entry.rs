//! What a recording's blocks hold. The numbers that tell the kinds apart are stored, and never change.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Files;
use crate::config::{Limits, Name, RoomConfig, ZoneConfig};
use crate::extension::Version;
use crate::id::RoomId;
use crate::room::{Founding, Input, Now, Setup};
use crate::snapshot::codec::{self, Reader, Stored, stored_enum, stored_struct};
use crate::snapshot::{HAS_MORE, Unreadable};
use crate::store::StoreError;
use crate::value::{Text, Value};

/// A step may name any of the last so many versions in its file, so a reader need keep no more.
pub(super) const KEPT_VERSIONS: usize = 4;

pub(super) enum Entry {
    Version(Version, Files),
    Step(Lapse, Action, Outcome),
    End(Ending),
}

stored_enum!(Entry { 0 => Version(version, files), 1 => Step(lapse, action, outcome), 2 => End(ending) });

impl Entry {
    /// All of a step but its outcome, which is known only once the room has used up the action.
    pub fn begin_step(lapse: Lapse, action: &Action, out: &mut Vec<u8>) {
        1u8.write(out);
        lapse.write(out);
        action.write(out);
    }
}

/// The time since the step before, in nanoseconds. UTC mostly keeps pace, so only its drift is stored.
#[derive(Clone, Copy)]
pub(super) struct Lapse {
    room: i64,
    drift: i64,
}

stored_struct!(Lapse { room, drift });

impl Lapse {
    pub fn between(from: Now, to: Now) -> Self {
        let gap = |from: Duration, to: Duration| (to.as_nanos() as i64).wrapping_sub(from.as_nanos() as i64);
        let room = gap(from.room, to.room);
        Self { room, drift: gap(from.utc, to.utc).wrapping_sub(room) }
    }

    pub fn after(self, from: Now) -> Now {
        let add =
            |time: Duration, gap| Duration::from_nanos((time.as_nanos() as u64).wrapping_add_signed(gap));
        Now { room: add(from.room, self.room), utc: add(from.utc, self.room.wrapping_add(self.drift)) }
    }
}

/// The first three make a room, and one of them comes first in every file.
pub(super) enum Action {
    Open {
        birth: Box<Birth>,
        setup: StoredSetup,
        seed: [u8; 32],
    },
    Restore {
        parts: Blob,
        setup: StoredSetup,
        seed: [u8; 32],
        after: After,
        epoch: Duration,
    },
    Snapshot {
        blob: Blob,
        setup: StoredSetup,
    },
    /// Runs `on_reload` in the fresh VM of a snapshot.
    Reloaded,
    Input(Input),
    Advance,
    Update(StoredSetup),
}

stored_enum!(Action {
    0 => Open { birth, setup, seed },
    1 => Restore { parts, setup, seed, after, epoch },
    2 => Snapshot { blob, setup },
    3 => Reloaded,
    4 => Input(input),
    5 => Advance,
    6 => Update(setup),
});

/// What a room came back from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum After {
    Rest,
    Crash,
    Move,
}

stored_enum!(After { 0 => Rest, 1 => Crash, 2 => Move });

/// An opening, without its setup.
#[derive(Clone)]
pub(super) struct Birth {
    pub id: RoomId,
    pub name: Text,
    pub room_type: Option<Name>,
    pub is_zone: bool,
    pub options: Value,
    pub data: Value,
    pub epoch: Duration,
    pub founding: Founding,
}

impl Stored for Birth {
    fn write(&self, out: &mut Vec<u8>) {
        let Self { id, name, room_type, is_zone, options, data, epoch, founding } = self.clone();
        ((id, name, room_type), (u8::from(is_zone) | HAS_MORE, options, data), (epoch, founding)).write(out);
    }

    fn read(from: &mut Reader) -> Result<Self, Unreadable> {
        let ((id, name, room_type), (flags, options, data), epoch): (_, (u8, _, _), _) = from.take()?;
        let founding = if flags & HAS_MORE == 0 { Founding::default() } else { from.take()? };
        Ok(Self { id, name, room_type, is_zone: flags & 1 == 1, options, data, epoch, founding })
    }
}

/// A room's keys, the zone's limits, and what else of the zone file a room's script can tell.
#[derive(Deserialize, Serialize)]
struct Keys(RoomConfig, Limits, #[serde(default)] ZoneConfig);

pub(super) struct StoredSetup {
    /// [`Keys`] as JSON, so that a key which is added later has its default.
    keys: String,
    resume_seconds: u32,
    pub version: Option<Version>,
}

stored_struct!(StoredSetup { keys, resume_seconds, version });

impl StoredSetup {
    pub fn of(setup: &Setup) -> Self {
        // Whether there is a password shows in views. A recording may be passed around, so it has no more.
        let password =
            setup.config.password.as_ref().filter(|password| !password.is_empty()).map(|_| "*".into());
        let ZoneConfig { queues, leaderboards, moderation, hosts, .. } = &*setup.zone;
        let (queues, leaderboards, moderation, hosts) =
            (queues.clone(), leaderboards.clone(), moderation.clone(), hosts.clone());
        let zone = ZoneConfig { queues, leaderboards, moderation, hosts, ..ZoneConfig::default() };
        let keys = Keys(RoomConfig { password, ..(*setup.config).clone() }, setup.limits, zone);
        Self {
            keys: serde_json::to_string(&keys).expect("a zone file's keys are JSON"),
            resume_seconds: setup.resume_seconds,
            version: setup.extension.as_ref().map(|extension| extension.version),
        }
    }

    /// Without its extension.
    pub fn setup(&self) -> Result<Setup, serde_json::Error> {
        let Keys(config, limits, zone) = serde_json::from_str(&self.keys)?;
        Ok(Setup {
            config: config.into(),
            zone: zone.into(),
            limits,
            extension: None,
            resume_seconds: self.resume_seconds,
        })
    }
}

pub(super) struct Blob(pub Vec<u8>);

impl Stored for Blob {
    fn write(&self, out: &mut Vec<u8>) {
        codec::write_bytes(&self.0, out);
    }

    fn read(from: &mut Reader) -> Result<Self, Unreadable> {
        Ok(Self(from.bytes()?.to_vec()))
    }
}

impl Stored for Files {
    fn write(&self, out: &mut Vec<u8>) {
        self.name.write(out);
        self.folder.write(out);
        self.main.write(out);
        self.files.len().write(out);
        for (path, bytes) in &self.files {
            path.write(out);
            codec::write_bytes(bytes, out);
        }
    }

    fn read(from: &mut Reader) -> Result<Self, Unreadable> {
        let (name, folder, main) = from.take()?;
        let files = (0..from.take::<usize>()?).map(|_| Ok((from.take()?, from.bytes()?.to_vec())));
        Ok(Self { name, folder, main, files: files.collect::<Result<_, Unreadable>>()? })
    }
}

pub(super) type Checksum = [u8; 4];

pub(super) struct Outcome {
    pub answers: Vec<Answer>,
    /// A handler ran out of time or memory. No replay could stop it at the same place, so none runs the step.
    pub was_cut_short: bool,
    pub closed_room: bool,
    /// Of the step's store calls, messages and reports, if it had any.
    pub effects: Option<Checksum>,
    /// Of the state after it, if that was looked at.
    pub state: Option<Checksum>,
}

stored_struct!(Outcome { answers, was_cut_short, closed_room, effects, state });

/// What the store or the budget said within a step.
#[derive(Clone)]
pub(super) enum Answer {
    Got(Value),
    Listed(Vec<(Text, Value)>),
    Set,
    /// To a `get`, `list` or `set`.
    Refused(StoreError),
    /// `runs` is how many runs of script code the step had begun by then. A room may commit its own parts
    /// more or less often in a replay, so commits are not counted, and only failures are kept.
    CommitFailed {
        runs: u32,
        error: StoreError,
    },
    /// The next run was not allowed.
    Skipped {
        runs: u32,
    },
}

stored_enum!(Answer {
    0 => Got(value),
    1 => Listed(entries),
    2 => Set,
    3 => Refused(error),
    4 => CommitFailed { runs, error },
    5 => Skipped { runs },
});

/// Why a file ends. One that has no ending was cut off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Closed,
    Asleep,
    ServerStopped,
    TurnedOff,
    /// The next file goes on from here.
    Full,
    /// The room was still being recorded.
    Copied,
    /// The room could not go on from a snapshot, or the server had a fault in it.
    Broken,
}

stored_enum!(Ending {
    0 => Closed,
    1 => Asleep,
    2 => ServerStopped,
    3 => TurnedOff,
    4 => Full,
    5 => Copied,
    6 => Broken,
});

impl Ending {
    pub fn entry(self) -> Vec<u8> {
        codec::encode(&Entry::End(self))
    }
}
