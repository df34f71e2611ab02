//! State machines for NPCs and game flow. They name functions and events; whoever drives them runs those.
//!
//! [`check`] turns [`Definition`]s into [`Machine`]s. An [`Instance`] of one takes steps through a [`Driver`].

mod check;
mod definition;
mod driver;
mod instance;
pub mod limits;
mod machine;

pub use check::{Checked, Diagnostic, Severity, check};
pub use definition::{Definition, Placed, State, Transition};
pub use driver::{Call, Cause, Driver, Stop, Taken};
pub use instance::{Instance, Interruption, Misfit, Restored, Saved, SavedState, View};
pub use machine::{Event, Function, Machine, Machines};
