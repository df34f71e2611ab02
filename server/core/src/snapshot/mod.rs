//! A room as bytes: named parts, so that a commit writes only those that have changed.
//!
//! A room is cut into *sections* by what changes together, and a large section into *chunks*.
//!
//! | Part | Holds |
//! |---|---|
//! | `h` | the format, the occasion, the clocks, and sums over all sections, so that none goes missing unseen |
//! | `hr` | what the room is, and its counters |
//! | `hu.ID` | one member |
//! | `vars`, `heap` | the room's vars as members last saw them; all that lives in the VM |
//! | `e.PAGE`, `t.PAGE`, `m.PAGE` | entities, timers and machines, in pages by id |
//! | `view.N` | what a lagging or dropped member last saw |
//! | `SECTION/HASH.N` | a chunk |
//!
//! In every format, `h` starts with the format's number and ends with a CRC-32 of what comes before.

pub mod codec;
mod header;
mod heap;
mod inputs;
mod sections;
mod travelling;
mod values;

use std::collections::BTreeMap;

pub(crate) use header::{DOOR, IDENTITY, Identity, MEMBER_PREFIX, PERSONA_PREFIX};
pub use header::{HEADER_PREFIX, Header, Occasion, Seat, forget_keys};
pub(crate) use inputs::HAS_MORE;
pub(crate) use sections::{Draft, Ledger, Sections};
pub(crate) use values::read_local;

use crate::snapshot::codec::{Reader, Stored, write_bytes};

pub const FORMAT: u8 = 1;
pub const MAX_PART_BYTES: usize = sections::MAX_CHUNK_BYTES + 16;

pub type Parts = BTreeMap<String, Vec<u8>>;

/// What one commit does to a room's parts.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Save {
    /// Whether every part that is stored goes first.
    pub replaces_all: bool,
    /// `None` deletes.
    pub parts: BTreeMap<String, Option<Vec<u8>>>,
}

impl Save {
    pub fn deletion() -> Self {
        Self { replaces_all: true, parts: BTreeMap::new() }
    }

    pub fn apply_to(self, stored: &mut Parts) {
        if self.replaces_all {
            stored.clear();
        }
        for (name, bytes) in self.parts {
            match bytes {
                Some(bytes) => stored.insert(name, bytes),
                None => stored.remove(&name),
            };
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    #[error("it is damaged: {0}")]
    Damaged(String),
    #[error("it has format {format}, and this version of Innkeep reads up to {FORMAT}")]
    Newer { format: u8 },
}

impl Unreadable {
    pub(crate) fn because(cause: impl Into<String>) -> Self {
        Self::Damaged(cause.into())
    }
}

/// All parts as one string of bytes. They carry their own format and checksums.
pub fn to_blob(parts: &Parts) -> Vec<u8> {
    let mut blob = Vec::new();
    for (name, bytes) in parts {
        name.write(&mut blob);
        write_bytes(bytes, &mut blob);
    }
    blob
}

pub fn from_blob(blob: &[u8]) -> Result<Parts, Unreadable> {
    let (mut from, mut parts) = (Reader::new(blob), Parts::new());
    while !from.is_empty() {
        parts.insert(from.take()?, from.bytes()?.to_vec());
    }
    Ok(parts)
}
