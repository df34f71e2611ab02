//! Side frames: what a connection says besides requests and events. None is counted, or sent again.

use bytes::Bytes;
use rmp::decode::{read_array_len, read_bin_len, read_bool, read_int, read_str_len};

use super::Dialect;
use super::write::{write_array_head, write_bytes_head, write_count, write_msgpack};
use crate::id::{RoomId, UserId};

/// Neither MessagePack nor UTF-8 ever begins with it.
const MARKER: u8 = 0xc1;
const HELLO: u64 = 0;
const PING: u64 = 1;
const PONG: u64 = 2;
const CLOSE: u64 = 3;
const MEDIA: u64 = 4;
const MARK: u64 = 5;
const MARKED: u64 = 6;
/// More than a media frame takes besides its stream's name and its data.
const ENVELOPE_BYTES: usize = 48;

/// From a client.
#[derive(Debug, PartialEq)]
pub enum Side<'a> {
    Hello(Dialect),
    Pong(u64),
    Close,
    Media(MediaFrame<'a>),
    Mark(u64),
    Marked(u64),
    /// Of a later version.
    Unknown,
}

#[derive(Debug, PartialEq)]
pub struct MediaFrame<'a> {
    pub room: RoomId,
    pub stream: &'a str,
    pub time: u64,
    pub is_key: bool,
    pub data: &'a [u8],
}

/// The items of an array that have not been read yet.
struct Items<'a> {
    left: u32,
    bytes: &'a [u8],
}

impl<'a> Side<'a> {
    /// `None` for any other frame, and for a malformed one.
    pub fn read(frame: &'a [u8]) -> Option<Self> {
        let mut bytes = frame.strip_prefix(&[MARKER])?;
        let mut items = Items { left: read_array_len(&mut bytes).ok()?, bytes };
        Some(match items.count()? {
            HELLO => {
                let mut dialect = Dialect::Json;
                while items.left > 0 {
                    dialect = dialect.max(Dialect::newest_of(&[items.text()?]));
                }
                Self::Hello(dialect)
            }
            PONG => Self::Pong(items.count()?),
            CLOSE => Self::Close,
            MEDIA => Self::Media(MediaFrame {
                room: RoomId(items.count()?),
                stream: items.text()?,
                time: items.count()?,
                is_key: read_bool(items.next()?).ok()?,
                data: items.data()?,
            }),
            MARK => Self::Mark(items.count()?),
            MARKED => Self::Marked(items.count()?),
            _ => Self::Unknown,
        })
    }

    pub fn hello(dialect: Dialect) -> Bytes {
        write((HELLO, dialect.subprotocol()))
    }

    pub fn ping(number: u64) -> Bytes {
        write((PING, number))
    }

    pub fn mark(number: u64) -> Bytes {
        write((MARK, number))
    }

    pub fn marked(number: u64) -> Bytes {
        write((MARKED, number))
    }
}

impl MediaFrame<'_> {
    /// As subscribers get it.
    pub fn passed_on(&self, from: UserId) -> Bytes {
        let mut frame = Vec::with_capacity(ENVELOPE_BYTES + self.stream.len() + self.data.len());
        frame.push(MARKER);
        write_array_head(&mut frame, 7);
        write_count(&mut frame, Some(MEDIA));
        write_count(&mut frame, Some(self.room.0));
        write_msgpack(&mut frame, &self.stream);
        write_count(&mut frame, Some(self.time));
        write_msgpack(&mut frame, &self.is_key);
        write_bytes_head(&mut frame, self.data.len());
        frame.extend_from_slice(self.data);
        write_count(&mut frame, Some(from.0));
        frame.into()
    }
}

impl<'a> Items<'a> {
    fn next(&mut self) -> Option<&mut &'a [u8]> {
        self.left = self.left.checked_sub(1)?;
        Some(&mut self.bytes)
    }

    /// JavaScript's encoders may write a large whole number as a float.
    fn count(&mut self) -> Option<u64> {
        let bytes = self.next()?;
        let count = match bytes.first().copied().map(rmp::Marker::from_u8)? {
            rmp::Marker::F64 => {
                rmp::decode::read_f64(bytes).ok().filter(|it| *it >= 0.0 && it.fract() == 0.0)? as u64
            }
            _ => read_int(bytes).ok()?,
        };
        (count <= crate::value::MAX_INTEGER as u64).then_some(count)
    }

    fn text(&mut self) -> Option<&'a str> {
        let length = read_str_len(self.next()?).ok()?;
        str::from_utf8(self.bytes.split_off(..length as usize)?).ok()
    }

    fn data(&mut self) -> Option<&'a [u8]> {
        let length = read_bin_len(self.next()?).ok()?;
        self.bytes.split_off(..length as usize)
    }
}

fn write(items: impl serde::Serialize) -> Bytes {
    let mut frame = vec![MARKER];
    write_msgpack(&mut frame, &items);
    frame.into()
}

/// What the server puts in a datagram. Moves say how many messages the stream had carried `after` which they hold.
pub fn datagram(after: Option<u64>, message: &[u8]) -> Vec<u8> {
    let mut datagram = Vec::with_capacity(1 + size_of::<u64>() + message.len());
    write_count(&mut datagram, after);
    datagram.extend_from_slice(message);
    datagram
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hello_gets_the_newest_dialect_that_it_names() {
        let hello = write((0, "innkeep.v2", "innkeep.v9", "innkeep.v1"));
        assert_eq!(Side::read(&hello), Some(Side::Hello(Dialect::Compact)));
        assert_eq!(Side::read(&write([0])), Some(Side::Hello(Dialect::Json)));
    }

    #[test]
    fn a_media_frame_is_read_whole_or_not_at_all() {
        let sent =
            MediaFrame { room: RoomId(300), stream: "voice", time: 1 << 40, is_key: true, data: b"la" };
        let frame = sent.passed_on(UserId(7));
        assert_eq!(Side::read(&frame), Some(Side::Media(sent)));
        for length in 0..frame.len() - 1 {
            assert_eq!(Side::read(&frame[..length]), None, "{length}");
        }
    }

    #[test]
    fn nothing_is_read_from_behind_the_array() {
        assert_eq!(Side::read(&[MARKER, 0x91, 5, 1]), None);
        assert_eq!(Side::read(&write((5, 2.0))), Some(Side::Mark(2)));
        assert_eq!(Side::read(&write((5, -2))), None);
        assert_eq!(Side::read(&write((99, "later"))), Some(Side::Unknown));
    }
}
