//! Media frames, from a publisher's connection straight to those of its subscribers.

mod downlink;
mod publication;
mod window;

use std::sync::{Arc, Weak};

use bytes::Bytes;
pub(super) use downlink::Downlink;
use innkeep_core::protocol::{Event, MediaFrame};
pub use publication::Publication;
use tokio::time::Instant;

use super::{Peer, Session};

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

impl Session {
    pub fn receive_media(&mut self, frame: &MediaFrame) {
        let state = self.peer.state.lock();
        let publication = state.publications.iter().filter_map(Weak::upgrade).find(|it| it.is_of(frame));
        let (publication, limit) =
            (publication.filter(|_| state.outflow.is_on(&self.link)), state.limits.message_bytes.as_usize());
        drop(state);
        match publication.map(|publication| publication.pass_on(frame, limit)) {
            Some(Ok(())) => {}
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

impl Peer {
    pub fn add_publication(&self, publication: &Arc<Publication>) {
        let publications = &mut self.state.lock().publications;
        publications.retain(|known| known.strong_count() > 0);
        publications.push(Arc::downgrade(publication));
    }

    /// One who has dropped misses it.
    fn offer_media(&self, frame: &Arc<Frame>, now: Instant) {
        let Some(link) = self.state.lock().outflow.link.clone() else { return };
        let is_due = link.media.lock().get_or_insert_with(|| Downlink::new(now).into()).offer(frame, now);
        if is_due {
            link.wake();
        }
    }
}
