//! Moving a login to this connection: exactly, from the client's count, or fresh, with new views.

use std::mem::replace;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use innkeep_core::directory::ZONE_ROOM;
use innkeep_core::id::{ResumeKey, UserId};
use innkeep_core::protocol::{Event, RequestId, Resume};
use innkeep_core::refusal::{Code, Refusal};
use innkeep_core::value::{Text, Value};
use tokio::time::Instant;

use super::peer::State;
use super::stream::Stream;
use super::{Peer, Receipts, Session};
use crate::zone::Zone;

/// Marks a test player's token, since a login that comes back after a crash does not know that it is one.
const TEST_PREFIX: &str = "test.";
/// For the old connection's requests to be answered. Only a room that is stuck takes so long.
const ANSWERS_PATIENCE: Duration = Duration::from_secs(5);

/// A fresh resume that has the login, and waits until no answer to an earlier request is still to come:
/// the client would take it for the answer to a new one with that id.
pub(super) struct FreshStart {
    id: RequestId,
    token: Text,
    deadline: Instant,
}

pub(super) fn new_token(is_test: bool) -> (Text, ResumeKey) {
    let mut token = Text::from(if is_test { TEST_PREFIX } else { "" });
    token += &BASE64_URL_SAFE_NO_PAD.encode(rand::random::<[u8; 24]>());
    let key = ResumeKey::of(&token);
    (token, key)
}

/// The same for a token that never was, so that it tells a guesser nothing.
fn expired() -> Refusal {
    Code::RESUME_EXPIRED.because("that token belongs to no login here; log in again")
}

impl Session {
    /// A refusal leaves the login as it was.
    pub(super) fn resume(&mut self, id: RequestId, resume: Resume) -> Result<(), Refusal> {
        let Resume { token, received, stream } = resume;
        let unknown = || match self.zones.has_zone_waiting() {
            true => Code::SHUTTING_DOWN
                .because("a zone has not started yet, and the login may be there; try again"),
            false => expired(),
        };
        let (zone, user, peer) = self.zones.find_login(&ResumeKey::of(&token)).ok_or_else(unknown)?;
        if [peer.is_test, token.starts_with(TEST_PREFIX)] != [self.peer.is_test; 2] {
            return Err(expired());
        }
        // From here on, the old connection has taken its last request, unless this is refused.
        let intake = peer.intake.lock();
        let mut fresh_start = None;
        match received {
            Some(received) => self.go_on(id, (&zone, user, &peer), received, stream)?,
            None if peer.state.lock().outflow.unanswered == 0 => {
                self.start_afresh(id, (&zone, user, &peer), token)?
            }
            None => {
                self.wait_for_answers((&zone, user, &peer))?;
                fresh_start = Some(FreshStart { id, token, deadline: Instant::now() + ANSWERS_PATIENCE });
            }
        }
        drop(intake);
        (self.login, self.fresh_start) = (Some((zone, user)), fresh_start.map(Box::new));
        (self.peer, self.receipts) = (peer, Receipts::default());
        Ok(())
    }

    pub(super) fn try_fresh_start(&mut self) {
        let is_due = |start: &mut Box<FreshStart>| {
            self.peer.state.lock().outflow.unanswered == 0 || Instant::now() >= start.deadline
        };
        let (Some(start), Some((zone, user))) = (self.fresh_start.take_if(is_due), &self.login) else {
            return;
        };
        let _intake = self.peer.intake.lock();
        if !self.link.is_closed()
            && let Err(refusal) = self.start_afresh(start.id, (zone, *user, &self.peer), start.token)
        {
            self.link.send(Event::refusal(start.id, refusal.clone()));
            self.close(refusal);
        }
    }

    fn go_on(&self, id: RequestId, login: Found, received: u64, stream: Option<u32>) -> Result<(), Refusal> {
        let (zone, user, peer) = login;
        self.take_over(peer, || {
            zone.direct(|directory| {
                let mut state = peer.state.lock();
                let check = match &state.outflow.stream {
                    Some(kept) => kept.check_resume(received, stream, self.dialect()),
                    None => Err(Code::RESUME_EXPIRED
                        .because("the server has lost this login's counts; resume without `received`")),
                };
                // A stopping server has saved the stream, and must not say that it is lost.
                directory.check_resume(user).and(check)?;
                directory.resume(user, false)?;
                self.attach(&mut state, false);
                if let Some(stream) = &mut state.outflow.stream {
                    stream.acknowledge(received)?;
                    stream.dialect = self.dialect();
                    self.reply(id, Value::map([("received", Value::Int(stream.taken as i64))]));
                    self.link.writer().iter_mut().for_each(|writer| writer.send_again(stream.kept()));
                }
                Ok(())
            })
        })
    }

    fn wait_for_answers(&self, (zone, user, peer): Found) -> Result<(), Refusal> {
        self.take_over(peer, || {
            zone.direct(|directory| {
                directory.check_resume(user).map(|()| self.attach(&mut peer.state.lock(), true))
            })
        })
    }

    fn start_afresh(&self, id: RequestId, (zone, user, peer): Found, token: Text) -> Result<(), Refusal> {
        self.take_over(peer, || {
            zone.direct(|directory| {
                directory.resume(user, true)?;
                directory.locate(user, self.link.origin.address.ip());
                let login = directory.login_of(user).ok_or_else(expired)?;
                let standing = login.persona.standing(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default());
                let (mut state, stream) = (peer.state.lock(), rand::random_range(1..=i32::MAX as u32));
                let rooms = state.rooms.iter().map(|&(room, _)| room).filter(|&room| room != ZONE_ROOM);
                state.outflow.unseen = rooms.collect();
                (state.outflow.stream, state.outflow.moves) =
                    (Some(Stream::new(stream, self.dialect())), None);
                state.outflow.unanswered = 0;
                self.attach(&mut state, false);
                let limits = Value::map([
                    ("messages_per_second", state.limits.messages_per_second.0.into()),
                    ("message_bytes", state.limits.message_bytes.0.into()),
                ]);
                let reply = Value::map([
                    ("received", Value::Int(0)),
                    ("stream", stream.into()),
                    ("user", Value::map([("id", user.into()), ("name", login.name.clone().into())])),
                    ("resume", token.into()),
                    ("limits", limits),
                    ("rooms", Value::List(state.outflow.unseen.iter().map(|&room| room.into()).collect())),
                ]);
                self.reply(id, reply.with(standing));
                Ok(())
            })
        })
    }

    /// An earlier login of this connection may still be owed a refusal, which must not get into the count
    /// of the one that it resumes.
    fn take_over(
        &self,
        peer: &Arc<Peer>,
        attempt: impl FnOnce() -> Result<(), Refusal>,
    ) -> Result<(), Refusal> {
        if Arc::ptr_eq(peer, &self.peer) {
            return attempt();
        }
        let set_link = |link| replace(&mut self.peer.state.lock().outflow.link, link);
        let link = set_link(None);
        attempt().inspect_err(|_| drop(set_link(link)))
    }

    fn attach(&self, state: &mut State, is_muted: bool) {
        state.attach(&self.link);
        state.outflow.is_muted = is_muted;
    }

    fn reply(&self, id: RequestId, ok: Value) {
        Event::answer(id, Ok(ok)).into_iter().for_each(|reply| self.link.send(reply));
    }
}

type Found<'a> = (&'a Arc<Zone>, UserId, &'a Arc<Peer>);
