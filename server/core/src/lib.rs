//! Innkeep's game logic, free of I/O: no socket, clock or thread is named here.
//!
//! A [`room::Room`] and a zone's [`directory::Directory`] take inputs and give back values that say
//! what should happen. The server drives them with real time, and tests with a clock of their own.

pub mod api;
pub mod bucket;
pub mod budget;
pub mod community;
pub mod config;
pub mod directory;
pub mod extension;
pub mod fault;
pub mod id;
pub mod protocol;
pub mod refusal;
pub mod replay;
pub mod room;
pub mod snapshot;
pub mod store;
pub mod value;
