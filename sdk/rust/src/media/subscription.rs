//! Receiving a stream.

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use futures_util::Stream;
use parking_lot::Mutex;

use super::inbox::Inbox;
use super::roster::Part;
use crate::session::Answer;
use crate::{Client, MediaFrame, Reply, Result, Room, Text, Value};

/// The frames of one stream, from all its publishers. It lasts through resumes, and is also a [`Stream`].
///
/// Up to 1 MiB of them wait to be read. Past that the oldest are dropped, and with each, its publisher's frames up
/// to their next key frame. Dropping this does not unsubscribe.
pub struct Subscription {
    stream: Text,
    inbox: Arc<Mutex<Inbox>>,
}

impl Room {
    /// Asks for a stream from everyone who publishes it, now or later. It takes the place of an earlier
    /// [`Subscription`] to that stream, which ends.
    pub fn subscribe(&self, stream: &str) -> Reply<Subscription> {
        self.ask_to_subscribe(stream, Value::Null)
    }

    /// The same, only from these users: up to 1,000.
    pub fn subscribe_to(
        &self,
        stream: &str,
        user_ids: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Reply<Subscription> {
        self.ask_to_subscribe(
            stream,
            Value::List(user_ids.into_iter().map(|id| id.as_ref().into()).collect()),
        )
    }

    /// Ends a subscription.
    pub fn unsubscribe(&self, stream: &str) -> Reply<()> {
        self.end_media(Part::Subscriber, stream);
        self.ask("unsubscribe", [("stream", Ok(stream.into()))])
    }

    fn ask_to_subscribe(&self, stream: &str, users: Value) -> Reply<Subscription> {
        let request = self.request("subscribe", [("stream", Ok(stream.into())), ("users", Ok(users))]);
        self.ask_for_media(Part::Subscriber, stream, request, Subscription::of)
    }
}

impl Subscription {
    /// The stream's name.
    pub fn stream(&self) -> &str {
        &self.stream
    }

    /// Waits for the next frame, and gives `None` once the subscription or the seat has ended. It is safe to cancel.
    pub async fn next(&mut self) -> Option<MediaFrame> {
        futures_util::StreamExt::next(self).await
    }

    /// The next frame if there is one now, for a game loop that must not wait.
    pub fn try_next(&mut self) -> Option<MediaFrame> {
        self.inbox.lock().take()
    }

    /// One that has ended by the time that its reply is read has no frames.
    fn of(answer: Answer, client: &Client) -> Result<Self> {
        let Answer::Media(ticket, claim) = answer else {
            unreachable!("a subscribe is answered with a claim")
        };
        let inbox =
            client.session().seat(&ticket).ok().and_then(|seat| seat.media.entry(&claim)?.hand_over());
        let inbox = inbox.unwrap_or_else(|| Arc::new(Mutex::new(Inbox::closed())));
        Ok(Self { stream: claim.stream, inbox })
    }
}

impl Stream for Subscription {
    type Item = MediaFrame;

    fn poll_next(self: Pin<&mut Self>, cx: &mut Context) -> Poll<Option<MediaFrame>> {
        self.inbox.lock().poll_take(cx)
    }
}

impl fmt::Debug for Subscription {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Subscription").field("stream", &self.stream()).finish()
    }
}
