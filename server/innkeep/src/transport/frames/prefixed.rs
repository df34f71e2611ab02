//! Frames on a plain stream: each is its length, in 4 bytes big-endian, and then that many bytes.

use std::task::{Context, Poll, ready};

use bytes::{BufMut, BytesMut};
use innkeep_core::refusal::Code;
use tokio_util::codec::{Decoder, LengthDelimitedCodec};

use super::Received;
use crate::transport::socket::Socket;

pub(super) struct Prefixed {
    codec: LengthDelimitedCodec,
    begun: BytesMut,
}

impl Prefixed {
    pub fn new(max_bytes: usize) -> Self {
        Self {
            codec: LengthDelimitedCodec::builder().max_frame_length(max_bytes).new_codec(),
            begun: BytesMut::new(),
        }
    }

    pub fn poll_read(&mut self, socket: &mut Socket, cx: &mut Context) -> Poll<Received> {
        loop {
            match self.codec.decode(&mut self.begun) {
                Ok(Some(frame)) => return Poll::Ready(Received::Bytes(frame.freeze())),
                Ok(None) if self.begun.is_empty() => self.begun = BytesMut::new(),
                Ok(None) => {}
                Err(_) => {
                    let cause = format!(
                        "that frame is far too large: one begins with its length, in 4 bytes big-endian, of {} at most",
                        self.codec.max_frame_length()
                    );
                    return Poll::Ready(Received::Unreadable(Code::TOO_LARGE.because(cause)));
                }
            }
            let keep = |bytes: &[u8]| {
                self.begun.extend_from_slice(bytes);
                bytes.len()
            };
            if let Ok(0) | Err(_) = ready!(socket.poll_read(cx, keep)) {
                return Poll::Ready(Received::Lost);
            }
        }
    }
}

pub(super) fn queue(unwritten: &mut BytesMut, parts: &[impl AsRef<[u8]>]) {
    let length: usize = parts.iter().map(|part| part.as_ref().len()).sum();
    unwritten.reserve(size_of::<u32>() + length);
    unwritten.put_u32(length as u32);
    parts.iter().for_each(|part| unwritten.extend_from_slice(part.as_ref()));
}
