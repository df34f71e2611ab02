//! A stream of bytes, whatever carries it. The buffers are ours, so that a connection holds none while it is
//! quiet, and any thread can write without a task.

use std::io::{self, ErrorKind};
use std::mem::MaybeUninit;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytes::{Buf, Bytes, BytesMut};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, ReadBuf};
use tokio::net::TcpStream;
use tokio_util::either::Either;

use super::capacity::Place;

/// Of one read.
const READ_BYTES: usize = 16 << 10;

pub trait Duplex: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Duplex for T {}

/// Plain TCP is apart, since it is written most cheaply by itself.
pub type Stream = Either<TcpStream, Box<dyn Duplex>>;

pub(super) struct Socket {
    stream: Stream,
    /// Read, and given out before any more is.
    unparsed: Bytes,
    pub unwritten: BytesMut,
    /// Whether the stream may still hold some of what it has taken, as TLS does.
    is_unflushed: bool,
    _place: Option<Place>,
}

impl Socket {
    /// `early` is what has been read from the stream already.
    pub fn new(stream: Stream, place: Option<Place>, early: &[u8]) -> Self {
        let (unparsed, unwritten) = (Bytes::copy_from_slice(early), BytesMut::new());
        Self { stream, unparsed, unwritten, is_unflushed: false, _place: place }
    }

    /// Shows `take` what there is, which is nothing at the stream's end. It gives how much of that it has used.
    pub fn poll_read(
        &mut self,
        cx: &mut Context,
        take: impl FnOnce(&[u8]) -> usize,
    ) -> Poll<io::Result<usize>> {
        if !self.unparsed.is_empty() {
            let count = take(&self.unparsed);
            self.unparsed = self.unparsed.slice(count..);
            return Poll::Ready(Ok(count));
        }
        let mut space = [MaybeUninit::uninit(); READ_BYTES];
        let mut buffer = ReadBuf::uninit(&mut space);
        ready!(Pin::new(&mut self.stream).poll_read(cx, &mut buffer))?;
        let count = take(buffer.filled());
        self.unparsed = Bytes::copy_from_slice(&buffer.filled()[count..]);
        Poll::Ready(Ok(count))
    }

    /// Ready once all of `unwritten` has gone out.
    pub fn poll_flush(&mut self, cx: &mut Context) -> Poll<io::Result<()>> {
        while !self.unwritten.is_empty() {
            let written = match &mut self.stream {
                Either::Left(tcp) => match tcp.try_write(&self.unwritten) {
                    Err(error) if error.kind() == ErrorKind::WouldBlock => {
                        ready!(tcp.poll_write_ready(cx))?;
                        continue;
                    }
                    written => written?,
                },
                Either::Right(other) => {
                    self.is_unflushed = true;
                    ready!(Pin::new(other).poll_write(cx, &self.unwritten))?
                }
            };
            match written {
                0 => return Poll::Ready(Err(ErrorKind::WriteZero.into())),
                all if all == self.unwritten.len() => self.unwritten = BytesMut::new(),
                some => self.unwritten.advance(some),
            }
        }
        if self.is_unflushed {
            ready!(Pin::new(&mut self.stream).poll_flush(cx))?;
            self.is_unflushed = false;
        }
        Poll::Ready(Ok(()))
    }

    /// Writes what is left, and then nothing more.
    pub async fn finish(&mut self) -> io::Result<()> {
        self.stream.write_all_buf(&mut self.unwritten).await?;
        self.stream.shutdown().await
    }

    /// Reads without parsing. It gives 0 once the client has closed its side.
    pub async fn discard(&mut self) -> io::Result<usize> {
        std::future::poll_fn(|cx| self.poll_read(cx, <[u8]>::len)).await
    }
}
