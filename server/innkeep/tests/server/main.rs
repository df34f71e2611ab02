//! Tests of the real binary, over its sockets and its files. They are one program, to link only once.

mod admin;
mod behaviours;
mod chips;
mod client;
#[cfg(unix)]
mod cluster;
mod community;
mod compact;
mod control;
mod durability;
mod files;
mod game_tests;
mod guards;
mod harness;
mod import;
mod load;
mod overload;
mod protocol;
mod relevance;
mod restart;
mod resume;
mod rust_sdk;
mod seats;
mod transports;
mod views;
mod websocket;
