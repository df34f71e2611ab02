//! Media frames, from a publisher's connection straight to those of its subscribers.

mod downlink;
mod publication;
mod window;

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use bytes::Bytes;
pub(super) use downlink::Downlink;
use innkeep_core::protocol::{Event, MediaFrame};
pub use publication::Publication;
use tokio::time::Instant;

use innkeep_core::id::RoomId;
use innkeep_core::snapshot::Unreadable;
use innkeep_core::snapshot::codec::{Reader, Stored};

use super::away::{Home, Papers, Word};
use super::peer::State;
use super::{Peer, Session};
use crate::cluster::Message;

/// What a frame counts as at least, in a rate or a queue.
const MIN_FRAME_BYTES: usize = 256;

/// On its way to subscribers, who share it.
pub struct Frame {
    bytes: Bytes,
    publication: u64,
    /// One more than that of the publisher's frame before, even if nobody got that.
    number: u64,
    is_key: bool,
    priority: u32,
    late_at: Instant,
}

impl Stored for Frame {
    fn write(&self, out: &mut Vec<u8>) {
        let Self { bytes, publication, number, is_key, priority, late_at } = self;
        let time_left = late_at.saturating_duration_since(Instant::now());
        (bytes.clone(), (*publication, *number), (*is_key, *priority, time_left)).write(out);
    }

    fn read(from: &mut Reader) -> Result<Self, Unreadable> {
        let (bytes, (publication, number), (is_key, priority, time_left)): (_, _, (_, _, Duration)) =
            from.take()?;
        Ok(Self { bytes, publication, number, is_key, priority, late_at: Instant::now() + time_left })
    }
}

impl Frame {
    /// One who has dropped misses it. Each other node gets it once.
    pub fn offer_to(self: &Arc<Self>, subscribers: &[Arc<Peer>]) {
        let (now, mut far) = (Instant::now(), BTreeMap::new());
        for peer in subscribers {
            let mut state = peer.state.lock();
            if let Some(Papers { home: Home::At(gate), cluster, login, .. }) = state.standing_in() {
                far.entry(*gate).or_insert_with(|| (cluster.clone(), Vec::new())).1.push(*login);
            }
            let Some(link) = state.outflow.link.clone() else { continue };
            drop(state);
            let is_due = link.media.lock().get_or_insert_with(|| Downlink::new(now).into()).offer(self, now);
            if is_due {
                link.wake();
            }
        }
        for (gate, (cluster, logins)) in far.into_iter().filter(|(gate, (cluster, _))| *gate != cluster.id) {
            cluster.send(gate, Message::Frame(logins, self.clone()));
        }
    }
}

impl Session {
    pub fn receive_media(&mut self, frame: &MediaFrame) {
        let state = self.peer.state.lock();
        let publication =
            state.publication(frame.room, frame.stream).filter(|_| state.outflow.is_on(&self.link));
        let limit = state.limits.message_bytes.as_usize();
        drop(state);
        match publication.map(|publication| publication.take(frame, limit).map(|frame| (publication, frame)))
        {
            Some(Ok((publication, frame))) => {
                let send = |papers: &Papers| papers.send_frame(publication.room, &publication.stream, &frame);
                let is_far = self.peer.state.lock().papers.as_deref().is_some_and(send);
                if !is_far {
                    publication.pass_on(&frame);
                }
            }
            dropped => {
                dropped
                    .and_then(Result::err)
                    .flatten()
                    .into_iter()
                    .for_each(|why| self.peer.send(Event::Error(why)));
                self.check_uncounted(frame.data.len()).ok();
            }
        }
        self.note_received(frame.data.len());
    }

    /// The client has read all the media before this mark.
    pub fn receive_marked(&mut self, mark: u64) {
        let was_awaited =
            self.link.media.lock().as_mut().is_some_and(|media| media.acknowledge(mark, Instant::now()));
        if !was_awaited {
            self.receive_control();
        }
    }

    /// Side frames for the transport, once it has written all else.
    pub fn take_media(&mut self) -> Vec<Bytes> {
        let frames =
            self.link.media.lock().as_mut().map(|media| media.take(Instant::now())).unwrap_or_default();
        if !frames.is_empty() {
            let bytes = frames.iter().map(|frame| frame.len() as u64).sum();
            self.peer.state.lock().note_sent(frames.len() as u64, bytes);
        }
        frames
    }
}

impl State {
    pub(super) fn keep_publication(&mut self, publication: &Arc<Publication>) {
        self.publications.retain(|known| known.strong_count() > 0);
        self.publications.push(Arc::downgrade(publication));
    }

    fn publication(&self, room: RoomId, stream: &str) -> Option<Arc<Publication>> {
        self.publications.iter().rev().filter_map(Weak::upgrade).find(|it| it.is_of(room, stream))
    }
}

impl Peer {
    pub fn add_publication(&self, publication: &Arc<Publication>) {
        let mut state = self.state.lock();
        state.keep_publication(publication);
        state.hear(Word::Publishes(publication.room, publication.stream.clone(), publication.config));
    }

    /// On the room's node, for a frame that the login's gate has taken.
    pub fn publish(&self, room: RoomId, stream: &str, frame: &Arc<Frame>) {
        let publication = self.state.lock().publication(room, stream);
        publication.inspect(|publication| publication.pass_on(frame));
    }
}
