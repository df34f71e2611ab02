//! Ids, which are numbers inside and text outside, and the handles that scripts hold.

use std::fmt;
use std::str::FromStr;

use compact_str::ToCompactString;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use sha2::{Digest, Sha256};

use crate::value::{Text, Value};

macro_rules! id {
    ($(#[$doc:meta])* $name:ident, $prefix:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub u64);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                write!(f, concat!($prefix, "{}"), self.0)
            }
        }

        impl FromStr for $name {
            type Err = ();

            fn from_str(text: &str) -> Result<Self, ()> {
                let digits = text.strip_prefix($prefix).filter(|rest| !rest.starts_with(['0', '+']));
                digits.and_then(|digits| digits.parse().ok()).map(Self).ok_or(())
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(&self.to_compact_string())
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                Text::deserialize(deserializer)?.parse().map_err(|()| D::Error::custom("expected an id"))
            }
        }

        impl From<$name> for Value {
            fn from(id: $name) -> Self {
                Value::Text(id.to_compact_string())
            }
        }
    };
}

id!(
    /// An account, or one login of a guest.
    UserId, "u."
);
id!(
    /// The dot keeps it apart from the names in a zone file, which have none.
    RoomId, "r."
);
id!(
    /// Unique within its room.
    EntityId, "e."
);

/// All that the server keeps of a resume token, so that nothing on disk can be used to take a login over.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ResumeKey(pub [u8; 32]);

impl ResumeKey {
    pub fn of(token: &str) -> Self {
        Self(Sha256::digest(token).into())
    }
}

/// What a script holds in place of a thing that the room owns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Handle {
    Room,
    Zone,
    User(UserId),
    Entity(EntityId),
}

impl Handle {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Room => "a room",
            Self::Zone => "the zone",
            Self::User(_) => "a user",
            Self::Entity(_) => "an entity",
        }
    }
}

impl fmt::Display for Handle {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Room => f.write_str("room"),
            Self::Zone => f.write_str("zone"),
            Self::User(id) => write!(f, "user {id}"),
            Self::Entity(id) => write!(f, "entity {id}"),
        }
    }
}
