//! A WebSocket client in any dialect, written from the protocol's manual. It shares no code with the server,
//! but for the reader of compact patches. Tests write and read every message as the JSON dialect's object.

use std::collections::{HashMap, VecDeque};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use futures_util::{SinkExt, StreamExt};
use innkeep_core::protocol::{COMPACT_PATCH, Expander};
use innkeep_core::value::Value as Plain;
use rmpv::Value as Packed;
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio::time::{Instant, timeout_at};
use tokio_tungstenite::tungstenite::{ClientRequestBuilder, Message};
use tokio_tungstenite::{WebSocketStream, client_async};

use crate::harness::PATIENCE;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Json,
    Binary,
    /// `innkeep.v2`, in which a whole number is read as an integer even if the script had a float.
    Compact,
}

impl Dialect {
    pub const BOTH: [Self; 2] = [Self::Json, Self::Binary];
    pub const ALL: [Self; 3] = [Self::Json, Self::Binary, Self::Compact];
}

/// The id of every `resume`, whose answer is left out of the count.
pub const RESUME_ID: i64 = -1;

/// Reads only while a test waits on it, so it also answers pings only then.
pub struct Client {
    socket: WebSocketStream<TcpStream>,
    /// Of the next connection too.
    pub dialect: Dialect,
    last_id: i64,
    /// The rest of a frame that held several messages.
    unread: VecDeque<Unread>,
    expander: Expander,
    /// Messages that were read while waiting for another, oldest first.
    pub passed: VecDeque<Value>,
    /// By room id, as of the last message that was read.
    pub views: HashMap<String, Value>,
    /// Empty until [`Self::login`].
    pub user_id: String,
    /// The `resume` of the last login.
    pub token: String,
    /// Messages read since then, as a resume counts them.
    pub received: u64,
    /// Of all text and binary frames so far, without their headers.
    pub received_bytes: usize,
}

enum Unread {
    Message(Value),
    /// It rests on the one before, so it is expanded only when it is counted.
    CompactPatch(Vec<Plain>),
}

impl Client {
    pub async fn connect(address: &str, dialect: Dialect) -> Self {
        let request = ClientRequestBuilder::new(format!("ws://{address}/ws").parse().unwrap());
        let request = match dialect {
            Dialect::Json => request,
            Dialect::Binary => request.with_sub_protocol("innkeep.v1"),
            Dialect::Compact => request.with_sub_protocol("innkeep.v1").with_sub_protocol("innkeep.v2"),
        };
        Self::connect_with(address, request, dialect).await
    }

    pub async fn connect_with(address: &str, request: ClientRequestBuilder, dialect: Dialect) -> Self {
        let stream = TcpStream::connect(address).await.unwrap();
        stream.set_nodelay(true).unwrap();
        let (socket, _) = client_async(request, stream).await.unwrap();
        let (last_id, unread, expander, passed, views, user_id, token, received, received_bytes) =
            Default::default();
        Self {
            socket,
            dialect,
            last_id,
            unread,
            expander,
            passed,
            views,
            user_id,
            token,
            received,
            received_bytes,
        }
    }

    /// For a benchmark whose clients are too many to read what they get.
    #[allow(dead_code)]
    pub fn into_socket(self) -> WebSocketStream<TcpStream> {
        self.socket
    }

    pub async fn login(&mut self, zone: &str, name: &str) -> Value {
        let reply = self.ok(json!({ "op": "login", "zone": zone, "name": name })).await;
        self.user_id = reply["user"]["id"].as_str().unwrap().to_owned();
        reply
    }

    /// Moves to a new connection, and gives the old one, which lasts until it is dropped.
    pub async fn redial(&mut self, address: &str) -> Self {
        let mut other = Self::connect(address, self.dialect).await;
        std::mem::swap(&mut self.socket, &mut other.socket);
        std::mem::swap(&mut self.unread, &mut other.unread);
        other.views.clone_from(&self.views);
        other
    }

    /// Loses its connection, if it still has one, and goes on from its count on a new one.
    pub async fn resume(&mut self, address: &str) -> Result<Value, Value> {
        self.redial(address).await;
        self.resume_with(json!({ "token": self.token, "received": self.received })).await
    }

    /// As [`Self::resume`], but as after a page reload.
    pub async fn resume_fresh(&mut self, address: &str) -> Result<Value, Value> {
        self.redial(address).await;
        self.passed.clear();
        self.resume_with(json!({ "token": self.token })).await
    }

    /// Sends a `resume` with these fields, whose answer must be the next message.
    pub async fn resume_with(&mut self, mut fields: Value) -> Result<Value, Value> {
        merge(&mut fields, &json!({ "op": "resume", "id": RESUME_ID }));
        self.send(fields).await;
        let answer = self.read(Instant::now() + PATIENCE).await.expect("closed with no answer to `resume`");
        assert_eq!(answer["re"], RESUME_ID, "{answer} came before the answer to `resume`");
        answer.get("ok").cloned().ok_or_else(|| answer["error"].clone())
    }

    /// Ends the connection with a close frame, and waits for the server's.
    pub async fn close(&mut self) {
        self.send_frame(Message::Close(None)).await;
        while let Some(Ok(_)) = self.socket.next().await {}
    }

    /// `target` is such as `{"room": "lobby"}` or `{"type": "tag"}`. Gives the room's id.
    pub async fn join(&mut self, mut target: Value) -> String {
        target["op"] = "join".into();
        self.ok(target).await["room"].as_str().unwrap().to_owned()
    }

    pub async fn call(&mut self, room: &str, cmd: &str, args: Value) -> Result<Value, Value> {
        self.request(json!({ "op": "call", "room": room, "cmd": cmd, "args": args })).await
    }

    /// The `ok` of a request that must succeed.
    pub async fn ok(&mut self, request: Value) -> Value {
        self.request(request.clone()).await.unwrap_or_else(|error| panic!("{request} failed: {error}"))
    }

    /// The error code of a request that must fail.
    pub async fn refused(&mut self, request: Value) -> String {
        let error = self.request(request).await.expect_err("the request succeeded");
        error["code"].as_str().unwrap().to_owned()
    }

    /// The reply's `ok`, or its `error`.
    pub async fn request(&mut self, request: Value) -> Result<Value, Value> {
        self.try_request(request)
            .await
            .unwrap_or_else(|| panic!("closed with no reply, after {:?}", self.passed))
    }

    /// `None` if the connection ends first.
    pub async fn try_request(&mut self, mut request: Value) -> Option<Result<Value, Value>> {
        self.last_id += 1;
        let id = self.last_id;
        request["id"] = id.into();
        self.send(request).await;
        let reply = self.find(|message| message["re"] == id).await?;
        Some(reply.get("ok").cloned().ok_or_else(|| reply["error"].clone()))
    }

    /// Sends a message as it is, with no id added.
    pub async fn send(&mut self, message: Value) {
        let frame = match self.dialect {
            Dialect::Json => Message::text(message.to_string()),
            Dialect::Binary | Dialect::Compact => Message::binary(to_msgpack(&message)),
        };
        self.send_frame(frame).await;
    }

    /// A connection that has ended shows at the next read, and not here.
    pub async fn send_frame(&mut self, frame: Message) {
        self.socket.send(frame).await.ok();
    }

    /// Takes the oldest event of this kind, such as `"chat"`.
    pub async fn event(&mut self, ev: &str) -> Value {
        let event = self.find(|message| message["ev"] == ev).await;
        event.unwrap_or_else(|| panic!("closed with no {ev}, after {:?}", self.passed))
    }

    /// Takes the oldest message that is wanted, and leaves the others. `None` if the connection ends first.
    pub async fn find(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Option<Value> {
        if let Some(index) = self.passed.iter().position(&is_wanted) {
            return self.passed.remove(index);
        }
        let deadline = Instant::now() + PATIENCE;
        loop {
            match self.read(deadline).await? {
                message if is_wanted(&message) => return Some(message),
                message => self.passed.push_back(message),
            }
        }
    }

    /// Reads until the view of `room` is as wanted, and gives it.
    pub async fn wait_for_view(&mut self, room: &str, is_wanted: impl Fn(&Value) -> bool) -> Value {
        let deadline = Instant::now() + PATIENCE;
        while !self.views.get(room).is_some_and(&is_wanted) {
            let message = self.read(deadline).await.expect("closed before the view was as wanted");
            self.passed.push_back(message);
        }
        self.views[room].clone()
    }

    /// Reads to the end of the connection, and gives the code of the `bye` that must come last.
    pub async fn bye(&mut self) -> String {
        self.find(|_| false).await;
        let last = self.passed.back().filter(|last| last["ev"] == "bye");
        last.unwrap_or_else(|| panic!("no bye ends {:?}", self.passed))["code"].as_str().unwrap().to_owned()
    }

    async fn read(&mut self, deadline: Instant) -> Option<Value> {
        while self.unread.is_empty() {
            let Ok(frame) = timeout_at(deadline, self.socket.next()).await else {
                let latest: Vec<_> = self.passed.iter().rev().take(10).collect();
                panic!("waited in vain; newest first, these came instead: {latest:?}");
            };
            let frame = frame?.ok()?;
            self.received_bytes += if frame.is_text() || frame.is_binary() { frame.len() } else { 0 };
            match (frame, self.dialect) {
                (Message::Text(text), Dialect::Json) => {
                    self.unread.push_back(Unread::Message(serde_json::from_str(&text).unwrap()))
                }
                (Message::Binary(bytes), Dialect::Binary | Dialect::Compact) => {
                    self.unread.extend(from_binary_frame(&bytes))
                }
                (Message::Ping(_) | Message::Pong(_), _) => {}
                (Message::Close(_), _) => return None,
                (frame, dialect) => panic!("{frame:?} is not of the {dialect:?} dialect"),
            }
        }
        let message = match self.unread.pop_front()? {
            Unread::Message(message) => message,
            Unread::CompactPatch(items) => {
                assert_eq!(self.dialect, Dialect::Compact, "a compact patch came unasked");
                json!(self.expander.expand(items).unwrap())
            }
        };
        self.follow(&message);
        Some(message)
    }

    fn follow(&mut self, message: &Value) {
        let body = message.get("ok").unwrap_or(message);
        self.received += u64::from(message["re"] != RESUME_ID && message["ev"] != "bye");
        if let (Some(token), Some(_)) = (body["resume"].as_str(), body.get("limits")) {
            (self.token, self.received) = (token.to_owned(), 0);
            self.views.clear();
        }
        let Some(room) = body["room"].as_str() else { return };
        match (message["ev"].as_str(), body.get("view")) {
            (Some("patch"), _) => {
                let view = self.views.get_mut(room).expect("a patch came before its view");
                merge_in(self.dialect, view, &body["patch"])
            }
            (Some("left"), _) => drop(self.views.remove(room)),
            (Some("joined") | None, Some(view)) => drop(self.views.insert(room.to_owned(), view.clone())),
            _ => {}
        }
    }
}

fn merge(target: &mut Value, patch: &Value) {
    merge_in(Dialect::Json, target, patch);
}

/// RFC 7386. Bytes are spelt as an object here, but only in JSON did they come as one.
fn merge_in(dialect: Dialect, target: &mut Value, patch: &Value) {
    let is_map =
        |value: &Value| value.is_object() && (dialect == Dialect::Json || value.get("$bytes").is_none());
    let Some(changes) = patch.as_object().filter(|_| is_map(patch)) else { return target.clone_from(patch) };
    if !is_map(target) {
        *target = json!({});
    }
    for (key, change) in changes {
        match change {
            Value::Null => drop(target.as_object_mut().unwrap().remove(key)),
            _ => merge_in(dialect, &mut target[key], change),
        }
    }
}

pub fn to_msgpack(message: &Value) -> Vec<u8> {
    let mut bytes = Vec::new();
    rmpv::encode::write_value(&mut bytes, &pack(message)).unwrap();
    bytes
}

fn pack(value: &Value) -> Packed {
    match value {
        Value::Null => Packed::Nil,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => {
            number.as_i64().map_or_else(|| number.as_f64().unwrap().into(), Packed::from)
        }
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => items.iter().map(pack).collect(),
        Value::Object(map) => match map.get("$bytes").and_then(Value::as_str) {
            Some(base64) => Packed::Binary(BASE64_STANDARD.decode(base64).unwrap()),
            None => Packed::Map(map.iter().map(|(key, value)| (key.as_str().into(), pack(value))).collect()),
        },
    }
}

fn from_binary_frame(mut bytes: &[u8]) -> Vec<Unread> {
    let mut messages = Vec::new();
    while !bytes.is_empty() {
        let packed = rmpv::decode::read_value(&mut bytes).unwrap();
        if let Some(items) = packed.as_array().filter(|items| items[0].as_i64() == Some(COMPACT_PATCH)) {
            messages.push(Unread::CompactPatch(items.iter().map(plain).collect()));
            continue;
        }
        let message = unpack(&packed);
        messages.push(Unread::Message(match message.as_array().map(Vec::as_slice) {
            None => message,
            Some([tag, re, ok]) if tag == 0 => json!({ "re": re, "ok": ok }),
            Some([tag, room, time_ms, patch, ack @ ..]) if tag == 1 && ack.len() <= 1 => {
                let time = time_ms.as_f64().unwrap() / 1000.0;
                let mut event = json!({ "ev": "patch", "room": room, "time": time, "patch": patch });
                merge(&mut event, &json!({ "ack": ack.first() }));
                event
            }
            Some([tag, room, name, data, from]) if tag == 2 => {
                let mut event = json!({ "ev": "message", "name": name, "data": data });
                merge(&mut event, &json!({ "room": room, "from": from }));
                event
            }
            Some(_) => panic!("{message} is no message of the binary dialect"),
        }));
    }
    messages
}

/// Keeps the nulls in maps, as a patch needs.
pub fn plain(value: &Packed) -> Plain {
    match value {
        Packed::Nil => Plain::Null,
        Packed::Binary(bytes) => Plain::Bytes(bytes.clone()),
        Packed::Array(items) => items.iter().map(plain).collect(),
        Packed::Map(entries) => Plain::Map(
            entries.iter().map(|(key, value)| (key.as_str().unwrap().into(), plain(value))).collect(),
        ),
        other => serde_json::from_value(unpack(other)).unwrap(),
    }
}

fn unpack(value: &Packed) -> Value {
    match value {
        Packed::Nil => Value::Null,
        Packed::Boolean(flag) => (*flag).into(),
        Packed::Integer(number) => number.as_i64().unwrap().into(),
        Packed::F32(_) | Packed::F64(_) => value.as_f64().into(),
        Packed::String(text) => text.as_str().unwrap().into(),
        Packed::Binary(bytes) => json!({ "$bytes": BASE64_STANDARD.encode(bytes) }),
        Packed::Array(items) => items.iter().map(unpack).collect(),
        Packed::Map(entries) => {
            entries.iter().map(|(key, value)| (key.as_str().unwrap(), unpack(value))).collect()
        }
        Packed::Ext(..) => panic!("{value} is no value"),
    }
}
