//! Side frames, which are in neither count of a resume: hellos, heartbeats and media. docs/transports.md has them.

use bytes::Bytes;
use compact_str::format_compact;

use super::{SUBPROTOCOL, count, number_of};
use crate::value::read_values;
use crate::{MediaFrame, Result, Text, Value};

/// MessagePack never uses this byte, so no other frame begins with it.
const SIDE: u8 = 0xc1;

const HELLO: i64 = 0;
const HEARTBEAT: i64 = 1;
const HEARTBEAT_ANSWER: i64 = 2;
const FAREWELL: i64 = 3;
const MEDIA: i64 = 4;
const MARK: i64 = 5;
const MARK_ANSWER: i64 = 6;

#[derive(Debug)]
pub enum Side {
    Hello(Option<Text>),
    Heartbeat { answer: Bytes },
    Media(MediaFrame),
    Mark { answer: Bytes },
    MarkAnswer(u64),
    Unknown,
}

impl Side {
    /// `None` for a frame of messages.
    pub fn read(frame: &[u8]) -> Option<Result<Self>> {
        Some(match read_values(frame.strip_prefix(&[SIDE])?).next() {
            Some(Ok(Value::List(items))) => Self::from_items(items),
            _ => Err(serde::de::Error::custom("a side frame holds no array")),
        })
    }

    fn from_items(items: Vec<Value>) -> Result<Self> {
        let mut items = items.into_iter();
        let [kind, first, stream, time, key, data, from] =
            std::array::from_fn(|_| items.next().unwrap_or_default());
        Ok(match kind.as_i64() {
            Some(HELLO) => Self::Hello(first.into_text()),
            Some(HEARTBEAT) => Self::Heartbeat { answer: frame(HEARTBEAT_ANSWER, [number(&first)?]) },
            Some(MARK) => Self::Mark { answer: frame(MARK_ANSWER, [number(&first)?]) },
            Some(MARK_ANSWER) => Self::MarkAnswer(first.parse()?),
            Some(MEDIA) => {
                let Value::Bytes(data) = data else {
                    return Err(serde::de::Error::custom("a media frame holds no bytes"));
                };
                Self::Media(MediaFrame {
                    room: format_compact!("r.{}", first.parse::<u64>()?),
                    stream: stream.parse()?,
                    from: format_compact!("u.{}", from.parse::<u64>()?),
                    time: time.parse()?,
                    key: key.parse()?,
                    data,
                })
            }
            _ => Self::Unknown,
        })
    }
}

/// Only a number is echoed, so that an answer is always small.
fn number(item: &Value) -> Result<Value> {
    item.parse().map(Value::Int)
}

pub fn hello() -> Bytes {
    frame(HELLO, [SUBPROTOCOL.into()])
}

pub fn farewell() -> Bytes {
    frame(FAREWELL, [])
}

pub fn mark(number: u64) -> Bytes {
    frame(MARK, [count(number)])
}

pub fn media(room: &str, stream: &str, time: u64, key: bool, data: &[u8]) -> Bytes {
    let room = number_of(room).map_or_else(|| room.into(), count);
    frame(MEDIA, [room, stream.into(), count(time), key.into(), Value::Bytes(data.into())])
}

fn frame<const N: usize>(kind: i64, items: [Value; N]) -> Bytes {
    let mut frame = vec![SIDE];
    let list = Value::List([Value::Int(kind)].into_iter().chain(items).collect());
    rmp_serde::encode::write(&mut frame, &list).expect("every value has a MessagePack form");
    frame.into()
}
