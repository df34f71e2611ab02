//! State machines for NPCs and game flow. They name functions and events; whoever drives them runs those.

mod definition;

pub use definition::{Definition, Placed, State, Transition};
