//! A seat in a room, as the game holds it.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::Serialize;

use crate::channel::Kind;
use crate::driver::now;
use crate::media::roster::Part;
use crate::seat::Ticket;
use crate::session::{Answer, Effect};
use crate::{Chat, Client, Error, Reply, Result, Value, View, wire};

/// One seat in a room. Clones share it, and it lasts through resumes. Dropping it does not leave the room.
///
/// Once the seat has ended, its last view can still be read, and its requests fail with `denied`.
#[derive(Clone)]
pub struct Room {
    client: Client,
    ticket: Ticket,
}

impl Room {
    /// What events name it by.
    pub fn id(&self) -> &str {
        &self.ticket.room
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.ticket.name
    }

    /// Whether the seat is still yours, as far as this client knows.
    pub fn is_seated(&self) -> bool {
        self.client.session().seat(&self.ticket).is_ok()
    }

    /// The view as it is now. It holds no lock and never changes, so take a new one for each frame.
    ///
    /// Taking one copies nothing. If a patch comes while you hold it, the client copies the view once.
    pub fn view(&self) -> Arc<View> {
        self.ticket.view.borrow().clone()
    }

    /// The room's last lines of chat from before you came, oldest first, if it has a `chat_history`.
    ///
    /// After a resume that missed something, they are the last lines from before that.
    pub fn history(&self) -> Vec<Chat> {
        self.ticket.history.lock().clone()
    }

    /// Waits until the view is as wanted, and gives it. It fails if the seat ends first.
    ///
    /// A state that lasts for only a moment may be missed; [`Event::Changed`](crate::Event::Changed) has them all.
    pub async fn wait_for(&self, mut is_wanted: impl FnMut(&View) -> bool) -> Result<Arc<View>> {
        let mut views = self.ticket.view.clone();
        loop {
            let view = views.borrow_and_update().clone();
            if is_wanted(&view) {
                return Ok(view);
            }
            drop(view);
            if views.changed().await.is_err() {
                self.client.session().seat(&self.ticket)?;
            }
        }
    }

    /// Runs `cmd_NAME` in the room's script, and gives what it returns. For no arguments, pass `()`.
    ///
    /// When the reply comes, the view shows what the call did.
    pub fn call(&self, cmd: &str, args: impl Serialize) -> Reply<Value> {
        self.client.request(self.call_request(cmd, args), Effect::None, Answer::value)
    }

    /// As [`call`](Self::call), but the server sends no reply. A refusal comes as an event.
    pub fn send(&self, cmd: &str, args: impl Serialize) -> Result<()> {
        let request = self.call_request(cmd, args)?;
        self.client.session().send(&request, Kind::Request(None), now())
    }

    /// As [`send`](Self::send), but by datagram where there are any. It may be lost, or overtake other requests, and
    /// while there is no link it is dropped.
    pub fn send_unreliable(&self, cmd: &str, args: impl Serialize) -> Result<()> {
        let request = self.call_request(cmd, args)?;
        self.client.session().send_unreliable(&request, now())
    }

    /// Sends one tick's input, and gives the number that [`View::ack`] reaches once it has run.
    ///
    /// An input is worth nothing later. So while there is no link it is dropped, and this gives `None`.
    /// A refusal comes as an event.
    pub fn input(&self, input: impl Serialize) -> Result<Option<u64>> {
        let input = Value::from_serde(input)?;
        self.client.session().input(&self.ticket, input, now())
    }

    /// Says what room time, in seconds, the game draws others at. It goes with later inputs and calls, so that
    /// the script can rewind to what the player saw. Without it, the server goes by your ping.
    pub fn set_seen(&self, seconds: Option<f64>) -> Result<()> {
        if seconds.is_some_and(|seconds| !seconds.is_finite()) {
            return Err(Error::new("bad_request", "the time is NaN or infinite"));
        }
        self.client.session().seat(&self.ticket).map(|seat| seat.seen = seconds)
    }

    /// Merges a patch into your own vars. Null deletes a key. The room must have `client_vars`.
    pub fn set_vars(&self, patch: impl Serialize) -> Reply<()> {
        self.set(patch, (), ())
    }

    /// The same for the room's vars.
    pub fn set_room_vars(&self, patch: impl Serialize) -> Reply<()> {
        self.set((), patch, ())
    }

    /// The same for the writable fields of an entity that you own. It needs no `client_vars`.
    pub fn set_entity(&self, id: &str, patch: impl Serialize) -> Reply<()> {
        self.set((), (), BTreeMap::from([(id, patch)]))
    }

    /// All three at once, or none of them. `entities` maps ids to patches; pass `()` to leave a part out.
    pub fn set(
        &self,
        vars: impl Serialize,
        room_vars: impl Serialize,
        entities: impl Serialize,
    ) -> Reply<()> {
        let parts = [
            ("vars", Value::from_serde(vars)),
            ("room_vars", Value::from_serde(room_vars)),
            ("entities", Value::from_serde(entities)),
        ];
        self.ask("set", parts)
    }

    /// Sends a message to the other members. The room must have `client_vars`.
    pub fn relay(&self, name: &str, data: impl Serialize) -> Reply<()> {
        self.ask("relay", [("name", Ok(name.into())), ("data", Value::from_serde(data))])
    }

    /// The same, only to those within the room's `chat_radius`, or else its `view_radius`.
    pub fn relay_nearby(&self, name: &str, data: impl Serialize) -> Reply<()> {
        let nearby = ("nearby", Ok(true.into()));
        self.ask("relay", [("name", Ok(name.into())), ("data", Value::from_serde(data)), nearby])
    }

    /// As [`relay`](Self::relay), but by datagram where there are any, to the server and on from it. It may be lost,
    /// and while there is no link it is dropped. A refusal comes as an event.
    pub fn relay_unreliable(&self, name: &str, data: impl Serialize) -> Result<()> {
        self.relay_loosely(name, data, None)
    }

    /// The same, only to those within the room's `chat_radius`, or else its `view_radius`.
    pub fn relay_nearby_unreliable(&self, name: &str, data: impl Serialize) -> Result<()> {
        self.relay_loosely(name, data, Some(true))
    }

    /// Says something to all members, you included.
    pub fn chat(&self, text: &str) -> Reply<()> {
        self.ask("chat", [("text", Ok(text.into()))])
    }

    /// The same, only to those within the room's `chat_radius`, or else its `view_radius`.
    pub fn chat_nearby(&self, text: &str) -> Reply<()> {
        self.ask("chat", [("text", Ok(text.into())), ("nearby", Ok(true.into()))])
    }

    /// Gives up the seat. It also succeeds if the seat has ended in another way.
    pub fn leave(&self) -> Reply<()> {
        self.client.request(self.request("leave", []), Effect::Leave(self.ticket.clone()), Answer::nothing)
    }

    pub(crate) fn new(client: Client, ticket: Ticket) -> Self {
        Self { client, ticket }
    }

    pub(crate) fn client(&self) -> &Client {
        &self.client
    }

    pub(crate) fn ticket(&self) -> &Ticket {
        &self.ticket
    }

    pub(crate) fn ask_for_media<T>(
        &self,
        part: Part,
        stream: &str,
        request: Result<Value>,
        read: fn(Answer, &Client) -> Result<T>,
    ) -> Reply<T> {
        let answer = self.client.session().ask_for_media(&self.ticket, part, stream, request, now());
        Reply::new(answer, self.client.clone(), read)
    }

    pub(crate) fn end_media(&self, part: Part, stream: &str) {
        if let Ok(seat) = self.client.session().seat(&self.ticket) {
            seat.media.end(part, stream);
        }
    }

    pub(crate) fn ask<'a>(
        &self,
        op: &str,
        fields: impl IntoIterator<Item = (&'a str, Result<Value>)>,
    ) -> Reply<()> {
        self.client.request(self.request(op, fields), Effect::None, Answer::nothing)
    }

    fn relay_loosely(&self, name: &str, data: impl Serialize, nearby: Option<bool>) -> Result<()> {
        let how = [("unreliable", Ok(true.into())), ("nearby", Ok(nearby.into()))];
        let what = [("name", Ok(name.into())), ("data", Value::from_serde(data))];
        let request = self.request("relay", what.into_iter().chain(how))?;
        self.client.session().send_unreliable(&request, now())
    }

    fn call_request(&self, cmd: &str, args: impl Serialize) -> Result<Value> {
        let seen = self.client.session().seat(&self.ticket)?.seen;
        self.request(
            "call",
            [("cmd", Ok(cmd.into())), ("args", Value::from_serde(args)), ("seen", Ok(seen.into()))],
        )
    }

    pub(crate) fn request<'a>(
        &self,
        op: &str,
        fields: impl IntoIterator<Item = (&'a str, Result<Value>)>,
    ) -> Result<Value> {
        self.client.session().seat(&self.ticket)?;
        wire::try_request(op, fields.into_iter().chain([("room", Ok(self.id().into()))]))
    }
}

impl fmt::Debug for Room {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Room").field("id", &self.id()).field("name", &self.name()).finish()
    }
}
