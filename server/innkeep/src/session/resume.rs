//! Moving a login to this connection: exactly, from the client's count, or fresh, with new views.

use std::mem::replace;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use innkeep_core::directory::Badge;
use innkeep_core::id::{ResumeKey, UserId};
use innkeep_core::protocol::{Event, RequestId, Resume};
use innkeep_core::refusal::{Code, Refusal};
use innkeep_core::room::Input;
use innkeep_core::value::{Text, Value};
use tokio::time::Instant;

use super::peer::{Standing, State};
use super::stream::Stream;
use super::{Origin, Peer, Receipts, Session};
use crate::cluster::{Ask, LOST_TOUCH, no_lead};
use crate::wall_clock;
use crate::zone::{Errand, Zone};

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

/// A resume that waits for its login to be moved to this node.
pub(super) struct Fetching {
    id: RequestId,
    resume: Resume,
    arrival: Pin<Box<dyn Future<Output = Result<(), Refusal>> + Send>>,
}

pub fn not_logged_in() -> Refusal {
    Code::NOT_LOGGED_IN.because("log in first")
}

pub(super) fn new_token(is_test: bool) -> (Text, ResumeKey) {
    let mut token = Text::from(if is_test { TEST_PREFIX } else { "" });
    token += &BASE64_URL_SAFE_NO_PAD.encode(rand::random::<[u8; 24]>());
    let key = ResumeKey::of(&token);
    (token, key)
}

/// The same for a token that never was, so that it tells a guesser nothing.
pub fn expired() -> Refusal {
    Code::RESUME_EXPIRED.because("that token belongs to no login here; log in again")
}

fn moving() -> Refusal {
    Code::SHUTTING_DOWN.because("the login is moving to another node; try again")
}

/// Runs `attach` if the login can be resumed, and then tells the directory, all in one step.
fn take_login(
    (zone, user, peer): Found,
    resume: Option<(bool, Origin)>,
    attach: impl FnOnce(&mut State, Badge) -> Result<(), Refusal>,
) -> Result<(), Refusal> {
    if zone.cluster().is_none() {
        return zone.direct(|directory| {
            // First, since a stopping server has saved the stream, and must not say that it is lost.
            directory.check_resume(user)?;
            attach(&mut peer.state.lock(), directory.badge(user).ok_or_else(expired)?)?;
            resume.map(|(fresh, origin)| Errand::Resume { fresh, origin }.run(directory, user, peer));
            Ok(())
        });
    }
    let mut state = peer.state.lock();
    let badge = state.papers.as_ref().and_then(|papers| papers.badge.clone());
    if state.is_frozen {
        return Err(moving());
    }
    let badge = badge.filter(|_| state.standing == Standing::LoggedIn).ok_or_else(expired)?;
    attach(&mut state, badge)?;
    let Some((fresh, origin)) = resume else { return Ok(()) };
    // The rooms hear it from here, since the client's next request would overtake word that went by the lead.
    state.tell_rooms(|| Input::Resume { user, fresh });
    state.send_errand(Errand::Resume { fresh: false, origin })
}

impl Session {
    /// A refusal leaves the login as it was.
    pub(super) fn resume(&mut self, id: RequestId, resume: Resume) -> Result<(), Refusal> {
        let key = ResumeKey::of(&resume.token);
        match (self.zones.find_login(&key), self.zones.cluster().cloned()) {
            _ if resume.token.starts_with(TEST_PREFIX) != self.peer.is_test => Err(expired()),
            _ if !self.zones.holds_lease() => Err(Code::SHUTTING_DOWN.because(LOST_TOUCH)),
            (Some(login), _) => self.resume_here(id, resume, login),
            (None, None) => Err(self.zones.unknown_login()),
            (None, Some(cluster)) => {
                let fetch = async move {
                    cluster
                        .ask(cluster.lead().await?, Ask::Fetch(key))
                        .await
                        .unwrap_or_else(|| Err(no_lead()))
                };
                self.fetching = Some(Fetching { id, resume, arrival: Box::pin(fetch) }.into());
                Ok(())
            }
        }
    }

    pub(super) fn poll_fetch(&mut self, cx: &mut Context) {
        let Some(Poll::Ready(outcome)) = self.fetching.as_mut().map(|it| it.arrival.as_mut().poll(cx)) else {
            return;
        };
        let Some(Fetching { id, resume, .. }) = self.fetching.take().map(|it| *it) else { return };
        let login =
            outcome.and_then(|()| self.zones.find_login(&ResumeKey::of(&resume.token)).ok_or_else(moving));
        let outcome = login.and_then(|login| self.resume_here(id, resume, login));
        outcome.unwrap_or_else(|refusal| self.link.send(Event::refusal(id, refusal)));
    }

    fn resume_here(
        &mut self,
        id: RequestId,
        Resume { token, received, stream }: Resume,
        (zone, user, peer): (Arc<Zone>, UserId, Arc<Peer>),
    ) -> Result<(), Refusal> {
        if peer.is_test != self.peer.is_test {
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
        self.take_over(login, Some(false), |state, _| {
            let lost = || {
                Code::RESUME_EXPIRED
                    .because("the server has lost this login's counts; resume without `received`")
            };
            state.outflow.stream.as_ref().ok_or_else(lost)?.check_resume(received, stream, self.dialect())?;
            self.attach(state, false);
            if let Some(stream) = &mut state.outflow.stream {
                stream.acknowledge(received)?;
                stream.dialect = self.dialect();
                self.reply(id, Value::map([("received", Value::Int(stream.taken as i64))]));
                self.link.writer().iter_mut().for_each(|writer| writer.send_again(stream.kept()));
            }
            Ok(())
        })
    }

    fn wait_for_answers(&self, login: Found) -> Result<(), Refusal> {
        self.take_over(login, None, |state, _| {
            self.attach(state, true);
            Ok(())
        })
    }

    fn start_afresh(&self, id: RequestId, login: Found, token: Text) -> Result<(), Refusal> {
        self.take_over(login, Some(true), |state, Badge { user, name, persona, .. }| {
            let standing = persona.standing(wall_clock::utc());
            let stream = rand::random_range(1..=i32::MAX as u32);
            state.outflow.unseen = state.seats();
            (state.outflow.stream, state.outflow.moves) = (Some(Stream::new(stream, self.dialect())), None);
            state.outflow.unanswered = 0;
            state.papers.iter_mut().for_each(|papers| papers.forget_requests());
            self.attach(state, false);
            let limits = Value::map([
                ("messages_per_second", state.limits.messages_per_second.0.into()),
                ("message_bytes", state.limits.message_bytes.0.into()),
            ]);
            let reply = Value::map([
                ("received", Value::Int(0)),
                ("stream", stream.into()),
                ("user", Value::map([("id", user.into()), ("name", name.into())])),
                ("resume", token.into()),
                ("limits", limits),
                ("rooms", Value::List(state.outflow.unseen.iter().map(|&room| room.into()).collect())),
            ]);
            self.reply(id, reply.with(standing));
            Ok(())
        })
    }

    /// An earlier login of this connection may still be owed a refusal, which must not get into the count
    /// of the one that it resumes. Without `fresh`, the directory is not told yet.
    fn take_over(
        &self,
        login: Found,
        fresh: Option<bool>,
        attach: impl FnOnce(&mut State, Badge) -> Result<(), Refusal>,
    ) -> Result<(), Refusal> {
        let attempt = || take_login(login, fresh.map(|fresh| (fresh, self.link.origin)), attach);
        if Arc::ptr_eq(login.2, &self.peer) {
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
