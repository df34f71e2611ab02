//! The task that gives a session its sockets and its clock.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::{Duration, Instant};

use futures_util::{SinkExt, StreamExt};
use parking_lot::Mutex;
use tokio::time::{Sleep, sleep, timeout};
use tokio_tungstenite::tungstenite::http::Uri;
use tokio_tungstenite::tungstenite::{self, Message};

use crate::Error;
use crate::channel::{Channel, Phase};
use crate::session::Session;
use crate::socket::{self, Socket};

/// How long the last requests and the close frame may take to write.
const FAREWELL_TIME: Duration = Duration::from_secs(2);

pub struct Driver {
    session: Arc<Mutex<Session>>,
    timer: Pin<Box<Sleep>>,
}

impl Driver {
    pub fn new(session: Arc<Mutex<Session>>) -> Self {
        Self { session, timer: Box::pin(sleep(Duration::ZERO)) }
    }

    pub async fn run(mut self, address: Uri) {
        while self.phase() != Phase::Ended {
            if let Some(mut socket) = self.dial(&address).await {
                poll_fn(|cx| self.poll_link(&mut socket, cx)).await;
                if self.phase() == Phase::Ended {
                    timeout(FAREWELL_TIME, self.say_farewell(&mut socket)).await.ok();
                }
            }
            poll_fn(|cx| self.poll_while(|phase| matches!(phase, Phase::Waiting(_)), cx)).await;
        }
    }

    /// A link is dropped, half made or not, as soon as the channel has given it up.
    async fn dial(&mut self, address: &Uri) -> Option<Socket> {
        // Boxed, so that a connected client does not carry the handshake's memory.
        let mut dialling = Box::pin(socket::dial(address.clone()));
        let outcome = poll_fn(|cx| match dialling.as_mut().poll(cx) {
            Poll::Ready(outcome) => Poll::Ready(Some(outcome)),
            Poll::Pending => self.poll_while(|phase| phase == Phase::Dialling, cx).map(|()| None),
        });
        let socket =
            outcome.await?.map_err(|cause| self.handle(|channel, now| channel.handle_lost(cause, now)));
        socket.inspect(|_| self.handle(Channel::handle_open)).ok()
    }

    /// Reads first, so that a link is not called silent while its messages wait. A stuck write holds up neither.
    fn poll_link(&mut self, socket: &mut Socket, cx: &mut Context) -> Poll<()> {
        while let Poll::Ready(message) = socket.poll_next_unpin(cx) {
            match message {
                Some(Ok(Message::Binary(frame))) => {
                    self.handle(|channel, now| channel.handle_frame(&frame, now))
                }
                Some(Ok(Message::Close(_))) | None => return self.lose("the connection was closed".into()),
                Some(Ok(_)) => {}
                Some(Err(cause)) => return self.lose(format!("the connection failed: {cause}")),
            }
        }
        if self.poll_while(|phase| matches!(phase, Phase::Greeting | Phase::Open), cx).is_ready() {
            return Poll::Ready(());
        }
        match self.poll_write(socket, cx) {
            Poll::Ready(Err(cause)) => self.lose(format!("the connection failed: {cause}")),
            _ => Poll::Pending,
        }
    }

    fn poll_write(&self, socket: &mut Socket, cx: &mut Context) -> Poll<tungstenite::Result<()>> {
        loop {
            ready!(socket.poll_ready_unpin(cx))?;
            let Some(frame) = self.session.lock().channel.poll_transmit() else { break };
            socket.start_send_unpin(Message::Binary(frame))?;
        }
        socket.poll_flush_unpin(cx)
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

    /// Waits for the server's close frame, since closing with data unread could reset what was just written.
    async fn say_farewell(&self, socket: &mut Socket) -> tungstenite::Result<()> {
        poll_fn(|cx| self.poll_write(socket, cx)).await?;
        socket.close(None).await?;
        while socket.next().await.transpose()?.is_some() {}
        Ok(())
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
