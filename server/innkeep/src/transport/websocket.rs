//! One WebSocket: frames in to the session, the peer's outbox out, and heartbeats.
//!
//! One task reads and writes, and neither waits for the other: a client that is slow to read can
//! still be heard, and one that is gone is noticed while a write is stuck.

use std::collections::VecDeque;
use std::error::Error;
use std::future::poll_fn;
use std::pin::pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use axum::extract::ws::{CloseFrame, Message, WebSocket, close_code};
use bytes::Bytes;
use futures_util::{SinkExt, StreamExt};
use innkeep_core::protocol::Dialect;
use innkeep_core::refusal::{Code, Refusal};
use tokio::time::{Instant, sleep, sleep_until, timeout};
use tokio_util::sync::CancellationToken;

use super::Timing;
use crate::session::Session;

/// Closing a socket with unread data resets it, which can destroy a `bye` that is still on its way.
const LINGER: Duration = Duration::from_secs(1);

struct Link {
    socket: WebSocket,
    dialect: Dialect,
    /// Taken from the outbox, and not yet handed to the socket.
    writing: VecDeque<Message>,
    needs_flush: bool,
    heard_at: Instant,
    ping_at: Instant,
    /// When the ping that is still unanswered was sent.
    pinged_at: Option<Instant>,
}

/// The connection is gone, so there is nobody to say goodbye to.
struct Lost;

pub(super) async fn drive(
    socket: WebSocket,
    mut session: Session,
    timing: Timing,
    stopping: CancellationToken,
    ending: impl Future<Output = Refusal>,
) {
    let now = Instant::now();
    let dialect = session.peer().dialect;
    let mut link = Link {
        socket,
        dialect,
        writing: VecDeque::new(),
        needs_flush: false,
        heard_at: now,
        ping_at: now,
        pinged_at: None,
    };
    let mut alarm = pin!(sleep_until(now));
    let (mut stopping, mut ending) = (pin!(stopping.cancelled()), pin!(ending));

    let outcome = poll_fn(|cx| {
        if stopping.as_mut().poll(cx).is_ready() {
            session.peer().close(Code::SHUTTING_DOWN.because("the server is stopping"));
        } else if let Poll::Ready(why) = ending.as_mut().poll(cx) {
            session.peer().close(why);
        }
        link.read(cx, &mut session)?;
        while alarm.as_mut().poll(cx).is_ready() {
            alarm.as_mut().reset(link.keep_time(&session, timing));
        }
        if let Poll::Ready(Err(lost)) = link.poll_write(cx, &session) {
            return Poll::Ready(Err(lost));
        }
        if session.peer().is_closed() { Poll::Ready(Ok(())) } else { Poll::Pending }
    })
    .await;

    session.end();
    match outcome {
        Ok(()) => drop(timeout(timing.silence, Box::pin(link.say_goodbye(&session))).await),
        // Completes the closing handshake, if the client began one.
        Err(Lost) => drop(timeout(LINGER, link.socket.close()).await),
    }
}

impl Link {
    /// Reads for as long as there is something to read and the session will take it.
    fn read(&mut self, cx: &mut Context, session: &mut Session) -> Result<(), Lost> {
        while session.poll_ready(cx).is_ready() {
            let Poll::Ready(message) = self.socket.poll_next_unpin(cx) else { break };
            self.heard_at = Instant::now();
            match message.ok_or(Lost)? {
                Ok(Message::Text(text)) => session.receive_text(&text),
                Ok(Message::Binary(bytes)) => session.receive_binary(bytes),
                Ok(Message::Pong(_)) if let Some(sent) = self.pinged_at.take() => {
                    session.note_round_trip(sent.elapsed())
                }
                Ok(Message::Ping(_) | Message::Pong(_)) => session.receive_control(),
                Ok(Message::Close(_)) => return Err(Lost),
                Err(error) => session.peer().close(explain(&error).ok_or(Lost)?),
            }
        }
        Ok(())
    }

    /// Ready once the outbox is empty and the socket has taken it all.
    fn poll_write(&mut self, cx: &mut Context, session: &Session) -> Poll<Result<(), Lost>> {
        loop {
            while !self.writing.is_empty() {
                ready!(self.socket.poll_ready_unpin(cx)).map_err(|_| Lost)?;
                self.writing
                    .pop_front()
                    .map(|message| self.socket.start_send_unpin(message))
                    .transpose()
                    .map_err(|_| Lost)?;
                self.needs_flush = true;
            }
            if self.needs_flush {
                ready!(self.socket.poll_flush_unpin(cx)).map_err(|_| Lost)?;
                self.needs_flush = false;
            }
            let mut events = session.peer().take_unsent();
            self.writing = match (self.dialect, events.len()) {
                (_, 0) => {
                    self.writing = VecDeque::new();
                    return Poll::Ready(Ok(()));
                }
                (Dialect::Json, _) => {
                    events.into_iter().filter_map(|json| json.try_into().ok()).map(Message::Text).collect()
                }
                (Dialect::Binary, 1) => [Message::Binary(events.swap_remove(0))].into(),
                (Dialect::Binary, _) => [Message::Binary(events.concat().into())].into(),
            };
        }
    }

    /// Pings or gives up as the time demands, and says when to look again.
    fn keep_time(&mut self, session: &Session, timing: Timing) -> Instant {
        let now = Instant::now();
        if session.is_waiting() {
            // Nothing is being read, so the silence is ours.
            self.heard_at = now;
        }
        if now >= self.ping_at {
            self.ping_at = now + timing.heartbeat;
            self.pinged_at = Some(now);
            self.writing.push_back(Message::Ping(Bytes::new()));
        }
        let silent_at = self.heard_at + timing.silence;
        let login_by = session.anonymous_since().map(|since| since + timing.login);
        if login_by.is_some_and(|deadline| now >= deadline) {
            session
                .peer()
                .close(Code::NOT_LOGGED_IN.because(format!("there was no login within {:?}", timing.login)));
        } else if now >= silent_at {
            session
                .peer()
                .close(Code::TIMEOUT.because(format!("nothing was heard for {:?}", timing.silence)));
        }
        [login_by, Some(silent_at)]
            .into_iter()
            .flatten()
            .filter(|&time| time > now)
            .fold(self.ping_at, Instant::min)
    }

    async fn say_goodbye(&mut self, session: &Session) -> Result<(), Lost> {
        poll_fn(|cx| self.poll_write(cx, session)).await?;
        let close = CloseFrame { code: close_code::NORMAL, reason: "".into() };
        self.socket.send(Message::Close(Some(close))).await.map_err(|_| Lost)?;
        let answered = async {
            while let Some(Ok(message)) = self.socket.next().await {
                if matches!(message, Message::Close(_)) {
                    return;
                }
            }
            sleep(LINGER).await;
        };
        timeout(LINGER, answered).await.map_err(|_| Lost)
    }
}

/// Why a frame could not be read, unless it is because the connection broke.
fn explain(error: &axum::Error) -> Option<Refusal> {
    use tungstenite::error::{Error, ProtocolError};
    match error.source()?.downcast_ref()? {
        Error::Capacity(cause) => {
            Some(Code::TOO_LARGE.because(format!("that frame is far too large: {cause}")))
        }
        Error::Protocol(ProtocolError::ResetWithoutClosingHandshake) => None,
        cause @ (Error::Protocol(_) | Error::Utf8(_)) => Some(Code::BAD_REQUEST.because(cause.to_string())),
        _ => None,
    }
}
