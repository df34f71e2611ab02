//! The task that gives a session its links and its clock.

use std::future::poll_fn;
use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::{Duration, Instant};

use bytes::Bytes;
use futures_util::{SinkExt, StreamExt};
use parking_lot::Mutex;
use tokio::time::{Sleep, sleep, timeout};

use crate::Error;
use crate::channel::{Channel, Phase, Way};
use crate::session::Session;
use crate::transport::{Dialler, Frames, Link};

/// How long the last requests and the farewell may take to write.
const FAREWELL_TIME: Duration = Duration::from_secs(2);

pub struct Driver {
    session: Arc<Mutex<Session>>,
    timer: Pin<Box<Sleep>>,
}

impl Driver {
    pub fn new(session: Arc<Mutex<Session>>) -> Self {
        Self { session, timer: Box::pin(sleep(Duration::ZERO)) }
    }

    pub async fn run(mut self, mut dialler: Dialler) {
        while self.phase() != Phase::Ended {
            if let Some(mut link) = self.dial(&mut dialler).await {
                poll_fn(|cx| self.poll_link(&mut link, cx)).await;
                if self.phase() == Phase::Ended {
                    timeout(FAREWELL_TIME, self.say_farewell(&mut link)).await.ok();
                } else {
                    dialler.note_end(link.transport, self.session.lock().channel.was_dismissed());
                }
            }
            poll_fn(|cx| self.poll_while(|phase| matches!(phase, Phase::Waiting(_)), cx)).await;
        }
    }

    /// A link is dropped, half made or not, as soon as the channel has given it up.
    async fn dial(&mut self, dialler: &mut Dialler) -> Option<Link> {
        // Boxed, so that a connected client does not carry the handshake's memory.
        let mut dialling = Box::pin(dialler.dial());
        let outcome = poll_fn(|cx| match dialling.as_mut().poll(cx) {
            Poll::Ready(outcome) => Poll::Ready(Some(outcome)),
            Poll::Pending => self.poll_while(|phase| phase == Phase::Dialling, cx).map(|()| None),
        });
        let link =
            outcome.await?.map_err(|cause| self.handle(|channel, now| channel.handle_lost(cause, now)));
        let link = link.ok()?;
        let datagram_bytes = link.datagrams.as_ref().map_or(0, |datagrams| datagrams.max_bytes);
        self.handle(|channel, now| channel.handle_open(link.transport, datagram_bytes, now));
        Some(link)
    }

    /// Reads first, so that a link is not called silent while its messages wait. A stuck write holds up neither.
    fn poll_link(&mut self, link: &mut Link, cx: &mut Context) -> Poll<()> {
        // Before the stream, whose later messages would make them too old.
        while let Some(datagrams) = &mut link.datagrams
            && let Poll::Ready(Some(datagram)) = datagrams.incoming.poll_next_unpin(cx)
        {
            self.handle(|channel, _| channel.handle_datagram(&datagram));
        }
        while let Poll::Ready(frame) = link.stream.poll_next_unpin(cx) {
            match frame {
                Some(Ok(frame)) => self.handle(|channel, now| channel.handle_frame(&frame, now)),
                Some(Err(cause)) => return self.lose(format!("the connection failed: {cause}")),
                None => return self.lose("the connection was closed".into()),
            }
        }
        while let Some(Poll::Ready(frame)) = link.media.as_mut().map(|media| media.poll_next_unpin(cx)) {
            match frame {
                Some(Ok(frame)) => {
                    self.handle(|channel, now| _ = channel.handle_side_frame(&frame, Way::Media, now))
                }
                // The main stream says how the link ends, perhaps with a `bye`.
                Some(Err(_)) | None => link.media = None,
            }
        }
        if self.poll_while(|phase| matches!(phase, Phase::Greeting | Phase::Open), cx).is_ready() {
            return Poll::Ready(());
        }
        match self.poll_write(link, cx) {
            Poll::Ready(Err(cause)) => self.lose(format!("the connection failed: {cause}")),
            _ => Poll::Pending,
        }
    }

    /// Media goes one frame at a time, and only when all else is written.
    fn poll_write(&self, link: &mut Link, cx: &mut Context) -> Poll<io::Result<()>> {
        while let Some(datagrams) = &link.datagrams
            && let Some(datagram) = self.next(Channel::poll_datagram)
        {
            (datagrams.send)(datagram);
        }
        let written = self.poll_requests(&mut link.stream, cx)?;
        match &mut link.media {
            Some(media) => _ = self.poll_media(media, cx),
            None if written.is_ready() => return self.poll_media(&mut link.stream, cx),
            None => {}
        }
        written.map(Ok)
    }

    fn poll_requests(&self, stream: &mut Frames, cx: &mut Context) -> Poll<io::Result<()>> {
        loop {
            ready!(stream.poll_ready_unpin(cx))?;
            let Some(frame) = self.next(Channel::poll_transmit) else { break };
            stream.start_send_unpin(frame)?;
        }
        stream.poll_flush_unpin(cx)
    }

    fn poll_media(&self, stream: &mut Frames, cx: &mut Context) -> Poll<io::Result<()>> {
        loop {
            ready!(stream.poll_flush_unpin(cx))?;
            ready!(stream.poll_ready_unpin(cx))?;
            let Some(frame) = self.next(Channel::poll_media) else { return Poll::Ready(Ok(())) };
            stream.start_send_unpin(frame)?;
        }
    }

    /// Runs the channel's timer until it leaves these phases. A handle on the session wakes this too.
    fn poll_while(&mut self, goes_on: fn(Phase) -> bool, cx: &mut Context) -> Poll<()> {
        let mut session = self.session.lock();
        session.driver.clone_from(cx.waker());
        while goes_on(session.channel.phase()) {
            let deadline = session.channel.poll_timeout().into();
            if self.timer.deadline() != deadline {
                self.timer.as_mut().reset(deadline);
            }
            ready!(self.timer.as_mut().poll(cx));
            session.handle(|channel| channel.handle_timeout(now()));
        }
        Poll::Ready(())
    }

    async fn say_farewell(&self, link: &mut Link) -> io::Result<()> {
        poll_fn(|cx| self.poll_write(link, cx)).await?;
        link.close().await
    }

    fn next(&self, poll: fn(&mut Channel) -> Option<Bytes>) -> Option<Bytes> {
        poll(&mut self.session.lock().channel)
    }

    fn lose(&self, cause: String) -> Poll<()> {
        self.handle(|channel, now| channel.handle_lost(Error::new(Error::DISCONNECTED, cause), now));
        Poll::Ready(())
    }

    fn handle(&self, input: impl FnOnce(&mut Channel, Instant)) {
        self.session.lock().handle(|channel| input(channel, now()));
    }

    fn phase(&self) -> Phase {
        self.session.lock().channel.phase()
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        self.session.lock().end(Some(Error::new(Error::DISCONNECTED, "the client's runtime has stopped")));
    }
}

/// By Tokio's clock, which a test may have paused.
pub fn now() -> Instant {
    tokio::time::Instant::now().into_std()
}
