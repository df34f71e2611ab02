//! A login to a zone, as the game holds it.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::channel::Phase;
use crate::driver::now;
use crate::fields::Fields;
use crate::session::{Answer, Effect, Session};
use crate::wire::{self, Login};
use crate::{Builder, Limits, Reply, Result, Room, Traffic, Transport, User, Value};

/// A login to a zone. Clones share it, and any thread may use one, in the runtime or not.
///
/// When the last clone, [`Room`], [`Reply`] and [`Publication`](crate::Publication) are dropped, the connection
/// closes without a logout, so the server keeps the seats for a resume.
/// [`close`](Self::close) gives them up.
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

impl Client {
    /// `url` is the game address, such as `http://127.0.0.1:8080`. It may also be `ws`, and end in `/ws`.
    pub fn builder(url: impl Into<String>, zone: impl Into<String>) -> Builder {
        Builder::new(url.into(), zone.into())
    }

    /// Who you are now.
    pub fn user(&self) -> User {
        self.session().identity.user()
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

    /// What carries the connection. While reconnecting, and once closed, it is what last did.
    pub fn transport(&self) -> Transport {
        self.session().channel.transport()
    }

    /// The usual round trip to the server, by the client's own pings.
    pub fn round_trip(&self) -> Duration {
        self.session().channel.round_trip()
    }

    /// The bytes and datagrams so far, over all links.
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

    /// Runs `cmd_NAME` in the zone's script, and gives what it returns. For no arguments, pass `()`.
    pub fn call(&self, cmd: &str, args: impl Serialize) -> Reply<Value> {
        let request =
            Value::from_serde(args).map(|args| wire::request("call", [("cmd", cmd.into()), ("args", args)]));
        self.request(request, Effect::None, Answer::value)
    }

    /// Sends private chat to a user who is online, or to a friend who will get it at their next login.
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

    /// A request whose reply changes something here.
    pub(crate) fn ask_for<T>(
        &self,
        op: &str,
        fields: Fields,
        effect: Effect,
        read: fn(Answer, &Client) -> Result<T>,
    ) -> Reply<T> {
        self.request(wire::try_request(op, fields), effect, read)
    }

    pub(crate) fn ask<T: DeserializeOwned>(&self, op: &str, fields: Fields) -> Reply<T> {
        self.ask_for(op, fields, Effect::None, Answer::parsed)
    }

    /// A request whose reply says only that it is done.
    pub(crate) fn tell(&self, op: &str, fields: Fields) -> Reply<()> {
        self.ask_for(op, fields, Effect::None, Answer::nothing)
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
