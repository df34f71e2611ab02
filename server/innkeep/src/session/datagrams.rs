//! A session's side of datagrams: requests that come by them, and the end of moves that went by them.

use std::sync::Weak;

use innkeep_core::id::RoomId;
use innkeep_core::protocol::{Dialect, Incoming, Op, Request, RoomRequest};
use innkeep_core::refusal::Code;
use tokio::time::Instant;

use super::peer::Standing;
use super::{Datagrams, Session};

const MAX_REQUESTS: usize = 32;
/// Whose inputs are told from their repeats. A room passes over the repeats of any other by itself.
const MAX_ROOMS: usize = 32;

impl Session {
    pub fn set_datagrams(&self, outlet: Weak<dyn Datagrams>) {
        self.link.set_datagrams(outlet);
    }

    /// One that cannot be taken just now is as good as lost.
    pub fn receive_datagram(&mut self, mut rest: &[u8]) {
        let is_open = self.dialect() != Dialect::Json && self.peer.standing() == Standing::LoggedIn;
        let (bytes, mut has_news) = (rest.len(), false);
        for _ in 0..MAX_REQUESTS {
            if rest.is_empty() || !is_open || self.is_waiting() {
                break;
            }
            let Incoming { id, request, .. } = Incoming::from_compact(&mut rest);
            if let Ok(Request::ToRoom {
                room: Some(room),
                request: RoomRequest::Input { seq: Some(seq), .. },
            }) = request
                && self.is_repeat(room, seq)
            {
                continue;
            }
            let request = request.and_then(|request| match (id, request.op()) {
                (None, Some(Op::Input | Op::Call | Op::Relay)) => Ok(request),
                _ => Err(Code::BAD_REQUEST
                    .because("a datagram takes only `input`, `call` and `relay`, with no `id`")),
            });
            self.take(None, request, 0, false);
            has_news = true;
        }
        if !has_news {
            self.receive_control();
        }
        self.note_received(bytes);
    }

    fn is_repeat(&mut self, room: RoomId, seq: u64) -> bool {
        let last = self.loose_inputs.extract_if(.., |(known, _)| *known == room).next().map(|(_, last)| last);
        self.loose_inputs.truncate(MAX_ROOMS - 1);
        self.loose_inputs.insert(0, (room, seq.max(last.unwrap_or(0))));
        last.is_some_and(|last| seq <= last)
    }

    /// Puts the moves of entities that have come to rest on the stream, and says when to do so again.
    pub fn settle_moves(&self) -> Option<Instant> {
        let mut state = self.peer.state.lock();
        if state.outflow.moves.as_ref()?.settle_at? <= Instant::now() {
            state.settle_moves(false);
        }
        state.outflow.moves.as_ref()?.settle_at
    }
}
