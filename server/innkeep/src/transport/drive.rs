//! A connection's task.
//!
//! One task reads and keeps time. A room writes its flush to the socket by itself, and leaves to the task only
//! what the socket will not take at once. Neither way waits for the other: a client that is slow to read can
//! still be heard, and one that is gone is noticed while a write is stuck.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use innkeep_core::refusal::{Code, Refusal};
use parking_lot::Mutex;
use tokio::time::{Instant, sleep_until, timeout};
use tokio_util::sync::CancellationToken;

use super::Timing;
use super::connection::{Connection, Gone};
use super::cue::Cue;
use crate::session::{Outlet, Session};

/// How often a socket that has dropped a test player looks whether that is still so.
const WATCH_TIME: Duration = Duration::from_secs(2);

/// Holds the connection for as long as it is open.
struct Shared(Mutex<Option<Connection>>);

impl Outlet for Shared {
    fn try_write(&self) -> bool {
        // If it is stuck, the task is woken, and so puts its own waker back.
        let (mut connection, cx) = (self.0.try_lock(), &mut Context::from_waker(Waker::noop()));
        let written = connection.as_deref_mut().and_then(|open| Some(open.as_mut()?.poll_write(cx)));
        matches!(written, Some(Poll::Ready(Ok(()))))
    }
}

/// `ending` ends the login too, even once the socket is gone.
pub(super) fn drive(
    connection: Connection,
    timing: Timing,
    stopping: CancellationToken,
    ending: impl Future<Output = Refusal>,
) -> impl Future<Output = ()> {
    // Made outside of the future, which would keep room for its parts.
    let shared = Arc::new_cyclic(|shared| {
        connection.session.set_outlet(std::sync::Weak::<Shared>::clone(shared));
        Shared(Mutex::new(Some(connection)))
    });
    async move {
        let mut alarm = pin!(sleep_until(Instant::now()));
        let (mut stopping, mut ending) = (pin!(stopping.cancelled()), pin!(ending));

        // One cue for the three above, which seldom have news.
        let (mut seldom, mut is_expelled) = (Cue::default(), false);
        let (connection, outcome) = poll_fn(|cx| {
            let mut open = shared.0.lock();
            let Some(connection) = open.as_mut() else { unreachable!("only this task takes it") };
            let mut seldom = seldom.take(cx);
            if let Some(cx) = &mut seldom {
                if stopping.as_mut().poll(cx).is_ready() {
                    connection.session.close(Code::SHUTTING_DOWN.because("the server is stopping"));
                } else if let Poll::Ready(why) = ending.as_mut().poll(cx) {
                    connection.session.expel(why);
                    is_expelled = true;
                }
            }
            let outcome = connection.read(cx).and_then(|()| {
                while seldom.as_mut().is_some_and(|cx| alarm.as_mut().poll(cx).is_ready()) {
                    alarm.as_mut().reset(connection.keep_time());
                }
                let _ = connection.poll_write(cx)?;
                let _ = connection.poll_write_media(cx)?;
                Ok(())
            });
            let is_over = outcome.is_err() || connection.session.is_closed();
            open.take_if(|_| is_over).map_or(Poll::Pending, |over| Poll::Ready((Box::new(over), outcome)))
        })
        .await;

        let session = Box::pin(end(connection, outcome, timing)).await;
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
}

async fn end(mut connection: Box<Connection>, outcome: Result<(), Gone>, timing: Timing) -> Box<Session> {
    connection.session.end(matches!(outcome, Err(Gone::Closed)));
    match outcome {
        Ok(()) => drop(timeout(timing.silence, connection.say_goodbye()).await),
        Err(Gone::Closed) => connection.answer_close().await,
        Err(Gone::Lost) => {}
    }
    connection.session.into()
}
