//! A room: data that changes only by an ordered stream of inputs and by the time it is told.
//!
//! Its driver calls [`Room::handle`] for each input and [`Room::advance`] after a batch of them or at
//! [`Room::next_wake`], then takes what [`Room::poll_flush`] and [`Room::poll_log`] have. A zone's own
//! script runs in a room too: one whose members are the zone's logins, and which has no views.

mod clock;
mod entities;
mod flush;
mod health;
mod inspect;
mod intervene;
mod log;
mod mail;
mod member;
mod reload;
mod requests;
mod script;
mod seats;
mod timers;
mod view;
mod world;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

pub(crate) use entities::position;
pub use health::{Symptom, Tally, Trouble, TroubleKind};
pub use inspect::{EntitySight, Inspection, Interest, MemberSight, Subject, TimerSight};
pub use intervene::{
    Answer, Declined, Intervention, SnippetCause, SnippetError, SnippetRun, Ticket, VarEdit,
};
pub(crate) use log::Log;
pub use log::{Level, LogLine, Printed};
pub use mail::{Arrival, Flush, Input, Report};
pub(crate) use member::Member;
pub(crate) use timers::Timer;
pub(crate) use world::World;

use crate::budget::Budget;
use crate::config::{Limits, Name, RoomConfig};
use crate::extension::{Extension, Vm};
use crate::id::{Handle, RoomId, UserId};
use crate::refusal::Refusal;
use crate::store::Store;
use crate::value::{Text, Value};

#[derive(Clone, Copy, Debug, Default)]
pub struct Now {
    /// Since the room opened.
    pub room: Duration,
    /// Since 1970.
    pub utc: Duration,
}

/// What a room takes from the zone file and `extensions/`, all of which may change while it runs.
#[derive(Clone, Debug)]
pub struct Setup {
    pub config: Arc<RoomConfig>,
    pub limits: Limits,
    /// `None` also when the config names an extension that is missing.
    pub extension: Option<Arc<Extension>>,
}

/// All that it takes to open a room.
#[derive(Clone, Debug)]
pub struct Opening {
    pub id: RoomId,
    pub name: Text,
    pub room_type: Option<Name>,
    pub is_zone: bool,
    pub setup: Setup,
    /// The arguments of `on_create`.
    pub options: Value,
    pub data: Value,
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
    Closed,
}

pub struct Room {
    world: World,
    config: Arc<RoomConfig>,
    script: Option<Script>,
    store: Box<dyn Store>,
    budget: Box<dyn Budget>,
    stage: Stage,
    /// Set while a room that is always there has not got through `on_create`, or the zone through `on_start`.
    is_half_made: bool,
    clock: clock::Clock,
    /// Kicks and closing, which wait for the end of the input that asked for them.
    deferred: VecDeque<script::Deferred>,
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
        let mut room = Self {
            world: World::new(&opening, seed, now),
            config: opening.setup.config,
            script: None,
            store,
            budget,
            stage: Stage::Open,
            is_half_made: false,
            clock: clock::Clock::default(),
            deferred: VecDeque::new(),
            unsent: flush::Unsent::default(),
            flushes: VecDeque::new(),
            log: Log::default(),
            health: health::Health::default(),
        };
        if let Some(extension) = opening.setup.extension {
            room.create(extension, opening.options, opening.data);
        }
        room.note_if_empty();
        room.settle();
        room
    }

    pub fn handle(&mut self, now: Now, input: Input) {
        if self.is_closed() {
            return;
        }
        self.set_time(now);
        match input {
            Input::Join(arrival) => self.join(*arrival),
            Input::Leave { user, reason } => self.leave(user, reason, None),
            Input::Request { user, id, request } => self.answer(user, id, request),
            Input::Post { name, data, from } => self.receive_post(name, data, from),
            Input::MoveFailed { user, code } => self.move_failed(user, code),
            Input::Profile { user, profile } => self.world.set_profile(user, profile),
            Input::Ping { user, ms } => {
                self.world.member_mut(user).into_iter().for_each(|member| member.ping_ms = ms)
            }
            Input::Lagging(user) => self.fall_behind(user),
            Input::CaughtUp(user) => self.catch_up(user),
            Input::Intervene(ticket, intervention) => self.intervene(ticket, *intervention),
            Input::Close => self.close(),
        }
        self.settle();
    }

    /// Closes a room whose handling of an input panicked, without running any more of its script.
    pub fn abandon(&mut self) {
        self.store.discard();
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

    fn set_time(&mut self, now: Now) {
        self.world.now = now;
        self.log.set_time(now.room);
    }

    /// The first argument of every handler.
    fn this(&self) -> Value {
        self.handle_of_self().into()
    }

    fn handle_of_self(&self) -> Handle {
        if self.world.is_zone { Handle::Zone } else { Handle::Room }
    }
}
