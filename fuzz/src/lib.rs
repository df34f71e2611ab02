//! The fuzz targets. Each panics if its decoder does, or breaks a promise that the target checks.

mod bare;
mod expressions;
mod patches;
mod recordings;
mod requests;
#[cfg(feature = "sdk")]
mod sdk;
mod side;
mod snapshots;

use innkeep_core::value::Value;
use innkeep_core::value::codec::Envelope;

pub struct Target {
    pub name: &'static str,
    pub run: fn(&[u8]),
    pub seeds: fn() -> Vec<Vec<u8>>,
}

pub const TARGETS: &[Target] = &[
    Target { name: "json", run: requests::json, seeds: requests::json_seeds },
    Target { name: "msgpack", run: requests::msgpack, seeds: requests::binary_seeds },
    Target { name: "compact", run: requests::compact, seeds: requests::binary_seeds },
    Target { name: "side", run: side::read, seeds: side::seeds },
    Target { name: "patches", run: patches::expand, seeds: patches::seeds },
    Target { name: "expressions", run: expressions::parse, seeds: expressions::seeds },
    Target { name: "snapshot_blob", run: snapshots::blob, seeds: snapshots::blob_seeds },
    Target { name: "snapshot_sections", run: snapshots::sections, seeds: snapshots::section_seeds },
    Target { name: "recording_file", run: recordings::file, seeds: recordings::file_seeds },
    Target { name: "recording_entries", run: recordings::entries, seeds: recordings::entry_seeds },
    #[cfg(feature = "sdk")]
    Target { name: "sdk", run: innkeep_client::fuzz, seeds: sdk::seeds },
];

/// A seed's value, with its nulls.
fn value_of(json: &str) -> Value {
    Envelope::from_json(json).expect("a seed is JSON").value
}
