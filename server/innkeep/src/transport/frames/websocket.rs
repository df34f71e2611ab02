//! WebSocket frames, which the library parses and formats.

use std::io::{self, ErrorKind, Read, Write};
use std::task::{Context, Poll, Waker};

use bytes::{BufMut, BytesMut};
use innkeep_core::refusal::Code;
use tungstenite::error::ProtocolError;
use tungstenite::protocol::frame::FrameHeader;
use tungstenite::protocol::frame::coding::{CloseCode, Control, Data, OpCode};
use tungstenite::protocol::{CloseFrame, Role, WebSocketConfig, WebSocketContext};
use tungstenite::{Error, Message};

use super::Received;
use crate::transport::socket::Socket;

/// The parser's own buffer, which it keeps, and clears at every read. It grows for a larger frame.
const PARSER_BYTES: usize = 256;
/// Pings go unanswered once this much of pongs waits to be written.
const MAX_OWED_BYTES: usize = 4 << 10;
/// Of a frame from a server.
pub(super) const MAX_HEADER_BYTES: usize = 10;

pub(super) struct WebSocket {
    parser: WebSocketContext,
    /// How much the parser has added to what the socket has yet to write.
    owed_bytes: usize,
}

/// The socket, as the parser wants it.
struct Polled<'a, 'b> {
    socket: &'a mut Socket,
    cx: &'a mut Context<'b>,
    owed_bytes: &'a mut usize,
}

impl WebSocket {
    pub fn new(max_bytes: usize) -> Self {
        let config = WebSocketConfig::default()
            .read_buffer_size(PARSER_BYTES)
            .max_message_size(Some(max_bytes))
            .max_frame_size(Some(max_bytes));
        Self { parser: WebSocketContext::new(Role::Server, Some(config)), owed_bytes: 0 }
    }

    /// It also queues the answers to pings.
    pub fn poll_read(&mut self, socket: &mut Socket, cx: &mut Context) -> Poll<Received> {
        self.owed_bytes = self.owed_bytes.min(socket.unwritten.len());
        Poll::Ready(match self.parser.read(&mut Polled { socket, cx, owed_bytes: &mut self.owed_bytes }) {
            Ok(Message::Text(text)) => Received::Text(text),
            Ok(Message::Binary(bytes)) => Received::Binary(bytes),
            Ok(Message::Pong(number)) if let Ok(number) = number[..].try_into() => {
                Received::Pong(u32::from_be_bytes(number).into())
            }
            Ok(Message::Ping(_) | Message::Pong(_) | Message::Frame(_)) => Received::Control,
            Ok(Message::Close(_)) => Received::Close,
            Err(Error::Io(error)) if error.kind() == ErrorKind::WouldBlock => return Poll::Pending,
            Err(Error::Capacity(cause)) => {
                Received::Unreadable(Code::TOO_LARGE.because(format!("that frame is far too large: {cause}")))
            }
            Err(Error::Protocol(ProtocolError::ResetWithoutClosingHandshake)) => Received::Lost,
            Err(error @ (Error::Protocol(_) | Error::Utf8(_))) => {
                Received::Unreadable(Code::BAD_REQUEST.because(error.to_string()))
            }
            Err(_) => Received::Lost,
        })
    }

    /// A close frame, or the answer to the client's.
    pub fn queue_close(&mut self, socket: &mut Socket) {
        let frame = CloseFrame { code: CloseCode::Normal, reason: "".into() };
        let cx = &mut Context::from_waker(Waker::noop());
        // It only queues, and its one error says that both sides have closed.
        let _ = self.parser.close(&mut Polled { socket, cx, owed_bytes: &mut 0 }, Some(frame));
    }
}

pub(super) fn queue_text(unwritten: &mut BytesMut, text: &[u8]) {
    queue(unwritten, OpCode::Data(Data::Text), &[text]);
}

pub(super) fn queue_binary(unwritten: &mut BytesMut, parts: &[impl AsRef<[u8]>]) {
    queue(unwritten, OpCode::Data(Data::Binary), parts);
}

pub(super) fn queue_ping(unwritten: &mut BytesMut, number: u32) {
    queue(unwritten, OpCode::Control(Control::Ping), &[number.to_be_bytes()]);
}

fn queue(unwritten: &mut BytesMut, opcode: OpCode, parts: &[impl AsRef<[u8]>]) {
    let length = parts.iter().map(|part| part.as_ref().len()).sum::<usize>();
    let header = FrameHeader { opcode, ..FrameHeader::default() };
    unwritten.reserve(header.len(length as u64) + length);
    header.format(length as u64, &mut unwritten.writer()).expect("memory takes every write");
    parts.iter().for_each(|part| unwritten.extend_from_slice(part.as_ref()));
}

impl Read for Polled<'_, '_> {
    fn read(&mut self, wanted: &mut [u8]) -> io::Result<usize> {
        match self.socket.poll_read(self.cx, |mut bytes| Read::read(&mut bytes, wanted).unwrap_or(0)) {
            Poll::Ready(outcome) => outcome,
            Poll::Pending => Err(ErrorKind::WouldBlock.into()),
        }
    }
}

/// The parser writes whole frames, since it is never told to wait.
impl Write for Polled<'_, '_> {
    fn write(&mut self, frames: &[u8]) -> io::Result<usize> {
        if *self.owed_bytes < MAX_OWED_BYTES {
            *self.owed_bytes += frames.len();
            self.socket.unwritten.extend_from_slice(frames);
        }
        Ok(frames.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
