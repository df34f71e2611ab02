//! Entities' moves that have gone by datagram. Any may have been lost, so each is owed to the stream until that
//! has carried it, or something newer.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use innkeep_core::id::{EntityId, RoomId, UserId};
use innkeep_core::protocol::{Compactor, Dialect, Event, Outgoing, Patch, Piece, datagram};
use tokio::time::Instant;

/// An entity that has not moved from one of these spans to the next is at rest.
const REST_TIME: Duration = Duration::from_millis(150);

#[derive(Default)]
pub(super) struct Moves {
    rooms: BTreeMap<RoomId, Owed>,
    pub settle_at: Option<Instant>,
}

#[derive(Default)]
struct Owed {
    /// Of the room's latest patch.
    time: f64,
    /// Each with whether it has moved in this span.
    entities: BTreeMap<EntityId, (Arc<Piece>, bool)>,
}

impl Moves {
    /// Gives what the stream is to carry, and the moves that `viewer` can get by datagram.
    pub fn split(&mut self, patch: &Arc<Patch>, viewer: Option<UserId>) -> (Arc<Patch>, Option<Arc<Patch>>) {
        if viewer.is_none() && !self.rooms.contains_key(&patch.room) {
            return (patch.clone(), None);
        }
        let (owed, mut kept, mut moves) = (self.rooms.entry(patch.room).or_default(), Vec::new(), Vec::new());
        owed.time = patch.time;
        for piece in patch.pieces() {
            let earlier = owed.entities.remove(&piece.id());
            let piece = earlier.map_or_else(|| piece.clone(), |(earlier, _)| piece.covering(&earlier));
            if viewer.is_some_and(|viewer| piece.is_move_for(viewer)) {
                owed.entities.insert(piece.id(), (piece.clone(), true));
                moves.push(piece);
            } else {
                kept.push(piece);
            }
        }
        let moves = (!moves.is_empty()).then(|| {
            self.settle_at.get_or_insert_with(|| Instant::now() + REST_TIME);
            Patch::new(patch.room, patch.time, None, moves)
        });
        (patch.with_pieces(kept), moves)
    }

    /// The client has a whole new view of it, or none.
    pub fn forget(&mut self, room: RoomId) {
        self.rooms.remove(&room);
    }

    /// Patches for the stream: of the entities that are at rest, or of `all`.
    pub fn settle(&mut self, all: bool) -> Vec<Arc<Outgoing>> {
        let mut patches = Vec::new();
        self.rooms.retain(|&room, owed| {
            let resting = owed.entities.extract_if(.., |_, (_, has_moved)| !std::mem::take(has_moved) || all);
            let pieces: Vec<_> = resting.map(|(_, (piece, _))| piece).collect();
            if !pieces.is_empty() {
                patches.push(Outgoing::new(Event::patch(Patch::new(room, owed.time, None, pieces), None)));
            }
            !owed.entities.is_empty()
        });
        self.settle_at = (!self.rooms.is_empty()).then(|| Instant::now() + REST_TIME);
        patches
    }
}

/// As many as it takes for each to have `max_bytes` at most. Each stands alone.
pub(super) fn datagrams(moves: &Arc<Patch>, after: u64, dialect: Dialect, max_bytes: usize) -> Vec<Vec<u8>> {
    let whole = match dialect {
        Dialect::Compact => datagram(Some(after), &Compactor::default().encode(moves, None)),
        _ => datagram(Some(after), Outgoing::new(Event::patch(moves.clone(), None)).encoded(dialect)),
    };
    let pieces = moves.pieces();
    if whole.len() <= max_bytes || pieces.len() == 1 {
        return vec![whole];
    }
    let parts = pieces.chunks(pieces.len().div_ceil(whole.len() / max_bytes + 1));
    parts.flat_map(|part| datagrams(&moves.with_pieces(part.to_vec()), after, dialect, max_bytes)).collect()
}
