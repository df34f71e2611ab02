//! WebSocket frames on a socket. The library parses and formats them; the buffers are ours, so that a
//! connection holds none while it is quiet, and any thread can write without a task.

use std::io::{self, ErrorKind, Read, Write};
use std::mem::MaybeUninit;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use bytes::{Buf, BufMut, Bytes, BytesMut};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt, ReadBuf};
use tokio::net::TcpStream;
use tungstenite::protocol::frame::FrameHeader;
use tungstenite::protocol::frame::coding::{CloseCode, Control, Data, OpCode};
use tungstenite::protocol::{CloseFrame, Role, WebSocketConfig, WebSocketContext};
use tungstenite::{Error, Message};

use crate::transport::capacity::Place;

/// The parser's own buffer, which it keeps, and clears at every read. It grows for a larger frame.
const PARSER_BYTES: usize = 256;
/// Of one read from the socket.
const READ_BYTES: usize = 16 << 10;
/// Pings go unanswered once this much of pongs waits behind a stuck write.
const MAX_OWED_BYTES: usize = 4 << 10;
/// Of a frame from a server.
const MAX_HEADER_BYTES: usize = 10;

pub(in crate::transport) struct Frames {
    parser: WebSocketContext,
    socket: Socket,
    _place: Option<Place>,
}

struct Socket {
    stream: TcpStream,
    unparsed: Bytes,
    unwritten: BytesMut,
    /// How much the parser has added to `unwritten`.
    owed_bytes: usize,
}

/// The socket, as the parser wants it.
struct Polled<'a, 'b>(&'a mut Socket, &'a mut Context<'b>);

impl Frames {
    /// `early` is what came behind the handshake. A frame or message over `max_bytes` is an error.
    pub fn new(stream: TcpStream, place: Option<Place>, early: &[u8], max_bytes: usize) -> Self {
        let config = WebSocketConfig::default()
            .read_buffer_size(PARSER_BYTES)
            .max_message_size(Some(max_bytes))
            .max_frame_size(Some(max_bytes));
        let (unparsed, unwritten) = (Bytes::copy_from_slice(early), BytesMut::new());
        let socket = Socket { stream, unparsed, unwritten, owed_bytes: 0 };
        Self { parser: WebSocketContext::new(Role::Server, Some(config)), socket, _place: place }
    }

    /// It also queues the answers to pings.
    pub fn poll_read(&mut self, cx: &mut Context) -> Poll<Result<Message, Error>> {
        match self.parser.read(&mut Polled(&mut self.socket, cx)) {
            Err(Error::Io(error)) if error.kind() == ErrorKind::WouldBlock => Poll::Pending,
            outcome => Poll::Ready(outcome),
        }
    }

    /// A frame for each.
    pub fn queue_texts(&mut self, texts: &[Bytes]) {
        self.socket.unwritten.reserve(texts.iter().map(|text| MAX_HEADER_BYTES + text.len()).sum());
        texts.iter().for_each(|text| self.queue(OpCode::Data(Data::Text), &[text]));
    }

    /// One frame for all.
    pub fn queue_binary(&mut self, parts: &[Bytes]) {
        self.queue(OpCode::Data(Data::Binary), parts);
    }

    pub fn queue_ping(&mut self, payload: &[u8]) {
        self.queue(OpCode::Control(Control::Ping), &[payload]);
    }

    fn queue(&mut self, opcode: OpCode, parts: &[impl AsRef<[u8]>]) {
        let (length, unwritten) =
            (parts.iter().map(|part| part.as_ref().len()).sum::<usize>(), &mut self.socket.unwritten);
        let header = FrameHeader { opcode, ..FrameHeader::default() };
        unwritten.reserve(header.len(length as u64) + length);
        header.format(length as u64, &mut unwritten.writer()).expect("memory takes every write");
        parts.iter().for_each(|part| unwritten.extend_from_slice(part.as_ref()));
    }

    /// Whether the socket has taken all that was queued.
    pub fn try_flush(&mut self) -> io::Result<bool> {
        let Socket { stream, unwritten, owed_bytes, .. } = &mut self.socket;
        while !unwritten.is_empty() {
            match stream.try_write(unwritten) {
                Ok(count) if count == unwritten.len() => (*unwritten, *owed_bytes) = (BytesMut::new(), 0),
                Ok(count) => unwritten.advance(count),
                Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(false),
                Err(error) => return Err(error),
            }
        }
        Ok(true)
    }

    pub fn poll_writable(&self, cx: &mut Context) -> Poll<io::Result<()>> {
        self.socket.stream.poll_write_ready(cx)
    }

    /// Sends a close frame, or the answer to the client's, and then nothing more.
    pub async fn close(&mut self) -> io::Result<()> {
        let frame = CloseFrame { code: CloseCode::Normal, reason: "".into() };
        self.socket.owed_bytes = 0;
        // It only queues, and its one error says that both sides have closed.
        let _ = self
            .parser
            .close(&mut Polled(&mut self.socket, &mut Context::from_waker(Waker::noop())), Some(frame));
        self.socket.stream.write_all_buf(&mut self.socket.unwritten).await?;
        self.socket.stream.shutdown().await
    }

    /// Reads without parsing. It gives 0 once the client has closed its side.
    pub async fn discard(&mut self) -> io::Result<usize> {
        self.socket.stream.readable().await?;
        self.socket.stream.read_buf(&mut Vec::with_capacity(READ_BYTES)).await
    }
}

impl Read for Polled<'_, '_> {
    fn read(&mut self, wanted: &mut [u8]) -> io::Result<usize> {
        let Self(socket, cx) = self;
        if !socket.unparsed.is_empty() {
            let count = Read::read(&mut &socket.unparsed[..], wanted)?;
            socket.unparsed = socket.unparsed.slice(count..);
            return Ok(count);
        }
        let mut space = [MaybeUninit::uninit(); READ_BYTES];
        let mut buffer = ReadBuf::uninit(&mut space);
        if Pin::new(&mut socket.stream).poll_read(cx, &mut buffer)?.is_pending() {
            return Err(ErrorKind::WouldBlock.into());
        }
        let mut rest = buffer.filled();
        let count = Read::read(&mut rest, wanted)?;
        socket.unparsed = Bytes::copy_from_slice(rest);
        Ok(count)
    }
}

/// The parser writes whole frames, since it is never told to wait.
impl Write for Polled<'_, '_> {
    fn write(&mut self, frames: &[u8]) -> io::Result<usize> {
        if self.0.owed_bytes < MAX_OWED_BYTES {
            self.0.owed_bytes += frames.len();
            self.0.unwritten.extend_from_slice(frames);
        }
        Ok(frames.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
