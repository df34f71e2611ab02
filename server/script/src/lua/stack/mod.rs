//! Reads and makes values directly on Luau's stack, behind a safe face.
//!
//! mlua gives each string, table and userdata that Rust sees a counted reference behind the VM's lock,
//! and makes a protected call of each step that allocates. That is most of what a handler would cost.
//! So this module plugs into mlua's conversions at the level of the stack. Calls, errors, panics and
//! coroutines remain mlua's business.
//!
//! Two rules keep it sound:
//!
//! - A [`Local`] borrows a slot that nothing pops or overwrites while it lives, with the VM locked.
//! - Luau raises errors as C++ exceptions, which must not reach mlua's `catch_unwind`. So whatever can
//!   allocate runs in the one protected call of `push`, and room on the stack is asked for first.

#![expect(unsafe_code, reason = "Luau's stack is reached only through its C interface")]

mod push;
mod read;
#[cfg(test)]
mod tests;

use std::ffi::c_int;

use mlua::{Error, Result, ffi};
pub use push::{Access, Arguments, Imported, install};
pub use read::{Args, Local, LocalTable, Seen, function, with_local};

/// Marks the userdata that hold a `Handle`. mlua uses 0 and 1, and `newproxy` a tag past all others.
const HANDLE_TAG: c_int = 2;

/// # Safety
///
/// `state` must be the running thread of a VM that is locked.
unsafe fn reserve(state: *mut ffi::lua_State, slots: c_int) -> Result<()> {
    // SAFETY: this reports a failure, and raises nothing.
    if unsafe { ffi::lua_checkstack(state, slots) } == 0 { Err(Error::StackError) } else { Ok(()) }
}
