//! The server's datagrams, as docs/transports.md has them.

use super::compact::Expander;
use super::{Incoming, Patch};
use crate::value::read_values;
use crate::{Event, Message};

#[derive(Debug)]
pub enum Datagram {
    Message(Message),
    /// `after` is how many messages had been sent on the stream.
    Moves {
        after: u64,
        patch: Patch,
    },
}

impl Datagram {
    /// One that cannot be read is as good as lost.
    pub fn read(bytes: &[u8]) -> Option<Self> {
        let mut values = read_values(bytes);
        let (after, message) = (values.next()?.ok()?, values.next()?.ok()?);
        match Incoming::read(message, &mut Expander::default()).ok()? {
            Incoming::Event(Event::Message(message)) if after.is_null() => Some(Self::Message(message)),
            Incoming::Patch(patch) => Some(Self::Moves { after: after.as_u64()?, patch }),
            _ => None,
        }
    }
}
