//! Lists of rooms, the ways into one, and rooms that players own.

mod join;
mod listing;
pub(crate) mod lists;
mod owned;
mod watch;

pub use join::{Join, Target};
pub use listing::{RoomFilter, RoomListing};
pub use lists::ListChange;
pub use owned::{NewRoom, RoomEdit};
pub use watch::RoomList;
