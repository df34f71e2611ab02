//! Tests of the real binary, over its sockets and its files. They are one program, to link only once.

mod admin;
mod client;
mod durability;
mod files;
mod guards;
mod harness;
mod protocol;
mod seats;
mod views;
