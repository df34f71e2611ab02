//! Scripts in both languages, run in real rooms.

mod api;
mod cases;
mod harness;
mod inspection;
mod lua;
mod reload;
mod rhai;
mod sandbox;
mod snippets;
mod var_edits;
