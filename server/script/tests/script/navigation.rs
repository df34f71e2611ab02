//! Moving entities, lines of sight and paths.

use crate::api::Case;
use crate::cases::cases;

cases! {}
