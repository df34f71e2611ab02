//! A login to a zone, as the game holds it.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use serde::{Deserialize, Serialize};

use crate::channel::Phase;
use crate::driver::now;
use crate::session::{Answer, Effect, Session};
use crate::wire::{self, Login};
use crate::{Builder, Limits, Reply, Result, Room, Text, Traffic, User, Value};

/// A login to a zone. Clones share it, and any thread may use one, in the runtime or not.
///
/// When the last clone, [`Room`] and [`Reply`] are dropped, the connection closes without a logout, so the
/// server keeps the seats for a resume. [`close`](Self::close) gives them up.
#[derive(Clone)]
pub struct Client(Arc<Holder>);

struct Holder(Arc<Mutex<Session>>);

impl Drop for Holder {
    fn drop(&mut self) {
        self.0.lock().end(None);
    }
}

/// How a client's connection stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// Requests go out at once.
    Connected,
    /// Requests wait for a new link.
    Reconnecting,
    /// For good.
    Closed,
}

/// Which room to join.
#[derive(Clone, Copy, Debug)]
pub enum Target<'a> {
    /// The room with this name or id.
    Room(&'a str),
    /// A room of this type that has a free seat, or else a new one.
    Type(&'a str),
    /// A new room of this type.
    New(&'a str),
}

/// Which rooms to list. The default is the oldest 1,000.
#[derive(Clone, Copy, Debug, Default)]
pub struct RoomFilter<'a> {
    /// Only those of this group.
    pub group: Option<&'a str>,
    /// Only those of this type.
    pub room_type: Option<&'a str>,
    /// The id of the last room on the page before.
    pub after: Option<&'a str>,
    /// From 1 to 1,000.
    pub limit: Option<u32>,
}

/// A room in a list of them.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct RoomListing {
    /// To join it by.
    pub id: Text,
    /// Its name.
    pub name: Text,
    /// A room that is always there has none.
    #[serde(rename = "type")]
    pub room_type: Option<Text>,
    /// As the zone file gives it.
    pub group: Option<Text>,
    /// How many seats are taken.
    pub users: u32,
    /// How many there are.
    pub max_users: u32,
    /// Whether its script takes nobody new just now.
    #[serde(default)]
    pub locked: bool,
}

impl Client {
    /// `url` is the game address, such as `http://127.0.0.1:8080`. It may also be `ws`, and end in `/ws`.
    pub fn builder(url: impl Into<String>, zone: impl Into<String>) -> Builder {
        Builder::new(url.into(), zone.into())
    }

    /// Who you are.
    pub fn user(&self) -> User {
        self.with_login(|login| login.user.clone())
    }

    /// As of the login.
    pub fn limits(&self) -> Limits {
        self.with_login(|login| login.limits)
    }

    /// Lets a later client [take this login over](Builder::resume_token). Whoever has it can play as you.
    pub fn resume_token(&self) -> String {
        self.with_login(|login| login.resume.clone())
    }

    /// How the connection stands now. Events tell of each change.
    pub fn state(&self) -> State {
        match self.session().channel.phase() {
            Phase::Open => State::Connected,
            Phase::Waiting(_) | Phase::Dialling | Phase::Greeting => State::Reconnecting,
            Phase::Ended => State::Closed,
        }
    }

    /// The usual round trip to the server, by the client's own pings.
    pub fn round_trip(&self) -> Duration {
        self.session().channel.round_trip()
    }

    /// The bytes so far, over all links.
    pub fn traffic(&self) -> Traffic {
        self.session().channel.traffic()
    }

    /// The rooms that you are in. Straight after `connect`, those of a login that it took over.
    pub fn rooms(&self) -> Vec<Room> {
        self.session().seats().values().map(|seat| Room::new(self.clone(), seat.ticket())).collect()
    }

    /// The room with this id, if you are in it.
    pub fn room(&self, id: &str) -> Option<Room> {
        self.session().seats().get(id).map(|seat| Room::new(self.clone(), seat.ticket()))
    }

    /// Joins a room by its name or id.
    pub fn join(&self, room: &str) -> Reply<Room> {
        self.join_with(Target::Room(room), ())
    }

    /// Joins a room of this type that has a free seat, or else a new one.
    pub fn join_type(&self, room_type: &str) -> Reply<Room> {
        self.join_with(Target::Type(room_type), ())
    }

    /// Joins a new room of this type.
    pub fn create(&self, room_type: &str) -> Reply<Room> {
        self.join_with(Target::New(room_type), ())
    }

    /// Joins with `options` for the script's `on_join`, and for `on_create` if this makes a room.
    pub fn join_with(&self, target: Target, options: impl Serialize) -> Reply<Room> {
        let (key, name, create) = match target {
            Target::Room(name) => ("room", name, None),
            Target::Type(name) => ("type", name, None),
            Target::New(name) => ("type", name, Some(true)),
        };
        let request = Value::from_serde(options).map(|options| {
            wire::request("join", [(key, name.into()), ("create", create.into()), ("options", options)])
        });
        self.request(request, Effect::Join, Answer::room)
    }

    /// Lists the zone's rooms, oldest first.
    pub fn list_rooms(&self, filter: RoomFilter) -> Reply<Vec<RoomListing>> {
        let fields = [
            ("group", filter.group.into()),
            ("type", filter.room_type.into()),
            ("after", filter.after.into()),
            ("limit", filter.limit.map(f64::from).into()),
        ];
        self.request(Ok(wire::request("rooms", fields)), Effect::None, |answer, client| {
            answer.value(client)?.parse()
        })
    }

    /// Runs `cmd_NAME` in the zone's script, and gives what it returns. For no arguments, pass `()`.
    pub fn call(&self, cmd: &str, args: impl Serialize) -> Reply<Value> {
        let request =
            Value::from_serde(args).map(|args| wire::request("call", [("cmd", cmd.into()), ("args", args)]));
        self.request(request, Effect::None, Answer::value)
    }

    /// Sends private chat to a user of this zone.
    pub fn chat(&self, user_id: &str, text: &str) -> Reply<()> {
        let request = wire::request("chat", [("to", user_id.into()), ("text", text.into())]);
        self.request(Ok(request), Effect::None, Answer::nothing)
    }

    /// Measures one round trip.
    pub async fn ping(&self) -> Result<Duration> {
        let start = now();
        self.request(Ok(wire::request("ping", [])), Effect::None, Answer::nothing).await?;
        Ok(now() - start)
    }

    /// Logs out, and then closes the connection. While reconnecting, it only stops that.
    pub async fn close(&self) {
        self.request(Ok(wire::request("logout", [])), Effect::Logout, Answer::nothing).await.ok();
    }

    pub(crate) fn new(session: Arc<Mutex<Session>>) -> Self {
        Self(Arc::new(Holder(session)))
    }

    pub(crate) fn session(&self) -> MutexGuard<'_, Session> {
        self.0.0.lock()
    }

    pub(crate) fn request<T>(
        &self,
        request: Result<Value>,
        effect: Effect,
        read: fn(Answer, &Client) -> Result<T>,
    ) -> Reply<T> {
        let answer = self.session().request(request, effect, now());
        Reply::new(answer, self.clone(), read)
    }

    fn with_login<T>(&self, read: fn(&Login) -> T) -> T {
        read(self.session().channel.login().expect("a client is handed over after its login"))
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Client").field("user", &self.user()).field("state", &self.state()).finish()
    }
}
