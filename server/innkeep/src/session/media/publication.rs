//! One member's stream in one room: its rate, and its subscribers as the room last had them.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use innkeep_core::config::StreamConfig;
use innkeep_core::id::{RoomId, UserId};
use innkeep_core::protocol::MediaFrame;
use innkeep_core::refusal::{Code, Refusal, quoted};
use innkeep_core::value::Text;
use parking_lot::Mutex;
use tokio::time::Instant;

use super::{Frame, MIN_FRAME_BYTES};
use crate::session::Peer;

const COMPLAINT_GAP: Duration = Duration::from_secs(1);

pub struct Publication {
    /// Random, so that no two nodes have the same.
    id: u64,
    pub room: RoomId,
    from: UserId,
    pub stream: Text,
    pub config: StreamConfig,
    rate: DefaultDirectRateLimiter,
    frames: AtomicU64,
    complained_at: Mutex<Option<Instant>>,
    subscribers: Mutex<Arc<[Arc<Peer>]>>,
}

impl Publication {
    pub fn new(room: RoomId, from: UserId, stream: Text, config: StreamConfig) -> Self {
        let bytes = config.bytes_per_second.0;
        let rate = RateLimiter::direct(Quota::per_second(positive(bytes)).allow_burst(positive(2 * bytes)));
        let (frames, complained_at, subscribers) = Default::default();
        let id = rand::random();
        Self { id, room, from, stream, config, rate, frames, complained_at, subscribers }
    }

    pub fn set_subscribers(&self, subscribers: Arc<[Arc<Peer>]>) {
        *self.subscribers.lock() = subscribers;
    }

    pub fn is_of(&self, room: RoomId, stream: &str) -> bool {
        self.room == room && self.stream == stream
    }

    /// If it drops the frame it gives the reason, unless it has just given one.
    pub(super) fn take(&self, frame: &MediaFrame, max_bytes: usize) -> Result<Arc<Frame>, Option<Refusal>> {
        let (now, number) = (Instant::now(), self.frames.fetch_add(1, Ordering::Relaxed));
        self.check(frame.data.len(), max_bytes).map_err(|why| {
            let mut complained_at = self.complained_at.lock();
            complained_at.is_none_or(|then| now - then >= COMPLAINT_GAP).then(|| {
                *complained_at = Some(now);
                why
            })
        })?;
        Ok(Arc::new(Frame {
            bytes: frame.passed_on(self.from),
            publication: self.id,
            number,
            is_key: frame.is_key,
            priority: self.config.priority.0,
            late_at: now + self.config.late_ms.as_millis(),
        }))
    }

    pub(super) fn pass_on(&self, frame: &Arc<Frame>) {
        let subscribers = self.subscribers.lock().clone();
        frame.offer_to(&subscribers);
    }

    fn check(&self, bytes: usize, max_bytes: usize) -> Result<(), Refusal> {
        let (stream, rate) = (&self.stream, self.config.bytes_per_second.0);
        let most = max_bytes.min(2 * rate as usize);
        if bytes > most {
            let cause = format!("a frame of {} has {bytes} bytes, and the limit is {most}", quoted(stream));
            return Err(Code::TOO_LARGE.because(cause));
        }
        match self.rate.check_n(positive(bytes.max(MIN_FRAME_BYTES) as u32)) {
            Ok(Ok(())) => Ok(()),
            _ => {
                Err(Code::RATE_LIMITED.because(format!("{} may carry {rate} bytes a second", quoted(stream))))
            }
        }
    }
}

fn positive(count: u32) -> NonZeroU32 {
    NonZeroU32::new(count).unwrap_or(NonZeroU32::MIN)
}
