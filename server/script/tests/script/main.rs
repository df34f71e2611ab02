//! Scripts in both languages, run in real rooms.

mod api;
mod cases;
mod harness;
mod lua;
mod reload;
mod rhai;
mod sandbox;
