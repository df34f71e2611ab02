//! Inputs, ownership and the writes of owners.

use crate::api::Case;
use crate::cases::cases;

cases! {}
