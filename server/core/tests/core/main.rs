//! The game logic by itself, with no script and no clock.

mod directory;
mod impact;
mod toml_edits;
mod values;
mod zone_file;
