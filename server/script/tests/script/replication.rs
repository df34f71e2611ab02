//! What each member is sent of the entities.

use crate::api::Case;
use crate::cases::cases;

cases! {}
