//! An open connection of any transport: whole frames both ways, and what WebTransport has besides.

use std::io;
use std::pin::Pin;

use bytes::Bytes;
use futures_util::stream::BoxStream;
use futures_util::{Sink, SinkExt, Stream, StreamExt, TryStreamExt};
use tokio_util::codec::{Framed, LengthDelimitedCodec};

use super::Transport;
use super::socket::Duplex;
use crate::wire::SUBPROTOCOL;
use crate::wire::side::{self, Side};

pub const MAX_FRAME_BYTES: usize = 64 << 20;
/// Small, for programs that run thousands of clients. It grows to fit a frame.
pub const BUFFER_BYTES: usize = 4 << 10;

pub trait FrameDuplex: Stream<Item = io::Result<Bytes>> + Sink<Bytes, Error = io::Error> + Send {}

impl<T: Stream<Item = io::Result<Bytes>> + Sink<Bytes, Error = io::Error> + Send> FrameDuplex for T {}

pub type Frames = Pin<Box<dyn FrameDuplex>>;

pub struct Link {
    pub transport: Transport,
    pub stream: Frames,
    /// Without it, media shares the stream.
    pub media: Option<Frames>,
    pub datagrams: Option<Datagrams>,
}

pub struct Datagrams {
    pub max_bytes: usize,
    pub incoming: BoxStream<'static, Bytes>,
    /// It never waits, and never says what is lost.
    pub send: Box<dyn Fn(Bytes) + Send>,
}

impl Link {
    pub fn new(transport: Transport, stream: Frames) -> Self {
        Self { transport, stream, media: None, datagrams: None }
    }

    /// Tells the server that this is no accident. It waits for the server's end, since closing with data unread
    /// could reset what was just written.
    pub async fn close(&mut self) -> io::Result<()> {
        // A WebSocket has a frame of its own for that.
        if self.transport != Transport::Ws {
            self.stream.send(side::farewell()).await?;
        }
        self.stream.close().await?;
        while self.stream.try_next().await?.is_some() {}
        Ok(())
    }
}

/// On a stream of bytes, each frame follows its length.
pub fn prefixes() -> LengthDelimitedCodec {
    LengthDelimitedCodec::builder().max_frame_length(MAX_FRAME_BYTES).new_codec()
}

pub fn prefixed(socket: impl Duplex + 'static) -> Frames {
    Box::pin(Framed::with_capacity(socket, prefixes(), BUFFER_BYTES).map_ok(Bytes::from))
}

/// A stream of bytes counts as open only when the server has answered, since a firewall may accept it and pass
/// nothing on.
pub async fn greet(socket: impl Duplex + 'static) -> io::Result<Frames> {
    let mut frames = prefixed(socket);
    frames.send(side::hello()).await?;
    hear_hello(frames).await
}

pub async fn hear_hello(mut frames: Frames) -> io::Result<Frames> {
    let first = frames.next().await.ok_or_else(|| io::Error::other("the connection was closed"))??;
    match Side::read(&first) {
        Some(Ok(Side::Hello(Some(name)))) if name == SUBPROTOCOL => Ok(frames),
        _ => Err(io::Error::other(format!("it does not speak {SUBPROTOCOL}"))),
    }
}
