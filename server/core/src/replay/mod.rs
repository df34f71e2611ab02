//! Recording all that steers a room, and running it again.
//!
//! A room changes only by steps: an input, a tick or timer, a new setup. Besides those and their times,
//! it learns only what its store and its budget answer. [`Recorded`] notes all of that in a live room,
//! and [`replay`] feeds it to a new one. What cannot be run again, a handler that was cut short, is
//! followed by a snapshot from which both go on.

mod archive;
mod describe;
mod difference;
mod effects;
mod entry;
mod file;
mod playback;
mod player;
mod recorded;
mod recording;
mod rerun;
mod rig;
mod tape;

pub use archive::{Archive, Files, Reel, Stopped};
pub use difference::Difference;
pub use entry::Ending;
pub use file::{Blocks, Chain, Label, MAX_BLOCK_BYTES, Unreadable};
pub use player::{Counts, Finding, Point, ReplayError, Replayed, Stop, Today, Wishes, replay};
pub use recorded::Recorded;
pub use rerun::Loader;
