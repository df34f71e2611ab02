//! Behaviours at work in a room.

use crate::api::Case;
use crate::cases::cases;

cases! {}
