//! Takes one request: counts it, checks it, and passes it to the zone or straight to a room.

use std::sync::Arc;

use innkeep_core::community::speech;
use innkeep_core::config::Limits;
use innkeep_core::directory::{Directory, ZONE_ROOM};
use innkeep_core::id::UserId;
use innkeep_core::protocol::{Event, Incoming, OpSet, Request, RequestId, RoomRequest};
use innkeep_core::refusal::{Code, Refusal};
use innkeep_core::value::Value;

use super::peer::Standing;
use super::rate::{Rate, Verdict};
use super::{Session, not_logged_in};
use crate::accounts::{Prover, has_secrets};
use crate::cluster::LOST_TOUCH;
use crate::transport::lull;
use crate::wall_clock;
use crate::zone::{Errand, Zone};

impl Session {
    /// A transport's own frame asks nothing of the game, but a flood of them is still a flood.
    pub fn receive_control(&mut self) {
        self.check_uncounted(0).ok();
    }

    pub(super) fn receive(&mut self, Incoming { id, request, is_resume }: Incoming, bytes: usize) {
        if id.is_none() {
            lull::note_request();
        }
        if is_resume {
            let outcome = self.check_uncounted(bytes).and(request).and_then(|request| match request {
                Request::Resume(resume) if self.peer.standing() != Standing::LoggedIn => {
                    self.resume(id, resume)
                }
                _ => Err(logged_in_already()),
            });
            outcome.unwrap_or_else(|refusal| self.link.send(Event::refusal(id, refusal)));
        } else {
            self.take(id, request, bytes, true);
        }
        // Afterwards, so that a login counts in its zone.
        self.note_received(bytes);
    }

    pub(super) fn note_received(&self, bytes: usize) {
        let traffic = &mut self.peer.state.lock().traffic;
        traffic.messages_in += 1;
        traffic.bytes_in += bytes as u64;
        if let Some((zone, _)) = &self.login {
            zone.meters.received(1, bytes as u64);
        }
    }

    /// One that comes too late for this link is left out of the count, so the client will send it again.
    pub(super) fn take(
        &mut self,
        id: RequestId,
        request: Result<Request, Refusal>,
        bytes: usize,
        is_counted: bool,
    ) {
        let peer = self.peer.clone();
        let mut rate = peer.intake.lock();
        let mut state = peer.state.lock();
        if state.is_frozen || self.link.is_closed() {
            return;
        }
        state.outflow.unanswered += u32::from(id.is_some());
        state.outflow.stream.iter_mut().for_each(|stream| stream.taken += u64::from(is_counted));
        if !matches!(request, Ok(Request::Ping { .. })) {
            state.quiet_seconds = 0;
        }
        let (limits, standing, rights) = (state.limits, state.standing, state.rights);
        drop(state);

        let request = self.check_rate(&mut rate, limits, bytes).and(request);
        let outcome = request.and_then(|request| self.dispatch(id, request, standing, rights));
        if let Some(event) = outcome.transpose().and_then(|outcome| Event::answer(id, outcome)) {
            peer.send(event);
        }
    }

    pub(super) fn check_uncounted(&self, bytes: usize) -> Result<(), Refusal> {
        let limits = self.peer.state.lock().limits;
        self.check_rate(&mut self.peer.intake.lock(), limits, bytes)
    }

    fn check_rate(&self, rate: &mut Rate, limits: Limits, bytes: usize) -> Result<(), Refusal> {
        let per_second = limits.messages_per_second.0;
        let refusal =
            || Code::RATE_LIMITED.because(format!("a connection may send {per_second} messages a second"));
        // An oversized frame counts as the messages that it would have taken.
        match rate.take(per_second, bytes.div_ceil(limits.message_bytes.as_usize())) {
            Verdict::Allowed => Ok(()),
            Verdict::Refused => Err(refusal()),
            Verdict::Flooding => {
                self.close(refusal());
                if let Some((zone, user)) = &self.login {
                    zone.run(*user, &self.peer, Errand::Flood(refusal())).ok();
                }
                Err(refusal())
            }
        }
    }

    /// Gives the reply, unless that is now up to the zone or a room.
    fn dispatch(
        &mut self,
        id: RequestId,
        request: Request,
        standing: Standing,
        rights: OpSet,
    ) -> Result<Option<Value>, Refusal> {
        match (request, self.login.as_ref().filter(|_| standing == Standing::LoggedIn)) {
            (Request::Ping { received }, _) => self.ping(received).map(Some),
            _ if !self.zones.holds_lease() => Err(Code::STORE_FAILED.because(LOST_TOUCH)),
            (Request::Login { zone, name, data, proof }, None) => {
                match self.capacity.as_ref().map_or(Ok(()), |capacity| capacity.check_login()) {
                    Ok(()) => self.log_in(id, &zone, name, data, proof)?,
                    Err(refusal) => self.turn_away(id, refusal),
                }
                Ok(None)
            }
            (_, None) => Err(not_logged_in()),
            (mut request, Some((zone, user))) => {
                request.op().inspect(|&op| self.peer.note_op(op));
                if let Some(op) = request.op().filter(|&op| op.may_speak() || !rights.contains(op)) {
                    let heard = speech::filter(&zone.config().moderation, &mut request);
                    match zone.cluster() {
                        Some(_) => self.peer.screen(zone, op, heard)?,
                        None => {
                            let screen = |directory: &mut Directory| directory.screen(*user, op, heard);
                            zone.direct_for(*user, &self.peer, screen).ok_or_else(not_logged_in)??
                        }
                    }
                }
                self.pass_on(zone, *user, id, request)
            }
        }
    }

    fn pass_on(
        &self,
        zone: &Arc<Zone>,
        user: UserId,
        id: RequestId,
        request: Request,
    ) -> Result<Option<Value>, Refusal> {
        let run = |errand| zone.run(user, &self.peer, errand);
        match request {
            Request::ToRoom { request: RoomRequest::Service { op, fields }, .. } if has_secrets(op) => {
                let is_account = self.peer.badge(zone, user).ok_or_else(not_logged_in)?.persona.is_account();
                let (prover, peer) =
                    (Prover::new(zone.clone(), self.link.origin.address.ip()), self.peer.clone());
                // In a task of its own, since a request that has been counted is owed an answer whatever becomes of the link.
                tokio::spawn(async move {
                    let sealed = prover.seal(user, is_account, op, fields).await;
                    let offered = sealed.and_then(|fields| {
                        peer.offer(ZONE_ROOM, user, id, RoomRequest::Service { op, fields })
                    });
                    offered.unwrap_or_else(|refusal| peer.send(Event::refusal(id, refusal)));
                });
            }
            Request::ToRoom { room, request } => {
                self.peer.offer(room.unwrap_or(ZONE_ROOM), user, id, request)?
            }
            Request::Join { target, options, pass } => run(Errand::Join { id, target, options, pass })?,
            Request::Leave { room } => run(Errand::Leave(id, room))?,
            Request::Rooms(filter) => run(Errand::Rooms(id, filter.into()))?,
            Request::Logout => run(Errand::Logout(id))?,
            Request::Login { .. } | Request::Resume(_) | Request::Ping { .. } => {
                return Err(logged_in_already());
            }
        }
        Ok(None)
    }

    /// The connection goes too, since its socket may be what the server is short of.
    fn turn_away(&self, id: RequestId, refusal: Refusal) {
        self.peer.send(Event::refusal(id, refusal.clone()));
        self.close(refusal);
    }

    fn ping(&self, received: Option<u64>) -> Result<Value, Refusal> {
        let mut taken = Value::Null;
        if let Some(stream) = &mut self.peer.state.lock().outflow.stream {
            received.map_or(Ok(()), |received| stream.acknowledge(received))?;
            taken = Value::Int(stream.taken as i64);
        }
        let time = wall_clock::utc().as_millis() as i64;
        Ok(Value::map([("time", Value::Int(time)), ("received", taken)]))
    }
}

fn logged_in_already() -> Refusal {
    Code::BAD_REQUEST.because("you are logged in already")
}
