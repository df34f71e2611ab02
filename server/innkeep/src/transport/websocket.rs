//! One WebSocket: frames in to the session, its outbox out, and heartbeats.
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
use super::cue::Cue;
use crate::session::Session;

/// Closing a socket with unread data resets it, which can destroy a `bye` that is still on its way.
const LINGER: Duration = Duration::from_secs(1);
/// How often a socket that has dropped a test player looks whether that is still so.
const WATCH_TIME: Duration = Duration::from_secs(2);

struct Connection {
    socket: WebSocket,
    /// Even a read that finds nothing clears the library's buffer.
    readable: Cue,
    dialect: Dialect,
    /// Taken from the outbox, and not yet handed to the socket.
    writing: VecDeque<Message>,
    needs_flush: bool,
    heard_at: Instant,
    ping_at: Instant,
    /// When the ping that is still unanswered was sent.
    pinged_at: Option<Instant>,
    /// Each ping carries its number, so that a late pong does not pass for the answer to a later one.
    pings: u32,
}

/// The connection is gone, so there is nobody to say goodbye to.
enum Gone {
    Lost,
    /// By the client's close frame.
    Closed,
}

/// `ending` ends the login too, even once the socket is gone.
pub(super) async fn drive(
    socket: WebSocket,
    mut session: Session,
    timing: Timing,
    stopping: CancellationToken,
    ending: impl Future<Output = Refusal>,
) {
    let now = Instant::now();
    let dialect = session.dialect();
    let mut connection = Connection {
        socket,
        readable: Cue::default(),
        dialect,
        writing: VecDeque::new(),
        needs_flush: false,
        heard_at: now,
        ping_at: now,
        pinged_at: None,
        pings: 0,
    };
    let mut alarm = pin!(sleep_until(now));
    let (mut stopping, mut ending) = (pin!(stopping.cancelled()), pin!(ending));

    // One cue for the three above, which seldom have news.
    let (mut seldom, mut is_expelled) = (Cue::default(), false);
    let outcome = poll_fn(|cx| {
        let mut seldom = seldom.take(cx);
        if let Some(cx) = &mut seldom {
            if stopping.as_mut().poll(cx).is_ready() {
                session.close(Code::SHUTTING_DOWN.because("the server is stopping"));
            } else if let Poll::Ready(why) = ending.as_mut().poll(cx) {
                session.expel(why);
                is_expelled = true;
            }
        }
        connection.read(cx, &mut session)?;
        while seldom.as_mut().is_some_and(|cx| alarm.as_mut().poll(cx).is_ready()) {
            alarm.as_mut().reset(connection.keep_time(&mut session, timing));
        }
        if let Poll::Ready(Err(gone)) = connection.poll_write(cx, &mut session) {
            return Poll::Ready(Err(gone));
        }
        if session.is_closed() { Poll::Ready(Ok(())) } else { Poll::Pending }
    })
    .await;

    session.end(matches!(outcome, Err(Gone::Closed)));
    match outcome {
        Ok(()) => drop(timeout(timing.silence, Box::pin(connection.say_goodbye(&mut session))).await),
        // Completes the closing handshake, if the client began one.
        Err(_) => drop(timeout(LINGER, connection.socket.close()).await),
    }
    drop(connection);
    while !is_expelled && session.has_dropped_test_player() {
        alarm.as_mut().reset(Instant::now() + WATCH_TIME);
        tokio::select! {
            biased;
            () = &mut stopping => return,
            why = &mut ending => return session.expel(why),
            () = &mut alarm => {}
        }
    }
}

impl Connection {
    /// Reads for as long as there is something to read and the session will take it.
    fn read(&mut self, cx: &mut Context, session: &mut Session) -> Result<(), Gone> {
        while session.poll_ready(cx).is_ready() {
            let Poll::Ready(message) = self.readable.poll(cx, |cx| self.socket.poll_next_unpin(cx)) else {
                break;
            };
            self.heard_at = Instant::now();
            match message.ok_or(Gone::Lost)? {
                Ok(Message::Text(text)) => session.receive_text(&text),
                Ok(Message::Binary(bytes)) => session.receive_binary(bytes),
                Ok(Message::Pong(number))
                    if let Some(sent) = self.pinged_at.take_if(|_| *number == self.pings.to_be_bytes()) =>
                {
                    session.note_round_trip(sent.elapsed());
                    session.probe_answered();
                }
                Ok(Message::Ping(_) | Message::Pong(_)) => session.receive_control(),
                Ok(Message::Close(_)) => return Err(Gone::Closed),
                Err(error) => session.receive_unreadable(explain(&error).ok_or(Gone::Lost)?),
            }
        }
        Ok(())
    }

    /// Ready once the outbox is empty and the socket has taken it all.
    fn poll_write(&mut self, cx: &mut Context, session: &mut Session) -> Poll<Result<(), Gone>> {
        loop {
            while !self.writing.is_empty() {
                ready!(self.socket.poll_ready_unpin(cx)).map_err(|_| Gone::Lost)?;
                self.writing
                    .pop_front()
                    .map(|message| self.socket.start_send_unpin(message))
                    .transpose()
                    .map_err(|_| Gone::Lost)?;
                self.needs_flush = true;
            }
            if self.needs_flush {
                ready!(self.socket.poll_flush_unpin(cx)).map_err(|_| Gone::Lost)?;
                self.needs_flush = false;
            }
            let mut events = session.take_unsent();
            self.writing = match (self.dialect, events.len()) {
                (_, 0) => {
                    self.writing = VecDeque::new();
                    return Poll::Ready(Ok(()));
                }
                (Dialect::Json, _) => {
                    events.into_iter().filter_map(|json| json.try_into().ok()).map(Message::Text).collect()
                }
                (_, 1) => [Message::Binary(events.swap_remove(0))].into(),
                _ => [Message::Binary(events.concat().into())].into(),
            };
        }
    }

    /// Pings or gives up as the time demands, and says when to look again.
    fn keep_time(&mut self, session: &mut Session, timing: Timing) -> Instant {
        let now = Instant::now();
        if session.is_waiting() {
            // Nothing is being read, so the silence is ours.
            self.heard_at = now;
        }
        if now >= self.ping_at {
            self.ping_at = now + timing.heartbeat;
            (self.pinged_at, self.pings) = (Some(now), self.pings.wrapping_add(1));
            self.writing.push_back(Message::Ping(Bytes::copy_from_slice(&self.pings.to_be_bytes())));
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

    async fn say_goodbye(&mut self, session: &mut Session) -> Result<(), Gone> {
        poll_fn(|cx| self.poll_write(cx, session)).await?;
        let close = CloseFrame { code: close_code::NORMAL, reason: "".into() };
        self.socket.send(Message::Close(Some(close))).await.map_err(|_| Gone::Lost)?;
        let answered = async {
            while let Some(Ok(message)) = self.socket.next().await {
                if matches!(message, Message::Close(_)) {
                    return;
                }
            }
            sleep(LINGER).await;
        };
        timeout(LINGER, answered).await.map_err(|_| Gone::Lost)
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
