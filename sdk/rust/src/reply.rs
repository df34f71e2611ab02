//! The answer to a request, for a task that awaits it or a game loop that looks each frame.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use serde::de::DeserializeOwned;
use tokio::sync::oneshot;

use crate::session::Answer;
use crate::{Client, Result, Room, Value};

/// The answer to a request that is already on its way: requests go in the order they were made, awaited or not.
///
/// Await it, or look with [`try_take`](Self::try_take). Dropping it takes nothing back, and a failure then
/// comes as an [`Event::Error`](crate::Event::Error).
pub struct Reply<T> {
    answer: oneshot::Receiver<Result<Answer>>,
    client: Client,
    read: fn(Answer, &Client) -> Result<T>,
}

impl<T> Reply<T> {
    pub(crate) fn new(
        answer: oneshot::Receiver<Result<Answer>>,
        client: Client,
        read: fn(Answer, &Client) -> Result<T>,
    ) -> Self {
        Self { answer, client, read }
    }

    /// The outcome if it has come, once. After that, the reply must not be awaited.
    pub fn try_take(&mut self) -> Option<Result<T>> {
        self.answer.try_recv().ok().map(|outcome| (self.read)(outcome?, &self.client))
    }
}

impl<T> Future for Reply<T> {
    type Output = Result<T>;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<Result<T>> {
        let outcome = ready!(Pin::new(&mut self.answer).poll(cx)).expect("a session settles every request");
        Poll::Ready(outcome.and_then(|answer| (self.read)(answer, &self.client)))
    }
}

impl<T> Drop for Reply<T> {
    fn drop(&mut self) {
        self.answer.close();
        if let Ok(Err(unheard)) = self.answer.try_recv() {
            self.client.session().report(unheard);
        }
    }
}

/// The ways to read an answer.
impl Answer {
    pub(crate) fn nothing(self, _: &Client) -> Result<()> {
        Ok(())
    }

    pub(crate) fn value(self, _: &Client) -> Result<Value> {
        Ok(if let Self::Value(value) = self { value } else { Value::Null })
    }

    pub(crate) fn parsed<T: DeserializeOwned>(self, client: &Client) -> Result<T> {
        self.value(client)?.parse()
    }

    pub(crate) fn room(self, client: &Client) -> Result<Room> {
        let Self::Seat(ticket) = self else { unreachable!("a join is answered with a seat") };
        Ok(Room::new(client.clone(), ticket))
    }
}
