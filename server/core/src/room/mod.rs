//! A room: data that changes only by an ordered stream of inputs and by the time it is told.
//!
//! Its driver calls [`Room::handle`] for each input and [`Room::advance`] after a batch of them or at
//! [`Room::next_wake`], then takes what [`Room::poll_flush`] and [`Room::poll_log`] have. A zone's own
//! script runs in a room too: one whose members are the zone's logins, and which has no views.
//!
//! A room is saved by `saving`, which says when, and `pack`, which says what. `restore` brings it back.

mod backstage;
pub(crate) mod behaviours;
mod calls;
mod chat;
mod clock;
pub(crate) mod control;
mod desk;
mod door;
mod drops;
mod dump;
mod entities;
mod feed;
mod flush;
mod health;
mod idle;
mod inspect;
mod intervene;
mod log;
mod mail;
mod map;
mod media;
mod member;
pub(crate) mod navigation;
mod owner;
mod pack;
mod reload;
pub(crate) mod replication;
mod requests;
mod restore;
mod saving;
mod script;
mod seats;
pub(crate) mod space;
mod timers;
mod transaction;
mod unpack;
mod unsaved;
mod view;
mod watch;
mod world;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

pub use calls::Call;
pub(crate) use calls::{Pending, Waiter};
pub(crate) use clock::tick_period;
pub(crate) use desk::check_name;
pub use desk::{Act, Chore, Question};
pub(crate) use door::seal;
pub use door::{Door, Founding};
pub(crate) use entities::{Party, Team, position};
pub use health::{Symptom, Tally, Trouble, TroubleKind};
pub use inspect::{EntitySight, Inspection, Interest, MemberSight, Subject, TimerSight};
pub use intervene::{
    Answer, Declined, Intervention, SnippetCause, SnippetError, SnippetRun, Ticket, VarEdit,
};
pub(crate) use log::Log;
pub use log::{Level, LogLine, Printed};
pub use mail::{Arrival, Flush, Input, Report};
pub use map::*;
pub use media::Route;
pub(crate) use member::Member;
pub use restore::{Comeback, RestoreError};
pub(crate) use timers::Timer;
pub use watch::*;
pub(crate) use world::World;

use crate::budget::Budget;
use crate::config::{Limits, Name, RoomConfig, ZoneConfig};
use crate::extension::{Extension, Vm};
use crate::id::{Handle, RoomId, UserId};
use crate::protocol::RoomRequest;
use crate::refusal::Refusal;
use crate::store::Store;
use crate::value::{Text, Value};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Now {
    /// Since the room opened, less the time that the server was down.
    pub room: Duration,
    /// Since 1970.
    pub utc: Duration,
}

/// What a room takes from the zone file and `extensions/`, all of which may change while it runs.
#[derive(Clone, Debug, Default)]
pub struct Setup {
    pub config: Arc<RoomConfig>,
    /// For its leaderboards, hosts and the like.
    pub zone: Arc<ZoneConfig>,
    pub limits: Limits,
    /// `None` also when the config names an extension that is missing.
    pub extension: Option<Arc<Extension>>,
    /// The zone's, which `config` may override.
    pub resume_seconds: u32,
}

impl Setup {
    fn resume_time(&self) -> Duration {
        Duration::from_secs(self.config.resume_seconds.map_or(self.resume_seconds, |own| own.0).into())
    }
}

/// All that it takes to open a room.
#[derive(Clone, Debug, Default)]
pub struct Opening {
    pub id: RoomId,
    pub name: Text,
    pub room_type: Option<Name>,
    pub is_zone: bool,
    pub setup: Setup,
    /// The arguments of `on_create`.
    pub options: Value,
    pub data: Value,
    pub founding: Founding,
    /// What the driver's own clock read at room time 0. The room only keeps it, in its snapshots' header.
    pub epoch: Duration,
}

struct Script {
    extension: Arc<Extension>,
    vm: Box<dyn Vm>,
}

enum Stage {
    Open,
    /// It could not be created. It waits to tell whoever asked for it why.
    Stillborn(Refusal),
    /// Members are being seen out.
    Closing,
    /// Also once it has gone to disk, asleep or stopped.
    Closed,
}

pub struct Room {
    world: World,
    config: Arc<RoomConfig>,
    resume_time: Duration,
    epoch: Duration,
    script: Option<Script>,
    store: Box<dyn Store>,
    budget: Box<dyn Budget>,
    stage: Stage,
    /// Set while a room that is always there has not got through `on_create`, or the zone through `on_start`.
    is_half_made: bool,
    clock: clock::Clock,
    /// Kicks and closing, which wait for the end of the input that asked for them.
    deferred: VecDeque<script::Deferred>,
    desk: desk::Desk,
    saving: saving::Saving,
    unsent: flush::Unsent,
    flushes: VecDeque<Flush>,
    log: Log,
    health: health::Health,
}

impl Room {
    /// Runs the script's top level and `on_create`. `seed` is for `room:random`.
    pub fn open(
        opening: Opening,
        store: Box<dyn Store>,
        budget: Box<dyn Budget>,
        seed: [u8; 32],
        now: Now,
    ) -> Self {
        let mut room = Self::new(World::new(&opening, seed, now), &opening.setup, store, budget);
        room.epoch = opening.epoch;
        room.unsent.reported_locked = room.world.is_locked;
        room.follow_user_list();
        if let Some(extension) = opening.setup.extension {
            room.create(extension, opening.options, opening.data);
        }
        room.follow_persistence();
        room.note_if_empty();
        if opening.founding.awaits_players {
            room.await_players();
        }
        room.settle();
        room
    }

    fn new(world: World, setup: &Setup, store: Box<dyn Store>, budget: Box<dyn Budget>) -> Self {
        Self {
            world,
            config: setup.config.clone(),
            resume_time: setup.resume_time(),
            epoch: Duration::ZERO,
            script: None,
            store,
            budget,
            stage: Stage::Open,
            is_half_made: false,
            clock: clock::Clock::default(),
            deferred: VecDeque::new(),
            desk: desk::Desk::default(),
            saving: saving::Saving::default(),
            unsent: flush::Unsent::default(),
            flushes: VecDeque::new(),
            log: Log::default(),
            health: health::Health::default(),
        }
    }

    pub fn handle(&mut self, now: Now, input: Input) {
        if self.is_closed() {
            return;
        }
        self.set_time(now);
        let is_queued = matches!(input, Input::Request { request: RoomRequest::Input { .. }, .. });
        if !is_queued
            && !matches!(input, Input::Ping { .. } | Input::Lagging(_) | Input::CaughtUp(_) | Input::Flush)
        {
            self.plan_save();
        }
        match input {
            Input::Join(arrival) => self.join(*arrival),
            Input::Leave { user, reason } => self.leave(user, reason, None),
            Input::Request { user, id, request } => self.answer(user, id, request),
            Input::Post { name, data, from } => self.receive_post(name, data, from),
            Input::MoveFailed { user, code } => self.move_failed(user, code),
            Input::Profile { user, profile } => self.world.set_profile(user, profile),
            Input::Ping { user, ms } => {
                self.world.members.get_mut(&user).into_iter().for_each(|member| member.ping_ms = ms)
            }
            Input::Lagging(user) => self.fall_behind(user),
            Input::CaughtUp(user) => self.catch_up(user),
            Input::Drop(user) => self.lose_link(user),
            Input::Resume { user, fresh } => {
                if fresh {
                    self.world.media.forget_wishes(user);
                }
                self.resume(user, fresh);
            }
            Input::Intervene(ticket, intervention) => self.intervene(ticket, *intervention),
            Input::Flush => self.flush(),
            Input::Sleep => self.sleep(),
            Input::Stop => self.stop(),
            Input::Close => self.close(),
            Input::Persona { user, name, persona } => self.world.set_persona(user, Some(name), persona),
            Input::Switch { user, request, spectates } => self.switch_seat(user, request, spectates),
            Input::Answer { call, answer } => self.receive_answer(call, answer),
            Input::Ask(ticket, question) => self.consider(ticket, *question),
        }
        self.settle();
    }

    /// Closes a room whose handling of an input panicked, without running any more of its script.
    /// What is stored of it stays.
    pub fn abandon(&mut self) {
        self.store.discard();
        self.saving.is_spoiled = true;
        self.script = None;
        self.stage = Stage::Open;
        self.close();
    }

    pub fn poll_flush(&mut self) -> Option<Flush> {
        self.flushes.pop_front()
    }

    pub fn poll_log(&mut self) -> Option<LogLine> {
        self.log.poll()
    }

    pub fn poll_symptom(&mut self) -> Option<Symptom> {
        self.health.symptoms.pop_front()
    }

    /// The handler calls since this was last asked.
    pub fn take_tally(&mut self) -> Tally {
        std::mem::take(&mut self.health.recent)
    }

    /// For a recorder, which listens in on both.
    pub(crate) fn swap_parts(&mut self) -> (&mut Box<dyn Store>, &mut Box<dyn Budget>) {
        (&mut self.store, &mut self.budget)
    }

    /// True also of a room that is asleep or stopped.
    pub fn is_closed(&self) -> bool {
        matches!(self.stage, Stage::Closed)
    }

    pub fn has_member(&self, user: UserId) -> bool {
        self.world.is_present(user)
    }

    /// The version of the extension that this room runs, which is not the newest after a failed reload.
    pub fn extension(&self) -> Option<&Arc<Extension>> {
        self.script.as_ref().map(|script| &script.extension)
    }

    /// What its script's VM holds, if it has one.
    pub fn script_bytes(&self) -> Option<usize> {
        self.script.as_ref().map(|script| script.vm.memory_bytes())
    }

    fn set_time(&mut self, now: Now) {
        self.world.now = now;
        self.log.set_time(now.room);
        self.skip_rested_ticks();
    }

    /// The first argument of every handler.
    fn this(&self) -> Value {
        self.handle_of_self().into()
    }

    fn handle_of_self(&self) -> Handle {
        if self.world.is_zone { Handle::Zone } else { Handle::Room }
    }
}
