//! What a client tells the game, and the queue that it waits in.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::{Context, Poll};

use futures_util::Stream;
use serde::Deserialize;
use tokio::sync::mpsc;

use crate::{
    Entity, Error, Friend, Friendship, Invitation, InvitationEnd, ListChange, Member, Party, QueueChange,
    Standing, Text, User, Value, Warning,
};

const MAX_UNREAD: usize = 65_536;

/// Something that has happened. `room` is always a room's id.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// A room's view has changed, or inputs of yours have run.
    Changed(Change),
    /// From a script, or relayed by another member.
    Message(Message),
    /// In a room, or private. Your own comes too.
    Chat(Chat),
    /// You have a seat that you did not ask for: a script moved you, a queue found a match, or this client took
    /// a login over. [`Client::room`](crate::Client::room) gives the room.
    Joined {
        /// Its id.
        room: Text,
    },
    /// A seat has ended, for whatever reason. Each has exactly one of these.
    Left(Departure),
    /// A room's [`rules`](crate::View::rules) have changed.
    RulesChanged {
        /// Its id.
        room: Text,
    },
    /// Your name, role or mute has changed.
    Standing(Standing),
    /// A list that you watch has changed.
    Rooms(ListChange),
    /// You are invited to a room or a party.
    Invitation(Box<Invitation>),
    /// An invitation from you, or to you, is over.
    InvitationEnded(InvitationEnd),
    /// Your party as it is now; none if you are out of it.
    Party(Option<Party>),
    /// You have entered a queue, or come out of it.
    Queue(QueueChange),
    /// Someone has asked to be your friend, become one or ceased to be.
    Friend(Friendship),
    /// A friend has logged in or out, or set their presence.
    Presence(Friend),
    /// Go on like this, and you will be kicked.
    Warning(Warning),
    /// A request has failed whose reply nobody waits for, or a move left you with no seat.
    Error(Error),
    /// The link is lost, for this cause. Requests wait for the next.
    Reconnecting(Error),
    /// The link is back. What was missed follows.
    Resumed {
        /// If so, some messages are lost for good, as after a crash of the server. Each view and watched list
        /// is then renewed.
        missed: bool,
    },
    /// Always the last event. It has no error if the game closed or dropped the client.
    Closed(Option<Error>),
}

/// One patch to a view. [`Room::view`](crate::Room::view) has it already, and perhaps later ones.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Change {
    /// The room's id.
    pub room: Text,
    /// The room's clock, in seconds.
    pub time: f64,
    /// The number of your last input that has run, if that has changed.
    pub ack: Option<u64>,
    /// The merge patch to `vars`, `users`, `entities`, `room` and `streams`, in which null deletes a key.
    pub patch: Value,
    /// The ids of those who came into view. `patch` has their whole entries.
    pub users_joined: Vec<Text>,
    /// Those who went, as they last were.
    pub users_left: Vec<(Text, Member)>,
    /// The ids of those that came into view. `patch` has all their fields.
    pub entities_added: Vec<Text>,
    /// Those that went, as they last were.
    pub entities_removed: Vec<(Text, Entity)>,
}

/// A named message.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Message {
    /// None if it is from the zone's script, or is an operator's `announcement`.
    pub room: Option<Text>,
    /// As the sender named it.
    pub name: Text,
    /// Null if there is none.
    pub data: Value,
    /// The id of the user who relayed it. A script's messages have none.
    pub from: Option<Text>,
}

/// Something said.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct Chat {
    /// None if it is private.
    pub room: Option<Text>,
    /// If it is private, the receiver's id.
    pub to: Option<Text>,
    /// Who said it.
    pub from: User,
    /// What they said, or what the room's script made of it.
    pub text: String,
    /// When, in seconds since 1970, if that was before you came: in a room's history, or while you were offline.
    pub at: Option<u64>,
}

/// The end of a seat.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct Departure {
    /// The room's id.
    pub room: Text,
    /// Why.
    pub reason: Reason,
    /// The reason that came with a kick.
    pub message: Option<String>,
}

/// Why one is no longer in a room.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reason {
    /// By your own `leave` or `close`.
    Left,
    /// To another room.
    Moved,
    /// By a script, an operator or the room's owner.
    Kicked,
    /// The room has closed.
    Closed,
    /// You were away for too long.
    Timeout,
    /// You asked nothing of the room for its `idle_seconds`.
    Idle,
    /// The client has ended with an error.
    Disconnected,
    /// The cause is unknown, as when a crash of the server takes the room with it.
    #[serde(other)]
    Lost,
}

/// A client's events, in order. It is also a [`Stream`].
///
/// Read it, or drop it if the game wants no events: once 65,536 are unread, the client closes with `too_slow`.
#[derive(Debug)]
pub struct Events {
    receiver: mpsc::UnboundedReceiver<Event>,
    unread: Arc<AtomicUsize>,
}

impl Events {
    /// Waits for the next event, and gives `None` after [`Event::Closed`]. It is safe to cancel, as in `select!`.
    pub async fn next(&mut self) -> Option<Event> {
        futures_util::StreamExt::next(self).await
    }

    /// The next event if there is one now, for a game loop that must not wait.
    pub fn try_next(&mut self) -> Option<Event> {
        self.receiver.try_recv().ok().inspect(|_| self.note_read())
    }

    fn note_read(&self) {
        self.unread.fetch_sub(1, Ordering::Relaxed);
    }
}

impl Stream for Events {
    type Item = Event;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<Option<Event>> {
        self.receiver.poll_recv(cx).map(|event| event.inspect(|_| self.note_read()))
    }
}

/// The session's end of the queue. It takes any event, so that the last ones always fit.
pub(crate) struct Teller {
    sender: Option<mpsc::UnboundedSender<Event>>,
    unread: Arc<AtomicUsize>,
}

impl Teller {
    pub fn new() -> (Self, Events) {
        let ((sender, receiver), unread) = (mpsc::unbounded_channel(), Arc::<AtomicUsize>::default());
        (Self { sender: Some(sender), unread: unread.clone() }, Events { receiver, unread })
    }

    pub fn tell(&self, event: Event) {
        if let Some(sender) = &self.sender {
            self.unread.fetch_add(1, Ordering::Relaxed);
            sender.send(event).ok();
        }
    }

    pub fn overflow(&self) -> Option<Error> {
        let is_heard = self.sender.as_ref().is_some_and(|sender| !sender.is_closed());
        (is_heard && self.unread.load(Ordering::Relaxed) >= MAX_UNREAD).then(|| {
            Error::new("too_slow", format!("{MAX_UNREAD} events are unread; read `Events`, or drop it"))
        })
    }

    pub fn finish(&mut self, cause: Option<Error>) {
        self.tell(Event::Closed(cause));
        self.sender = None;
    }
}
