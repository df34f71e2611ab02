//! One connection: frames in to the session, its outbox and its media out, and heartbeats.

use std::future::poll_fn;
use std::io;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::Bytes;
use innkeep_core::protocol::{Dialect, Side};
use innkeep_core::refusal::Code;
use tokio::time::{Instant, timeout};

use super::Timing;
use super::addresses::Ticket;
use super::frames::{Frames, Received};
use super::webtransport::Lanes;
use crate::session::Session;

/// How long a client may be silent before the socket is closed under it, once all has been said.
const LINGER: Duration = Duration::from_secs(3);

/// What a transport has of a connection by the time that its dialect is known.
pub(super) struct Carrier {
    pub frames: Frames,
    /// The first frame of a client that sent no hello. Such a client knows no heartbeats either.
    pub first: Option<Box<Received>>,
    pub lanes: Option<Box<Lanes>>,
}

pub(super) struct Connection {
    carrier: Carrier,
    pub session: Session,
    timing: Timing,
    has_heartbeat: bool,
    heard_at: Instant,
    ping_at: Instant,
    /// When the ping that is still unanswered was sent.
    pinged_at: Option<Instant>,
    /// Each ping carries its number, so that a late pong does not pass for the answer to a later one.
    pings: u32,
    /// The client's latest mark, until it is answered.
    mark: Option<u64>,
    _ticket: Option<Ticket>,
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

impl Carrier {
    pub fn of(frames: Frames) -> Self {
        Self { frames, first: None, lanes: None }
    }

    /// Reads a plain stream's first frame, and answers it if it is a hello.
    pub async fn greet(mut frames: Frames) -> (Self, Dialect) {
        let first = poll_fn(|cx| frames.poll_read(cx)).await;
        if let Received::Bytes(bytes) = &first
            && let Some(Side::Hello(dialect)) = Side::read(bytes)
        {
            frames.queue_binary(&[Side::hello(dialect)]);
            return (Self::of(frames), dialect);
        }
        (Self { first: Some(first.into()), ..Self::of(frames) }, Dialect::Json)
    }
}

impl Connection {
    pub fn new(carrier: Carrier, session: Session, timing: Timing, ticket: Option<Ticket>) -> Self {
        let (now, has_heartbeat) = (Instant::now(), carrier.first.is_none());
        carrier
            .lanes
            .iter()
            .filter_map(|lanes| lanes.outlet())
            .for_each(|outlet| session.set_datagrams(outlet));
        let (heard_at, ping_at, pinged_at, pings, mark) = (now, now, None, 0, None);
        Self {
            carrier,
            session,
            timing,
            has_heartbeat,
            heard_at,
            ping_at,
            pinged_at,
            pings,
            mark,
            _ticket: ticket,
        }
    }

    /// Reads for as long as there is something to read and the session will take it.
    pub fn read(&mut self, cx: &mut Context) -> Result<(), Gone> {
        while self.session.poll_ready(cx).is_ready() {
            let first = self.carrier.first.take().map(|first| Poll::Ready(*first));
            let Poll::Ready(received) = first.unwrap_or_else(|| self.carrier.frames.poll_read(cx)) else {
                break;
            };
            self.heard_at = Instant::now();
            self.take(received)?;
        }
        while let Some(Poll::Ready(received)) =
            self.carrier.lanes.as_mut().map(|it| it.poll(&mut self.session, cx))
        {
            match received {
                Received::Bytes(bytes) => self.take_side(Side::read(&bytes).ok_or(Gone::Lost)?)?,
                _ => return Err(Gone::Lost),
            }
        }
        Ok(())
    }

    fn take(&mut self, received: Received) -> Result<(), Gone> {
        if let Received::Binary(bytes) | Received::Bytes(bytes) = &received
            && let Some(side) = Side::read(bytes)
        {
            return self.take_side(side);
        }
        match received {
            Received::Bytes(bytes) if self.session.dialect() == Dialect::Json => self.take_json(&bytes),
            Received::Binary(bytes) | Received::Bytes(bytes) => self.session.receive_binary(bytes),
            Received::Text(text) => self.session.receive_text(&text),
            Received::Pong(number) => self.take_pong(number),
            Received::Control => self.session.receive_control(),
            Received::Unreadable(why) => self.session.receive_unreadable(why),
            Received::Close => return Err(Gone::Closed),
            Received::Lost => return Err(Gone::Lost),
        }
        Ok(())
    }

    fn take_json(&mut self, bytes: &Bytes) {
        match str::from_utf8(bytes) {
            Ok(text) => self.session.receive_text(text),
            Err(error) => self.session.receive_unreadable(
                Code::BAD_REQUEST
                    .because(format!("a frame is JSON unless a hello has chosen otherwise: {error}")),
            ),
        }
    }

    fn take_side(&mut self, side: Side) -> Result<(), Gone> {
        match side {
            Side::Media(frame) => self.session.receive_media(&frame),
            Side::Marked(mark) => self.session.receive_marked(mark),
            Side::Mark(mark) => {
                self.session.receive_control();
                self.mark = Some(mark);
            }
            Side::Pong(number) => self.take_pong(number),
            Side::Close => return Err(Gone::Closed),
            Side::Hello(_) | Side::Unknown => self.session.receive_control(),
        }
        Ok(())
    }

    fn take_pong(&mut self, number: u64) {
        let Some(sent) = self.pinged_at.take_if(|_| number == u64::from(self.pings)) else {
            return self.session.receive_control();
        };
        self.session.note_round_trip(sent.elapsed());
        self.session.probe_answered();
    }

    /// Ready once the socket has taken all that was in the outbox. That is left alone while a write is stuck, so
    /// that rooms see the client lag.
    pub fn poll_write(&mut self, cx: &mut Context) -> Poll<Result<(), Gone>> {
        let frames = &mut self.carrier.frames;
        ready!(frames.socket.poll_flush(cx))?;
        let messages = self.session.take_unsent();
        match self.session.dialect() {
            _ if messages.is_empty() => return Poll::Ready(Ok(())),
            Dialect::Json => frames.queue_texts(&messages),
            Dialect::Binary | Dialect::Compact => frames.queue_binary(&messages),
        }
        frames.socket.poll_flush(cx).map_err(Gone::from)
    }

    /// For after [`Self::poll_write`]. A stuck write leaves media where it can still be dropped.
    pub fn poll_write_media(&mut self, cx: &mut Context) -> Poll<Result<(), Gone>> {
        let frames = self.carrier.lanes.as_mut().map_or(&mut self.carrier.frames, |lanes| &mut lanes.media);
        ready!(frames.socket.poll_flush(cx))?;
        frames.queue_sides(self.mark.take().map(Side::marked).as_slice());
        frames.queue_sides(&self.session.take_media());
        frames.socket.poll_flush(cx).map_err(Gone::from)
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
            if self.has_heartbeat {
                (self.pinged_at, self.pings) = (Some(now), self.pings.wrapping_add(1));
                self.carrier.frames.queue_ping(self.pings);
                session.probe();
            }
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
        self.carrier.frames.close().await?;
        while let Ok(Ok(1..)) = timeout(LINGER, self.carrier.frames.socket.discard()).await {}
        Ok(())
    }

    /// Completes the closing handshake that the client has begun.
    pub async fn answer_close(&mut self) {
        timeout(LINGER, self.carrier.frames.close()).await.ok();
    }
}
