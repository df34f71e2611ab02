//! Who sees what: viewpoints and hiding.

use super::signature::Function;

pub(super) const FUNCTIONS: &[Function] = &[];
