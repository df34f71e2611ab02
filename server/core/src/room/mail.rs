//! What goes into a room and what comes out. All of it is plain data.

use std::sync::Arc;

use super::{Act, Answer, Call, Declined, Door, Intervention, Question, Ticket};
use crate::community::Persona;
use crate::community::accounts::Claim;
use crate::id::{ResumeKey, UserId};
use crate::protocol::{Event, LeaveReason, Op, Outgoing, RequestId, RoomRequest};
use crate::refusal::{Code, Refusal};
use crate::snapshot::Header;
use crate::store::Commit;
use crate::value::{Text, Value};

#[derive(Clone, Debug)]
pub enum Input {
    /// The directory has reserved the seat.
    Join(Box<Arrival>),
    Leave {
        user: UserId,
        reason: LeaveReason,
    },
    Request {
        user: UserId,
        id: RequestId,
        request: RoomRequest,
    },
    Post {
        name: Text,
        data: Value,
        from: Value,
    },
    MoveFailed {
        user: UserId,
        code: Code,
    },
    Profile {
        user: UserId,
        profile: Value,
    },
    Ping {
        user: UserId,
        ms: u32,
    },
    /// The user's connection is behind, so patches to them should be held back and merged.
    Lagging(UserId),
    CaughtUp(UserId),
    /// The user's connection is lost. Messages to them still go out, for whoever keeps those.
    Drop(UserId),
    Resume {
        user: UserId,
        /// They have nothing of what they were sent, and start again from `joined`.
        fresh: bool,
    },
    Intervene(Ticket, Box<Intervention>),
    /// Sends now what would wait for a tick.
    Flush,
    /// Answered by [`Report::Asleep`] or [`Report::StaysAwake`].
    Sleep,
    /// Saves the room for a clean stop, persistent or not. Answered by [`Report::Stopped`].
    Stop,
    Close,
    /// The zone has changed who a member is.
    Persona {
        user: UserId,
        name: Text,
        persona: Arc<Persona>,
    },
    /// The directory has reserved the other seat. Answered by [`Report::Switched`].
    Switch {
        user: UserId,
        /// `None` if a script asked.
        request: Option<RequestId>,
        spectates: bool,
    },
    /// To a [`Report::Call`].
    Answer {
        call: u64,
        answer: Value,
    },
    /// For the zone's room. With a ticket, it is answered by [`Report::Answer`].
    Ask(Option<Ticket>, Box<Question>),
}

#[derive(Clone, Debug, Default)]
pub struct Arrival {
    pub user: UserId,
    pub name: Text,
    pub key: ResumeKey,
    pub profile: Value,
    pub ping_ms: u32,
    /// The request to answer. `None` if a script moved the user here.
    pub request: Option<RequestId>,
    /// Whether a lock lets them pass: the room was opened for them, or a script named it.
    pub has_key: bool,
    pub options: Value,
    pub data: Value,
    pub persona: Arc<Persona>,
    pub is_spectator: bool,
    /// They were not asked for options.
    pub is_invited: bool,
    pub team: Value,
    /// For the zone's room.
    pub claim: Claim,
}

/// What a room tells its zone's directory.
#[derive(Debug)]
pub enum Report {
    Seated(UserId),
    Refused(UserId, Refusal),
    Left(UserId),
    /// The zone's script wants this login ended.
    Kick(UserId, Option<Text>),
    Move {
        user: UserId,
        to: Text,
        data: Value,
    },
    /// To a room's name or id, or else to the zone's script.
    Post {
        to: Option<Text>,
        name: Text,
        data: Value,
    },
    Profile(UserId, Value),
    Locked(bool),
    Door(Box<Door>),
    /// Whether they are a spectator, now that an [`Input::Switch`] has been made or refused.
    Switched(UserId, bool),
    /// From the zone's room.
    Persona(UserId, Text, Arc<Persona>),
    /// From the zone's room: this login is to end, with this `bye`.
    End(UserId, Refusal),
    /// A request that only the directory can meet. Without `request`, a script makes it for the user.
    Lobby {
        user: UserId,
        request: Option<RequestId>,
        op: Op,
        fields: Value,
    },
    /// Each has an id of its own within the room.
    Call(u64, Call),
    /// For the zone's room, from any script.
    Act(Act),
    Answer(Ticket, Result<Value, Refusal>),
    /// It has been empty for long enough. Only the directory knows whether someone is on the way.
    Idle,
    /// From the zone's room: this login has been dropped for too long. It is a member until told to leave.
    Expired(UserId),
    /// The room is on disk, and takes no more input.
    Asleep(Box<Header>),
    StaysAwake,
    /// The room takes no more input.
    Stopped {
        saved: bool,
    },
    Closed,
}

/// All that a room has to say at one moment. Nothing of it may go out before `waits_for` is on disk.
#[derive(Debug, Default)]
pub struct Flush {
    pub waits_for: Commit,
    /// In order, with each member's events next to each other.
    pub deliveries: Vec<(UserId, Arc<Outgoing>)>,
    /// To be acted on after the deliveries.
    pub reports: Vec<Report>,
    /// To be given last, when all that they tell of is true.
    pub answers: Vec<(Ticket, Answer)>,
}

impl Flush {
    /// For a fresh resume, after which the user knows nothing that this builds on. `left` stays.
    pub fn discard_for(&mut self, user: UserId) {
        self.deliveries.retain(|(to, outgoing)| *to != user || matches!(outgoing.event, Event::Left { .. }));
    }

    /// `waits_for` will never be on disk: takes back all that rested on it.
    pub fn disown(&mut self) {
        for report in &mut self.reports {
            match report {
                Report::Stopped { saved } => *saved = false,
                Report::Answer(_, outcome @ Ok(_)) => *outcome = Err(Refusal::store_failed()),
                Report::Call(_, call @ Call::Http(_)) => *call = Call::Disowned,
                _ => {}
            }
        }
        for (_, answer) in &mut self.answers {
            if matches!(answer, Ok(Some(run)) if run.used_store) {
                *answer = Err(Declined::StoreFailed);
            }
        }
        self.deliveries.retain_mut(|(_, outgoing)| match outgoing.event {
            _ if !outgoing.rests_on_store => true,
            Event::Reply { re, .. } => {
                *outgoing = Outgoing::new(Event::refusal(Some(re), Refusal::store_failed()));
                true
            }
            _ => false,
        });
    }
}
