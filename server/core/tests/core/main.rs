//! The game logic by itself, with no script and no clock.

mod directory;
mod values;
mod zone_file;
