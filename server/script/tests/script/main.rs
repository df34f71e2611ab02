//! Scripts in both languages, run in real rooms.

mod harness;
mod rhai;
