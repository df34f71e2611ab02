//! Keeps a room's media flowing as its routes have it.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use innkeep_core::config::StreamReach;
use innkeep_core::id::{RoomId, UserId};
use innkeep_core::room::{Room, Route};
use innkeep_core::value::Text;
use tokio::time::Instant;

use crate::session::{Peer, Publication};

/// How often it is worked out anew who is nearby.
const NEARBY_GAP: Duration = Duration::from_millis(100);

#[derive(Default)]
pub(super) struct Routes {
    edition: u64,
    publications: HashMap<(UserId, Text), Arc<Publication>>,
    /// Set while anyone publishes to those nearby.
    pub due: Option<Instant>,
}

impl Routes {
    pub fn follow(&mut self, id: RoomId, room: &Room, peers: &HashMap<UserId, Arc<Peer>>) {
        let is_new = std::mem::replace(&mut self.edition, room.routes_edition()) != self.edition;
        if !is_new && self.due.is_none_or(|due| due > Instant::now()) {
            return;
        }
        let mut earlier = std::mem::take(&mut self.publications);
        for Route { from, stream, config, to } in room.routes() {
            let Some(publisher) = peers.get(&from) else { continue };
            let key = (from, stream);
            let publication = earlier.remove(&key).filter(|it| it.config == config).unwrap_or_else(|| {
                let publication = Arc::new(Publication::new(id, from, key.1.clone(), config));
                publisher.add_publication(&publication);
                publication
            });
            publication.set_subscribers(to.iter().filter_map(|user| peers.get(user).cloned()).collect());
            self.publications.insert(key, publication);
        }
        let follows_moves = self.publications.values().any(|it| it.config.reach == StreamReach::Nearby);
        self.due = follows_moves.then(|| Instant::now() + NEARBY_GAP);
    }
}
