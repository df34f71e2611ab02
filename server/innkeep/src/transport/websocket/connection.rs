//! One WebSocket: frames in to the session, its outbox out, and heartbeats.

use std::future::poll_fn;
use std::io;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use innkeep_core::protocol::Dialect;
use innkeep_core::refusal::{Code, Refusal};
use tokio::time::{Instant, timeout};
use tungstenite::Message;
use tungstenite::error::{Error, ProtocolError};

use super::frames::Frames;
use crate::session::Session;
use crate::transport::Timing;

/// How long a client may be silent before the socket is closed under it, once all has been said.
const LINGER: Duration = Duration::from_secs(3);

pub(super) struct Connection {
    frames: Frames,
    pub session: Session,
    timing: Timing,
    heard_at: Instant,
    ping_at: Instant,
    /// When the ping that is still unanswered was sent.
    pinged_at: Option<Instant>,
    /// Each ping carries its number, so that a late pong does not pass for the answer to a later one.
    pings: u32,
}

/// The connection is gone, so there is nobody to say goodbye to.
pub(super) enum Gone {
    Lost,
    /// By the client's close frame.
    Closed,
}

impl From<io::Error> for Gone {
    fn from(_: io::Error) -> Self {
        Self::Lost
    }
}

impl Connection {
    pub fn new(frames: Frames, session: Session, timing: Timing) -> Self {
        let now = Instant::now();
        Self { frames, session, timing, heard_at: now, ping_at: now, pinged_at: None, pings: 0 }
    }

    /// Reads for as long as there is something to read and the session will take it.
    pub fn read(&mut self, cx: &mut Context) -> Result<(), Gone> {
        let session = &mut self.session;
        while session.poll_ready(cx).is_ready() {
            let Poll::Ready(message) = self.frames.poll_read(cx) else { break };
            self.heard_at = Instant::now();
            match message {
                Ok(Message::Text(text)) => session.receive_text(&text),
                Ok(Message::Binary(bytes)) => session.receive_binary(bytes),
                Ok(Message::Pong(number))
                    if let Some(sent) = self.pinged_at.take_if(|_| *number == self.pings.to_be_bytes()) =>
                {
                    session.note_round_trip(sent.elapsed());
                    session.probe_answered();
                }
                Ok(Message::Ping(_) | Message::Pong(_) | Message::Frame(_)) => session.receive_control(),
                Ok(Message::Close(_)) => return Err(Gone::Closed),
                Err(error) => session.receive_unreadable(explain(&error).ok_or(Gone::Lost)?),
            }
        }
        Ok(())
    }

    /// Whether the socket has taken all that was in the outbox. That is left alone while a write is stuck, so
    /// that rooms see the client lag.
    pub fn write(&mut self) -> Result<bool, Gone> {
        if !self.frames.try_flush()? {
            return Ok(false);
        }
        let messages = self.session.take_unsent();
        match self.session.dialect() {
            _ if messages.is_empty() => return Ok(true),
            Dialect::Json => self.frames.queue_texts(&messages),
            Dialect::Binary | Dialect::Compact => self.frames.queue_binary(&messages),
        }
        Ok(self.frames.try_flush()?)
    }

    pub fn poll_write(&mut self, cx: &mut Context) -> Poll<Result<(), Gone>> {
        while !self.write()? {
            ready!(self.frames.poll_writable(cx))?;
        }
        Poll::Ready(Ok(()))
    }

    /// Pings or gives up as the time demands, and says when to look again.
    pub fn keep_time(&mut self) -> Instant {
        let (now, session, timing) = (Instant::now(), &mut self.session, self.timing);
        if session.is_waiting() {
            // Nothing is being read, so the silence is ours.
            self.heard_at = now;
        }
        if now >= self.ping_at {
            self.ping_at = now + timing.heartbeat;
            (self.pinged_at, self.pings) = (Some(now), self.pings.wrapping_add(1));
            self.frames.queue_ping(&self.pings.to_be_bytes());
            session.probe();
        }
        let silent_at = self.heard_at + timing.silence;
        let login_by = session.anonymous_since().map(|since| since + timing.login);
        if login_by.is_some_and(|deadline| now >= deadline) {
            session
                .close(Code::NOT_LOGGED_IN.because(format!("there was no login within {:?}", timing.login)));
        } else if now >= silent_at {
            session.close(Code::TIMEOUT.because(format!("nothing was heard for {:?}", timing.silence)));
        }
        [login_by, Some(silent_at)]
            .into_iter()
            .flatten()
            .filter(|&time| time > now)
            .fold(self.ping_at, Instant::min)
    }

    /// Closing a socket with unread data resets it, which can destroy a `bye` that is still on its way. So it
    /// reads on until the client has finished too.
    pub async fn say_goodbye(&mut self) -> Result<(), Gone> {
        poll_fn(|cx| self.poll_write(cx)).await?;
        self.frames.close().await?;
        while let Ok(Ok(1..)) = timeout(LINGER, self.frames.discard()).await {}
        Ok(())
    }

    /// Completes the closing handshake that the client has begun.
    pub async fn answer_close(&mut self) {
        timeout(LINGER, self.frames.close()).await.ok();
    }
}

/// Why a frame could not be read, unless it is because the connection broke.
fn explain(error: &Error) -> Option<Refusal> {
    match error {
        Error::Capacity(cause) => {
            Some(Code::TOO_LARGE.because(format!("that frame is far too large: {cause}")))
        }
        Error::Protocol(ProtocolError::ResetWithoutClosingHandshake) => None,
        Error::Protocol(_) | Error::Utf8(_) => Some(Code::BAD_REQUEST.because(error.to_string())),
        _ => None,
    }
}
