//! The slow or secret half of players' accounts: passwords, JWTs, and how often either may be tried.
//!
//! It only reads the store. What it finds goes to the zone's room as a claim, which that checks again.

mod hashing;
mod jwt;
mod proof;
mod throttle;

pub use hashing::hash;
pub use proof::{Prover, has_secrets};
pub use throttle::{Limit, Throttle};
