//! The requests that the server is not known to have taken, in order, so that each is taken exactly once.

use std::collections::{BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use bytes::Bytes;

use crate::{Error, Result};

pub const MAX_REQUESTS: usize = 10_000;
const MAX_BYTES: usize = 8 << 20;
/// The part of the zone's rate at which a backlog goes out. The rest is left for pings.
const BACKLOG_SHARE: f64 = 0.8;
const BACKLOG_STEP: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// With its id, if it wants a reply.
    Request(Option<u64>),
    /// An input or an unreliable request, which is worth nothing on a later link.
    Perishable,
    /// A ping of the channel's own, and when it went out.
    Probe(Instant),
}

struct Outgoing {
    frame: Bytes,
    kind: Kind,
}

pub struct Outbox {
    /// The server's last word on how many requests it has taken. `sent` begins with the next.
    taken: u64,
    sent: VecDeque<Outgoing>,
    /// What waits for a link, or for its turn on a new one.
    backlog: VecDeque<Outgoing>,
    /// Of `sent` and `backlog`.
    bytes: usize,
    /// For the present link to write.
    transmits: VecDeque<Bytes>,
    /// For the backlog, in requests a second. `None` while there is no link to take any.
    rate: Option<f64>,
    /// How much of a backlog may go out at once. Like the server's, it carries over from link to link.
    allowance: f64,
    allowed_at: Instant,
}

impl Outbox {
    pub fn new(now: Instant) -> Self {
        let (taken, sent, backlog, bytes, transmits, rate) = Default::default();
        Self { taken, sent, backlog, bytes, transmits, rate, allowance: f64::INFINITY, allowed_at: now }
    }

    /// Whether the server's count would let any request of the game's be forgotten.
    pub fn is_unconfirmed(&self) -> bool {
        self.sent.iter().any(|request| !matches!(request.kind, Kind::Probe(_)))
    }

    pub fn is_filling(&self) -> bool {
        self.sent.len() > MAX_REQUESTS / 8 || self.bytes > MAX_BYTES / 8
    }

    /// The ids of the requests that the server surely has not taken.
    pub fn unsent(&self) -> BTreeSet<u64> {
        let id = |request: &Outgoing| if let Kind::Request(id) = request.kind { id } else { None };
        self.backlog.iter().filter_map(id).collect()
    }

    pub fn add(&mut self, frame: Bytes, kind: Kind) -> Result<()> {
        let full =
            |limit| Error::new(Error::QUEUE_FULL, format!("{limit} are waiting for the server already"));
        if self.sent.len() + self.backlog.len() >= MAX_REQUESTS {
            return Err(full(format!("{MAX_REQUESTS} requests")));
        }
        if self.bytes >= MAX_BYTES {
            return Err(full(format!("{MAX_BYTES} bytes of requests")));
        }
        self.bytes += frame.len();
        match self.rate {
            Some(_) if self.backlog.is_empty() => self.send(Outgoing { frame, kind }),
            _ => self.backlog.push_back(Outgoing { frame, kind }),
        }
        Ok(())
    }

    /// Goes ahead of any backlog. The server counts it like any other request.
    pub fn probe(&mut self, frame: Bytes, now: Instant) {
        self.bytes += frame.len();
        self.send(Outgoing { frame, kind: Kind::Probe(now) });
    }

    /// A `login` or `resume`, which the server does not count.
    pub fn greet(&mut self, frame: Bytes) {
        self.transmits.push_back(frame);
    }

    /// When the probe went out that brings the server's count to `taken`.
    pub fn probed_at(&self, taken: u64) -> Option<Instant> {
        let request = self.sent.get(taken.checked_sub(self.taken + 1)?.try_into().ok()?)?;
        if let Kind::Probe(at) = request.kind { Some(at) } else { None }
    }

    /// Forgets what the server has taken. Returns false for a count that cannot be of these requests.
    pub fn confirm(&mut self, taken: u64) -> bool {
        let more = taken.checked_sub(self.taken).filter(|&more| more <= self.sent.len() as u64);
        let Some(more) = more else { return false };
        self.bytes -= self.sent.drain(..more as usize).map(|request| request.frame.len()).sum::<usize>();
        self.taken = taken;
        true
    }

    /// After a resume has been confirmed: the rest never arrived, and so goes out again.
    pub fn requeue(&mut self) {
        self.sent.append(&mut self.backlog);
        std::mem::swap(&mut self.sent, &mut self.backlog);
        self.drop_perishables();
    }

    /// After a fresh resume: nobody knows what became of the sent requests, so they are never sent again.
    pub fn restart(&mut self) {
        self.confirm(self.taken + self.sent.len() as u64);
        self.taken = 0;
    }

    /// Starts sending. A backlog keeps to the zone's rate, past which the server would refuse it.
    pub fn open(&mut self, messages_per_second: u32, now: Instant) {
        self.rate = Some(f64::from(messages_per_second) * BACKLOG_SHARE);
        self.pace(now);
    }

    /// Holds everything back until the next `open`.
    pub fn close(&mut self) {
        self.rate = None;
        self.transmits.clear();
        self.drop_perishables();
    }

    /// When to call `pace`.
    pub fn next_step(&self) -> Option<Instant> {
        (self.rate.is_some() && !self.backlog.is_empty()).then(|| self.allowed_at + BACKLOG_STEP)
    }

    pub fn pace(&mut self, now: Instant) {
        let Some(rate) = self.rate else { return };
        let earned = (now - self.allowed_at).as_secs_f64() * rate;
        (self.allowance, self.allowed_at) = ((self.allowance + earned).min(rate.max(1.0)), now);
        while let Some(request) = self.backlog.pop_front_if(|_| self.allowance >= 1.0) {
            self.allowance -= 1.0;
            self.send(request);
        }
    }

    pub fn poll_transmit(&mut self) -> Option<Bytes> {
        self.transmits.pop_front()
    }

    fn drop_perishables(&mut self) {
        self.backlog.retain(|request| {
            let lasts = matches!(request.kind, Kind::Request(_));
            self.bytes -= if lasts { 0 } else { request.frame.len() };
            lasts
        });
    }

    fn send(&mut self, request: Outgoing) {
        self.transmits.push_back(request.frame.clone());
        self.sent.push_back(request);
    }
}
