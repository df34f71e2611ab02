//! What an exact resume needs: a login's two counts, and the messages that are not acknowledged yet.

use std::collections::VecDeque;

use bytes::{Buf, BufMut, Bytes};
use innkeep_core::community::accounts::token_owner;
use innkeep_core::protocol::{Compactor, Dialect, Event, Outgoing};
use innkeep_core::refusal::{Code, Refusal};

use super::link::weight;

const FORMAT: u8 = 1;
/// A saved stream has its dialect's place in this.
const DIALECTS: [Dialect; 3] = [Dialect::Json, Dialect::Binary, Dialect::Compact];
/// Room for this many messages is kept however few are left, so that a steady stream allocates nothing.
const SPARE_SLOTS: usize = 16;

pub(super) struct Stream {
    /// 0 from a login, and random from a fresh resume.
    pub id: u32,
    pub dialect: Dialect,
    /// Requests taken.
    pub taken: u64,
    /// Messages that came before the first that is kept.
    forgotten: u64,
    kept: VecDeque<Bytes>,
    kept_bytes: usize,
    /// Messages up to the last that had an account's token in it. None of them is saved.
    secret: u64,
    /// Not saved: after a restart, the first compact patch stands alone.
    compactor: Compactor,
}

impl Stream {
    pub fn new(id: u32, dialect: Dialect) -> Self {
        let (kept, compactor) = Default::default();
        Self { id, dialect, taken: 0, forgotten: 0, kept, kept_bytes: 0, secret: 0, compactor }
    }

    /// The stream's next message. A client reads every one or starts a new stream, so it may rest on the last.
    pub fn encode(&mut self, outgoing: &Outgoing) -> Bytes {
        if let Event::Reply { ok, .. } = &outgoing.event
            && ok.get("token").as_str().and_then(token_owner).is_some()
        {
            self.secret = self.sent() + 1;
        }
        match (&outgoing.event, self.dialect) {
            (Event::Patch { patch, ack }, Dialect::Compact) => self.compactor.encode(patch, *ack),
            _ => outgoing.encoded(self.dialect).clone(),
        }
    }

    /// Messages so far, whether or not a link has carried them.
    pub fn sent(&self) -> u64 {
        self.forgotten + self.kept.len() as u64
    }

    pub fn kept(&self) -> impl Iterator<Item = &Bytes> {
        self.kept.iter()
    }

    /// Past `limit_bytes` the oldest are forgotten, which only a resume that needs them will notice.
    pub fn keep(&mut self, message: Bytes, limit_bytes: usize) {
        self.kept_bytes += weight(&message);
        self.kept.push_back(message);
        while self.kept_bytes > limit_bytes {
            self.forget_oldest();
        }
    }

    pub fn acknowledge(&mut self, received: u64) -> Result<(), Refusal> {
        self.check_sent(received, Code::BAD_REQUEST)?;
        while self.forgotten < received {
            self.forget_oldest();
        }
        if self.kept.capacity() > SPARE_SLOTS.max(4 * self.kept.len()) {
            self.kept.shrink_to(SPARE_SLOTS.max(2 * self.kept.len()));
        }
        Ok(())
    }

    /// Whether a client that has read this much can be given all the rest.
    pub fn check_resume(&self, received: u64, id: Option<u32>, dialect: Dialect) -> Result<(), Refusal> {
        if id.is_some_and(|id| id != self.id) {
            return Err(Code::RESUME_EXPIRED.because("a fresh resume has restarted this login's counts"));
        }
        if !dialect.reads(self.dialect) {
            return Err(Code::BAD_REQUEST.because("resume in the login's dialect, or without `received`"));
        }
        if received < self.forgotten {
            return Err(Code::RESUME_EXPIRED.because(format!(
                "the messages before number {} are no longer kept; resume without `received`",
                self.forgotten + 1
            )));
        }
        self.check_sent(received, Code::RESUME_EXPIRED)
    }

    fn check_sent(&self, received: u64, code: Code) -> Result<(), Refusal> {
        match self.sent() {
            sent if received <= sent => Ok(()),
            sent => {
                Err(code.because(format!("`received` is {received}, but only {sent} messages were sent")))
            }
        }
    }

    fn forget_oldest(&mut self) {
        self.kept_bytes -= self.kept.pop_front().as_ref().map_or(0, weight);
        self.forgotten += 1;
    }

    /// The format, and then for a stream: its dialect, id and counts, and each message behind its length.
    pub fn to_bytes(stream: Option<&Self>) -> Vec<u8> {
        let mut bytes = vec![FORMAT];
        if let Some(stream) = stream {
            bytes.put_u8(DIALECTS.iter().take_while(|&&dialect| dialect != stream.dialect).count() as u8);
            bytes.put_u32(stream.id);
            let forgotten = stream.forgotten.max(stream.secret);
            [stream.taken, forgotten, stream.sent()].into_iter().for_each(|n| bytes.put_u64(n));
            for message in stream.kept.iter().skip((forgotten - stream.forgotten) as usize) {
                bytes.put_u32(message.len() as u32);
                bytes.put_slice(message);
            }
        }
        bytes
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Option<Self>, String> {
        match bytes {
            [FORMAT] => Ok(None),
            [FORMAT, rest @ ..] => Self::read(rest).map(Some).ok_or_else(|| "it is damaged".into()),
            [format, ..] => Err(format!("it has format {format}, and this version reads {FORMAT}")),
            [] => Err("it is empty".into()),
        }
    }

    fn read(mut bytes: &[u8]) -> Option<Self> {
        let dialect = *DIALECTS.get(usize::from(bytes.try_get_u8().ok()?))?;
        let mut stream = Self::new(bytes.try_get_u32().ok()?, dialect);
        let mut count = || bytes.try_get_u64().ok().filter(|&count| i64::try_from(count).is_ok());
        let sent;
        (stream.taken, stream.forgotten, sent) = (count()?, count()?, count()?);
        while !bytes.is_empty() {
            let length = bytes.try_get_u32().ok()? as usize;
            let message = bytes.split_off(..length)?;
            if dialect == Dialect::Json {
                str::from_utf8(message).ok()?;
            }
            stream.keep(Bytes::copy_from_slice(message), usize::MAX);
        }
        (stream.sent() == sent).then_some(stream)
    }
}
