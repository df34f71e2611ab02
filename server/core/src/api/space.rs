//! Moving entities at a stroke, and looking at where they were.

use super::signature::Function;

pub(super) const FUNCTIONS: &[Function] = &[];
