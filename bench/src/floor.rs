//! The floor: an axum server that makes a game server's reads and writes, and does nothing else.
//!
//! It parses no input, keeps no state and has no queues: whoever has something to send writes it straight
//! to the sockets. The first byte of a frame says what it is.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use axum::Router;
use axum::body::Bytes;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::extract::{Query, State};
use axum::response::Response;
use axum::routing::get;
use axum::serve::ListenerExt;
use futures_util::stream::SplitSink;
use futures_util::{SinkExt, StreamExt};
use serde::Deserialize;
use tokio::net::TcpListener;
use tokio::sync::Mutex;
use tokio::time::{Instant, interval_at, sleep};

/// To a client that has its seat.
pub const WELCOME: u8 = 0;
/// From a client, an input, which is dropped. To a client, a tick's patch, which is filler.
pub const STEP: u8 = 1;
/// From a client, one message for the others. To a client, one or more of those, end to end.
pub const SAID: u8 = 2;

const HEARTBEAT: Duration = Duration::from_secs(5);
/// The library clears its whole buffer for each read, and the default is 128 KiB.
const READ_BUFFER_BYTES: usize = 512;

/// A client's query. The first one in a room decides how the room behaves.
#[derive(Deserialize)]
struct Seat {
    room: u64,
    #[serde(default)]
    tick_ms: u64,
    #[serde(default)]
    patch_bytes: u16,
    #[serde(default)]
    flush_ms: u64,
}

#[derive(Default)]
struct Room {
    members: Vec<SplitSink<WebSocket, Message>>,
    /// What waits for the next flush, with the member that it is from.
    gathered: Vec<(usize, Bytes)>,
}

type Shared<T> = Arc<Mutex<T>>;

/// Prints its address as Innkeep does, and serves until it is killed.
pub fn serve() -> Result<()> {
    let listener = std::net::TcpListener::bind("127.0.0.1:0")?;
    println!("Game: http://{}", listener.local_addr()?);
    serve_on(listener)
}

pub fn serve_on(listener: std::net::TcpListener) -> Result<()> {
    listener.set_nonblocking(true)?;
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let listener = TcpListener::from_std(listener)?;
        let listener = listener.tap_io(|stream| stream.set_nodelay(true).expect("TCP has this option"));
        let routes = Router::new().route("/", get(enter)).with_state(Shared::default());
        Ok(axum::serve(listener, routes).await?)
    })
}

async fn enter(
    State(rooms): State<Shared<HashMap<u64, Shared<Room>>>>,
    Query(seat): Query<Seat>,
    upgrade: WebSocketUpgrade,
) -> Response {
    let room = rooms.lock().await.entry(seat.room).or_insert_with(|| open(&seat)).clone();
    let flush = Duration::from_millis(seat.flush_ms);
    upgrade.read_buffer_size(READ_BUFFER_BYTES).on_upgrade(move |socket| attend(socket, room, flush))
}

fn open(seat: &Seat) -> Shared<Room> {
    let room = Shared::default();
    tokio::spawn(repeat(Arc::clone(&room), HEARTBEAT, Message::Ping(Bytes::new())));
    if seat.tick_ms > 0 {
        let patch = Message::binary(vec![STEP; seat.patch_bytes.into()]);
        tokio::spawn(repeat(Arc::clone(&room), Duration::from_millis(seat.tick_ms), patch));
    }
    room
}

async fn repeat(room: Shared<Room>, period: Duration, message: Message) {
    let mut beat = interval_at(Instant::now() + period, period);
    loop {
        beat.tick().await;
        room.lock().await.broadcast(&message, None).await;
    }
}

async fn attend(socket: WebSocket, room: Shared<Room>, flush: Duration) {
    let (mut sink, mut frames) = socket.split();
    let member = {
        let mut room = room.lock().await;
        sink.send(Message::binary(vec![WELCOME])).await.ok();
        room.members.push(sink);
        room.members.len() - 1
    };
    while let Some(Ok(message)) = frames.next().await {
        let Message::Binary(frame) = &message else { continue };
        if frame.first() != Some(&SAID) {
            continue;
        }
        let mut held = room.lock().await;
        if flush.is_zero() {
            held.broadcast(&message, Some(member)).await;
            continue;
        }
        held.gathered.push((member, frame.slice(1..)));
        if held.gathered.len() == 1 {
            let room = Arc::clone(&room);
            tokio::spawn(async move {
                sleep(flush).await;
                room.lock().await.flush().await;
            });
        }
    }
}

// A write that fails is ignored here: the load generator notices what does not arrive.
impl Room {
    async fn broadcast(&mut self, message: &Message, except: Option<usize>) {
        for (member, sink) in self.members.iter_mut().enumerate() {
            if Some(member) != except {
                sink.send(message.clone()).await.ok();
            }
        }
    }

    async fn flush(&mut self) {
        let most_bytes = 1 + self.gathered.iter().map(|(_, said)| said.len()).sum::<usize>();
        for (member, sink) in self.members.iter_mut().enumerate() {
            let mut frame = Vec::with_capacity(most_bytes);
            frame.push(SAID);
            for (_, said) in self.gathered.iter().filter(|(from, _)| *from != member) {
                frame.extend_from_slice(said);
            }
            if frame.len() > 1 {
                sink.send(Message::binary(frame)).await.ok();
            }
        }
        self.gathered.clear();
    }
}
