//! The store's tests. One suite runs on each of the two back ends, which gives it a `Site` to open.
#![expect(clippy::duplicate_mod, reason = "the suite is compiled for each back end")]

mod on_sled;
mod on_valkey;
mod valkey_server;
