//! What a node tells the others of itself, through Valkey.

use std::fmt;

use innkeep_core::stored_struct;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::tls::Identity;

/// Raised whenever a node could misread what a newer one sends it.
const LINK_FORMAT: u32 = 1;

/// The number of a node's lease. A node that starts again, or loses its lease, is another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(pub u64);

stored_struct!(NodeId { 0 });

impl fmt::Display for NodeId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "n.{}", self.0)
    }
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct Card {
    pub link_format: u32,
    pub version: String,
    pub name: String,
    pub address: String,
    pub certificate: Vec<u8>,
    pub started_ms: i64,
    pub is_draining: bool,
    /// It cannot write the cluster's files to its game folder.
    pub has_stale_files: bool,
}

impl Card {
    pub(super) fn new(name: String, address: String, identity: &Identity) -> Self {
        Self {
            link_format: LINK_FORMAT,
            version: env!("CARGO_PKG_VERSION").into(),
            name,
            address,
            certificate: identity.certificate.to_vec(),
            started_ms: Timestamp::now().as_millisecond(),
            ..Self::default()
        }
    }

    pub(super) fn read(bytes: &[u8]) -> Option<Self> {
        serde_json::from_slice(bytes).ok()
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("a card is texts and numbers")
    }

    /// The less, the fitter to lead.
    pub(super) fn handicap(&self) -> (bool, bool) {
        (self.is_draining, self.has_stale_files)
    }
}
