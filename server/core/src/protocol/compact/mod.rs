//! What `innkeep.v2` adds to `innkeep.v1`: patches whose entities are rows of tables, and short inputs.
//!
//! docs/protocol.md has the layout. Numbers go as differences from the login's previous compact patch, and
//! not from the view. So the two ends agree whatever the room does, and all that either keeps is one patch.

mod decode;
mod encode;
mod input;
mod row;
mod table;

pub use decode::{Expander, Malformed};
pub use encode::Compactor;
pub(super) use encode::Memo;
pub use row::Precise;
pub(super) use row::{Row, is_motion};

/// The first item of a compact patch.
pub const COMPACT_PATCH: i64 = 3;

/// The fields that a column names by number, counting from 1. With 0, the name is the next value.
const SHORT_NAMES: [&str; 9] = ["x", "y", "z", "vx", "vy", "vz", "angle", "kind", "owner"];
/// So many of those, from the first, are the motion fields.
const MOTION_NAMES: u8 = 7;

/// A column's type up to this is the power of ten that its differences count, in millionths.
const MAX_EXPONENT: u8 = 9;
const SINGLE_TYPE: u8 = 10;
const VALUE_TYPE: u8 = 11;

const MILLION: f64 = 1e6;
/// Decimals stay below this, so that any difference of two, doubled for its sign, is exact in a double.
const MAX_MILLIONTHS: i64 = (1 << 31) * 1_000_000;
