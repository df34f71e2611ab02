//! A list of rooms that keeps itself current, as the game holds it.

use std::fmt;
use std::sync::Arc;

use tokio::sync::watch;

use super::lists::{Entries, Group};
use crate::fields::Fields;
use crate::session::{Answer, Effect};
use crate::{Client, Error, Reply, Result, RoomListing};

/// The rooms of a group, or of the zone. Clones share it, and it lasts through resumes, a crash of the server too.
///
/// Dropping it does not end the watching, so a game may go by [`Event::Rooms`](crate::Event::Rooms) alone.
#[derive(Clone)]
pub struct RoomList {
    client: Client,
    group: Group,
    rooms: watch::Receiver<Entries>,
}

/// Watching rooms.
impl Client {
    /// Lists the oldest 1,000 rooms of a group, or of all with `None`, and follows their changes.
    pub fn watch_rooms(&self, group: Option<&str>) -> Reply<RoomList> {
        let effect = Effect::Watch(group.map(Into::into));
        self.ask_for("watch_rooms", Fields::of("group", group), effect, |answer, client| {
            let Answer::List(group, rooms) = answer else { unreachable!("a watch is answered with a list") };
            Ok(RoomList { client: client.clone(), group, rooms })
        })
    }

    /// Ends that. Each [`RoomList`] of the group stays as it last was.
    pub fn unwatch_rooms(&self, group: Option<&str>) -> Reply<()> {
        let effect = Effect::Unwatch(group.map(Into::into));
        self.ask_for("unwatch_rooms", Fields::of("group", group), effect, Answer::nothing)
    }
}

impl RoomList {
    /// As given to `watch_rooms`.
    pub fn group(&self) -> Option<&str> {
        self.group.as_deref()
    }

    /// The list as it is now, with new rooms last. Like a view, it holds no lock and never changes.
    pub fn rooms(&self) -> Arc<Vec<RoomListing>> {
        self.rooms.borrow().clone()
    }

    /// Waits until the list is as wanted, and gives it. It fails if the watching ends first.
    pub async fn wait_for(
        &self,
        mut is_wanted: impl FnMut(&[RoomListing]) -> bool,
    ) -> Result<Arc<Vec<RoomListing>>> {
        let mut lists = self.rooms.clone();
        loop {
            let rooms = lists.borrow_and_update().clone();
            if is_wanted(&rooms) {
                return Ok(rooms);
            }
            drop(rooms);
            if lists.changed().await.is_err() {
                self.client.session().check_running()?;
                return Err(Error::new("denied", "this list is no longer watched"));
            }
        }
    }
}

impl fmt::Debug for RoomList {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("RoomList").field("group", &self.group).field("rooms", &self.rooms()).finish()
    }
}
