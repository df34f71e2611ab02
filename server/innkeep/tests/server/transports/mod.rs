//! TCP, long polling, WebTransport, TLS and media, with a client that is written from the manual alone.

mod addresses;
mod media;
mod polling;
mod quic;
mod tcp;
mod tls;

use std::collections::VecDeque;

use futures_util::{SinkExt, StreamExt};
use rmpv::Value as Packed;
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_util::codec::{Framed, LengthDelimitedCodec};

use crate::client::to_msgpack;
use crate::harness::{PATIENCE, Server};

const LOBBY: (&str, &str) = ("zones/inn.toml", "[rooms.lobby]");
const ALL: [&str; 4] = ["--tcp", "127.0.0.1:0", "--webtransport", "127.0.0.1:0"];

trait Stream: AsyncRead + AsyncWrite + Unpin + Send {}

impl<T: AsyncRead + AsyncWrite + Unpin + Send> Stream for T {}

/// Speaks JSON in frames on a stream. It reads only while a test waits on it.
struct Plain {
    frames: Framed<Box<dyn Stream>, LengthDelimitedCodec>,
    /// Messages as they are, and side frames as arrays, that were read while waiting for another.
    passed: VecDeque<Value>,
    answers_marks: bool,
    user: String,
    token: String,
    received: u64,
}

fn start(files: &[(&str, &str)], args: &[&str]) -> Server {
    Server::start_with(files, &[&ALL, args].concat())
}

/// `label` is `TCP` or `WebTransport`.
fn address(server: &Server, label: &str) -> String {
    server.wait_for_log(&format!("{label}: ")).rsplit(' ').next().unwrap().into()
}

fn offers(server: &Server) -> Value {
    serde_json::from_str(server.get("/transports").body()).unwrap()
}

fn side(items: Value) -> Vec<u8> {
    [vec![0xc1], to_msgpack(&items)].concat()
}

/// With its length before it.
fn framed(payload: impl AsRef<[u8]>) -> Vec<u8> {
    [&(payload.as_ref().len() as u32).to_be_bytes(), payload.as_ref()].concat()
}

/// Of a side frame. Bytes are read as text.
fn items(mut bytes: &[u8]) -> Value {
    let plain = |item: &Packed| match item {
        Packed::Binary(bytes) => json!(String::from_utf8_lossy(bytes)),
        other => json!(crate::client::plain(other)),
    };
    rmpv::decode::read_value(&mut bytes).unwrap().as_array().unwrap().iter().map(plain).collect()
}

impl Plain {
    fn on(stream: impl Stream + 'static) -> Self {
        let (passed, user, token, received) = Default::default();
        let frames = Framed::new(Box::new(stream) as Box<dyn Stream>, LengthDelimitedCodec::new());
        Self { frames, passed, answers_marks: true, user, token, received }
    }

    async fn tcp(server: &Server) -> Self {
        let stream = TcpStream::connect(address(server, "TCP")).await.unwrap();
        stream.set_nodelay(true).unwrap();
        Self::on(stream)
    }

    /// Logs in to the zone `inn`, and gives the id of its room `lobby`.
    async fn enter(&mut self, name: &str) -> String {
        let welcome = self.ok(json!({ "op": "login", "zone": "inn", "name": name })).await;
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        (self.user, self.token, self.received) = (text(&welcome["user"]["id"]), text(&welcome["resume"]), 0);
        text(&self.ok(json!({ "op": "join", "room": "lobby" })).await["room"])
    }

    async fn send(&mut self, frame: impl Into<Vec<u8>>) {
        self.frames.send(&frame.into()[..]).await.unwrap();
    }

    async fn request(&mut self, mut request: Value) -> Value {
        request["id"] = json!(1);
        self.send(request.to_string()).await;
        self.find(|message| message["re"] == 1).await.expect("a reply")
    }

    async fn ok(&mut self, request: Value) -> Value {
        let reply = self.request(request.clone()).await;
        reply.get("ok").unwrap_or_else(|| panic!("{request} got {reply}")).clone()
    }

    /// Takes the oldest that is wanted. `None` if the connection ends first.
    async fn find(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Option<Value> {
        while !self.passed.iter().any(&is_wanted) {
            let frame = timeout(PATIENCE, self.frames.next()).await;
            let frame = frame.unwrap_or_else(|_| panic!("waited in vain, after {:?}", self.passed))?.ok()?;
            let message =
                frame.strip_prefix(&[0xc1]).map_or_else(|| serde_json::from_slice(&frame).unwrap(), items);
            self.received += u64::from(message.is_object());
            if message[0] == 1 || message[0] == 5 && self.answers_marks {
                self.frames.send(&side(json!([message[0].as_i64().unwrap() + 1, message[1]]))[..]).await.ok();
            }
            self.passed.push_back(message);
        }
        self.passed.remove(self.passed.iter().position(is_wanted)?)
    }

    /// Reads to the end, and gives the code of the `bye`, if one came last.
    async fn end(&mut self) -> Option<String> {
        self.find(|_| false).await;
        Some(self.passed.back().filter(|last| last["ev"] == "bye")?["code"].as_str()?.into())
    }
}
