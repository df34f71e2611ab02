//! Frames on a socket: a WebSocket's, or those of a plain stream, each behind its length.

mod prefixed;
mod websocket;

use std::io;
use std::task::{Context, Poll};

use bytes::Bytes;
use innkeep_core::protocol::Side;
use innkeep_core::refusal::Refusal;
use prefixed::Prefixed;
use websocket::WebSocket;

use super::socket::Socket;

pub(super) struct Frames {
    pub socket: Socket,
    framing: Framing,
}

enum Framing {
    WebSocket(WebSocket),
    Prefixed(Prefixed),
}

#[derive(Debug, PartialEq)]
pub(super) enum Received {
    Text(tungstenite::Utf8Bytes),
    Binary(Bytes),
    /// On a plain stream, where only the dialect says whether it is text.
    Bytes(Bytes),
    Pong(u64),
    /// Any other that only the framing cares about.
    Control,
    Close,
    /// Nothing can be read after it.
    Unreadable(Refusal),
    Lost,
}

impl Frames {
    /// A frame or message over `max_bytes` is unreadable.
    pub fn websocket(socket: Socket, max_bytes: usize) -> Self {
        Self { socket, framing: Framing::WebSocket(WebSocket::new(max_bytes)) }
    }

    pub fn prefixed(socket: Socket, max_bytes: usize) -> Self {
        Self { socket, framing: Framing::Prefixed(Prefixed::new(max_bytes)) }
    }

    pub fn poll_read(&mut self, cx: &mut Context) -> Poll<Received> {
        match &mut self.framing {
            Framing::WebSocket(framing) => framing.poll_read(&mut self.socket, cx),
            Framing::Prefixed(framing) => framing.poll_read(&mut self.socket, cx),
        }
    }

    /// A frame for each.
    pub fn queue_texts(&mut self, texts: &[Bytes]) {
        self.socket
            .unwritten
            .reserve(texts.iter().map(|text| websocket::MAX_HEADER_BYTES + text.len()).sum());
        for text in texts {
            match self.framing {
                Framing::WebSocket(_) => websocket::queue_text(&mut self.socket.unwritten, text),
                Framing::Prefixed(_) => prefixed::queue(&mut self.socket.unwritten, &[text]),
            }
        }
    }

    /// One frame for all.
    pub fn queue_binary(&mut self, parts: &[impl AsRef<[u8]>]) {
        match self.framing {
            Framing::WebSocket(_) => websocket::queue_binary(&mut self.socket.unwritten, parts),
            Framing::Prefixed(_) => prefixed::queue(&mut self.socket.unwritten, parts),
        }
    }

    pub fn queue_sides(&mut self, sides: &[Bytes]) {
        self.socket
            .unwritten
            .reserve(sides.iter().map(|side| websocket::MAX_HEADER_BYTES + side.len()).sum());
        sides.iter().for_each(|side| self.queue_binary(&[side]));
    }

    pub fn queue_ping(&mut self, number: u32) {
        match self.framing {
            Framing::WebSocket(_) => websocket::queue_ping(&mut self.socket.unwritten, number),
            Framing::Prefixed(_) => self.queue_binary(&[Side::ping(number.into())]),
        }
    }

    /// Sends what ends the stream, or answers the client's.
    pub async fn close(&mut self) -> io::Result<()> {
        if let Framing::WebSocket(framing) = &mut self.framing {
            framing.queue_close(&mut self.socket);
        }
        self.socket.finish().await
    }
}
