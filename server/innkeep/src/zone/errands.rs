//! What sessions ask of a zone's directory: at once on a lone server, and by a message to the lead in a cluster.

use std::sync::Arc;
use std::time::Duration;

use innkeep_core::directory::{Applicant, Directory, ZONE_ROOM};
use innkeep_core::id::{RoomId, UserId};
use innkeep_core::protocol::{Event, JoinTarget, LeaveReason, Pass, RequestId, RoomFilter};
use innkeep_core::refusal::{Code, Refusal, quoted};
use innkeep_core::room::Input;
use innkeep_core::stored_enum;
use innkeep_core::value::Value;
use tokio::time::timeout;

use super::Zone;
use crate::cluster::{Ask, LoginId, NodeId, no_lead};
use crate::session::{Origin, Peer, not_logged_in};

/// Before a login tries again, in case the account's earlier one has ended unseen.
const LOGOUT_PATIENCE: Duration = Duration::from_millis(100);

pub enum Errand {
    Join {
        id: RequestId,
        target: JoinTarget,
        options: Value,
        pass: Pass,
    },
    Leave(RequestId, RoomId),
    Rooms(RequestId, Box<RoomFilter>),
    Logout(RequestId),
    Offend(Refusal),
    /// The connection has been closed for its rate of requests.
    Flood(Refusal),
    Drop {
        on_purpose: bool,
    },
    Resume {
        fresh: bool,
        origin: Origin,
    },
    Expel,
    /// For this many seconds.
    Idle(u32),
    /// For the zone's own room, which is wherever the directory is.
    ToZone(Box<Input>),
}

stored_enum!(Errand {
    0 => Join { id, target, options, pass },
    1 => Leave(id, room),
    2 => Rooms(id, filter),
    3 => Logout(id),
    4 => Offend(why),
    5 => Flood(why),
    6 => Drop { on_purpose },
    7 => Resume { fresh, origin },
    8 => Expel,
    9 => Idle(seconds),
    10 => ToZone(input),
});

pub fn unknown_zone(name: &str) -> Refusal {
    Code::NOT_FOUND.because(format!("there is no zone {}", quoted(name)))
}

impl Errand {
    /// The request that waits for it.
    pub fn request(&self) -> RequestId {
        match self {
            Self::Join { id, .. } | Self::Leave(id, _) | Self::Rooms(id, _) | Self::Logout(id) => *id,
            Self::ToZone(input) if let Input::Request { id, .. } = **input => id,
            _ => None,
        }
    }

    /// The others are few for each login, and to lose one would leave it in limbo.
    pub fn can_be_refused(&self) -> bool {
        match self {
            Self::Drop { .. } | Self::Resume { .. } | Self::Expel => false,
            Self::ToZone(input) => !matches!(**input, Input::Resume { .. }),
            _ => true,
        }
    }

    /// Gives the answer, if that is known at once.
    pub fn run(self, directory: &mut Directory, user: UserId, peer: &Peer) -> Option<Event> {
        match self {
            Self::Join { id, target, options, pass } => directory.join_with(user, id, target, options, pass),
            Self::Leave(id, room) => directory.leave(user, id, room),
            Self::Rooms(id, filter) => return Event::answer(id, directory.list_for(user, &filter)),
            Self::Logout(id) => {
                peer.begin_logout();
                directory.logout(user, LeaveReason::Left, Event::answer(id, Ok(Value::Null)));
            }
            Self::Offend(why) => directory.offend(user, &why),
            Self::Flood(why) => directory.note_flood(user, &why),
            Self::Drop { on_purpose } => directory.drop_link(user, on_purpose),
            Self::Resume { fresh, origin } => {
                peer.set_origin(origin);
                if directory.resume(user, fresh).is_ok() {
                    directory.locate(user, origin.address.ip());
                }
            }
            Self::Expel => directory.logout(user, LeaveReason::Kicked, None),
            Self::Idle(seconds) => {
                let bye = Code::IDLE.because(format!("you have done nothing for {seconds} s"));
                directory.logout(user, LeaveReason::Idle, Some(Event::Bye(bye)));
            }
            Self::ToZone(input) => {
                if let Input::Ping { ms, .. } = *input {
                    peer.set_ping_ms(ms);
                }
                peer.pass_to_room(ZONE_ROOM, *input);
            }
        }
        None
    }
}

impl Zone {
    pub fn run(self: &Arc<Self>, user: UserId, peer: &Arc<Peer>, errand: Errand) -> Result<(), Refusal> {
        if self.cluster().is_some() { peer.send_errand(errand) } else { self.run_here(user, peer, errand) }
    }

    pub fn run_here(self: &Arc<Self>, user: UserId, peer: &Arc<Peer>, errand: Errand) -> Result<(), Refusal> {
        let answer = self.direct_for(user, peer, |directory| errand.run(directory, user, peer));
        answer.ok_or_else(not_logged_in)?.into_iter().for_each(|answer| peer.send(answer));
        Ok(())
    }

    /// What would keep out any login of this kind, as far as this node knows.
    pub fn check_open(&self, is_guest: bool, is_test: bool) -> Result<(), Refusal> {
        let directory = &self.state.lock().directory;
        match self.cluster() {
            Some(_) => directory.check_welcome(is_guest, is_test),
            None => directory.check_open(is_guest, is_test),
        }
    }

    /// As [`Directory::admit`].
    pub fn login(
        self: &Arc<Self>,
        peer: &Arc<Peer>,
        applicant: Applicant,
    ) -> Result<Option<UserId>, Refusal> {
        let mut state = self.lock();
        let user = state.directory.admit(applicant);
        if let Ok(Some(user)) = user {
            peer.begin_login(self.meters.clone());
            state.peers.insert(user, peer.clone());
            self.show_badge(&state, user);
        }
        self.carry_out_orders(&mut state);
        user
    }

    /// As [`Self::login`], on any node. It gives `None` only once it is worth trying again.
    pub async fn admit(
        self: &Arc<Self>,
        peer: &Arc<Peer>,
        applicant: Applicant,
    ) -> Result<Option<UserId>, Refusal> {
        let Some(cluster) = self.cluster() else {
            let logout = self.logouts.notified();
            let user = self.login(peer, applicant)?;
            if user.is_none() {
                logout.await;
            }
            return Ok(user);
        };
        let (lead, peer) = (cluster.lead().await?, peer.clone());
        let changing = (applicant.id, cluster.upstream.term());
        peer.enrol(self, cluster, LoginId::of(&applicant.key));
        let answer =
            cluster.ask(lead, Ask::Admit { zone: self.name.clone(), applicant, origin: peer.origin() });
        // In a task of its own, since the connection may end meanwhile.
        let admission = tokio::spawn(async move {
            let outcome: Result<Option<UserId>, _> = answer.await.unwrap_or_else(|| Err(no_lead()));
            peer.note_admission(matches!(outcome, Ok(Some(_))).then_some(changing));
            outcome
        });
        admission.await.unwrap_or_else(|_| Err(no_lead()))
    }

    /// The lead's side of [`Self::admit`]. The login begins at once, ahead of any errand for it.
    pub fn admit_from(
        self: Arc<Self>,
        gate: NodeId,
        applicant: Applicant,
        origin: Origin,
    ) -> impl Future<Output = Result<Option<UserId>, Refusal>> {
        let peer = Peer::of_login(&self, LoginId::of(&applicant.key), gate);
        peer.set_origin(origin);
        let outcome = self.login(&peer, applicant);
        async move {
            if outcome == Ok(None) {
                timeout(LOGOUT_PATIENCE, self.logouts.notified()).await.ok();
            }
            outcome
        }
    }
}
