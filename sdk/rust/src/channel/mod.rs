//! One login's messages, both ways, once and in order, over as many links as that takes.
//!
//! It has no socket and no clock: inputs are `handle_*`, and outputs `poll_*`.

mod backoff;
mod datagrams;
mod lanes;
mod outbox;
mod pulse;
mod receipts;
#[cfg(test)]
mod tests;
mod uplink;

use std::collections::{BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use bytes::Bytes;

use self::backoff::Backoff;
use self::lanes::Lanes;
pub use self::lanes::Way;
pub use self::outbox::Kind;
use self::outbox::Outbox;
use self::pulse::{Pulse, RoundTrip, Verdict};
use self::receipts::Receipts;
use crate::value::read_values;
use crate::wire::compact::Expander;
use crate::wire::datagram::Datagram;
use crate::wire::{self, Incoming, Login, unreadable};
use crate::{Error, MediaFrame, Result, Transport, Value};

const GREETING_ID: u64 = 1;
const PROBE_ID: u64 = 2;
/// The game's requests are numbered from here, clear of the channel's own.
pub const FIRST_REQUEST_ID: u64 = 3;

/// The goodbyes that end a link and leave the login.
const PASSING_BYES: [&str; 8] = [
    "shutting_down",
    "timeout",
    "too_slow",
    "rate_limited",
    "too_large",
    "bad_request",
    "server_full",
    "not_logged_in",
];
/// The refusals of a resume that a later one may not meet.
const PASSING_REFUSALS: [&str; 3] = ["shutting_down", "rate_limited", "server_full"];
/// How long a `resume` that was sent on an abandoned link may yet turn up at the server.
const STRAY_TIME: Duration = Duration::from_secs(60);

pub struct Options {
    /// For when there is no token, or it is refused.
    pub login: Value,
    pub token: Option<String>,
    pub timeout: Duration,
    pub reconnect_for: Duration,
}

/// A client's messages, datagrams and media so far, without the framing of their transport.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Traffic {
    /// To the server.
    pub sent_bytes: u64,
    /// From the server.
    pub received_bytes: u64,
    /// How many datagrams went to the server. Only WebTransport has any.
    pub sent_datagrams: u64,
    /// How many came from it.
    pub received_datagrams: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// With no link, until then.
    Waiting(Instant),
    Dialling,
    Greeting,
    Open,
    Ended,
}

/// The first request on a link. Each one that is refused is followed by the next.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Greeting {
    Exact,
    Fresh,
    Login,
}

#[derive(Debug)]
pub enum News {
    /// The counts start here: at the login, and at each fresh resume. Only the `unsent` requests will be answered.
    Began {
        login: Login,
        unsent: BTreeSet<u64>,
        at: Instant,
    },
    /// With its number in the count.
    Message(Incoming, u64),
    /// `read` is the count as it came.
    Datagram {
        datagram: Datagram,
        read: u64,
    },
    Media(MediaFrame),
    Dropped(Error),
    /// Nothing was lost. What was missed follows.
    Resumed,
    Ended(Error),
}

pub struct Channel {
    options: Options,
    phase: Phase,
    greeting: Greeting,
    greeted_at: Instant,
    login: Option<Login>,
    /// Of the last link on which the server took the login, and of the last one that opened.
    transport: Transport,
    greeted_on: Transport,
    outbox: Outbox,
    lanes: Lanes,
    receipts: Receipts,
    expander: Expander,
    pulse: Pulse,
    round_trip: RoundTrip,
    traffic: Traffic,
    backoff: Option<Backoff>,
    /// When `resume`s were left unanswered. One that arrives late takes the login from our own next link.
    strays: VecDeque<Instant>,
    /// Whether the server said `bye` on the last link, or turned it away: that is no fault of the transport.
    was_dismissed: bool,
    news: VecDeque<News>,
}

impl Channel {
    pub fn new(options: Options, now: Instant) -> Self {
        Self {
            phase: Phase::Dialling,
            greeting: if options.token.is_some() { Greeting::Fresh } else { Greeting::Login },
            options,
            greeted_at: now,
            login: None,
            transport: Transport::Ws,
            greeted_on: Transport::Ws,
            outbox: Outbox::new(now),
            lanes: Lanes::default(),
            receipts: Receipts::default(),
            expander: Expander::default(),
            pulse: Pulse::new(now),
            round_trip: RoundTrip::default(),
            traffic: Traffic::default(),
            backoff: None,
            strays: VecDeque::new(),
            was_dismissed: false,
            news: VecDeque::new(),
        }
    }

    pub fn phase(&self) -> Phase {
        self.phase
    }

    pub fn login(&self) -> Option<&Login> {
        self.login.as_ref()
    }

    pub fn round_trip(&self) -> Duration {
        self.round_trip.get()
    }

    pub fn traffic(&self) -> Traffic {
        self.traffic
    }

    pub fn transport(&self) -> Transport {
        self.transport
    }

    pub fn was_dismissed(&self) -> bool {
        self.was_dismissed
    }

    pub fn send(&mut self, request: &Value, kind: Kind, now: Instant) -> Result<()> {
        self.enqueue(self.within_limit(request.to_frame())?, kind, now)
    }

    /// What has been sent is still to be transmitted. Gives the ids of the requests that never will be.
    pub fn close(&mut self) -> BTreeSet<u64> {
        self.phase = Phase::Ended;
        self.outbox.unsent()
    }

    /// The link that was being dialled is up. `datagram_bytes` is the most that one holds, or 0 if it has none.
    pub fn handle_open(&mut self, transport: Transport, datagram_bytes: usize, now: Instant) {
        if self.phase == Phase::Dialling {
            (self.greeted_on, self.lanes) = (transport, Lanes::new(datagram_bytes));
            self.was_dismissed = false;
            self.pulse.note_life();
            self.greet(self.greeting, now);
        }
    }

    pub fn handle_frame(&mut self, frame: &[u8], now: Instant) {
        self.pulse.note_life();
        if self.handle_side_frame(frame, Way::Main, now) {
            return;
        }
        self.receipts.note_frame(frame.len());
        self.traffic.received_bytes += frame.len() as u64;
        let mut messages = read_values(frame);
        // A compact patch is expanded only if it is counted, since a resume would bring it again.
        while matches!(self.phase, Phase::Greeting | Phase::Open)
            && let Some(message) = messages.next()
        {
            match message.map(|message| Incoming::read(message, &mut self.expander)) {
                Ok(Ok(message)) => self.take(message, now),
                Ok(Err(cause)) => self.end(unreadable(&cause.message())),
                Err(cause) => self.end(unreadable(&cause)),
            }
        }
        self.acknowledge_if_urgent(now);
    }

    /// The link has ended, or could not be made.
    pub fn handle_lost(&mut self, cause: Error, now: Instant) {
        match self.phase {
            Phase::Waiting(_) | Phase::Ended => return,
            Phase::Greeting => self.recent_strays(now).push_back(now),
            Phase::Dialling | Phase::Open => {}
        }
        self.drop_link(cause, now);
    }

    pub fn handle_timeout(&mut self, now: Instant) {
        match self.phase {
            Phase::Waiting(until) if now >= until => {
                (self.phase, self.pulse) = (Phase::Dialling, Pulse::new(now))
            }
            Phase::Waiting(_) | Phase::Ended => {}
            _ if now >= self.pulse.next_beat => self.beat(now),
            _ => {
                self.outbox.pace(now);
                self.lanes.datagrams.repeat(now);
            }
        }
    }

    /// When to call `handle_timeout`.
    pub fn poll_timeout(&self) -> Instant {
        match self.phase {
            Phase::Waiting(until) => until,
            _ => {
                let steps = [self.outbox.next_step(), self.lanes.datagrams.next_repeat()];
                steps.into_iter().flatten().fold(self.pulse.next_beat, Instant::min)
            }
        }
    }

    pub fn poll_transmit(&mut self) -> Option<Bytes> {
        if let Some(answer) = self.lanes.poll_answer(Way::Main) {
            return Some(answer);
        }
        self.outbox.poll_transmit().inspect(|frame| self.traffic.sent_bytes += frame.len() as u64)
    }

    pub fn poll_news(&mut self) -> Option<News> {
        self.news.pop_front()
    }

    fn within_limit(&self, frame: Bytes) -> Result<Bytes> {
        self.check_size(frame.len()).map(|()| frame)
    }

    fn check_size(&self, bytes: usize) -> Result<()> {
        let most = self.login.as_ref().map_or(usize::MAX, |login| login.limits.message_bytes);
        if bytes > most {
            let message = format!("this message is {bytes} bytes, and the zone takes {most} at most");
            return Err(Error::new("too_large", message));
        }
        Ok(())
    }

    fn enqueue(&mut self, frame: Bytes, kind: Kind, now: Instant) -> Result<()> {
        self.outbox.add(frame, kind)?;
        self.acknowledge_if_urgent(now);
        Ok(())
    }

    fn beat(&mut self, now: Instant) {
        let timeout = self.options.timeout;
        match self.pulse.beat(timeout, now) {
            Verdict::Dead => {
                let code = if self.phase == Phase::Dialling { Error::CONNECTION_FAILED } else { "timeout" };
                self.handle_lost(
                    Error::new(code, format!("the server has been silent for {timeout:?}")),
                    now,
                );
            }
            Verdict::Quiet => self.acknowledge(now),
            Verdict::Check if self.receipts.is_owed || self.outbox.is_unconfirmed() => self.acknowledge(now),
            Verdict::Check | Verdict::Fine => {}
        }
    }

    fn greet(&mut self, greeting: Greeting, now: Instant) {
        (self.phase, self.greeting, self.greeted_at) = (Phase::Greeting, greeting, now);
        let login = self.login.as_ref();
        let token = ("token", login.map(|login| &*login.resume).or(self.options.token.as_deref()).into());
        let request = match greeting {
            Greeting::Exact => {
                let stream = ("stream", wire::count(login.map_or(0, |login| login.stream)));
                wire::request("resume", [token, ("received", wire::count(self.receipts.count)), stream])
            }
            Greeting::Fresh => wire::request("resume", [token]),
            Greeting::Login => self.options.login.clone(),
        };
        self.outbox.greet(wire::with_id(request, GREETING_ID).to_frame());
    }

    fn take(&mut self, message: Incoming, now: Instant) {
        match (self.phase, message) {
            (_, Incoming::Bye(bye)) => self.part(bye, now),
            (Phase::Greeting, Incoming::Reply { outcome: Ok(ok), .. }) => self.greeted(&ok, now),
            (Phase::Greeting, Incoming::Reply { outcome: Err(refusal), .. } | Incoming::Error(refusal)) => {
                self.refused(refusal, now)
            }
            (Phase::Greeting, _) => {}
            (_, Incoming::Reply { re: PROBE_ID, outcome }) => {
                self.receipts.note_message(false);
                let Some(taken) = outcome.ok().and_then(|ok| ok["received"].as_u64()) else { return };
                if let Some(at) = self.outbox.probed_at(taken) {
                    self.round_trip.note(now - at);
                }
                self.outbox.confirm(taken);
            }
            (_, message) => {
                self.receipts.note_message(true);
                self.news.push_back(News::Message(message, self.receipts.count));
            }
        }
    }

    fn greeted(&mut self, ok: &Value, now: Instant) {
        if self.greeting == Greeting::Exact {
            if !ok["received"].as_u64().is_some_and(|taken| self.outbox.confirm(taken)) {
                self.greeting = Greeting::Fresh;
                let cause =
                    Error::new(Error::DISCONNECTED, "the server counts requests that were never sent");
                return self.drop_link(cause, now);
            }
            self.outbox.requeue();
            self.news.push_back(News::Resumed);
        } else {
            let login: Login = match ok.parse() {
                Ok(login) => login,
                Err(cause) => return self.end(unreadable(&cause.message())),
            };
            self.outbox.restart();
            self.receipts.count = 0;
            self.news.push_back(News::Began { login: login.clone(), unsent: self.outbox.unsent(), at: now });
            self.login = Some(login);
        }
        (self.phase, self.greeting, self.backoff) = (Phase::Open, Greeting::Exact, None);
        self.transport = self.greeted_on;
        self.round_trip = RoundTrip::new(now - self.greeted_at);
        self.outbox.open(self.messages_per_second(), now);
    }

    fn refused(&mut self, refusal: Error, now: Instant) {
        match self.greeting {
            _ if PASSING_REFUSALS.contains(&refusal.code()) => self.part_for_now(refusal, now),
            Greeting::Exact if refusal.code() == "resume_expired" => self.greet(Greeting::Fresh, now),
            Greeting::Fresh if self.login.is_none() => self.greet(Greeting::Login, now),
            _ => self.end(refusal),
        }
    }

    fn part(&mut self, bye: Error, now: Instant) {
        // Each stray excuses one takeover, so two holders of a token cannot fight over it for ever.
        let may_be_our_own = bye.code() == "replaced" && self.recent_strays(now).pop_front().is_some();
        if may_be_our_own || PASSING_BYES.contains(&bye.code()) {
            self.part_for_now(bye, now)
        } else {
            self.end(bye)
        }
    }

    fn part_for_now(&mut self, cause: Error, now: Instant) {
        self.was_dismissed = true;
        self.drop_link(cause, now);
    }

    fn recent_strays(&mut self, now: Instant) -> &mut VecDeque<Instant> {
        self.strays.retain(|&at| now - at < STRAY_TIME);
        &mut self.strays
    }

    fn drop_link(&mut self, cause: Error, now: Instant) {
        let patience = self.options.reconnect_for;
        if self.login.is_none() || patience.is_zero() {
            return self.end(cause);
        }
        let Some(until) = self.backoff.get_or_insert(Backoff::new(patience, now)).next_attempt(now) else {
            let message = format!("could not reconnect within {patience:?}: {}", cause.message());
            return self.end(Error::new(Error::CONNECTION_FAILED, message));
        };
        if self.phase == Phase::Open {
            self.news.push_back(News::Dropped(cause));
        }
        (self.phase, self.lanes) = (Phase::Waiting(until), Lanes::default());
        self.outbox.close();
    }

    fn end(&mut self, cause: Error) {
        (self.phase, self.lanes) = (Phase::Ended, Lanes::default());
        self.outbox.close();
        self.news.push_back(News::Ended(cause));
    }

    fn messages_per_second(&self) -> u32 {
        self.login.as_ref().map_or(0, |login| login.limits.messages_per_second)
    }

    fn acknowledge_if_urgent(&mut self, now: Instant) {
        if self.receipts.is_urgent(self.outbox.is_filling(), self.messages_per_second(), now) {
            self.acknowledge(now);
        }
    }

    /// Also a probe: any answer shows that the link is alive, and this one tells what the server has taken.
    fn acknowledge(&mut self, now: Instant) {
        if self.phase == Phase::Open {
            let ping = wire::request("ping", [("received", wire::count(self.receipts.acknowledge(now)))]);
            self.outbox.probe(wire::with_id(ping, PROBE_ID).to_frame(), now);
        }
    }
}
