//! What NPCs act with: moves, lines of sight and paths.

use super::signature::Function;

pub(super) const FUNCTIONS: &[Function] = &[];
