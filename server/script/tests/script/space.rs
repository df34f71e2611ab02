//! The spatial index, messages to those nearby, and rewinding.

use crate::api::Case;
use crate::cases::cases;

cases! {}
