//! Scripts in both languages, run in real rooms.

mod api;
mod cases;
mod drops;
mod harness;
mod inspection;
mod lua;
mod reload;
mod replay;
mod rhai;
mod sandbox;
mod snapshots;
mod snippets;
mod var_edits;
