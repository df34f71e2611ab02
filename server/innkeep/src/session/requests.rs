//! Takes one request: counts it, checks it, and passes it to the zone or straight to a room.

use std::time::SystemTime;

use innkeep_core::config::Limits;
use innkeep_core::directory::ZONE_ROOM;
use innkeep_core::protocol::{Event, Incoming, LeaveReason, Request, RequestId};
use innkeep_core::refusal::{Code, Refusal, quoted};
use innkeep_core::value::Value;

use super::peer::Standing;
use super::rate::{Rate, Verdict};
use super::resume::new_token;
use super::{Receipts, Session};
use crate::transport::lull;
use crate::zone::Mail;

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
            self.take(id, request, bytes);
        }
        // Afterwards, so that a login counts in its zone.
        let traffic = &mut self.peer.state.lock().traffic;
        traffic.messages_in += 1;
        traffic.bytes_in += bytes as u64;
        if let Some((zone, _)) = &self.login {
            zone.meters.received(bytes as u64);
        }
    }

    /// One that comes too late for this link is left out of the count, so the client will send it again.
    fn take(&mut self, id: RequestId, request: Result<Request, Refusal>, bytes: usize) {
        let peer = self.peer.clone();
        let mut rate = peer.intake.lock();
        let mut state = peer.state.lock();
        if state.is_frozen || self.link.is_closed() {
            return;
        }
        state.outflow.unanswered += u32::from(id.is_some());
        state.outflow.stream.iter_mut().for_each(|stream| stream.taken += 1);
        let (limits, standing) = (state.limits, state.standing);
        drop(state);

        let request = self.check_rate(&mut rate, limits, bytes).and(request);
        let outcome = request.and_then(|request| self.dispatch(id, request, standing));
        if let Some(event) = outcome.transpose().and_then(|outcome| Event::answer(id, outcome)) {
            peer.send(event);
        }
    }

    fn check_uncounted(&self, bytes: usize) -> Result<(), Refusal> {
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
    ) -> Result<Option<Value>, Refusal> {
        match (request, self.login.as_ref().filter(|_| standing == Standing::LoggedIn)) {
            (Request::Ping { received }, _) => return self.ping(received).map(Some),
            (Request::Login { zone, name, data }, None) => {
                match self.capacity.as_ref().map_or(Ok(()), |capacity| capacity.check_login()) {
                    Ok(()) => self.log_in(id, &zone, name.as_deref(), data)?,
                    Err(refusal) => self.turn_away(id, refusal),
                }
            }
            (Request::Login { .. } | Request::Resume(_), Some(_)) => return Err(logged_in_already()),
            (_, None) => return Err(Code::NOT_LOGGED_IN.because("log in first")),
            (Request::ToRoom { room, request }, Some(&(_, user))) => {
                let bytes = request.size();
                let mail = Mail::Request { peer: self.peer.clone(), user, id, request };
                self.peer.offer(room.unwrap_or(ZONE_ROOM), mail, bytes)?;
            }
            (Request::Join { target, options }, Some((zone, user))) => {
                zone.direct(|directory| directory.join(*user, id, target, options));
            }
            (Request::Leave { room }, Some((zone, user))) => {
                zone.direct(|directory| directory.leave(*user, id, room))
            }
            (Request::Rooms(filter), Some((zone, _))) => {
                return Ok(Some(zone.direct(|directory| directory.list(&filter))));
            }
            (Request::Logout, Some((zone, user))) => {
                self.peer.state.lock().standing = Standing::Changing;
                zone.direct(|directory| {
                    directory.logout(*user, LeaveReason::Left, Event::answer(id, Ok(Value::Null)))
                });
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
        let time = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as i64;
        Ok(Value::map([("time", Value::Int(time)), ("received", taken)]))
    }

    fn log_in(&mut self, id: RequestId, zone: &str, name: Option<&str>, data: Value) -> Result<(), Refusal> {
        let unknown = || Code::NOT_FOUND.because(format!("there is no zone {}", quoted(zone)));
        let zone = self.zones.get(zone).ok_or_else(unknown)?;
        let (token, key) = new_token(self.peer.is_test);
        self.peer.state.lock().outflow.token = Some(token);
        let user = zone.login(&self.peer, id, name, data, key);
        let user = user.inspect_err(|_| self.peer.state.lock().outflow.token = None)?;
        (self.login, self.receipts) = (Some((zone, user)), Receipts::default());
        Ok(())
    }
}

fn logged_in_already() -> Refusal {
    Code::BAD_REQUEST.because("you are logged in already")
}
