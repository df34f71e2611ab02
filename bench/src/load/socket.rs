//! The client's end of a WebSocket, cut down to one system call for each write and each read.
//!
//! A library's client reads until it would block, which doubles the reads, and the generator must cost
//! less than the cheapest server that it measures.

use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

pub const TEXT: u8 = 1;
pub const BINARY: u8 = 2;
const CLOSE: u8 = 8;
const PING: u8 = 9;
const PONG: u8 = 10;
const FINAL: u8 = 0x80;
const MASKED: u8 = 0x80;
/// Not zero, for which some servers skip the unmasking that a real client makes them do.
const MASK: [u8; 4] = [0x37, 0xfa, 0x21, 0x3d];
const HANDSHAKE_TIME: Duration = Duration::from_secs(10);

pub struct Socket {
    pub stream: mio::net::TcpStream,
    /// What has been read and is not yet a whole frame.
    unread: Vec<u8>,
    outgoing: Vec<u8>,
    /// Totals since the handshake, with the framing.
    pub bytes_read: u64,
    pub bytes_written: u64,
}

impl Socket {
    /// Blocks until the server has agreed to the upgrade. Nothing blocks after that.
    pub fn connect(server: SocketAddr, path: &str, subprotocol: Option<&str>) -> Result<Self> {
        let mut stream = TcpStream::connect_timeout(&server, HANDSHAKE_TIME).context("cannot connect")?;
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(HANDSHAKE_TIME))?;
        let offer = subprotocol.map(|name| format!("Sec-WebSocket-Protocol: {name}\r\n")).unwrap_or_default();
        let request = format!(
            "GET {path} HTTP/1.1\r\nHost: {server}\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\
             Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAECAwQFBgcICQoLDA0ODw==\r\n{offer}\r\n"
        );
        stream.write_all(request.as_bytes())?;

        let mut answer = BufReader::new(&stream);
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            let read = answer.read_line(&mut head).context("the upgrade got no answer")?;
            ensure!(read > 0, "the server hung up on the upgrade");
        }
        ensure!(head.starts_with("HTTP/1.1 101"), "the upgrade got {}", head.lines().next().unwrap_or(""));
        if let Some(name) = subprotocol {
            ensure!(head.contains(name), "the server does not speak {name}");
        }
        let unread = answer.buffer().to_vec();
        stream.set_nonblocking(true)?;
        let stream = mio::net::TcpStream::from_std(stream);
        Ok(Self { stream, unread, outgoing: Vec::new(), bytes_read: 0, bytes_written: 0 })
    }

    pub fn send(&mut self, opcode: u8, payload: &[u8]) -> Result<()> {
        self.outgoing.clear();
        write_frame(&mut self.outgoing, opcode, payload)?;
        match self.stream.write_all(&self.outgoing) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => bail!("the server has stopped reading"),
            outcome => outcome.context("cannot write")?,
        }
        self.bytes_written += self.outgoing.len() as u64;
        Ok(())
    }

    /// Passes each message that has arrived to `heard`, and answers pings. Returns whether it is still open.
    pub fn receive(
        &mut self,
        scratch: &mut [u8],
        mut heard: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<bool> {
        let mut is_open = self.fill(scratch)?;
        let mut unread = std::mem::take(&mut self.unread);
        let mut rest = unread.as_slice();
        while let Some((first_byte, payload)) = split_frame(&mut rest) {
            match first_byte ^ FINAL {
                TEXT | BINARY => heard(payload)?,
                PING => self.send(PONG, payload)?,
                CLOSE => is_open = false,
                _ => bail!("a frame begins with {first_byte:#04x}, which the generator cannot read"),
            }
        }
        unread.drain(..unread.len() - rest.len());
        self.unread = unread;
        Ok(is_open)
    }

    /// A read that does not fill `scratch` has emptied the socket, so there is no need for another.
    fn fill(&mut self, scratch: &mut [u8]) -> Result<bool> {
        loop {
            let count = match self.stream.read(scratch) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(true),
                outcome => outcome.context("cannot read")?,
            };
            self.bytes_read += count as u64;
            self.unread.extend_from_slice(&scratch[..count]);
            if count < scratch.len() {
                return Ok(count > 0);
            }
        }
    }
}

fn write_frame(out: &mut Vec<u8>, opcode: u8, payload: &[u8]) -> Result<()> {
    ensure!(payload.len() < 126, "the generator sends no message over 125 bytes");
    out.extend([FINAL | opcode, MASKED | payload.len() as u8]);
    out.extend(MASK);
    out.extend(payload.iter().zip(MASK.iter().cycle()).map(|(byte, mask)| byte ^ mask));
    Ok(())
}

/// Takes a server's frame off the front of `bytes`, if it is all there: its first byte, and its payload.
fn split_frame<'a>(bytes: &mut &'a [u8]) -> Option<(u8, &'a [u8])> {
    let (&[first_byte, short_length], rest) = bytes.split_first_chunk()?;
    let (length, rest) = match short_length {
        126 => rest.split_first_chunk().map(|(length, rest)| (u16::from_be_bytes(*length).into(), rest))?,
        127 => rest.split_first_chunk().map(|(length, rest)| (u64::from_be_bytes(*length), rest))?,
        length => (length.into(), rest),
    };
    let (payload, rest) = rest.split_at_checked(length.try_into().ok()?)?;
    *bytes = rest;
    Some((first_byte, payload))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_is_masked_as_in_the_example_of_rfc_6455() {
        let mut frame = Vec::new();
        write_frame(&mut frame, TEXT, b"Hello").unwrap();
        assert_eq!(frame, [0x81, 0x85, 0x37, 0xfa, 0x21, 0x3d, 0x7f, 0x9f, 0x4d, 0x51, 0x58]);
    }

    #[test]
    fn a_frame_of_each_form_of_length_is_taken_only_once_it_is_whole() {
        let heads: [(&[u8], usize); 3] =
            [(&[0x82, 5], 5), (&[0x82, 126, 1, 0], 256), (&[0x82, 127, 0, 0, 0, 0, 0, 1, 0, 0], 65_536)];
        for (head, length) in heads {
            let bytes = [head, &vec![7; length], &[0x89]].concat();
            for cut in (0..=head.len()).chain([bytes.len() - 2]) {
                let mut part = &bytes[..cut];
                assert_eq!((split_frame(&mut part), part.len()), (None, cut));
            }
            let mut rest = bytes.as_slice();
            assert_eq!(split_frame(&mut rest), Some((0x82, &*vec![7; length])));
            assert_eq!(rest, [0x89]);
        }
    }
}
