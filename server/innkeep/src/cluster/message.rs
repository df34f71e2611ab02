//! All that one node says to another. The numbers are part of the link's format.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use innkeep_core::config::Name;
use innkeep_core::directory::Applicant;
use innkeep_core::id::{ResumeKey, RoomId};
use innkeep_core::protocol::Parcel;
use innkeep_core::room::{Input, Question};
use innkeep_core::value::Text;
use innkeep_core::{stored_enum, stored_struct};

use super::vitals::Vitals;
use super::{LoginId, NodeId};
use crate::session::{Frame, Origin, Settlement, Source, Transport, Word};
use crate::zone::{Complaint, Duty, Errand, SharedPlan, Tiding};

pub enum Message {
    // To a gate.
    Events(Source, Parcel<LoginId>),
    Word(LoginId, Word),
    Frame(Vec<LoginId>, Arc<Frame>),
    // To a host. Each `clock` is the sender's reading of the zone's.
    Input { login: LoginId, room: RoomId, input: Input },
    Published { login: LoginId, room: RoomId, stream: Text, frame: Arc<Frame> },
    Plan(Box<SharedPlan>),
    Duties { zone: Name, clock: Duration, duties: Vec<Duty> },
    // To the lead.
    Errand(LoginId, Errand),
    Tidings { zone: Name, clock: Duration, room: RoomId, tidings: Vec<Tiding> },
    Complaint(Name, Box<Complaint>),
    Vitals(Box<Vitals>),
    // To any.
    Ask(u64, Box<Ask>),
    Answer(u64, Option<Bytes>),
}

pub enum Ask {
    Ping,
    // The lead asks these of all.
    /// For each zone's survivors, from a node that is taking office.
    Muster,
    /// The node has the plans, and may send to the lead.
    Welcome,
    Recess(Recess),
    CloseZone(Name),
    /// The node is to drain and stop.
    Dismiss,
    // The steps of moving a login, in order.
    Expect(Name, LoginId),
    Freeze(LoginId),
    Reroute(LoginId, NodeId),
    Surrender {
        login: LoginId,
        to: NodeId,
        hosts: Vec<NodeId>,
    },
    /// Without a settlement, the login has ended.
    Settle(LoginId, Option<Box<Settlement>>),
    /// To stop and save these rooms, each with its members.
    Evacuate(Name, Vec<(RoomId, Vec<LoginId>)>),
    // For the dashboard.
    Visit(Name, RoomId, String),
    Stay(Name, RoomId),
    Traffic(Vec<LoginId>),
    Recordings(Bytes),
    // These are asked of the lead.
    Admit {
        zone: Name,
        applicant: Applicant,
        origin: Origin,
    },
    /// To move the login with this key to the node that asks.
    Fetch(ResumeKey),
    Question(Name, Question),
    /// To move all away from the node that asks.
    Drain,
}

/// What the nodes are to keep for the next lead from now on.
#[derive(Clone, Copy)]
pub enum Recess {
    Errands,
    Tidings,
}

impl Message {
    pub(super) fn is_media(&self) -> bool {
        matches!(self, Self::Frame(..) | Self::Published { .. })
    }
}

stored_enum!(Message {
    0 => Events(source, parcel),
    1 => Word(login, word),
    2 => Frame(logins, frame),
    3 => Input { login, room, input },
    4 => Published { login, room, stream, frame },
    5 => Plan(plan),
    6 => Duties { zone, clock, duties },
    7 => Errand(login, errand),
    8 => Tidings { zone, clock, room, tidings },
    9 => Complaint(zone, complaint),
    10 => Vitals(vitals),
    11 => Ask(number, ask),
    12 => Answer(number, answer),
});
stored_enum!(Ask {
    0 => Ping,
    1 => Muster,
    2 => Welcome,
    3 => Recess(recess),
    4 => CloseZone(zone),
    5 => Dismiss,
    6 => Expect(zone, login),
    7 => Freeze(login),
    8 => Reroute(login, to),
    9 => Surrender { login, to, hosts },
    10 => Settle(login, settlement),
    11 => Evacuate(zone, rooms),
    12 => Visit(zone, room, visit),
    13 => Stay(zone, room),
    14 => Traffic(logins),
    15 => Admit { zone, applicant, origin },
    16 => Fetch(key),
    17 => Question(zone, question),
    18 => Drain,
    19 => Recordings(request),
});
stored_enum!(Recess { 0 => Errands, 1 => Tidings });
stored_struct!(Origin { address, dialect, transport });
stored_enum!(Transport { 0 => Ws, 1 => Tcp, 2 => WebTransport, 3 => Http });
