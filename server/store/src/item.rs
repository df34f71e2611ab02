//! What the store holds, in terms that owe nothing to sled or to the layout of its keys.

use innkeep_core::id::RoomId;
use innkeep_core::store::StoreError;
use innkeep_core::value::Text;

use crate::key::{Key, number_in};
use crate::saved::{RoomAside, room_key};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Item {
    pub place: Place,
    /// A part as its room wrote it. Anything else is one value, as MessagePack.
    pub bytes: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    /// No id from this one on has been given.
    NextId,
    Record {
        key: Text,
    },
    Entry {
        zone: Text,
        collection: Text,
        key: Text,
    },
    RoomPart {
        zone: Text,
        room: RoomId,
        part: Text,
    },
    PartAside {
        aside: RoomAside,
        part: Text,
    },
}

impl Item {
    /// `None` for a saved login, whose counts mean nothing at any start but the next.
    pub(crate) fn stored(key: &Key, bytes: &[u8]) -> Result<Option<Self>, StoreError> {
        if key.0.starts_with(&Key::logins().0) {
            return Ok(None);
        }
        let unknown = || StoreError::Failed(format!("a key is of no known kind: {}", key.0.escape_ascii()));
        Ok(Some(Self { place: Place::of(key).ok_or_else(unknown)?, bytes: bytes.to_vec() }))
    }
}

impl Place {
    pub(crate) fn key(&self) -> Key {
        match self {
            Self::NextId => Key::next_id(),
            Self::Record { key } => Key::record(key),
            Self::Entry { zone, collection, key } => Key::entry(zone, collection, key),
            Self::RoomPart { zone, room, part } => room_key(zone, *room).leaf(part),
            Self::PartAside { aside, part } => aside.key().leaf(part),
        }
    }

    fn of(key: &Key) -> Option<Self> {
        let (tag, names) = key.split()?;
        Some(match names[..] {
            [""] if tag == Key::next_id() => Self::NextId,
            [key] if tag == Key::record("") => Self::Record { key: key.into() },
            [zone, collection, key] if tag == Key::zones() => {
                Self::Entry { zone: zone.into(), collection: collection.into(), key: key.into() }
            }
            [zone, room, part] if tag == Key::rooms() => {
                Self::RoomPart { zone: zone.into(), room: RoomId(number_in(room)?), part: part.into() }
            }
            [zone, room, copy, part] if tag == Key::rooms_aside() => {
                let (room, copy) = (RoomId(number_in(room)?), number_in(copy)?);
                Self::PartAside { aside: RoomAside { zone: zone.into(), room, copy }, part: part.into() }
            }
            _ => return None,
        })
    }
}
