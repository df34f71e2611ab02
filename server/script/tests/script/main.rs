//! Scripts in both languages, run in real rooms.

mod api;
mod behaviour_files;
mod behaviours;
mod cases;
mod community;
mod control;
mod drops;
mod harness;
mod inspection;
mod lobbies;
mod lua;
mod lua_stack;
mod media;
mod navigation;
mod reload;
mod replay;
mod replication;
mod rhai;
mod rules;
mod sandbox;
mod snapshots;
mod snippets;
mod space;
mod var_edits;
